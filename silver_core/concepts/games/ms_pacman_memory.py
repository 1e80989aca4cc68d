"""What Ms. Pac-Man's memory says. The figures' addresses are AtariARI's (Anand et al., 2019); the rest were probed."""

from collections.abc import Sequence
from functools import cache, cached_property

import numpy as np

from silver_core.concepts.game import Sprite
from silver_core.concepts.games.ms_pacman_mazes import (
    CELLS,
    CENTRE,
    COLUMN_X,
    COLUMNS,
    FAR,
    MAZES,
    ROW_Y,
    ROWS,
    cell_ahead,
    mazes,
    nearest_cell,
)

MAZE, PHASE, PILLS, DOTS_EATEN, LIVES = 0, 39, 117, 119, 123
HEADING = 5
"""In its low two bits. Byte 56 usually holds the same, but at times not the way that she is going."""
PLAYER_X, PLAYER_Y, FRUIT_X, FRUIT_Y = 10, 16, 11, 17
GHOST_MODES, GHOSTS_X, GHOSTS_Y = np.arange(1, 5), np.arange(6, 10), np.arange(12, 16)
PLAYING = 255
"""The value of PHASE while no tune or animation has paused play."""
BLUE, MODE, EYES, PENNED = 0x80, 0x70, (0x40, 0x60), 0x70
PEN_X, PEN_Y = 88, 80

# Each row's dots are three bytes of the console's playfield. A column's byte and bit; the centre line has no dot.
_DOT_PLACES = [(0, 6), (1, 7), (1, 5), (1, 3), (1, 1), (2, 0), (2, 2), (2, 4), (2, 6), (0, 0)]
_DOT_PLACES += [(1, 6), (1, 4), (1, 2), (1, 0), (2, 1), (2, 3), (2, 5), (2, 7), (0, 4)]
DOT_BYTES = np.array([59 + 3 * row + byte for row in range(ROWS) for byte, _ in _DOT_PLACES])
DOT_MASKS = np.array([0 if column == CENTRE else 1 << bit for column, (_, bit) in enumerate(_DOT_PLACES)] * ROWS)
PILL_CELLS = np.array([COLUMNS, 2 * COLUMNS - 1, 12 * COLUMNS, 13 * COLUMNS - 1])
PILL_MASKS = np.array([1 << 5, 1 << 3, 1 << 4, 1 << 2])

GHOST_NAMES = ("orange ghost", "green ghost", "pink ghost", "red ghost")
GHOST_COLOURS = ((180, 122, 48), (84, 184, 153), (198, 89, 179), (200, 72, 72))
PLAYER_COLOUR, BLUE_COLOUR = (210, 164, 74), (66, 114, 194)
SCREEN_SHIFT = np.array([-8, 6])
"""What to add to a place in memory to get the middle of its figure on screen."""


