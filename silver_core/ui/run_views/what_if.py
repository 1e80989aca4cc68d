"""Change a state's concepts or features, and see every model's answer, and the agent's if it reads them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from silver_core.account.account import Account
from silver_core.account.records import SILVER_SUFFIX
from silver_core.account.what_if import WhatIf, agent_inputs, inputs_of
from silver_core.asking import AGENT_PROCESS
from silver_core.concepts import Column, Features, States
from silver_core.concepts.words import stand_in
from silver_core.explanations.counterfactual import two_frames
from silver_core.explanations.shapley_bars import fact
from silver_core.figures.trees import fitting_svg
from silver_core.phrasing import capitalised, percent
from silver_core.report.blocks import blocks_html, blocks_style
from silver_core.runs.records import CONCEPT_TREE, REFINED
from silver_core.runs.run import Run
from silver_core.surrogates import Surrogate, Tree
from silver_core.surrogates.base import number_text, shown
from silver_core.ui.components import tree_view
from silver_core.ui.run_views.common import in_concepts
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import plain, reporting, section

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


def _answer(before: str, after: str) -> None:
    st.markdown(f"**{plain(after)}**" + (f" (was {plain(before)})" if after != before else ""))


def _card(name: str) -> DeltaGenerator:
    card = st.container(border=True, gap=None)
    card.caption(name)
    return card


def _answers(
    models: Mapping[str, Surrogate], answer: Callable[[Surrogate], tuple[str, str]], asks_agent: bool
) -> DeltaGenerator | None:
    """Draw each model's answer. Returns the card for the agent's, which is filled last because it may be slow."""
    with st.container(horizontal=True):
        agents_card = _card("the agent itself") if asks_agent else None
        for name, model in models.items():
            with _card(name):
                _answer(*answer(model))
    return agents_card


def _agents_answer(run: Run, row: int, inputs: Sequence[float], named: Callable[[str], str] = str) -> str:
    """What the agent does when shown these inputs at a held-out row. `named` puts an action into words."""
    card, env = run.card, run.card.env
    with st.spinner("Loading"):
        outputs = AGENT_PROCESS.outputs(run, row, inputs)
    chances = card.probabilities(outputs)[0]
    words = named(env.choices[chances.argmax()])
    return f"{words}, with a chance of {percent(chances.max())}" if card.sampling and not env.continuous else words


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
    episodes, actions = run.held_out, run.card.env.choices
    controls, answers = st.columns([1, 2], gap="large")
    with controls:
        middle = int(episodes.lengths[0]) // 2
        row = st.number_input("Start from held-out state", 0, len(episodes) - 1, middle, **kept(run, "state"))
        features = Features(run.feature_names)
        panel = _Panel(
            run,
            WhatIf(features, States(features=episodes.features), States(features=episodes.features[[row]])),
            key_for(run, "what-if", row),
        )
        panel.controls(features.columns)
    edited = np.array([panel.state[name] for name in features.names], np.float32)

    def answer(model: Surrogate) -> tuple[str, str]:
        before, after = model.in_words(np.stack([episodes.features[row], edited]))
        return before, after

    with answers:
        models = {name: model for name, model in run.surrogates.items() if model.needs_network}
        agents_card = _answers(models, answer, agent_inputs(run.card) == run.card.feature_names)
        st.caption(
            f"With no change the agent takes {plain(actions[episodes.actions[row]])}. A changed state may be one "
            f"that no episode reaches. Below is its path through {REFINED}."
        )
        _path(run, REFINED, run.trees[REFINED], edited)
    if agents_card:
        with agents_card, reporting():
            _answer(
                *(_agents_answer(run, row, inputs) for inputs in (episodes.features[row].tolist(), edited.tolist()))
            )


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

    read = agent_inputs(run.card)
    asks_agent = bool(read) and set(read) <= set(what_if.start)

    def agents_answer(state: Mapping[str, float]) -> str:
        inputs = [state[name] for name in read]
        return _agents_answer(run, row, inputs, lambda action: what_if.move_of(action, state))

    with answers:
        silver = {name: model for name, model in run.surrogates.items() if name.endswith(SILVER_SUFFIX)}
        agents_card = _answers({CONCEPT_TREE: tree} | silver, answer, asks_agent)
        whose = "" if asks_agent else "These are the models' answers: the agent cannot be shown changed concepts. "
        if asks_agent and not run.card.env.atari and not set(concepts.names) <= set(read):
            whose = "The agent reads only the observations, and no concept that is added to them. "
        st.caption(
            f"{whose}Unchanged, the agent chooses to {plain(account.move_at(row).about)}. "
            "The concepts that the tree asks about come first; a changed state may be one that no episode reaches."
        )
        _path(run, CONCEPT_TREE, tree, inputs_of(tree, panel.state))
    section("What changes the agent's own mind", "The agent itself was asked about small edits to this moment.")
    st.html(blocks_style() + blocks_html(two_frames(account, row)))
    if agents_card:
        with agents_card, reporting():
            _answer(agents_answer(what_if.start), agents_answer(panel.state))


def show(run: Run) -> None:
    if account := in_concepts(run):
        _in_concepts(account)
    else:
        _in_features(run)
