"""Results sorted into figures: for each measure, its averages over the raw data, and its contrasts."""

from collections.abc import Sequence
from dataclasses import dataclass

from silver_core.figures.study import Dot, PlotAxis
from silver_core.phrasing import capitalised
from silver_core.study.models.rows import ALPHA, Average, Difference, Results, Unit
from silver_core.study.reporting import labels


@dataclass(frozen=True)
class FigurePanel:
    task: str
    measure: str
    by_agent: bool
    rows: list[Average]
    tests: list[Difference]
    averages: list[Dot]
    axis: PlotAxis
    differences: list[Dot]
    difference_axis: PlotAxis

    @property
    def name(self) -> str:
        return f"{self.task}-{self.measure}{'-by-agent' * self.by_agent}"

    @property
    def title(self) -> str:
        return capitalised(labels.outcome(self.task, self.measure)) + ", by agent" * self.by_agent


def _axis(rows: Sequence[Average]) -> PlotAxis:
    first = rows[0]
    if first.unit == "seconds":
        return PlotAxis("Seconds (log scale)", logarithmic=True)
    if first.unit == "scale":
        ends = [end for row in rows for end in (row.lowest, row.highest) if end is not None]
        title = "Surrogate less agent" if labels.is_signed(first) else "Rating"
        return PlotAxis(title, (min(ends), max(ends)), marks_zero=labels.is_signed(first))
    if first.measure == "reliance_gap":
        return PlotAxis("Where it was right less where it was wrong, in points", (-100, 100), marks_zero=True)
    if first.measure == "gain":
        return PlotAxis("After less before, in points", marks_zero=True)
    return PlotAxis("Right answers, %" if first.measure == "accuracy" else "Answers that followed it, %", (0, 100))


def _dot(results: Results, row: Average | Difference, colours: dict[str, int]) -> Dot:
    factor = 100 if row.unit == "share" else 1
    numbers = (labels.subject(results, row), factor * row.estimate, factor * row.low, factor * row.high)
    if isinstance(row, Difference):
        bound = factor * row.bound if row.bound else None
        return Dot(*numbers, faint=row.p_adjusted >= ALPHA, primary=row.family == "primary", bound=bound)
    return Dot(
        *numbers,
        colour=colours[row.condition],
        faint=row.phase == "before",
        people=[factor * value for value in row.by_participant],
        stimuli=[factor * value for value in row.by_stimulus],
        chance=None if row.chance is None else factor * row.chance,
    )


def averages_plot(results: Results, rows: Sequence[Average]) -> tuple[list[Dot], PlotAxis]:
    """The dots and axis for some `rows` of one measure. A condition has one colour throughout its `results`."""
    colours = {name: index for index, name in enumerate(dict.fromkeys(row.condition for row in results.estimates))}
    return [_dot(results, row, colours) for row in rows], _axis(rows)


def _difference_axis(unit: Unit) -> PlotAxis:
    name = {"share": "points", "seconds": "seconds", "scale": "points of the scale"}[unit]
    return PlotAxis(f"Difference, in {name}", marks_zero=True)


def differences_plot(results: Results, tests: Sequence[Difference]) -> tuple[list[Dot], PlotAxis]:
    """The dots and axis for some `tests` of one measure, from these `results`."""
    return [_dot(results, test, {}) for test in tests], _difference_axis(tests[0].unit)


def panels(results: Results) -> list[FigurePanel]:
    groups: dict[tuple[str, str, bool], list[Average]] = {}
    for row in results.estimates:
        if not (row.run and row.phase == "before"):
            groups.setdefault((row.task, row.measure, bool(row.run)), []).append(row)
    found = []
    for key, rows in groups.items():
        tests = [
            test for test in results.tests if (test.task, test.measure, bool(test.run or test.factor == "run")) == key
        ]
        averages, axis = averages_plot(results, rows)
        differences = [_dot(results, test, {}) for test in tests if test.factor != "clip"]
        found.append(FigurePanel(*key, rows, tests, averages, axis, differences, _difference_axis(rows[0].unit)))
    return found
