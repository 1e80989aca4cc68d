"""Which opening answers let someone go on."""

from typing import Any

import streamlit as st

from silver_core.study.design.screening import KINDS
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.labels import SCREENING
from silver_core.ui.builder.places import DraftRow
from silver_core.ui.widgets import plain


def _criterion(draft: Draft, row: DraftRow, item: dict[str, Any] | None) -> None:
    place = (*SCREENING, row.identity)
    with st.container(horizontal=True, vertical_alignment="bottom", key=draft.key(*place)):
        if item is None:
            st.write(plain(f"The question {row['id']} is no longer asked at the start."))
        elif item["kind"] == "choice":
            options = {option: option for option in item["options"]}
            fields.several(draft, (*place, "accept"), options)
        else:
            for end in ("low", "high"):
                fields.number(draft, (*place, end), None, None, step=1, placeholder="No limit")
        fields.remove_button(draft, SCREENING, row)


def _add(draft: Draft, items: dict[str, dict[str, Any]]) -> None:
    key = draft.key(*SCREENING, "add")

    def add() -> None:
        row = DraftRow({"id": st.session_state[key], "accept": [], "low": None, "high": None})
        draft.insert(SCREENING, [row])
        draft.redraw()

    st.selectbox(
        "Screen on an opening question",
        list(items),
        None,
        lambda name: items[name]["prompt"],
        key,
        help="A choice or a number that is asked at the start. Add one under Questions.",
        on_change=add,
        placeholder="Choose a question",
        width=620,
    )


def show(draft: Draft) -> None:
    """Draw the screening of `draft`."""
    fields.heading(draft, SCREENING)
    items = {item["id"]: item for item in draft.get("background") if item["kind"] in KINDS}
    rows = draft.get(*SCREENING)
    for row in rows:
        _criterion(draft, row, items.get(row["id"]))
    screened = {row["id"] for row in rows}
    _add(draft, {name: item for name, item in items.items() if name not in screened})
    if draft.get("comprehension_check"):
        fields.switch(draft, "comprehension_screens")
