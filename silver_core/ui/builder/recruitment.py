"""Who is admitted, how many, and what they are paid."""

import streamlit as st

from silver_core.study.design.consent import OF_SIGNALS
from silver_core.ui.builder import fields, pay, screening
from silver_core.ui.builder.draft import Draft
from silver_core.ui.widgets import section

_CAPS = {
    "outside-prolific": "On, except for newcomers from Prolific, which counts places itself",
    "always": "On for everyone",
    "never": "Off",
}


def show(draft: Draft) -> None:
    """Draw the Recruitment view of `draft`."""
    section("Places")
    with st.container(horizontal=True):
        fields.number(draft, "quota", 0, 20_000, width=200, help="Completions wanted; 0 is no limit.")
        hint = "After this much silence a place counts as abandoned, and is refilled."
        fields.number(draft, "timeout_minutes", 1, 10_080, width=200, help=hint)
    hint = "Without this, everyone who starts before the quota is met may finish, so a rush can overshoot it."
    fields.choice(draft, "hard_cap", _CAPS, radio=True, help=hint)
    section("Prolific's codes")
    with st.container(horizontal=True):
        hint = "Shown only once the last answer is stored. A correction also reaches people under way."
        fields.line(draft, "completion_code", help=hint, width=200)
        hint = "For people who do not agree to take part. On Prolific, set it to ask for a return."
        fields.line(draft, "no_consent_code", help=hint, width=200)
        hint = "For people who fail the screening. On Prolific, set it to pay them for their time."
        fields.line(draft, "screened_out_code", help=hint, width=200)
    pay.show(draft)
    screening.show(draft)
    section("Respondents who are not people")
    fields.switch(draft, "record_signals")
    st.caption(f"The consent form then adds: “{OF_SIGNALS}”")
    section("Smallest window")
    st.caption("Anyone with a smaller one is asked to enlarge it, or to use another device. 0 admits any.")
    with st.container(horizontal=True):
        fields.number(draft, "min_width", 0, 3_840, step=10, width=200, help="900 keeps phones out.")
        fields.number(draft, "min_height", 0, 2_160, step=10, width=200)
