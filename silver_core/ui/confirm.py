"""Asking before anything that cannot be undone."""

from collections.abc import Callable
from pathlib import Path

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.stamps import FolderStamp
from silver_core.ui.state import announce
from silver_core.ui.widgets import plain, reporting, show_error


def confirm(
    question: str,
    explanation: str | Callable[[], None],
    answer: str,
    action: Callable[[], str],
    typed: str | None = None,
    folder: Path | None = None,
) -> None:
    """Open a dialog that acts once, on what it was opened for, whatever the page has moved on to.

    Args:
        question: The dialog's title, which names the subject.
        explanation: Plain text, or a function that draws what the researcher should know first.
        answer: The label of the button that acts.
        action: Does the work, and returns a sentence that says what was done.
        typed: A name that must be typed first.
        folder: The subject's folder. The dialog refuses to act once that has been deleted, or made again.
    """
    done, stamp = False, FolderStamp(folder) if folder else None

    @st.dialog(plain(question))
    def dialog() -> None:
        nonlocal done
        if done:
            st.rerun()
        try:
            if stamp:
                stamp.check()
        except SilverError as error:
            show_error(error)
            return
        if callable(explanation):
            explanation()
        else:
            st.write(plain(explanation))
        given = st.text_input(f"Type **{plain(typed)}** to confirm", key=f"typed/{question}") if typed else ""
        with st.container(horizontal=True, horizontal_alignment="right"):
            if st.button("Cancel", key=f"cancel/{question}"):
                st.rerun()
            pressed = st.button(answer, key=f"confirm/{question}", type="primary")
        if pressed:
            with reporting():
                if typed and given.strip() != typed:
                    raise SilverError(f"Type the name, {typed}, exactly. Nothing has been changed.")
                outcome = action()
                done = True
                announce(outcome)
                st.rerun()

    dialog()
