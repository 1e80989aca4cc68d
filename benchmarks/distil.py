"""A whole distillation of mspacman-dqn:  python -m benchmarks.distil quick|paper [OPTION]...

The run is kept as PRESET-mspacman-dqn in the workspace, which must hold no other run to reuse. A quick one is also made
by the first release, from this repository's history.
"""

from collections.abc import Sequence
from pathlib import Path

import silver_core
from benchmarks.measure import PROJECT, benchmark, command, empty_workspace, release, verdict
from silver_core.files.workspace import Workspace

FIRST_RELEASE = "49db521"
NEEDED_ONLY_THEN = ("beautifulsoup4", "tabulate")


def distilled(workspace: Workspace, code: Path, options: Sequence[str]) -> tuple[float, float]:
    """Seconds and peak GB, once a small run has had Python and numba compile the code."""
    with empty_workspace() as spare:
        command(spare, "distill", "cartpole-ppo", "--name", "small", code=code)
    return command(workspace, "distill", "mspacman-dqn", *options, code=code)


def main(preset: str, *options: str) -> None:
    name = f"{preset}-mspacman-dqn"
    options = ("--name", name, "--preset", preset, *options)
    workspace = Workspace.default()
    if list(workspace.root.glob("*/*/stages")):
        raise SystemExit("Set SILVER_HOME to a workspace without runs.")
    took, memory = distilled(workspace, PROJECT, options)
    run = silver_core.load_run(name)
    verdict("States", run.record.n_states, "", least=5000)
    verdict("Time", took, "s", most={"quick": 120, "paper": 1200}[preset])
    verdict("Peak memory, workers included", memory, "GB", most={"quick": 2, "paper": 3}[preset])
    verdict("On disk", sum(path.stat().st_size for path in run.folder.rglob("*")) / 1e6, "MB", most=200)
    if preset == "quick":
        with release(FIRST_RELEASE, NEEDED_ONLY_THEN) as code, empty_workspace() as other:
            first_took = distilled(other, code, options)[0]
        verdict("The first release", first_took, "s")
        verdict("Speed-up", first_took / took, "times", least=1.5)


if __name__ == "__main__":
    benchmark(main)
