"""A study's database when it is damaged, read-only, read by another program, or restored from a backup."""

import json
import os
import shutil
import sqlite3
import subprocess
import threading
from collections import namedtuple
from contextlib import closing
from functools import partial

import pandas as pd
import psutil
import pytest

from silver_core import SilverError
from silver_core.files.workspace import Workspace
from silver_core.study import study as study_module
from silver_core.study.backups import back_up, materials_in, restore
from silver_core.study.delivery import flow
from silver_core.study.export.tidy import read_data
from silver_core.study.recruiting import recruitment_warnings
from silver_core.study.study import Study
from tests.participants import finish, join
from tests.support import SILVER, contents, silver, unzip_released


def on_disk(study):
    """Read by another process: closing a database's file here would drop this process's locks on it."""
    return subprocess.run(["cat", *study.folder.glob("study.db*")], capture_output=True, check=True).stdout


def test_erasing_under_a_reader_says_so_and_is_finished_when_the_study_is_next_opened(study, monkeypatch):
    monkeypatch.setattr(study_module, "SCRUB_SECONDS", 0)
    finish(study, join(study, prolific_pid="LEAVER")[0])
    with closing(sqlite3.connect(study.store.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM participants").fetchall()
        with pytest.raises(SilverError, match="another program is reading"):
            study.erase("LEAVER")
        assert b"LEAVER" in on_disk(study) and study.headcount().stored == 0
        assert "position" in join(study)[1]
    Study(study.folder)
    assert b"LEAVER" not in on_disk(study)


def cut_short(content):
    return content[:-1000]


def without_its_last_page(content):
    return content[:-4096]


def overwritten(content):
    return content[:8192] + b"\xff" * 8192 + content[16384:]


@pytest.mark.parametrize(
    "harm", [cut_short, without_its_last_page, overwritten, lambda _: b"", lambda _: b"text" * 999]
)
def test_a_damaged_database_is_named_and_its_backup_brings_the_study_back(study, workspace, tmp_path, harm):
    visitor = join(study)[0]
    back_up(study, tmp_path / "backup.db")
    study.close()
    study.store.path.write_bytes(harmed := harm(study.store.path.read_bytes()))
    with pytest.raises(SilverError, match=r"study\.db is damaged .* `silver study restore`"):
        Study(study.folder)
    set_aside = restore(workspace, tmp_path / "backup.db", "pilot", replace=True)
    assert (set_aside / "study.db").read_bytes() == harmed
    assert finish(Study(study.folder), visitor)[-1]["screen"] == "end"


def test_commands_refuse_a_damaged_study_and_still_list_the_others(study, workspace, tmp_path):
    study.close()
    broken = shutil.copytree(study.folder, workspace.place("study", "broken")) / "study.db"
    broken.write_bytes(cut_short(broken.read_bytes()))
    refused = silver(workspace, "study", "backup", "broken", "--out", tmp_path / "copy.db")
    assert refused.returncode == 1 and "is damaged" in refused.stderr and not (tmp_path / "copy.db").exists()
    listed = silver(workspace, "study", "list", "--json")
    assert [row["status"] for row in json.loads(listed.stdout)] == ["unreadable", "open"]
    assert "is damaged" in listed.stderr


def test_a_backup_alone_restores_the_study_elsewhere(study, tmp_path):
    finish(study, join(study)[0])
    visitor = join(study)[0]
    back_up(study, tmp_path / "backup.db")
    other = Workspace(tmp_path / "other")
    restore(other, tmp_path / "backup.db", "pilot")
    moved = Study(other.find("study", "pilot"))
    assert dict(materials_in(moved.folder)) == dict(materials_in(study.folder))
    assert moved.clip("agent") == study.clip("agent") and moved.version().digest == study.version().digest
    assert flow.current(moved, visitor).sent() == flow.current(study, visitor).sent()
    pd.testing.assert_frame_equal(read_data(moved).trials, read_data(study).trials)
    with pytest.raises(SilverError, match="already taken"):
        restore(other, tmp_path / "backup.db", "pilot")


def test_a_backup_from_the_first_release_is_restored_over_its_study(workspace, tmp_path):
    unzip_released("format-1", workspace)
    backup = shutil.copy(workspace.find("study", "study") / "study.db", tmp_path / "old.db")
    with pytest.raises(SilverError, match="--replace"):
        restore(workspace, backup, "copy")
    restore(workspace, backup, "study", replace=True)
    assert workspace.names("study") == ["study"]
    assert Study(workspace.find("study", "study")).headcount(include_simulated=True).completed == 6


@pytest.mark.parametrize(
    "fault, message", [("name", "cannot name a file"), ("cut", "is damaged"), ("text", "is damaged")]
)
def test_an_unfit_backup_leaves_nothing_behind(study, tmp_path, fault, message):
    back_up(study, backup := tmp_path / "backup.db")
    with closing(sqlite3.connect(backup)) as db, db:
        db.execute("INSERT INTO files VALUES ('../../outside', 'x')")
    if fault != "name":
        backup.write_bytes(cut_short(backup.read_bytes()) if fault == "cut" else b"participant,trial\n" * 99)
    other = Workspace(tmp_path / "other")
    with pytest.raises(SilverError, match=message):
        restore(other, backup, "pilot")
    assert not contents(other.root)


def unprivileged():
    """The superuser may write anywhere, unless it gives that up."""
    if os.name != "posix" or (os.geteuid() == 0 and not shutil.which("setpriv")):
        pytest.skip("needs file permissions that bind this user")
    return ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def test_a_read_only_workspace_of_the_first_release_is_exported_and_left_untouched(workspace, tmp_path):
    unzip_released("format-1", workspace)
    before = contents(workspace.root)
    command = [*unprivileged(), *SILVER, "study"]
    subprocess.run(["chmod", "-R", "a-w", workspace.root], check=True)
    try:
        subprocess.run([*command, "export", "study", "--out", tmp_path / "out", "--include-simulated"], check=True)
        refused = subprocess.run([*command, "close", "study"], capture_output=True, text=True)
    finally:
        subprocess.run(["chmod", "-R", "u+w", workspace.root], check=True)
    assert "is read-only" in refused.stderr and contents(workspace.root) == before
    assert len(pd.read_csv(tmp_path / "out" / "trials.csv")) == len(pd.read_csv(workspace.root / "expected/trials.csv"))


def test_a_study_on_a_network_file_system_gets_a_warning(study, workspace, monkeypatch):
    Disk = namedtuple("Disk", "mountpoint fstype opts")
    disks = [Disk("/", "ext4", "rw"), Disk(f"{workspace.root}-other", "nfs4", "rw")]
    monkeypatch.setattr(psutil, "disk_partitions", lambda all: disks)
    assert recruitment_warnings(study) == []
    disks.append(Disk(str(workspace.root), "fuse.sshfs", "rw"))
    assert "network file system (fuse.sshfs)" in recruitment_warnings(study)[0]
    disks.append(Disk(str(workspace.root / "studies"), "xfs", "rw"))
    assert recruitment_warnings(study) == []


def queued_behind_another_job(store, jobs, statements):
    """The jobs' outcomes, once they have all waited for their turn together."""
    holding, queued = threading.Event(), threading.Event()

    def hold():
        holding.set()
        queued.wait()
        with store.transaction() as db:
            db.set_trace_callback(statements.append)

    store.submit(hold)
    holding.wait()
    outcomes = [store.submit(job) for job in jobs]
    answered_early = []
    last = store.submit(lambda: answered_early.extend(outcome for outcome in outcomes if outcome.done()))
    queued.set()
    last.exception()
    assert not answered_early
    return [str(outcome.exception() or outcome.result()) for outcome in outcomes]


def test_writes_that_queue_up_share_a_commit_and_one_that_fails_is_undone_alone(study):
    store = study.store
    statements = []

    def decline(visitor):
        with store.transaction():
            store.set_declined(visitor, True)
            if visitor == "unfit":
                raise SilverError("refused")
        if visitor == "unanswered":
            raise SilverError("stored, but no reply")
        return visitor

    jobs = [partial(decline, name) for name in ("a", "unfit", "unanswered", "c")]
    assert queued_behind_another_job(store, jobs, statements) == ["a", "refused", "stored, but no reply", "c"]
    assert statements.count("BEGIN IMMEDIATE") == 1 and Study(study.folder).headcount().declined == 3


def test_a_full_disk_confirms_no_write_that_it_has_undone(study):
    store = study.store

    def fill_the_disk():
        with store.transaction() as db:
            db.execute(f"PRAGMA max_page_count = {store.value('PRAGMA page_count')}")
            db.execute("INSERT INTO marks VALUES (?)", ["x" * 1_000_000])

    jobs = [partial(store.set_declined, "a", True), fill_the_disk, partial(store.set_declined, "b", True)]
    assert queued_behind_another_job(store, jobs, []) == ["database or disk is full"] * 3
    assert Study(study.folder).headcount().declined == 0
    store.submit(jobs[0]).result()
    assert Study(study.folder).headcount().declined == 1
