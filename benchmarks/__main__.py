"""The speed figures of docs/results.md, in one run of over an hour:  python -m benchmarks"""

import os
import subprocess
import sys

from benchmarks.measure import PROJECT, command, empty_workspace
from silver_core.files.workspace import Workspace

RUN = "quick-mspacman-dqn"
ON_THEIR_OWN = (
    "distil quick",
    f"explain {RUN}",
    f"off_route {RUN}",
    f"diagnose {RUN}",
    f"shapley {RUN}",
    "rollouts",
    "objects speed",
    "regions",
    "refusals",
    "parts",
)
"""The first two leave an explained run, from which the studies are made."""
PREPARATIONS = (
    f"features {RUN}",
    f"replay {RUN}",
    f"study create {RUN} --name understanding --preset understanding",
    f"study create {RUN} --name paper",
    "study simulate paper --participants 50",
)
WITH_STUDIES = (
    "pages",
    "first_screen understanding",
    "response_time paper",
    "load understanding 1000 few-files 2000 2000-slowly kills",
)


def meets_targets(workspace: Workspace, line: str) -> bool:
    """Run one benchmark, given by its name and arguments, in a process of its own."""
    name, *arguments = line.split()
    print(f"\n## {line}", flush=True)
    environment = os.environ | {"SILVER_HOME": str(workspace.root)}
    done = subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], env=environment, cwd=PROJECT)
    return done.returncode == 0


def main() -> None:
    with empty_workspace() as workspace:
        missed = [line for line in ON_THEIR_OWN if not meets_targets(workspace, line)]
        for line in PREPARATIONS:
            command(workspace, *line.split())
        missed += [line for line in WITH_STUDIES if not meets_targets(workspace, line)]
    sys.exit(f"\nThese failed or missed a target: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
