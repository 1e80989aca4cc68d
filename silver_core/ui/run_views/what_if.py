"""Change a state's concepts or features, and see a model's answer, and the agent's if it reads them."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
import streamlit as st

from silver_core.account.account import Account, account_of
from silver_core.account.what_if import WhatIf, agent_inputs, inputs_of
from silver_core.asking import AGENT_PROCESS
from silver_core.concepts import Column, Features, States
from silver_core.explanations.counterfactual import two_frames
from silver_core.explanations.shapley_bars import fact
from silver_core.findings.parts import Part
from silver_core.phrasing import percent
from silver_core.runs.run import Run
from silver_core.runs.surrogate_labels import surrogate_labels
from silver_core.surrogates import Surrogate, Tree
from silver_core.ui.run_views.common import leaf_key, pick_surrogate, prepare
from silver_core.ui.run_views.parts import offer
from silver_core.ui.run_views.stage import COLUMNS, draw_blocks, show_model, show_picture, stored_picture
from silver_core.ui.run_views.state_editor import StateEditor
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import plain, reporting, section

PICTURE_HEIGHT, TREE_HEIGHT = 210, 490
CONTROLS_HEIGHT = 275
State = Mapping[str, float]


class _Terms(ABC):
    """What a state is edited in. Making one draws the box that chooses the state."""

    run: Run
    row: int
    editor: StateEditor
    asked: Sequence[str]
    """The values that the agent is asked about. None, if it does not read these terms."""

    @abstractmethod
    def columns(self, model: Surrogate) -> Sequence[Column]:
        """Those that can be changed."""

    @abstractmethod
    def inputs(self, model: Surrogate, state: State) -> np.ndarray: ...

    @abstractmethod
    def answer(self, model: Surrogate, state: State) -> str: ...

    @abstractmethod
    def unchanged(self) -> str:
        """What the agent did in the real state."""

    @abstractmethod
    def more(self) -> None:
        """Draw what else is known of the state."""

    def named(self, action: str, state: State) -> str:
        return action

    def agents_answer(self, state: State) -> str:
        card, env = self.run.card, self.run.card.env
        outputs = AGENT_PROCESS.outputs(self.run, self.row, [state[name] for name in self.asked])
        chances = card.probabilities(outputs)[0]
        words = self.named(env.choices[chances.argmax()], state)
        sampled = card.sampling and not env.continuous
        return f"{words}, with a chance of {percent(chances.max())}" if sampled else words


def _number(label: str, low: int, high: int, first: int, key: str) -> int:
    st.markdown(label)
    return st.number_input(label, low, high, first, label_visibility="collapsed", key=key, persist_state="session")


class _InFeatures(_Terms):
    def __init__(self, run: Run, account: Account | None) -> None:
        episodes, replayed = run.held_out, run.replay_attributions
        drawn = max(account.found.replayed if account else 0, len(replayed.rows) if replayed else 0)
        middle = (drawn or int(episodes.lengths[0])) // 2
        self.run, self.row = run, _number("Held-out state", 0, len(episodes) - 1, middle, key_for(run, "state"))
        self.features = Features(run.feature_names)
        seen, start = States(features=episodes.features), States(features=episodes.features[[self.row]])
        self.editor = StateEditor(WhatIf(self.features, seen, start), key_for(run, "what-if", self.row))
        self.asked = self.features.names if agent_inputs(run.card) == run.card.feature_names else ()

    def columns(self, model: Surrogate) -> Sequence[Column]:
        return self.features.columns

    def inputs(self, model: Surrogate, state: State) -> np.ndarray:
        return np.array([state[name] for name in self.features.names], np.float32)

    def answer(self, model: Surrogate, state: State) -> str:
        return model.in_words(self.inputs(model, state)[None])[0]

    def unchanged(self) -> str:
        return self.run.card.env.choices[self.run.held_out.actions[self.row]]

    def more(self) -> None:
        if not self.asked:
            st.caption("The agent itself cannot be shown changed features.")


class _InConcepts(_Terms):
    def __init__(self, run: Run, account: Account) -> None:
        # Until the ablations prepare their examples, each rule's own frame serves.
        rows = account.decisions_prepared or [rule.row for rule in account.rules if rule.row is not None]
        self.run, self.account, self.concepts = run, account, account.concepts
        self.row = rows[_number("Example", 1, len(rows), 1, key_for(run, "example", len(rows))) - 1]
        self.what_if = WhatIf(self.concepts, account.held_out.states, States.of(run.held_out, [self.row]))
        self.editor = StateEditor(self.what_if, key_for(run, "what-if concepts", self.row))
        read = agent_inputs(run.card)
        self.asked = read if set(read) <= set(self.what_if.start) else ()

    def columns(self, model: Surrogate) -> Sequence[Column]:
        """Those on the real state's path come first, and then the others that the tree asks about."""
        asked: list[str] = []
        if isinstance(model, Tree):
            on_path = model.ranges(model.path(self.inputs(model, self.what_if.start))[-1])
            asked = [model.name_of(quantity) for quantity in (*on_path, *model.quantities())]
        free = [column for column in self.concepts.columns if column.name not in self.concepts.derived]
        return sorted(free, key=lambda column: [*asked, column.name].index(column.name))

    def inputs(self, model: Surrogate, state: State) -> np.ndarray:
        return inputs_of(model, state)

    def answer(self, model: Surrogate, state: State) -> str:
        return self.what_if.move(model, state)

    def named(self, action: str, state: State) -> str:
        return self.what_if.move_of(action, state)

    def unchanged(self) -> str:
        return self.account.move_at(self.row).name

    def more(self) -> None:
        concepts = self.concepts
        if derived := [column for column in concepts.columns if column.name in concepts.derived]:
            facts = dict.fromkeys(fact(column, self.editor.state) for column in derived)
            st.markdown(f"**It follows that** {plain('; '.join(facts))}.")
        if not self.asked:
            st.caption("The agent itself cannot be shown changed concepts.")
        elif not self.run.card.env.atari and not set(concepts.names) <= set(self.asked):
            st.caption("The agent reads only the observations, and no concept that is added to them.")
        section("What changes the agent's own mind", "The agent itself was asked about small edits to this moment.")
        if self.row in self.account.found.moments:
            draw_blocks(two_frames(self.account, self.row))
        else:
            offer(self.run, Part.ABLATIONS)


