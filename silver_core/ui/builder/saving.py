"""The bar that saves, discards and undoes a draft's edits, and edits that collide with another tab's."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import streamlit as st

from silver_core.errors import SilverError
from silver_core.study.edits import consequences
from silver_core.ui.builder import leading, opening
from silver_core.ui.builder.draft import Draft, InvalidDraft
from silver_core.ui.builder.labels import CHECKLIST
from silver_core.ui.builder.places import Place
from silver_core.ui.builder.problems import offer_preparing, show_problems
from silver_core.ui.state import key_for
from silver_core.ui.widgets import plain, reporting


def conflicts(draft: Draft) -> None:
    """For each setting of `draft` that was also changed elsewhere, show both values and let the researcher choose."""
    for place in draft.conflicts:
        with st.container(border=True):
            st.warning(f"**{plain(draft.field(*place).trail)}** was changed elsewhere while you were editing it.")
            sides = (("Keep mine", draft.get(*place), True), ("Take the saved one", draft.saved(*place), False))
            for column, (label, value, mine) in zip(st.columns(2), sides, strict=True):
                text = value if isinstance(value, str) else json.dumps(value, indent=1, ensure_ascii=False)
                column.code(text, None, wrap_lines=True, height=140)
                column.button(label, key=draft.key(label, *place), on_click=draft.settle, args=(place, mine))


def _save(draft: Draft) -> str:
    if not draft.edited:
        return ""
    try:
        number = draft.save()
    except InvalidDraft:
        draft.shows_problems = True
        return ""
    return "Saved." if draft.study.status == "draft" else f"Saved as version {number}."


def _discard(draft: Draft) -> str:
    had_edits = bool(draft.edited)
    draft.discard()
    return "Discarded. Undo brings the edits back." * had_edits


def _retraced(draft: Draft, places: list[Place], done: str) -> str:
    """Show the field that a step changed, wherever it lies."""
    field = draft.field(*places[0])
    leading.aim(draft, field, focus=False)
    if st.query_params.get("view") != field.view:
        st.query_params["view"] = field.view
    return f"{done}: {draft.named(places)}."


def _undo(draft: Draft) -> str:
    return _retraced(draft, places, "Undone") if (places := draft.undo()) else "There is nothing to undo."


def _redo(draft: Draft) -> str:
    return _retraced(draft, places, "Redone") if (places := draft.redo()) else "There is nothing to redo."


def _buttons(draft: Draft) -> Callable[[Draft], str] | None:
    """Draw them, and return what the pressed one does."""
    study = draft.study
    pressed = {
        _undo: st.button("Undo", key=key_for(study, "undo"), icon=":material/undo:", type="tertiary"),
        _redo: st.button("Redo", key=key_for(study, "redo"), icon=":material/redo:", type="tertiary"),
        _discard: st.button("Discard", key=key_for(study, "discard")),
        _save: st.button("Save", key=key_for(study, "save"), type="primary"),
    }
    return next((action for action in pressed if pressed[action]), None)


def _outlook(draft: Draft) -> None:
    """What stands in the way of saving, once that has mattered, or else what saving would do."""
    if draft.shows_problems and (problems := draft.problems()):
        show_problems(draft, problems, "bar")
        if any(problem.needs_preparing for problem in problems):
            offer_preparing(draft)
        return
    if draft.shows_problems and draft.edited:
        st.markdown(":green[Nothing is in the way now. Press Save.]")
    with suppress(SilverError):
        if draft.edited and (said := consequences(draft.study, draft.definition(), draft.setting_label)):
            st.caption(f"**If you save:** {plain(' '.join(said))}")


def _state(draft: Draft, outcome: str) -> None:
    edited = (
        f":orange-badge[Not saved] {plain(draft.named(draft.edited))}" if draft.edited else ":gray[No unsaved edits]"
    )
    st.markdown(edited, width="stretch")
    if outcome:
        st.markdown(f":green[{plain(outcome)}]", width="content")
    if draft.study.status == "draft" and not draft.edited and st.query_params.get("view", CHECKLIST) != CHECKLIST:
        label, key = opening.progress(draft.study), key_for(draft.study, "to-checklist")
        st.button(label, key, icon=":material/checklist:", on_click=st.query_params.update, kwargs={"view": CHECKLIST})


@contextmanager
def save_bar(draft: Draft) -> Iterator[None]:
    """Draw the bar of `draft` around the rest of the page: a press acts before it, and is reported after it.

    The buttons are never disabled or moved. Typed text reaches the draft only when its box loses focus, and the click
    that takes the focus away must still count.
    """
    with st.bottom:
        above = st.container(gap="xsmall")
        with st.container(horizontal=True, wrap=False, vertical_alignment="center"):
            beside = st.container(horizontal=True, vertical_alignment="center")
            action = _buttons(draft)
    outcome = ""
    with above, reporting():
        outcome = action(draft) if action else ""
    yield
    with above:
        _outlook(draft)
    with beside:
        _state(draft, outcome)
    leading.arrive(draft)
