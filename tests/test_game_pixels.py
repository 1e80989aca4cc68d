"""The concepts of Pong, Breakout, Freeway and Road Runner, checked against the screen and the joystick."""

from dataclasses import dataclass
from functools import cache

import ale_py
import numpy as np
import pytest

from silver_core.agents import environments
from silver_core.concepts import States
from silver_core.concepts.games import GAMES, pong, road_runner_screen

BIRD_BLUES = [(84, 92, 214), (101, 111, 228), (66, 72, 200)]


@dataclass
class Played:
    concepts: object
    states: States
    pictures: np.ndarray
    answers: np.ndarray
    """(steps, actions, 128): the memory after each action, at every tenth step."""

    def sprites(self, kind):
        for step in np.flatnonzero(self.concepts.live(self.states)):
            for sprite in self.concepts.sprites(self.states.ram[step]):
                if sprite.kind == kind:
                    yield step, sprite

    def value(self, name):
        return self.concepts.read(self.states, [name])[:, 0]


def step(emulator, action):
    for _ in range(4):
        emulator.act(ale_py.Action[action])
    return emulator.getRAM()


@cache
def played(rom, level=0, steps=450):
    """The game's first habit plays, with some random moves. Later levels are reached by setting their number."""
    concepts, emulator, rng = GAMES[rom], environments.load_emulator(rom), np.random.default_rng(0)
    emulator.reset_game()
    rams, pictures, answers = [step(emulator, "NOOP")], [], []
    for count in range(steps):
        if level and count >= 5:
            emulator.setRAM(road_runner_screen.LEVEL, level)
            emulator.setRAM(68, rams[5][68])  # its lives
            emulator.setRAM(road_runner_screen.COYOTE_X, 140)
        now = States(np.array(rams[-1:]), np.array(rams[-2:][:1]))
        move = next(iter(concepts.habits(now).values()))
        action = concepts.actions[concepts.actions_for(move)[0]]
        if level == 1 and concepts.read(now, ["distance to the next crack"]).item() < 20:
            action = "LEFTFIRE"
        rams.append(step(emulator, rng.choice(concepts.actions) if rng.random() < 0.1 and not level else action))
        pictures.append(emulator.getScreenRGB())
        if count % 10 == 0:
            saved = emulator.cloneState()
            for action in concepts.actions:
                answers.append(step(emulator, action))
                emulator.restoreState(saved)
    states = States(np.array(rams[1:]), np.array(rams[:-1]))
    return Played(concepts, states, np.array(pictures), np.reshape(answers, (-1, len(concepts.actions), 128)))


def shows(picture, colours):
    return np.any([(picture == colour).all(axis=-1) for colour in colours], axis=0)


def holds_its_object(picture, sprite):
    """Its colour is in the box, and none of it lies just outside."""
    coloured = shows(picture, BIRD_BLUES if sprite.colour in (None, BIRD_BLUES[0]) else [sprite.colour])
    rows, columns = sprite.box
    around = coloured[max(rows.start - 2, 0) : rows.stop + 2, max(columns.start - 2, 0) : columns.stop + 2]
    return coloured[sprite.box].sum() == around.sum() > 0


@pytest.mark.parametrize(
    "rom, level, kind",
    [
        *(("pong", 0, kind) for kind in ("player", "the opponent", "the ball")),
        *(("breakout", 0, kind) for kind in ("player", "the ball")),
        *(("freeway", 0, kind) for kind in ("player", "cars")),
        *(("road_runner", 0, kind) for kind in ("player", "the coyote", "trucks", "seeds")),
        *(("road_runner", 1, kind) for kind in ("player", "the coyote", "seeds", "mines")),
        *(("road_runner", 2, kind) for kind in ("player", "seeds", "mines")),
    ],
)
def test_each_box_holds_its_object(rom, level, kind):
    game = played(rom, level)
    held = [holds_its_object(game.pictures[step], sprite) for step, sprite in game.sprites(kind)]
    # Objects of one colour sometimes touch, and some pass behind the border or the bricks.
    assert len(held) > 30 and np.mean(held) > 0.75


def test_breakouts_bricks_are_those_on_screen():
    game = played("breakout")
    on_screen = game.pictures[:, 57:93, 8:152].any(axis=-1).reshape(-1, 6, 6, 18, 8).all(axis=(2, 4))
    left = game.value("bricks left")
    assert left[-1] < 104 and (left == on_screen.sum(axis=(1, 2))).mean() > 0.95
    bricks = [sprite for sprite in game.concepts.sprites(game.states.ram[-1]) if sprite.kind == "bricks"]
    assert all((game.pictures[-1][brick.box] == brick.colour).all() for brick in bricks)
    fewer = game.concepts.without(game.states.ram[-1], bricks[3:8])
    assert [sprite for sprite in game.concepts.sprites(fewer) if sprite.kind == "bricks"] == bricks[:3] + bricks[8:]


