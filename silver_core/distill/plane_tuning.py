"""Moving the original SILVER's planes a little, so that they play better and agree with the agent no less.

Where the agent's boundary bends, no plane passes through all of it. Planes of equal fidelity then differ much in
return, by the side on which they put a few states that decide an episode, such as its first.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from silver_core.surrogates import Pairwise

TRIED_EACH_ROUND = 4
MOST_DRAWS = 32
"""The most perturbations drawn in a round. Many lose fidelity, and are dropped without being played."""
MOVE_SIZES = (0.02, 0.3)
"""The smallest and largest, as a share of a plane's weights on standardised features."""


def _neighbours(model: Pairwise, states: np.ndarray, rng: np.random.Generator) -> Iterator[Pairwise]:
    """Randomly tilted and shifted planes, each followed by the opposite move."""
    mean, spread = states.mean(axis=0), states.std(axis=0)
    weights, intercepts = np.array(model.weights), np.array(model.intercepts)
    lengths = np.linalg.norm(weights * spread, axis=1, keepdims=True)
    for _ in range(MOST_DRAWS):
        size = np.exp(rng.uniform(*np.log(MOVE_SIZES)))
        move = size * lengths * rng.normal(size=(len(weights), len(mean) + 1))
        tilt = np.divide(move[:, 1:], spread, out=np.zeros_like(weights), where=spread > 0)
        shift = move[:, 0] - tilt @ mean
        for sign in (1, -1):
            yield model.changed(
                weights=(weights + sign * tilt).tolist(), intercepts=(intercepts + sign * shift).tolist()
            )


def tuned_planes(
    model: Pairwise,
    states: np.ndarray,
    actions: np.ndarray,
    returns_of: Callable[[Sequence[Pairwise]], Sequence[float]],
    goal: float,
    rounds: int,
    rng: np.random.Generator,
) -> Pairwise:
    """Climb in return among the planes that are at least as faithful as the given ones.

    Args:
        model: The planes to start from.
        states: The agent's states, on which fidelity is measured.
        actions: Its action in each.
        returns_of: Each model's mean return, always on the same validation episodes.
        goal: A return at which to stop.
        rounds: The most rounds of moves.
        rng: Draws the moves.

    Returns:
        The best planes found. They are `model` itself if no move helped.
    """

    def fidelity(planes: Pairwise) -> float:
        return float((planes.predict(states) == actions).mean())

    least, (best,) = fidelity(model), returns_of([model])
    for _ in range(rounds):
        if best >= goal:
            break
        faithful = (each for each in _neighbours(model, states.astype(np.float64), rng) if fidelity(each) >= least)
        if tried := list(islice(faithful, TRIED_EACH_ROUND)):
            returns = returns_of(tried)
            if max(returns) > best:
                best, model = max(returns), tried[int(np.argmax(returns))]
    return model
