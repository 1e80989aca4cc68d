"""Road Runner. The bird runs to the left, so what is ahead of it lies to its left."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from silver_core.concepts.game import Concepts, Move, Sprite
from silver_core.concepts.games import road_runner_screen as screen
from silver_core.concepts.games.offsets import UP_DOWN, flag, offset_column, only_if
from silver_core.concepts.inputs import Column, Cut, StandIn, States

FAR = 100
"""The distance, in pixels, that stands in for something that is further off, or not on the road ahead."""
SAME_LANE, TRUCK_LANE_REACH = 7, 12
_CAN_JUMP = "the road has cracks to jump"
_PLACE = "place across the road"
_SEED, _TRUCK, _COYOTE = "a seed lies ahead", "a truck is coming", "the coyote is in sight"
_MINE, _CRACK = "a mine lies ahead in its lane", "a crack lies ahead"
_TOP_TRUCK, _BOTTOM_TRUCK = "a truck is in the top lanes", "a truck is in the bottom lanes"
_TRUCK_IN_LANE = "a truck is coming in its lane"
_MINE_DISTANCES = tuple(f"distance to the mine in lane {lane + 1}" for lane in range(4))
_MINE_HEIGHTS = tuple(f"height of the mine in lane {lane + 1}" for lane in range(4))
_NOWHERE = 999
_NEARBY = (3, 7, 14, 21, 28)


def _joystick(name: str, arrow: str, about: str, action: str) -> Move:
    return Move(name, arrow, about, (action, "FIRE" if action == "NOOP" else f"{action}FIRE"))


_MOVES = (
    Move("ahead", "←", "run straight ahead", ("LEFT",)),
    _joystick("ahead up", "↖", "run ahead and up", "UPLEFT"),
    _joystick("ahead down", "↙", "run ahead and down", "DOWNLEFT"),
    _joystick("up", "↑", "step up", "UP"),
    _joystick("down", "↓", "step down", "DOWN"),
    _joystick("stay", "•", "stand still", "NOOP"),
    _joystick("back", "→", "run back", "RIGHT"),
    _joystick("back up", "↗", "run back and up", "UPRIGHT"),
    _joystick("back down", "↘", "run back and down", "DOWNRIGHT"),
    Move("jump", "↶", "jump ahead", ("LEFTFIRE",), needs=_CAN_JUMP),
)
AHEAD, AHEAD_UP, AHEAD_DOWN, JUMP = 0, 1, 2, 9


def _items_ahead(ram: np.ndarray, kind: int) -> tuple[np.ndarray, np.ndarray]:
    """(states, lanes) each: the distance to the lane's item of this kind, or _NOWHERE; and its height on screen."""
    kinds, left, top = screen.items(ram)
    ahead = ram[:, [screen.PLAYER_X]] - left
    # An item is still within reach while the bird's body is over it.
    return np.where((kinds == kind) & (ahead > -8), np.maximum(ahead, 0), _NOWHERE), top


def _mine_in_lane(distances: np.ndarray, heights: np.ndarray, feet: np.ndarray | float) -> dict[str, np.ndarray]:
    """The last axis of `distances` and `heights` is the lane."""
    nearest = np.where(np.abs(heights - feet) <= SAME_LANE, distances, _NOWHERE).min(axis=-1)
    return {_MINE: nearest < _NOWHERE, "distance to a mine in its lane": np.minimum(nearest, FAR)}


def _distance_column(what: str, group: str, needs: str, absent: str) -> Column:
    return Column(
        f"distance to {what}",
        group,
        unit="pixels",
        phrase=f"{what} is {{}} ahead",
        zero=f"{what} is level with the bird",
        none=StandIn(absent, FAR),
        cap=StandIn(f"{what} is far ahead", FAR),
        needs=needs,
    )


def _height_column(name: str, group: str, subject: str, needs: str, absent: str) -> Column:
    return only_if(needs, offset_column(name, group, subject, "the bird", UP_DOWN, _NEARBY), StandIn(absent, 0))


