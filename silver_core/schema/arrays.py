"""The central array types: frozen, shape-checked, and stored as npz without pickle."""

import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from enum import IntEnum
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from silver_core.files.atomic import staged_file
from silver_core.files.versions import Versioned, check_version, damaged


@dataclass(frozen=True, eq=False)
class Arrays(Versioned):
    SHAPES: ClassVar[dict[str, str]]
    """A letter for each axis of each array. Axes with the same letter have the same length."""

    def __post_init__(self) -> None:
        lengths: dict[str, int] = {}
        for name, axes in self.SHAPES.items():
            shape = getattr(self, name).shape
            if shape != tuple(lengths.setdefault(axis, n) for axis, n in zip(axes, shape, strict=True)):
                raise ValueError(f"{type(self).__name__}.{name} has shape {shape}, which does not fit the others")

    def save(self, path: Path) -> None:
        arrays = {part.name: getattr(self, part.name) for part in fields(self)}
        arrays = {"format_version": self.latest_version()} | arrays
        with staged_file(path) as scratch, zipfile.ZipFile(scratch, "w", compresslevel=1) as archive:
            for name, array in zip(arrays, map(np.asarray, arrays.values()), strict=True):
                # Memory and objects shrink to a fraction. Floats hardly shrink, and would only be slower to load.
                archive.compression = (
                    zipfile.ZIP_DEFLATED if array.dtype == np.uint8 or name == "objects" else zipfile.ZIP_STORED
                )
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file, np.load(file, allow_pickle=False) as stored:
                found = stored["format_version"].item()
                check_version(found, path, cls.latest_version())
                upgraded = cls.upgraded(dict(stored), found)
            arrays = {part.name: upgraded[part.name] for part in fields(cls) if part.name in upgraded}
            return cls(**{name: array if array.ndim else array.item() for name, array in arrays.items()})
        except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
            raise damaged(path, "it is missing" if not path.exists() else "its arrays cannot be read") from error


class Ending(IntEnum):
    """How an episode ended."""

    UNKNOWN = -1
    """It was stored without its ending."""
    CUT = 0
    """It was stopped before the environment ended it."""
    TERMINATED = 1
    TRUNCATED = 2


UNLABELLED = -1
"""In place of the agent's choice, at a step that a surrogate took without it. Its features and outputs are NaN."""


def no_objects() -> np.ndarray:
    return np.zeros((0, 0, 0), np.int16)


def _store_the_actions(episodes: dict[str, Any]) -> dict[str, Any]:
    return episodes | {"actions": episodes["outputs"].argmax(axis=1)}


@dataclass(frozen=True, eq=False)
class Rollouts(Arrays):
    """Whole episodes, one row a step. Episode e is rows offsets[e] to offsets[e + 1]."""

    UPGRADES: ClassVar = (_store_the_actions,)

    features: np.ndarray
    outputs: np.ndarray
    """The agent's Q-values, logits or controls, whoever was playing."""
    actions: np.ndarray
    """The agent's choice: its greedy or sampled action, or the range of the control in focus."""
    executed: np.ndarray
    """The action that the playing policy chose. With the episode's seed, these replay the episode."""
    rewards: np.ndarray
    lives: np.ndarray
    ram: np.ndarray
    fingerprints: np.ndarray
    """A checksum of each observation, to count distinct states and to check replays."""
    lengths: np.ndarray
    seeds: np.ndarray
    endings: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int8))
    """Each episode's `Ending`."""
    observations: np.ndarray = field(default_factory=lambda: np.zeros((0, 0), np.float32))
    """Empty unless the agent's card `stores_observations`."""
    objects: np.ndarray = field(default_factory=no_objects)
    """Empty unless the environment's concepts come from its screen. See `schema.objects`."""

    SHAPES: ClassVar = {
        "features": "nf",
        "outputs": "na",
        "actions": "n",
        "rewards": "n",
        "lives": "n",
        "ram": "nr",
        "fingerprints": "n",
        "lengths": "g",
        "seeds": "g",
        "endings": "g",
    }

    def __post_init__(self) -> None:
        if not len(self.endings):
            object.__setattr__(self, "endings", np.full(len(self.lengths), Ending.UNKNOWN, np.int8))
        super().__post_init__()
        if not self.lengths.sum() == len(self.executed) == len(self):
            raise ValueError("Rollouts.lengths does not add up to the number of steps")

    def __len__(self) -> int:
        return len(self.rewards)

    @property
    def labelled(self) -> np.ndarray:
        """For each step, whether the agent was asked. It always is, unless a surrogate played alone."""
        return self.actions != UNLABELLED

    def agreement(self, acts: np.ndarray) -> np.ndarray:
        """For each step, a score whose mean is fidelity: the share of actions that are the agent's, or else R²."""
        if acts.ndim == 1:
            return acts == self.actions
        variance = self.outputs[self.labelled].var(axis=0, dtype=np.float64).sum() if self.labelled.any() else 0
        return 1 - ((acts - self.outputs) ** 2).sum(axis=1) / max(variance, 1e-12)

    @cached_property
    def offsets(self) -> np.ndarray:
        return np.concatenate([[0], np.cumsum(self.lengths)])

    @cached_property
    def episode_of_row(self) -> np.ndarray:
        """The episode that each row belongs to."""
        return np.repeat(np.arange(len(self.lengths)), self.lengths)

    def rows(self, episode: int) -> slice:
        return slice(self.offsets[episode], self.offsets[episode + 1])

    def per_episode(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values.astype(np.float64), self.offsets[:-1])

    @property
    def returns(self) -> np.ndarray:
        return self.per_episode(self.rewards)

    def returns_within(self, steps: int | None) -> np.ndarray:
        """What each episode earned in its first so many steps. None is all of them."""
        step_of_row = np.arange(len(self)) - self.offsets[self.episode_of_row]
        return self.returns if steps is None else self.per_episode(self.rewards * (step_of_row < steps))

    @property
    def lives_played(self) -> np.ndarray:
        lost = np.concatenate([[False], (np.diff(self.lives) < 0) & (np.diff(self.episode_of_row) == 0)])
        return self.per_episode(lost) + 1

    @property
    def live_features(self) -> int:
        return int((np.ptp(self.features, axis=0) > 0).sum())

    @property
    def distinct_states(self) -> int:
        return len(np.unique(self.fingerprints))

    def first(self, count: int) -> "Rollouts":
        """Its first `count` episodes, or all if it has fewer."""
        steps = int(self.lengths[:count].sum())
        ends = {part.name: count if self.SHAPES.get(part.name) == "g" else steps for part in fields(self)}
        return Rollouts(**{name: getattr(self, name)[:end] for name, end in ends.items()})

    def episode(self, number: int) -> "Rollouts":
        steps, own = self.rows(number), slice(number, number + 1)
        kept = {part.name: own if self.SHAPES.get(part.name) == "g" else steps for part in fields(self)}
        return Rollouts(**{name: getattr(self, name)[rows] for name, rows in kept.items()})

    def opening(self, episode: int, steps: int) -> "Rollouts":
        """One episode, cut after so many steps. Ask for fewer than it has."""
        whole = self.episode(episode)
        by_step = {part.name: getattr(whole, part.name)[:steps] for part in fields(self)}
        cut = {"lengths": np.array([steps]), "seeds": whole.seeds, "endings": np.array([Ending.CUT], np.int8)}
        return Rollouts(**by_step | cut)

    @classmethod
    def join(cls, parts: Sequence["Rollouts"]) -> "Rollouts":
        return cls(**{f.name: np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(cls)})


