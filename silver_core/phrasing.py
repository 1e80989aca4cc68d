"""Turns of phrase that messages, summaries and reports share."""

from collections.abc import Iterable


def capitalised(words: str) -> str:
    """Unlike `str.capitalize`, it leaves the other letters as they are."""
    return words[:1].upper() + words[1:]


def percent(share: float) -> str:
    """To a whole number, but 0% and 100% are said only of none and of all."""
    if 0 < share <= 0.005:
        return "under 1%"
    return "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def plural(noun: str) -> str:
    """As in "trials", "crashes", "leaves" and "lost lives"."""
    if noun.endswith(("life", "leaf")):
        return f"{noun.removesuffix('e').removesuffix('f')}ves"
    return f"{noun}es" if noun.endswith(("s", "sh", "ch", "x")) else f"{noun}s"


def counted(count: int, noun: str) -> str:
    """As in "1 trial" and "2,000 trials"."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def listed(parts: Iterable[object], last: str = " and ", most: int | None = None) -> str:
    """As in "a, b and c".

    Args:
        parts: What is listed. None gives an empty text.
        last: What stands before the last part.
        most: A longer list is cut to this length, and ends with how many more there are.
    """
    names = [str(part) for part in parts]
    if most and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])}{last}{names[-1]}"