class RoadRunner(Concepts):
    goal = (
        "In Road Runner a bird runs to the left along a road, with a coyote chasing it. It scores by eating seeds, "
        "and more when a truck hits the coyote. It loses a life if it is caught, or hits a truck, a mine or a crack."
    )
    figure = "the tall blue bird"
    actions = (
        *("NOOP", "FIRE", "UP", "RIGHT", "LEFT", "DOWN", "UPRIGHT", "UPLEFT", "DOWNRIGHT", "DOWNLEFT"),
        *("UPFIRE", "RIGHTFIRE", "LEFTFIRE", "DOWNFIRE", "UPRIGHTFIRE", "UPLEFTFIRE", "DOWNRIGHTFIRE", "DOWNLEFTFIRE"),
    )
    moves = _MOVES
    columns = (
        Column(
            _PLACE,
            "place",
            unit="pixels",
            about="From 1 at the top edge to 50 at the bottom.",
            cuts=(
                Cut(3.5, "the bird is at the top edge", "the bird is off the top edge"),
                Cut(10.5, "the bird is in the top lane", "the bird is below the top lane"),
                Cut(17.5, "the bird is in the road's top third", "the bird is below the road's top third"),
                Cut(24.5, "the bird is in the road's top half", "the bird is in the road's bottom half"),
                Cut(31.5, "the bird is above the road's bottom third", "the bird is in the road's bottom third"),
                Cut(38.5, "the bird is above the bottom lane", "the bird is in the bottom lane"),
                Cut(45.5, "the bird is off the bottom edge", "the bird is at the bottom edge"),
            ),
        ),
        Column(
            "stretches of road run",
            "place",
            unit="stretches",
            phrase="it has run {} of this level",
            zero="it is on this level's first stretch",
        ),
        flag(_SEED, "seeds", "no seed lies ahead"),
        _distance_column("the next seed", "seeds", _SEED, "no seed lies ahead"),
        _height_column("next seed's height from the bird", "seeds", "the next seed", _SEED, "no seed lies ahead"),
        flag(_TRUCK, "trucks", "no truck is coming"),
        flag(_TRUCK_IN_LANE, "trucks", "no truck is coming in its lane"),
        flag(_TOP_TRUCK, "trucks", "no truck is in the top lanes", "truck"),
        flag(_BOTTOM_TRUCK, "trucks", "no truck is in the bottom lanes", "truck"),
        _distance_column("the truck", "trucks", _TRUCK, "no truck is coming"),
        only_if(
            _COYOTE,
            Column("lead over the coyote", "coyote", unit="pixels", phrase="the coyote is {} behind"),
            StandIn("the coyote is out of sight"),
            "Out of sight, it counts as at the edge of the screen.",
        ),
        _height_column("coyote's height from the bird", "coyote", "the coyote", _COYOTE, "the coyote is out of sight"),
        _distance_column("a mine in its lane", "mines or cracks", _MINE, "no mine lies ahead in its lane"),
        replace(_distance_column("the next crack", "mines or cracks", _CRACK, "no crack lies ahead"), cap=None),
        flag(_CAN_JUMP, "mines or cracks", "the road has no cracks"),
    )
    derived = (_TRUCK_IN_LANE,)

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        ram = states.ram.astype(int)
        x = ram[:, screen.PLAYER_X]
        feet = screen.player_feet(ram)
        to_seeds, seed_heights = _items_ahead(ram, screen.SEED)
        next_seed = np.arange(len(ram)), to_seeds.argmin(axis=1)
        seed_ahead = to_seeds[next_seed] < _NOWHERE
        to_mines, mine_heights = _items_ahead(ram, screen.MINE)
        truck_lane = ram[:, screen.TRUCK_LANE]
        truck_ahead = x - ram[:, screen.TRUCK_X]
        truck_coming = (truck_lane > 0) & (truck_ahead > -10)
        coyote_in_sight = ram[:, screen.COYOTE_X] < screen.COYOTE_OUT_OF_SIGHT
        crack_ahead = x - ram[:, screen.CRACK_X]
        narrow = screen.on_narrow_road(ram)
        crack_coming = narrow & (crack_ahead >= 0)
        return {
            _PLACE: ram[:, screen.PLAYER_Y],
            "stretches of road run": ram[:, screen.STRETCH],
            _SEED: seed_ahead,
            "distance to the next seed": np.minimum(to_seeds[next_seed], FAR),
            "next seed's height from the bird": np.where(seed_ahead, seed_heights[next_seed] - feet, 0),
            _TRUCK: truck_coming,
            _TRUCK_IN_LANE: truck_coming & (np.abs(screen.truck_wheels(ram) - feet) < TRUCK_LANE_REACH),
            _TOP_TRUCK: truck_lane == 2,
            _BOTTOM_TRUCK: truck_lane == 1,
            "distance to the truck": np.where(truck_coming, truck_ahead.clip(0, FAR), FAR),
            _COYOTE: coyote_in_sight,
            "lead over the coyote": ram[:, screen.COYOTE_X] - x,
            "coyote's height from the bird": np.where(coyote_in_sight, screen.coyote_feet(ram) - feet, 0),
            **dict(zip(_MINE_DISTANCES + _MINE_HEIGHTS, [*to_mines.T, *mine_heights.T], strict=True)),
            **_mine_in_lane(to_mines, mine_heights, feet[:, None]),
            _CRACK: crack_coming,
            "distance to the next crack": np.where(crack_coming, crack_ahead, FAR),
            _CAN_JUMP: narrow,
        }

    def follow(self, state: dict[str, float], changed: str, previous: float) -> None:
        if changed == _CRACK and state[_CRACK]:
            state[_CAN_JUMP] = 1
        state[_CRACK] *= state[_CAN_JUMP]
        feet = state[_PLACE] + (screen.NARROW_ROAD_TOP if state[_CAN_JUMP] else screen.ROAD_TOP)
        if changed == _PLACE:
            state["next seed's height from the bird"] -= state[_PLACE] - previous
            state["coyote's height from the bird"] -= state[_PLACE] - previous
            distances, heights = (
                np.array([state[name] for name in names]) for names in (_MINE_DISTANCES, _MINE_HEIGHTS)
            )
            state |= {name: float(value) for name, value in _mine_in_lane(distances, heights, feet).items()}
        if changed == _TRUCK and state[_TRUCK]:
            state[_TOP_TRUCK] = not state[_BOTTOM_TRUCK]
        state[_TRUCK] *= state[_TOP_TRUCK] or state[_BOTTOM_TRUCK]
        wheels = screen.BOTTOM_WHEELS if state[_BOTTOM_TRUCK] else screen.TOP_WHEELS
        state[_TRUCK_IN_LANE] = state[_TRUCK] and abs(wheels - feet) < TRUCK_LANE_REACH

    def live(self, states: States) -> np.ndarray:
        return states.ram[:, screen.CONTROL] == 3

    def decisions(self, states: States) -> np.ndarray:
        """In the air, the joystick does nothing."""
        return self.live(states) & (states.ram[:, screen.GAIT] != screen.JUMPING)

    def moves_made(self, states: States, actions: np.ndarray) -> np.ndarray:
        """A move is the way that the stick points. The button counts only where there are cracks to jump.

        Elsewhere a fresh press makes a harmless hop. Agents cannot see whether they still hold the button, and press
        it most of the time, so counting those hops would hide where they steer.
        """
        moves = super().moves_made(states, actions)
        pressed = np.array([action.endswith("FIRE") for action in self.actions])[actions]
        return np.select([pressed & screen.on_narrow_road(states.ram), moves == JUMP], [JUMP, AHEAD], moves)

    def habits(self, states: States) -> Mapping[str, np.ndarray]:
        values = self.values(states)
        offset = values["next seed's height from the bird"]
        # No column holds this: a tree that can copy its own last move does so, and never turns.
        climb = states.previous_ram[:, screen.PLAYER_Y].astype(int) - states.ram[:, screen.PLAYER_Y]
        return {
            "run toward the next seed": np.select([offset < -3, offset > 3], [AHEAD_UP, AHEAD_DOWN], AHEAD),
            "keep going": np.select([climb > 0, climb < 0], [AHEAD_UP, AHEAD_DOWN], AHEAD),
        }

    def sprites(self, ram: np.ndarray) -> list[Sprite]:
        return screen.sprites(ram)

    def without(self, ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
        names = {sprite.name for sprite in sprites}
        if "the bird" in names:
            return None
        edited = ram.copy()
        if "the coyote" in names:
            edited[screen.COYOTE_X] = screen.COYOTE_OUT_OF_SIGHT
        if "the truck" in names:
            edited[screen.TRUCK_LANE] = 0
        for lane, address in enumerate(screen.ITEMS):
            if names & {screen.item_name(screen.SEED, lane), screen.item_name(screen.MINE, lane)}:
                edited[address] &= 0xF8
        return edited
