"""Words for where one object lies from another, which several games share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from silver_core.concepts.inputs import Column, Cut, StandIn

UP_DOWN = ("above", "below")
LEFT_RIGHT = ("left of", "right of")
FIXED = (0, 0, 0, 0)
"""The area of a sprite that cannot be moved."""
USUAL_SPEED = 4
"""Of a ball, in pixels a step."""


def offset_column(
    name: str, group: str, subject: str, reference: str, sides: tuple[str, str], distances: Sequence[int]
) -> Column:
    """A signed distance in pixels, which is negative on the first of the sides. It is split at the `distances`."""
    first, second = (f"{side} {reference}" for side in sides)
    cuts = [Cut(-0.25, f"{subject} is {first}", f"{subject} is not {first}")]
    for distance in distances:
        far = f"more than {distance} pixels"
        cuts.append(Cut(-distance - 0.25, f"{subject} is {far} {first}", f"{subject} is not {far} {first}"))
        cuts.append(Cut(distance + 0.25, f"{subject} is not {far} {second}", f"{subject} is {far} {second}"))
    return Column(
        name,
        group,
        unit="pixels",
        about=f"Negative where {subject} is {first}, positive where it is {second}.",
        cuts=tuple(sorted(cuts, key=lambda cut: cut.threshold)),
    )


def flag(statement: str, group: str, opposite: str, one_of: str = "") -> Column:
    return Column(statement, group, "flag", opposite=opposite, one_of=one_of)


def only_if(needs: str, column: Column, otherwise: StandIn, about: str = "") -> Column:
    """The column, as a measurement only where the flag `needs` is true. `about` says how it counts elsewhere."""
    return replace(column, needs=needs, none=otherwise, about=f"{column.about} {about}".strip())


def speed_toward(sign: float, speed: float) -> float:
    """The speed with this sign, for a ball whose direction was edited. One that stood still gets a usual speed."""
    return sign * (abs(speed) or USUAL_SPEED)


def bounced(position: np.ndarray, low: float, high: float) -> np.ndarray:
    """Where something that flies straight to `position` ends up, if it bounces off walls at `low` and `high`."""
    span = high - low
    return high - np.abs((position - low) % (2 * span) - span)
