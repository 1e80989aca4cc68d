"""Studies that the first release stored: their digests, and the people in them."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from silver_core.study.design.definition import Definition
from silver_core.study.design.trials import Version
from silver_core.study.study import Study

RELEASED = sorted((Path(__file__).parent / "released").glob("format-1*.zip"))


@pytest.fixture(params=RELEASED, ids=lambda path: path.stem)
def folder(request, workspace):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(workspace.root, [name for name in archive.namelist() if name.startswith("studies/")])
    return workspace.find("study", workspace.names("study")[0])


def query(folder, sql):
    with closing(sqlite3.connect(folder / "study.db")) as connection:
        return connection.execute(sql).fetchall()


def test_a_new_field_with_a_default_leaves_stored_digests_alone(folder):
    class LaterDefinition(Definition):
        added_later: int = 3

    class LaterVersion(Version):
        definition: LaterDefinition

    stored = query(folder, "SELECT number, digest, document FROM versions")
    study = Study(folder)
    for number, digest, document in stored:
        later = LaterVersion.from_stored(document, folder)
        assert study.version(number).digest == later.digest == digest
        assert later.changed(definition=later.definition.changed(added_later=4)).digest != digest


def test_saving_an_unchanged_definition_makes_no_version(folder):
    study = Study(folder)
    before = query(folder, "SELECT * FROM versions")
    retyped = Definition.parse(study.version().definition.model_dump(mode="json"))
    assert study.revise(retyped) == len(before)
    assert query(folder, "SELECT * FROM versions") == before
