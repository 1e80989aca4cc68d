"""Studies of the newer designs, made once for all workers, and ways to go through their plans."""

import shutil

import pytest
from filelock import FileLock

from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.schema.settings import run_settings
from silver_core.study.delivery.steps import Session, plan
from silver_core.study.design.trials import freeze
from silver_core.study.study import Study
from tests.support import SMALL

MAZE_RULES = """\
if she is in the top half:
    if dots eaten <= 40: left, else up
    else: toward the nearest dot
else:
    if there is a dot below her: down
    else: straight on, else right
"""
CLUMSY_RULES = "goal: Follow the pole's lean\nif pole angle <= 0: left\nelse: right\n"
MAZE_CONDITIONS = [
    {"name": "tree", "explanations": ["route"]},
    {"name": "looks", "explanations": ["saliency", "highlights"]},
    {"name": "examples-only", "explanations": ["examples"]},
    {"name": "nothing"},
]
UNDERSTANDING = {"trials": 0, "predictions": 4, "pretest": True, "predict": "moves", "examples": 3, "pool": 40}
UNDERSTANDING |= {"half_right": False, "trust": False, "clips": False}


def _make(made, workspace):
    from silver_core.agents import environments
    from silver_core.agents.scripted import rules_agent
    from silver_core.pipeline.distil import distil
    from silver_core.pipeline.own_surrogate import add_surrogate
    from silver_core.study.building.create import create_study

    shutil.copytree(made.root / "runs", workspace.root / "runs")
    (workspace.root / "route.rules").write_text(MAZE_RULES)
    (workspace.root / "clumsy.rules").write_text(CLUMSY_RULES)
    pacman, cartpole = (Run(workspace.find("run", name)) for name in ("pacman", "cartpole"))
    agent = rules_agent(workspace.root / "clumsy.rules", environments.resolve("CartPole-v1"), "clumsy")
    clumsy = distil(workspace, agent, "clumsy", run_settings(SMALL, {"episodes": 8}))
    add_surrogate(pacman, "route", workspace.root / "route.rules")
    create_study(workspace, pacman, "maze", settings=UNDERSTANDING | {"conditions": MAZE_CONDITIONS}).close()
    create_study(
        workspace, [clumsy, cartpole, pacman], "agents", surrogate="refined-tree", settings={"clips": False}
    ).close()


@pytest.fixture(scope="session")
def designs(made):
    """`maze` tests understanding of one run, and `agents` holds three runs of two games. Tests only read it."""
    workspace = Workspace(made.root.with_name(f"{made.root.name}-designs"))
    with FileLock(workspace.root.with_suffix(".lock")):
        if "agents" not in workspace.names("study"):
            shutil.rmtree(workspace.root, ignore_errors=True)
            _make(made, workspace)
    return workspace


@pytest.fixture
def designed(designs, workspace):
    """A copy to change."""
    shutil.copytree(designs.root, workspace.root)
    return workspace


def opened(workspace, name):
    return Study(workspace.find("study", name))


def version_of(study, **changes):
    return freeze(study.version().definition.changed(**changes), study.materials)


def plans(study, version, ranks=1):
    """By arm, and then by rank."""
    arms = range(len(version.definition.layouts))
    return [
        [plan(Session(version, study.materials, arm, 7 * arm + rank, rank)) for rank in range(ranks)] for arm in arms
    ]


def scored(steps, task=None):
    return [step for step in steps if step.scoring and task in (None, step.task)]
