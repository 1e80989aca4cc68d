"""Settings that users give: frozen, validated, and with unknown keys refused."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from silver_core.errors import unknown
from silver_core.files.frozen import Frozen

Seed = Annotated[int, Field(ge=0, lt=2**31)]
EpisodeCount = Annotated[int, Field(ge=1, le=10_000)]
StepCount = Annotated[int, Field(ge=0, le=10**9)]
Leaves = Annotated[int, Field(ge=2, le=256)]

FEWEST_HELD_OUT, FEWEST_EPISODES = 6, 4
"""The episodes that any budget buys. Intervals are taken across episodes, and choices are made by mean returns."""


class PlayProtocol(Frozen):
    """How Atari games are played. Episodes are whole, and scores raw."""

    sticky: float = Field(0.25, ge=0, le=0.9, description="Chance that a frame repeats the last frame's action")
    noops: int = Field(30, ge=0, le=1000, description="Most idle frames before an episode")
    mode: int | None = Field(None, ge=0, description="One of the cartridge's game modes; by default its first")
    difficulty: int | None = Field(None, ge=0, description="One of its difficulties; by default its first")


class TrainSettings(Frozen):
    env: str
    algo: Literal["ppo", "a2c", "dqn", "sac", "bc"]
    steps: int = Field(ge=1, le=10**9)
    seed: Seed = 0
    parent: str | None = None
    extractor: Literal["layernorm", "paper"] = "layernorm"
    basis: Literal["aligned", "raw"] = "aligned"
    hidden: tuple[Annotated[int, Field(ge=1, le=2048)], ...] | None = Field(None, min_length=1, max_length=8)
    snapshots: int = Field(10, ge=0, le=200)
    episodes: EpisodeCount = 100

    @property
    def cloning(self) -> bool:
        """Whether it copies an expert's actions, and earns no rewards."""
        return self.algo == "bc"


class CollectSettings(Frozen):
    games: EpisodeCount = Field(16, description="Fewest episodes collected")
    states: int = Field(5_000, ge=1, le=2_000_000, description="Fewest states collected")
    lives: int = Field(0, ge=0, le=10_000, description="Fewest lives collected")


class ShapleySettings(Frozen):
    method: Literal["on-manifold", "interventional", "rounded"] = "on-manifold"
    target: Literal["index", "probability"] = Field("index", description="Eq. 2 (index) or Eq. 3 (probability)")
    action: str | None = Field(None, description="Explain this action's probability, not the taken one's")
    bins: int = Field(4, ge=2, le=64)
    explained: int = Field(10_000, ge=20, le=10_000_000, description="Most states explained")
    reference: int = Field(20_000, ge=20, le=1_000_000, description="Most reference states")

    @model_validator(mode="after")
    def _action_needs_probability(self) -> Self:
        if self.action is not None and self.target != "probability":
            raise ValueError('a named action needs target = "probability"')
        return self


class BoundarySettings(Frozen):
    points: int = Field(36, ge=1, le=10_000, description="Fewest boundary points; 1 gives one a pair, as published")
    labels: Literal["agent", "geometric"] = "agent"
    band: float | None = Field(None, ge=0, le=1, description="Share of states nearest a boundary to draw points from")
    clusters: Literal["all actions", "common actions"] = Field("all actions", description="Which get a cluster")
    planes: Literal["between", "through"] = Field("between", description="How `pairwise` meets the boundary states")
    tuning: int = Field(0, ge=0, le=1000, description="Most rounds of moving planes through them, for a better return")


class RefineSettings(Frozen):
    leaves: Leaves = 16
    rounds: int = Field(3, ge=1, le=100)
    games: EpisodeCount = Field(8, description="Episodes played in each round")


class StepBudget(Frozen):
    """About how many steps each set of episodes may take. It only ever lowers a count of episodes; 0 sets no limit."""

    collect: StepCount = Field(0, description="Steps collected")
    evaluate: StepCount = Field(
        0, description="Steps of the agent's evaluation episodes, whose seeds every policy plays"
    )
    simple: StepCount = Field(0, description="The same, for a first tree and each model of the boundary states")
    refine: StepCount = Field(0, description="Steps played in each round of refining")
    decisions: StepCount = Field(0, description="Steps of the further episodes that the concept tree learns from")
    detours: StepCount = Field(0, description="Steps of those with a detour")
    labels: StepCount = Field(0, description="Steps at which a model over concepts is checked in its own episodes")


