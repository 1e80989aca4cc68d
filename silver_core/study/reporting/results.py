"""The whole analysis of a study. It fits models, so the server leaves it to a job."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

import pandas as pd

from silver_core.errors import unknown
from silver_core.schema.progress import Progress, no_progress
from silver_core.study.design.analysis_plan import AGENTS, Agents, AnalysisPlan, Contrast, by_interest
from silver_core.study.export.exclusions import RULES, apply_rules
from silver_core.study.export.study_data import StudyData
from silver_core.study.export.tidy import read_data
from silver_core.study.models import rating_effects, samples, trial_effects, trust
from silver_core.study.models.contrasts import AgentRole, holm
from silver_core.study.models.findings import ResultRows
from silver_core.study.models.rows import ALPHA, Count, Difference, Interaction, Results, UntestedContrast
from silver_core.study.models.scores import COLUMNS, by_measure, scored_ratings, scores_of
from silver_core.study.reporting import derived, sentences
from silver_core.study.reporting.answer import opening_lines
from silver_core.study.reporting.procedure import Procedure
from silver_core.study.reporting.standing import Standing, outcomes_of
from silver_core.study.study import Study


@dataclass(frozen=True)
class Analysis:
    """Results, with the very data that they came from."""

    results: Results
    plan: AnalysisPlan
    data: StudyData
    scores: pd.DataFrame
    samples: list[samples.Sample]
    procedures: list[Procedure]
    """One for each sample."""
    rules: list[str]
    """The exclusion rules that could apply to this design."""
    joined_before_plan: int
    agent_roles: dict[str, dict[str, AgentRole]]
    """By a sample's label, and then by task."""


def _verdict(test: Difference) -> str:
    is_within_bound = test.p_equivalence is not None and test.p_equivalence < ALPHA
    if test.p_adjusted < ALPHA:
        return "clear but within the bound" if is_within_bound else "clear"
    return "equivalent" if is_within_bound else "not clear"


def _corrected(tests: list[Difference], planned: int, with_bounds: int) -> list[Difference]:
    """One family, by Holm's method. It is never smaller than was planned."""
    adjusted = holm([test.p for test in tests], max(planned, len(tests)))
    bounded = [test.p_equivalence for test in tests if test.p_equivalence is not None]
    equivalence = iter(holm(bounded, max(with_bounds, len(bounded))))
    corrected = []
    for test, p_adjusted in zip(tests, adjusted, strict=True):
        test = test.changed(p_adjusted=p_adjusted, p_equivalence=next(equivalence) if test.bound else None)
        corrected.append(test.changed(verdict=_verdict(test)))
    return corrected


def _untested(primary: Sequence[Contrast], findings: Sequence[ResultRows]) -> list[UntestedContrast]:
    """The primary contrasts that no sample gave a test of, each with the latest sample's reason."""
    names = ("task", "measure", "a", "b", "run")
    identity = attrgetter(*names)
    tested = {identity(test) for found in findings for test in found.tests if test.family == "primary"}
    reasons = {contrast: reason for found in findings for contrast, reason in found.untested.items()}
    return [
        UntestedContrast(**planned.model_dump(include=set(names)), reason=reasons.get(planned, "it has no data"))
        for planned in primary
        if identity(planned) not in tested
    ]


def _corrected_interactions(tests: Sequence[Interaction]) -> list[Interaction]:
    adjusted = holm([test.p for test in tests], len(tests))
    return [
        test.changed(p_adjusted=p, verdict="clear" if p < ALPHA else "not clear")
        for test, p in zip(tests, adjusted, strict=True)
    ]


def corrected_rows(findings: Sequence[ResultRows], primary: Sequence[Contrast]) -> dict[str, Any]:
    """The rows of all samples together, with each family of tests corrected.

    Args:
        findings: One for each sample.
        primary: The planned contrasts.

    Returns:
        The fields of `Results` that hold estimates, tests and models.
    """

    def gathered(name: str) -> list:
        return [row for found in findings for row in getattr(found, name)]

    bounds = sum(contrast.bound is not None for contrast in primary)
    tests = _corrected([test for test in gathered("tests") if test.family == "primary"], len(primary), bounds)
    tests += _corrected([test for test in gathered("tests") if test.family == "exploratory"], 0, 0)
    return {
        "tests": tests,
        "untested": _untested(primary, findings),
        "interactions": _corrected_interactions(gathered("interactions")),
        **{name: gathered(name) for name in ("estimates", "models", "scales", "calibration")},
    }


def _departure(plan: AnalysisPlan, rules: Collection[str], agents: Agents) -> str:
    """How an analysis differs from the plan, or an empty text."""
    if set(rules) != set(plan.exclusions):
        return "These are not the planned exclusions"
    return "The plan treats the agents otherwise" * (agents != plan.agents)


