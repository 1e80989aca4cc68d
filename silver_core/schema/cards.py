"""What is known of an agent without loading its network."""

from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, SerializerFunctionWrapHandler, model_serializer

from silver_core.errors import SilverError, unknown
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.workspace import Workspace
from silver_core.schema.controls import Controls
from silver_core.schema.env_setup import EnvSetup, Preprocessing, Quirks
from silver_core.schema.objects import FoundObjects
from silver_core.schema.settings import PlayProtocol, RunSettings, TrainSettings

MOST_ROUNDED_FEATURES = 10

Architecture = dict[str, tuple[str, ...]]
"""The kinds of layer in each part of a network. The tensors' shapes give their sizes."""
Outputs = Literal["logits", "values", "scores", "controls"]
"""Logits define probabilities. Q-values and other scores only rank the actions. Controls are continuous."""
Sampling = Literal["logits", "probabilities", "controls"]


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
    """Gymnasium's id, as MODULE:ID where a module has to be imported to register it."""
    rom: str | None = None
    observation_names: tuple[str, ...] = ()
    action_names: tuple[str, ...]
    action_bounds: tuple[tuple[float, ...], tuple[float, ...]] | None = None
    press_fire: bool = False
    setup: EnvSetup = EnvSetup()
    repeatable: bool = True
    """Whether a seed and the actions give the same episode again. If not, stored episodes cannot be drawn."""
    quirks: Quirks | None = None
    """None where it was not tried out: it is a standard one, or else each episode gets a new instance."""
    preprocessing: Preprocessing | None = None
    """Set for an Atari game under a policy's own wrappers, and for any other environment that gives pictures."""
    focus: int = Field(0, ge=0)
    """Of several continuous controls, the one whose ranges are the choices. A run's setting `control` names it."""
    objects: FoundObjects | None = None
    """Set where its concepts come from the objects on its screen. Its states then carry those."""

    @model_serializer(mode="wrap")
    def _without_absent_objects(self, serialised: SerializerFunctionWrapHandler) -> dict[str, Any]:
        """So that files which do not need them are as earlier releases wrote them, and have the same digests."""
        return {name: value for name, value in serialised(self).items() if name != "objects" or value is not None}

    @property
    def atari(self) -> bool:
        """Whether it is an emulated game, which has memory and lives, and is slow to play."""
        return self.rom is not None

    @property
    def standard_atari(self) -> bool:
        """Whether it is an Atari game with the usual preprocessing, which is played on the emulator directly."""
        return self.atari and self.preprocessing is None

    @property
    def frames_per_step(self) -> float:
        """On Atari, how many of the emulator's 60 frames a second pass in one step."""
        return self.preprocessing.frames_per_step if self.preprocessing else 4

    @property
    def screen_is_reachable(self) -> bool:
        """Whether the observation is made from a screen that can be altered."""
        return self.preprocessing.source == "screen" if self.preprocessing else self.atari

    @property
    def independent(self) -> bool:
        """Whether an episode comes out the same whatever was played before it or beside it."""
        return not (self.quirks and self.quirks.carries_over)

    @property
    def runs_own_code(self) -> bool:
        """Whether a researcher's code makes it or wraps it."""
        return self.own or bool(self.setup.code_names())

    @property
    def observation_shape(self) -> tuple[int, ...]:
        if self.preprocessing:
            return self.preprocessing.shape
        return (4, 84, 84) if self.atari else (len(self.observation_names),)

    @property
    def pixels(self) -> bool:
        """Whether the observation has no named numbers, and is not stored. See also `AgentCard.reads`."""
        return self.atari or self.preprocessing is not None

    @property
    def step_cost(self) -> float:
        """What one step takes from a run's budget of steps. Only pictures are slow."""
        return 1 if self.pixels else 0.1

    @property
    def continuous(self) -> bool:
        return self.action_bounds is not None

    @property
    def controls(self) -> Controls | None:
        if self.action_bounds is None:
            return None
        low, high = self.action_bounds
        return Controls(names=self.action_names, low=low, high=high, focus=self.focus)

    @property
    def several_controls(self) -> bool:
        """Whether a choice is only part of an action, so that the agent must supply the rest."""
        return self.continuous and len(self.action_names) > 1

    @property
    def choices(self) -> tuple[str, ...]:
        """What the agent chooses among: its actions or, if they are continuous, ranges of the control in focus."""
        return self.controls.ranges if self.controls else self.action_names

    def scores_of(self, outputs: np.ndarray) -> np.ndarray:
        """A policy's outputs as a score for each of `choices`."""
        return -np.abs(outputs[:, [self.focus]] - self.controls.levels) if self.controls else outputs

    def choice_of(self, outputs: np.ndarray) -> np.ndarray:
        """The index into `choices` for each row of a policy's outputs."""
        return self.controls.range_of(outputs) if self.controls else outputs.argmax(axis=1)

    def carried_out(self, acts: np.ndarray, agents_own: np.ndarray | None = None) -> np.ndarray:
        """Actions or controls as they are. A range sets the control in focus, and any others stay the agent's own."""
        if self.controls is None or acts.ndim > 1:
            return acts
        if agents_own is None:
            agents_own = np.zeros((len(acts), len(self.action_names)), np.float32)
        return self.controls.set_to(acts, agents_own)

    @property
    def title(self) -> str:
        return self.id.rpartition(":")[2].removeprefix("ALE/").rsplit("-v", 1)[0].removesuffix("NoFrameskip")

    @property
    def own(self) -> bool:
        """Whether code that does not come with SILVER Lab makes it, whatever it is called."""
        return ":" in self.id or bool(self.setup.entry_point or self.setup.session)

    @property
    def family(self) -> str:
        """The key to what is known of a standard environment. Empty for a researcher's own of the same name."""
        return "" if self.own else self.title

    def check_takes_sticky(self) -> None:
        """Refuse a chance of sticky actions for a game that is made as Gymnasium makes it."""
        if self.atari and not self.standard_atari:
            raise SilverError(
                f"This {self.title} is made as Gymnasium makes it, with sticky actions of its own. Leave out --sticky, "
                "and import the agent with --env-arg repeat_action_probability=CHANCE."
            )

    def action_called(self, name: str) -> int:
        """The action's or control's index, from its name in any letter case."""
        lowered = [action.lower() for action in self.action_names]
        if name.lower() not in lowered:
            raise unknown("control" if self.continuous else "action", name, self.action_names)
        return lowered.index(name.lower())

    def focused_on(self, control: str | None) -> Self:
        if control is None:
            return self
        if not self.continuous:
            raise SilverError(f"{self.title} has discrete actions, so there is no control to choose. Leave it out.")
        return self.changed(focus=self.action_called(control))


