"""Conditions and agents, and what happens in each block."""

from typing import Any

import streamlit as st

from silver_core.runs.surrogate_labels import ABOUT_LABELS
from silver_core.ui.builder import fields, tasks
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.places import DraftRow
from silver_core.ui.widgets import free_name, section

_DESIGNS = {"between": "One condition each", "within": "Every condition, counterbalanced by a Latin square"}
_RUN_DESIGNS = {"between": "One agent each", "within": "Every agent, counterbalanced by a Latin square"}
_PAIRINGS = {False: "Each explanation with another agent", True: "Every explanation with every agent (fully crossed)"}
_ANSWERS = {"moves": "After the second before it, with the possible moves", "actions": "As a still, with every action"}
_ACCESS = {
    "policy": "Explanations of the whole policy",
    "everything": "All that was studied, in every condition",
    "nothing": "No explanation, in any condition",
}


def _shows(draft: Draft, condition: DraftRow, **options: Any) -> None:
    """One box for the condition's `surrogate` and `explanations`. Whatever is newly chosen joins the latter."""
    titles, place = draft.study.materials.offered, ("conditions", condition.identity)
    key = draft.key(*place, "explanations")

    def keep() -> None:
        chosen = st.session_state[key]
        surrogate = condition["surrogate"] if condition["surrogate"] in chosen else None
        draft.put((*place, "surrogate"), surrogate)
        draft.put((*place, "explanations"), [name for name in chosen if name != surrogate])

    shown = [name for name in (condition["surrogate"], *condition["explanations"]) if name in titles]
    st.multiselect(
        fields.label(draft, (*place, "explanations")),
        list(titles),
        shown,
        titles.__getitem__,
        key=key,
        on_change=keep,
        placeholder="Nothing at all",
        wrap=True,
        **options,
    )


def _conditions(draft: Draft) -> None:
    conditions = draft.get("conditions")
    names = [condition["name"] for condition in conditions]
    about = f"Each shows any explanations together. Examples only, and nothing at all, are the controls. {ABOUT_LABELS}"
    with fields.heading(draft, "conditions", about):
        for index, condition in enumerate(conditions):
            labels, place = "collapsed" if index else "visible", ("conditions", condition.identity)
            with st.container(horizontal=True, vertical_alignment="bottom", key=draft.key(*place)):
                fields.line(draft, (*place, "name"), label_visibility=labels, width=170)
                _shows(draft, condition, label_visibility=labels)
                fields.remove_button(draft, ("conditions",), condition, disabled=len(names) == 1)
        new = {"name": free_name("condition", names), "surrogate": None, "explanations": list[str]()}
        fields.add_button(draft, ("conditions",), "Add a condition", new)
    fields.choice(draft, "design", _DESIGNS, radio=True, horizontal=True)


def _agents(draft: Draft) -> None:
    section("Agents")
    runs = draft.study.materials.runs
    fields.several(draft, "runs", {run: f"{run} ({own.env.title})" for run, own in runs.items()}, wrap=True)
    fields.choice(draft, "run_design", _RUN_DESIGNS, radio=True)
    if draft.get("design") == draft.get("run_design") == "within":
        about = "What people learn of an agent under one explanation can carry over when they meet it under another."
        fields.choice(draft, "fully_crossed", _PAIRINGS, radio=True, help=about)


def _states(draft: Draft) -> None:
    section("Studying and testing")
    with st.container(horizontal=True):
        fields.number(draft, "examples", 0, 24, help="With the move and the explanation.")
        fields.number(draft, "pool", 0, 160, help="With 0, everyone meets the same few states.")
    fields.choice(draft, "predict", _ANSWERS, help="In examples, and where the agent is predicted.")
    about = "If some conditions can consult their explanation and others cannot, that alone may cause a difference."
    fields.choice(draft, "during_test", _ACCESS, help=about)


def _trust(draft: Draft) -> None:
    section("Trust", "In the conditions that show a tree, a rule list or a scoring table.")
    fields.switch(draft, "trust")
    fields.switch(draft, "clips")


def _checks(draft: Draft) -> None:
    section("Teaching and checks")
    fields.switch(draft, "teach")
    fields.switch(draft, "comprehension_check")
    fields.switch(draft, "confidence")
    fields.number(draft, "attention_checks", 0, 5, help="In each condition.", width=200)


def show(draft: Draft) -> None:
    """Draw the Design view of `draft`."""
    _conditions(draft)
    left, right = st.columns(2, gap="large")
    with left:
        if draft.study.materials.others:
            _agents(draft)
        tasks.of_agents(draft)
        _trust(draft)
        _checks(draft)
    with right:
        _states(draft)
        tasks.of_states(draft)
