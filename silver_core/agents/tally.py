"""How much playing a process has had done, by itself and by its workers. Unlike seconds, it is the same anywhere."""

from collections import Counter
from typing import NamedTuple


class Tally(NamedTuple):
    played: int = 0
    """Steps of an environment, those of replays and forks included."""
    answered: int = 0
    """States that an agent's network or function was run on, altered ones included."""

    def since(self, earlier: "Tally") -> "Tally":
        return Tally(self.played - earlier.played, self.answered - earlier.answered)


_COUNTS: Counter[str] = Counter()


def count(played: int = 0, answered: int = 0) -> None:
    _COUNTS["played"] += played
    _COUNTS["answered"] += answered


def steps_so_far() -> Tally:
    """Since this process started. For one piece of work, take `steps_so_far().since(before)`."""
    return Tally(**_COUNTS)
