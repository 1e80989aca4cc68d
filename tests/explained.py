"""The shared small runs, explained once for all workers. Tests only read them."""

import shutil

import pytest
from filelock import FileLock

from silver_core.account.account import account_of
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run


@pytest.fixture(scope="session")
def explained(made):
    from silver_core.pipeline import explain as whole

    workspace = Workspace(made.root.with_name(f"{made.root.name}-explained"))
    with FileLock(workspace.root.with_suffix(".lock")):
        for name in ("cartpole", "pacman"):
            run = Run(workspace.place("run", name))
            if account_of(run) is None:
                shutil.copytree(made.find("run", name), run.folder, dirs_exist_ok=True)
                whole.explain(run)
    return workspace


@pytest.fixture(scope="session")
def explained_pacman(explained):
    return Run(explained.find("run", "pacman"))


@pytest.fixture(scope="session")
def explained_cartpole(explained):
    return Run(explained.find("run", "cartpole"))
