"""Opening and closing a study, from any page. A draft's checklist is shown first, but never stops it."""

from functools import partial
from typing import Any

import streamlit as st

from silver_core.study.checklist import Check, arms_to_preview, checklist
from silver_core.study.study import Study
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.labels import CHECKLIST
from silver_core.ui.builder.leading import lead_button
from silver_core.ui.builder.preview import preview_address
from silver_core.ui.builder.problems import show_problems
from silver_core.ui.confirm import confirm
from silver_core.ui.state import announce, key_for
from silver_core.ui.widgets import plain

_WAYS = {"contact": "Edit the consent", "plan": "Edit the plan", "code": "Enter the code"}


def way_to(draft: Draft, check: Check, where: str, **look: Any) -> None:
    """Draw the button that leads to doing a `check` of `draft`. `where` tells it from another for the same."""
    if check.at:
        lead_button(draft, draft.field(*map(str, check.at)), _WAYS[check.name], f"{where}/{check.name}", **look)
        return
    study = draft.study
    left = arms_to_preview(study, study.version().definition)
    label = "Preview the next" if left and check.is_done else "Preview it"
    st.link_button(label, preview_address(study, min(left, default=0)), icon=":material/open_in_new:", **look)


def progress(study: Study) -> str:
    """How far the checklist of `study` has got, such as "Checklist: 1 of 4 done"."""
    checks = checklist(study)
    return f"Checklist: {sum(check.is_done for check in checks)} of {len(checks)} done"


def _open(study: Study) -> str:
    if (draft := Draft.of(study)).edited:
        draft.save()
    if study.status == "draft" and "study" in st.query_params:
        st.query_params["view"] = CHECKLIST
    study.set_status("open")
    return f"{study.name} is open, at version {study.latest_number}."


def _close(study: Study) -> str:
    study.set_status("closed")
    return f"{study.name} is closed."


def _ask_first(draft: Draft, undone: list[Check]) -> None:
    study = draft.study

    def explain() -> None:
        if draft.edited:
            st.write(plain(f"The Builder holds edits that are not saved: {draft.named(draft.edited)}."))
        if undone:
            st.write("These items of its checklist are not done. You can open it all the same.")
        for check in undone:
            with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
                st.markdown(f"**{check.title}.**  \n:small[:gray[{check.why}]]", width="stretch")
                way_to(draft, check, "dialog", width=170)

    question = f"Save {study.name} and open it?" if draft.edited else f"Open {study.name} now?"
    answer = "Save and open" if draft.edited else "Open it anyway"
    confirm(question, explain, answer, partial(_open, study), folder=study.folder)


def _try_to_open(study: Study) -> None:
    draft = Draft.of(study)
    if problems := draft.problems():
        draft.shows_problems = True

        @st.dialog(plain(f"{study.name} has edits that cannot be saved"), width="medium")
        def refuse() -> None:
            st.write("Correct them, or discard them in the Builder, and then open it.")
            show_problems(draft, problems, "dialog")

        refuse()
        return
    checks = checklist(study, draft.version().definition) if study.status == "draft" else []
    if (undone := [check for check in checks if not check.is_done]) or draft.edited:
        _ask_first(draft, undone)
    else:
        announce(_open(study))
        st.rerun()


def status_button(study: Study) -> None:
    """Draw the button that opens or closes `study`. Closing asks first, so a double click cannot open and close it."""
    if study.status == "open":
        if st.button("Close the study", key=key_for(study, "close")):
            about = "Nobody new is admitted. People who have started may finish, and you can open it again."
            confirm(f"Close {study.name}?", about, "Close it", partial(_close, study), folder=study.folder)
        return
    is_ready = study.status == "closed" or all(check.is_done for check in checklist(study))
    if st.button("Open the study", key=key_for(study, "open"), type="primary" if is_ready else "secondary"):
        _try_to_open(study)
