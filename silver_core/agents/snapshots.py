"""The state of someone else's object, such as an environment or a policy, kept so that copies can be made of it.

`copy.deepcopy` will not do. It rebuilds an `EzPickle` environment from its arguments, which silently loses its state,
and it copies a network's weights.
"""

import copyreg
import io
import math
import pickle
import types
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import gymnasium as gym
import numpy as np
import torch
from gymnasium.utils import EzPickle

LARGE, SAMPLED = 1024, 64
_CODE = (type, types.FunctionType, types.ModuleType)
_UNCHANGING = {
    *("torch.Parameter", "torch.ScriptModule", "onnxruntime.InferenceSession", "mujoco.MjModel", "logging.Logger"),
    *("pygame.Surface", "pygame.Clock", "pygame.Font", "gymnasium.EnvSpec"),
}
"""Classes that playing does not change, each by its library, which need not be installed."""


Shares = Callable[[object], bool]


class UncopyableError(Exception):
    """The object holds something that has no copy, such as a Box2D world."""


@cache
def _is_shared(kind: type) -> bool:
    names = {f"{ancestor.__module__.split('.')[0]}.{ancestor.__name__}" for ancestor in kind.__mro__}
    return issubclass(kind, (*_CODE, gym.Space)) or not names.isdisjoint(_UNCHANGING)


def _signature(obj: Any) -> tuple[Any, ...] | None:
    """What tells one large array from another. None for anything else, and for an array of one value."""
    if not isinstance(obj, np.ndarray | torch.Tensor) or math.prod(obj.shape) < LARGE:
        return None
    sample = obj.reshape(-1)[:: math.prod(obj.shape) // SAMPLED].tolist()
    return (tuple(obj.shape), *sample) if len(set(sample)) > 1 else None


@dataclass(frozen=True)
class Constants:
    """Large arrays that never change, such as weights, which copies may share. They are known by their content."""

    signatures: frozenset[tuple[Any, ...]] = frozenset()

    @classmethod
    def within(cls, source: object) -> "Constants":
        """All the large arrays that an object holds now."""
        arrays = Snapshot.of(source, lambda obj: _signature(obj) is not None).shared
        return cls(frozenset(filter(None, map(_signature, arrays))))

    def __and__(self, other: "Constants") -> "Constants":
        return Constants(self.signatures & other.signatures)

    def __call__(self, obj: object) -> bool:
        return _signature(obj) in self.signatures


def _set_attributes(target: object, attributes: dict[str, Any]) -> None:
    vars(target).update(attributes)


def _tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array)


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, parts: Mapping[str, object], shares: Shares | None) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._shares = shares
        self._part_names = {id(part): name for name, part in parts.items()}
        self.shared: list[object] = []

    def persistent_id(self, obj: Any) -> str | int | None:
        if id(obj) in self._part_names:
            return self._part_names[id(obj)]
        if _is_shared(type(obj)) or (self._shares and self._shares(obj)):  # type: ignore[arg-type]
            self.shared.append(obj)
            return len(self.shared) - 1
        return None

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, EzPickle):
            return copyreg.__newobj__, (type(obj),), vars(obj), None, None, _set_attributes  # type: ignore[attr-defined]
        if type(obj) is torch.Tensor and obj.device.type == "cpu" and obj.dtype != torch.bfloat16:
            return _tensor, (obj.detach().numpy(),)  # ten times as fast as torch's own way
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    def __init__(self, content: bytes, shared: list[object], parts: Mapping[str, object]) -> None:
        super().__init__(io.BytesIO(content))
        self._shared, self._parts = shared, parts

    def persistent_load(self, pid: str | int) -> object:
        return self._parts[pid] if isinstance(pid, str) else self._shared[pid]


@dataclass(frozen=True, eq=False)
class Snapshot:
    """It lives in this process alone, and is never written to a file or read from one."""

    content: bytes
    shared: list[object]
    compressed: bool = False

    @classmethod
    def of(cls, source: object, shares: Shares | None = None, **parts: object) -> Self:
        """Keep an object's state.

        Args:
            source: What is kept. It is left as it is.
            shares: Picks further objects that never change, and so are not copied.
            **parts: Objects inside it that are left out, by name. `restore` is given a replacement for each.

        Raises:
            UncopyableError: If some of it cannot be copied.
        """
        file = io.BytesIO()
        pickler = _Pickler(file, parts, shares)
        try:
            pickler.dump(source)
        except Exception as error:  # any class may refuse in its own way
            raise UncopyableError(str(error)[:200]) from error
        return cls(file.getvalue(), pickler.shared)

    def smaller(self) -> "Snapshot":
        """The same, compressed, for one of many that are kept."""
        return Snapshot(zlib.compress(self.content, 1), self.shared, True)

    def expanded(self) -> "Snapshot":
        """The same, quick to restore many times."""
        return Snapshot(zlib.decompress(self.content), self.shared) if self.compressed else self

    def restore(self, **parts: object) -> Any:
        """A new copy, with these `parts` in place of those that were left out."""
        try:
            return _Unpickler(self.expanded().content, self.shared, parts).load()
        except Exception as error:
            raise UncopyableError(str(error)[:200]) from error
