"""Finding and reading what Stable-Baselines3 saves: alone, unzipped, in RL Zoo's folder or in Hugging Face's."""

import json
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from silver_core.agents.importing import zoo
from silver_core.agents.importing.pickles import UNREADABLE, read_state_dict
from silver_core.agents.importing.statistics import Statistics, candidates, checkpoint_steps, read_statistics
from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, open_zip, read_limited

MOST_MODEL_BYTES = 200 * MEGABYTE
MOST_JSON_VALUES = 500_000
MOST_COMPRESSION = 30
"""Weights hardly compress. An archive that unpacks to many times its size, beyond a small model's, is no model."""
_PARTS = ("data", "policy.pth")
_REMEDY = "Give the file with --statistics, or --no-statistics if its observations were not normalised."


@dataclass(frozen=True)
class SavedModel:
    data: dict[str, Any]
    """SB3's JSON. Its `:serialized:` fields are pickles, and are never decoded."""
    tensors: dict[str, np.ndarray]
    statistics: Statistics | None = None
    record: zoo.ZooRecord | None = None
    notes: tuple[str, ...] = ()

    def field(self, name: str) -> dict[str, Any]:
        """What the JSON says in the clear of an object that was pickled."""
        return value if isinstance(value := self.data.get(name), dict) else {}

    @property
    def steps(self) -> int:
        steps = self.data.get("num_timesteps")
        return steps if isinstance(steps, int) and steps > 0 else 0

    @property
    def met_vec_normalize(self) -> bool | None:
        """Only an on-policy model that has trained tells: it keeps an original observation just when it did."""
        if "buffer_size" in self.data or "_last_original_obs" not in self.data or not self.data.get("_last_obs"):
            return None
        return self.data["_last_original_obs"] is not None


def _unpacked_limit(path: Path, most: int) -> int:
    return min(most, max(16 * MEGABYTE, MOST_COMPRESSION * path.stat().st_size))


def _is_model(path: Path) -> bool:
    if path.is_dir():
        return all((path / part).is_file() for part in _PARTS)
    if read_limited(path, MOST_MODEL_BYTES).startswith(b"version https://git-lfs"):
        raise SilverError(f"{path.name} is only Git LFS's pointer to the model. Run `git lfs pull` in its folder.")
    with open_zip(path, path.name, _unpacked_limit(path, 2 * MOST_MODEL_BYTES)) as archive:
        return set(_PARTS) <= set(archive.namelist())


def _read_model(path: Path) -> SavedModel:
    if path.is_dir():
        text, weights = (read_limited(path / part, MOST_MODEL_BYTES) for part in _PARTS)
    else:
        with open_zip(path, path.name, _unpacked_limit(path, 2 * MOST_MODEL_BYTES)) as archive:
            text, weights = (archive.read(part) for part in _PARTS)
    try:
        if sum(map(text.count, (b",", b"[", b"{"))) > MOST_JSON_VALUES:
            raise ValueError("too many values")
        return SavedModel(dict(json.loads(text)), read_state_dict(weights))
    except (*UNREADABLE, RecursionError):
        raise SilverError(
            f"{path.name} is damaged, or its policy.pth holds more than plain tensors. Save the model again."
        ) from None


def _visible(folder: Path, pattern: str, depths: int = 5) -> list[Path]:
    found = (path for depth in range(depths) for path in sorted(folder.glob("*/" * depth + pattern)))
    return [path for path in found if not any(p.startswith((".", "__MACOSX")) for p in path.relative_to(folder).parts)]


def _stem(model: Path) -> str:
    return model.name if model.is_dir() else model.stem


def _is_interim(model: Path) -> bool:
    return _stem(model).startswith("best_model") or checkpoint_steps(model) is not None


def _model_in(folder: Path) -> Path:
    """A model that lies there both zipped and unzipped counts once. The final one is preferred to checkpoints."""
    unzipped = [path.parent for path in _visible(folder, "policy.pth") if _is_model(path.parent)]
    zips = [path for path in _visible(folder, "*.[zZ][iI][pP]") if path.with_suffix("") not in unzipped]
    finals = [path for path in (*unzipped, *zips) if not _is_interim(path) and _is_model(path)]
    interim = [path for path in (*unzipped, *zips) if _is_interim(path)]
    models = finals or [path for path in interim if checkpoint_steps(path) is None] or interim
    if len(models) > 1:
        names = ", ".join(path.relative_to(folder).as_posix() for path in models[:5])
        raise SilverError(f"The folder holds several models ({names}). Give the folder or the zip of one agent.")
    if not models or not _is_model(models[0]):
        raise SilverError("That holds no Stable-Baselines3 model. Give a zip from model.save(), or an RL Zoo folder.")
    return models[0]


