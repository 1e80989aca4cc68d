"""Where Road Runner's objects lie on screen, in its first three levels; y grows down the screen.

The objects' addresses are OCAtari's (Delfosse et al., 2023). The offsets were measured against the pixels.
"""

import numpy as np

from silver_core.concepts.game import Area, Colour, Sprite

PLAYER_X, PLAYER_Y = 80, 3
COYOTE_X, COYOTE_Y = 81, 5
TRUCK_X, TRUCK_LANE = 42, 43
LEVEL, STRETCH, CONTROL = 22, 69, 60
GAIT = 41
SCROLL, LAYOUT = 89, 90
CRACK_X, NARROW_LANE = 82, 55
ITEMS = (39, 38, 37, 36)
"""What lies in each lane, the top one first. The high digit is its kind, and the low three bits are set if it shows."""

NOTHING, SEED, MINE = 0, 1, 2
JUMPING = 6
SCREEN_WIDTH = 160
COYOTE_OUT_OF_SIGHT = 148
ROAD_TOP, ROAD_WIDTH = 121, 50
NARROW_ROAD_TOP, NARROW_ROAD_WIDTH = 128, 22
TOP_WHEELS, BOTTOM_WHEELS = 132, 160

# For each layout: the top lane's item from the scroll, and each lower lane's from the one above.
_FIRST_OFFSET = np.array([91, 126, 91, 108, 15, 99, 135, 15])
_NEXT_OFFSET = np.array([94, -29, 94, -47, 20, -56, -20, 20])
_LANE_Y = np.array([123, 137, 151, 165])
_ITEM_KINDS = {SEED: ("seeds", "seed"), MINE: ("mines", "mine")}
_BIRD_BLUE, _BROWN = (84, 92, 214), (198, 108, 58)


def on_narrow_road(ram: np.ndarray) -> np.ndarray:
    """The second level has two lanes, with cracks to jump."""
    return ram[:, LEVEL] == 1


def player_feet(ram: np.ndarray) -> np.ndarray:
    """The height of an item that it would run straight into."""
    return ram[:, PLAYER_Y] + np.where(on_narrow_road(ram), NARROW_ROAD_TOP, ROAD_TOP)


def coyote_feet(ram: np.ndarray) -> np.ndarray:
    return ram[:, COYOTE_Y] + np.where(on_narrow_road(ram), -5, 121)


def truck_wheels(ram: np.ndarray) -> np.ndarray:
    return np.where(ram[:, TRUCK_LANE] == 1, BOTTOM_WHEELS, TOP_WHEELS)


def items(ram: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(states, 4) each: the kind, left edge and top of what lies in each lane."""
    stored = ram[:, ITEMS]
    kinds = np.where(stored % 8 == 7, stored // 16, NOTHING)
    layout = ram[:, [LAYOUT]] % len(_FIRST_OFFSET)
    left = (ram[:, [SCROLL]] + _FIRST_OFFSET[layout] + _NEXT_OFFSET[layout] * np.arange(4)) % SCREEN_WIDTH
    # The narrow road shows the first lane's item alone, in either of its own two lanes.
    narrow = on_narrow_road(ram)[:, None]
    kinds = np.where(narrow & (np.arange(4) > 0), NOTHING, kinds)
    left = np.where(narrow, ram[:, [SCROLL]] - 7, left)
    top = np.where(narrow, np.where(ram[:, [NARROW_LANE]] == 1, 130, 146), _LANE_Y)
    hidden_by_border = (left < 6) | (left > SCREEN_WIDTH - 4)
    return np.where(hidden_by_border, NOTHING, kinds), left, top


def item_name(kind: int, lane: int) -> str:
    return f"the {_ITEM_KINDS[kind][1]} in lane {lane + 1}"


def _along_the_road(top: int, height: int) -> Area:
    return 8, top, SCREEN_WIDTH, top + height


def sprites(one_ram: np.ndarray) -> list[Sprite]:
    ram = one_ram[None].astype(int)
    memory = ram[0].tolist()
    edge, width = (NARROW_ROAD_TOP, NARROW_ROAD_WIDTH) if on_narrow_road(ram)[0] else (ROAD_TOP, ROAD_WIDTH)

    def runner(kind: str, name: str, left: int, feet: int, size: tuple[int, int], colour: Colour) -> Sprite:
        above_feet = 28 if kind == "player" else 25
        road = _along_the_road(edge + 1 - above_feet, width - 1 + size[1])
        return Sprite(kind, name, left, feet - above_feet, *size, colour, road)

    found = [runner("player", "the bird", memory[PLAYER_X], int(player_feet(ram)[0]), (9, 35), _BIRD_BLUE)]
    if memory[COYOTE_X] < COYOTE_OUT_OF_SIGHT:
        found.append(
            runner("the coyote", "the coyote", memory[COYOTE_X] - 1, int(coyote_feet(ram)[0]), (10, 33), _BROWN)
        )
    if memory[TRUCK_LANE]:
        top = int(truck_wheels(ram)[0]) - 3
        found.append(Sprite("trucks", "the truck", memory[TRUCK_X] - 3, top, 18, 18, _BROWN, _along_the_road(top, 18)))
    kinds, lefts, tops = (part[0].tolist() for part in items(ram))
    for lane, (kind, left, top) in enumerate(zip(kinds, lefts, tops, strict=True)):
        if kind in _ITEM_KINDS:
            found.append(
                Sprite(_ITEM_KINDS[kind][0], item_name(kind, lane), left - 1, top, 9, 4, area=_along_the_road(top, 4))
            )
    return found
