"""Giving rows of observations to an ONNX model, in the shapes, types and batches that its inputs ask for."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from silver_core.agents import environments
from silver_core.agents.environments.spaces import ObservationPart
from silver_core.agents.policies import onnx_graphs
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec

MOST_FIXED_BATCH = 1_024
_TYPES = {"float": np.float32, "double": np.float64, "float16": np.float16, "bool": np.bool_}
_TYPES |= {name: np.dtype(name).type for name in ("uint8", "int8", "int16", "int32", "int64")}


def is_mask(name: str) -> bool:
    return "mask" in name.lower()


def parts_called(name: str, env: EnvSpec) -> list[ObservationPart]:
    """The part of the observation that an input is named for: by its key, or as ML-Agents' obs_0, obs_1 and so on."""
    if env.standard_atari:
        return []
    parts = environments.example(env).layout.parts
    numbered = re.fullmatch(r"obs_(\d{1,4})", name)
    by_number = parts[int(numbered[1]) :][:1] if numbered and len(parts) > 1 else []
    return [part for part in parts if ".".join(map(str, part.path)) == name] or by_number


def forms_for(name: str, rows: np.ndarray, env: EnvSpec, whole: bool) -> list[np.ndarray]:
    """The forms in which an input may want the observations, the likeliest first.

    Args:
        name: The input's name.
        rows: A batch of observations.
        env: The environment that they come from.
        whole: Whether the input takes the whole observation, and not the part or the mask that it is named for.
    """
    if env.standard_atari:
        return [rows, rows.transpose(0, 2, 3, 1)]
    example = environments.example(env)
    named = parts_called(name, env)
    if not named and not whole and env.setup.masks:
        allowed = rows[:, -len(env.action_names) :]
        return [allowed, allowed @ example.actions.options_taken() > 0]
    parts = example.layout.parts if whole else named
    values = [part.values(rows) for part in parts]
    if len(values) > 1:
        values = [np.hstack([each.reshape(len(rows), -1) for each in values])]
    elif values[0].ndim == 4:
        values += [values[0].transpose(0, 3, 1, 2), values[0].transpose(0, 2, 3, 1)]
    if any(part.categories for part in parts):
        values.append(np.hstack([part.one_hot(rows) for part in parts]))
    return values


def takes_the_whole(names: Sequence[str], env: EnvSpec) -> bool:
    """Whether the first of a model's inputs takes the whole observation. A lone obs_0 does."""
    lone_number = names[0] == "obs_0" and "obs_1" not in names
    return lone_number or not parts_called(names[0], env)


def _fitted(slot: Any, forms: list[np.ndarray], title: str) -> np.ndarray:
    """The first form that has the input's shape, or failing that its size, in the input's type."""
    kind = _TYPES.get(slot.type.removeprefix("tensor(").removesuffix(")"))
    shape = slot.shape if _has_no_batch(slot) else slot.shape[1:]
    if kind and all(isinstance(length, int) for length in shape):
        fitting = [form for form in forms if form[0].size == math.prod(shape)]
        for form in sorted(fitting, key=lambda form: form.shape[1:] != tuple(shape)):
            return np.ascontiguousarray(form.reshape(len(form), *shape), kind)
    raise SilverError(
        f"The model's input {slot.name[:60]!r} is a {slot.type} of shape {slot.shape}, but {title} gives "
        f"{list(forms[0].shape[1:])} for each state. Name the environment and wrappers that it was trained with."
    )


def _has_no_batch(slot: Any) -> bool:
    """Whether the input is one state: a number, or a vector of floats with a fixed length."""
    vector = len(slot.shape) == 1 and isinstance(slot.shape[0], int) and slot.shape[0] > 1
    return not slot.shape or (vector and "int" not in slot.type)


def batch_size(content: bytes) -> int | None:
    """How many states the model takes at once. None where it takes any number."""
    slot = onnx_graphs.session(content).get_inputs()[0]
    if _has_no_batch(slot):
        return 1
    return min(slot.shape[0], MOST_FIXED_BATCH) if isinstance(slot.shape[0], int) else None


def run_model(
    content: bytes, env: EnvSpec, rows: np.ndarray, wanted: list[str], others: Mapping[str, np.ndarray]
) -> list[np.ndarray]:
    """Run a model on a batch of any size.

    Args:
        content: The model's file.
        env: The environment that the observations come from.
        rows: The observations.
        wanted: The names of outputs.
        others: By name, a row for each observation, for inputs that take something else. Some may go unused.

    Returns:
        For each wanted output, a flat row for each observation.
    """
    session = onnx_graphs.session(content)
    slots = session.get_inputs()
    whole = takes_the_whole([slot.name for slot in slots], env)
    feed = {}
    for slot in slots:
        first = whole and slot.name == slots[0].name
        forms = [others[slot.name]] if slot.name in others else forms_for(slot.name, rows, env, first)
        feed[slot.name] = _fitted(slot, forms, env.title)
    size = batch_size(content) or len(rows)
    unbatched = {slot.name for slot in slots if _has_no_batch(slot)}
    results = []
    try:
        for start in range(0, len(rows), size):
            # A batch of fixed size is filled up with copies of the last state.
            chosen = np.minimum(np.arange(start, start + size), len(rows) - 1)
            batch = {name: np.asarray(given[start if name in unbatched else chosen]) for name, given in feed.items()}
            results.append([np.asarray(each, np.float64).reshape(size, -1) for each in session.run(wanted, batch)])
        return [np.concatenate(each)[: len(rows)] for each in zip(*results, strict=True)]
    except Exception as error:  # the runtime's exceptions have no base of their own
        raise SilverError(f"The ONNX model failed: {str(error)[:300].rstrip('.')}. Export it again.") from None
