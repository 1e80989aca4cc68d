"""Whether people followed a surrogate, and trusted it, as far as it deserved."""

import numpy as np
import pandas as pd

from silver_core.stats import mean_interval
from silver_core.study.analysis.contrasts import task_trials, weights_of
from silver_core.study.analysis.crossed import Crossed
from silver_core.study.analysis.findings import Findings
from silver_core.study.analysis.rows import Calibration
from silver_core.study.analysis.trial_effects import average_of
from silver_core.study.design.materials import Materials

FOLLOWED = "followed"
_BLOCK = ["participant", "explanation", "run"]


def _guided(trials: pd.DataFrame) -> pd.DataFrame:
    """Predictions at which the explanation pointed to an answer, marked by whether that was the agent's."""
    guided = task_trials(trials, "prediction").dropna(subset="surrogate_action")
    return guided.assign(was_right=guided.surrogate_action == guided.answer)


def add_reliance(found: Findings, trials: pd.DataFrame) -> None:
    """How often predictions followed the explanation, where it was right and where it was wrong."""
    for was_right, own in _guided(trials).groupby("was_right", sort=False):
        analysis = Crossed(own.assign(correct=own.choice == own.surrogate_action, run=""), "accuracy")
        for condition in found.in_order(list(analysis.cells.explanation)):
            weights = weights_of(analysis.cells, "explanation", [condition], "", "after")
            assert weights is not None
            if found.enough(analysis.fewest("participant", weights), "reliance", "prediction", FOLLOWED, condition):
                names = {"task": "prediction", "measure": FOLLOWED, "condition": condition}
                phase = f"where it was {'right' if was_right else 'wrong'}"
                found.estimates.append(average_of(analysis, weights, phase=phase, versions=found.sample.label, **names))


def add_calibration(found: Findings, trials: pd.DataFrame, scores: pd.DataFrame, materials: Materials) -> None:
    """Trust beside the reliability that each person met. `trials` include the excluded ones, which were met too."""
    met = _guided(trials).groupby(_BLOCK).was_right.mean().rename("met")
    trust = scores[scores.measure == "trust"].join(met, on=_BLOCK)
    surrogates = trials.dropna(subset="surrogate").groupby(["explanation", "run"]).surrogate.first()
    for (condition, run), own in trust.groupby(["explanation", "run"]):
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
