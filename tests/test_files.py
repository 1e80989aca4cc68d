"""Versions, names and scratch files: what every stored format relies on."""

import json
import subprocess
import sys
from typing import ClassVar

import pytest

from silver_core import SilverError
from silver_core.files.atomic import staged_folder, write_file
from silver_core.files.documents import Document
from silver_core.files.versions import NewerFormatError
from silver_core.packing import pack, unpack
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard
from silver_core.sweeps.grid import sweep_results
from tests.support import contents, unzip_released


class Length(Document):
    UPGRADES: ClassVar = (
        lambda values: {"centimetres": values["metres"] * 100},
        lambda values: {"millimetres": values["centimetres"] * 10},
    )
    millimetres: int


class Shelf(Document):
    length: Length


@pytest.mark.parametrize("version, field, value", [(1, "metres", 2), (2, "centimetres", 200), (3, "millimetres", 2000)])
def test_each_kind_is_upgraded_from_its_own_version_even_inside_another(tmp_path, version, field, value):
    path = tmp_path / "shelf.json"
    path.write_text(json.dumps({"format_version": 1, "length": {"format_version": version, field: value}}))
    Shelf.load(path).save(path)
    assert json.loads(path.read_text()) == {"format_version": 1, "length": {"format_version": 3, "millimetres": 2000}}


def edit(path, change):
    values = json.loads(path.read_text())
    change(values)
    path.write_text(json.dumps(values))


@pytest.mark.parametrize(
    "change",
    [
        lambda values: values.update(colour="red"),
        lambda values: values["surrogates"]["tree"]["labels"].update(colour="red"),
        lambda values: values["surrogates"]["tree"].update(kind="forest"),
        lambda values: values["surrogates"]["tree"].update(format_version=99),
        lambda values: values["surrogates"]["linear"].update(rounding="ceiling"),
    ],
    ids=["field", "inner field", "kind", "inner version", "value"],
)
def test_what_may_be_a_newer_releases_is_not_called_damaged(workspace, change):
    run = Run(unzip_released("format-1", workspace).find("run", "run"))
    edit(run.stage("fit"), change)
    with pytest.raises(NewerFormatError, match="newer SILVER Lab") as refusal:
        run.check()
    assert "damaged" not in str(refusal.value) and "delete" not in str(refusal.value).lower()


def test_a_missing_field_is_damage(workspace):
    path = unzip_released("format-1", workspace).find("agent", "agent") / "card.json"
    edit(path, lambda values: values.pop("env"))
    with pytest.raises(SilverError, match="damaged"):
        AgentCard.load(path)


def rename_tree(values):
    values["surrogates"]["../../x"] = values["surrogates"].pop("tree")


@pytest.mark.parametrize(
    "kind, pattern, change",
    [
        ("run", "stages/fit-*.json", rename_tree),
        ("run", "run.json", rename_tree),
        ("run", "run.json", lambda values: values["stages"].update(rollouts="../../x.npz")),
        ("study", "materials.json", rename_tree),
    ],
)
def test_a_pack_with_a_name_that_leaves_its_folder_is_refused(workspace, tmp_path, kind, pattern, change):
    folder = unzip_released("format-1", workspace).find(kind, kind)
    edit(next(folder.glob(pattern)), change)
    pack(workspace, kind, kind, tmp_path / "pack.zip")
    before = contents(workspace.root)
    with pytest.raises(SilverError, match="unsafe"):
        unpack(workspace, tmp_path / "pack.zip", "other")
    assert contents(workspace.root) == before


def test_a_sweep_names_no_file_outside_its_folder(workspace):
    folder = unzip_released("format-1", workspace).find("sweep", "sweep")
    edit(folder / "sweep.json", lambda values: values.update(cells=["/../../x"]))
    with pytest.raises(SilverError, match="unsafe"):
        sweep_results(workspace, "sweep")


STAGE_AND_WAIT = """
import pathlib, sys
from silver_core.files import atomic
folder = pathlib.Path(sys.argv[1])
with atomic.staged_folder(folder / "study") as scratch, atomic.staged_file(folder / "pack.zip") as file:
    (scratch / "half").touch()
    file.touch()
    print(flush=True)
    input()
"""


def test_what_a_killed_writer_left_goes_with_the_next_write_and_a_live_writers_stays(tmp_path):
    command = [sys.executable, "-c", STAGE_AND_WAIT, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        write_file(tmp_path / "first", "")
        assert len(list(tmp_path.glob(".*/half"))) == len(list(tmp_path.glob(".*.zip"))) == 1
        writer.kill()
    with staged_folder(tmp_path / "second"):
        pass
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]
