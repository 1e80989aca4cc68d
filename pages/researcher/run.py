from silver_core.runs.run import newest_first
from silver_core.web.gate import require_researcher
from silver_core.web.run_views import VIEWS
from silver_core.web.widgets import cached_run, header, header_with_pick, nothing_yet, view

workspace = require_researcher()
if not (names := newest_first(workspace)):
    header("Run")
    nothing_yet("There is no run yet. Distil an agent first; it takes a minute or two.", "distil", "Distil an agent")
run = cached_run(workspace.find("run", header_with_pick("Run", "run", names)))
VIEWS[view(list(VIEWS))](run)