def _flow(study: Study, everyone: StudyData, kept: StudyData, rules: Sequence[str]) -> list[Count]:
    """Each excluded person is counted once, under the first rule that marks them."""
    people = study.headcount()
    remaining = everyone.participants
    counts = [
        ("arrived", "Answered the consent form", len(remaining) + people.declined + people.withdrawn),
        ("left", "Declined", people.declined),
        ("left", "Withdrew or were erased", people.withdrawn),
        ("consented", "Consented, with data stored", len(remaining)),
    ]
    for rule in (RULES[name] for name in rules if RULES[name].unit == "participants"):
        marked = rule.marked(everyone)[remaining.index]
        counts.append(("excluded", rule.description, marked.sum()))
        remaining = remaining[~marked]
    scored = kept.without_practice().trials
    has_answers = remaining.participant.isin([*scored.participant, *kept.ratings.participant])
    counts.append(("excluded", "No scored trial or rating to analyse", (~has_answers).sum()))
    counts.append(("analysed", "Analysed", has_answers.sum()))
    counts += [("arm", name, size) for name, size in scored.groupby("explanation").participant.nunique().items()]
    counts.append(("answers", "Trials analysed", len(scored)))
    return [Count(stage=stage, label=label, count=count) for stage, label, count in counts]


def analyse(
    study: Study,
    include_simulated: bool = False,
    exclusions: Collection[str] | None = None,
    progress: Progress = no_progress,
    agents: Agents | None = None,
) -> Analysis:
    """Apply the exclusions, fit every model, correct the tests and write the sentences.

    Args:
        study: Its latest version holds the plan.
        include_simulated: Whether simulated participants count.
        exclusions: Rules in place of the plan's. With any others than the plan's, every contrast is exploratory.
        progress: Told of each stage.
        agents: What the results are about, in place of the plan's choice. Another makes every contrast exploratory.
    """
    plan = study.version().definition.analysis
    for name in set(exclusions or ()) - set(RULES):
        raise unknown("exclusion rule", name, RULES)
    rules = [name for name in RULES if name in (plan.exclusions if exclusions is None else exclusions)]
    agents = agents or plan.agents
    if agents not in AGENTS:
        raise unknown("way to treat the agents", agents, AGENTS)
    departure = _departure(plan, rules, agents)
    primary = () if departure else plan.primary

    progress("Reading the answers", 0)
    state = derived.state_of(study, include_simulated)
    everyone = read_data(study, include_simulated)
    kept = apply_rules(everyone, rules)
    definitions = {number: study.version(number).definition for number in range(1, study.latest_number + 1)}
    met = {number: old for number, old in definitions.items() if number in set(kept.participants.version)}
    groups = samples.samples_of(met)
    findings = []
    all_scores = [pd.DataFrame(columns=COLUMNS)] if not groups else []
    for index, sample in enumerate(groups):
        found = ResultRows(sample, primary)
        data = kept.of_versions(sample.numbers)
        asked = {task.name: task for task in by_interest(study.version(sample.numbers[-1]).asked)}
        # Every scored trial is analysed, even one of a step that belongs to no task.
        names = dict.fromkeys([*asked, *data.without_practice().trials.task])
        for done, name in enumerate(names, 1):
            progress("Fitting the models", (index + done / (len(names) + 1)) / len(groups))
            role = trial_effects.agent_role(asked[name], agents, data.trials) if name in asked else "factor"
            trial_effects.add_task(found, data.trials, name, role)
        rated = by_measure(scored_ratings(data, sample), data.items)
        scores = scores_of(rated)
        rating_effects.add_ratings(found, scores)
        rating_effects.add_reliabilities(found, rated)
        for name in (name for name, task in asked.items() if task.subject != "surrogate"):
            trust.add_reliance(found, data.trials, name)
        trust.add_calibration(found, everyone.of_versions(sample.numbers).trials, scores, study.materials)
        findings.append(found)
        all_scores.append(scores)

    designs = [definitions[number] for number in set(everyone.participants.version) or [study.latest_number]]
    applicable = [name for name in rules if any(map(RULES[name].applies_to, designs))]
    procedures = [Procedure(study.version(sample.numbers[-1]), study.materials) for sample in groups]
    standing = Standing.of(study)
    joined_before_plan = standing.joined_before_plan
    results = Results(
        state=state,
        include_simulated=include_simulated,
        exclusions=rules,
        several_samples=len(groups) > 1,
        **corrected_rows(findings, primary),
        positions=trial_effects.positions(kept.trials),
        flow=_flow(study, everyone, kept, applicable),
        sentences={},
    )
    roles = {task: role for found in findings for task, role in found.agent_roles.items()}
    agents_met = pd.concat([kept.trials.run, kept.trials.run_a, kept.trials.run_b]).nunique()
    said = {
        "exclusions": [RULES[name].account(everyone) for name in applicable] or ["Nobody is excluded."],
        "drop_out": [sentences.drop_out(everyone.participants)],
        "plan": sentences.plan(plan, departure, joined_before_plan),
        "agents": sentences.agents_question(roles, agents_met, any(row.task == "rating" for row in results.estimates)),
        "versions": samples.account(groups, definitions) + sentences.reworded(results, groups),
        "cautions": sentences.cautions(results, procedures),
        **sentences.findings(results, [gap for found in findings for gap in found.gaps]),
    }
    answer = opening_lines(results.changed(sentences=said), outcomes_of(study), standing)
    results = results.changed(sentences={"answer": answer, **said})
    by_sample = {found.sample.label: found.agent_roles for found in findings}
    scores = pd.concat(all_scores)
    return Analysis(results, plan, everyone, scores, groups, procedures, applicable, joined_before_plan, by_sample)
