"""Results in plain words."""

from collections.abc import Callable, Sequence

import pandas as pd

from silver_core.study.design.analysis_plan import AnalysisPlan
from silver_core.study.models.crossed import QUASI_F
from silver_core.study.models.findings import Gap
from silver_core.study.models.rows import ALPHA, Average, Calibration, Difference, Reliability, Results
from silver_core.study.models.samples import Sample
from silver_core.study.models.scores import CLIP_GAP
from silver_core.study.reporting import labels

NEUTRAL_TRUST = 3
LOWEST_GOOD_ALPHA = 0.7
NOT_CLEAR = "A contrast that is not clear does not show that there is no difference: see its interval."
_WHEN_EMPTY = {
    "accuracy": "No answers yet.",
    "response_times": "No answers yet.",
    "ratings": "No ratings yet.",
    "reliability": "No scale of several items has been answered.",
    "paired_trust": "Nobody has rated the clips yet.",
    "reliance": "Nobody has predicted the agent with a surrogate in view.",
    "contrasts": "There are not yet two conditions to compare.",
    "calibration": "No trust ratings yet.",
}


def drop_out(participants: pd.DataFrame) -> str:
    counts = participants.status.value_counts()
    return (
        f"Of {len(participants)} who consented, {counts.get('completed', 0)} finished, {counts.get('active', 0)} are "
        f"under way and {counts.get('abandoned', 0)} left."
    )


def plan(planned: AnalysisPlan, is_followed: bool, joined_earlier: int) -> list[str]:
    count = len(planned.primary)
    if not count:
        said = ["The study names no primary contrast, so every contrast is exploratory."]
    elif not is_followed:
        said = ["These are not the planned exclusions, so every contrast is exploratory."]
    else:
        said = [f"The plan names {count} primary contrast{'s' * (count > 1)}. The rest are exploratory."]
    if joined_earlier:
        people = "1 person" if joined_earlier == 1 else f"{joined_earlier} people"
        said.append(f"The plan was changed after {people} had joined, so do not report it as made in advance.")
    return said


def reworded(results: Results, samples: Sequence[Sample]) -> list[str]:
    said = []
    for sample in samples:
        own = [row for row in results.estimates if int(row.versions.partition("+")[0]) in sample.numbers]
        for measure in dict.fromkeys(row.measure for row in own if row.task == "rating"):
            forms = list(dict.fromkeys(row.versions for row in own if (row.task, row.measure) == ("rating", measure)))
            if len(forms) > 1:
                said.append(f"{measure} was changed, so versions {' and '.join(forms)} of it are kept apart.")
    return said


def cautions(results: Results, samples: Sequence[Sample]) -> list[str]:
    """What a reader must know of the design, whatever the numbers are."""
    said = []
    designs = [sample.definition for sample in samples]
    if any(d.half_right and d.predictions and any(condition.shows for condition in d.conditions) for d in designs):
        said.append(
            "Prediction states were chosen so that each surrogate is right on about half. Accuracy and trust "
            "therefore do not show how it fares on the agent's ordinary decisions."
        )
    for task in dict.fromkeys(test.task for test in results.tests if test.same_stimuli is False):
        said.append(
            f"In {labels.TASKS[task]}, conditions met different stimuli, so a difference may be the stimuli's and "
            "not the explanations'."
        )
    few = [test for test in results.tests if test.method == QUASI_F and "stimul" in test.note]
    if tasks := " and ".join(dict.fromkeys(labels.TASKS[test.task] for test in few)):
        said.append(f"With so few stimuli in {tasks}, only large effects can be told from the luck of their choice.")
    return said


def _against(row: Average, level: float | None) -> str:
    assert level is not None
    return "above" if row.low > level else "below" if row.high < level else "not clearly different from"


def _figure(row: Average | Difference) -> str:
    return f"{labels.amount(row)} ({labels.interval(row)})"


def _accuracy(row: Average) -> str:
    if row.measure == "gain":
        return f"from before studying to after, accuracy changed by {_figure(row)}."
    return (
        f"{row.participants} participants were right {_figure(row)} of the time. That is {_against(row, row.chance)} "
        f"chance ({row.chance:.0%}), and {_against(row, row.commonest)} always giving the commonest answer "
        f"({row.commonest:.0%})."
    )


def _time(row: Average) -> str:
    return f"the median answer took {row.median:.1f} seconds; averaged on the log scale, {_figure(row)}."


def _rating(row: Average) -> str:
    return f"median {row.median:.3g} on a scale from {row.lowest:g} to {row.highest:g}, mean {_figure(row)}."


def _clips(results: Results, row: Average) -> str:
    gaps = pd.Series(row.by_participant)
    counts = f"{(gaps < 0).sum()} rated the agent higher, {(gaps > 0).sum()} the surrogate and {(gaps == 0).sum()}"
    said = f"not knowing which was which, {counts} neither"
    for test in results.tests:
        if (test.measure, test.a, test.versions) == (CLIP_GAP, row.condition, row.versions):
            favourite = "surrogate" if test.estimate > 0 else "agent"
            verdict = f"they trusted the {favourite} more" if test.p_adjusted < ALPHA else "no clear difference"
            said += f": {verdict} (Holm {labels.p_text(test.p_adjusted)}). Surrogate less agent is {_figure(test)}"
    return f"{said}."


