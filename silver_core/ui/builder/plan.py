"""The analysis plan: primary contrasts, their equivalence bounds, and the exclusions."""

from typing import Any

import streamlit as st

from silver_core.phrasing import capitalised
from silver_core.study.design.analysis_plan import AGENTS, CHANCE, MOST_PRIMARY, measures
from silver_core.study.design.definition import Definition
from silver_core.study.export.exclusions import RULES
from silver_core.study.reporting import labels
from silver_core.ui.builder import fields, power
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.labels import PRIMARY, bound_unit
from silver_core.ui.builder.places import DraftRow
from silver_core.ui.widgets import section

EXCLUSIONS = ("analysis", "exclusions")


def _measure(draft: Draft, row: DraftRow, offered: dict[str, tuple[str, str]]) -> None:
    place = (*PRIMARY, row.identity, "measure")
    key = draft.key(*place)

    def change() -> None:
        task, measure = offered[st.session_state[key]]
        for name, value in {"task": task, "measure": measure, "bound": None}.items():
            draft.put((*PRIMARY, row.identity, name), value)
        draft.redraw()

    current = row["task"], row["measure"]
    position = list(offered.values()).index(current) if current in offered.values() else None
    st.selectbox(fields.label(draft, place), list(offered), position, key=key, on_change=change, width=330)


def _bound(draft: Draft, row: DraftRow) -> None:
    unit, place = bound_unit(row), (*PRIMARY, row.identity, "bound")
    factor = 100 if unit == "points" else 1
    st.number_input(
        fields.label(draft, place),
        0.0,
        value=None if row["bound"] is None else float(row["bound"] * factor),
        step=1.0 if unit == "points" else 0.1,
        format="%g",
        placeholder="None",
        help="The smallest difference that would matter. Only with a bound can Results say that there is none.",
        width=190,
        **fields.bound(draft, place, lambda value: value / factor if value else None),
    )


def _contrast(draft: Draft, row: DraftRow, design: Definition, offered: dict[str, tuple[str, str]]) -> None:
    runs = design.runs if len(design.runs) > 1 else ()
    levels = {name: name for name in (*(condition.name for condition in design.conditions), *runs)}
    with st.container(horizontal=True, vertical_alignment="bottom", key=draft.key(*PRIMARY, row.identity)):
        _measure(draft, row, offered)
        fields.choice(draft, (*PRIMARY, row.identity, "a"), levels, width=170)
        fields.choice(draft, (*PRIMARY, row.identity, "b"), levels | {CHANCE: CHANCE}, width=170)
        if runs or row["run"]:
            agents = {"": "All agents"} | {run: run for run in runs}
            fields.choice(draft, (*PRIMARY, row.identity, "run"), agents, width=170)
        _bound(draft, row)
        fields.remove_button(draft, PRIMARY, row)


def _suggestion(design: Definition, task: str, measure: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    """The next condition against the last, which is usually the control."""
    names = [condition.name for condition in design.conditions]
    last = names.pop() if len(names) > 1 else CHANCE
    return {"task": task, "measure": measure, "a": names[len(rows) % len(names)], "b": last, "run": "", "bound": None}


def _exclusion(draft: Draft, name: str) -> None:
    key = draft.key(*EXCLUSIONS, name)

    def change() -> None:
        others = set(draft.get(*EXCLUSIONS)) - {name}
        chosen = others | {name} if st.session_state[key] else others
        draft.put(EXCLUSIONS, [rule for rule in RULES if rule in chosen])

    st.checkbox(RULES[name].description, name in draft.get(*EXCLUSIONS), key=key, on_change=change)


def show(draft: Draft) -> None:
    """Draw the Plan and sample size view of `draft`."""
    design = draft.definition(analysis={})  # the plan may be half edited, or name a renamed condition
    offered = {
        capitalised(labels.outcome(task, measure)): (str(task), measure)
        for task, names in measures(design).items()
        for measure in names
    }
    with fields.heading(draft, PRIMARY):
        st.caption(
            "A contrast is one condition less another, or less chance, on one measure. Name the few that the study is "
            "for, before anyone takes part. Results corrects them as one family, and marks all else as exploratory."
        )
        rows = draft.get(*PRIMARY)
        for row in rows:
            _contrast(draft, row, design, offered)
        suggestion = _suggestion(design, *next(iter(offered.values())), rows)
        fields.add_button(draft, PRIMARY, "Add a primary contrast", suggestion, disabled=len(rows) >= MOST_PRIMARY)
    if len(design.runs) > 1:
        section("Agents", "A few agents can say little about agents in general, so that takes a very large effect.")
        questions = {
            name: AGENTS[name] for name in AGENTS if name in ("fixed", "sample", draft.saved("analysis")["agents"])
        }
        fields.choice(draft, ("analysis", "agents"), questions, radio=True)
    fields.heading(draft, EXCLUSIONS, "Who is left out of the analysis. Nobody's answers are deleted.")
    rules, half = list(RULES), (len(RULES) + 1) // 2
    for column, names in zip(st.columns(2), (rules[:half], rules[half:]), strict=True):
        with column:
            for name in names:
                _exclusion(draft, name)
    section("Sample size")
    power.show(draft)
