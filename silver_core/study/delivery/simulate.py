"""Simulated participants, who go through the real flow. They show what the pages will look like, and nothing else."""

import numpy as np

from silver_core.schema.progress import Progress, no_progress
from silver_core.study.delivery import flow
from silver_core.study.delivery.steps import Step, plan
from silver_core.study.study import Study


def _values(step: Step, skill: float, rng: np.random.Generator) -> dict[str, int | str]:
    values: dict[str, int | str] = {}
    chance = {"prediction": skill / 2, "attention": 0.97, "comprehension": 0.9}.get(step.task, skill)
    for item in step.items:
        if item.id in step.key and rng.random() < chance:
            values[item.id] = step.key[item.id]
        elif item.kind == "likert":
            values[item.id] = 1 + int(rng.binomial(len(item.options) - 1, 0.6))
        else:
            values[item.id] = item.options[rng.integers(len(item.options))] if item.options else "A simulated answer."
    return values


def simulate(study: Study, participants: int, seed: int = 0, progress: Progress = no_progress) -> None:
    """They behave alike in every condition, so any difference between conditions is chance."""
    earlier = study.store.rows("SELECT count(*) AS n FROM participants WHERE simulated")[0]["n"]
    rng = np.random.default_rng([seed, earlier])
    for done in range(participants):
        progress("Simulating participants", done / participants)
        token, skill, pace = flow.new_token(study), rng.beta(8, 2), rng.normal(np.log(12_000), 0.3)
        with study.store.transaction():
            consent = flow.Consent(agreed=True, version=study.version().consent_version)
            flow.enrol(study, token, consent, simulated_seed=int(rng.integers(2**62)))
        while (participant := flow.participant_of(study, token)) and not participant["completed_at"]:
            session = flow.session_of(study, participant)
            step = plan(session)[len(session.answers)]
            answer = flow.Answer(
                position=len(session.answers),
                nonce="simulated",
                values=_values(step, skill, rng),
                rt_ms=round(float(rng.lognormal(pace, 0.4)), 1),
                watched=True if step.clips else None,
            )
            flow.record(study, token, answer)
