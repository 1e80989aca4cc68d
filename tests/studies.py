"""Designs for the tests of the analysis, filled with simulated participants."""

from silver_core.study.design.items import AGREEMENT, Item
from silver_core.study.models.planted import Spread
from silver_core.study.reporting.results import analyse
from silver_core.study.simulate import Effects, simulate

CONDITIONS = [{"name": "tree", "surrogate": "refined-tree"}, {"name": "table", "surrogate": "logistic"}]
CONTROL = {"name": "control"}
WORKLOAD = [
    Item(
        id=f"load{n}", kind="likert", prompt=f"Load {n}", options=AGREEMENT, scale="load", subscale=part, reverse=n == 2
    )
    for n, part in enumerate(["mental", "mental", "physical", "physical"], 1)
]
PREDICTING = {"trials": 0, "predictions": 8, "pool": 16, "half_right": False, "clips": False}


def with_runs(study, *names):
    """Make the study one of several agents, each a copy of its own that scores more than the one before."""
    first = study.materials.changed(agent_return={"mean": 0, "low": -1, "high": 1})
    scores = [{"mean": 10 * n, "low": 10 * n - 1, "high": 10 * n + 1} for n in range(1, len(names) + 1)]
    others = [first.changed(run=name, agent_return=score) for name, score in zip(names, scores, strict=True)]
    study.materials = first.changed(others=others)
    study.materials.save(study.folder / "materials.json")
    return list(study.materials.runs)


def fill(study, people, accuracy=None, seconds=None, seed=0, **spread):
    effects = Effects(accuracy=accuracy or {}, seconds=seconds or {}, spread=Spread(**spread))
    simulate(study, people, seed, effects=effects)


def results_of(study, exclusions=None):
    return analyse(study, True, exclusions).results


def only(rows, **fields):
    (row,) = [row for row in rows if all(getattr(row, name) == value for name, value in fields.items())]
    return row
