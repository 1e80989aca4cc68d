"""Occluding objects on an Atari screen, and changing as much of its scenery for a placebo.

A box holds walls and dots beside its object, so each kind's own shades of grey are learned from real screens.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from silver_core.agents.environments.taps import Reading
from silver_core.concepts import Concepts, Sprite

SCREEN = (210, 160)
MARGIN = 3
"""A screen is the brighter of two frames, so a moving object spills this far out of the box in memory."""
SURROUNDINGS = 8
RARE = 0.02
PASSING = 0.2
PLAINLY_OWN = 0.05
"""A shade that fills this share of a kind's boxes is its own, even if another kind has more of it."""
CONTRAST = 4
"""A shade stands out if it fills this many times as much of a kind's boxes as of their margins."""
LUMINANCE = np.array([0.2989, 0.587, 0.114])
"""The weights of red, green and blue in ALE's grey screen."""
BLOT = 8
"""The side of the squares of scenery that a placebo fills."""


def in_grey(picture: np.ndarray) -> np.ndarray:
    """A picture as ALE's grey screen would show it. A grey one stays as it is."""
    return picture if picture.ndim == 2 else np.rint(picture @ LUMINANCE).astype(np.uint8)


def draw_shifted(result: np.ndarray, image: np.ndarray, drawn: np.ndarray, shift: tuple[int, int]) -> None:
    """Copy the `drawn` pixels of the `image` into the `result`, so many pixels across and down."""
    (rows, columns), (across, down), (height, width) = np.nonzero(drawn), shift, drawn.shape
    result[(rows + down).clip(0, height - 1), (columns + across).clip(0, width - 1)] = image[drawn]


def covered(sprites: Sequence[Sprite], margin: int = 0) -> np.ndarray:
    """The pixels within `margin` of the sprites' boxes."""
    mask = np.zeros(SCREEN, np.uint8)
    for sprite in sprites:
        mask[sprite.box] = 1
    return _widened(mask.view(bool), margin)


def _widened(mask: np.ndarray, margin: int) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8)).view(bool) if margin else mask


