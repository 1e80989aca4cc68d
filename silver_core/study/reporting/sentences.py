"""Results in plain words."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd

from silver_core.phrasing import capitalised, counted, listed, percent
from silver_core.study.design.analysis_plan import CHANCE, AnalysisPlan
from silver_core.study.design.tasks.takeover import AGENT_TRUST
from silver_core.study.models.contrasts import AgentRole
from silver_core.study.models.crossed import FEW_STIMULI, FEWEST_FOR_MODEL, NO_GLMM, ONE_STIMULUS
from silver_core.study.models.findings import Gap
from silver_core.study.models.rows import ALPHA, Average, Calibration, Difference, Interaction, Reliability, Results
from silver_core.study.models.samples import Sample
from silver_core.study.models.scores import CLIP_GAP
from silver_core.study.reporting import labels
from silver_core.study.reporting.procedure import Procedure

NEUTRAL_TRUST = 3
LOWEST_GOOD_ALPHA = 0.7
NOT_CLEAR = "A contrast that is not clear does not show that there is no difference: see its interval."
_UNCLEAR = "not clearly different from"
_WHEN_EMPTY = {
    "accuracy": "No answers to analyse yet.",
    "response_times": "No answers to analyse yet.",
    "ratings": "No ratings to analyse yet.",
    "reliability": "No answers to a scale of several items to analyse.",
    "paired_trust": "No ratings of clips to analyse.",
    "reliance": "No predictions to analyse at which an explanation pointed to an answer.",
    "contrasts": "There are not yet two conditions with answers to compare.",
    "calibration": "No trust ratings to analyse.",
}
_FEW_STIMULI = {
    FEW_STIMULI: "With so few stimuli in {}, only large effects can be told from the luck of their choice.",
    ONE_STIMULUS: "Where a condition has a single stimulus in {}, its tests hold for that stimulus alone.",
}
_FOR_THESE = "are for these {agents} agents, which are the ones of interest. They may not hold for other agents."
_QUESTIONS: dict[AgentRole, str] = {
    "factor": _FOR_THESE,
    "fixed": _FOR_THESE,
    "sample": "are for agents in general, of which these {agents} are taken as a sample.",
    "pooled": "pool the stimuli of these {agents} agents into one sample. They may not hold for other agents.",
}


def drop_out(participants: pd.DataFrame) -> str:
    counts = participants.status.value_counts()
    active, screened = counts.get("active", 0), counts.get("screened_out", 0)
    return (
        f"Of {len(participants)} who consented and whose data are stored, {counts.get('completed', 0)} finished, "
        + f"{screened} {'was' if screened == 1 else 'were'} screened out, " * bool(screened)
        + f"{active} {'is' if active == 1 else 'are'} under way and {counts.get('abandoned', 0)} left."
    )


def plan(planned: AnalysisPlan, departure: str, joined_earlier: int) -> list[str]:
    """`departure` is how the analysis differs from the plan, or an empty text."""
    count = len(planned.primary)
    if not count:
        said = ["The study names no primary contrast, so every contrast is exploratory."]
    elif departure:
        said = [f"{departure}, so every contrast is exploratory."]
    else:
        said = [f"The plan names {count} primary contrast{'s' * (count > 1)}. The rest are exploratory."]
    if joined_earlier:
        said.append(f"{plan_changed(joined_earlier)}, so do not report it as made in advance.")
    return said


def plan_changed(joined_earlier: int) -> str:
    people = "1 person" if joined_earlier == 1 else f"{joined_earlier} people"
    return f"The plan was changed after {people} had joined"


def agents_question(roles: Mapping[str, AgentRole], agents: int, has_ratings: bool) -> list[str]:
    """Whether the results are about these agents or about agents in general. Nothing, if there is one agent.

    Args:
        roles: What the agents are in each task's model.
        agents: How many were met.
        has_ratings: Whether any rating was analysed.
    """
    if agents < 2:
        return []
    tasks: dict[str, list[str]] = {}
    for task, role in roles.items():
        tasks.setdefault(_QUESTIONS[role].format(agents=agents), []).append(labels.activity(task))
    is_sample = "sample" in roles.values()
    if len(tasks) == 1 and not (is_sample and has_ratings):
        said = [f"The results {question}" for question in tasks]
    else:
        said = [f"In {listed(names)}, the results {question}" for question, names in tasks.items()]
    if is_sample and agents < FEWEST_FOR_MODEL:
        said.append("So few agents can show only very large effects.")
    if is_sample and has_ratings:
        said.append("Ratings are tested over participants alone, so they are for these agents.")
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


def cautions(results: Results, procedures: Sequence[Procedure]) -> list[str]:
    """What a reader must know of the design and the software, whatever the numbers are."""
    said = []
    if any(row.note == NO_GLMM for row in results.figures):
        said.append(
            f"{capitalised(NO_GLMM)}. The quasi-F takes their place, so a machine that has glmm gives somewhat "
            "different figures."
        )
    if any(procedure.access_differs for procedure in procedures):
        said.append(
            "During the test, some conditions kept their explanation on screen and others worked from "
            "memory. A difference between them may come from that, and not from the explanations."
        )
    if any(procedure.is_half_right for procedure in procedures):
        said.append(
            "Prediction states were chosen so that each surrogate is right on about half. Accuracy and trust "
            "therefore do not show how it fares on the agent's ordinary decisions."
        )
    for task in dict.fromkeys(test.task for test in results.tests if test.same_stimuli is False):
        said.append(
            f"In {labels.activity(task)}, conditions met different stimuli, so a difference may be the stimuli's and "
            "not the explanations'."
        )
    for note, caution in _FEW_STIMULI.items():
        if tasks := listed(dict.fromkeys(labels.activity(test.task) for test in results.tests if test.note == note)):
            said.append(caution.format(tasks))
    return said


def _against(row: Average, level: float | None) -> str:
    assert level is not None
    return "above" if row.low > level else "below" if row.high < level else _UNCLEAR


def _figure(row: Average | Difference) -> str:
    return f"{labels.amount(row)} ({labels.interval(row)})"


def against_chance(results: Results, row: Average) -> str:
    """A planned test against chance decides, where there is one. Otherwise the interval does."""
    own = (CHANCE, row.task, row.condition, row.run, row.versions)
    for test in results.tests if row.phase != "before" else ():
        if (test.factor, test.task, test.a, test.run, test.versions) == own:
            return _UNCLEAR if test.p_adjusted >= ALPHA else "above" if test.estimate > 0 else "below"
    return _against(row, row.chance)


def _accuracy(results: Results, row: Average) -> str:
    if row.measure == "gain":
        return f"from before studying to after, accuracy changed by {_figure(row)}."
    baselines = []
    if row.chance is not None:
        baselines.append(f"{against_chance(results, row)} chance ({row.chance:.0%})")
    if row.commonest is not None:
        baselines.append(
            f"{_against(row, row.commonest)} always giving the commonest answer ({percent(row.commonest)})"
        )
    said = f"{row.participants} participants were right {_figure(row)} of the time."
    return f"{said} That is {', and '.join(baselines)}." if baselines else said


def _time(row: Average) -> str:
    return f"the median answer took {row.median:.1f} seconds; averaged on the log scale, {_figure(row)}."


def _rating(row: Average) -> str:
    assert row.median is not None
    scale = f"on a scale from {row.lowest:.0f} to {row.highest:.0f}"
    if row.note:
        return f"all {row.participants} participants scored {round(row.median, 2):g} {scale}."
    return f"median {round(row.median, 2):g} {scale}, mean {_figure(row)}."


def _clips(results: Results, row: Average) -> str:
    gaps = pd.Series(row.by_participant)
    counts = f"{(gaps < 0).sum()} rated the agent higher, {(gaps > 0).sum()} the surrogate and {(gaps == 0).sum()}"
    said = f"not knowing which was which, {counts} neither"
    for test in results.tests:
        if (test.measure, test.a, test.versions) == (CLIP_GAP, row.condition, row.versions):
            # The test is of ranks, which a few large differences can set against the mean.
            moved = gaps[gaps != 0]
            favourite = "surrogate" if moved.abs().rank() @ (moved / moved.abs()) > 0 else "agent"
            verdict = f"they trusted the {favourite} more" if test.p_adjusted < ALPHA else "no clear difference"
            said += f": {verdict} (Holm {labels.p_text(test.p_adjusted)}). Surrogate less agent is {_figure(test)}"
    return f"{said}."


def rated(results: Results, row: Calibration) -> str:
    return ", ".join(filter(None, (row.condition, row.run))) + f" (version {row.versions})" * results.several_samples


def _calibration(row: Calibration) -> str:
    interval = f" ({row.low:.2f} to {row.high:.2f})" if row.low < row.high else ""
    trusted = f"was trusted {row.trust:.2f}{interval} of 5"
    overall = f" It {row.agreement}." if row.agreement else ""
    if row.met is None:
        return f"it {trusted}, by people who made no prediction that could show how reliable it is.{overall}"
    shares = [share for share, _ in row.by_participant]
    spread = f" ({min(shares):.0%} to {max(shares):.0%} for one person)" if min(shares) < max(shares) else ""
    said = f"it was right on {percent(row.met)} of the predictions that people met{spread}, and {trusted}.{overall}"
    let_down = sum(share < 0.5 and trust > NEUTRAL_TRUST for share, trust in row.by_participant)
    if let_down:
        said += f" {let_down} of {len(shares)} gave it high trust although it was mostly wrong for them."
    return said


def _reliability(results: Results, scale: Reliability) -> str:
    weak = " Its items agree too little for the score to be relied on." * (scale.alpha < LOWEST_GOOD_ALPHA)
    is_dated = results.several_samples or sum(other.scale == scale.scale for other in results.scales) > 1
    name = scale.scale + f" (version {scale.versions})" * is_dated
    return f"{name}: Cronbach's alpha is {scale.alpha:.2f} ({scale.low:.2f} to {scale.high:.2f}).{weak}"


def contrast(results: Results, test: Difference) -> str:
    said = f"{labels.subject(results, test)}, {labels.outcome(test.task, test.measure)}: {_figure(test)}"
    said += f", Holm {labels.p_text(test.p_adjusted)} by {labels.method(test)}."
    if test.p_equivalence is not None:
        within = "is within" if test.p_equivalence < ALPHA else "is not shown to be within"
        bound = labels.bound(test.bound, test.unit)
        said += f" The difference {within} ±{bound} (equivalence {labels.p_text(test.p_equivalence)})."
    return said + " The conditions met different stimuli, which may explain it." * (test.same_stimuli is False)


def interaction(results: Results, test: Interaction) -> str:
    name = capitalised(labels.outcome(test.task, test.measure))
    name += f" (version {test.versions})" * labels.is_dated(results, test)
    differences = "ratios" if test.measure == "time" and test.task != "rating" else "differences"
    finding = "depend on the agent" if test.verdict == "clear" else "do not clearly depend on the agent"
    return (
        f"{name}: the {differences} between conditions {finding}; {labels.f_ratio(test)}, "
        f"Holm {labels.p_text(test.p_adjusted)} by {labels.method(test)}."
    )


def family_summary(results: Results, family: str) -> str:
    tests = [test for test in results.tests if test.family == family]
    clear = sum(test.p_adjusted < ALPHA for test in tests)
    untested = len(results.untested) if family == "primary" else 0
    said = []
    tested = f"tested {family}" if untested else family
    if len(tests) == 1:
        said.append(f"The {tested} contrast is {'' if clear else 'not '}clear.")
    elif tests:
        verb = "are" if clear > 1 else "is"
        said.append(f"{clear or 'None'} of the {len(tests)} {tested} contrasts {verb} clear after Holm's correction.")
    if untested:
        said.append(f"{counted(untested, 'primary contrast')} could not be tested.")
    return " ".join(said)


def contrasts(results: Results) -> list[str]:
    """Every primary contrast, tested or not, and the exploratory ones that are clear."""
    said = [family_summary(results, "primary")]
    said += [contrast(results, test) for test in results.tests if test.family == "primary"]
    for planned in results.untested:
        outcome = labels.outcome(planned.task, planned.measure)
        said.append(f"{labels.compared(planned)}, {outcome}: planned, but not tested: {planned.reason}.")
    said.append(family_summary(results, "exploratory"))
    said += [contrast(results, t) for t in results.tests if t.family == "exploratory" and t.p_adjusted < ALPHA]
    return [*filter(None, said)] + [NOT_CLEAR] * any(test.verdict == "not clear" for test in results.tests)


def _reliance_gap(results: Results, row: Average) -> str:
    """Beside the trust that the same condition's people rated, if they rated any."""
    said = f"reliance where it was right less reliance where it was wrong is {_figure(row)}"
    said += "." if row.low > 0 or row.high < 0 else ", so people did not clearly tell the two apart."
    for rating in results.estimates:
        is_trust = rating.task == "rating" and rating.measure in (AGENT_TRUST, "trust") and not rating.run
        if (
            is_trust
            and rating.condition == row.condition
            and set(row.versions.split("+")) & set(rating.versions.split("+"))
        ):
            said += f" {capitalised(labels.outcome(rating.task, rating.measure))}: {_rating(rating)}"
    return said