class Board:
    """A batch of states. Distances run through the maze, from the cell that the player is in or about to reach."""

    def __init__(self, ram: np.ndarray) -> None:
        self.ram = ram.astype(np.int16)
        self.maze = self.ram[:, MAZE] % MAZES
        self.heading = self.ram[:, HEADING] % 4
        self.back = (self.heading + 2) % 4
        self.each = np.arange(len(ram))

    @cached_property
    def cell(self) -> np.ndarray:
        return cell_ahead(self.ram[:, PLAYER_X], self.ram[:, PLAYER_Y], self.heading)

    @property
    def row(self) -> np.ndarray:
        return self.cell // COLUMNS

    @property
    def column(self) -> np.ndarray:
        return self.cell % COLUMNS

    @cached_property
    def gap(self) -> np.ndarray:
        """Pixels from the player to her cell."""
        across = np.abs(COLUMN_X[self.column] - self.ram[:, PLAYER_X])
        return across + np.abs(ROW_Y[self.row] - self.ram[:, PLAYER_Y])

    @cached_property
    def neighbours(self) -> np.ndarray:
        return mazes().neighbours[self.maze, self.cell]

    @cached_property
    def open(self) -> np.ndarray:
        return self.neighbours >= 0

    @cached_property
    def is_back(self) -> np.ndarray:
        return np.arange(4) == self.back[:, None]

    @cached_property
    def by_way(self) -> np.ndarray:
        """(states, directions, cells): the distance to each cell, setting out in each direction."""
        return mazes().distances_by_way[self.maze, self.cell]

    @cached_property
    def dots(self) -> np.ndarray:
        """(states, cells)"""
        return (self.ram[:, DOT_BYTES] & DOT_MASKS.astype(np.int16) > 0) & mazes().corridors[self.maze]

    @cached_property
    def pills(self) -> np.ndarray:
        """(states, cells)"""
        pills = np.zeros((len(self.ram), CELLS), bool)
        pills[:, PILL_CELLS] = self.ram[:, [PILLS]] & PILL_MASKS > 0
        return pills

    @cached_property
    def ghost_cells(self) -> np.ndarray:
        return nearest_cell(self.ram[:, GHOSTS_X], self.ram[:, GHOSTS_Y])

    @cached_property
    def penned(self) -> np.ndarray:
        """(states, ghosts)"""
        return ~mazes().corridors[self.maze[:, None], self.ghost_cells]

    @cached_property
    def blue(self) -> np.ndarray:
        """(states, ghosts): those in the maze that can be eaten."""
        return (self.ram[:, GHOST_MODES] & BLUE > 0) & ~self.penned

    @cached_property
    def hunting(self) -> np.ndarray:
        """(states, ghosts): those in the maze that can catch her. An eaten ghost's eyes are harmless."""
        eaten = (self.ram[:, GHOST_MODES, None] & MODE == EYES).any(axis=2)
        return ~self.blue & ~self.penned & ~eaten

    def cells_of(self, ghosts: np.ndarray) -> np.ndarray:
        """(states, cells): where the chosen ghosts are."""
        cells = np.zeros((len(self.ram), CELLS), bool)
        states, chosen = np.nonzero(ghosts)
        cells[states, self.ghost_cells[states, chosen]] = True
        return cells

    @cached_property
    def from_ghosts(self) -> np.ndarray:
        """(states, cells): each cell's distance from the nearest hunting ghost."""
        distances = mazes().distances[self.maze[:, None], self.ghost_cells]
        return np.where(self.hunting[..., None], distances, FAR).min(axis=1)


def _figure(kind: str, name: str, x: int, y: int, colour: tuple[int, int, int] | None) -> Sprite:
    """Eight pixels by ten, with room around them: the screen lags memory by a frame or two."""
    return Sprite(kind, name, int(x) - 14, int(y) - 1, 12, 13, colour)


@cache
def _dot_or_pill(kind: str, cell: int, above: int, height: int) -> Sprite:
    row, column = divmod(cell, COLUMNS)
    return Sprite(kind, f"{kind[:-1]} {cell}", int(COLUMN_X[column]) - 10, int(ROW_Y[row]) + above, 4, height)


def sprites_in(ram: np.ndarray) -> list[Sprite]:
    board = Board(ram[None])
    sprites = [_figure("player", "Ms. Pac-Man", ram[PLAYER_X], ram[PLAYER_Y], PLAYER_COLOUR)]
    for ghost, name in enumerate(GHOST_NAMES):
        colour = BLUE_COLOUR if board.blue[0, ghost] else GHOST_COLOURS[ghost] if board.hunting[0, ghost] else None
        sprites.append(_figure("ghosts", name, ram[GHOSTS_X[ghost]], ram[GHOSTS_Y[ghost]], colour))
    if ram[FRUIT_X]:
        sprites.append(_figure("fruit", "fruit", ram[FRUIT_X], ram[FRUIT_Y], None))
    sprites += [_dot_or_pill("pills", cell, 1, 7) for cell in np.flatnonzero(board.pills[0]).tolist()]
    return sprites + [_dot_or_pill("dots", cell, 5, 2) for cell in np.flatnonzero(board.dots[0]).tolist()]


def memory_without(ram: np.ndarray, sprites: Sequence[Sprite]) -> np.ndarray | None:
    """Ghosts go to their pen; dots, pills and fruit vanish. The count of dots eaten stays."""
    edited = ram.copy()
    for sprite in sprites:
        if sprite.kind == "player":
            return None
        if sprite.kind == "ghosts":
            ghost = GHOST_NAMES.index(sprite.name)
            edited[[GHOST_MODES[ghost], GHOSTS_X[ghost], GHOSTS_Y[ghost]]] = PENNED, PEN_X, PEN_Y
        elif sprite.kind == "fruit":
            edited[FRUIT_X] = 0
        elif sprite.kind == "pills":
            edited[PILLS] &= 255 - PILL_MASKS[np.flatnonzero(int(sprite.name.split()[1]) == PILL_CELLS)[0]]
        else:
            cell = int(sprite.name.split()[1])
            edited[DOT_BYTES[cell]] &= 255 - DOT_MASKS[cell]
    return edited