def _window(mask: np.ndarray, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns within `margin` of the box around the mask."""
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    return np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]


def _shares(counts: np.ndarray) -> np.ndarray:
    return counts / max(counts.sum(), 1)


@dataclass(frozen=True, eq=False)
class _Look:
    """How one kind of object looks, by shade of grey."""

    own: np.ndarray
    """The shades that are the object's when they lie in its box."""
    distinctive: np.ndarray
    """Those that its surroundings hardly have, and so are the object's just outside its box too."""
    ground: int
    """What usually lies behind it."""

    @classmethod
    def learn(cls, inside: np.ndarray, close: np.ndarray, around: np.ndarray, rivals: np.ndarray) -> Self:
        """From the count of each shade in the boxes, in their margins, and farther out.

        `rivals` is each shade's greatest share of any kind's boxes. A ghost passes over dots, but is not one.
        """
        behind = np.where(_shares(around) > RARE, inside * (_shares(inside) < _shares(around)) + close, 0)
        ground = int(behind.argmax())
        # A pill has the walls' shade and blinks, so its box may hold less of that shade than its surroundings do.
        stands_out = (_shares(inside) >= _shares(around)) | (_shares(inside) > CONTRAST * _shares(close))
        own = stands_out & (_shares(inside) >= np.minimum(PASSING * rivals, PLAINLY_OWN))
        own[ground] = False
        return cls(own, own & (inside > 0) & (_shares(around) < RARE), ground)

    def drawn(self, screen: np.ndarray, usual: np.ndarray, boxes: np.ndarray) -> np.ndarray:
        """Where the objects in these boxes are drawn, on a screen whose pixels have these `usual` shades."""
        own, distinctive = (
            cv2.LUT(screen, shades.view(np.uint8)).view(bool) for shades in (self.own, self.distinctive)
        )
        # Pong's ball has the shade of the borders. Beside its box, that shade is the ball wherever it is unusual.
        spilled = distinctive | (own & (screen != usual))
        return (own & boxes) | (spilled & _widened(boxes, MARGIN))

    def behind(self, screen: np.ndarray, beside: np.ndarray) -> tuple[int, int]:
        """The row and column of a pixel `beside` the object that shows its ground. A later level may have another."""
        usual = beside & (screen == self.ground)
        if not usual.any():
            usual = beside & (screen == np.bincount(screen[beside]).argmax())
        return divmod(int(usual.argmax()), screen.shape[1])


@dataclass(frozen=True, eq=False)
class Occluder:
    looks: dict[str, _Look]
    usual: np.ndarray
    """Each pixel's median shade."""
    scenery: np.ndarray
    """The flat indices of pixels where nothing ever happens, square by square in a shuffled order."""

    @classmethod
    def learn(cls, concepts: Concepts, screens: Sequence[tuple[np.ndarray, np.ndarray]]) -> Self:
        """From screens of ordinary play, each with its memory."""
        counts: dict[str, np.ndarray] = {}
        busy = np.zeros(SCREEN, bool)
        usual = np.median([screen for screen, _ in screens[:: len(screens) // 50 + 1]], axis=0)
        unusual = np.zeros(SCREEN)
        for screen, ram in screens:
            sprites = concepts.sprites(ram)
            busy |= covered(sprites)
            unusual += screen != usual
            for kind in {sprite.kind for sprite in sprites}:
                inside = covered([sprite for sprite in sprites if sprite.kind == kind])
                close, around = _widened(inside, MARGIN), _widened(inside, SURROUNDINGS)
                zones = inside, close & ~inside, around & ~close
                found = np.array([np.bincount(screen[zone], minlength=256) for zone in zones])
                counts[kind] = counts.get(kind, 0) + found
        rivals = np.max([np.zeros(256), *(_shares(inside) for inside, _, _ in counts.values())], axis=0)
        looks = {kind: _Look.learn(inside, close, around, rivals) for kind, (inside, close, around) in counts.items()}
        grounds = [look.ground for look in looks.values()]
        return cls(looks, usual.astype(np.uint8), scenery_of(usual, grounds, busy, unusual / len(screens)))

    def located(self, reading: Reading, logged: bool) -> tuple[np.ndarray, np.ndarray]:
        """The grey screen and the memory behind one reading. A `logged` one never changes, and may come again."""
        assert reading.screen is not None and reading.ram is not None
        return reading.screen, reading.ram

    def retouched(
        self,
        image: np.ndarray,
        screen: np.ndarray,
        sprites: Sequence[Sprite],
        shift: tuple[int, int] | None = None,
        ram: np.ndarray | None = None,
    ) -> np.ndarray:
        """`image`, which is the grey `screen` or its colour picture, without the sprites, or with them shifted.

        The sprites are all of one kind. `ram` is what they were read from, which tells where the others are.
        """
        if not sprites or sprites[0].kind not in self.looks:
            return image
        look, boxes = self.looks[sprites[0].kind], covered(sprites)
        window = _window(boxes, SURROUNDINGS)
        drawn = np.zeros_like(boxes)
        drawn[window] = look.drawn(screen[window], self.usual[window], boxes[window])
        if not drawn.any():
            return image
        beside = _widened(boxes[window], SURROUNDINGS) & ~drawn[window]
        result = image.copy()
        result[window][drawn[window]] = image[window][look.behind(screen[window], beside)]
        if shift:
            draw_shifted(result, image, drawn, shift)
        return result

    def illustrated(
        self,
        picture: np.ndarray,
        screen: np.ndarray,
        sprites: Sequence[Sprite],
        shift: tuple[int, int] | None,
        ram: np.ndarray | None = None,
    ) -> np.ndarray:
        """`retouched`, for a colour picture, which also shows objects that have flickered off the agent's screen."""
        if not sprites or sprites[0].kind not in self.looks:
            return picture
        grey = in_grey(picture)
        return self.retouched(picture, np.where(self.looks[sprites[0].kind].own[grey], grey, screen), sprites, shift)

    def placebo(self, screen: np.ndarray, altered: np.ndarray, seed: int) -> np.ndarray:
        """The screen with as many pixels changed, each by as much, as in `altered`; but all of them in the scenery."""
        changed = np.flatnonzero(screen != altered)[: len(self.scenery)]
        if not len(changed):
            return screen
        amounts = np.abs(screen.ravel()[changed].astype(int) - altered.ravel()[changed])
        # The blot moves on when the real change does, as a missing object would.
        rows, columns = np.divmod(changed, screen.shape[1])
        square = int(rows.mean()) // BLOT * screen.shape[1] + int(columns.mean()) // BLOT
        places = self.scenery[(np.arange(len(changed)) + (seed + square) * BLOT**2) % len(self.scenery)]
        result = screen.copy()
        before = result.ravel()[places].astype(int)
        result.ravel()[places] = np.where(before < 128, before + amounts, before - amounts).clip(0, 255)
        return result


def scenery_of(usual: np.ndarray, grounds: Sequence[int], busy: np.ndarray, unusual: np.ndarray) -> np.ndarray:
    """`Occluder.scenery`.

    Args:
        usual: Each pixel's usual shade.
        grounds: The shades that lie behind objects.
        busy: Where an object was ever seen.
        unusual: For each pixel, the share of screens in which it had another shade.
    """
    # A blot on the ground that objects cross would pass for one of them, such as a second ball.
    field = np.isin(usual, grounds) & _bounding_box(busy)
    return _by_squares(_stillest(unusual + (busy | field)))


def _bounding_box(mask: np.ndarray) -> np.ndarray:
    box = np.zeros_like(mask)
    box[_window(mask)] = True
    return box


def _stillest(activity: np.ndarray) -> np.ndarray:
    """Pixels that hardly ever change, and that no object covers; in a game with few, the quietest tenth."""
    return activity <= max(RARE, np.quantile(activity, 0.1))


def _by_squares(mask: np.ndarray) -> np.ndarray:
    rows, columns = np.nonzero(mask)
    squares = rows // BLOT * mask.shape[1] + columns // BLOT
    shuffled = np.random.default_rng(0).permutation(mask.size)[squares]
    return np.flatnonzero(mask)[np.argsort(shuffled, kind="stable")]
