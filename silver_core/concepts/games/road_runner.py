"""Road Runner. The bird runs to the left, so what is ahead of it lies to its left."""

from collections.abc import Mapping, Sequence

import numpy as np

from silver_core.concepts.game import Concepts, Move, Sprite
from silver_core.concepts.games import road_runner_screen as screen
from silver_core.concepts.games.offsets import UP_DOWN, flag, offset_column
from silver_core.concepts.inputs import Column, Cut, States

FAR = 100
"""The distance, in pixels, of something that is not on the road ahead."""
SAME_LANE = 7
_CAN_JUMP = "the road has cracks to jump"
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


def _nearest(ram: np.ndarray, kind: int, within: int = FAR) -> tuple[np.ndarray, np.ndarray]:
    """The distance to the next item of a kind that lies `within` so many pixels up or down, and how far down it is."""
    kinds, left, top = screen.items(ram)
    ahead = ram[:, [screen.PLAYER_X]] - left
    down = top - screen.player_feet(ram)[:, None]
    # An item is still within reach while the bird's body is over it.
    distances = np.where((kinds == kind) & (ahead > -8) & (np.abs(down) <= within), np.maximum(ahead, 0), FAR)
    nearest = np.arange(len(ram)), distances.argmin(axis=1)
    return distances[nearest], np.where(distances[nearest] < FAR, down[nearest], 0)


def _distance_column(what: str, group: str) -> Column:
    return Column(
        f"distance to {what}", group, unit="pixels", about=f"{FAR} if there is none.", phrase=f"{what} is {{}} ahead"
    )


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
            "place across the road",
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
        Column("stretches of road run", "place", unit="stretches", phrase="it has run {} of this level"),
        flag("a seed lies ahead", "seeds", "no seed lies ahead"),
        _distance_column("the next seed", "seeds"),
        offset_column("next seed's height from the bird", "seeds", "the next seed", "the bird", UP_DOWN, _NEARBY),
        flag("a truck is coming", "trucks", "no truck is coming"),
        flag("a truck is coming in its lane", "trucks", "no truck is coming in its lane"),
        flag("a truck is in the top lanes", "trucks", "no truck is in the top lanes"),
        flag("a truck is in the bottom lanes", "trucks", "no truck is in the bottom lanes"),
        _distance_column("the truck", "trucks"),
        Column("lead over the coyote", "coyote", unit="pixels", phrase="the coyote is {} behind"),
        offset_column("coyote's height from the bird", "coyote", "the coyote", "the bird", UP_DOWN, _NEARBY),
        _distance_column("a mine in its lane", "mines or cracks"),
        _distance_column("the next crack", "mines or cracks"),
        flag(_CAN_JUMP, "mines or cracks", "the road has no cracks"),
    )

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        ram = states.ram.astype(int)
        x = ram[:, screen.PLAYER_X]
        feet = screen.player_feet(ram)
        seed_distance, seed_offset = _nearest(ram, screen.SEED)
        truck_lane = ram[:, screen.TRUCK_LANE]
        truck_ahead = x - ram[:, screen.TRUCK_X]
        truck_coming = (truck_lane > 0) & (truck_ahead > -10)
        coyote_in_sight = ram[:, screen.COYOTE_X] < screen.COYOTE_OUT_OF_SIGHT
        crack_ahead = x - ram[:, screen.CRACK_X]
        narrow = screen.on_narrow_road(ram)
        return {
            "place across the road": ram[:, screen.PLAYER_Y],
            "stretches of road run": ram[:, screen.STRETCH],
            "a seed lies ahead": seed_distance < FAR,
            "distance to the next seed": seed_distance,
            "next seed's height from the bird": seed_offset,
            "a truck is coming": truck_coming,
            "a truck is coming in its lane": truck_coming & (np.abs(screen.truck_wheels(ram) - feet) < 12),
            "a truck is in the top lanes": truck_lane == 2,
            "a truck is in the bottom lanes": truck_lane == 1,
            "distance to the truck": np.where(truck_coming, truck_ahead.clip(0, FAR), FAR),
            "lead over the coyote": ram[:, screen.COYOTE_X] - x,
            "coyote's height from the bird": np.where(coyote_in_sight, screen.coyote_feet(ram) - feet, 0),
            "distance to a mine in its lane": _nearest(ram, screen.MINE, SAME_LANE)[0],
            "distance to the next crack": np.where(narrow & (crack_ahead >= 0), crack_ahead, FAR),
            _CAN_JUMP: narrow,
        }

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
