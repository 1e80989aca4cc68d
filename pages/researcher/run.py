import streamlit as st

from silver_core.errors import SilverError
from silver_core.runs.listing import newest_first, readable_runs
from silver_core.server.gate import require_researcher
from silver_core.ui.deleting import offer_if_damaged
from silver_core.ui.part_jobs import awaited_runs
from silver_core.ui.run_views import FORMER_NAMES, SECTIONS, VIEWS, progress
from silver_core.ui.widgets import cached_run, header, nothing_yet, pick, show_error, view_and_section

workspace = require_researcher()
awaited = awaited_runs(workspace)
if not (names := list(dict.fromkeys([*awaited, *newest_first(workspace)]))):
    header("Run")
    nothing_yet("There is no run yet. Explain an agent first.", "home", "Pick an agent")
newest = None
if "run" not in st.query_params:
    under_way = [name for name, job in awaited.items() if job.running]
    newest = next(iter(under_way or [run.name for run in readable_runs(workspace)[0]]), None)
with st.container(horizontal=True, vertical_alignment="center", key="title"):
    with st.container(width=64):
        header("Run")
    name = pick("run", names, newest, labelled=False)
    state = st.container()
run = None if name in awaited else cached_run(workspace.find("run", name))
try:
    with state:
        progress.follow(workspace, name)
    # Each has its own place, so that the view keeps its own when a notice comes or goes.
    with st.container():
        if run:
            progress.way_on(workspace, run)
    section = view_and_section({view: list(sections) for view, sections in VIEWS.items()}, FORMER_NAMES)
    if run:
        SECTIONS[section](run)
    else:
        progress.awaited(workspace, awaited[name])
except SilverError as error:
    show_error(error)
    if run:
        offer_if_damaged(run)
