"""Playing the agent, and any control, in variants of its environment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from pydantic import JsonValue

from silver_core.account.decisions import Decisions
from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.agents.episodes import Episode
from silver_core.agents.play import Alteration, EpisodeRequest, Override, Sight, Steer, unaltered
from silver_core.agents.scripted import scripted_agent
from silver_core.concepts import States
from silver_core.diagnosis.game_variants import GAME_VARIANTS
from silver_core.diagnosis.records import PairedReturns, VariantResult
from silver_core.diagnosis.subject import Subject
from silver_core.diagnosis.variant import MemoryEdit, Variant
from silver_core.errors import SilverError, unknown
from silver_core.schema.arrays import Ending, Rollouts
from silver_core.schema.cards import EnvSpec, Estimate
from silver_core.schema.detours import OffRoute
from silver_core.schema.settings import PlayProtocol
from silver_core.stats import ratio_interval
from silver_core.surrogates import ConceptTree, Surrogate

STICKY = PlayProtocol().sticky
SLOW_STEPS, QUICK_STEPS = 7_000, 20_000
"""About how many steps each variant is played for."""
FEWEST_EPISODES, FEWEST_WITH_A_CONTROL = 4, 8
CONTROL_STEPS = 900
"""A control plays only the opening of each Atari episode, since a good one may play on for an hour."""
_PROTOCOL_FIELDS = {"mode": "mode", "difficulty": "difficulty", "repeat_action_probability": "sticky"}


@dataclass(frozen=True)
class PreparedVariant:
    """A variant, made ready to play."""

    name: str
    about: str
    env: EnvSpec
    protocol: PlayProtocol
    alteration: Alteration = unaltered
    override: Override | None = None
    control: Agent | None = None


def _delayed(episode: Episode, seed: int) -> Sight:
    now = unaltered(episode, seed)
    seen = [now()]

    def sight() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        seen.append(now())
        return seen.pop(0)

    return sight


def _sticky(episode: Episode, seed: int) -> Steer:
    rng, taken = np.random.default_rng(seed), list[np.ndarray]()

    def steer(step: int, action: np.ndarray) -> np.ndarray:
        taken[:] = taken if taken and rng.random() < STICKY else [action]
        return taken[0]

    return steer


def _editing(edit: MemoryEdit, episode: Episode, seed: int) -> Steer:
    before: np.ndarray | None = None

    def steer(step: int, action: np.ndarray) -> np.ndarray:
        nonlocal before
        ram = episode.ram.copy()
        edit(ram, before)
        episode.write_ram(ram)
        before = ram
        return action

    return steer


def _with_arguments(usual: PreparedVariant, arguments: Mapping[str, JsonValue]) -> PreparedVariant:
    env = usual.env
    if not arguments:
        return usual
    if env.standard_atari:
        for name in arguments.keys() - _PROTOCOL_FIELDS.keys():
            raise unknown(f"argument of {env.title}", name, _PROTOCOL_FIELDS)
        changes = {_PROTOCOL_FIELDS[name]: value for name, value in arguments.items()}
        protocol = PlayProtocol.parse(usual.protocol.model_dump() | changes)
        environments.load_emulator(str(env.rom), protocol.mode, protocol.difficulty)
        return replace(usual, protocol=protocol)
    setup = env.setup.changed(arguments=env.setup.arguments | dict(arguments))
    other = environments.resolve(env.id, setup)
    if (other.observation_shape, len(other.action_names)) != (env.observation_shape, len(env.action_names)):
        raise SilverError(f"With {', '.join(arguments)} changed, {env.title} has other observations or actions.")
    return replace(usual, env=env.changed(setup=setup, repeatable=other.repeatable))


def playable(variant: Variant, env: EnvSpec, protocol: PlayProtocol) -> PreparedVariant:
    """Check a variant against the environment, and make it ready to play."""
    if variant.memory and not env.atari:
        raise SilverError(f"The variant “{variant.name}” edits an Atari game's memory, and {env.title} has none.")
    control = variant.control
    if isinstance(control, str):
        control = scripted_agent(control, env, "control", f"The control of “{variant.name}”")
    override = partial(_editing, variant.memory) if variant.memory else None
    usual = PreparedVariant(variant.name, variant.about, env, protocol, override=override, control=control)
    return _with_arguments(usual, variant.arguments)


def _another_way_to_play(env: EnvSpec) -> list[Variant]:
    """The game's next difficulty, or else its next mode."""
    emulator = environments.load_emulator(str(env.rom))
    for name, values in (("difficulty", emulator.getAvailableDifficulties()), ("mode", emulator.getAvailableModes())):
        if len(values) > 1:
            return [Variant(f"{name} {values[1]}", f"The cartridge's next {name}.", {name: int(values[1])})]
    return []


