"""Every analysis of a study, each as a table and plain sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats.multitest import multipletests

from silver_core.schema.cards import Estimate
from silver_core.stats import mean_interval
from silver_core.study.analysis.export import StudyData
from silver_core.study.analysis.inference import accuracy_interval, difference, median_interval, signed_rank_p

FEWEST = 5
"""Participants needed before any interval or test is given."""
_ITEMS = {"trust": "overall trust", "clip_trust_agent": "agent's clip", "clip_trust_surrogate": "surrogate's clip"}
_TASKS = {"inference": "following the surrogate", "prediction": "predicting the agent"}


@dataclass(frozen=True)
class Finding:
    table: pd.DataFrame
    sentences: list[str]


class _Findings:
    def __init__(self) -> None:
        self.rows: list[dict[str, Any]] = []
        self.sentences: list[str] = []

    def enough(self, subject: str, n: int) -> bool:
        if n < FEWEST:
            self.sentences.append(f"{subject}: too few participants for an estimate ({n} so far, {FEWEST} needed).")
        return n >= FEWEST

    def add(self, sentence: str | None, estimate: Estimate, **row: Any) -> None:
        self.rows.append(row | dict(estimate))
        self.sentences += [sentence] if sentence else []

    def done(self, when_empty: str = "No answers yet.") -> Finding:
        return Finding(pd.DataFrame(self.rows), self.sentences or [when_empty])


def _p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _cells(data: StudyData) -> Iterator[tuple[str, pd.DataFrame]]:
    for (task, condition), trials in data.trials[data.trials.task.isin(list(_TASKS))].groupby(["task", "condition"]):
        yield f"{condition}, {_TASKS[task]}", trials


def _against(estimate: Estimate, level: float) -> str:
    assert estimate.low is not None and estimate.high is not None
    return "above" if estimate.low > level else "below" if estimate.high < level else "not clearly different from"


def _accuracy_of(trials: pd.DataFrame, column: str = "correct") -> Estimate:
    people = trials.groupby("participant")[column]
    return accuracy_interval(people.sum().to_numpy(float), people.size().to_numpy(float))


def accuracy(data: StudyData) -> Finding:
    found = _Findings()
    for subject, trials in _cells(data):
        if found.enough(subject, n := trials.participant.nunique()):
            estimate, chance = _accuracy_of(trials), float((1 / trials.options).mean())
            commonest = float(trials.answer.value_counts(normalize=True).max())
            sentence = (
                f"{subject}: {n} participants were right {estimate.text('.0%')} of the time. That is "
                f"{_against(estimate, chance)} chance ({chance:.0%}), and {_against(estimate, commonest)} "
                f"always giving the commonest answer ({commonest:.0%})."
            )
            found.add(sentence, estimate, group=subject, participants=n, chance=chance, commonest=commonest)
    return found.done()


def _log_seconds(trials: pd.DataFrame) -> pd.Series:
    return np.log(trials.rt_ms.clip(lower=1) / 1000)


def response_times(data: StudyData) -> Finding:
    found = _Findings()
    for subject, trials in _cells(data):
        if found.enough(subject, n := trials.participant.nunique()):
            median = median_interval(trials.rt_ms.to_numpy() / 1000, trials.participant.factorize()[0])
            logs = mean_interval(_log_seconds(trials).groupby(trials.participant).mean())
            geometric = Estimate(**{key: np.exp(value) for key, value in logs})
            sentence = (
                f"{subject}: the median answer took {median.text('.1f')} seconds; averaged on the log scale, "
                f"{geometric.text('.1f')}."
            )
            found.add(sentence, median, group=subject, participants=n, **{f"geometric_{k}": v for k, v in geometric})
    return found.done()


def by_trial(data: StudyData) -> pd.DataFrame:
    """Plain counts and averages for each position in the order, with no claim about people in general."""
    groups = data.trials.assign(seconds=data.trials.rt_ms / 1000).groupby(["task", "condition", "trial"])
    return groups.agg(
        answers=("correct", "size"),
        accuracy=("correct", "mean"),
        mean_seconds=("seconds", "mean"),
        median_seconds=("seconds", "median"),
    ).reset_index()


def _ratings_by_condition(data: StudyData) -> pd.DataFrame:
    """Items asked outside any condition belong to the participant's own."""
    assigned = data.ratings.participant.map(data.participants.set_index("participant").condition).astype("str")
    return data.ratings.assign(
        condition=data.ratings.condition.fillna(assigned.mask(assigned.str.contains(">"), "all"))
    )


def ratings(data: StudyData) -> Finding:
    found = _Findings()
    for (item, condition, scale), given in _ratings_by_condition(data).groupby(["item", "condition", "scale"]):
        if found.enough(subject := f"{condition}, {_ITEMS.get(item, item)}", len(given)):
            mean = mean_interval(given.value, (1, scale))
            sentence = f"{subject}: median {given.value.median():g} of {scale}, mean {mean.text('.2f')}."
            counts = np.bincount(given.value.to_numpy(int), minlength=scale + 1)[1:]
            found.add(sentence, mean, group=subject, participants=len(given), counts=counts.tolist())
    return found.done("No ratings yet.")


def _clip_pairs(data: StudyData) -> Iterator[tuple[str, np.ndarray]]:
    for condition, given in data.ratings[data.ratings["item"].str.startswith("clip_trust_")].groupby("condition"):
        pairs = given.pivot(index="participant", columns="item", values="value")
        yield condition, (pairs.clip_trust_surrogate - pairs.clip_trust_agent).to_numpy(float)