class Score(Frozen):
    returns: Estimate
    episodes: int
    seed: int
    protocol: PlayProtocol
    action_shares: tuple[float, ...]
    live_features: int
    states: int
    distinct_states: int


def _describe_the_policy(card: dict[str, Any]) -> dict[str, Any]:
    """Version 1 left these to be inferred from the algorithm's name and the ROM."""
    outputs = {"dqn": "values", "callable": "scores"}.get(card["algo"], "logits")
    return card | {
        "policy": "function" if card["origin"] == "callable" else "network",
        "reads": "pixels" if card["env"].get("rom") else "numbers",
        "outputs": "controls" if card["env"].get("action_bounds") else outputs,
        "architecture": card["architecture"] | ({"squash": ["tanh"]} if card["algo"] == "sac" else {}),
    }


class AgentCard(Document):
    UPGRADES: ClassVar = (_describe_the_policy,)

    name: str
    env: EnvSpec
    policy: str
    """The kind of policy, which says how its file is read."""
    reads: Literal["pixels", "numbers", "memory"]
    outputs: Outputs
    sampling: Sampling | None = None
    """For an agent that samples its actions, what its outputs are. None for one that takes the best."""
    recurrent: bool = False
    """Whether the policy carries a state from step to step."""
    algo: str
    """How it was made, for people to read. Nothing is decided by it."""
    steps: int = 0
    feature_names: tuple[str, ...]
    architecture: Architecture = Field(default_factory=dict)
    origin: Literal["trained", "imported", "callable", "scripted"]
    created: str
    versions: dict[str, str]
    digest: str = ""
    command: str = ""
    training: TrainSettings | None = None
    curve: tuple[tuple[int, float], ...] = ()
    snapshots: tuple[int, ...] = ()
    score: Score | None = None
    other_score: Score | None = None
    """Of a stochastic policy, played the other way: greedily if it samples, and sampling if it does not."""
    bottleneck_agreement: float | None = None
    trained_sticky: float | None = None
    """For an imported Atari agent, the chance of a repeated action in its training, where that is known."""
    notes: tuple[str, ...] = ()
    goal: str = ""
    """What a scripted agent was written to do."""

    @classmethod
    def named(cls, workspace: Workspace, name: str) -> Self:
        return cls.load(workspace.find("agent", name) / "card.json").changed(name=name)

    @property
    def stored(self) -> bool:
        """False for a function wrapped in a Python session, which cannot play once that has ended."""
        return self.origin != "callable"

    @property
    def runs_own_code(self) -> bool:
        """Whether its episodes depend on a researcher's code, which may change from one day to the next."""
        return self.policy in ("function", "repaired") or self.env.runs_own_code

    @property
    def sees_the_screen(self) -> bool:
        """Whether it reads pixels, which can be altered to see what it makes of them."""
        return self.reads == "pixels" and self.env.screen_is_reachable

    @property
    def stores_observations(self) -> bool:
        """Whether its runs keep a vector observation beside its features, which are then its hidden layer."""
        return self.recurrent and not self.env.pixels and self.feature_names != self.env.observation_names

    @property
    def samples_choices(self) -> bool:
        """Whether its recorded choices were drawn at random, so that no model can always predict them."""
        return self.sampling in ("logits", "probabilities")

    @property
    def has_rules_over_it(self) -> bool:
        """Whether rules that read the game's memory may overrule whatever it reads itself."""
        return self.policy == "repaired"

    def probabilities(self, outputs: np.ndarray) -> np.ndarray:
        """For each row of the policy's outputs, the chance that the agent makes each of its choices."""
        if not self.samples_choices:
            return np.eye(len(self.env.choices))[self.env.choice_of(outputs)]
        scores = outputs.astype(np.float64)
        weights = np.exp(scores - scores.max(axis=1, keepdims=True)) if self.sampling == "logits" else scores.clip(0)
        return weights / weights.sum(axis=1, keepdims=True)

    @property
    def has_regions(self) -> bool:
        """Whether the policy is piecewise linear in a vector observation."""
        kinds = set(self.architecture.get("head", ()))
        return self.reads == "numbers" and "relu" in kinds and kinds <= {"normalise", "linear", "relu"}

    def check_piecewise_linear(self) -> None:
        if self.reads != "numbers":
            raise SilverError(f"{self.name} reads {self.reads}, and regions are counted only for vector observations.")
        if self.recurrent:
            raise SilverError(f"{self.name} has memory, so its action is no function of the observation alone.")
        if not self.architecture:
            raise SilverError(f"{self.name} has no layers to count regions in: choose a network with ReLU.")
        if not self.has_regions:
            used = set(self.architecture["head"]) - {"normalise", "linear", "relu"}
            if "columns" in used:
                raise SilverError(f"{self.name} does not read a plain vector, so its regions cannot be counted.")
            cause = f"uses {', '.join(sorted(used)).title()}" if used else "has no hidden layer"
            raise SilverError(f"{self.name} {cause}, so it has no linear regions to count: choose an agent with ReLU.")

    def settled(self, settings: RunSettings) -> RunSettings:
        """The settings for this agent. Without a score, its episodes have no known length to budget by."""
        if self.score:
            settings = settings.within_budget(self.env.step_cost * self.score.states / self.score.episodes)
        return settings.settled(self.reads == "pixels", self.env.action_names[0])

    def check_distillable(self, settings: RunSettings) -> None:
        if settings.shapley.method == "rounded" and len(self.feature_names) > MOST_ROUNDED_FEATURES:
            raise SilverError(
                f"The original SILVER's rounded states suit up to {MOST_ROUNDED_FEATURES} features, and {self.name} "
                f"has {len(self.feature_names)}. Use the preset quick or paper."
            )
        by_action = settings.shapley.target == "probability" or settings.boundary.labels == "geometric"
        if self.env.continuous and by_action:
            raise SilverError(
                f"{self.name} has continuous actions, which have no probabilities and give clusters no labels. "
                "Use the preset quick or paper, with their own target and labels."
            )
        if settings.shapley.action is not None:
            self.env.action_called(settings.shapley.action)
        self.env.focused_on(settings.control)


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
