"""What is known of an agent without loading its network."""

from typing import Literal, Self

from silver_core.errors import SilverError, unknown
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.workspace import Workspace
from silver_core.schema.settings import PlayProtocol, RunSettings, TrainSettings

Architecture = dict[str, tuple[str, ...]]
"""The kinds of layer in each part of a network. The tensors' shapes give their sizes."""


class Estimate(Frozen):
    """A figure with its 95% interval. One observation has no interval."""

    mean: float
    low: float | None = None
    high: float | None = None

    def text(self, style: str = ",.0f") -> str:
        interval = "" if self.low is None else f" ({self.low:{style}} to {self.high:{style}})"
        return f"{self.mean:{style}}{interval}"


class EnvSpec(Frozen):
    id: str
    rom: str | None = None
    observation_names: tuple[str, ...] = ()
    action_names: tuple[str, ...]
    action_bounds: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    press_fire: bool = False

    @property
    def pixels(self) -> bool:
        return self.rom is not None

    @property
    def continuous(self) -> bool:
        return self.action_bounds is not None

    @property
    def title(self) -> str:
        return self.id.removeprefix("ALE/").rsplit("-v", 1)[0]


class Score(Frozen):
    returns: Estimate
    episodes: int
    seed: int
    protocol: PlayProtocol
    action_shares: tuple[float, ...]
    live_features: int
    states: int
    distinct_states: int


class AgentCard(Document):
    name: str
    env: EnvSpec
    algo: str
    steps: int
    feature_names: tuple[str, ...]
    architecture: Architecture
    origin: Literal["trained", "imported", "callable"]
    created: str
    versions: dict[str, str]
    digest: str = ""
    command: str = ""
    training: TrainSettings | None = None
    curve: tuple[tuple[int, float], ...] = ()
    snapshots: tuple[int, ...] = ()
    score: Score | None = None
    bottleneck_agreement: float | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> Self:
        return cls.load(workspace.find("agent", name) / "card.json").changed(name=name)

    @property
    def has_regions(self) -> bool:
        """Whether the policy is piecewise linear in a vector observation."""
        kinds = set(self.architecture.get("head", ()))
        return not self.env.pixels and "relu" in kinds and kinds <= {"normalise", "linear", "relu"}

    def check_piecewise_linear(self) -> None:
        if self.env.pixels:
            raise SilverError(f"{self.name} reads pixels, and regions are counted only for vector observations.")
        if not self.has_regions:
            used = set(self.architecture["head"]) - {"normalise", "linear"}
            cause = f"uses {', '.join(sorted(used)).title()}" if used else "has no hidden layer"
            raise SilverError(f"{self.name} {cause}, so it has no linear regions to count: choose an agent with ReLU.")

    def check_distillable(self, settings: RunSettings) -> None:
        if self.env.continuous:
            raise SilverError(
                f"{self.name} has continuous actions, and SILVER needs discrete ones: choose another agent."
            )
        if settings.shapley.action is not None and settings.shapley.action.upper() not in self.env.action_names:
            raise unknown("action", settings.shapley.action, self.env.action_names)


def readable_cards(workspace: Workspace) -> tuple[list[AgentCard], list[str]]:
    """Every card that opens, and what is wrong with each of the others."""
    cards, problems = [], []
    for name in workspace.names("agent"):
        try:
            cards.append(AgentCard.named(workspace, name))
        except SilverError as error:
            problems.append(str(error))
    return cards, problems


class TrainingStatus(Document):
    """How far an unfinished training has come; the Agents page draws its curve."""

    settings: TrainSettings
    steps: int = 0
    curve: tuple[tuple[int, float], ...] = ()
    best_validation: float | None = None
    best_steps: int | None = None
