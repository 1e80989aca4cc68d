"""Who is admitted, and how many."""

import streamlit as st

from silver_core.web.builder import fields
from silver_core.web.draft import Draft
from silver_core.web.widgets import section


def show(draft: Draft) -> None:
    section("Places")
    with st.container(horizontal=True):
        fields.number(draft, "quota", "Quota", 0, 20_000, help="Completions wanted; 0 is no limit.")
        hint = "After this much silence a place counts as abandoned, and is refilled."
        fields.number(draft, "timeout_minutes", "Timeout (minutes)", 1, 10_080, help=hint)
        hint = "From Prolific. Shown only once the last answer is stored."
        fields.line(draft, "completion_code", "Completion code", help=hint)
