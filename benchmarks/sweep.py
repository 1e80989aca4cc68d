"""One sweep on one worker and on two."""

from benchmarks.measure import command, empty_workspace, verdict
from silver_core.sweeps import sweep_results

GRID = """
kind = "distill"
settings = { agent = "cartpole-ppo", refine.leaves = 8 }
grid = { seed = [0, 1, 2, 3, 4, 5, 6, 7] }
"""

times, results = [], []
for workers in (1, 2):
    with empty_workspace() as workspace:
        (workspace.root / "grid.toml").write_text(GRID)
        times.append(command(workspace, "sweep", workspace.root / "grid.toml", "--workers", workers)[0])
        results.append(sweep_results(workspace, "grid")[1])
    verdict(f"Eight distillations on {workers}", times[-1], "s")
verdict("Speed-up", times[0] / times[1], "times", least=1.7)
verdict("Cells that differ", sum(a != b for a, b in zip(*results, strict=True)), "", most=0)
