"""The names and numbers of results as people read them, alike on the page, in the terminal and in a paper."""

from collections.abc import Sequence

import pandas as pd

from silver_core.study.analysis.rows import Average, Difference, ModelTerm, Reliability, Results, Unit

TASKS = {
    "prediction": "predicting the agent",
    "goal": "naming the goal",
    "comparison": "comparing agents",
    "inference": "following the surrogate",
}
_RATINGS = {
    "trust": "overall trust",
    "clip_trust_agent": "trust in the agent's clip",
    "clip_trust_surrogate": "trust in the surrogate's clip",
    "clip_trust_gap": "trust in blinded clips",
}
_MEASURES = {"accuracy": "accuracy", "gain": "gain in accuracy", "time": "time", "followed": "reliance"}
_SUFFIXES = {"share": " points", "seconds": " s", "scale": ""}


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def outcome(task: str, measure: str) -> str:
    return _RATINGS.get(measure, measure) if task == "rating" else f"{_MEASURES[measure]} {TASKS[task]}"


def is_dated(results: Results, row: Average | Difference) -> bool:
    """Whether a row must name its versions, because others were analysed apart."""
    alike = [other for other in results.estimates if (other.task, other.measure) == (row.task, row.measure)]
    return results.several_samples or len({other.versions for other in alike}) > 1


def subject(results: Results, row: Average | Difference) -> str:
    parts = [row.condition, row.run, row.phase] if isinstance(row, Average) else [f"{row.a} less {row.b}", row.run]
    return ", ".join(filter(None, parts)) + f" (version {row.versions})" * is_dated(results, row)


def number(value: float, unit: Unit, signed: bool = False) -> str:
    """A level, or with `signed` a difference, without the name of its unit."""
    if unit == "share":
        return f"{100 * value:+z.1f}" if signed else f"{value:.0%}"
    return f"{value:{'+' * signed}z.{1 if unit == 'seconds' else 2}f}"


def is_signed(row: Average | Difference) -> bool:
    return isinstance(row, Difference) or row.measure in ("gain", "clip_trust_gap")


def amount(row: Average | Difference) -> str:
    suffix = _SUFFIXES[row.unit] if is_signed(row) or row.unit != "share" else ""
    return number(row.estimate, row.unit, is_signed(row)) + suffix


def interval(row: Average | Difference) -> str:
    return " to ".join(number(end, row.unit, is_signed(row)) for end in (row.low, row.high))


def p_value(p: float | None) -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def bound(test: Difference) -> str:
    return number(test.bound, test.unit, signed=True).lstrip("+") + _SUFFIXES[test.unit] if test.bound else ""


def method(row: Average | Difference) -> str:
    return f"{row.method} ({row.note})" if row.note else row.method


def _filled(rows: list[dict[str, str]]) -> pd.DataFrame:
    """Without the columns that are empty throughout."""
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def tests_table(results: Results, tests: Sequence[Difference]) -> pd.DataFrame:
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
            "Method": method(test) + "; different stimuli" * (test.same_stimuli is False),
        }
        for test in tests
    ]
    return _filled(rows)


def estimates_table(results: Results) -> pd.DataFrame:
    rows = [
        {
            "Measure": capitalised(outcome(row.task, row.measure)),
            "Condition": subject(results, row),
            "Estimate": amount(row),
            "95% interval": interval(row),
            "Chance": "" if row.chance is None else f"{row.chance:.0%}",
            "People": str(row.participants),
            "Stimuli": str(row.stimuli or ""),
            "Method": method(row),
        }
        for row in results.estimates
    ]
    return _filled(rows)


def _term(term: ModelTerm) -> str:
    if term.estimate is None:
        return f"not fitted: {term.term}"
    return f"{term.term} {term.estimate:z.2f}" + (f" ({term.se:.2f})" if term.se is not None else "")


def models_table(results: Results) -> pd.DataFrame:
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


def scales_table(scales: Sequence[Reliability]) -> pd.DataFrame:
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
