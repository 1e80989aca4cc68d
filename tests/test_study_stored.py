"""Studies that the first release stored: their digests, and the people in them."""

import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from silver_core.study.delivery import steps
from silver_core.study.delivery.plans import histories
from silver_core.study.design.definition import Definition
from silver_core.study.design.trials import Version
from silver_core.study.export.tidy import read_data
from silver_core.study.study import Study
from tests.participants import finish, join, walk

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


def test_the_migration_keeps_every_row_and_ignores_todays_steps(folder, monkeypatch):
    people = query(folder, "SELECT id, arm, seed, completed_at, prolific_pid FROM participants ORDER BY rowid")
    answered = query(folder, "SELECT participant, position, step FROM answers")
    monkeypatch.setattr(steps, "OPENING", [])
    found = list(histories(Study(folder), include_simulated=True))
    assert query(folder, "SELECT id, arm, seed, completed_at, prolific_pid FROM participants ORDER BY rowid") == people
    assert query(folder, "PRAGMA foreign_key_check") == []
    planned = {(own.participant.id, *step) for own in found for step in enumerate(s.id for s in own.walk.done)}
    assert planned == set(answered)
    for own in found:
        assert own.participant.current_step == (own.walk.current and own.walk.current.id)
        assert (own.participant.current_step is None) == bool(own.participant.completed_at)


def test_a_plan_stays_as_it_was_at_consent_whatever_the_code_becomes(study, monkeypatch):
    finish(study, join(study)[0])
    visitor = join(study)[0]
    exported = read_data(study).trials
    titles = [step.title for step in walk(study, visitor).steps]
    monkeypatch.setattr(steps, "OPENING", [])
    monkeypatch.setattr(steps.Session, "order", lambda session, purpose, count: list(range(count)))
    later = Study(study.folder)
    pd.testing.assert_frame_equal(read_data(later).trials, exported)
    assert [screen["title"] for screen in finish(later, visitor)[:-1]] == titles
    assert len(walk(later, join(later)[0]).steps) < len(titles)
