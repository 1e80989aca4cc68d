"""Trying an environment out, to learn how it must be played to act as it does in a plain loop."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.agents.environments.flat import FlatEnv
from silver_core.agents.environments.global_chance import GlobalChance
from silver_core.schema.env_setup import Quirks

SHORT_PROBE, LONG_PROBE = 20, 120
RESETS = 4
STEPS_AFTER_RESET = 3

Trace = list[tuple[bytes, float]]


def _steps(env: FlatEnv, seed: int, chance: GlobalChance) -> Iterator[tuple[bytes, float]]:
    env.action_space.seed(0)
    with chance:
        observation, reward, over = env.reset(seed=seed)[0], 0.0, False
    yield observation.tobytes(), reward
    with suppress(EnvironmentFault):  # it may refuse what its own agent would never do
        while not over:
            with chance:
                observation, reward, terminated, truncated, _ = env.step(env.action_space.sample())
            over = terminated or truncated
            yield observation.tobytes(), reward


def trace(env: FlatEnv, steps: int = SHORT_PROBE, chance: GlobalChance | None = None) -> Trace:
    """The observations and rewards of a few seeded random steps."""
    return list(islice(_steps(env, 0, chance or GlobalChance(0)), steps + 1))


def _is_independent(first: FlatEnv, second: FlatEnv, expected: Trace) -> bool:
    """Whether an episode comes out as `expected` after others on its instance, and beside one on another."""
    opening = expected[: STEPS_AFTER_RESET + 1]
    if any(trace(first, STEPS_AFTER_RESET) != opening for _ in range(RESETS)):
        return False
    together = zip(_steps(first, 0, GlobalChance(0)), _steps(second, 1, GlobalChance(1)), strict=False)
    beside = [own for own, _ in islice(together, len(opening))]
    return beside == opening[: len(beside)]


def probe(first: FlatEnv, second: FlatEnv) -> tuple[bool, Quirks]:
    """Try out an environment that someone's own code makes.

    Args:
        first: An instance that has never been reset.
        second: Another.

    Returns:
        Whether a seed and the actions give the same episode again, and how it must be played.
    """
    chance = GlobalChance(0)
    expected = trace(first, LONG_PROBE, chance)
    repeatable = expected == trace(second, LONG_PROBE)
    independent = repeatable and _is_independent(first, second, expected)
    return repeatable, Quirks(carries_over=not independent, global_chance=chance.was_used)