@pytest.mark.parametrize(
    "rom, distance, aim, place, coming",
    [
        ("pong", "distance to the ball", "ball's aim from the paddle", "paddle's height", "the ball is coming"),
        (
            "breakout",
            "ball's height over the paddle",
            "ball's aim from the paddle",
            "paddle's place",
            "the ball is falling",
        ),
    ],
)
def test_the_balls_aim_is_where_it_arrives(rom, distance, aim, place, coming):
    game = played(rom)
    arrival = game.value(aim) + game.value(place)
    approaching = game.value(coming) > 0
    near = np.flatnonzero(approaching & (game.value(distance) < 14))
    errors = [arrival[step] - arrival[step - 6] for step in near if approaching[step - 8 : step].all()]
    assert len(errors) > 4 and np.median(np.abs(errors)) < 5


def test_pongs_time_to_spare_is_the_balls_flight_less_the_paddles():
    game = played("pong")
    up, down = (game.value(f"time to spare for a sweep {way}") for way in ("up", "down"))
    coming, distance = game.value("the ball is coming") > 0, game.value("distance to the ball")
    assert (up[~coming] == pong.PLENTY_OF_STEPS).all()
    steps = np.flatnonzero((up < pong.PLENTY_OF_STEPS) & (distance > 20) & (distance < 60))[:-15]
    arrived = ~coming | (distance == 0)
    flights = [arrived[start:].argmax() for start in steps]
    assert len(steps) > 20 and np.median(np.abs((up + down)[steps] / 2 - flights)) < 1
    below = game.value("ball's aim from the paddle")[steps] > 25
    assert below.any() and (down < up)[steps][below].all()

    emulator = environments.load_emulator("pong")
    emulator.reset_game()
    heights = [int(step(emulator, action)[pong.PADDLE_Y]) for action in ["RIGHT"] * 30 + ["LEFT"] * 8]
    assert np.diff(heights).max() == pytest.approx(pong.PADDLE_SPEED, abs=2)


def test_a_car_reaches_the_chickens_path_when_its_time_runs_out():
    game = played("freeway")
    lane, seconds = game.value("lane").astype(int), game.value("time to the car in the lane above")
    checked = np.flatnonzero((lane < 10) & (seconds > 0.2) & (seconds < 2))[:-30]
    for step in checked:
        car = game.concepts.sprites(game.states.ram[step])[1 + lane[step]]
        in_path = shows(game.pictures[step:, car.box[0], 44:51], [car.colour]).any(axis=(1, 2))
        assert in_path.argmax() / 15 == pytest.approx(seconds[step], abs=0.25)
    assert len(checked) > 30


def test_the_next_crack_is_on_screen_where_it_is_said_to_be():
    game = played("road_runner", 1)
    distance = game.value("distance to the next crack").astype(int)
    steps = np.flatnonzero((distance > 15) & (distance < 50) & game.concepts.live(game.states))
    places = game.states.ram[steps, road_runner_screen.PLAYER_X] - distance[steps]
    assert len(steps) > 20 and game.pictures[steps, 140, places - 1].any(axis=-1).mean() > 0.9


@pytest.mark.parametrize(
    "rom, level, addresses",
    [("pong", 0, [51]), ("breakout", 0, [72, 101]), ("freeway", 0, [14]), ("road_runner", 0, [80, 3, 89])],
)
def test_actions_that_make_one_move_do_the_same_and_other_moves_differ(rom, level, addresses):
    game = played(rom, level)
    states = game.states[::10]
    alike, unlike = [], []
    for row in np.flatnonzero(game.concepts.decisions(states)):
        actions = np.arange(len(game.concepts.actions))
        if rom == "road_runner":
            actions = actions[["FIRE" not in name for name in game.concepts.actions]]  # its hops are no moves
        moves = game.concepts.moves_made(states[[row] * len(actions)], actions)
        after = game.answers[row, actions][:, addresses]
        same_effect = (after[:, None] == after).all(axis=-1)
        alike += same_effect[moves[:, None] == moves].tolist()
        unlike += same_effect[moves[:, None] != moves].tolist()
    assert np.mean(alike) > 0.98 and np.mean(unlike) < 0.3


@pytest.mark.parametrize("rom, addresses", [("freeway", [14]), ("road_runner", [80, 3])])
def test_a_decision_is_a_step_at_which_the_joystick_has_an_effect(rom, addresses):
    game = played(rom)
    responds = np.ptp(game.answers[:, :, addresses], axis=1).any(axis=1)
    assert not responds.all() and (responds == game.concepts.decisions(game.states[::10])).mean() > 0.85