def rated(results: Results, row: Calibration) -> str:
    return ", ".join(filter(None, (row.condition, row.run))) + f" (version {row.versions})" * results.several_samples


def _calibration(row: Calibration) -> str:
    trusted = f"was trusted {row.trust:.2f} ({row.low:.2f} to {row.high:.2f}) of 5"
    overall = "" if row.fidelity is None else f" Its fidelity over held-out games is {row.fidelity:.0%}."
    if row.met is None:
        return f"it {trusted}, by people who met no trial that could show how reliable it is.{overall}"
    shares = [share for share, _ in row.by_participant]
    spread = f" ({min(shares):.0%} to {max(shares):.0%} for one person)" if min(shares) < max(shares) else ""
    said = f"it was right on {row.met:.0%} of the predictions that people met{spread}, and {trusted}.{overall}"
    let_down = sum(share < 0.5 and trust > NEUTRAL_TRUST for share, trust in row.by_participant)
    if let_down:
        said += f" {let_down} of {len(shares)} gave it high trust although it was mostly wrong for them."
    return said


def _reliability(scale: Reliability) -> str:
    weak = " Its items agree too little for the score to be relied on." * (scale.alpha < LOWEST_GOOD_ALPHA)
    return f"{scale.scale}: Cronbach's alpha is {scale.alpha:.2f} ({scale.low:.2f} to {scale.high:.2f}).{weak}"


def contrast(results: Results, test: Difference) -> str:
    said = f"{labels.subject(results, test)}, {labels.outcome(test.task, test.measure)}: {_figure(test)}"
    said += f", Holm {labels.p_text(test.p_adjusted)} by {labels.method(test)}."
    if test.p_equivalence is not None:
        within = "is within" if test.p_equivalence < ALPHA else "is not shown to be within"
        said += f" The difference {within} ±{labels.bound(test)} (equivalence {labels.p_text(test.p_equivalence)})."
    return said + " It may be the stimuli's." * (test.same_stimuli is False)


def family_summary(results: Results, family: str) -> str:
    tests = [test for test in results.tests if test.family == family]
    clear = sum(test.p_adjusted < ALPHA for test in tests)
    if len(tests) == 1:
        return f"The {family} contrast is {'' if clear else 'not '}clear."
    verb = "are" if clear > 1 else "is"
    return f"{clear or 'None'} of the {len(tests)} {family} contrasts {verb} clear after Holm's correction."


def contrasts(results: Results) -> list[str]:
    """Every primary contrast, and the exploratory ones that are clear."""
    said = []
    for family in dict.fromkeys(test.family for test in results.tests):
        tests = [test for test in results.tests if test.family == family]
        said.append(family_summary(results, family))
        said += [contrast(results, test) for test in tests if family == "primary" or test.p_adjusted < ALPHA]
    return said + [NOT_CLEAR] * any(test.verdict == "not clear" for test in results.tests)


def average(results: Results, row: Average) -> tuple[str, str]:
    """The topic that a row belongs to, and its sentence."""
    writers: dict[str, tuple[str, Callable[[Average], str]]] = {
        "accuracy": ("accuracy", _accuracy),
        "gain": ("accuracy", _accuracy),
        "time": ("response_times", _time),
        "followed": ("reliance", lambda row: f"people followed it {_figure(row)} of the time."),
    }
    if row.task != "rating":
        topic, write = writers[row.measure]
        return topic, f"{labels.subject(results, row)}, {labels.TASKS[row.task]}: {write(row)}"
    if row.measure == CLIP_GAP:
        return "paired_trust", f"{labels.subject(results, row)}: {_clips(results, row)}"
    return "ratings", f"{labels.subject(results, row)}, {labels.outcome(row.task, row.measure)}: {_rating(row)}"


def findings(results: Results, gaps: Sequence[Gap]) -> dict[str, list[str]]:
    """By topic. Rows for a single agent among several are left to the tables."""
    said: dict[str, list[str]] = {topic: [] for topic in _WHEN_EMPTY}
    for topic, sentence in (average(results, row) for row in results.estimates if not row.run):
        said[topic].append(sentence)
    said["reliability"] = [_reliability(scale) for scale in results.scales]
    said["contrasts"] = contrasts(results)
    said["calibration"] = [f"{rated(results, row)}: {_calibration(row)}" for row in results.calibration]
    # One line for each subject that waits for more people, however many measures it has.
    waiting: dict[tuple[str, str, str], dict[str, None]] = {}
    for gap in gaps:
        name = gap.subject + f" (version {gap.versions})" * results.several_samples
        waiting.setdefault((gap.topic, name, gap.reason), {})[labels.outcome(gap.task, gap.measure)] = None
    for (topic, name, reason), outcomes in waiting.items():
        said[topic].append(f"{name}, {'; '.join(outcomes)}: {reason}.")
    return {topic: lines or [_WHEN_EMPTY[topic]] for topic, lines in said.items()}
