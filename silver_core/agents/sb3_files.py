"""Reading what Stable-Baselines3 and RL Zoo save, without running any code that the files carry."""

import io
import json
import pickle
import tempfile
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
import yaml

from silver_core.agents.networks import Normalise
from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, open_zip, read_limited

MOST_MODEL_BYTES = 200 * MEGABYTE
MOST_STATISTICS_BYTES = 10 * MEGABYTE
MOST_CONFIG_BYTES = MEGABYTE // 16


@dataclass(frozen=True)
class SavedModel:
    data: dict[str, Any]
    """SB3's JSON. Its `:serialized:` fields are pickles, and are never decoded."""
    tensors: dict[str, torch.Tensor]
    normalise: Normalise | None = None
    zoo_config: dict[str, Any] | None = None


class _Inert:
    """Stands in for every class and function that a pickle names: it keeps the state it is given, and does nothing."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        self.args, self.state = args, None

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __call__(self, *args: Any, **kwargs: Any) -> "_Inert":
        return _Inert()

    def _ignore(self, *args: Any) -> None:
        pass

    append = extend = __setitem__ = _ignore


class _InertUnpickler(pickle._Unpickler):
    """The pure-Python unpickler: the C one allocates whatever size a damaged file claims."""

    def find_class(self, module: str, name: str) -> type:
        # A class of its own each time, since a pickle can set attributes on whatever it is handed.
        return type("Inert", (_Inert,), {})


def _array(pickled: _Inert) -> np.ndarray:
    """A float vector from the parts in which NumPy pickles one, under protocol 5 or an earlier one."""
    data, dtype = pickled.args[:2] if pickled.state is None else (pickled.state[4], pickled.state[2])
    return np.frombuffer(data, {"f4": "<f4", "f8": "<f8"}[dtype.args[0]]).astype(float)


def read_statistics(path: Path) -> Normalise | None:
    content = read_limited(path, MOST_STATISTICS_BYTES)
    try:
        saved = _InertUnpickler(io.BytesIO(content)).load().state
        if not saved["norm_obs"]:
            return None
        mean, variance = (_array(saved["obs_rms"].state[key]) for key in ("mean", "var"))
        if mean.shape != variance.shape or not np.isfinite([mean, variance]).all() or variance.min() < 0:
            raise ValueError("unusable moments")
        return Normalise(mean, np.sqrt(variance + float(saved["epsilon"])), float(saved["clip_obs"]))
    # A damaged pickle can raise nearly anything.
    except Exception:
        raise SilverError(f"{path.name} does not hold VecNormalize statistics of a vector. Save them again.") from None


def _read_zoo_config(path: Path) -> dict[str, Any]:
    """RL Zoo writes an OrderedDict as a list of pairs. BaseLoader gives strings and builds no objects."""
    try:
        config = yaml.load(read_limited(path, MOST_CONFIG_BYTES), yaml.BaseLoader)
        return dict(config[0] if isinstance(config, list) else config)
    except (yaml.YAMLError, TypeError, ValueError, IndexError, RecursionError):
        raise SilverError(f"{path.name} is not an RL Zoo configuration. Restore it or remove it.") from None


def _read_zip(path: Path) -> tuple[dict[str, Any], dict[str, torch.Tensor]] | None:
    with open_zip(io.BytesIO(read_limited(path, MOST_MODEL_BYTES)), path.name, 2 * MOST_MODEL_BYTES) as archive:
        if not {"data", "policy.pth"} <= set(archive.namelist()):
            return None
        text, weights = archive.read("data"), io.BytesIO(archive.read("policy.pth"))
    if weights.getvalue().startswith(b"PK"):
        with open_zip(weights, "policy.pth", MOST_MODEL_BYTES):
            weights.seek(0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            data, tensors = dict(json.loads(text)), torch.load(weights, "cpu", weights_only=True)
        # A view can claim far more values than its file holds.
        if sum(tensor.numel() for tensor in tensors.values()) > MOST_MODEL_BYTES:
            raise ValueError("too many values")
        return data, {str(name): tensor.float().contiguous() for name, tensor in tensors.items()}
    except Exception:
        raise SilverError(
            f"{path.name} is damaged, or its policy.pth holds more than plain tensors. Save the model again."
        ) from None


def _only(paths: list[Path], what: str) -> Path | None:
    if len(paths) > 1:
        names = ", ".join(sorted(path.name for path in paths)[:5])
        raise SilverError(f"The folder holds several {what} ({names}). Give the folder or the zip of one agent.")
    return paths[0] if paths else None


def _visible(folder: Path, pattern: str) -> list[Path]:
    found = (path for depth in range(4) for path in folder.glob("*/" * depth + pattern))
    return [path for path in found if not path.name.startswith("._")]


def _read_folder(folder: Path, statistics: Path | None) -> SavedModel:
    zips = _visible(folder, "*.zip")
    finals = [path for path in zips if not path.name.startswith(("best_model", "rl_model_"))]
    model = _only(finals or zips, "models")
    if model is None or (saved := _read_zip(model)) is None:
        raise SilverError("That holds no Stable-Baselines3 model. Give a zip from model.save(), or an RL Zoo folder.")
    return _with_companions(saved, folder, statistics)


def _with_companions(saved: tuple[dict, dict], folder: Path, statistics: Path | None) -> SavedModel:
    statistics = statistics or _only(_visible(folder, "vec*normalize.pkl"), "sets of statistics")
    config = _only(_visible(folder, "config.yml"), "configurations")
    return SavedModel(
        *saved, read_statistics(statistics) if statistics else None, _read_zoo_config(config) if config else None
    )


def read_saved_model(path: Path, statistics: Path | None = None) -> SavedModel:
    """`path` is a model's zip, an RL Zoo folder, or a zip of such a folder."""
    if path.is_dir():
        return _read_folder(path, statistics)
    if saved := _read_zip(path):
        # RL Zoo keeps ENV.zip's statistics in the folder ENV beside it.
        return _with_companions(saved, path.with_suffix(""), statistics)
    with tempfile.TemporaryDirectory() as scratch, open_zip(path, path.name, MOST_MODEL_BYTES) as archive:
        archive.extractall(scratch)
        return _read_folder(Path(scratch), statistics)
