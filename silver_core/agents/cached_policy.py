"""Atari episodes repeat one another, often for half of their steps. A network need not be asked twice."""

from collections.abc import Callable

import numpy as np

from silver_core.agents.policies.base import Response
from silver_core.concepts import States

STEADY_BATCH = 4
"""From this size up, torch gives a row the same sums in any batch. Smaller ones round differently, and a last bit is
enough to move a repeated state across the edge of a Shapley bin.
"""


class CachedPolicy:
    """Responds as `respond` does, which must read nothing but the observations."""

    def __init__(self, respond: Callable[[States], Response]) -> None:
        self._respond = respond
        self._known: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, states: States) -> Response:
        if len(states.observations) < STEADY_BATCH:
            return self._respond(states)
        # Hashes have 64 bits. The frames themselves would take 28 kB a state.
        keys = [hash(observation.tobytes()) for observation in states.observations]
        new_rows = {key: row for row, key in enumerate(keys) if key not in self._known}
        if new_rows:
            asked = np.resize(list(new_rows.values()), max(len(new_rows), STEADY_BATCH))
            features, outputs = self._respond(States(observations=states.observations[asked]))
            self._known.update(zip(new_rows, zip(features, outputs, strict=True), strict=False))
        return Response(*map(np.array, zip(*(self._known[key] for key in keys), strict=True)))
