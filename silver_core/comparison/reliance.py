"""What each of two agents depends on, from the ablations of their explained runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from silver_core.account.records import Ablations, Effect, explained
from silver_core.phrasing import listed, percent
from silver_core.runs.run import Run

ABOUT = "The share of an agent's moves that change when it is denied a thing, in its own episodes."


def _verdict(effect: Effect) -> str:
    return "depends on it" if effect.relies else "unclear" if effect.unclear else "no sign"


def _cell(effect: Effect) -> str:
    moves = effect.moves
    return f"{_verdict(effect)}: {percent(moves.effect.mean)} (placebo {percent(moves.placebo.mean)})"


def _clearly_more(effect: Effect, other: Effect) -> bool:
    """One clear effect beside an unclear one shows no difference, so their intervals must lie apart."""
    low, high = effect.moves.excess.low, other.moves.excess.high
    return effect.relies and low is not None and high is not None and low > high


@dataclass(frozen=True, eq=False)
class RelianceComparison:
    runs: tuple[Run, Run]

    @cached_property
    def _reliances(self) -> list[Ablations | None]:
        return [found.reliance if (found := explained(run)) else None for run in self.runs]

    @property
    def unexplained(self) -> list[Run]:
        runs = zip(self.runs, self._reliances, strict=True)
        return list({run.name: run for run, ablations in runs if ablations is None}.values())

    @cached_property
    def pairs(self) -> list[tuple[Effect, Effect]]:
        """Both agents' effects, for each thing that both were denied."""
        first, second = self._reliances
        if first is None or second is None:
            return []
        theirs = {effect.name: effect for effect in second.effects}
        return [(effect, theirs[effect.name]) for effect in first.effects if effect.name in theirs]

    def _more(self, side: int) -> list[Effect]:
        return [pair[side] for pair in self.pairs if _clearly_more(pair[side], pair[1 - side])]

    def sentences(self) -> list[str]:
        if self.unexplained:
            commands = listed(f"`silver explain {run.name}`" for run in self.unexplained)
            return [f"To see what each depends on, run {commands}."]
        if not self.pairs:
            return ["The two runs have no ablation in common, so what they depend on cannot be compared."]
        lines = []
        for side, run in enumerate(self.runs):
            if more := [effect.name for effect in self._more(side)]:
                lines.append(f"The moves of {run.name} depend more on {listed(more)} than the other's do.")
        lines = lines or ["The ablations show no clear difference in what their moves depend on."]
        if shared := [first.name for first, second in self.pairs if first.relies and second.relies]:
            lines.append(f"Both depend on {listed(shared)}.")
        if len({ablations.how for ablations in self._reliances if ablations}) > 1:
            lines.append("Objects were hidden on one's screen and in the other's memory, which are not the same test.")
        return lines

    def table(self) -> tuple[list[str], list[list[str]]]:
        """The header and the rows."""
        header = ["Denied", *(f"{side}: {run.name}" for side, run in zip("AB", self.runs, strict=True))]
        return header, [[first.name, _cell(first), _cell(second)] for first, second in self.pairs]

    def figures(self) -> list[dict[str, Any]]:
        """As plain JSON values. Empty unless both runs are explained."""
        return [
            {
                "name": first.name,
                "relies": [first.relies, second.relies],
                "moves_changed": [first.moves.effect.mean, second.moves.effect.mean],
                "differs": _clearly_more(first, second) or _clearly_more(second, first),
            }
            for first, second in self.pairs
        ]
