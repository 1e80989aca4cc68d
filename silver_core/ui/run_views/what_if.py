"""Change a state's concepts or features, and see every model's answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import streamlit as st

from silver_core.account.account import Account
from silver_core.account.records import SILVER_SUFFIX
from silver_core.concepts import Column, Features, States
from silver_core.explanations.counterfactual import two_frames
from silver_core.figures.trees import fitting_svg
from silver_core.phrasing import capitalised
from silver_core.report.blocks import blocks_html, blocks_style
from silver_core.runs.records import CONCEPT_TREE, REFINED
from silver_core.runs.run import Run
from silver_core.surrogates import Surrogate, Tree
from silver_core.ui.components import tree_view
from silver_core.ui.run_views.common import in_concepts
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import plain, section

MOST_CONTROLS = 64


@dataclass(frozen=True, eq=False)
class _State:
    """One held-out state, with the researcher's changes to it."""

    run: Run
    columns: Sequence[Column]
    table: np.ndarray
    """Many states, which give each column's range."""
    start: np.ndarray
    key: str

    @property
    def changes(self) -> dict[int, float]:
        """By column. They are kept apart from the widgets, which come and go."""
        return st.session_state.setdefault(self.key, {})

    @property
    def values(self) -> np.ndarray:
        values = self.start.copy()
        values[list(self.changes)] = list(self.changes.values())
        return values

    def control(self, index: int, typed: bool) -> None:
        column, value, seen = self.columns[index], float(self.values[index]), self.table[:, index]
        widget = f"{self.key}/{index}/{typed}/{st.session_state.get(f'{self.key}/resets', 0)}"

        def remember() -> None:
            self.changes[index] = float(st.session_state[widget])

        label = plain(
            capitalised(column.name) + f" ({column.unit})" * bool(column.unit and column.unit not in column.name)
        )
        hint = plain(column.about) or None
        low, high = min(float(seen.min()), value), max(float(seen.max()), value)
        step = 1.0 if not (seen % 1).any() else float(f"{(high - low) / 200:.1g}")
        if column.kind == "flag":
            st.checkbox(label, bool(value), widget, hint, remember)
        elif high > low and typed:
            st.number_input(label, -1e30, 1e30, value, step, "%g", widget, hint, remember)
        elif high > low:
            st.slider(label, low, high, value, step, "%.4g", widget, hint, remember)

    def controls(self, order: Sequence[int]) -> None:
        def undo() -> None:
            self.changes.clear()
            st.session_state[f"{self.key}/resets"] = st.session_state.get(f"{self.key}/resets", 0) + 1

        with st.container(horizontal=True, vertical_alignment="center"):
            typed = st.toggle("Type values", **kept(self.run, "typed values"))
            st.button("Undo changes", on_click=undo, disabled=not self.changes, type="tertiary")
        with st.container(height=440):
            for index in order[:MOST_CONTROLS]:
                self.control(index, typed)


def _answers(models: Mapping[str, Surrogate], answer: Callable[[Surrogate], tuple[str, str]]) -> None:
    with st.container(horizontal=True):
        for name, model in models.items():
            before, after = answer(model)
            with st.container(border=True, gap=None):
                st.caption(name)
                st.markdown(f"**{plain(after)}**" + (f" (was {plain(before)})" if after != before else ""))


def _path(run: Run, name: str, tree: Tree, values: np.ndarray) -> None:
    path = tree.path(values)

    def open_leaf() -> None:
        st.query_params["view"] = "Surrogates"
        st.session_state[key_for(run, "surrogate")] = name
        st.session_state[key_for(run, "leaf", name)] = path[-1]

    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(plain(tree.rule(path[-1])), width="stretch")
        st.button("Open this leaf", on_click=open_leaf, icon=":material/arrow_forward:")
    tree_view(fitting_svg(tree, room=(620, 400)), "what-if-tree", path, 400)


def _in_features(run: Run) -> None:
    games, actions = run.held_out, run.card.env.choices
    controls, answers = st.columns([1, 2], gap="large")
    with controls:
        middle = int(games.lengths[0]) // 2
        row = st.number_input("Start from held-out state", 0, len(games) - 1, middle, **kept(run, "state"))
        columns = Features(run.feature_names).columns
        state = _State(run, columns, games.features, games.features[row], key_for(run, "what-if", row))
        state.controls(range(len(columns)))

    def answer(model: Surrogate) -> tuple[str, str]:
        before, after = model.in_words(np.stack([state.start, state.values]))
        return before, after

    with answers:
        _answers({name: model for name, model in run.surrogates.items() if model.needs_network}, answer)
        st.caption(
            f"In the unchanged state the agent takes {plain(actions[games.actions[row]])}. A changed state may be one "
            f"that no game reaches. Below is its path through {REFINED}."
        )
        _path(run, REFINED, run.trees[REFINED], state.values)


def _in_concepts(account: Account) -> None:
    run, concepts, tree, rows = account.run, account.concepts, account.tree, account.decisions_prepared
    controls, answers = st.columns([1, 2], gap="large")
    with controls:
        row = rows[st.number_input("Start from example", 1, len(rows), **kept(run, "decision")) - 1]
        truth = States.of(run.held_out, [row])
        state = _State(
            run,
            concepts.columns,
            account.held_out.table,
            concepts.read(truth)[0],
            key_for(run, "what-if concepts", row),
        )
        asked = {tree.name_of(quantity) for quantity in tree.quantities()}
        state.controls(sorted(range(len(concepts.names)), key=lambda index: concepts.names[index] not in asked))

    def inputs(model: Surrogate) -> np.ndarray:
        """The model's own columns, unchanged and changed."""
        both = model.read(truth[[0, 0]])
        for index, value in state.changes.items():
            if concepts.names[index] in model.labels.features:
                both[1, model.labels.features.index(concepts.names[index])] = value
        return both

    def answer(model: Surrogate) -> tuple[str, str]:
        move_of = {action: move.name for move in concepts.moves for action in move.actions}
        before, after = model.predict(inputs(model))
        return move_of[model.labels.actions[before]], move_of[model.labels.actions[after]]

    with answers:
        silver = {name: model for name, model in run.surrogates.items() if name.endswith(SILVER_SUFFIX)}
        _answers({CONCEPT_TREE: tree} | silver, answer)
        st.caption(
            f"These are the models' answers. Unchanged, the agent chooses to {plain(account.move_at(row).about)}. "
            "The concepts that the tree asks about come first; a changed state may be one that no game reaches."
        )
        _path(run, CONCEPT_TREE, tree, inputs(tree)[1])
    section("What changes the agent's own mind", "The agent itself was asked about small edits to this moment.")
    st.html(blocks_style() + blocks_html(two_frames(account, row)))


def show(run: Run) -> None:
    if account := in_concepts(run):
        _in_concepts(account)
    else:
        _in_features(run)
