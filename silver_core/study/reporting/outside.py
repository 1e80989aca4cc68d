"""The analysis of trials that were collected elsewhere, by the models and sentences of a study's own."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from silver_core.errors import SilverError
from silver_core.files.trial_tables import TrialColumns, TrialTable, parse_trials
from silver_core.phrasing import counted, listed
from silver_core.schema.progress import Progress, no_progress
from silver_core.study.design.analysis_plan import CHANCE, Contrast
from silver_core.study.models import rating_effects, trial_effects
from silver_core.study.models.contrasts import AgentRole
from silver_core.study.models.crossed import FEWEST_FOR_MODEL
from silver_core.study.models.findings import ResultRows
from silver_core.study.models.rows import ALPHA, Results
from silver_core.study.models.scores import COLUMNS
from silver_core.study.reporting import labels, sentences
from silver_core.study.reporting.answer import opening_lines
from silver_core.study.reporting.labels import OUTSIDE_TASK
from silver_core.study.reporting.results import corrected_rows
from silver_core.study.reporting.standing import Outcome, Standing

VERSION = "1"
ONLY_CONDITION = "everyone"
MOST_CONDITIONS = 16
MOST_PAIRINGS = 100
"""Of a condition with an agent. Every pair of them is tested and drawn."""
LONGEST_LIKELY_SECONDS = 300
ACCURACY = Outcome(OUTSIDE_TASK, "accuracy")
"""What every file of trials measures."""
NO_PLAN = "No plan is known for these trials, so every contrast is exploratory."


class OutsideRequest(TrialColumns):
    """A file's columns, and how to analyse them."""

    chance: float | None = Field(None, gt=0, lt=1)
    """What guessing would score."""
    agents: Literal["fixed", "sample"] | None = None
    """Whether results are about these agents or agents in general. By default the first, unless there are many."""


@dataclass(frozen=True)
class _Levels:
    conditions: list[str]
    runs: list[str]
    label: str = VERSION

    def has_pretest(self, task: str) -> bool:
        return False


@dataclass(frozen=True)
class OutsideTrials:
    """A file that has been read and found fit to analyse."""

    title: str
    request: OutsideRequest
    trials: pd.DataFrame
    """In the columns of a study's trials.csv that an analysis reads."""
    scores: pd.DataFrame
    omissions: list[str]
    agent_role: AgentRole


def _agent_role(trials: pd.DataFrame, request: OutsideRequest) -> AgentRole:
    agents = trials.run.nunique()
    if request.agents == "sample" and agents < 2:
        raise SilverError("To treat the agents as a sample, name a column that holds at least two agents.")
    if request.agents == "sample" or (not request.agents and agents >= FEWEST_FOR_MODEL):
        return "sample"
    if agents * trials.explanation.nunique() > MOST_PAIRINGS:
        raise SilverError(
            f"{agents} agents in {counted(trials.explanation.nunique(), 'condition')} are past the limit of "
            f"{MOST_PAIRINGS} pairings. Treat the agents as a sample."
        )
    conditions = trials.groupby("run").explanation.nunique()
    if conditions.max() == 1 < trials.explanation.nunique():
        raise SilverError(
            "No agent was met in two conditions, so the conditions cannot be compared on the same agents. "
            "Treat the agents as a sample."
        )
    are_the_stimuli = agents > 1 and trials.groupby("run").stimulus.nunique().max() == 1
    return "fixed" if are_the_stimuli or not request.stimulus else "factor"


def _scores(table: TrialTable, trials: pd.DataFrame, request: OutsideRequest) -> pd.DataFrame:
    """Each participant's mean of each rating, in each condition and with each agent."""
    if not (request.ratings and request.scale):
        return pd.DataFrame(columns=COLUMNS)
    block = [trials[name] for name in ("participant", "explanation", "run")]
    means = table.ratings.groupby(block).mean().rename_axis(columns="measure")
    scores = means.stack().dropna().rename("value").reset_index()
    return scores.assign(versions=VERSION, low=request.scale[0], high=request.scale[1])[COLUMNS]


def read_outside(content: bytes, title: str, request: OutsideRequest, encoding: str | None = None) -> OutsideTrials:
    """Read a file of trials, and refuse one that cannot be analysed. No model is fitted.

    Args:
        content: The bytes of a CSV or .xlsx file.
        title: What messages call the file.
        request: Its columns, and how to analyse them.
        encoding: That of a CSV file, as for `decode`.

    Returns:
        What `analyse_outside` takes.
    """
    table = parse_trials(content, title, request, encoding)
    trials = table.trials.assign(task=OUTSIDE_TASK, phase="", chance=request.chance or np.nan, version=1, excluded=0)
    if not request.condition:
        trials["explanation"] = ONLY_CONDITION
    if not request.stimulus:
        trials["stimulus"] = trials.run.replace("", "any")
    if (conditions := trials.explanation.nunique()) > MOST_CONDITIONS:
        raise SilverError(
            f"{listed(request.condition)} gives {conditions:,} conditions, and the limit is {MOST_CONDITIONS}. "
            "Check that it is the right column."
        )
    scores = _scores(table, trials, request)
    return OutsideTrials(title, request, trials, scores, table.omissions, _agent_role(trials, request))


