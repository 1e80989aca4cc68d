"""Atari games repeat one another, often for half of their steps. A network need not be asked twice."""

from collections.abc import Callable

import numpy as np

from silver_core.agents.policies.base import Response
from silver_core.concepts import States


class Remembering:
    """Responds as `respond` does, which must read nothing but the observations."""

    def __init__(self, respond: Callable[[States], Response]) -> None:
        self._respond = respond
        self._known: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def __call__(self, states: States) -> Response:
        # Hashes have 64 bits. The frames themselves would take 28 kB a state.
        keys = [hash(observation.tobytes()) for observation in states.observations]
        new_rows = {key: row for row, key in enumerate(keys) if key not in self._known}
        if new_rows:
            features, outputs = self._respond(States(observations=states.observations[list(new_rows.values())]))
            self._known.update(zip(new_rows, zip(features, outputs, strict=True), strict=True))
        return Response(*map(np.array, zip(*(self._known[key] for key in keys), strict=True)))