@dataclass(frozen=True, eq=False)
class Attributions(Arrays):
    """Shapley values of some rows of a set of states."""

    rows: np.ndarray
    values: np.ndarray
    base: np.ndarray
    outputs: np.ndarray
    """What was explained, for each row."""
    errors: np.ndarray
    """Each state's largest standard error: zero where the values are exact, NaN where it is unknown."""
    method: str
    target: str

    SHAPES: ClassVar = {"rows": "m", "values": "mf", "base": "m", "outputs": "m", "errors": "m"}

    @property
    def gap(self) -> float:
        """The mean distance from base plus values to the state's own output."""
        return float(np.abs(self.base + self.values.sum(axis=1) - self.outputs).mean())


@dataclass(frozen=True, eq=False)
class BoundarySet(Arrays):
    """The states nearest the boundaries between clusters of Shapley vectors."""

    rows: np.ndarray
    pairs: np.ndarray
    labels: np.ndarray
    """The agent's action in each state."""
    geometric_labels: np.ndarray
    """The commonest action of the pair's nearer cluster."""
    centroids: np.ndarray
    cluster_actions: np.ndarray
    clusters: np.ndarray
    """The cluster of each explained state."""

    SHAPES: ClassVar = {
        "rows": "b",
        "pairs": "bp",
        "labels": "b",
        "geometric_labels": "b",
        "centroids": "kf",
        "cluster_actions": "k",
        "clusters": "m",
    }


@dataclass(frozen=True, eq=False)
class Evaluation(Arrays):
    """One policy's evaluation episodes, one entry an episode, and the actions that replay them."""

    seeds: np.ndarray
    returns: np.ndarray
    clipped_returns: np.ndarray
    lives: np.ndarray
    lengths: np.ndarray
    agreed: np.ndarray
    """Of the `labelled` steps, those on which the agent would have acted alike; see `Rollouts.agreement`."""
    executed: np.ndarray
    fingerprints: np.ndarray = field(default_factory=lambda: np.zeros(0, np.uint32))
    """See `Rollouts`. Empty in the runs of the first releases."""
    labelled: np.ndarray = field(default_factory=lambda: np.zeros(0))
    """Steps of the policy's own episode at which the agent was asked: all of them, or a random sample."""

    SHAPES: ClassVar = dict.fromkeys(
        ("seeds", "returns", "clipped_returns", "lives", "lengths", "agreed", "labelled"), "g"
    )

    def __post_init__(self) -> None:
        if not len(self.labelled):
            object.__setattr__(self, "labelled", self.lengths)
        super().__post_init__()

    @classmethod
    def of(cls, episodes: Rollouts, agreement: np.ndarray | None = None) -> "Evaluation":
        """`agreement` scores each step of the episodes; by default, by whether its very action is the agent's."""
        agreement = episodes.agreement(episodes.executed) if agreement is None else agreement
        return cls(
            seeds=episodes.seeds,
            returns=episodes.returns,
            clipped_returns=episodes.per_episode(np.sign(episodes.rewards)),
            lives=episodes.lives_played,
            lengths=episodes.lengths,
            agreed=episodes.per_episode(np.where(episodes.labelled, agreement, 0)),
            executed=episodes.executed,
            fingerprints=episodes.fingerprints,
            labelled=episodes.per_episode(episodes.labelled),
        )

    def actions_of(self, episode: int) -> np.ndarray:
        return np.split(self.executed, np.cumsum(self.lengths)[:-1])[episode]