def episodes_within(steps: int, episode_length: float, fewest: int, most: int) -> int:
    """How many whole episodes a budget buys.

    Args:
        steps: The budget. 0 sets no limit.
        episode_length: The mean number of steps in an episode.
        fewest: Played whatever they cost, unless `most` is lower still.
        most: Never exceeded.

    Returns:
        An even number where the budget decides, since two workers then finish together.
    """
    return min(max(2 * round(steps / episode_length / 2), fewest), most) if steps else most


class RunSettings(Frozen):
    preset: Literal["quick", "paper", "original", "lean"] = "quick"
    seed: Seed = 0
    episodes: EpisodeCount = Field(16, description="Evaluation episodes for each policy")
    rounding: Literal["floor", "round"] | None = None
    logistic: Literal["published", "standardised"] | None = None
    control: str | None = Field(None, description="Of several continuous controls, the one put into words")
    baseline_seeds: int = Field(5, ge=2, le=50)
    baseline_games: int = Field(0, ge=0, le=1000, description="Episodes that each baseline plays for each seed")
    protocol: PlayProtocol = PlayProtocol()
    collect: CollectSettings = CollectSettings()
    shapley: ShapleySettings = ShapleySettings()
    boundary: BoundarySettings = BoundarySettings()
    refine: RefineSettings = RefineSettings()
    budget: StepBudget = StepBudget()

    def within_budget(self, episode_length: float) -> Self:
        """With no more episodes in each set than its budget buys, at this mean number of steps an episode."""
        budget, collect, refine = self.budget, self.collect, self.refine
        collected = episodes_within(budget.collect, episode_length, FEWEST_EPISODES, collect.games)
        in_a_round = episodes_within(budget.refine, episode_length, FEWEST_EPISODES, refine.games)
        return self.changed(
            episodes=episodes_within(budget.evaluate, episode_length, FEWEST_HELD_OUT, self.episodes),
            collect=collect.changed(games=collected),
            refine=refine.changed(games=in_a_round),
        )

    def settled(self, pixels: bool, first_action: str) -> Self:
        """With the choices made that depend on the agent. The published recipes fail on unscaled observations."""
        shapley = self.shapley
        if shapley.method == "rounded" and shapley.target == "probability":
            shapley = shapley.changed(action=shapley.action or first_action)
        band = self.boundary.band
        if band is None:
            band = 0.0 if pixels else 0.05
        return self.changed(
            rounding=self.rounding or ("floor" if pixels else "round"),
            logistic=self.logistic or ("published" if pixels else "standardised"),
            shapley=shapley,
            boundary=self.boundary.changed(band=band),
        )


RUN_PRESETS: dict[str, dict[str, Any]] = {
    "quick": {},
    "paper": {
        "episodes": 100,
        "baseline_games": 4,
        "rounding": "floor",
        "logistic": "published",
        "boundary": {"band": 0.0},
        "collect": {"lives": 1000},
        "shapley": {"explained": 10_000_000, "reference": 100_000},
        "refine": {"rounds": 5, "games": 16},
    },
    "original": {
        "episodes": 100,
        "collect": {"states": 100_000},
        "shapley": {"method": "rounded", "target": "probability", "explained": 1_000},
        "boundary": {"labels": "geometric", "clusters": "common actions", "planes": "through", "tuning": 20},
    },
    "lean": {
        "budget": {
            "collect": 13_500,
            "evaluate": 13_500,
            "simple": 3_500,
            "refine": 3_500,
            "decisions": 7_000,
            "detours": 7_000,
            "labels": 2_000,
        },
    },
}


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Nested settings laid over one another, the last winning. None leaves a setting as it was."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            if isinstance(value, Mapping) and isinstance(result.get(key, {}), dict):
                result[key] = merged(result.get(key, {}), value)
            elif value is not None:
                result[key] = value
    return result


def _with_budgets_waived(layer: Mapping[str, Any]) -> dict[str, Any]:
    """A count of episodes is not lowered by the budget of a layer beneath it, such as the preset's."""
    given = merged(layer)
    counts = dict.fromkeys(("evaluate", "simple"), "episodes" in given)
    for part in ("collect", "refine"):
        counts[part] = isinstance(given.get(part), Mapping) and "games" in given[part]
    return merged({"budget": {part: 0 for part, counted in counts.items() if counted}}, given)


def run_settings(*layers: Mapping[str, Any]) -> RunSettings:
    """The chosen preset with the given settings laid over it."""
    given = merged(*map(_with_budgets_waived, layers))
    preset = str(given.get("preset", "quick"))
    if preset not in RUN_PRESETS:
        raise unknown("preset", preset, RUN_PRESETS)
    return RunSettings.parse(merged(RUN_PRESETS[preset], given))
