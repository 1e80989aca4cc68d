"""Sweeps on one worker and on two, timed from the start of the command.

Each worker first spends some seconds importing torch. Real cells are long enough to repay that; tiny ones are not.
"""

from benchmarks.measure import benchmark, command, empty_workspace, verdict
from silver_core.sweeps.grid import sweep_results

TINY = """
kind = "distill"
settings = { agent = "cartpole-ppo", refine.leaves = 8 }
grid = { seed = [0, 1, 2, 3, 4, 5, 6, 7] }
"""
TRAINING = """
kind = "regions"
settings = { env = "HalfCheetah-v5", algo = "ppo", hidden = [32, 32], steps = 100_000, snapshots = 2, episodes = 3 }
grid = { seed = [0, 1, 2, 3, 4, 5] }
"""


def compare(what: str, grid: str, least: float | None) -> None:
    times, results = [], []
    for workers in (1, 2):
        with empty_workspace() as workspace:
            (workspace.root / "grid.toml").write_text(grid)
            times.append(command(workspace, "sweep", workspace.root / "grid.toml", "--workers", workers)[0])
            results.append(sweep_results(workspace, "grid")[1])
        verdict(f"{what} on {workers}", times[-1], "s")
    verdict("Speed-up", times[0] / times[1], "times", least=least)
    verdict("Cells that differ", sum(a != b for a, b in zip(*results, strict=True)), "", most=0)


def main() -> None:
    compare("Eight tiny distillations", TINY, least=None)
    compare("Six trainings with their regions", TRAINING, least=1.75)


if __name__ == "__main__":
    benchmark(main)