def paired_trust(data: StudyData) -> Finding:
    found = _Findings()
    for condition, gaps in _clip_pairs(data):
        if found.enough(condition, len(gaps)):
            gap, p = mean_interval(gaps), signed_rank_p(gaps)
            verdict = (
                "no clear difference"
                if p >= 0.05
                else f"they trusted the {'surrogate' if gap.mean > 0 else 'agent'} more"
            )
            sentence = (
                f"{condition}: not knowing which was which, {(gaps < 0).sum()} rated the agent higher, "
                f"{(gaps > 0).sum()} "
                f"the surrogate and {(gaps == 0).sum()} neither: {verdict} (Wilcoxon {_p_text(p)}; "
                "surrogate less agent "
                f"{gap.text('+.2f')})."
            )
            found.add(sentence, gap, group=condition, participants=len(gaps), p=p)
    return found.done("Nobody has rated the clips yet.")


def _measures(data: StudyData) -> Iterator[tuple[str, pd.Series]]:
    """Each outcome, as one value for each condition and participant."""
    for task, description in _TASKS.items():
        trials = data.trials[data.trials.task == task]
        keys = [trials.condition, trials.participant]
        yield f"accuracy {description}", trials.correct.groupby(keys).mean()
        yield f"log time {description}", _log_seconds(trials).groupby(keys).mean()
    yield "trust", data.ratings[data.ratings["item"] == "trust"].groupby(["condition", "participant"]).value.mean()


def contrasts(data: StudyData) -> Finding:
    """Every pair of conditions on every outcome. Holm's correction runs over all of them together."""
    found, tests = _Findings(), []
    for measure, values in _measures(data):
        table = values.astype(float).unstack("condition")
        for first, second in combinations(table.columns, 2):
            subject, both = f"{first} less {second}, {measure}", table[[first, second]].dropna()
            samples = [(both if len(both) else table)[name].dropna().to_numpy() for name in (first, second)]
            if not found.enough(subject, min(map(len, samples))):
                continue
            if test := difference(samples[0], samples[1], paired=len(both) > 0):
                tests.append((subject, test))
            else:
                found.sentences.append(f"{subject}: the values do not vary, so there is nothing to test.")
    adjusted = multipletests([test.p for _, test in tests], method="holm")[1] if tests else []
    for (subject, test), p in zip(tests, adjusted, strict=True):
        sentence = (
            f"{subject}: {test.estimate.text('+.2f')}, effect size {test.effect.text('+.2f')}, Holm {_p_text(p)}."
        )
        raw = {f"difference_{key}": value for key, value in test.estimate}
        found.add(sentence if p < 0.05 else None, test.effect, group=subject, **raw, p=test.p, p_holm=p)
    if tests:
        clear = int(sum(p < 0.05 for p in adjusted))
        found.sentences.insert(
            0,
            f"{clear or 'None'} of the {len(tests)} contrasts {'are' if clear > 1 else 'is'} clear after Holm's "
            "correction.",
        )
    return found.done("There are not yet two conditions to compare.")


def calibration(data: StudyData, fidelities: Mapping[str, float]) -> Finding:
    """Stated trust beside each surrogate's measured fidelity."""
    found = _Findings()
    shown = data.trials.dropna(subset="surrogate").drop_duplicates(["version", "condition"])
    trust = data.ratings[data.ratings["item"] == "trust"].merge(shown[["version", "condition", "surrogate"]])
    for surrogate, given in trust.groupby("surrogate"):
        if found.enough(surrogate, given.participant.nunique()):
            mean = mean_interval(given.groupby("participant").value.mean(), (1, 5))
            sentence = (
                f"{surrogate} agrees with the agent {fidelities[surrogate]:.0%} of the time, "
                f"and was trusted {mean.text('.2f')} of 5."
            )
            if fidelities[surrogate] < 0.5 and _against(mean, 3) == "above":
                sentence += " People trusted a model that mostly does not act as the agent does."
            found.add(sentence, mean, group=surrogate, fidelity=fidelities[surrogate])
    return found.done("No trust ratings yet.")


def reliance(data: StudyData) -> Finding:
    """When predicting the agent: how often people followed the surrogate, where it was right and where wrong."""
    found = _Findings()
    trials = data.trials[data.trials.task == "prediction"].dropna(subset="surrogate")
    trials = trials.assign(
        followed=trials.choice == trials.surrogate_action, right=trials.answer == trials.surrogate_action
    )
    for (condition, right), part in trials.groupby(["condition", "right"]):
        subject = f"{condition}, where it was {'right' if right else 'wrong'}"
        if found.enough(subject, part.participant.nunique()):
            estimate, confidence = _accuracy_of(part, "followed"), part.confidence.dropna()
            sure = f", with a mean confidence of {confidence.mean():.1f} of 5" if len(confidence) else ""
            found.add(
                f"{subject}: people followed it {estimate.text('.0%')} of the time{sure}.", estimate, group=subject
            )
    return found.done("Nobody has predicted the agent with a surrogate in view.")


def drop_out(data: StudyData) -> Finding:
    people = data.participants
    unfinished = people[people.status != "completed"]
    step = unfinished.current_step.str.replace(r"^[^/]*/", "", regex=True)
    table = unfinished.assign(step=step).sort_values("steps_done").groupby(["step", "status"], sort=False).size()
    counts = people.status.value_counts()
    sentence = (
        f"Of {len(people)} who consented, {counts.get('completed', 0)} finished, {counts.get('active', 0)} are under "
        f"way and {counts.get('abandoned', 0)} left."
    )
    return Finding(table.reset_index(name="participants"), [sentence])


ANALYSES = {
    analysis.__name__: analysis for analysis in (accuracy, response_times, ratings, paired_trust, reliance, contrasts)
}


def analyse(data: StudyData, fidelities: Mapping[str, float]) -> dict[str, Finding]:
    return {name: analysis(data) for name, analysis in ANALYSES.items()} | {
        "calibration": calibration(data, fidelities)
    }
