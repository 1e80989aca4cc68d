"""Results as tables for people: on the page, in the terminal and in LaTeX."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from silver_core.phrasing import capitalised
from silver_core.study.models.rows import Average, Difference, ModelTerm, Reliability, Results
from silver_core.study.reporting.labels import amount, bound, interval, outcome, p_value, subject

OF_WORDS = {"Measure", "Scale", "Contrast", "Condition", "Method", "Model", "Coefficients (SE)", "Random effects' SD"}
"""The columns that may wrap."""


@dataclass(frozen=True)
class Table:
    cells: pd.DataFrame
    notes: list[str]
    """Numbered, to stand beneath it."""


class _Notes:
    def __init__(self) -> None:
        self.texts: list[str] = []

    def method(self, row: Average | Difference) -> str:
        """The row's method, with the numbers of its notes."""
        own = [row.note] if row.note else []
        if isinstance(row, Difference) and row.same_stimuli is False:
            own.append("the conditions met different stimuli")
        self.texts += [text for text in own if text not in self.texts]
        return row.method + "".join(f" ({self.texts.index(text) + 1})" for text in own)


def _filled(rows: list[dict[str, str]], notes: _Notes | None = None) -> Table:
    """Without the columns that are empty throughout."""
    cells = pd.DataFrame(rows)
    texts = notes.texts if notes else []
    numbered = [f"({number}) {capitalised(text)}." for number, text in enumerate(texts, 1)]
    return Table(cells.loc[:, (cells != "").any()], numbered)


def tests_table(results: Results, tests: Sequence[Difference]) -> Table:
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
            "Bound": bound(test),
            "Equivalence p": p_value(test.p_equivalence),
            "Verdict": test.verdict,
            "Method": notes.method(test),
        }
        for test in tests
    ]
    return _filled(rows, notes)


def estimates_table(results: Results) -> Table:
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
        for row in results.estimates
    ]
    return _filled(rows, notes)


def _term(term: ModelTerm) -> str:
    if term.estimate is None:
        return f"not fitted: {term.term}"
    return f"{term.term} {term.estimate:z.2f}" + (f" ({term.se:.2f})" if term.se is not None else "")


def models_table(results: Results) -> Table:
    models: dict[tuple[str, str, str, str], list[ModelTerm]] = {}
    for term in results.models:
        models.setdefault((term.task, term.measure, term.versions, term.formula), []).append(term)
    rows = [
        {
            "Measure": capitalised(outcome(task, measure)),
            "Version": versions * results.several_samples,
            "Model": formula,
            "Coefficients (SE)": "; ".join(_term(term) for term in terms if term.kind != "sd"),
            "Random effects' SD": "; ".join(_term(term) for term in terms if term.kind == "sd"),
        }
        for (task, measure, versions, formula), terms in models.items()
    ]
    return _filled(rows)


def scales_table(scales: Sequence[Reliability]) -> Table:
    is_needed = len({scale.versions for scale in scales}) > 1
    rows = [
        {
            "Scale": scale.scale,
            "Version": scale.versions * is_needed,
            "Items": str(scale.items),
            "People": str(scale.participants),
            "Cronbach's alpha": f"{scale.alpha:z.2f}",
            "95% interval": f"{scale.low:z.2f} to {scale.high:z.2f}",
        }
        for scale in scales
    ]
    return _filled(rows)
