"""`silver explain` on a quick run, beside the distillation that made it:  python -m benchmarks.explain [AGENT]..."""

import sys

from benchmarks.measure import command, empty_workspace, verdict

for agent in sys.argv[1:] or ["mspacman-dqn"]:
    with empty_workspace() as workspace:
        verdict(f"{agent}, distil", command(workspace, "distill", agent, "--name", "run")[0], "s")
        took, memory = command(workspace, "explain", "run")
        verdict(f"{agent}, explain", took, "s", most=180)
        verdict("Peak memory, workers included", memory, "GB", most=2)
        verdict("Again with 32 leaves", command(workspace, "explain", "run", "--leaves", 32)[0], "s")
