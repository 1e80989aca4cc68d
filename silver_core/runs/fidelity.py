"""Fidelity on the states that test a model fairly: how they are chosen, and how the figures are put into words.

An agent that repeats a route meets the same states in every episode, and a model can learn those by heart.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from silver_core.files.frozen import Frozen
from silver_core.phrasing import percent
from silver_core.schema.cards import Estimate
from silver_core.schema.detours import DETOUR_STEPS
from silver_core.stats import ratio_interval

Measure = Literal["new", "off_route", "held_out", "critical"]
TITLES: dict[Measure, str] = {
    "new": "New",
    "off_route": "After a detour",
    "held_out": "All held-out",
    "critical": "Where it matters",
}
_MEANINGS: dict[Measure, str] = {
    "new": "held-out {units} that repeat none that the model was fitted to",
    "off_route": f"the rest of an episode after up to {DETOUR_STEPS} random steps",
    "held_out": "all {units} of episodes that it was not fitted to, repeats included",
    "critical": "the quarter of those with the widest gap between the agent's two best choices",
}
FEWEST_NEW = 30
"""With fewer new states than this, their figure is given with its count, and does not lead."""
NEARLY_ALL = 0.99
CRITICAL_SHARE = 0.25


def share_text(share: Estimate) -> str:
    """A share with its interval, as a table's cell."""
    return percent(share.mean) + ("" if share.low is None else f" ({share.low:.0%} to {share.high:.0%})")


class FairFidelity(Frozen):
    """A figure is None where there is no state of its kind."""

    new: Estimate | None
    """On held-out states that repeat none that the model was fitted to."""
    off_route: Estimate | None
    """On the states that follow a detour."""
    critical: Estimate | None
    """On the quarter of held-out states with the widest gap between the agent's two best choices."""
    new_count: int
    held_out_count: int

    def figures(self, prefix: str) -> dict[str, float | None]:
        """As flat JSON values, such as `fidelity_new` and `fidelity_new_low`."""
        values: dict[str, float | None] = {}
        for name, estimate in (("new", self.new), ("off_route", self.off_route), ("critical", self.critical)):
            numbers = (estimate.mean, estimate.low, estimate.high) if estimate else (None, None, None)
            keys = (f"{prefix}_{name}{ending}" for ending in ("", "_low", "_high"))
            values |= zip(keys, numbers, strict=True)
        return values


@dataclass(frozen=True)
class Fidelity:
    """One model's fidelity by every measure. All count the same thing: moves at decisions, or actions in states."""

    held_out: Estimate
    fair: FairFidelity | None
    """None for a model that was stored without these figures."""
    is_r2: bool = False

    def by(self, measure: Measure) -> Estimate | None:
        if measure == "held_out":
            return self.held_out
        return getattr(self.fair, measure) if self.fair else None

    @property
    def lead(self) -> Measure:
        """The fairest measure that has enough states."""
        if self.fair and self.fair.new and self.fair.new_count >= min(FEWEST_NEW, self.fair.held_out_count):
            return "new"
        return "off_route" if self.by("off_route") else "held_out"

    @property
    def leading(self) -> Estimate:
        return self.by(self.lead) or self.held_out

    def number(self, estimate: Estimate) -> str:
        return f"{estimate.mean:z.2f}" if self.is_r2 else percent(estimate.mean)

    def cell(self, measure: Measure) -> str:
        """The figure with its interval; empty where there is none."""
        if (estimate := self.by(measure)) is None:
            return ""
        return estimate.text("z.2f") if self.is_r2 else share_text(estimate)

    def _asides(self) -> list[str]:
        """What follows the leading figure."""
        fair, asides = self.fair, []
        if fair is None:
            return ["counting any repeats of what it was fitted to"]
        if fair.off_route and self.lead != "off_route":
            asides.append(f"{self.number(fair.off_route)} after a detour")
        if fair.new is None:
            if self.lead == "held_out":
                return ["none of them new"]
            return [f"{self.number(self.held_out)} without one, where none is new"]
        if self.lead != "new":
            ones = "one" if fair.new_count == 1 else "ones"
            asides.append(f"{self.number(fair.new)} on the {fair.new_count} new {ones}")
        if self.lead != "held_out" and fair.new_count < NEARLY_ALL * fair.held_out_count:
            asides.append(f"{self.number(self.held_out)} counting repeats")
        return asides

    def words(self, units: str, brief: bool = False) -> str:
        """Such as "50% of new junctions (60% after a detour; 79% counting repeats)".

        Args:
            units: What is counted, in the plural.
            brief: Give the leading figure alone.
        """
        counted = {"new": f"new {units}", "off_route": f"{units} after a detour"}.get(self.lead, f"held-out {units}")
        figure = self.number(self.leading)
        lead = f"an R² of {figure} on {counted}" if self.is_r2 else f"{figure} of {counted}"
        asides = [] if brief else self._asides()
        return f"{lead} ({'; '.join(asides)})" if asides else lead


