"""How long creating the presets `understanding` and `goals` takes, once their runs are explained.

Usage: python -m benchmarks.create_study RUN GOAL_RUN GOAL_RUN [GOAL_RUN…], with the runs in SILVER_HOME.
The preset `paper`, on the same run, stands beside them.
"""

import shutil
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import benchmark, verdict
from silver_core.account.account import account_of
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from tests.support import silver

TARGET_SECONDS = 90


def main(run: str, *goal_runs: str) -> None:
    with TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder))
        for name in {run, *goal_runs}:
            shutil.copytree(Workspace.default().find("run", name), workspace.place("run", name))
            if account_of(Run(workspace.find("run", name))) is None:
                sys.exit(f"Run `silver explain {name}` first.")
        for preset, runs in (("paper", [run]), ("understanding", [run]), ("goals", goal_runs)):
            start = time.perf_counter()
            done = silver(workspace, "study", "create", *runs, "--name", preset, "--preset", preset)
            done.check_returncode()
            verdict(f"{preset}, {len(runs)} runs", time.perf_counter() - start, "s", most=TARGET_SECONDS)


if __name__ == "__main__":
    benchmark(main)
