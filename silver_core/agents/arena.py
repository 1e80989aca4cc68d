"""One worker's share of the episodes, stepped together so that a policy sees them all at once."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from silver_core.agents import episodes
from silver_core.agents.agent import Agent, Decision
from silver_core.agents.cached_policy import CachedPolicy
from silver_core.agents.networks import one_thread
from silver_core.agents.policies.base import PolicyState, Response
from silver_core.agents.requests import EpisodeRequest
from silver_core.agents.sampling import Draw
from silver_core.agents.under_way import Label, Shown, UnderWay, states_of, without_pictures
from silver_core.concepts import States
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol
from silver_core.surrogates import ConceptTree
from silver_core.surrogates.base import act_side_by_side
from silver_core.surrogates.concept_tree import PASS

BATCH = 32
OWN_BATCH = 8
"""A researcher's environment may be heavy, or hold a window, so fewer are open at once."""
MOST_WAITING = 256
"""States that wait for a label. Finding the decisions among them costs as much for one as for all."""


class _Waiting(NamedTuple):
    """A state whose step was taken without the agent, and which it is still to label."""

    owner: UnderWay
    step: int
    shown: Shown
    draw: Draw


class _Arena:
    def __init__(self, agent: Agent, spec: EnvSpec, protocol: PlayProtocol) -> None:
        self._agent, self._spec, self._protocol = agent, spec, protocol
        policy = agent.policy
        cached = spec.standard_atari and policy.READS_OBSERVATION_ALONE
        self._respond: Callable[[States], Response] = CachedPolicy(policy.respond) if cached else policy.respond
        self._recurrent = policy.recurrent
        self._waiting: list[_Waiting] = []

    def _plays_alone(self, request: EpisodeRequest) -> bool:
        player = request.player
        if player is None or player.needs_network or self._spec.several_controls:
            return False
        if isinstance(player, ConceptTree) and player.asks_the_agent:
            return False
        # A recurrent agent must see every step. A vector observation is stored only as the agent's features.
        return not request.labelling.share or (self._spec.pixels and not self._recurrent)

    def _start(self, number: int, request: EpisodeRequest, last: UnderWay | None) -> UnderWay:
        policy, alone = self._agent.policy, self._plays_alone(request)
        remembers = self._recurrent and not alone
        if origin := request.origin:
            episode = origin.episode.fork(None if request.seed == origin.episode.seed else request.seed)
            state = policy.copy_state(origin.policy_state) if remembers else None
            return UnderWay(number, request, episode, state, origin.previous_ram, alone)
        # Each player meets an environment that carries over from its first episode on, as in a loop of its own.
        follows = last and last.request.player is request.player and last.request.alteration is request.alteration
        after = last.episode if last and follows and not last.request.origin else None
        episode = episodes.start(self._spec, self._protocol, request.seed, after=after)
        started = UnderWay(number, request, episode, policy.initial_state() if remembers else None, None, alone)
        if request.opening and not self._recurrent:
            started.follow(request.opening)
        return started

    def _decide(self, shown: list[Shown], policy_states: Sequence[PolicyState], draws: Sequence[Draw]) -> Decision:
        if self._recurrent or self._agent.card.sampling:
            return self._agent.decide(states_of(shown), policy_states, draws)
        return Decision.greedy(self._spec, self._respond(states_of(shown)), policy_states)

    def _readable(self, shown: list[Shown]) -> States:
        return without_pictures(shown) if self._spec.pixels else states_of(shown)

    def _step_with_agent(self, running: list[UnderWay]) -> None:
        shown = [each.look() for each in running]
        decision = self._decide(shown, [each.policy_state for each in running], [each.draw for each in running])
        actions, players = decision.actions.copy(), [each.request.player for each in running]
        if any(players):
            for rows, acts in act_side_by_side(players, replace(self._readable(shown), features=decision.features)):
                if acts.ndim == 1:  # rules over the agent may leave a state to it
                    rows, acts = rows[acts != PASS], acts[acts != PASS]
                actions[rows] = self._spec.carried_out(acts, decision.outputs[rows])
        for row, each in enumerate(running):
            if self._agent.card.stores_observations:
                each.observations.append(shown[row].observation.copy())
            each.labels[len(each.steps)] = Label.of(decision, row)
            each.policy_state = decision.policy_states[row]
            each.step(actions[row])

    def _step_alone(self, running: list[UnderWay]) -> None:
        shown = [each.look() for each in running]
        for each, state in zip(running, shown, strict=True):
            if each.is_sampled():  # a wrapper may write its next observation into the same array
                kept = state._replace(observation=state.observation.copy())
                self._waiting.append(_Waiting(each, len(each.steps), kept, each.draw))
        for rows, acts in act_side_by_side([each.request.player for each in running], self._readable(shown)):
            actions = self._spec.carried_out(acts).astype(np.float32 if self._spec.continuous else np.int64)
            for row, action in zip(rows, actions, strict=True):
                running[row].step(action)

    def _wanted(self, waiting: list[_Waiting]) -> list[_Waiting]:
        """Those that are to be labelled, once each player that asks for it has picked out its decisions."""
        wanted = np.ones(len(waiting), bool)
        choosers = [
            each.owner.request.player if each.owner.request.labelling.decisions_only else None for each in waiting
        ]
        for player in {id(player): player for player in choosers if player}.values():
            rows = np.flatnonzero([other is player for other in choosers])
            wanted[rows] = player.decides(self._readable([waiting[row].shown for row in rows]))
        return [waiting[row] for row in np.flatnonzero(wanted)]

    def _label_waiting(self) -> None:
        wanted, self._waiting = self._wanted(self._waiting), []
        for start in range(0, len(wanted), BATCH):
            batch = wanted[start : start + BATCH]
            decision = self._decide([each.shown for each in batch], [None] * len(batch), [each.draw for each in batch])
            for row, each in enumerate(batch):
                each.owner.labels[each.step] = Label.of(decision, row)

    def _step(self, running: list[UnderWay]) -> None:
        going = [each for each in running if not each.over]  # an opening may have taken all of an episode
        if with_agent := [each for each in going if not each.alone]:
            self._step_with_agent(with_agent)
        if alone := [each for each in going if each.alone]:
            self._step_alone(alone)
        if len(self._waiting) >= MOST_WAITING or any(each.over for each in alone):
            self._label_waiting()

    def _batch(self, requests: Sequence[EpisodeRequest]) -> int:
        spec, batched = self._spec, self._agent.policy.gains_from_batches
        one_by_one = spec.pixels and not batched and not any(request.player for request in requests)
        if one_by_one or not spec.independent:
            return 1
        return OWN_BATCH if spec.runs_own_code or spec.preprocessing else BATCH

    def play(self, requests: Sequence[EpisodeRequest]) -> list[Rollouts]:
        waiting = deque(enumerate(requests))
        running: list[UnderWay] = []
        finished: list[list[Rollouts]] = [[] for _ in requests]
        last, batch = None, self._batch(requests)
        while waiting or running:
            while waiting and len(running) < batch:
                running.append(self._start(*waiting.popleft(), last))
            self._step(running)
            over, running = [each for each in running if each.over], [each for each in running if not each.over]
            for last in over:
                played = last.rollout(self._agent.card)
                finished[last.number].append(played)
                running += filter(None, [last.branch(played)])
                if self._spec.independent:
                    last.episode.close()
        return [Rollouts.join(parts) for parts in finished]


def forks_cheaply(agent: Agent) -> bool:
    """Whether its episodes can be forked as they go, many times over and with no memory of its own to copy."""
    return agent.card.env.standard_atari and not agent.policy.recurrent


def play_together(
    agent: Agent, spec: EnvSpec, protocol: PlayProtocol, requests: Sequence[EpisodeRequest]
) -> list[Rollouts]:
    """Play the requests in this process, in the environment `spec`, and return their steps in the same order."""
    with one_thread():
        return _Arena(agent, spec, protocol).play(requests)