def measured(fidelities: Iterable[Fidelity]) -> list[Measure]:
    """The measures by which any of them has a figure, the fairest first."""
    found = {measure for fidelity in fidelities for measure in TITLES if fidelity.by(measure)}
    return [measure for measure in TITLES if measure in found]


def about_measures(measures: Iterable[Measure], units: str) -> str:
    """What each title means, for a note under a table. `units` is what is counted, in the plural."""
    return " ".join(f"{TITLES[measure]}: {_MEANINGS[measure].format(units=units)}." for measure in measures)


def best_of(rivals: Mapping[str, Fidelity], measure: Measure) -> str:
    """The name of the one with the highest fidelity by this measure."""
    return max(rivals, key=lambda name: (rivals[name].by(measure) or rivals[name].held_out).mean)


def row_keys(table: np.ndarray) -> np.ndarray:
    """A 64-bit hash of each row, to find repeats among millions."""
    bits = (table.astype(np.float32) + np.float32(0)).view(np.uint32)  # adding zero turns −0 into 0
    keys = np.zeros(len(table), np.uint64)
    for column in bits.T:
        keys = (keys ^ column) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(32)
    return keys


def unseen(table: np.ndarray, known: Iterable[np.ndarray]) -> np.ndarray:
    """For each row of the table, whether it occurs in none of the `known` tables."""
    return ~np.isin(row_keys(table), np.concatenate([row_keys(part) for part in known]))


def critical(scores: np.ndarray, among: np.ndarray) -> np.ndarray:
    """The quarter of these rows with the widest gap between their two best scores. None, if all gaps are alike.

    Args:
        scores: (rows, choices): the agent's Q-values or logits.
        among: Whether each row is counted.
    """
    if scores.shape[1] < 2 or not among.any():
        return np.zeros(len(scores), bool)
    ranked = np.sort(scores, axis=1)
    gaps = ranked[:, -1] - ranked[:, -2]
    return among & (gaps > np.quantile(gaps[among], 1 - CRITICAL_SHARE))


@dataclass(frozen=True, eq=False)
class Subsets:
    """Each array has an entry for every state of the held-out episodes, and then of those with a detour."""

    episode: np.ndarray
    held_out: np.ndarray
    off_route: np.ndarray
    critical: np.ndarray

    def fidelity(
        self, agreement: Callable[[np.ndarray], np.ndarray], new: np.ndarray, bounds: tuple[float, float] = (0, 1)
    ) -> FairFidelity:
        """A model's mean agreement on each subset, with intervals across episodes.

        Args:
            agreement: From a mask of states to a score for each of them.
            new: Whether each state is new to the model.
            bounds: The least and the greatest that a mean can be.
        """

        def on(chosen: np.ndarray) -> Estimate | None:
            if not chosen.any():
                return None
            episode = np.unique(self.episode[chosen], return_inverse=True)[1]
            return ratio_interval(np.bincount(episode, agreement(chosen)), np.bincount(episode), bounds)

        return FairFidelity(
            new=on(new & self.held_out),
            off_route=on(self.off_route),
            critical=on(self.critical),
            new_count=int((new & self.held_out).sum()),
            held_out_count=int(self.held_out.sum()),
        )

    def within(self, chosen: np.ndarray) -> "Subsets":
        """Only these states, such as those that one rule covers."""
        return Subsets(self.episode, self.held_out & chosen, self.off_route & chosen, self.critical & chosen)
