"""The bonus, and what the design will take and cost."""

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.server.studies import open_study
from silver_core.study.design.money import MOST_BONUS, SYMBOLS
from silver_core.study.payment.cost import (
    MOST_RATE,
    PROLIFIC_RECOMMENDED,
    USUAL_FEE_PERCENT,
    CostRequest,
    estimate_cost,
)
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.problems import needing_valid
from silver_core.ui.state import kept
from silver_core.ui.widgets import plain, section

USUAL_PARTICIPANTS = 60
USUAL_RATE = 12.0


def _request(draft: Draft) -> CostRequest:
    study, currency, quota = draft.study, draft.get("currency"), draft.get("quota")
    usual = PROLIFIC_RECOMMENDED.get(currency, USUAL_RATE)
    hint = plain("Prolific asks for at least £6 or $8, and recommends £9 or $12.")
    rate = st.number_input("Pay for an hour", 0.01, MOST_RATE, usual, 0.5, help=hint, **kept(study, "rate", currency))
    people = st.number_input("Participants", 1, 50_000, quota or USUAL_PARTICIPANTS, **kept(study, "paid", quota))
    hint = "What the recruitment service adds to rewards and bonuses. Check Prolific's pricing for yours."
    fee = st.number_input("Fee, %", 0.0, 100.0, USUAL_FEE_PERCENT, 1.0, "%g", help=hint, **kept(study, "fee"))
    return CostRequest(rate=rate, participants=people, fee_percent=fee)


def _pilot(draft: Draft) -> str | None:
    others = [name for name in Workspace.default().names("study") if name != draft.study.name]
    hint = "The pace of those who finished it corrects the time."
    return st.selectbox("Pilot", others, None, placeholder="This study", help=hint, **kept(draft.study, "pilot"))


def show(draft: Draft) -> None:
    """Draw the bonus of `draft`, and its duration and cost with the unsaved edits."""
    section("Pay")
    with st.container(horizontal=True):
        currencies = {code: code for code in (*SYMBOLS, draft.get("currency"))}
        fields.choice(draft, "currency", currencies, width=200)
        hint = "The consent form and a screen before the first trial tell participants. Practice does not count."
        options = {"step": 0.01, "width": 200, "help": hint}
        fields.number(draft, "bonus", 0.0, MOST_BONUS, **options)
    with st.container(border=True):
        with st.container(horizontal=True):
            request, pilot = _request(draft), _pilot(draft)
        with needing_valid(draft):
            cost = estimate_cost(draft.study, draft.version(), request, open_study(pilot) if pilot else None)
            st.write(plain(" ".join(cost.sentences)))
            if cost.warnings:
                st.warning(plain(" ".join(cost.warnings)), icon=":material/warning:")
