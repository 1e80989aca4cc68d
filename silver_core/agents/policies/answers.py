"""From whatever someone else's policy answers to outputs: a finite score for each action, or controls in bounds."""

from typing import Any

import numpy as np

from silver_core.agents import environments
from silver_core.agents.policies.base import one_hot
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec

UNLIKELY = 20.0
"""A logit this far below the others has no probability to speak of."""


def ruled_out(scores: np.ndarray, forbidden: np.ndarray, margin: float = 1.0) -> np.ndarray:
    """The scores, with each forbidden one below all others of its row: by their spread, and by `margin` more."""
    if not forbidden.any():
        return scores
    allowed = np.ma.masked_array(scores, forbidden)
    floor = allowed.min(axis=1, keepdims=True) - allowed.ptp(axis=1, keepdims=True) - margin
    # Beside a huge score, the margin is lost to rounding.
    floor = np.nextafter(floor.filled(0).astype(np.float32), np.float32(-np.inf))
    return np.where(forbidden, floor, scores)


def masked(outputs: np.ndarray, observations: np.ndarray, env: EnvSpec, margin: float = 1.0) -> np.ndarray:
    """The outputs, with the actions that the observations' last columns forbid ruled out."""
    return ruled_out(outputs, observations[:, -outputs.shape[1] :] == 0, margin) if env.setup.masks else outputs


def as_array(answer: Any) -> np.ndarray:
    """Numbers from a number, list, array or tensor, or from the pair that Stable-Baselines3's `predict` returns."""
    if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
        answer = answer[0]
    if hasattr(answer, "detach"):
        answer = answer.detach().cpu().double()
    elif isinstance(answer, list | tuple) and any(hasattr(each, "detach") for each in answer):
        answer = [as_array(each) for each in answer]
    try:
        return np.asarray(answer, np.float64)
    except (TypeError, ValueError):
        raise SilverError(f"The function returned {answer!r:.200}, which is not numbers.") from None


def _scores(answer: np.ndarray) -> np.ndarray:
    """Minus infinity, or a number as low as floats go, is how a policy masks an action."""
    if np.abs(answer).max() <= 1e30:
        return answer.astype(np.float32)
    forbidden = answer < -1e30
    if np.isnan(answer).any() or forbidden.all():
        raise SilverError(f"The policy returned the scores {answer.tolist()}. They must hold a best one, and no NaN.")
    if (certain := answer > 1e30).any():
        return one_hot(np.array(certain.argmax()), len(answer))
    return ruled_out(np.where(forbidden, 0, answer).astype(np.float32)[None], forbidden[None])[0]


def outputs_for(answer: np.ndarray, env: EnvSpec) -> np.ndarray:
    """One state's outputs. The answer is an action as the environment takes it, or one score for each action."""
    answer, count = answer.ravel(), len(env.action_names)
    if env.action_bounds:
        if answer.size == count and np.isfinite(answer).all():
            return answer.clip(*env.action_bounds).astype(np.float32)
        raise SilverError(f"The policy returned {answer.tolist()!r:.200}. Return {count} finite controls.")
    if answer.size == count:
        return _scores(answer)
    if env.standard_atari:
        index = int(answer.item()) if answer.size == 1 and answer.item() in range(count) else None
    else:
        index = environments.example(env).actions.index_of(answer)
    if index is None:
        raise SilverError(
            f"The policy returned {answer.tolist()!r:.200}. Return an action of {env.title}, "
            f"which has {count}, or {count} scores."
        )
    return one_hot(np.array(index), count)
