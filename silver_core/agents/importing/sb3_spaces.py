"""Joining a Stable-Baselines3 model's layers to an environment, as that library's preprocessing does."""

import re

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space
from torch import nn

from silver_core.agents import environments
from silver_core.agents.environments.spaces import Layout, ObservationPart
from silver_core.agents.importing.sb3_files import SavedModel
from silver_core.agents.importing.sb3_networks import UNCLIPPED, Parts, cannot_rebuild
from silver_core.agents.importing.statistics import Statistics
from silver_core.agents.networks import Columns, Frames, Lstm, Network, Normalise, PictureInput, linear
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec


def _saved_shape(saved: SavedModel) -> tuple[int, ...]:
    space = saved.field("observation_space")
    shape = space.get("_shape", space.get("shape"))
    return tuple(shape) if isinstance(shape, list) else ()


def takes_usual_frames(saved: SavedModel) -> bool:
    """Whether it was trained on four grey 84×84 frames, valued 0 to 255."""
    return _saved_shape(saved) in ((4, 84, 84), (84, 84, 4)) and _takes_bytes(saved)


def _takes_bytes(saved: SavedModel) -> bool:
    return saved.field("observation_space").get("dtype") == "uint8"


def _width(layout: Layout, spec: EnvSpec) -> int:
    return layout.width + spec.setup.masks * len(spec.action_names)


def _was_an_image(saved: SavedModel, part: ObservationPart) -> bool:
    return is_image_space(part.space) and _takes_bytes(saved)


def _fill(arrays: np.ndarray, columns: slice, statistics: Statistics, key: str | None) -> None:
    """Statistics taken before frames were stacked apply to each frame."""
    moments, width = statistics.moments[key], columns.stop - columns.start
    if width % len(moments.mean):
        raise ValueError("the statistics have another size")
    for row, values in enumerate((moments.mean, moments.scale, np.array([statistics.clip]))):
        arrays[row, columns] = np.resize(values, width)


def _normalisation(saved: SavedModel, layout: Layout, spec: EnvSpec) -> list[nn.Module]:
    unchanged = np.repeat([[0.0], [1.0], [UNCLIPPED]], _width(layout, spec), axis=1)
    arrays = unchanged.copy()
    statistics = saved.statistics
    parts = {str(part.path[0]) if part.path else None: part for part in layout.parts}
    try:
        for key in statistics.moments if statistics else ():
            _fill(arrays, parts[key].columns, statistics, key)  # type: ignore[arg-type]
    except (KeyError, ValueError):
        raise SilverError(
            f"The VecNormalize statistics do not fit {spec.id}. Give those saved with this model."
        ) from None
    if _was_an_image(saved, layout.parts[0]) and saved.field("policy_kwargs").get("normalize_images") is not False:
        arrays[1, layout.parts[0].columns] *= 255
    if (arrays == unchanged).all():
        return []
    mean, scale, clip = arrays
    return [Normalise(mean, scale, clip if np.ptp(clip) else clip[0])]


def _selection(saved: SavedModel, layout: Layout, spec: EnvSpec) -> list[nn.Module]:
    """Layers that turn categories into one-hot columns, put an image's channels first, and drop the masks."""
    first, width = layout.parts[0], _width(layout, spec)
    if first.digits:
        places = np.zeros((1, width))
        places[0, first.columns] = np.cumprod([1, *first.digits[:0:-1]])[::-1]
        (values,) = first.categories
        return [linear(places, [0]), Columns([0] * len(values), list(values), [True] * len(values))]
    chosen: list[tuple[int, int, bool]] = []
    for part in layout.parts:
        columns = np.arange(width)[part.columns]
        if _was_an_image(saved, part) and _saved_shape(saved) != part.space.shape:
            columns = columns.reshape(part.space.shape).transpose(2, 0, 1).ravel()
        for column, values in zip(columns, part.categories, strict=False):
            chosen += [(column, value, True) for value in values]
        chosen += [] if part.categories else [(column, 0, False) for column in columns]
    plain = chosen == [(column, 0, False) for column in range(width)] and not first.path
    return [] if plain else [Columns(*zip(*chosen, strict=True))]


def _given_width(layout: Layout) -> int:
    return sum(sum(map(len, part.categories)) or part.columns.stop - part.columns.start for part in layout.parts)


def _numbers(text: object) -> np.ndarray:
    return np.array(re.findall(r"-?\d+\.?\d*(?:e[-+]?\d+)?", str(text)[:10_000]), float)


def _check_bounds(saved: SavedModel, spec: EnvSpec) -> None:
    low, high = (_numbers(saved.field("action_space").get(end)) for end in ("low", "high"))
    stated = spec.action_bounds and len(low) == len(high) == len(spec.action_names)
    if stated and not np.allclose([low, high], np.array(spec.action_bounds), 1e-4, 1e-6):
        raise SilverError(
            f"The model's controls run from {low.tolist()} to {high.tolist()}, and those of {spec.id} do not. Name "
            "the wrapper that it was trained with, such as --wrapper 'RescaleAction(min_action=-1, max_action=1)'."
        )


