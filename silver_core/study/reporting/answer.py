"""The answer to a study's question on one measure: the rows that bear on it, one sentence, and what qualifies it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from silver_core.phrasing import capitalised, listed
from silver_core.study.design.analysis_plan import CHANCE
from silver_core.study.models.findings import TOO_FEW
from silver_core.study.models.rows import ALPHA, FEWEST, Average, Difference, Family, Results, UntestedContrast
from silver_core.study.reporting import labels, sentences
from silver_core.study.reporting.standing import Outcome, Standing
from silver_core.study.reporting.tables import NOT_TESTED

MOST_SPELT_OUT = 3
_NOT_NONE = "does not show that there is no difference"
_SAME_TO_THE_EYE = {"share": 0.005, "seconds": 0.05, "scale": 0.005}


def version_numbers(label: str) -> list[int]:
    """The versions in a row's `label`, such as "1+2"."""
    return [int(number) for number in label.split("+")]


def _direction(test: Difference) -> str:
    """Of a clear contrast, as in "higher with tree than with table"."""
    if test.factor == CHANCE:
        return f"{'above' if test.estimate > 0 else 'below'} chance with {test.a}"
    more, less = ("longer", "shorter") if test.unit == "seconds" else ("higher", "lower")
    by = "for" if test.factor == "run" else "with"
    return f"{more if test.estimate > 0 else less} {by} {test.a} than {by} {test.b}"


def _finding(test: Difference) -> str:
    """The contrast's verdict, in words that follow "accuracy was"."""
    agent = f" for {test.run}" * bool(test.run)
    bound = f"within the planned bound of ±{labels.bound(test.bound, test.unit)}"
    is_of_chance, pair = test.factor == CHANCE, f"between {test.a} and {test.b}"
    return {
        "clear": f"{_direction(test)}{agent}",
        "clear but within the bound": f"{_direction(test)}{agent}, but {bound}",
        "equivalent": f"equivalent {f'to chance with {test.a}' if is_of_chance else pair}{agent}, {bound}",
        "not clear": f"not clearly different {f'from chance with {test.a}' if is_of_chance else pair}{agent}",
    }[test.verdict]


def _tally(tests: Sequence[Difference], untested: int) -> str:
    """As in "1 is clear and 2 are not clear"."""
    counts = Counter([*(test.verdict for test in tests), *[NOT_TESTED] * untested])
    return listed(f"{count} {'is' if count == 1 else 'are'} {verdict}" for verdict, count in counts.items())


def _with_interval(row: Average | Difference, *more: str) -> str:
    interval = labels.interval(row)
    return ", ".join([interval if interval == labels.NO_INTERVAL else f"95% interval {interval}", *more])


