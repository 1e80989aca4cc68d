"""Step through a held-out episode or go to a failure, and watch the agent beside a surrogate."""

import numpy as np
import streamlit as st

from silver_core.account.account import Account
from silver_core.concepts import States
from silver_core.explanations.blocks import Blocks
from silver_core.explanations.counterfactual import two_frames
from silver_core.explanations.shapley_bars import bars
from silver_core.figures import performance, shapley
from silver_core.figures.trees import fitting_svg
from silver_core.report.blocks import blocks_html, blocks_style
from silver_core.runs.records import CONCEPT_TREE
from silver_core.runs.run import Run
from silver_core.schema.arrays import Attributions
from silver_core.ui.components import tree_view
from silver_core.ui.run_views.common import in_concepts, pick_surrogate, prepare, tree_room
from silver_core.ui.run_views.failures import failure_buttons, show_failure
from silver_core.ui.run_views.stepping import stepper
from silver_core.ui.widgets import chart, plain, section


def _badge(agree: bool) -> str:
    return ":green-badge[Agree]" if agree else ":orange-badge[Disagree]"


def _draw(blocks: Blocks) -> None:
    st.html(blocks_style() + blocks_html(blocks))


def _in_concepts(account: Account) -> None:
    tree, concepts, length = account.tree, account.concepts, account.found.replayed
    states = States.of(account.run.held_out, slice(length))
    table = tree.read(states)
    ruled = concepts.moves_made(states, tree.predict(table))
    made = concepts.moves_made(states, account.run.held_out.actions[:length])
    deciding = concepts.decisions(states)
    drawing = fitting_svg(tree, tree_room(tree))

    def draw(step: int) -> None:
        path = tree.path(table[step]) if deciding[step] else []
        frames, reasons = st.columns([11, 9])
        with frames:
            _draw(two_frames(account, step))
        with reasons:
            if path:
                said = f"The rules say to **{plain(concepts.moves[ruled[step]].about)}**."
                st.markdown(f"{_badge(ruled[step] == made[step])} {said}")
                st.caption(plain(tree.rule_at(table[step])))
            _draw(bars(account, step))
        tree_view(drawing, "replay-tree", path, tree_room(tree)[1])

    jumps = {f"Next {concepts.decision}": np.flatnonzero(deciding)} if concepts.decision != "step" else {}
    jumps["Next disagreement"] = np.flatnonzero(deciding & (ruled != made))
    stepper(account.run, "concepts", length, jumps, draw, first=int(deciding.argmax()))


def _in_features(run: Run, name: str, attributions: Attributions) -> None:
    episodes, surrogate, actions = run.held_out, run.surrogate(name), run.card.env.choices
    length, tree = len(attributions.rows), run.trees.get(name)
    states = States.of(episodes, slice(length))
    inputs = surrogate.read(states)
    chosen, agreed = surrogate.choose(inputs), surrogate.agrees(states, episodes.actions[:length])

    def draw(step: int) -> None:
        st.markdown(
            f"{_badge(agreed[step])} At step {step} the agent takes **{plain(actions[episodes.actions[step]])}**, "
            f"and {name} **{plain(actions[chosen[step]])}**."
        )
        frame, scores, values = st.columns([2, 3, 4], vertical_alignment="center")
        if picture := run.image_archive("replay").picture(str(step)):
            frame.image(picture, width=180 if run.card.env.atari else "stretch", output_format="PNG")
        with scores:
            chart(performance.action_scores(run.card, episodes.outputs[step]), "replay-scores", static=True)
        with values:
            waterfall = shapley.waterfall(attributions, step, run.feature_names, episodes.features[step])
            chart(waterfall, "replay-waterfall", static=True)
        if tree:
            tree_view(fitting_svg(tree), "replay-tree", tree.path(inputs[step]), 340)

    stepper(run, "features", length, {"Next disagreement": np.flatnonzero(~agreed)}, draw)


def _side_by_side(run: Run, name: str) -> None:
    section(
        "Side by side",
        "Each one's first evaluation episode, from the same seed, for up to a minute. It dims when it ends.",
    )
    if (video := run.extra(f"versus-{name}.mp4")).exists():
        st.caption(f"The agent is on the left, and {name} on the right.")
        st.video(video.read_bytes(), width=660)
    else:
        prepare(run, "replay", "Record the video", f"There is no video yet of the agent beside {name}.")


def show(run: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        if not (failure := failure_buttons(run)):
            account = in_concepts(run)
            attributions = None if account else run.replay_attributions
            name = pick_surrogate(run) if attributions else CONCEPT_TREE
    if failure:
        show_failure(run, failure)
        return
    if account:
        _in_concepts(account)
    elif attributions:
        _in_features(run, name, attributions)
    else:
        about = "Replay the agent's first held-out episode, with its frames and Shapley values."
        prepare(run, "replay", "Prepare the replay", about)
        return
    _side_by_side(run, name)