def _taken_width(parts: Parts) -> int:
    first = next(layer for layer in (*parts.get("memory", ()), *parts["head"]) if isinstance(layer, nn.Linear | Lstm))
    return first.weight.shape[1] - (first.state_width // 2 if isinstance(first, Lstm) else 0)


def _check_fit(parts: Parts, saved: SavedModel, spec: EnvSpec) -> None:
    last = [layer for layer in parts["head"] if isinstance(layer, nn.Linear)][-1]
    continuous = "Box" in str(saved.field("action_space").get(":type:"))
    gives = f"{last.out_features} {'continuous' if continuous else 'discrete'} actions"
    taken, count, hint = _taken_width(parts), len(spec.action_names), ""
    takes, given = "frames" if "encoder" in parts else f"{taken} numbers", "frames"
    if not spec.standard_atari:
        env = environments.example(spec)
        width = _given_width(env.layout)
        count = sum(map(len, env.actions.choices)) or count
        count //= 2 if isinstance(env.actions.space, spaces.MultiBinary) and not spec.setup.masks else 1
        if "encoder" not in parts or len(_picture_form(spec)[0]) != 3:
            given = f"{width} numbers"
            if "encoder" not in parts and taken > width and taken % width == 0:
                hint = f" If it saw a stack of observations, add --frame-stack {taken // width}."
    needed = f"{count} {'continuous' if spec.continuous else 'discrete'} actions"
    if (takes, gives) != (given, needed):
        raise SilverError(
            f"The model takes {takes} and has {gives}, but {spec.id} gives {given} and has {needed}. "
            f"Name the environment and the wrappers that it was trained with.{hint}"
        )
    _check_bounds(saved, spec)


def _picture_form(spec: EnvSpec) -> tuple[tuple[int, ...], bool]:
    """The shape of the observation, and whether it is of bytes. No shape, if it has several parts."""
    if spec.standard_atari:
        return spec.observation_shape, True
    first, *others = environments.example(spec).layout.parts
    return () if others else first.space.shape, first.space.dtype == np.uint8


def _convolving(encoder: list[nn.Module], saved: SavedModel, spec: EnvSpec) -> list[nn.Module]:
    """The encoder, given pictures as VecTransposeImage and the policy's own preprocessing leave them."""
    if saved.statistics and saved.statistics.moments:
        raise cannot_rebuild("VecNormalize on frames")
    if spec.setup.masks:
        raise cannot_rebuild("action masks beside pictures")
    scaled = _takes_bytes(saved) and saved.field("policy_kwargs").get("normalize_images") is not False
    if spec.standard_atari and takes_usual_frames(saved) and scaled:
        (fast := Frames()).load_state_dict(encoder[0].state_dict())
        return [fast, *encoder[1:]]
    wanted, (shape, of_bytes) = _saved_shape(saved), _picture_form(spec)
    orders = [order for order in ((0, 1, 2), (2, 0, 1)) if tuple(shape[axis] for axis in order) == wanted]
    if orders and of_bytes == _takes_bytes(saved):
        return [PictureInput(shape, orders[0], 255 if scaled else 1), *encoder]
    kinds, channels = {True: "bytes", False: "floats"}, wanted[0] if wanted else 0
    hint = f" If it saw a stack of them, add --frame-stack {channels // shape[2]}." if channels > shape[2] else ""
    if spec.standard_atari:
        hint = f" Those of make_atari_env are --env {spec.title}NoFrameskip-v4 --wrapper AtariWrapper."
    raise SilverError(
        f"The model takes pictures of {kinds[_takes_bytes(saved)]} in the shape {wanted}, but {spec.id} gives "
        f"{kinds[of_bytes]} in the shape {shape}. Name the wrappers that it was trained with.{hint}"
    )


def _combining(spec: EnvSpec) -> list[nn.Module]:
    """Choices are drawn apart, so a combination's logit is the sum of its options'."""
    actions = None if spec.standard_atari else environments.example(spec).actions
    if actions is None or not actions.choices or isinstance(actions.space, spaces.Discrete):
        return []
    one_logit_each = isinstance(actions.space, spaces.MultiBinary) and not spec.setup.masks
    taken = actions.combinations if one_logit_each else actions.options_taken()
    return [linear(taken, np.zeros(len(taken)))]


def _reading_rows(parts: Parts, saved: SavedModel, spec: EnvSpec) -> Parts:
    """The parts of a model without convolutions, led by the layers that prepare its observations."""
    layout = environments.example(spec).layout
    before = [*_normalisation(saved, layout, spec), *_selection(saved, layout, spec)]
    if spec.pixels:
        before.insert(0, PictureInput([layout.width], [0], 1))
    if "memory" in parts:
        return parts | {"memory": [*before, *parts["memory"]]}
    if not spec.pixels:
        return parts | {part: [*before, *parts[part]] for part in ("head", "value") if part in parts}
    # Its observations are too large to store, so the features are its last hidden layer.
    last = max(index for index, layer in enumerate(parts["head"]) if isinstance(layer, nn.Linear))
    if not last:
        raise SilverError("The model has no hidden layer to take features from. Give it as a function with --features.")
    return parts | {"encoder": [*before, *parts["head"][:last]], "head": parts["head"][last:], "value": []}


def network_for(parts: Parts, saved: SavedModel, spec: EnvSpec) -> Network:
    """The network that gives, for one of `spec`'s observations, what the model's `predict` acts on."""
    _check_fit(parts, saved, spec)
    if "encoder" in parts:
        parts = parts | {"encoder": _convolving(parts["encoder"], saved, spec)}
    else:
        parts = _reading_rows(parts, saved, spec)
    squash = parts.get("squash", []) if spec.continuous else []
    network = Network(**parts | {"head": [*parts["head"], *_combining(spec)], "squash": squash})
    try:
        features, outputs = network(torch.zeros(1, *spec.observation_shape))
        if len(network.spread):
            outputs = outputs + network.deviations(features)
    except RuntimeError:
        raise cannot_rebuild("layers of its own design") from None
    if not all(tensor.isfinite().all() for tensor in (*network.tensors().values(), outputs)):
        raise SilverError("The model's weights hold NaN or infinity: its training diverged. Import another checkpoint.")
    return network
