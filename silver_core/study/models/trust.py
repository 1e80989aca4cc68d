"""Whether people followed a surrogate, and trusted it, as far as it deserved."""

import numpy as np
import pandas as pd

from silver_core.stats import mean_interval
from silver_core.study.design.materials import Materials
from silver_core.study.models.contrasts import task_trials, weights_of
from silver_core.study.models.crossed import Crossed
from silver_core.study.models.findings import Findings
from silver_core.study.models.rows import Calibration
from silver_core.study.models.trial_effects import average_of

FOLLOWED = "followed"
_BLOCK = ["participant", "explanation", "run"]


def _guided(trials: pd.DataFrame) -> pd.DataFrame:
    """Predictions at which the explanation pointed to an answer, marked by whether that was the agent's."""
    guided = task_trials(trials, "prediction").dropna(subset="surrogate_action")
    return guided.assign(was_right=guided.surrogate_action == guided.answer)


def add_reliance(found: Findings, trials: pd.DataFrame) -> None:
    """How often predictions followed the explanation, where it was right and where it was wrong."""
    guided = _guided(trials)
    guided = guided.assign(correct=guided.choice == guided.surrogate_action, run="")
    places = np.where(guided.was_right, "where it was right", "where it was wrong")
    analyses = {phase: Crossed(own, "accuracy") for phase, own in guided.groupby(places)}
    for condition in found.conditions:
        for phase, analysis in analyses.items():
            weights = weights_of(analysis.cells, "explanation", [condition], "", "after")
            if weights is None:
                continue
            if found.enough(analysis.fewest("participant", weights), "reliance", "prediction", FOLLOWED, condition):
                names = {"task": "prediction", "measure": FOLLOWED, "condition": condition, "phase": phase}
                found.estimates.append(average_of(analysis, weights, versions=found.sample.label, **names))


def add_calibration(found: Findings, trials: pd.DataFrame, scores: pd.DataFrame, materials: Materials) -> None:
    """Trust beside the reliability that each person met. `trials` include the excluded ones, which were met too."""
    met = _guided(trials).groupby(_BLOCK).was_right.mean().rename("met")
    trust = scores[scores.measure == "trust"].join(met, on=_BLOCK)
    surrogates = trials.dropna(subset="surrogate").groupby(["explanation", "run"]).surrogate.first()
    in_order = trust.sort_values("explanation", key=lambda names: names.map(found.conditions.index))
    for (condition, run), own in in_order.groupby(["explanation", "run"], sort=False):
        if not found.enough(len(own), "calibration", "rating", "trust", condition):
            continue
        mean = mean_interval(own.value, (1, 5))
        pairs = own[["met", "value"]].dropna().to_numpy(float)
        row = Calibration(
            condition=condition,
            run=run if len(materials.runs) > 1 else "",
            versions=found.sample.label,
            participants=len(own),
            trust=mean.mean,
            low=mean.low,
            high=mean.high,
            met=pairs[:, 0].mean() if len(pairs) else None,
            fidelity=materials.of(run or None).fidelities.get(surrogates.get((condition, run))),
            by_participant=sorted(np.round(pairs, 4).tolist()),
        )
        found.calibration.append(row)