def _said(who: str, before: str, after: str) -> str:
    return f"{who}: **{plain(after)}**" + (f" (was {plain(before)})" if after != before else "")


def _picture(run: Run, row: int, replayable: bool) -> None:
    if picture := stored_picture(run, row):
        show_picture(picture, PICTURE_HEIGHT)
        st.caption("Your edits do not redraw it.")
    elif replayable and run.replay_attributions is None:
        prepare(run, "replay", "Draw the first episode", "This state has no picture yet.")
    else:
        st.caption("No picture was drawn of this state.")


def _leaf(run: Run, tree: Tree, values: np.ndarray) -> None:
    def open_leaf() -> None:
        st.query_params["view"] = "Surrogates"
        st.session_state[leaf_key(run, tree)] = tree.path(values)[-1]

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(tree.rule_at(values)), width="stretch")
        st.button("Open this leaf", on_click=open_leaf, icon=":material/arrow_forward:")


def _every_answer(terms: _Terms, models: Mapping[str, Surrogate]) -> None:
    states = {"Unchanged": terms.editor.what_if.start, "With your edits": terms.editor.state}
    rows = [
        {"Surrogate": label} | {title: terms.answer(models[name], state) for title, state in states.items()}
        for name, label in surrogate_labels(terms.run).items()
        if name in models
    ]
    st.table(pd.DataFrame(rows).map(plain), hide_index=True, border="horizontal")


def show(run: Run) -> None:
    account = account_of(run)
    sources = ("features", "concepts") if account else ("features",)
    models = {name: model for name, model in run.surrogates.items() if model.labels.source in sources}
    starting, choosing = (
        column.container(horizontal=True, vertical_alignment="center") for column in st.columns(COLUMNS)
    )
    with choosing:
        model = models[pick_surrogate(run, models, labelled=False)]
    with starting:
        terms = _InConcepts(run, account) if account and not model.needs_network else _InFeatures(run, account)
    editor, start = terms.editor, terms.editor.what_if.start
    values, kind = terms.inputs(model, editor.state), "The tree" if isinstance(model, Tree) else "The model"
    with choosing:
        editor.undo_button()

    left, right = (column.container(gap="xsmall") for column in st.columns(COLUMNS))
    with right:
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            typed = st.toggle("Type values", **kept(run, "typed values"))
            st.markdown(_said(kind, terms.answer(model, start), terms.answer(model, editor.state)))
            agents_place = st.container(key="agents-answer").empty()
        show_model(model, values, "what-if-tree", TREE_HEIGHT)
    with left:
        _picture(run, terms.row, model.needs_network)
        editor.controls(terms.columns(model), typed, CONTROLS_HEIGHT)

    if isinstance(model, Tree):
        _leaf(run, model, values)
    alike = {other: one for other, one in models.items() if one.labels.source == model.labels.source}
    if len(alike) > 1:
        _every_answer(terms, alike)
    st.caption("A changed state may be one that no episode reaches.")
    terms.more()
    if not terms.asked:
        agents_place.markdown(_said("The agent, unchanged", terms.unchanged(), terms.unchanged()))
        return
    # Last, because the agent may be slow to load.
    agents_place.markdown("The agent itself: …")
    with agents_place, reporting():
        st.markdown(_said("The agent itself", terms.agents_answer(start), terms.agents_answer(editor.state)))
