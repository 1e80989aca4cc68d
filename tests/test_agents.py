import ale_py
import numpy as np
import pytest
import torch

from silver_core import SilverError
from silver_core.agents import environments, episodes
from silver_core.agents.agent import Agent
from silver_core.agents.basis import align, unalign
from silver_core.agents.cached_policy import STEADY_BATCH, CachedPolicy
from silver_core.agents.networks import Frames
from silver_core.agents.play import episode_seeds, play, score
from silver_core.agents.tally import steps_so_far
from silver_core.concepts import States
from silver_core.files.workspace import PRETRAINED
from silver_core.schema.cards import readable_cards
from silver_core.schema.portraits import PORTRAIT, portraits
from silver_core.schema.settings import PlayProtocol

FLOORS = {
    "MsPacman": 1500,
    "RoadRunner": 12_000,
    "Pong": 10,
    "CartPole": 500,
    "MountainCar": -110,
    "Acrobot": -85,
    "LunarLander": 230,
    "ToyCar": 850,
}
SHIPPED = [f"{game}-{algo}" for game in ("mspacman", "roadrunner") for algo in ("ppo", "a2c", "dqn")]
SHIPPED += ["pong-dqn", "cartpole-ppo", "mountaincar-dqn", "acrobot-ppo", "lunarlander-ppo", "toycar-ppo-strong"]


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_agent_meets_its_floor_and_plays_as_its_card_says(name):
    agent = Agent.load(PRETRAINED / name)
    card, claimed = agent.card, agent.card.score
    assert (
        claimed.episodes == 100
        and claimed.protocol == PlayProtocol()
        and claimed.returns.mean >= FLOORS[card.env.title]
    )
    if card.env.pixels:
        assert claimed.live_features == 16 and max(claimed.action_shares) <= 0.6
    fresh = score(agent, n := 2 if card.env.pixels else 10, seed=1, protocol=PlayProtocol())
    spread = (claimed.returns.high - claimed.returns.mean) / 1.984 * 10
    assert abs(fresh.returns.mean - claimed.returns.mean) <= 4 * spread / np.sqrt(n)


@pytest.mark.parametrize("game", ["MsPacman", "RoadRunner"])
def test_frames_and_rewards_are_those_of_the_vector_emulator(game):
    spec, rng = environments.resolve(game), np.random.default_rng(0)
    ours, other = episodes.start(spec, PlayProtocol(sticky=0), 0), episodes.start(spec, PlayProtocol(), 1)
    ours._state = episodes.atari._console(*ours._cartridge)[
        1
    ]  # the vector emulator can start with no idle frames at all
    peer = ale_py.AtariVectorEnv(spec.rom, 1, noop_max=0, use_fire_reset=False, reward_clipping=False)
    peer.reset(seed=0)
    for step, action in enumerate(rng.integers(len(spec.action_names), size=300)):
        other.step(1)
        frames, rewards, *_ = peer.step(np.array([action]))
        assert ours.step(action) == rewards[0]
        assert step < 4 or (ours.observation == frames[0]).all()