def average(results: Results, row: Average) -> tuple[str, str]:
    """The topic that a row belongs to, and its sentence."""
    writers: dict[str, tuple[str, Callable[[Average], str]]] = {
        "accuracy": ("accuracy", partial(_accuracy, results)),
        "gain": ("accuracy", partial(_accuracy, results)),
        "time": ("response_times", _time),
        "followed": ("reliance", lambda row: f"people followed it {_figure(row)} of the time."),
        "reliance_gap": ("reliance", partial(_reliance_gap, results)),
    }
    if row.task != "rating":
        topic, write = writers[row.measure]
        doing = f", {labels.activity(row.task)}" * (row.task != labels.OUTSIDE_TASK)
        return topic, f"{labels.subject(results, row)}{doing}: {write(row)}"
    if row.measure == CLIP_GAP:
        return "paired_trust", f"{labels.subject(results, row)}: {_clips(results, row)}"
    return "ratings", f"{labels.subject(results, row)}, {labels.outcome(row.task, row.measure)}: {_rating(row)}"


def findings(results: Results, gaps: Sequence[Gap], mentions_absence: bool = True) -> dict[str, list[str]]:
    """By topic. Rows for a single agent among several are left to the tables.

    Args:
        results: With their tests corrected.
        gaps: What has no number.
        mentions_absence: Whether a topic that has nothing to report says so.
    """
    said: dict[str, list[str]] = {topic: [] for topic in _WHEN_EMPTY}
    said["interaction"] = [interaction(results, test) for test in results.interactions]
    for topic, sentence in (average(results, row) for row in results.estimates if not row.run):
        said[topic].append(sentence)
    said["reliability"] = [_reliability(results, scale) for scale in results.scales]
    said["contrasts"] = contrasts(results)
    said["calibration"] = [f"{rated(results, row)}: {_calibration(row)}" for row in results.calibration]
    # One line for each subject that waits for more people, however many measures it has.
    waiting: dict[tuple[str, str, str], dict[str, None]] = {}
    reported = {(row.task, row.measure, labels.compared(row), row.reason) for row in results.untested}
    for gap in (gap for gap in gaps if (gap.task, gap.measure, gap.subject, gap.reason) not in reported):
        name = gap.subject + f" (version {gap.versions})" * results.several_samples
        waiting.setdefault((gap.topic, name, gap.reason), {})[labels.outcome(gap.task, gap.measure)] = None
    for (topic, name, reason), outcomes in waiting.items():
        said[topic].append(f"{name}, {'; '.join(outcomes)}: {reason}.")
    absent = {topic: [line] for topic, line in _WHEN_EMPTY.items() if mentions_absence and not said[topic]}
    return said | absent