@dataclass(frozen=True)
class Answer:
    """The plan's contrasts on an outcome or, where it has none, every pair of conditions.

    Args:
        results: With their tests corrected.
        outcome: What is asked about.
        standing: Of the study. Trials from elsewhere have none.
        version: Where versions are analysed apart, the one that is asked about. By default, the latest with a test.
    """

    results: Results
    outcome: Outcome
    standing: Standing = field(default_factory=Standing)
    version: int | None = None

    def _is_own(self, row: Average | Difference | UntestedContrast) -> bool:
        return (row.task, row.measure) == self.outcome

    @cached_property
    def samples(self) -> list[str]:
        """The labels of the groups of versions in which the outcome was analysed apart, the earliest first."""
        found = {row.versions for row in self.results.figures if self._is_own(row)}
        return sorted(found, key=lambda label: max(version_numbers(label)))

    @cached_property
    def sample(self) -> str:
        """The label of the versions that the answer is about."""
        if self.version:
            return next((label for label in self.samples if self.version in version_numbers(label)), str(self.version))
        tested = [label for label in self.samples if any(test.versions == label for test in self._in_any_sample)]
        return (tested or self.samples or [""])[-1]

    @cached_property
    def family(self) -> Family:
        is_planned = any(self._is_own(test) and test.family == "primary" for test in self.results.tests)
        return "primary" if is_planned or any(map(self._is_own, self.results.untested)) else "exploratory"

    @cached_property
    def _in_any_sample(self) -> list[Difference]:
        tests = [test for test in self.results.tests if self._is_own(test) and test.family == self.family]
        if self.family == "primary":
            return tests
        return [test for test in tests if test.factor in ("explanation", CHANCE) and not test.run]

    @cached_property
    def tests(self) -> list[Difference]:
        return [test for test in self._in_any_sample if test.versions == self.sample]

    @cached_property
    def untested(self) -> dict[str, str]:
        """The reason for each planned contrast on the outcome that has no test here, by its name."""
        if self.family != "primary":
            return {}
        elsewhere = set(map(labels.compared, self._in_any_sample)) - set(map(labels.compared, self.tests))
        reasons = {labels.compared(row): row.reason for row in self.results.untested if self._is_own(row)}
        return reasons | dict.fromkeys(sorted(elsewhere), f"it has no test in version {self.sample}")

    @cached_property
    def _rows(self) -> list[Average]:
        rows = [row for row in self.results.estimates if self._is_own(row) and row.versions == self.sample]
        return [row for row in rows if row.phase != "before"]

    def _sides(self, test: Difference) -> list[Average]:
        """The averages that a contrast compares, those of `a` first."""
        if test.factor == "run":
            return [row for run in (test.a, test.b) for row in self._rows if row.run == run]
        return [row for name in (test.a, test.b) for row in self._rows if (row.condition, row.run) == (name, test.run)]

    @cached_property
    def averages(self) -> list[Average]:
        """Those that the planned contrasts compare, or else each condition's."""
        if self.family == "primary" and self.tests:
            compared = [row for test in self.tests for row in self._sides(test)]
            return [row for row in self._rows if row in compared]
        return [row for row in self._rows if not row.run]

    @property
    def _family_size(self) -> int:
        """How many contrasts Holm's method corrected together."""
        tested = sum(test.family == self.family for test in self.results.tests)
        return tested + len(self.results.untested) * (self.family == "primary")

    @property
    def _subject(self) -> str:
        is_dated = self.sample and (self.version or len(self.samples) > 1 or self.results.several_samples)
        return labels.measured(*self.outcome) + f" (version {self.sample})" * bool(is_dated)

    def _levels(self, test: Difference) -> str:
        """The two sides' averages, unless the contrast rests on other people or another model than they do."""
        sides = self._sides(test)
        levels = [row.estimate for row in sides] + [row.chance or 0 for row in sides if test.factor == CHANCE]
        if len(levels) != 2 or abs(levels[0] - levels[1] - test.estimate) > _SAME_TO_THE_EYE[test.unit]:
            return ""
        second = labels.number(levels[1], test.unit) if test.factor == CHANCE else labels.amount(sides[1])
        return f"at {labels.amount(sides[0])} against {second}, "

    def _one_contrast(self) -> str:
        (test,) = self.tests
        p_values = ["Holm " * (self._family_size > 1) + labels.p_text(test.p_adjusted)] * (test.verdict != "equivalent")
        if test.p_equivalence is not None:
            p_values.append(f"equivalence {labels.p_text(test.p_equivalence)}")
        figures = f"{self._levels(test)}a difference of {labels.amount(test)} ({_with_interval(test, *p_values)})"
        said = f"{self._subject} was {_finding(test)}, {figures}"
        return said + f", which {_NOT_NONE}" * (test.verdict == "not clear")

    def _several_contrasts(self) -> str:
        """It spells out the first few that are settled, and counts the rest."""
        untested = len(self.untested)
        total = len(self.tests) + untested
        told = [test for test in self.tests if test.verdict != "not clear"][:MOST_SPELT_OUT]
        if not told:
            none = "neither contrast" if total == 2 else f"none of the {total} contrasts"
            said = f"in {self._subject}, {none} is clear after Holm's correction, which {_NOT_NONE}"
            return said + f"; {untested} could not be tested" * bool(untested)
        # A long sentence leaves its intervals to the plot.
        figures = [labels.amount(test) + f", {_with_interval(test)}" * (len(told) < MOST_SPELT_OUT) for test in told]
        clauses = [f"{_finding(test)} ({figure})" for test, figure in zip(told, figures, strict=True)]
        said = f"after Holm's correction, {self._subject} was {listed(clauses, ', and ')}"
        rest = [test for test in self.tests if test not in told]
        if len(rest) + untested == 1:
            return f"{said}; the other contrast {_tally(rest, untested).removeprefix('1 ')}"
        return said + f"; of the other contrasts, {_tally(rest, untested)}" * bool(rest or untested)

    def _no_contrast(self) -> str:
        if len(self.averages) > 1:
            levels = listed(f"{labels.amount(row)} with {row.condition}" for row in self.averages)
            return f"{self._subject} was {levels}, and no difference between them could be tested"
        (row,) = self.averages
        said = f"{self._subject} was {labels.amount(row)} with {row.condition} ({_with_interval(row)})"
        if row.chance is not None:
            return f"{said}, which is {sentences.against_chance(self.results, row)} chance ({row.chance:.0%})"
        return said + (f", on a scale from {row.lowest:g} to {row.highest:g}" if row.unit == "scale" else "")

    def _no_answer(self) -> str:
        said = f"there is no answer{' yet' * bool(self.standing.recruitment)} about {self._subject}"
        if any(count.stage == "analysed" and not count.count for count in self.results.flow):
            return f"{said}: nobody who is in the analysis has answered a trial or given a rating"
        too_few = f"{TOO_FEW} have answered for an estimate ({FEWEST} needed in each cell of the design)"
        return f"{said}: {next(iter(self.untested.values()), too_few)}"

    @property
    def finding(self) -> str:
        """What the numbers say, as a sentence without its capital."""
        contrasts = len(self.tests) + len(self.untested)
        if not self.tests:
            write = self._no_contrast if self.averages and not contrasts else self._no_answer
        else:
            write = self._one_contrast if contrasts == 1 else self._several_contrasts
        return f"{write()}."

    @property
    def qualifiers(self) -> str:
        """What opens the sentence, so that the finding cannot be quoted without it. It may be empty."""
        has_figures = bool(self.tests or self.averages)
        applies = {
            "with simulated participants": self.results.include_simulated,
            "interim": has_figures and self.standing.recruitment,
            "exploratory": has_figures and self.family == "exploratory",
            "by a plan that was changed after people had joined": (
                has_figures and self.family == "primary" and self.standing.joined_before_plan
            ),
        }
        return capitalised(", ".join(words for words, is_so in applies.items() if is_so))

    @property
    def sentence(self) -> str:
        return f"{self.qualifiers}: {self.finding}" if self.qualifiers else capitalised(self.finding)

    def _about_the_family(self) -> Iterator[str]:
        results = self.results
        if self.family == "primary":
            if self._family_size > len(self.tests) + len(self.untested):
                tally = _tally([test for test in results.tests if test.family == "primary"], len(results.untested))
                yield f"Holm's method corrects for all {self._family_size} planned contrasts, of which {tally}."
            if self.tests:
                yield from (f"{name} was not tested: {reason}." for name, reason in self.untested.items())
            if joined := self.standing.joined_before_plan:
                yield f"{sentences.plan_changed(joined)}, so do not report it as made in advance."
            return
        has_plan = results.untested or any(test.family == "primary" for test in results.tests)
        yield "The plan names no contrast on this measure." if has_plan else results.sentences["plan"][0]
        if self.tests and self._family_size > len(self.tests):
            yield f"Holm's method corrects for all {self._family_size} exploratory contrasts, on every measure."

    def _about_the_tests(self) -> Iterator[str]:
        unclear = [test for test in self.tests if test.verdict == "not clear"]
        if unclear and _NOT_NONE not in self.finding:
            yield sentences.NOT_CLEAR
        if any(test.p < ALPHA <= test.p_adjusted for test in self.tests):
            yield "Intervals are not corrected, so one can leave out zero although its contrast is not clear."
        if any(test.same_stimuli is False for test in self.tests):
            yield "The conditions met different stimuli, which may explain a difference."
        for test in self.results.interactions:
            if (test.task, test.measure, test.versions, test.verdict) == (*self.outcome, self.sample, "clear"):
                yield "How the conditions differ depends on the agent."
        rows: Sequence[Average | Difference] = self.tests or self.averages
        if rows:
            yield f"Method: {listed(dict.fromkeys(map(labels.method, rows)), most=3)}."

    @property
    def notes(self) -> list[str]:
        """Sentences that explain the qualifiers, the correction and the method."""
        said = ["Simulated answers say nothing about people."] * self.results.include_simulated
        if recruitment := self.standing.recruitment:
            said.append(
                f"{recruitment}." + " Stopping once a result looks clear makes a false one likelier." * bool(self.tests)
            )
        said += self._about_the_family()
        if len(self.averages) == 1 and not (self.tests or self.untested):
            said.append("No other condition has an estimate, so nothing is compared.")
        return [*said, *self._about_the_tests()]


def opening_lines(results: Results, outcomes: Sequence[Outcome], standing: Standing) -> list[str]:
    """The sentence and notes for the first of the `outcomes`, with which `results` open. `standing` is the study's."""
    answers = [Answer(results, outcome, standing) for outcome in outcomes[:1]]
    return [line for answer in answers for line in (answer.sentence, *answer.notes)]
