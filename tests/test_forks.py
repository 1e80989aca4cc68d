"""Replays are checked against their recordings, and forks carry the environment, the policy's state and its draws."""

from dataclasses import dataclass, replace

import gymnasium as gym
import numpy as np
import pytest

from silver_core import wrap_policy
from silver_core.agents import environments, episodes
from silver_core.agents.agent import Agent
from silver_core.agents.episodes import Recording, ReplayError
from silver_core.agents.forks import forks
from silver_core.agents.pictures import revisit
from silver_core.agents.play import EpisodeRequest, play, play_requests
from silver_core.agents.policies.base import Policy, PolicyStep, Response
from silver_core.agents.snapshots import Snapshot, UncopyableError
from silver_core.files.workspace import PRETRAINED
from silver_core.schema.settings import PlayProtocol
from tests.own_code import Careless, seek

PROTOCOL = PlayProtocol()


@dataclass(frozen=True)
class Averaging(Policy):
    """Leans by a running average of the pole's motion, which it keeps in place."""

    KIND = FILE = "averaging"
    recurrent = True

    def initial_state(self):
        return np.zeros(1, np.float32)

    def step(self, states, policy_states, noise=None):
        for state, observation in zip(policy_states, states.observations, strict=True):
            state += 0.5 * (observation[2] + observation[3] - state)
        return PolicyStep(Response(states.observations, 20 * np.array(policy_states) * [-1, 1]), policy_states)

    def respond(self, states):
        return self.step(states, [self.initial_state() for _ in range(len(states))]).response

    to_bytes = from_bytes = None


def recurrent_sampler():
    return Agent(Agent.load(PRETRAINED / "cartpole-ppo").card.changed(sampling="logits"), Averaging())


def random_recording(spec, steps):
    rng, episode = np.random.default_rng(0), episodes.start(spec, PROTOCOL, 3)
    played = []
    while len(played) < steps and not episode.over:
        action = environments.random_action(spec, rng)
        played.append((action, episode.fingerprint, np.float32(episode.step(action))))
    return Recording(3, *map(np.array, zip(*played, strict=True)))


@pytest.mark.parametrize("name", ["CartPole", "Taxi", "LunarLander", "Hopper", "Pong"])
def test_a_fork_plays_on_as_the_episode_did_and_leaves_it_alone(name):
    spec = environments.resolve(name)
    recording = random_recording(spec, 40)
    for episode in episodes.replay(spec, PROTOCOL, recording, pictures=False):
        if episode.steps == 6:
            episode.fork().step(recording.actions[0])
            twin, rest = episode.fork(), recording.actions[6:-1]
            assert [(twin.step(action), twin.fingerprint)[1] for action in rest] == recording.fingerprints[7:].tolist()


def test_a_snapshot_keeps_the_state_that_deepcopy_loses_or_refuses():
    hopper = gym.make("Hopper-v5")
    hopper.reset(seed=0)
    hopper.step(np.ones(3, np.float32))
    assert (Snapshot.of(hopper).restore().unwrapped.data.qpos == hopper.unwrapped.data.qpos).all()
    with pytest.raises(UncopyableError):
        Snapshot.of(gym.make("LunarLander-v3"))


def test_a_fork_with_another_seed_meets_other_chance():
    episode = episodes.start(environments.resolve("FrozenLake8x8"), PROTOCOL, 0)

    def path(twin):
        return [(twin.step(np.array(2)), twin.fingerprint) for _ in range(12) if not twin.over]

    assert path(episode.fork(1)) == path(episode.fork(1)) != path(episode.fork()) == path(episode)


def test_state_and_draws_belong_to_their_episode_and_go_with_a_fork():
    agent = recurrent_sampler()
    together, alone = play(agent, [4, 5, 6], PROTOCOL), play(agent, [5], PROTOCOL)
    assert (together.outputs[together.rows(1)] == alone.outputs).all()
    assert (together.executed[together.rows(1)] == alone.actions).all()
    (fork,) = forks(agent, PROTOCOL, Recording.of(together, 1), [9])
    matches = [EpisodeRequest(None, seed, origin=fork, most_steps=30) for seed in (5, 5, 77)]
    same, again, fresh = play_requests(agent, matches, PROTOCOL)
    assert (same.outputs == alone.outputs[9:39]).all() and (again.executed == alone.executed[9:39]).all()
    assert (fresh.outputs[0] == same.outputs[0]).all() and fresh.executed.tolist() != same.executed.tolist()


def test_actions_are_sampled_as_often_as_the_policy_says():
    agent = recurrent_sampler()
    played = play(agent, range(12), PROTOCOL)
    chance = 1 / (1 + np.exp(-np.abs(played.outputs[:, 1] - played.outputs[:, 0])))
    greedy = played.actions == played.outputs.argmax(axis=1)
    assert chance.mean() < 0.95
    assert abs(greedy.sum() - chance.sum()) < 3 * np.sqrt((chance * (1 - chance)).sum())


def test_an_override_changes_what_is_done_and_not_what_the_agent_chose():
    agent = Agent.load(PRETRAINED / "cartpole-ppo")

    def push_right(episode, seed):
        return lambda step, action: 1 if step >= 5 else action

    (pushed,) = play_requests(agent, [EpisodeRequest(None, 0, override=push_right)], PROTOCOL)
    assert (pushed.executed[:5] == pushed.actions[:5]).all() and pushed.executed[5:].all() and not pushed.actions[-1]


@pytest.mark.parametrize("part, what", [("fingerprints", "observation"), ("rewards", "reward")])
def test_a_replay_that_departs_is_named_and_not_drawn(part, what):
    agent = wrap_policy(lambda observation: int(observation[2] > 0), "CartPole-v1")
    spec, played = agent.card.env, play(agent, [0], PROTOCOL)
    episodes.check_replay(spec, PROTOCOL, played, [0])
    wrong = replace(played, **{part: getattr(played, part) + (np.arange(len(played)) == 7)})
    with pytest.raises(ReplayError, match=f"another {what} at step 7"):
        episodes.check_replay(spec, PROTOCOL, wrong, [0])
    assert [row for row, _, _ in revisit(spec, PROTOCOL, wrong, [3, 12])] == [3]


def test_an_environment_that_never_repeats_says_why_it_has_no_forks():
    agent = wrap_policy(seek, gym.wrappers.TimeLimit(Careless(1000), 5))
    with pytest.raises(ReplayError, match="differently from the same seed"):
        next(forks(agent, PROTOCOL, Recording.of(play(agent, [0], PROTOCOL), 0), [2]))
