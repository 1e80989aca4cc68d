"""Each memory address, checked against where the sprite's own colour lies on screen."""

import numpy as np
import pytest

from silver_core.agents import environments, episodes
from silver_core.concepts import variables
from silver_core.schema.settings import PlayProtocol


def replayed(spec, seed, actions):
    states = [
        (state.ram, state.picture())
        for state in episodes.replay(spec, PlayProtocol(), episodes.Recording(seed, actions))
    ]
    return np.array([ram for ram, _ in states]).astype(int), [picture for _, picture in states]


@pytest.fixture(scope="module")
def rows(pacman):
    """The game that shows the fruit for longest."""
    return pacman.held_out.rows(pacman.held_out.per_episode(pacman.held_out.ram[:, 11] > 0).argmax())


@pytest.fixture(scope="module")
def maze(pacman, rows):
    games = pacman.held_out
    return replayed(pacman.card.env, games.seeds[games.episode_of_row[rows.start]], games.executed[rows])


@pytest.fixture(scope="module")
def road():
    return replayed(environments.resolve("RoadRunner"), 0, np.random.default_rng(0).choice([4, 7, 9], 60).repeat(8))


def seen_beside_memory(game, colour, addresses, rows):
    """(x, y) on screen and in memory, for the frames that show the whole sprite."""
    places = [np.argwhere((picture[rows] == colour).all(axis=2)) for picture in game[1]]
    visible = [step for step, pixels in enumerate(places) if len(pixels) > 20]
    assert len(visible) > 15
    return np.array([np.median(places[step], axis=0)[::-1] for step in visible]), game[0][visible][:, addresses]


def follows(screen, memory):
    """The address moves pixel for pixel with the sprite."""
    offsets = screen - memory
    return np.ptp(memory) > 15 and np.mean(np.abs(offsets - np.median(offsets)) <= 5) > 0.8


@pytest.mark.parametrize(
    "colour, addresses",
    [
        ((210, 164, 74), [10, 16]),
        ((180, 122, 48), [6, 12]),
        ((84, 184, 153), [7, 13]),
        ((198, 89, 179), [8, 14]),
        ((200, 72, 72), [9, 15]),
        ((184, 50, 50), [11, 17]),
    ],
)
def test_ms_pacmans_sprites(maze, colour, addresses):
    screen, memory = seen_beside_memory(maze, colour, addresses, slice(170))
    assert follows(screen[:, 0], memory[:, 0]) and follows(screen[:, 1], memory[:, 1])


def test_ms_pacmans_heading_dots_and_lives(maze, pacman, rows):
    named = variables.GAMES["ms_pacman"](maze[0])
    for heading, axis, sign in (("up", "y", -1), ("down", "y", 1), ("left", "x", -1), ("right", "x", 1)):
        assert named[f"player faces {heading}"][1:][sign * np.diff(named[f"player {axis}"]) > 0].mean() > 0.75
    assert named["dots eaten"][-1] == pytest.approx((pacman.held_out.rewards[rows] == 10).sum(), abs=6)
    assert (named["spare lives"] + 1 == pacman.held_out.lives[rows]).mean() > 0.95


def test_road_runners_sprites(road):
    # The truck shares the coyote's colour.
    no_truck = road[0], [picture * (ram[42] == 0) for ram, picture in zip(*road, strict=True)]
    for frames, colour, addresses in ((road, (101, 111, 228), [80, 3]), (no_truck, (198, 108, 58), [81, 5])):
        screen, memory = seen_beside_memory(frames, colour, addresses, slice(90, 180))
        assert np.corrcoef(screen[:, 0], memory[:, 0])[0, 1] > 0.8 and follows(screen[:, 1], memory[:, 1])
    screen, memory = seen_beside_memory(road, (252, 224, 112), [42, 43], slice(105, 180))
    assert follows(screen[:, 0], memory[:, 0])
    assert all(np.ptp(screen[memory[:, 1] == lane, 1]) <= 4 for lane in set(memory[:, 1]))
