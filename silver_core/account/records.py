"""What `silver explain` finds beside the concept tree: ablations, the policy map, Shapley values and single moments."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from silver_core.concepts.found.renaming import named
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.runs.fidelity import FairFidelity, Fidelity
from silver_core.runs.run import Run
from silver_core.schema.arrays import Arrays
from silver_core.schema.cards import Estimate
from silver_core.schema.objects import FoundObjects
from silver_core.stats import direction

FRAMES, RULE_FRAMES = "moments", "rule-frames"
"""The image archives. A picture is named by its row of the held-out episodes; an altered one adds "-altered"."""
CLIP = "agent.mp4"
VALUES, BOUNDARY, EXPLAINEES = "concept-shapley.npz", "concept-boundary.npz", "concept-explainees.npz"
CONCEPT_EPISODES, NEW_DECISIONS = "concept-games.npz", "concept-tree.new.npz"
CONCEPT_DETOURS = "concept-detours.npz"
SILVER_SUFFIX = "-on-concepts"
"""Ends the name of each of the paper's models, fitted to the boundary states among the concepts."""
MANY_MOVES = 0.1
"""An ablation that changes more than this share of moves is never reported as showing no sign of an effect."""
LARGE_LOSS = 0.5
"""Nor is one whose trials leave open the loss of this share of the points at stake."""
ABOUT_AS_MUCH = 0.8
"""A placebo with this share of an effect does about as much."""
UNSEEN = 0.97
"""Short of 1, since now and then something else is taken for a found object."""

Depth = Literal["first", "brief", "full"]
"""A first account has no ablations, Shapley values or moments. A brief one has a few moments, and ablations that count
moves and not scores."""
Box = tuple[int, int, int, int]
"""Left, top, width and height on the game's screen."""
CellKey = tuple[int, int, str]


class PlaceboContrast(Frozen):
    """One measure under an intervention and under its placebo, with intervals across trials."""

    effect: Estimate
    placebo: Estimate
    excess: Estimate
    """The effect less the placebo's, trial by trial."""

    @property
    def direction(self) -> int:
        """−1 or 1 where the measure differs, that way, both from its unaltered value and from the placebo's."""
        against_placebo = direction(self.excess)
        return against_placebo if against_placebo == direction(self.effect) else 0

    def may_lose_much(self, stake: float | None) -> bool:
        """Whether the effect's interval leaves open a `LARGE_LOSS`, if anything is at `stake`."""
        return stake is not None and (self.effect.low is None or self.effect.low < -LARGE_LOSS * stake)

    @property
    def placebo_matches(self) -> bool:
        """Whether the placebo's estimate is about as large as the effect's, or larger, in the same direction."""
        return self.effect.mean * (self.placebo.mean - ABOUT_AS_MUCH * self.effect.mean) >= 0


class Effect(Frozen):
    """The effect of one ablation."""

    name: str
    kind: str
    reach: Literal["all", "near", "far"] = "all"
    moves: PlaceboContrast
    """The share of decisions that change, in the agent's own held-out episodes."""
    score: PlaceboContrast
    """The change in return, over whole episodes from the same seeds; or in the reward of an `Ablations.stretch`."""
    trials: int | None = None
    """How many episodes or stretches were played before the test stopped. None if that was not recorded."""
    stake: float | None = None
    """The points won or lost in an average trial. None if that was not recorded, or the ablation changed no move."""
    unnoticed: float | None = None
    """Of the moments at which it was painted out, those at which the agent's outputs stayed exactly the same.

    It is measured only for the agent's own figure, and only where that hardly changes a move.
    """

    @property
    def unseen(self) -> bool:
        """Whether the thing does not reach the agent at all."""
        return self.unnoticed is not None and self.unnoticed >= UNSEEN and not self.relies

    @property
    def steers(self) -> bool:
        return direction(self.moves.excess) > 0

    @property
    def score_direction(self) -> int:
        return self.score.direction

    @property
    def underplayed(self) -> bool:
        """Whether the trials were too few either to show an effect on the score or to rule out a large loss."""
        return not self.score_direction and self.score.may_lose_much(self.stake)

    @property
    def relies(self) -> bool:
        return self.steers or self.score_direction != 0

    @property
    def _disturbed(self) -> list[PlaceboContrast]:
        """The measures on which the ablation clearly has an effect, whatever its placebo does."""
        moves, score = self.moves.effect, self.score.effect
        # If the placebo changes no move at all, even one changed move counts.
        moved = moves.mean > (MANY_MOVES if self.moves.placebo.mean else 0)
        scored = direction(score) != 0 or (score.low is None and score.mean != 0)
        return [self.moves] * moved + [self.score] * scored

    @property
    def unclear(self) -> bool:
        """The change disturbs the agent, but not clearly more than its placebo does; or it may, for all we know."""
        return (bool(self._disturbed) or self.underplayed) and not self.relies

    @property
    def placebo_matches(self) -> bool:
        """Of an unclear effect: whether its placebo does about as much. If not, the trials were too few to tell."""
        return bool(self._disturbed) and all(contrast.placebo_matches for contrast in self._disturbed)

    @property
    def unused(self) -> bool:
        """Whether there is no sign that the agent uses the thing."""
        return not (self.relies or self.unclear)