def _sorted(names: pd.Series) -> list[str]:
    """So that the order of a file's rows decides nothing."""
    return sorted(names.unique(), key=str.casefold)


def _varied(trials: pd.DataFrame, factor: str, noun: str) -> Iterator[str]:
    if (levels := trials[factor].nunique()) < 2:
        return
    met = trials.groupby("participant")[factor].nunique()
    if met.max() == 1:
        yield f"The {levels} {noun}s varied between participants."
    elif met.min() == levels:
        yield f"The {levels} {noun}s varied within participants."
    else:
        yield f"Of the {levels} {noun}s, a participant met {listed(dict.fromkeys([met.min(), met.max()]), ' to ')}."


def description(given: OutsideTrials) -> list[str]:
    """What was read from the file and what was left out, in sentences. It has plain counts, and no estimate."""
    trials, request = given.trials, given.request
    said = (
        f"{given.title} gives {counted(len(trials), 'trial')} by {counted(trials.participant.nunique(), 'participant')}"
    )
    if request.stimulus:
        stimuli = trials.stimulus.nunique()
        said += f", on {stimuli} {'stimulus' if stimuli == 1 else 'stimuli'} ({' × '.join(request.stimulus)})"
    outcomes = trials.groupby("explanation").correct
    shares = [
        f"{name} {outcomes.sum()[name]} of {outcomes.size()[name]} ({outcomes.mean()[name]:.1%})"
        for name in _sorted(trials.explanation)
    ]
    return [
        f"{said}.",
        *_varied(trials, "explanation", "condition"),
        *_varied(trials, "run", "agent"),
        *given.omissions,
        f"Right answers: {'; '.join(shares)}.",
    ]


def _cautions(given: OutsideTrials) -> Iterator[str]:
    trials, request = given.trials, given.request
    if not request.stimulus and given.agent_role == "fixed":
        yield "No column names the stimulus, so the results hold only for the stimuli that were used."
    repeats = trials.duplicated(["participant", "stimulus", "explanation", "run"])
    if request.stimulus and repeats.any():
        yield (
            f"In {counted(repeats.sum(), 'row')}, the first being row {repeats.idxmax()}, a participant meets a "
            "stimulus again in the same condition. Each counts as a trial of its own."
        )
    if request.seconds and (median := trials.rt_ms.dropna().median() / 1000) > LONGEST_LIKELY_SECONDS:
        yield f"The median time is {median:,.0f} seconds. If {request.seconds} holds milliseconds, name it as such."


def _overview(results: Results) -> Iterator[str]:
    pairs = [test for test in results.tests if test.factor == "explanation" and not test.run]
    for task, measure in dict.fromkeys((test.task, test.measure) for test in pairs):
        clear = [test.p_adjusted < ALPHA for test in pairs if (test.task, test.measure) == (task, measure)]
        if len(clear) == 1:
            found = f"the two conditions {'differ' if clear[0] else 'do not differ'} clearly"
        else:
            verb = "differ" if sum(clear) > 1 else "differs"
            found = f"{sum(clear) or 'none'} of the {len(clear)} pairs of conditions {verb} clearly"
        yield f"In {labels.outcome(task, measure)}, {found}."
    if len(results.tests) > len(pairs) > 0:
        yield f"That is after Holm's correction among all {len(results.tests)} contrasts, with those of single agents."
    if varying := [labels.outcome(test.task, test.measure) for test in results.interactions if test.verdict == "clear"]:
        yield f"In {listed(varying)}, how the conditions differ depends on the agent."


def analyse_outside(given: OutsideTrials, progress: Progress = no_progress) -> Results:
    """Fit every model, correct the tests and write the sentences.

    Args:
        given: From `read_outside`.
        progress: Told of each stage.

    Returns:
        What a study's analysis gives, with every contrast exploratory.
    """
    progress("Fitting the models", 0.1)
    trials = given.trials
    levels = _Levels(_sorted(trials.explanation), _sorted(trials.run))
    # A single condition has nothing else to be compared with.
    is_against_chance = given.request.chance and len(levels.conditions) == 1 and CHANCE not in levels.conditions
    further = [Contrast(task=OUTSIDE_TASK, a=levels.conditions[0], b=CHANCE)] if is_against_chance else []
    found = ResultRows(levels, (), further)
    trial_effects.add_task(found, trials, OUTSIDE_TASK, given.agent_role)
    rating_effects.add_ratings(found, given.scores)
    results = Results(
        state="",
        include_simulated=False,
        exclusions=(),
        several_samples=False,
        **corrected_rows([found], ()),
        positions=(),
        flow=(),
        sentences={},
    )
    said = {
        "data": description(given),
        "plan": [NO_PLAN],
        "agents": sentences.agents_question(found.agent_roles, len(levels.runs), not given.scores.empty),
        "cautions": [*_cautions(given), *sentences.cautions(results, ())],
        "overview": list(_overview(results)),
        **sentences.findings(results, found.gaps, mentions_absence=False),
    }
    answer = opening_lines(results.changed(sentences=said), [ACCURACY], Standing())
    return results.changed(sentences={"answer": answer, **said})
