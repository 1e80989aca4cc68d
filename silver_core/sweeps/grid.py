"""A sweep file's grid of cells, and the results that finished cells leave in the workspace."""

from collections.abc import Iterator, Mapping
from itertools import product
from math import prod
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from silver_core.errors import SilverError
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen
from silver_core.files.names import PlainName
from silver_core.files.text import read_toml
from silver_core.files.workspace import Workspace, check_name
from silver_core.schema.settings import merged

MOST_CELLS = 2_000
DEEPEST_SETTING = 3

SweepKind = Literal["train", "distill", "regions"]


def flatten(settings: Mapping[str, Any], depth: int = 1) -> Iterator[tuple[str, Any]]:
    """{"refine": {"leaves": 8}} gives ("refine.leaves", 8)."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and depth < DEEPEST_SETTING:
            yield from ((f"{key}.{inner}", leaf) for inner, leaf in flatten(value, depth + 1))
        else:
            yield key, value


def nest(settings: Mapping[str, Any]) -> dict[str, Any]:
    def branch(key: str, value: Any) -> dict[str, Any]:
        first, *rest = key.split(".", 1)
        return {first: {rest[0]: value} if rest else value}

    return merged(*(branch(key, value) for key, value in settings.items()))


class SweepFile(Document):
    kind: SweepKind
    name: str = Field(max_length=50)
    settings: dict[str, Any] = Field(default_factory=dict)
    grid: tuple[dict[str, Any], ...] = Field(min_length=1)
    """Each table's lists are crossed; several tables are joined."""

    @field_validator("grid", mode="before")
    @classmethod
    def _one_or_several(cls, grid: Any) -> Any:
        return [grid] if isinstance(grid, dict) else grid

    @classmethod
    def read(cls, path: Path) -> "SweepFile":
        sweep = cls.parse(cls.typed({"name": "-".join(path.stem.split())} | read_toml(path), path), path.name)
        check_name(sweep.name)
        return sweep

    def cells(self) -> list[dict[str, Any]]:
        grids = [dict(flatten(grid)) for grid in self.grid]
        for key, values in (axis for grid in grids for axis in grid.items()):
            if not isinstance(values, list) or not values:
                raise SilverError(f"In the grid, {key} must be a list of values. Move a single value to [settings].")
        if (count := sum(prod(map(len, grid.values())) for grid in grids)) > MOST_CELLS:
            raise SilverError(f"The grid has {count:,} cells, past the limit of {MOST_CELLS:,}. Split it into files.")
        fixed = dict(flatten(self.settings))
        return [fixed | dict(zip(grid, values, strict=True)) for grid in grids for values in product(*grid.values())]


class CellResult(Document):
    row: dict[str, Any]
    """The cell's settings and figures, the same wherever it ran."""


class CellFailure(Frozen):
    settings: dict[str, Any]
    error: str


class SweepRecord(Document):
    kind: SweepKind
    cells: tuple[PlainName, ...]
    failed: tuple[CellFailure, ...] = ()


def cell_path(workspace: Workspace, sweep: str, key: str) -> Path:
    return workspace.place("sweep", sweep) / f"cell-{key}.json"


def sweep_results(workspace: Workspace, name: str) -> tuple[SweepRecord, list[dict[str, Any]]]:
    record = SweepRecord.load(workspace.find("sweep", name) / "sweep.json")
    paths = (cell_path(workspace, name, key) for key in record.cells)
    return record, [CellResult.load(path).row for path in paths if path.exists()]