class Ablations(Document):
    how: Literal["painted", "forgotten", "borrowed"]
    """Objects occluded in the frames, or taken out of the memory; or a number permuted among moments."""
    games: int
    """How many held-out episodes the tests drew on."""
    stretch: int | None = None
    """If given, a trial is so many steps from a moment of those episodes, and a score is its reward: not a return."""
    returns: Estimate
    """The agent's score in a trial, with no ablation."""
    effects: tuple[Effect, ...]
    untested: tuple[str, ...] = ()

    @classmethod
    def untried(cls, run: Run) -> Self:
        """Those of a first account: none."""
        how = "borrowed" if not run.card.env.pixels else "painted" if run.card.reads == "pixels" else "forgotten"
        return cls(how=how, games=0, returns=run.record.agent.returns, effects=())

    @property
    def is_scored(self) -> bool:
        """False where only the changes in its moves were measured."""
        return self.games > 0

    @property
    def per_stretch(self) -> str:
        """The words that must follow a score, such as " in 400 steps". None are needed for a whole episode's."""
        return f" in {self.stretch:,} steps" if self.stretch else ""


class Axis(Frozen):
    concept: str
    edges: tuple[float, ...]
    """A value falls in the first band whose edge it does not pass, or else in the last."""

    def bands(self, values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.array(self.edges, np.float32), values)


class MapCell(Frozen):
    across: int
    down: int
    """A place on the screen, or a band of each axis."""
    heading: str = ""
    """The move by which the player arrives there, in an environment that has headings."""
    counts: dict[str, int]
    """Decisions in the collected episodes, by the move's name, commonest first."""

    @property
    def key(self) -> CellKey:
        return self.across, self.down, self.heading

    @property
    def total(self) -> int:
        return sum(self.counts.values())

    @property
    def usual(self) -> str:
        return next(iter(self.counts))


class PolicyMap(Frozen):
    axes: tuple[Axis, Axis] | None
    """None where the cells are places on the screen. If one concept alone matters, the second has no edges."""
    scene: int = 0
    cells: tuple[MapCell, ...]
    fidelity: Estimate
    """How often the map's usual move is the agent's, at held-out decisions."""
    backdrop: int | None = None
    """The held-out row whose frame lies under a map of places."""
    fair: FairFidelity | None = None
    unused_axes: tuple[str, ...] = ()
    """Axes that no ablation shows the agent to use, without which the map would be far worse."""

    @property
    def reported_fidelity(self) -> Fidelity:
        return Fidelity(self.fidelity, self.fair)

    @property
    def concepts(self) -> list[str]:
        return list(dict.fromkeys(axis.concept for axis in self.axes or ()))


class Player(Frozen):
    """A player in the Shapley values: a concept, or a group of them."""

    name: str
    concepts: tuple[str, ...]
    """The leading one first."""
    cells: int


class Counterfactual(Frozen):
    """The smallest edit that was found to change the agent's move."""

    edit: str
    """Such as "the red ghost is hidden"."""
    move: str
    boxes: tuple[Box, ...] = ()
    """Where the edit is."""
    fragile: bool = False
    """Whether a placebo of the same size changes the move too."""


class Moment(Frozen):
    counterfactual: Counterfactual | None = None
    credit: tuple[float, ...] = ()
    """At a decision, each player's Shapley value for the chance of the move that was made."""
    base: float = 0.0
    """That move's share of all decisions."""


class Explained(Document):
    key: str
    """A digest of the code and the concepts that made it."""
    moves: tuple[str, ...]
    reliance: Ablations
    policy_map: PolicyMap
    depth: Depth = "full"
    players: tuple[Player, ...] = ()
    noise_share: float = 0.0
    """The importance of a planted column of pure noise, over that of all the players together."""
    replayed: int = 0
    """The first held-out episode has a moment for each of this many steps."""
    examples: tuple[int, ...] = ()
    """Decisions drawn at random from the first few held-out episodes."""
    moments: dict[int, Moment] = Field(default_factory=dict)
    tree: str | None = None
    """The recipe of the concept tree whose rules have frames; empty until they do. None if that was not recorded."""

    @property
    def has_ablations(self) -> bool:
        return self.depth != "first"


@dataclass(frozen=True, eq=False)
class NewDecisions(Arrays):
    """The held-out decisions that repeat none that the concept tree was fitted to."""

    rows: np.ndarray

    SHAPES: ClassVar = {"rows": "m"}


@dataclass(frozen=True, eq=False)
class Explainees(Arrays):
    """The decisions whose Shapley values over concepts were computed, one a row."""

    levels: np.ndarray
    """The value of each player's leading concept."""
    moves: np.ndarray
    games: np.ndarray
    steps: np.ndarray

    SHAPES: ClassVar = {"levels": "mp", "moves": "m", "games": "m", "steps": "m"}


def explained_path(run: Run) -> Path:
    return run.extra("explained.json")


@lru_cache(4)
def _load(path: Path, written: int, objects: FoundObjects | None) -> Explained:
    return named(Explained.load(path), objects)


def explained(run: Run) -> Explained | None:
    """None until a first account has landed."""
    path = explained_path(run)
    return _load(path, path.stat().st_mtime_ns, run.card.env.objects) if path.exists() else None