def default_variants(env: EnvSpec, protocol: PlayProtocol) -> list[PreparedVariant]:
    """The variants that need no knowledge of the environment, and those that are known for its game."""
    late = PreparedVariant("delayed observation", "The agent sees each state one step late.", env, protocol, _delayed)
    known = GAME_VARIANTS.get(env.rom, ())
    if env.standard_atari:
        toggled = Variant(
            "no sticky actions" if protocol.sticky else "sticky actions",
            "Every action is carried out at once." if protocol.sticky else f"{STICKY:.0%} of frames repeat an action.",
            {"repeat_action_probability": 0.0 if protocol.sticky else STICKY},
        )
        return [late, *(playable(one, env, protocol) for one in (toggled, *_another_way_to_play(env), *known))]
    sticky = PreparedVariant(
        "sticky actions", f"{STICKY:.0%} of steps repeat the last action.", env, protocol, override=_sticky
    )
    return [late, sticky, *(playable(variant, env, protocol) for variant in known)]


@dataclass(eq=False)
class VariantTrials:
    """Plays variants, each beside the usual episodes.

    Args:
        subject: The agent.
        usual: Its episodes in the environment as it is. Each variant is played from their first seeds.
        tree: The surrogate whose fidelity is measured, if the run has one.
    """

    subject: Subject
    usual: Rollouts
    tree: Surrogate | None

    def __post_init__(self) -> None:
        self._usual_of_control: dict[str | int, np.ndarray] = {}

    def _count(self, variant: PreparedVariant) -> int:
        steps = SLOW_STEPS if self.subject.slow else QUICK_STEPS
        fewest = FEWEST_WITH_A_CONTROL if variant.control else FEWEST_EPISODES
        return max(fewest, round(steps / self.usual.lengths.mean()))

    @property
    def _control_steps(self) -> int | None:
        return CONTROL_STEPS if self.subject.env.atari else None

    def _play(self, variant: PreparedVariant, player: Agent, stage: str) -> Rollouts:
        most_steps = self.subject.most_steps(self.usual) if player is self.subject.agent else self._control_steps
        seeds = self.usual.seeds[: self._count(variant)].tolist()
        requests = [
            EpisodeRequest(None, seed, variant.alteration, variant.override, None, most_steps) for seed in seeds
        ]
        return Rollouts.join(self.subject.play(requests, stage, player.with_card(env=variant.env), variant.protocol))

    def fidelity(self, episodes: Rollouts, counted: np.ndarray | None = None) -> Estimate | None:
        """The tree's fidelity over the `counted` steps: at decisions, if it reads concepts. None with no such step."""
        if self.tree is None:
            return None
        counted = np.ones(len(episodes), bool) if counted is None else counted
        if isinstance(self.tree, ConceptTree):
            decisions = Decisions(self.subject.concepts, episodes)
            rows, agreed = decisions.rows, decisions.moves_of(self.tree) == decisions.moves
        else:
            rows, agreed = np.arange(len(episodes)), episodes.agreement(self.tree.act(States.of(episodes)))
        if not counted[rows].any():
            return None
        per_episode = partial(np.bincount, episodes.episode_of_row[rows][counted[rows]])
        return ratio_interval(per_episode(agreed[counted[rows]]), per_episode(), (min(agreed.min(), 0), 1))

    def _control(self, variant: PreparedVariant) -> PairedReturns | None:
        control, stage = variant.control, f"Playing the control of “{variant.name}”"
        if control is None:
            return None
        key = control.card.digest or id(control)
        if key not in self._usual_of_control:
            plain = PreparedVariant("", "", self.subject.env, self.subject.protocol, control=control)
            self._usual_of_control[key] = self._play(plain, control, stage).returns
        return self.subject.compared(self._play(variant, control, stage).returns, self._usual_of_control[key])

    def result(self, variant: PreparedVariant) -> VariantResult:
        played = self._play(variant, self.subject.agent, f"Playing the variant “{variant.name}”")
        found = VariantResult(
            name=variant.name,
            about=variant.about,
            agent=self.subject.compared(played.returns, self.usual.returns[: len(played.lengths)]),
            cut_short=np.count_nonzero(played.endings == Ending.CUT),
            fidelity=self.fidelity(played),
            control_share=min((self._control_steps or np.inf) / self.usual.lengths.mean(), 1),
        )
        # A control only tells a shortcut from a harder task, so a variant that does no harm is settled without it.
        return found.changed(control=self._control(variant)) if found.harms else found

    def after_detour(self, off_route: OffRoute) -> VariantResult:
        """The run's own detours, which were played from the same seeds."""
        episodes, usual = off_route.episodes, self.usual.returns[: len(off_route.episodes.lengths)]
        longest = max(len(detour.actions) for detour in off_route.plan.detours)
        return VariantResult(
            name="detour",
            about=f"Once in each episode, the agent is made to take up to {longest} random steps.",
            agent=self.subject.compared(episodes.returns[: len(usual)], usual),
            fidelity=self.fidelity(episodes, off_route.after_detour),
        )

    def results(self, variants: Sequence[PreparedVariant]) -> tuple[list[VariantResult], list[str]]:
        """The result of each variant, and a sentence for each in which the environment raised an error."""
        results, left_out = [], []
        for variant in variants:
            try:
                results.append(self.result(variant))
            except EnvironmentFault as fault:
                left_out.append(f"The variant “{variant.name}” could not be played. {fault}")
        return results, left_out