def _own_folders(model: Path, given: Path | None) -> list[Path]:
    """Where files that are this model's alone lie. RL Zoo keeps those of ENV.zip in the folder ENV beside it."""
    folders = [model.parent / _stem(model)]
    if _is_interim(model):
        records = [path for path in _visible(model.parent, "*", 1) if zoo.holds_a_record(path)]
        folders += records if len(records) == 1 else []
    if given:
        folders += [model.parent, given, *(path for path in _visible(given, "*", 3) if path.is_dir())]
    return folders


def _record(model: Path, folders: list[Path]) -> zoo.ZooRecord | None:
    # Hugging Face keeps the Zoo's files beside the zip. A lone config.yml there could be any program's.
    beside = [model.parent] if (model.parent / "args.yml").is_file() else []
    return next((zoo.read_record(folder) for folder in (*folders, *beside) if zoo.holds_a_record(folder)), None)


def _has_strangers(model: Path) -> bool:
    others = (path for path in _visible(model.parent, "*.zip", 1) if path.stem != _stem(model))
    return any(
        not _is_interim(path) and zipfile.is_zipfile(path) and path.stem != "train_eval_metrics" for path in others
    )


def _find_statistics(saved: SavedModel, model: Path, folders: list[Path]) -> tuple[Statistics | None, str]:
    """The statistics that the model was trained with, and what to say of them. Never guesses in silence."""
    stated = saved.record.normalised if saved.record else None
    used = saved.met_vec_normalize if stated is None else stated
    found = candidates(model, saved.steps, list(dict.fromkeys([*folders, model.parent])))
    if used is False and found and found[0].parent in folders:
        return None, f"It was trained without normalised observations, so {found[0].name} is not applied."
    if used is False or (used is None and saved.record and not found):
        return None, ""
    if not found and used:
        raise SilverError(f"The agent was trained with VecNormalize, but its vecnormalize.pkl is missing. {_REMEDY}")
    if not found:
        return None, (
            "Its file does not say whether it was trained with VecNormalize, and no statistics lay beside it, "
            "so none are applied."
        )
    loose = found[0].parent not in folders and not saved.record and checkpoint_steps(found[0]) is None
    if len(found) > 1 or (used is None and loose and _has_strangers(model)):
        names = ", ".join(path.name for path in found[:5])
        raise SilverError(f"It is not clear which statistics, if any, are this model's ({names}). {_REMEDY}")
    statistics = read_statistics(found[0])
    return statistics, f"Observations are normalised by {statistics.file}." if statistics.moments else ""


def _with_companions(model: Path, given: Path | None, statistics: Path | None, unnormalised: bool) -> SavedModel:
    saved, folders = _read_model(model), _own_folders(model, given)
    saved = SavedModel(saved.data, saved.tensors, record=_record(model, folders))
    found, note = None, ""
    if statistics:
        found = read_statistics(statistics)
    elif not unnormalised:
        found, note = _find_statistics(saved, model, folders)
    return SavedModel(saved.data, saved.tensors, found, saved.record, (note,) if note else ())


def read_saved_model(path: Path, statistics: Path | None = None, unnormalised: bool = False) -> SavedModel:
    """Read a model with the statistics and the Zoo's record that go with it.

    Args:
        path: A model's zip, a folder that holds one model (zipped or not), or a zip of such a folder.
        statistics: A VecNormalize file, in place of the one that would be found.
        unnormalised: Use no statistics, whatever the files say.
    """
    if _is_model(path):
        return _with_companions(path.absolute(), None, statistics, unnormalised)
    if path.is_dir():
        return _with_companions(_model_in(path), path, statistics, unnormalised)
    limit = _unpacked_limit(path, MOST_MODEL_BYTES)
    with tempfile.TemporaryDirectory() as scratch, open_zip(path, path.name, limit) as archive:
        archive.extractall(folder := Path(scratch) / "model")
        return _with_companions(_model_in(folder), folder, statistics, unnormalised)
