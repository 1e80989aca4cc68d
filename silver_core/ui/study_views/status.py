"""A study's status and links, as the Studies and Builder pages show them."""

from functools import partial
from urllib.parse import urljoin

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from silver_core.files.workspace import Workspace
from silver_core.server.studies import open_study
from silver_core.study.recruiting import NO_CODE, PROLIFIC_ADVICE, recruitment_warnings
from silver_core.study.study import Study
from silver_core.ui.builder.draft import Draft, place_name
from silver_core.ui.confirm import confirm
from silver_core.ui.state import announce, key_for
from silver_core.ui.widgets import header, header_with_pick, link, nothing_yet, plain

PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def address(path: str) -> str:
    """The full address of the route `path`, as the researcher's browser reaches it, with any proxy's prefix."""
    return urljoin(st.context.url or "/", path.lstrip("/"))


def pick_study(workspace: Workspace, title: str) -> Study:
    """Draw the page's `title` and a list of the studies in `workspace`, and return the chosen one."""
    if not (names := workspace.names("study")):
        header(title)
        nothing_yet("There is no study yet. Create one from a run first.", "studies", "Create a study")
    return open_study(header_with_pick(title, "study", names))


def status_line(study: Study) -> str:
    """The status, version and completions of `study`, as Markdown."""
    colour, quota = (
        {"draft": "orange", "open": "green", "closed": "gray"}[study.status],
        study.version().definition.quota,
    )
    finished = f"{study.completions} of {quota}" if quota else study.completions
    return f":{colour}-badge[{study.status.capitalize()}] Version {study.latest_number} · {finished} finished"


def _open(study: Study) -> str:
    if (draft := Draft.of(study)).edited:
        draft.save()
    study.set_status("open")
    return f"{study.name} is open, at version {study.latest_number}."


def _close(study: Study) -> str:
    study.set_status("closed")
    return f"{study.name} is closed."


def status_button(study: Study) -> None:
    """Draw the button that opens or closes `study`. Closing asks first, so a double click cannot open and close it."""
    if study.status == "open":
        if st.button("Close the study", key=key_for(study, "close")):
            about = "Nobody new is admitted. People who have started may finish, and you can open it again."
            confirm(f"Close {study.name}?", about, "Close it", partial(_close, study), folder=study.folder)
    elif st.button("Open the study", key=key_for(study, "open"), type="primary"):
        if edited := Draft.of(study).edited:
            about = f"The Builder holds edits that are not saved: {', '.join(map(place_name, edited))}."
            confirm(
                f"Save {study.name} and open it?", about, "Save and open", partial(_open, study), folder=study.folder
            )
        else:
            announce(_open(study))
            st.rerun()


def summary(study: Study, line: DeltaGenerator) -> None:
    """Draw `study` in the list of studies: its status and buttons in the container `line`, and its links below."""
    with line:
        runs = ", ".join(study.materials.runs)
        st.markdown(f"**{plain(study.name)}** {status_line(study)} · from {plain(runs)}", width="stretch")
        link("builder", "Edit and preview", study=study.name)
        link("results", "Results", study=study.name)
        status_button(study)
    if study.status == "open":
        with st.container(horizontal=True, vertical_alignment="center"):
            st.code(address(study.join_path), None)
            with st.popover("For Prolific"):
                if not study.version().definition.completion_code:
                    st.warning(NO_CODE, icon=":material/warning:")
                st.write("Give Prolific this address.")
                st.code(address(study.join_path) + PROLIFIC_QUERY, None, wrap_lines=True)
                st.caption(PROLIFIC_ADVICE)
    for warning in recruitment_warnings(study):
        st.warning(plain(warning), icon=":material/warning:")
