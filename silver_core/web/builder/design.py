"""Conditions, and what happens in each."""

import streamlit as st

from silver_core.web.builder import fields
from silver_core.web.draft import Draft
from silver_core.web.widgets import free_name, section

_DESIGNS = {"between": "One condition each", "within": "Every condition, in Latin-square order"}
_COUNTS = {
    "practice": ("Practice trials", 5, "Not scored, and followed by the right answer."),
    "trials": ("Inference trials", 40, "Which action does the surrogate take?"),
    "predictions": ("Prediction trials", 40, "Which action does the agent take?"),
    "attention_checks": ("Attention checks", 5, "Spread among the trials."),
}
_SWITCHES = {
    "comprehension_check": "Check that the instructions were understood, with two tries",
    "confidence": "Ask for confidence after each prediction",
    "trust": "Ask for overall trust in the surrogate",
    "clips": "Rate blinded clips of the agent and the surrogate",
}


def _conditions(draft: Draft) -> None:
    section("Conditions")
    shown: dict[str | None, str] = {name: name for name in draft.study.materials.surrogates}
    shown[None] = "No explanation"
    names = [condition["name"] for condition in draft.get("conditions")]
    for index in range(len(names)):
        labels = "collapsed" if index else "visible"
        with st.container(horizontal=True, vertical_alignment="bottom"):
            fields.line(draft, ("conditions", index, "name"), "Name", label_visibility=labels)
            fields.choice(draft, ("conditions", index, "surrogate"), "Shows", shown, label_visibility=labels)
            fields.remove_button(draft, ("conditions",), index, disabled=len(names) == 1)
    new = {"name": free_name("condition", names), "surrogate": None}
    fields.add_button(draft, ("conditions",), "Add a condition", new)
    fields.choice(draft, "design", "Participants meet", _DESIGNS, radio=True)


def _tasks(draft: Draft) -> None:
    section("In each condition")
    for column, (name, (label, most, hint)) in zip([*st.columns(2), *st.columns(2)], _COUNTS.items(), strict=True):
        with column:
            fields.number(draft, name, label, 0, most, help=hint)
    for name, label in _SWITCHES.items():
        fields.switch(draft, name, label)


def show(draft: Draft) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        _conditions(draft)
    with right:
        _tasks(draft)
