"""The names and numbers of results as people read them, alike on the page, in the terminal and in a paper."""

from silver_core.study.design.tasks import activity
from silver_core.study.models.rows import Average, Difference, Results, Unit, UntestedContrast

_RATINGS = {
    "trust": "overall trust",
    "clip_trust_agent": "trust in the agent's clip",
    "clip_trust_surrogate": "trust in the surrogate's clip",
    "clip_trust_gap": "trust in blinded clips",
}
_MEASURES = {"accuracy": "accuracy", "gain": "gain in accuracy", "time": "time", "followed": "reliance"}
_SUFFIXES = {"share": " points", "seconds": " s", "scale": ""}


def outcome(task: str, measure: str) -> str:
    if task == "rating":
        return _RATINGS.get(measure, measure.replace(".", ": "))
    doing = activity(task)
    return f"{_MEASURES[measure]} {'in ' * doing.startswith('the ')}{doing}"


def is_dated(results: Results, row: Average | Difference) -> bool:
    """Whether a row must name its versions, because others were analysed apart."""
    alike = [other for other in results.estimates if (other.task, other.measure) == (row.task, row.measure)]
    return results.several_samples or len({other.versions for other in alike}) > 1


def subject(results: Results, row: Average | Difference) -> str:
    parts = [row.condition, row.run, row.phase] if isinstance(row, Average) else [compared(row)]
    return ", ".join(filter(None, parts)) + f" (version {row.versions})" * is_dated(results, row)


def percent(share: float) -> str:
    """In whole numbers, except that only all is 100% and only none is 0%."""
    is_near_an_end = 1e-9 < min(share, 1 - share) <= 0.005
    return f"{min(max(share, 0.001), 0.999):.1%}" if is_near_an_end else f"{share:z.0%}"


def compared(contrast: Difference | UntestedContrast) -> str:
    return ", ".join(filter(None, (f"{contrast.a} less {contrast.b}", contrast.run)))


def number(value: float, unit: Unit, signed: bool = False) -> str:
    """A level, or with `signed` a difference, without the name of its unit."""
    if unit == "share":
        return f"{100 * value:+z.1f}" if signed else percent(value)
    return f"{value:{'+' * signed}z.{1 if unit == 'seconds' else 2}f}"


def is_signed(row: Average | Difference) -> bool:
    return isinstance(row, Difference) or row.measure == ("clip_trust_gap" if row.task == "rating" else "gain")


def amount(row: Average | Difference) -> str:
    suffix = _SUFFIXES[row.unit] if is_signed(row) or row.unit != "share" else ""
    return number(row.estimate, row.unit, is_signed(row)) + suffix


def interval(row: Average | Difference) -> str:
    if row.high - row.low < 1e-6:
        return "no interval"
    return " to ".join(number(end, row.unit, is_signed(row)) for end in (row.low, row.high))


def p_value(p: float | None) -> str:
    return "" if p is None else "< 0.001" if p < 0.001 else f"{p:.3f}"


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def bound(size: float | None, unit: Unit) -> str:
    """An equivalence bound, unrounded."""
    return f"{size * (100 if unit == 'share' else 1):g}{_SUFFIXES[unit]}" if size else ""


def method(row: Average | Difference) -> str:
    return f"{row.method} ({row.note})" if row.note else row.method
