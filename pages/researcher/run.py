import streamlit as st

from silver_core.errors import SilverError
from silver_core.runs.listing import newest_first, readable_runs
from silver_core.server.gate import require_researcher
from silver_core.ui.deleting import offer_if_damaged
from silver_core.ui.run_views import VIEWS
from silver_core.ui.widgets import cached_run, header, header_with_pick, nothing_yet, show_error, view

workspace = require_researcher()
if not (names := newest_first(workspace)):
    header("Run")
    nothing_yet("There is no run yet. Distil an agent first; it takes a minute or two.", "distil", "Distil an agent")
newest = next((run.name for run in readable_runs(workspace)[0]), None) if "run" not in st.query_params else None
run = cached_run(workspace.find("run", header_with_pick("Run", "run", names, default=newest)))
try:
    VIEWS[view(list(VIEWS))](run)
except SilverError as error:
    show_error(error)
    offer_if_damaged(run)
