"""Environments as people write them play as they do in a plain loop, are closed, and are never drawn falsely."""

import os
import random
from typing import ClassVar

import gymnasium as gym
import numpy as np
import pytest

from silver_core import SilverError, make_run, make_study, wrap_policy
from silver_core.agents import environments
from silver_core.agents.episodes import Recording
from silver_core.agents.forks import forks
from silver_core.agents.pictures import footage, revisit
from silver_core.agents.play import EpisodeRequest, play, play_requests
from silver_core.agents.video_clips import opening
from silver_core.schema.arrays import Evaluation
from silver_core.schema.settings import PlayProtocol
from silver_core.study.design.materials import Materials
from tests.support import SMALL

pytestmark = [pytest.mark.usefixtures("workspace"), pytest.mark.filterwarnings("ignore")]
PROTOCOL, SEEDS = PlayProtocol(), range(10)


class Drift(gym.Env):
    """A dot that drifts along a line, drawn where it is."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": 15}
    observation_space = gym.spaces.Box(-99, 99, (1,))
    action_space = gym.spaces.Discrete(2)
    made = closed = 0
    length = 30

    def __init__(self, render_mode=None):
        self.render_mode, self.episodes = render_mode, 0
        Drift.made += 1

    def origin(self, seed):
        return int(self.np_random.integers(-9, 10))

    def push(self):
        return int(self.np_random.integers(-2, 3))

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.place, self.steps, self.episodes = self.origin(seed), 0, self.episodes + 1
        return np.float32([self.place]), {}

    def step(self, action):
        self.steps += 1
        self.place = int(np.clip(self.place + 2 * action - 1 + self.push(), -99, 99))
        return np.float32([self.place]), -abs(self.place), False, self.steps == self.length, {}

    def render(self):
        return np.tile(255 * (np.arange(200) == self.place + 100)[:, None], (4, 1, 3))

    def close(self):
        Drift.closed += 1


class SeedsNumpy(Drift):
    def origin(self, seed):
        np.random.seed(seed)  # noqa: NPY002
        return 0

    def push(self):
        return round(2 * np.random.normal())  # noqa: NPY002


class SeedsPythonLate(Drift):
    def origin(self, seed):
        random.seed(seed)
        return 0

    def push(self):
        return random.randint(-20, 20) if self.steps == 25 else 0


class NextDay(Drift):
    def origin(self, seed):
        return [0, 40, -40][self.episodes % 3]


class SharesItsPlace(Drift):
    place = property(lambda self: SharesItsPlace.shared, lambda self, value: setattr(SharesItsPlace, "shared", value))


class MisstatesItsSpace(Drift):
    observation_space = gym.spaces.Box(0, 255, (1,), np.uint8)


class TakesNoRenderMode(Drift):
    def __init__(self):
        super().__init__()


class KeepsItsPlaceInAClosure(Drift):
    place = property(lambda self: self.read(), lambda self, value: self.write(value))

    def __init__(self, render_mode=None):
        super().__init__(render_mode)
        held = [0]
        self.read, self.write = lambda: held[0], lambda value: held.__setitem__(0, value)


class UnseededAfterAnyProbe(Drift):
    length = 200

    def push(self):
        return 10 + os.urandom(1)[0] / 4 if self.steps >= 150 and self.steps % 10 == 0 else 0


class OldStep(Drift):
    def step(self, action):
        return (*super().step(action)[:3], {})


class OldReset(Drift):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=seed)[0]


class OldSeed(Drift):
    def reset(self):
        return super().reset()


def centre(observation):
    return int(observation[0] < 0)


@pytest.fixture
def agent_on(monkeypatch):
    def make(kind):
        env_id = f"{kind.__name__}-v0"
        monkeypatch.setitem(gym.registry, env_id, gym.envs.registration.EnvSpec(env_id, kind, max_episode_steps=500))
        return wrap_policy(centre, env_id)

    return make


def plain_loop(kind):
    env, returns = kind(), []
    for seed in SEEDS:
        (observation, _), total, over = env.reset(seed=seed), 0, False
        while not over:
            observation, reward, _, over, _ = env.step(centre(observation))
            total += reward
        returns.append(total)
    return returns


def places_drawn(agent, played, rows):
    return {row: picture[0, :, 0].argmax() - 100 for row, picture, _ in revisit(agent.card.env, PROTOCOL, played, rows)}


@pytest.mark.parametrize("kind", [Drift, SeedsNumpy, SeedsPythonLate, NextDay, MisstatesItsSpace, TakesNoRenderMode])
def test_it_scores_as_in_a_plain_loop_and_is_drawn_and_forked_where_it_was(agent_on, kind):
    agent = agent_on(kind)
    played = play(agent, SEEDS, PROTOCOL)
    assert played.returns.tolist() == plain_loop(kind)
    assert places_drawn(agent, played, range(120)) == dict(enumerate(played.features[:120, 0]))
    (fork,) = forks(agent, PROTOCOL, Recording.of(played, 2), [20])
    (rest,) = play_requests(agent, [EpisodeRequest(None, 2, origin=fork)], PROTOCOL)
    assert rest.rewards.tolist() == played.rewards[played.rows(2)][20:].tolist()


def test_instances_that_share_their_state_are_played_in_turn(agent_on):
    assert play(agent_on(SharesItsPlace), SEEDS, PROTOCOL).returns.tolist() == plain_loop(SharesItsPlace)


def test_what_a_copy_would_share_is_forked_by_replay(agent_on):
    agent = agent_on(KeepsItsPlaceInAClosure)
    played = play(agent, [0], PROTOCOL)
    early, late = forks(agent, PROTOCOL, Recording.of(played, 0), [5, 15])
    rests = play_requests(
        agent, [EpisodeRequest(None, 0, origin=early), EpisodeRequest(None, 0, origin=late)], PROTOCOL
    )
    assert [rest.rewards.tolist() for rest in rests] == [played.rewards[5:].tolist(), played.rewards[15:].tolist()]


def test_chance_that_no_probe_meets_ends_the_pictures(agent_on):
    agent = agent_on(UnseededAfterAnyProbe)
    played = play(agent, [0], PROTOCOL)
    drawn = places_drawn(agent, played, range(200))
    assert 150 <= len(drawn) < 200 and drawn == dict(enumerate(played.features[: len(drawn), 0]))
    assert 150 <= len(list(footage(agent.card.env, PROTOCOL, Evaluation.of(played), 60))) < 200
    clip = opening(agent.card.env, PROTOCOL, Recording.of(played, 0), 60)
    assert 148 <= len(clip.frames) < 200 and not clip.note


@pytest.mark.slow
def test_a_study_that_cannot_draw_every_state_draws_none(agent_on, workspace):
    make_run(agent_on(UnseededAfterAnyProbe), "drift", **SMALL)
    make_study("drift", "drift", surrogate="refined-tree", trials=2)
    assert not Materials.load(workspace.find("study", "drift") / "materials.json").has_pictures


def test_the_researchers_own_generators_are_left_as_they_were(agent_on):
    agent, before = agent_on(SeedsPythonLate), random.getstate()
    play(agent, SEEDS, PROTOCOL)
    assert random.getstate() == before


def test_instances_are_reused_and_closed(agent_on):
    environments.close_unused()
    Drift.made = Drift.closed = 0
    agent = agent_on(Drift)
    for _ in range(3):
        play(agent, range(40), PROTOCOL)
    environments.close_unused()
    assert Drift.closed >= Drift.made and Drift.made <= 12


@pytest.mark.parametrize("kind, what", [(OldStep, "four values"), (OldReset, "no info"), (OldSeed, "takes no seed")])
def test_the_old_gym_api_is_named(agent_on, kind, what):
    with pytest.raises(SilverError, match=f"old Gym API.*{what}.*Shimmy"):
        play(agent_on(kind), [0], PROTOCOL)
