"""A study's status and links, as the Studies and Builder pages show them."""

from urllib.parse import urljoin

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.study.study import Study
from silver_core.web.studies import open_study
from silver_core.web.widgets import header, header_with_pick, nothing_yet

PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def address(path: str) -> str:
    """A route's full address as the researcher's browser sees the app, with any proxy's prefix."""
    return urljoin(st.context.url or "/", path.lstrip("/"))


def pick_study(workspace: Workspace, title: str) -> Study:
    if not (names := workspace.names("study")):
        header(title)
        nothing_yet("There is no study yet. Create one from a run first.", "studies", "Create a study")
    return open_study(header_with_pick(title, "study", names))


def status_line(study: Study) -> str:
    colour, quota = (
        {"draft": "orange", "open": "green", "closed": "gray"}[study.status],
        study.version().definition.quota,
    )
    finished = f"{study.completions} of {quota}" if quota else study.completions
    return f":{colour}-badge[{study.status.capitalize()}] Version {study.latest_number} · {finished} finished"


def status_button(study: Study) -> None:
    label, status = ("Close the study", "closed") if study.status == "open" else ("Open the study", "open")
    kind = "primary" if study.status == "draft" else "secondary"
    st.button(label, key=f"status-{study.name}", type=kind, on_click=study.set_status, args=(status,))  # type: ignore[arg-type]
