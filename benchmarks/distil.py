"""A whole distillation of mspacman-dqn:  python -m benchmarks.distil quick|paper [OPTION]...

The run is kept as PRESET-mspacman-dqn in the workspace, which must hold no other run to reuse.
"""

import sys

import silver_core
from benchmarks.measure import command, verdict
from silver_core.files.workspace import Workspace

preset, *options = sys.argv[1:]
workspace, name = Workspace.default(), f"{preset}-mspacman-dqn"
if list(workspace.root.glob("*/*/stages")):
    raise SystemExit("Set SILVER_HOME to a workspace without runs.")
took, memory = command(workspace, "distill", "mspacman-dqn", "--name", name, "--preset", preset, *options)
run = silver_core.load_run(name)
verdict("States", run.record.n_states, "", least=5000)
verdict("Time", took, "s", most={"quick": 120, "paper": 1200}[preset])
verdict("Peak memory, workers included", memory, "GB", most={"quick": 2, "paper": 3}[preset])
verdict("On disk", sum(path.stat().st_size for path in run.folder.rglob("*")) / 1e6, "MB", most=200)
