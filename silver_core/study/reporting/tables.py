"""Results as tables for people: on the page, in the terminal and in LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter

import pandas as pd

from silver_core.phrasing import capitalised
from silver_core.study.models.rows import Average, Difference, Interaction, Reliability, Results
from silver_core.study.reporting.labels import amount, bound, compared, interval, is_dated, outcome, p_value, subject

OF_WORDS = {"Measure", "Scale", "Contrast", "Condition", "Method", "Term"}
"""The columns that may wrap."""
NOT_TESTED = "not tested"
_TERM_KINDS = {"coefficient": "coefficient", "sd": "random effect's SD", "failure": "not fitted"}


@dataclass(frozen=True)
class TextTable:
    cells: pd.DataFrame
    notes: list[str]
    """Numbered, to stand beneath it."""


class _Notes:
    def __init__(self) -> None:
        self.texts: list[str] = []

    def method(self, row: Average | Difference | Interaction) -> str:
        """The row's method, with the numbers of its notes."""
        own = [row.note] if row.note else []
        if isinstance(row, Difference) and row.same_stimuli is False:
            own.append("the conditions met different stimuli")
        return row.method + "".join(map(self.mark, own))

    def mark(self, text: str) -> str:
        if text not in self.texts:
            self.texts.append(text)
        return f" ({self.texts.index(text) + 1})"


def _filled(rows: list[dict[str, str]], notes: _Notes | None = None) -> TextTable:
    """Without the columns that are empty throughout."""
    cells = pd.DataFrame(rows).fillna("")
    texts = notes.texts if notes else []
    numbered = [f"({number}) {capitalised(text)}." for number, text in enumerate(texts, 1)]
    return TextTable(cells.loc[:, (cells != "").any()], numbered)


def tests_table(results: Results, family: str) -> TextTable:
    """One family's contrasts. A primary contrast has its row even when it has no test."""
    notes = _Notes()
    rows = [
        {
            "Measure": capitalised(outcome(test.task, test.measure)),
            "Contrast": subject(results, test),
            "Difference": amount(test),
            "95% interval": interval(test),
            "df": f"{test.df:.0f}",
            "p": p_value(test.p),
            "Holm p": p_value(test.p_adjusted),
            "Bound": bound(test.bound, test.unit),
            "Equivalence p": p_value(test.p_equivalence),
            "Verdict": test.verdict,
            "Method": notes.method(test),
        }
        for test in results.tests
        if test.family == family
    ]
    rows += [
        {
            "Measure": capitalised(outcome(planned.task, planned.measure)),
            "Contrast": compared(planned),
            "Verdict": NOT_TESTED + notes.mark(planned.reason),
        }
        for planned in results.untested
        if family == "primary"
    ]
    return _filled(rows, notes)


def interactions_table(results: Results) -> TextTable:
    notes = _Notes()
    rows = [
        {
            "Measure": capitalised(outcome(test.task, test.measure)),
            "Version": test.versions * is_dated(results, test),
            "F": f"{test.f:.2f}",
            "df": f"{round(test.df1, 1):g}, {test.df2:.0f}",
            "p": p_value(test.p),
            "Holm p": p_value(test.p_adjusted),
            "Verdict": test.verdict,
            "Method": notes.method(test),
        }
        for test in results.interactions
    ]
    return _filled(rows, notes)


def estimates_table(results: Results, only: Sequence[Average] = ()) -> TextTable:
    """Every estimate of `results`, unless `only` some are wanted."""
    notes = _Notes()
    rows = [
        {
            "Measure": capitalised(outcome(row.task, row.measure)),
            "Condition": subject(results, row),
            "Estimate": amount(row),
            "95% interval": interval(row),
            "Chance": "" if row.chance is None else f"{row.chance:.0%}",
            "People": str(row.participants),
            "Stimuli": str(row.stimuli or ""),
            "Method": notes.method(row),
        }
        for row in only or results.estimates
    ]
    return _filled(rows, notes)


def models_table(results: Results) -> TextTable:
    """A row for each model's formula, and then one for each of its terms."""
    rows = []
    for (task, measure, versions, formula), terms in groupby(
        results.models, attrgetter("task", "measure", "versions", "formula")
    ):
        name = capitalised(outcome(task, measure)) + f" (version {versions})" * results.several_samples
        rows.append({"Measure": name, "Kind": "formula", "Term": formula})
        for term in terms:
            numbers = {"Estimate": term.estimate, "SE": term.se}
            written = {column: f"{value:z.2f}" for column, value in numbers.items() if value is not None}
            rows.append({"Measure": name, "Kind": _TERM_KINDS[term.kind], "Term": term.term, **written})
    return _filled(rows)


def scales_table(scales: Sequence[Reliability]) -> TextTable:
    is_needed = len({scale.versions for scale in scales}) > 1
    rows = [
        {
            "Scale": outcome("rating", scale.scale),
            "Version": scale.versions * is_needed,
            "Items": str(scale.items),
            "People": str(scale.participants),
            "Cronbach's alpha": f"{scale.alpha:z.2f}",
            "95% interval": f"{scale.low:z.2f} to {scale.high:z.2f}",
        }
        for scale in scales
    ]
    return _filled(rows)
