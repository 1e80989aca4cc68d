"""What each of two agents depends on, from the ablations of their explained runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from silver_core.account.records import Ablations, Effect, explained
from silver_core.concepts.found.kinds import named_kinds
from silver_core.phrasing import listed, percent
from silver_core.runs.run import Run

ABOUT = "The share of an agent's moves that change when it is denied a thing, in its own episodes."


def _verdict(effect: Effect) -> str:
    if effect.unseen:
        return "cannot see it"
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
        return [found.reliance if (found := explained(run)) and found.has_ablations else None for run in self.runs]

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
        theirs = {self._identity(1, effect): effect for effect in second.effects}
        return [(effect, theirs[key]) for effect in first.effects if (key := self._identity(0, effect)) in theirs]

    def _identity(self, side: int, effect: Effect) -> object:
        """Equal for one thing in both runs. Found objects may have other names in each, or only seem alike."""
        found = self.runs[side].card.env.objects
        if effect.kind == "player":
            return effect.kind
        if found is None:
            return effect.name
        return found.screen_key, *(
            tuple(kind.members) for kind in named_kinds(found) if kind.sprite_kind == effect.kind
        )

    def _blind_spots(self) -> list[str]:
        return [
            f"{self.runs[side].name} cannot see {pair[side].name}, whereas {self.runs[1 - side].name} depends on "
            f"{pair[1 - side].name}: hiding that changes {percent(pair[1 - side].moves.effect.mean)} of its moves."
            for pair in self.pairs
            for side in (0, 1)
            if pair[side].unseen and pair[1 - side].relies
        ]

    def _more(self, side: int) -> list[Effect]:
        seen_by_both = [pair for pair in self.pairs if not pair[1 - side].unseen]
        return [pair[side] for pair in seen_by_both if _clearly_more(pair[side], pair[1 - side])]

    def sentences(self) -> list[str]:
        if self.unexplained:
            commands = listed(f"`silver explain {run.name}`" for run in self.unexplained)
            return [f"To see what each depends on, run {commands}."]
        if not self.pairs:
            return ["The two runs have no ablation in common, so what they depend on cannot be compared."]
        lines = self._blind_spots()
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
                "cannot_see": [first.unseen, second.unseen],
                "moves_changed": [first.moves.effect.mean, second.moves.effect.mean],
                "differs": _clearly_more(first, second) or _clearly_more(second, first),
            }
            for first, second in self.pairs
        ]
