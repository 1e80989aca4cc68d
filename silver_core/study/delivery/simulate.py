"""Simulated participants, who go through the real flow. They show what the pages will look like, and nothing else."""

import numpy as np

from silver_core.schema.progress import Progress, no_progress
from silver_core.study.delivery import flow
from silver_core.study.delivery.admission import enrol
from silver_core.study.delivery.messages import Answer, Consent
from silver_core.study.delivery.plans import walk_of
from silver_core.study.delivery.steps import Step
from silver_core.study.design.items import Item
from silver_core.study.study import Study


def _any_answer(item: Item, rng: np.random.Generator) -> int | str:
    if item.kind == "likert":
        return 1 + int(rng.binomial(len(item.options) - 1, 0.6))
    if item.kind == "slider":
        return item.points[rng.binomial(len(item.points) - 1, 0.6)]
    if item.kind == "number":
        return str(next(limit for limit in (item.low, item.high, 0) if limit is not None))
    if item.kind == "text":
        return "A simulated answer."
    index = int(rng.integers(len(item.options)))
    return item.options[index] if item.kind == "choice" else str(index + 1)


def _values(step: Step, skill: float, rng: np.random.Generator) -> dict[str, int | str]:
    values: dict[str, int | str] = {}
    chance = {"prediction": skill / 2, "attention": 0.97, "comprehension": 0.9}.get(step.task, skill)
    for item in step.items:
        if item.id in step.key and rng.random() < chance:
            values[item.id] = step.key[item.id]
        else:
            values[item.id] = _any_answer(item, rng)
    return values


def simulate(study: Study, participants: int, seed: int = 0, progress: Progress = no_progress) -> None:
    """They behave alike in every condition, so any difference between conditions is chance."""
    earlier = study.store.count_simulated()
    rng = np.random.default_rng([seed, earlier])
    for done in range(participants):
        progress("Simulating participants", done / participants)
        skill = rng.beta(8, 2)
        pace = rng.normal(np.log(12_000), 0.3)
        consent = Consent(agreed=True, version=study.version().consent_version)
        with study.store.transaction():
            participant = enrol(study, consent, simulated_seed=int(rng.integers(2**62)))
            walk = walk_of(study, participant)
            while step := walk.current:
                answer = Answer(
                    position=walk.position,
                    nonce="simulated",
                    values=_values(step, skill, rng),
                    rt_ms=round(float(rng.lognormal(pace, 0.4)), 1),
                    watched=True if step.clips else None,
                )
                flow.record(study, participant, answer)
                walk = walk.after(answer.values)
