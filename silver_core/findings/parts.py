"""The parts of a run. Each is made on demand, over the same episodes, and shown as soon as it is there."""

from collections.abc import Sequence
from enum import StrEnum

from silver_core.account.account import account_of
from silver_core.diagnosis.records import DIAGNOSIS
from silver_core.errors import unknown
from silver_core.runs.run import Run


class Part(StrEnum):
    ACCOUNT = "account"
    """The headline, the map, a first tree and a clip."""
    ABLATIONS = "ablations"
    """What the agent relies on, and the rest of the account in full."""
    SILVER = "silver"
    """All that `silver distill` gives."""
    DIAGNOSIS = "diagnosis"

    @classmethod
    def named(cls, name: str) -> "Part":
        """The part of this name, in any letter case."""
        if name.lower() not in list(cls):
            raise unknown("part of a run", name, [part.value for part in cls])
        return cls(name.lower())


def parts_wanted(only: Sequence[str], new_run: bool, diagnose: bool = False) -> list[Part]:
    """What `explain` makes, in order.

    Args:
        only: The parts' names. By default, all but the diagnosis.
        new_run: The ablations bring the account with them, so by default only a new run gets a first one.
        diagnose: Whether the diagnosis follows.
    """
    usual = [*[Part.ACCOUNT] * new_run, Part.ABLATIONS, Part.SILVER]
    return [*([Part.named(name) for name in only] or usual), *[Part.DIAGNOSIS] * diagnose]


def parts_of(run: Run) -> list[Part]:
    """Those that the run has, in their usual order."""
    account = account_of(run)
    present = {
        Part.ACCOUNT: account is not None,
        Part.ABLATIONS: account is not None and account.is_tested,
        Part.SILVER: run.distilled,
        Part.DIAGNOSIS: run.extra(DIAGNOSIS).exists(),
    }
    return [part for part in Part if present[part]]
