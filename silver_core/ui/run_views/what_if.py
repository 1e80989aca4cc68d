"""Change a state's concepts or features, and see every model's answer."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from silver_core.account.account import Account
from silver_core.account.records import SILVER_SUFFIX
from silver_core.account.what_if import WhatIf, inputs_of
from silver_core.concepts import Column, Features, States
from silver_core.concepts.words import stand_in
from silver_core.explanations.counterfactual import two_frames
from silver_core.explanations.shapley_bars import fact
from silver_core.figures.trees import fitting_svg
from silver_core.phrasing import capitalised
from silver_core.report.blocks import blocks_html, blocks_style
from silver_core.runs.records import CONCEPT_TREE, REFINED
from silver_core.runs.run import Run
from silver_core.surrogates import Surrogate, Tree
from silver_core.surrogates.base import number_text, shown
from silver_core.ui.components import tree_view
from silver_core.ui.run_views.common import in_concepts
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import plain, section

MOST_CONTROLS = 64
_ABSENT = "none"


@dataclass(frozen=True, eq=False)
class _Panel:
    """The controls for one held-out state."""

    run: Run
    what_if: WhatIf
    key: str

    @property
    def state(self) -> Mapping[str, float]:
        """With the researcher's edits. It is kept apart from the widgets, which come and go."""
        return st.session_state.get(self.key, self.what_if.start)

    def _control(self, column: Column, typed: bool) -> None:
        # An edit may change any other value, so each control is set from the state whenever it is drawn.
        widget, value = f"{self.key}/{column.name}/{typed}", self.state[column.name]
        words = stand_in(column, self.state)
        absent = bool(column.none and words == column.none.statement)

        def edit() -> None:
            chosen = st.session_state[widget]
            st.session_state[self.key] = self.what_if.edited(self.state, column, None if chosen == _ABSENT else chosen)

        unit = f" ({column.unit})" if column.unit and column.unit not in column.name else ""
        shared: dict[str, Any] = {"key": widget, "help": plain(column.about) or None, "on_change": edit}
        label, seen = plain(capitalised(column.name) + unit), self.what_if.measurements(column)
        seen = seen if words else np.append(seen, value)
        low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        step = float(f"{(high - low) / 200:.1g}") if (seen % 0.5).any() else 1.0
        if column.kind == "flag":
            st.session_state[widget] = bool(value)
            st.checkbox(label, **shared)
        elif typed:
            st.session_state[widget] = None if words else value
            st.number_input(label, -1e30, 1e30, None, step or 1.0, "%g", placeholder=words, **shared)
        elif column.none or column.cap:
            labels: dict[float | str, str] = {option: number_text(option) for option in _options(seen, value, words)}
            labels |= {column.cap.value: "beyond"} if column.cap and column.cap.value is not None else {}
            labels |= {_ABSENT: _ABSENT} if column.none else {}
            st.session_state[widget] = _ABSENT if absent else column.cap.value if words and column.cap else value
            if len(labels) > 1:
                st.select_slider(
                    f"{label}: {plain(words)}" if words else label, labels, format_func=labels.get, **shared
                )
        elif high > low:
            st.session_state[widget] = value
            st.slider(label, low, high, step=step, format="%.4g", **shared)

    def controls(self, columns: Sequence[Column]) -> None:
        with st.container(horizontal=True, vertical_alignment="center"):
            typed = st.toggle("Type values", **kept(self.run, "typed values"))
            unchanged = self.key not in st.session_state
            st.button(
                "Undo changes",
                on_click=lambda: st.session_state.pop(self.key, None),
                disabled=unchanged,
                type="tertiary",
            )
        with st.container(height=440):
            for column in columns[:MOST_CONTROLS]:
                self._control(column, typed)


def _options(seen: np.ndarray, value: float, words: str) -> list[float]:
    """Round numbers across what was seen, and the present value if it is a measurement."""
    spread = np.linspace(seen.min(), seen.max(), 200) if len(seen) else seen
    rounded = {shown(number) for number in (spread if (seen % 1).any() else spread.round())}
    return sorted(rounded if words else rounded - {shown(value)} | {value})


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
        st.markdown(plain(tree.rule_at(values)), width="stretch")
        st.button("Open this leaf", on_click=open_leaf, icon=":material/arrow_forward:")
    tree_view(fitting_svg(tree, room=(620, 400)), "what-if-tree", path, 400)


def _in_features(run: Run) -> None:
    games, actions = run.held_out, run.card.env.choices
    controls, answers = st.columns([1, 2], gap="large")
    with controls:
        middle = int(games.lengths[0]) // 2
        row = st.number_input("Start from held-out state", 0, len(games) - 1, middle, **kept(run, "state"))
        features = Features(run.feature_names)
        panel = _Panel(
            run,
            WhatIf(features, States(features=games.features), States(features=games.features[[row]])),
            key_for(run, "what-if", row),
        )
        panel.controls(features.columns)
    edited = np.array([panel.state[name] for name in features.names], np.float32)

    def answer(model: Surrogate) -> tuple[str, str]:
        before, after = model.in_words(np.stack([games.features[row], edited]))
        return before, after

    with answers:
        _answers({name: model for name, model in run.surrogates.items() if model.needs_network}, answer)
        st.caption(
            f"In the unchanged state the agent takes {plain(actions[games.actions[row]])}. A changed state may be one "
            f"that no episode reaches. Below is its path through {REFINED}."
        )
        _path(run, REFINED, run.trees[REFINED], edited)


def _in_concepts(account: Account) -> None:
    run, concepts, tree, rows = account.run, account.concepts, account.tree, account.decisions_prepared
    controls, answers = st.columns([1, 2], gap="large")
    with controls:
        row = rows[st.number_input("Start from example", 1, len(rows), **kept(run, "decision")) - 1]
        what_if = WhatIf(concepts, account.held_out.states, States.of(run.held_out, [row]))
        panel = _Panel(run, what_if, key_for(run, "what-if concepts", row))
        asked = {tree.name_of(quantity) for quantity in tree.quantities()}
        columns = sorted(concepts.columns, key=lambda column: column.name not in asked)
        panel.controls([column for column in columns if column.name not in concepts.derived])
        if derived := [column for column in columns if column.name in concepts.derived]:
            facts = dict.fromkeys(fact(column, panel.state) for column in derived)
            st.markdown(f"**It follows that** {plain('; '.join(facts))}.")

    def answer(model: Surrogate) -> tuple[str, str]:
        return what_if.move(model, what_if.start), what_if.move(model, panel.state)

    with answers:
        silver = {name: model for name, model in run.surrogates.items() if name.endswith(SILVER_SUFFIX)}
        _answers({CONCEPT_TREE: tree} | silver, answer)
        st.caption(
            f"These are the models' answers. Unchanged, the agent chooses to {plain(account.move_at(row).about)}. "
            "The concepts that the tree asks about come first; a changed state may be one that no episode reaches."
        )
        _path(run, CONCEPT_TREE, tree, inputs_of(tree, panel.state))
    section("What changes the agent's own mind", "The agent itself was asked about small edits to this moment.")
    st.html(blocks_style() + blocks_html(two_frames(account, row)))


def show(run: Run) -> None:
    if account := in_concepts(run):
        _in_concepts(account)
    else:
        _in_features(run)
