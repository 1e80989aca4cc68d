"""What keeps a draft from being saved, each with the way to its field."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from silver_core.ui.builder.draft import Draft, InvalidDraft, Problem
from silver_core.ui.builder.leading import lead_button
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import key_for
from silver_core.ui.widgets import plain, reporting

MOST_SHOWN = 3


def show_problems(draft: Draft, problems: Sequence[Problem], where: str) -> None:
    """Draw the first few `problems` of `draft`. `where` tells their buttons from those of another such list."""
    for number, problem in enumerate(problems[:MOST_SHOWN]):
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            named = f"**{plain(problem.field.trail)}:** " if problem.field else ""
            st.error(named + plain(problem.text), icon=":material/error:")
            if problem.field:
                lead_button(draft, problem.field, "Show me", f"{where}/{number}")
    if len(problems) > MOST_SHOWN:
        st.caption("More will be listed once these are corrected.")


def offer_preparing(draft: Draft) -> None:
    """Draw a button that brings in just what the edits of `draft` need."""
    study, topic = draft.study, key_for(draft.study, "prepare-edits")

    def start() -> None:
        arguments = ["study", "edit", study.name, "--config", "edits.toml", "--dry-run"]
        launch("Preparing", topic, topic, arguments, {"edits.toml": draft.definition().to_toml().encode()})

    job_button("Prepare it now", topic, start, quiet=True, type="primary")


@contextmanager
def needing_valid(draft: Draft) -> Iterator[None]:
    """Like `reporting`, around what only a valid `draft` can show. Its problems are then listed beside Save."""
    with reporting():
        try:
            yield
        except InvalidDraft:
            draft.shows_problems = True
            st.info("This appears once the edits can be saved. What is in the way is listed below, beside Save.")
