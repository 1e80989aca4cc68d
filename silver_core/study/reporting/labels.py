"""The names and numbers of results as people read them, alike on the page, in the terminal and in a paper."""

from silver_core.phrasing import percent
from silver_core.study.design import tasks
from silver_core.study.models.rows import Average, Difference, Interaction, Results, Unit, UntestedContrast

OUTSIDE_TASK = "trials"
"""The task of trials that were collected elsewhere, of which nothing more is known."""
NO_INTERVAL = "no interval"
_RATINGS = {
    "trust": "overall trust",
    "agent_trust": "rated trust in the agent",
    "clip_trust_agent": "trust in the agent's clip",
    "clip_trust_surrogate": "trust in the surrogate's clip",
    "clip_trust_gap": "trust in blinded clips",
}
_MEASURES = {
    "accuracy": "accuracy",
    "gain": "gain in accuracy",
    "time": "time",
    "followed": "reliance",
    "reliance_gap": "difference in reliance",
}
_SUFFIXES = {"share": " points", "seconds": " s", "scale": ""}


def activity(task: str) -> str:
    return "the trials" if task == OUTSIDE_TASK else tasks.activity(task)


def outcome(task: str, measure: str) -> str:
    if task == "rating":
        return _RATINGS.get(measure, measure.replace(".", ": "))
    if task == OUTSIDE_TASK:
        return _MEASURES[measure]
    doing = activity(task)
    return f"{_MEASURES[measure]} {'in ' * doing.startswith('the ')}{doing}"


def measured(task: str, measure: str) -> str:
    """The outcome as a sentence's subject. An item called "understanding" is a rating, and not understanding itself."""
    is_own_item = task == "rating" and measure not in _RATINGS
    return f"the rating “{outcome(task, measure)}”" if is_own_item else outcome(task, measure)


def is_dated(results: Results, row: Average | Difference | Interaction) -> bool:
    """Whether a row must name its versions, because others were analysed apart."""
    alike = [other for other in results.estimates if (other.task, other.measure) == (row.task, row.measure)]
    return results.several_samples or len({other.versions for other in alike}) > 1


def subject(results: Results, row: Average | Difference) -> str:
    parts = [row.condition, row.run, row.phase] if isinstance(row, Average) else [compared(row)]
    return ", ".join(filter(None, parts)) + f" (version {row.versions})" * is_dated(results, row)


def compared(contrast: Difference | UntestedContrast) -> str:
    return ", ".join(filter(None, (f"{contrast.a} less {contrast.b}", contrast.run)))


def number(value: float, unit: Unit, signed: bool = False) -> str:
    """A level, or with `signed` a difference, without the name of its unit."""
    if unit == "share":
        return f"{100 * value:+z.1f}" if signed else percent(abs(round(value, 9)))
    return f"{value:{'+' * signed}z.{1 if unit == 'seconds' else 2}f}"


def is_signed(row: Average | Difference) -> bool:
    signed = ("clip_trust_gap",) if row.task == "rating" else ("gain", "reliance_gap")
    return isinstance(row, Difference) or row.measure in signed


def amount(row: Average | Difference) -> str:
    suffix = _SUFFIXES[row.unit] if is_signed(row) or row.unit != "share" else ""
    return number(row.estimate, row.unit, is_signed(row)) + suffix


def interval(row: Average | Difference) -> str:
    if row.high - row.low < 1e-6:
        return NO_INTERVAL
    return " to ".join(number(end, row.unit, is_signed(row)) for end in (row.low, row.high))


def p_value(p: float | None) -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def bound(size: float | None, unit: Unit) -> str:
    """An equivalence bound, unrounded."""
    return f"{size * (100 if unit == 'share' else 1):g}{_SUFFIXES[unit]}" if size else ""


def f_ratio(test: Interaction) -> str:
    return f"F({round(test.df1, 1):g}, {test.df2:.0f}) = {test.f:.2f}"


def method(row: Average | Difference | Interaction) -> str:
    return f"{row.method} ({row.note})" if row.note else row.method
