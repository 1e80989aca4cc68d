"""VecNormalize's statistics: reading them, and finding the ones that belong to a model."""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from silver_core.agents.importing.pickles import UNREADABLE, Call, numpy_values, read_pickle
from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, read_limited

MOST_STATISTICS_BYTES = 10 * MEGABYTE
_STEPS = re.compile(r"_(\d+)_steps$")


@dataclass(frozen=True)
class Moments:
    mean: np.ndarray
    scale: np.ndarray


@dataclass(frozen=True)
class Statistics:
    file: str
    moments: dict[str | None, Moments]
    """By the observation's key, or under None for the whole of it. Empty if only rewards were normalised."""
    clip: float


def _number(value: float | Call) -> float:
    return float(numpy_values(value).item() if isinstance(value, Call) else value)


def _moments(running: Call, epsilon: float) -> Moments:
    mean, variance = (numpy_values(running.state[key]) for key in ("mean", "var"))
    if mean.shape != variance.shape or not np.isfinite([mean, variance]).all() or (variance + epsilon).min() <= 0:
        raise ValueError("unusable moments")
    return Moments(mean, np.sqrt(variance + epsilon))


def read_statistics(path: Path) -> Statistics:
    content = read_limited(path, MOST_STATISTICS_BYTES)
    try:
        saved = read_pickle(io.BytesIO(content)).state
        running = saved["obs_rms"] if saved["norm_obs"] else {}
        by_key = running if isinstance(running, dict) else {None: running}
        moments: dict[str | None, Moments] = {}
        for key, each in by_key.items():
            moments[key] = _moments(each, _number(saved["epsilon"]))
            # One array can be named by any number of keys.
            if sum(part.mean.nbytes for part in moments.values()) > 2 * len(content):
                raise ValueError("more values than the file holds")
        return Statistics(path.name, moments, min(_number(saved["clip_obs"]), 1e30))
    except UNREADABLE:
        raise SilverError(f"{path.name} does not hold VecNormalize statistics. Save them again.") from None


def checkpoint_steps(path: Path) -> int | None:
    """CheckpointCallback names a model PREFIX_N_steps, and its statistics PREFIX_vecnormalize_N_steps."""
    return int(found[1][:20]) if (found := _STEPS.search(path.stem)) else None


def _words(path: Path) -> set[str]:
    return set(re.findall(r"[a-z0-9]+", path.stem.lower()))


def candidates(model: Path, steps: int, folders: list[Path]) -> list[Path]:
    """The files that may hold this model's statistics, from the first of the folders that has any."""
    found = [
        sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".pkl" and "norm" in path.name.lower())
        for folder in folders
    ]
    same_step = [
        path for paths in found for path in paths if checkpoint_steps(path) == (checkpoint_steps(model) or steps)
    ]
    general = ([path for path in paths if checkpoint_steps(path) is None] for paths in found)
    others = [] if checkpoint_steps(model) else [path for paths in found for path in paths]
    closest = next(filter(None, [same_step, *general, others]), [])
    named_alike = [path for path in closest if _words(model) <= _words(path)]
    return named_alike or closest
