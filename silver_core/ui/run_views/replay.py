"""Step through a held-out episode or go to a failure, and watch the agent beside a surrogate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import streamlit as st

from silver_core.account.account import Account, account_of
from silver_core.concepts import Concepts, States, concepts_for
from silver_core.explanations.counterfactual import two_frames
from silver_core.explanations.shapley_bars import bars
from silver_core.figures import performance, shapley
from silver_core.findings.parts import Part
from silver_core.runs.run import Run
from silver_core.runs.surrogate_labels import surrogate_title
from silver_core.schema.arrays import Attributions
from silver_core.surrogates import Surrogate, Tree
from silver_core.ui.run_views.common import pick_surrogate, prepare
from silver_core.ui.run_views.failures import failure_buttons, show_failure
from silver_core.ui.run_views.parts import offer
from silver_core.ui.run_views.stage import COLUMNS, draw_blocks, show_model, show_picture, stored_picture
from silver_core.ui.run_views.stepping import stepper
from silver_core.ui.widgets import chart, plain, section

PICTURE_HEIGHT, TREE_HEIGHT = 304, 492


@dataclass(frozen=True, eq=False)
class _Pair:
    """The agent beside one surrogate. They are compared as its fidelity is: by moves at decisions, or by actions."""

    run: Run
    name: str

    @cached_property
    def model(self) -> Surrogate:
        return self.run.surrogate(self.name)

    @cached_property
    def title(self) -> str:
        return surrogate_title(self.name, self.model, self.run.card.env)

    @cached_property
    def concepts(self) -> Concepts | None:
        return concepts_for(self.run.card.env) if self.model.labels.source == "concepts" else None

    def compared(self, rows: slice) -> tuple[np.ndarray, np.ndarray]:
        """For each of these held-out rows, whether there is a choice, and whether the two choose alike."""
        states, actions = States.of(self.run.held_out, rows), self.run.held_out.actions[rows]
        if self.concepts is None:
            return np.ones(len(states), bool), self.model.agrees(states, actions)
        made, ruled = (self.concepts.moves_made(states, acts) for acts in (actions, self.model.act(states)))
        return self.concepts.decisions(states), made == ruled

    def _choices(self, rows: slice) -> list[str]:
        """The agent's choice and the model's in one state, each as it follows “chooses”."""
        states, actions = States.of(self.run.held_out, rows), self.run.held_out.actions[rows]
        if concepts := self.concepts:
            moves = [concepts.moves_made(states, acts)[0] for acts in (actions, self.model.act(states))]
            return [f"to **{plain(concepts.moves[move].about)}**" for move in moves]
        chosen = actions[0], self.model.choose(self.model.read(states))[0]
        return [f"**{plain(self.run.card.env.choices[action])}**" for action in chosen]

    def draw(self, row: int, archive: str = "replay") -> None:
        """Draw a held-out state's picture, from the account or this archive, and what each of the two does there."""
        rows = slice(row, row + 1)
        (deciding,), (agreed,) = self.compared(rows)
        values = self.model.read(States.of(self.run.held_out, rows))[0]
        moment, model = st.columns(COLUMNS)
        with moment.container(gap="xsmall"):
            if picture := stored_picture(self.run, row, archive):
                show_picture(picture, PICTURE_HEIGHT)
            own, other = self._choices(rows)
            if self.concepts and not deciding:
                st.markdown(f":gray-badge[Not compared] The agent chooses {own}.")
                st.caption(f"Only a {plain(self.concepts.decision)} with a choice counts as a decision.")
            else:
                badge = ":green-badge[Agree]" if agreed else ":orange-badge[Disagree]"
                kind = "tree" if isinstance(self.model, Tree) else "model"
                st.markdown(f"{badge} The agent chooses {own}, and the {kind} {other}.")
                if isinstance(self.model, Tree):
                    st.caption(plain(self.model.rule_at(values)))
        with model:
            show_model(self.model, values if deciding else None, "replay-tree", TREE_HEIGHT)


def _reasons_in_concepts(account: Account, step: int) -> None:
    frames, reasons = st.columns([11, 9])
    with frames:
        section("What changes its move", "The agent itself was asked about small edits to this moment.")
        draw_blocks(two_frames(account, step))
    with reasons:
        section("Shapley values", "Of the agent's own move, over groups of concepts.")
        draw_blocks(bars(account, step))


def _reasons_in_features(run: Run, attributions: Attributions, step: int) -> None:
    scores, values = st.columns([3, 4])
    with scores:
        section("The agent's outputs")
        chart(performance.action_scores(run.card, run.held_out.outputs[step]), "replay-scores", static=True)
    with values:
        section("Shapley values", "Of the agent's own output, over its features.")
        waterfall = shapley.waterfall(attributions, step, run.feature_names, run.held_out.features[step])
        chart(waterfall, "replay-waterfall", static=True)


def _episode(pair: _Pair, length: int, account: Account | None, attributions: Attributions | None) -> None:
    def draw(step: int) -> None:
        pair.draw(step)
        if account and pair.concepts and step < account.found.replayed:
            _reasons_in_concepts(account, step)
        elif attributions and step < len(attributions.rows):
            _reasons_in_features(pair.run, attributions, step)

    deciding, agreed = pair.compared(slice(length))
    decision = pair.concepts.decision if pair.concepts else "step"
    jumps = {} if decision == "step" else {f"Next {decision}": np.flatnonzero(deciding)}
    jumps["Next disagreement"] = np.flatnonzero(deciding & ~agreed)
    stepper(pair.run, length, jumps, draw, first=int(deciding.argmax()))


def _side_by_side(pair: _Pair) -> None:
    section(
        "Side by side",
        "Each one's first evaluation episode, from the same seed, for up to a minute. It dims when it ends.",
    )
    if (video := pair.run.extra(f"versus-{pair.name}.mp4")).exists():
        st.caption(f"The agent is on the left, and the {plain(pair.title)} on the right.")
        st.video(video.read_bytes(), width=660)
    else:
        about = f"There is no video yet of the agent beside the {plain(pair.title)}."
        if pair.run.replay_attributions is None and not pair.concepts:
            about += " Recording it also gives each step its Shapley values over the agent's features."
        prepare(pair.run, "replay", "Record the video", about)


def show(run: Run) -> None:
    close_together = st.container(gap="xsmall")
    with close_together.container(horizontal=True, vertical_alignment="center"):
        pair = _Pair(run, pick_surrogate(run, labelled=False))
        failure = failure_buttons(run)
    account, attributions = account_of(run), run.replay_attributions
    drawn = account.found.replayed if account else 0
    if attributions and not (drawn and pair.concepts):
        drawn = max(drawn, len(attributions.rows))
    if failure:
        with close_together:
            show_failure(run, failure, pair.draw)
    elif drawn:
        with close_together:
            _episode(pair, drawn, account, attributions)
        _side_by_side(pair)
    elif account and pair.concepts:
        st.write("The steps of an episode are drawn with the ablations, which also ask what changes each move.")
        offer(run, Part.ABLATIONS)
    else:
        about = "Replay the agent's first held-out episode, with its frames and Shapley values."
        prepare(run, "replay", "Prepare the replay", about)
