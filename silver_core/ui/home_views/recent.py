"""The latest runs with their headlines, and the latest studies."""

from functools import lru_cache
from pathlib import Path

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.findings.headline import findings_of
from silver_core.runs.listing import readable_runs
from silver_core.runs.run import Run
from silver_core.server.studies import open_study
from silver_core.ui.part_jobs import parts_jobs
from silver_core.ui.widgets import link, plain, reporting, section

MOST_SHOWN = 4
_STATUS_COLOURS = {"draft": "orange", "open": "green", "closed": "gray"}


@lru_cache(4 * MOST_SHOWN)
def _headline(folder: Path, changed: int) -> str:
    """Kept, since it is worked out from the run's episodes. `changed` is when a file last came or went."""
    try:
        findings = findings_of(Run(folder))
    except SilverError:
        return "It cannot be read. Its page says why."
    return findings.headline if findings else "It has no account yet."


def _last_change(run: Run) -> int:
    return max(path.stat().st_mtime_ns for path in (run.folder, *run.folder.glob("extras/**/")))


def _run_row(name: str, about: str, under_way: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        link("run", f"**{plain(name)}**", run=name)
        st.markdown(f":gray[{plain(about)}]" + " :blue-badge[Under way]" * under_way)


def runs(workspace: Workspace) -> None:
    """Draw the latest runs of `workspace`, after any whose episodes are still being played."""
    section("Recent runs")
    running = {job.run: job for job in parts_jobs(workspace) if job.running}
    stored = readable_runs(workspace)[0]
    awaited = [job for name, job in running.items() if name not in workspace.names("run")]
    if not stored and not awaited:
        st.caption("None yet. A run holds all that is found out about one agent.")
    for job in awaited:
        with st.container(border=True, gap=None):
            _run_row(job.run, job.agent or "", under_way=True)
    places = []
    for run in stored[:MOST_SHOWN]:
        with st.container(border=True, gap=None):
            _run_row(run.name, f"{run.card.name} on {run.card.env.title}", run.name in running)
            places.append((run, st.empty()))
    # The newest comes last, so that its findings are still in memory when its page is opened.
    for run, place in reversed(places):
        place.markdown(plain(_headline(run.folder, _last_change(run))))
    if len(stored) > MOST_SHOWN:
        link("compare", f"All {len(stored)} runs")


def studies(workspace: Workspace) -> None:
    """Draw the latest studies of `workspace`, each with its status and participants."""
    section("Studies")
    names = sorted(workspace.names("study"), key=lambda name: -workspace.place("study", name).stat().st_mtime)
    for name in names[:MOST_SHOWN]:
        with st.container(border=True, gap=None), reporting():
            study = open_study(name)
            with st.container(horizontal=True, vertical_alignment="center"):
                link("builder" if study.status == "draft" else "results", f"**{plain(name)}**", study=name)
                st.markdown(f":{_STATUS_COLOURS[study.status]}-badge[{study.status.capitalize()}]")
            count = study.headcount()
            st.markdown(f"Participants: {count.completed} finished, {count.active} under way")
    if not names:
        st.caption("None yet. A study tests on people whether a run's explanations help them.")
    link("studies", f"All {len(names)} studies" if len(names) > MOST_SHOWN else "Create a study")
