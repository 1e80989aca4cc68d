"""A study's status and links, as the Studies and Builder pages show them."""

from urllib.parse import urljoin

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.server.studies import open_study
from silver_core.study.recruiting import NO_CODE, PROLIFIC_ADVICE
from silver_core.study.study import Study
from silver_core.ui.widgets import header, header_with_pick, nothing_yet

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


def local_warning() -> None:
    """Say so, if the researcher reaches the app at an address that works on this computer alone."""
    if not (own := address("./").rstrip("/")).startswith(("http://127.", "http://localhost")):
        return
    with st.expander("A link with this address works on this computer only. How others can reach it"):
        st.write("For a pilot, install a tunnel such as cloudflared, and run this in a second terminal.")
        st.code(f"cloudflared tunnel --url {own}", None)
        st.write(
            f"It prints an https address. Open your sign-in link with that in place of `{own}`, and the app shows "
            "public links. Keep this computer awake, and check that your ethics approval allows a tunnel, whose "
            "operator can see the traffic. For a study that runs for days, docs/hosting.md sets up a server."
        )


def for_prolific(study: Study) -> None:
    """Draw a button that shows the link to `study` in the form that Prolific needs."""
    with st.popover("For Prolific"):
        if not study.version().definition.completion_code:
            st.warning(NO_CODE, icon=":material/warning:")
        st.write("Give Prolific this address.")
        st.code(address(study.join_path) + PROLIFIC_QUERY, None, wrap_lines=True)
        st.caption(PROLIFIC_ADVICE)


def links(study: Study) -> None:
    """Draw the link that admits people to `study`, and its form for Prolific."""
    with st.container(horizontal=True, vertical_alignment="center"):
        st.code(address(study.join_path), None)
        for_prolific(study)
