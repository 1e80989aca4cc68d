"""Commands that are killed part-way, processes that write at once, and what differs on macOS and Windows."""

import asyncio
import os
import shutil
import signal
import sqlite3
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import httpx
import pytest
from starlette.applications import Starlette

from silver_core import jobs
from silver_core.files import atomic
from silver_core.packing import pack
from silver_core.server import studies
from silver_core.server.routes import FOR_PARTICIPANTS
from silver_core.study.backups import back_up, restore
from silver_core.study.managing import backup_place, delete_study
from silver_core.study.store import DERIVED, Store
from silver_core.study.study import Study
from tests.participants import join
from tests.support import answer_to

forks = pytest.mark.skipif(not hasattr(os, "fork"), reason="kills a forked copy of the test")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def kill_at(target, name, command):
    """Run `command` in a child process, which is killed on calling `target.name`."""
    child = os.fork()
    if not child:
        try:
            setattr(target, name, lambda *arguments, **options: os.kill(os.getpid(), signal.SIGKILL))
            command()
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL


def files_naming(pid, folder):
    return [path for path in folder.rglob("*") if path.is_file() and pid.encode() in path.read_bytes()]


@pytest.fixture
def closed_study(study):
    """With one participant, whose Prolific ID is PERSON."""
    join(study, prolific_pid="PERSON")
    study.close()
    return study


@forks
def test_a_killed_deletion_is_finished_when_the_workspace_is_next_read(closed_study, workspace):
    shutil.copytree(closed_study.folder, workspace.root / "studies" / f".{'0f' * 16}")  # as an earlier release hid it
    assert workspace.names("study") == ["pilot"] and len(files_naming("PERSON", workspace.root)) == 1
    kill_at(shutil, "rmtree", lambda: delete_study(workspace, "pilot", "pilot", None))
    assert files_naming("PERSON", workspace.root)
    assert workspace.names("study") == [] and list((workspace.root / "studies").iterdir()) == []


@forks
def test_a_killed_backup_restore_pack_or_read_only_export_leaves_no_lasting_copy(closed_study, workspace, tmp_path):
    temporary = tmp_path / "temporary"
    with closing(Study(closed_study.folder)) as study:
        back_up(study, kept := tmp_path / "kept.db")
    wanted = set(files_naming("PERSON", tmp_path))

    def read_only():
        os.access, tempfile.tempdir = lambda *arguments: False, str(temporary)
        Study(closed_study.folder).close()

    interrupted = [
        (Path, "replace", lambda: back_up(Study(closed_study.folder), backup_place(workspace, "pilot"))),
        (Path, "rename", lambda: restore(workspace, kept, "again")),
        (Store, "close", lambda: pack(workspace, "study", "pilot", tmp_path / "out" / "pilot.zip")),
        (Store, "close", read_only),
    ]
    for target, name, command in interrupted:
        kill_at(target, name, command)
        assert set(files_naming("PERSON", tmp_path)) > wanted
        workspace.names("study")
        for elsewhere in (tmp_path / "out", temporary):
            atomic.write_file(elsewhere / "next", "")
        assert set(files_naming("PERSON", tmp_path)) == wanted


@forks
def test_an_erasure_that_is_killed_after_its_commit_keeps_no_results_and_is_scrubbed(closed_study, workspace):
    atomic.write_file(closed_study.folder / DERIVED / "paper.zip", "PERSON")
    delete = Store._delete

    def erase():
        Store._delete = lambda *arguments: (delete(*arguments), os.abort())
        Study(closed_study.folder).erase("PERSON")

    kill_at(os, "abort", erase)
    Study(closed_study.folder).close()
    assert files_naming("PERSON", workspace.root) == []


def test_every_commit_and_checkpoint_keeps_other_processes_from_writing_and_reaches_the_drive(study):
    """SQLite's locks work between two connections as between two processes."""
    pseudonym, excluded = join(study)[1]["participant"], {}

    def try_to_write(statement):
        if statement.startswith(("COMMIT", "VACUUM", "PRAGMA wal_checkpoint")):
            with closing(sqlite3.connect(study.folder / "study.lock", timeout=0)) as other:
                try:
                    other.execute("BEGIN IMMEDIATE")
                    excluded[statement] = False
                except sqlite3.OperationalError:
                    excluded.setdefault(statement, True)

    with study.store.transaction() as db:
        assert [db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("fullfsync", "synchronous")] == [1, 2]
        db.set_trace_callback(try_to_write)
    study.erase(pseudonym)
    assert excluded == {"COMMIT": True, "VACUUM": True, "PRAGMA wal_checkpoint(TRUNCATE)": True}
    try_to_write("COMMIT afterwards")
    assert excluded["COMMIT afterwards"] is False


def test_an_answer_for_a_study_that_is_being_deleted_is_refused_as_unstored(study, workspace):
    visitor, screen = join(study)
    study.close()
    served = studies.open_study("pilot")
    served.close()  # as when a request has found the study just before the deletion closes it

    async def send():
        transport = httpx.ASGITransport(Starlette(routes=FOR_PARTICIPANTS))
        async with httpx.AsyncClient(transport=transport, cookies={"silver_study_pilot": visitor.token}) as client:
            return await client.post("http://lab/api/pilot/answer", json=answer_to(screen))

    with ThreadPoolExecutor(1) as thread:  # another test's browser may have a loop running on this one
        assert thread.submit(asyncio.run, send()).result().status_code == 503


def test_the_server_lets_go_of_a_study_that_a_command_has_deleted(closed_study, workspace):
    served = studies.open_study("pilot")
    studies.scrub_open_studies()
    assert served.status == "open"
    delete_study(workspace, "pilot", "pilot", None)
    studies.scrub_open_studies()
    with pytest.raises(sqlite3.ProgrammingError, match="closed database"):
        served.store.status()


def refusing_at_first(action, times):
    """As Windows does while another process has the file open."""
    refusals = iter(range(times))

    def attempt(*arguments):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return action(*arguments)

    return attempt


def test_a_jobs_last_status_is_written_and_read_though_the_file_is_briefly_in_use(tmp_path, monkeypatch):
    monkeypatch.setenv(jobs.JOB_VARIABLE, str(tmp_path))
    monkeypatch.setattr(atomic, "RETRY_SECONDS", (0, 0, 0))
    jobs.JobStatus().save(tmp_path / "status.json")
    monkeypatch.setattr(Path, "replace", refusing_at_first(Path.replace, 3))
    monkeypatch.setattr(Path, "read_bytes", refusing_at_first(Path.read_bytes, 3))

    def succeed():
        raise SystemExit(0)

    with pytest.raises(SystemExit):
        jobs.run_as_job(succeed)
    record = jobs.JobRecord(title="", topic="", subject="", arguments=(), created="", pid=1, process_started=0)
    assert jobs.Job(tmp_path, record).status().state == "done"
    with pytest.raises(PermissionError):
        atomic.retry_while_in_use(refusing_at_first(print, 4))
