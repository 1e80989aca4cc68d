"""The way from a draft to an open study, which ends with the link to send."""

from contextlib import suppress

import streamlit as st

from silver_core.errors import SilverError
from silver_core.server.studies import open_study
from silver_core.study.checklist import Check, checklist, is_without_prolific, set_without_prolific
from silver_core.ui.builder import opening
from silver_core.ui.builder.draft import Draft
from silver_core.ui.state import key_for
from silver_core.ui.study_views.status import for_prolific, links, local_warning
from silver_core.ui.widgets import link, plain, section

SECONDS_BETWEEN_LOOKS = 2


def _done_once_saved(draft: Draft) -> set[str]:
    with suppress(SilverError):
        return {check.name for check in checklist(draft.study, draft.definition()) if check.is_done}
    return set()


def _without_prolific(draft: Draft) -> None:
    study, key = draft.study, key_for(draft.study, "without-prolific")
    st.session_state[key] = is_without_prolific(study)
    st.checkbox("I do not use Prolific", key=key, on_change=lambda: set_without_prolific(study, st.session_state[key]))


def _item(draft: Draft, check: Check, awaits_saving: bool) -> None:
    with st.container(horizontal=True, wrap=False, vertical_alignment="center", key=f"check-{check.name}"):
        if check.is_done:
            tick, state = ":green-badge[:material/check: Done]", f":green[{plain(check.state)}]"
        elif awaits_saving:
            tick, state = ":orange-badge[Press Save]", "Your edit will tick this once it is saved."
        else:
            tick, state = ":gray-badge[To do]", plain(check.state)
        st.markdown(tick, width=84)
        st.markdown(f"**{check.title}.** {state}  \n:small[:gray[{check.why}]]", width="stretch")
        with st.container(width=190, gap="xxsmall"):
            opening.way_to(draft, check, "checklist", width="stretch")
            if check.name == "code" and not draft.saved("completion_code"):
                _without_prolific(draft)


def _watch(name: str, drawn: list[Check]) -> None:
    """Redraw the page when a preview, another tab or a command has changed the checklist."""

    @st.fragment(run_every=SECONDS_BETWEEN_LOOKS)
    def look() -> None:
        study = open_study(name)
        if study.status != "draft" or checklist(study) != drawn:
            st.rerun()

    look()


def _after_opening(draft: Draft) -> None:
    study = draft.study
    if study.status == "closed":
        st.write("The study is closed, so its link admits nobody new. You can open it again.")
    else:
        section("The study is open. Send participants this link")
        links(study)
        local_warning()
    link("results", "Follow its progress and results", study=study.name)


def show(draft: Draft) -> None:
    """Draw the Checklist view of `draft`."""
    study = draft.study
    if study.status != "draft":
        _after_opening(draft)
        # A preview matters before opening. The rest can still be mended.
        checks = [check for check in checklist(study) if check.at and not check.is_done]
    else:
        checks = checklist(study)
    if not checks:
        return
    once_saved = _done_once_saved(draft)
    with st.container(border=True):
        for check in checks:
            _item(draft, check, check.name in once_saved)
    if study.status == "draft":
        with st.container(horizontal=True, vertical_alignment="center"):
            opening.status_button(study)
            st.caption(
                "You then get the link to send. After that, each saved edit makes a new version.", width="stretch"
            )
            # Prolific asks for the address on the form that gives the code.
            if not is_without_prolific(study):
                for_prolific(study)
        _watch(study.name, checks)