@pytest.mark.parametrize("game", ["Pong", "Freeway", "AirRaid"])
def test_a_frame_is_its_whole_screen_shrunk(game):
    for state in episodes.replay(
        environments.resolve(game), PlayProtocol(), episodes.Recording(0, np.arange(150) // 7 % 3)
    ):
        assert (state.observation[-1] == episodes.shrink(state.screens[-1][0])).all()


def test_any_tile_shrinks_as_it_does_within_its_screen():
    rng = np.random.default_rng(0)
    for _ in range(50):
        before, noise = rng.integers(256, size=(2, 210, 160), dtype=np.uint8)
        after = np.where(rng.random(before.shape) < 0.005, noise, before)
        assert (episodes.shrink_changes(after, before, episodes.shrink(before)) == episodes.shrink(after)).all()


def test_a_network_is_asked_once_about_each_observation_and_answers_as_before():
    agent, asked = Agent.load(PRETRAINED / "mspacman-dqn"), []

    def respond(states):
        asked.append(len(states.observations))
        return agent.policy.respond(states)

    frames = episodes.sample_states(agent.card.env, 120).observations[-8:]
    remembering = CachedPolicy(respond)
    for rows in ([0, 1, 0, 1, 1], [1, 0, 0, 1], [1, 0], [7, 1, 2, 3, 2, 6, 5, 4]):
        np.testing.assert_allclose(
            remembering(States(observations=frames[rows])).outputs, agent.observe(frames[rows]).outputs, atol=1e-4
        )
    assert asked == [STEADY_BATCH, 2, 6]


def test_a_game_replays_from_its_seed_and_actions(pacman):
    played, agent = pacman.held_out, Agent.load(pacman.folder / "agent")
    rows = played.rows(1)
    states = [
        (s.observation, s.ram)
        for s in episodes.replay(agent.card.env, PlayProtocol(), episodes.Recording.of(played, 1))
    ]
    assert (np.array([ram for _, ram in states]) == played.ram[rows]).all()
    np.testing.assert_allclose(agent.observe(states[-1][0][None])[0][0], played.features[rows][-1], atol=1e-2)


def test_any_number_of_workers_plays_the_same_games(pacman, all_cores):
    """The shared run was made on one core."""
    before = steps_so_far()
    again = play(Agent.load(pacman.folder / "agent"), pacman.held_out.seeds, PlayProtocol())
    assert (again.features == pacman.held_out.features).all()
    steps = steps_so_far().since(before)
    assert steps.played == len(again) and again.distinct_states <= steps.answered


def test_an_agent_stored_without_a_picture_borrows_that_of_its_environment(workspace):
    Agent.load(PRETRAINED / "pong-dqn").save(workspace.place("agent", "older"))
    cards = readable_cards(workspace)[0]
    pictures = portraits(workspace, cards)
    assert pictures["older"] == (PRETRAINED / "pong-dqn" / PORTRAIT).read_bytes()
    assert {card.env.title for card in cards if card.name not in pictures} == {"ToyCar"}


def test_purposes_have_seeds_of_their_own():
    assert episode_seeds(0, "collect", 500)[:3] == episode_seeds(0, "collect", 3)
    assert not set(episode_seeds(0, "collect", 500)) & {
        *episode_seeds(0, "evaluate", 500),
        *episode_seeds(1, "collect", 500),
    }


def test_the_first_convolution_is_natures():
    layer, frames = Frames(), torch.randint(256, (3, 4, 84, 84), dtype=torch.uint8)
    expected = torch.nn.functional.conv2d(frames / 255, layer.weight, layer.bias, stride=4)
    torch.testing.assert_close(layer(frames), expected, atol=1e-5, rtol=1e-4)


def test_alignment_whitens_and_orders_the_features_and_keeps_the_outputs(pacman):
    raw = unalign(Agent.load(pacman.folder / "agent").network)
    wandering = episodes.Recording(0, np.arange(300) // 9 % 9)
    frames = torch.from_numpy(
        np.array([s.observation for s in episodes.replay(pacman.card.env, PlayProtocol(), wandering)])
    )
    features, outputs = raw(frames)
    aligned = align(raw, features.numpy())
    new_features, new_outputs = aligned(frames)
    torch.testing.assert_close(new_outputs, outputs, atol=1e-3, rtol=1e-4)
    np.testing.assert_allclose(np.cov(new_features.numpy().T), np.eye(16), atol=0.02)
    weight = aligned.head[0].weight
    assert ((weight - weight.mean(dim=0)).norm(dim=0)[:9].diff() < 0).all()


@pytest.mark.parametrize("typed", ["MsPacman", "ms_pacman", "ALE/MsPacman-v5", "MsPacmanNoFrameskip-v4"])
def test_a_game_by_any_of_its_names(typed):
    assert environments.resolve(typed).id == "ALE/MsPacman-v5"


@pytest.mark.parametrize(
    "typed, message",
    [
        ("Cartpol", "CartPole"),
        ("this:CartPole-v1", "silver trust this"),
        ("Combat", "single-player"),
    ],
)
def test_an_unfit_environment_is_refused(typed, message):
    with pytest.raises(SilverError, match=message):
        environments.resolve(typed)


def test_the_toy_car_follows_its_equations():
    env = environments.make(environments.resolve("ToyCar-v0")).env
    (x, v), _ = env.reset(seed=0)
    steps = [env.step(np.array([2.0])) for _ in range(1000)]
    assert steps[9][0] == pytest.approx([x + 2 * v + 2, v + 2], rel=1e-5)
    assert steps[9][1] == pytest.approx(1 - 0.01 * (100 - steps[9][0][0]) - 0.001, abs=1e-6)
    assert steps[-1][0][1] == 100 and [step[3] for step in steps[-2:]] == [False, True]
    assert steps[-1][1] == pytest.approx(1 - 0.01 * (steps[-1][0][0] - 100) - 0.011, abs=1e-3)


def test_a_game_that_stands_still_ends():
    game, steps = episodes.start(environments.resolve("Breakout"), PlayProtocol(), 0), 0
    while not game.over and steps < 1000:
        steps += 1 + int(game.step(0))
    assert episodes.STALLED_STEPS <= steps < 1000 and game.lives == 5
