"""The JSON documents of a run."""

from typing import Any, ClassVar

from pydantic import Field

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.names import PlainName
from silver_core.runs.fidelity import FairFidelity, Fidelity
from silver_core.schema.cards import Estimate
from silver_core.schema.settings import RunSettings
from silver_core.surrogates import AnySurrogate, Tree

REFINED, VARIABLE_TREE = "refined-tree", "variable-tree"
REFINED_LINEAR = "refined-linear"
CONCEPT_TREE = "concept-tree"
DETOUR_PLAN, DETOURS = "detour-plan", "detours"
"""The names of two stages or, in a run that lacks them, of two extras."""
METHOD, RANDOM, GEOMETRIC, MAJORITY, CART = (
    "SILVER, RL-guided labels",
    "Random states",
    "Geometric labels",
    "Majority action",
    "CART on all states",
)
FAIR_FIELDS = ("fidelity_new", "fidelity_off_route")


class SurrogateSet(Document):
    surrogates: dict[PlainName, AnySurrogate]


class PolicyResult(Frozen):
    returns: Estimate
    clipped_per_life: Estimate
    """The paper's measure of reward."""
    size: int | None = None
    fidelity: Estimate | None = None
    """Agreement with the agent on the agent's held-out episodes."""
    own_fidelity: Estimate | None = None
    """Agreement on the states that the surrogate itself reaches."""
    return_difference: Estimate | None = None
    """Surrogate less agent, paired by seed."""
    decision_fidelity: Estimate | None = None
    """Agreement on the move, at the decisions of the held-out episodes. Only models over concepts have it."""

    fair: FairFidelity | None = None
    """Counted as `decision_fidelity` is, where there is one, and otherwise as `fidelity`."""

    of_controls: bool = False
    """Whether it gives continuous controls, so that its fidelity is R²."""
    first_episodes: int | None = None
    """Set where it played only the first so many of the evaluation seeds. Its fidelity still counts them all."""

    @property
    def reported_fidelity(self) -> Fidelity | None:
        """What sentences, tables and plots give: moves at decisions for a model over concepts, or else actions."""
        if self.decision_fidelity:
            return Fidelity(self.decision_fidelity, self.fair)
        return Fidelity(self.fidelity, self.fair, self.of_controls) if self.fidelity else None

    @property
    def counted(self) -> str:
        """What its reported fidelity is measured over."""
        return "decisions" if self.decision_fidelity else "states"

    def figures(self) -> dict[str, float | None]:
        """As one flat JSON object."""
        values: dict[str, float | None] = {} if self.size is None else {"size": self.size}
        for name in ("returns", "fidelity", "own_fidelity", "decision_fidelity", "clipped_per_life"):
            if estimate := getattr(self, name):
                key, mean_key = ("return", "return_mean") if name == "returns" else (name, name)
                values |= {mean_key: estimate.mean, f"{key}_low": estimate.low, f"{key}_high": estimate.high}
        if self.first_episodes:
            values["return_episodes"] = self.first_episodes
        if self.fair:
            values |= self.fair.figures("decision_fidelity" if self.decision_fidelity else "fidelity")
        return values


class BaselineResult(Frozen):
    """One way to get one kind of model, over several seeds."""

    source: str
    model: str
    fidelity: Estimate
    returns: Estimate | None = None
    fidelity_new: Estimate | None = None
    fidelity_off_route: Estimate | None = None

    def figures(self) -> dict[str, Any]:
        """As JSON, without the fair fidelities that were not measured."""
        return self.model_dump(exclude={name for name in FAIR_FIELDS if getattr(self, name) is None})


class BaselineContrast(Frozen):
    """SILVER's figure minus a baseline's, for one model."""

    model: str
    baseline: str
    fidelity: Estimate
    returns: Estimate | None = None


class BaselineComparison(Document):
    results: tuple[BaselineResult, ...]
    contrasts: tuple[BaselineContrast, ...]


def _name_the_published_recipes(record: dict[str, Any]) -> dict[str, Any]:
    settings = record["settings"]
    return record | {"settings": settings | {"logistic": "published", "boundary": settings["boundary"] | {"band": 0}}}


def _allow_a_run_without_silver(record: dict[str, Any]) -> dict[str, Any]:
    """Nothing changes. The version tells an earlier release that such a run is newer, and not damaged."""
    return record


def shapley_stage(control: int) -> str:
    """Continuous actions have a stage of Shapley values for each control."""
    return f"shapley-{control + 1}" if control else "shapley"


class RunRecord(Document):
    UPGRADES: ClassVar = (_name_the_published_recipes, _allow_a_run_without_silver)

    created: str
    versions: dict[str, str]
    settings: RunSettings
    stages: dict[PlainName, PlainName]
    """The file of each stage, in the run's `stages` folder."""
    n_games: int
    n_states: int
    distinct_states: int
    live_features: int
    agent: PolicyResult
    boundary_points: int | None = None
    """This and all that follows come with SILVER's stages."""
    cluster_purity: float | None = None
    shapley_gap: float | None = None
    shapley_error: float | None = None
    surrogates: dict[PlainName, PolicyResult] = Field(default_factory=dict)
    comparison: BaselineComparison = BaselineComparison(results=(), contrasts=())
    warnings: tuple[str, ...] = ()


class RefinedTree(Document):
    tree: Tree
    result: PolicyResult


class Addition(Document):
    """A surrogate that joined the run after it was made."""

    surrogate: AnySurrogate
    result: PolicyResult


class ConceptFit(Document):
    """The baselines and the upper bound for the concept tree's fidelity, on the same held-out decisions."""

    leaves: int
    """The cap. The tree may have fewer."""
    recipe: str
    """A digest of the settings and code that made the tree."""
    habits: dict[str, Estimate]
    ceiling: Estimate
    fitted_decisions: int
    decisions: int
    decision_share: float
    """The share of held-out steps that are decisions."""
    fair_habits: dict[str, FairFidelity] = Field(default_factory=dict)
    fair_ceiling: FairFidelity | None = None
    margin: Estimate | None = None
    """The tree's leading fidelity less the best baseline's, paired by episode."""
    unused_asked: tuple[str, ...] = ()
    """Concepts that the tree asks about although no ablation shows that the agent uses them."""
    cost_without: float = 0.0
    """The fidelity, in the validation episodes, that a tree without those would lose."""

    @property
    def baselines(self) -> dict[str, Fidelity]:
        return {name: Fidelity(held_out, self.fair_habits.get(name)) for name, held_out in self.habits.items()}

    @property
    def upper_bound(self) -> Fidelity:
        return Fidelity(self.ceiling, self.fair_ceiling)


class SizeCurve(Document):
    results: dict[int, PolicyResult]
    """By the cap on leaves."""


class FeatureCard(Frozen):
    feature: int
    live: bool
    scores: dict[str, float]
    """R² on held-out episodes for each concept, best first."""
    baseline: float | None
    tracks: bool
    lowest: tuple[float, ...]
    highest: tuple[float, ...]
    """The feature's values in its example frames."""

    @property
    def variable(self) -> str | None:
        return next(iter(self.scores), None)

    @property
    def score(self) -> float | None:
        return next(iter(self.scores.values()), None)


class FeatureCards(Document):
    cards: tuple[FeatureCard, ...]
    games: int


class FeatureNames(Document):
    names: tuple[str, ...]
