"""The database file: opening it whole, transactions that are durable before they return, and copies."""

import os
import shutil
import sqlite3
import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from tempfile import gettempdir
from typing import Any, TypeVar

import sqlite_utils

from silver_core.errors import SilverError
from silver_core.files.atomic import scratch_in
from silver_core.files.versions import check_version
from silver_core.study.store.schema import SCHEMA_VERSION, migrate

BUSY_SECONDS = 20
SCRUB_PATIENCE_MS = 200
"""While the log is being emptied nobody can store an answer, so a reader is not waited for any longer."""
MOST_IN_A_COMMIT = 32

Result = TypeVar("Result")
Job = tuple[Callable[[], Any], Future[Any]]


class StoreError(SilverError):
    """The database is damaged or read-only. The message is for the researcher, as it names paths."""


def _damaged(path: Path, cause: object) -> StoreError:
    return StoreError(f"{path} is damaged ({cause}). Keep it, and bring back a backup with `silver study restore`.")


def connect(path: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
    connection.row_factory = sqlite3.Row
    # On macOS a plain fsync leaves a commit in the drive's cache, where a power cut loses it.
    connection.execute("PRAGMA fullfsync = ON")
    return connection


@contextmanager
def naming_damage(path: Path) -> Iterator[None]:
    """SQLite reports damage as the base of its errors. A full or busy disk is a subclass, and is not damage."""
    try:
        yield
    except sqlite3.DatabaseError as error:
        if type(error) is not sqlite3.DatabaseError:
            raise
        raise _damaged(path, error) from None


def check_whole(connection: sqlite3.Connection, file: Path, shown: Path) -> None:
    """Raise if the database in `file` is damaged. The message names it as `shown`."""
    with naming_damage(shown):
        # SQLite reads a missing end as zeros, which its own check need not notice.
        if file.stat().st_size % connection.execute("PRAGMA page_size").fetchone()[0]:
            raise _damaged(shown, "its end is cut off")
        if connection.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
            raise _damaged(shown, "it fails SQLite's check of its pages")


@contextmanager
def _private_copy(path: Path) -> Iterator[Path]:
    """Even to read, SQLite writes beside a database that has a log, and an old one needs migrating."""
    with scratch_in(Path(gettempdir())) as folder:
        folder.mkdir(mode=0o700)
        for file in (path, path.with_name(f"{path.name}-wal")):
            if file.exists():
                shutil.copyfile(file, folder / file.name)
        yield folder / path.name


class WriteLock:
    """Held, across processes, during each commit and checkpoint of one database.

    Before version 3.51.3, SQLite can corrupt a database when one connection commits while another checkpoints: its
    "WAL-reset bug". Its own write lock does not prevent that, because a checkpoint may run without it.
    This lock is a transaction on an empty database, which unlike a `FileLock` opens no file when it is taken.
    """

    def __init__(self, path: Path) -> None:
        self._connection = connect(path)
        self._connection.execute("PRAGMA journal_mode = MEMORY").fetchall()

    @contextmanager
    def held(self) -> Iterator[None]:
        if self._connection.in_transaction:
            yield
            return
        self._connection.execute("BEGIN IMMEDIATE")
        try:
            yield
        finally:
            self._connection.rollback()

    def close(self) -> None:
        self._connection.close()


class Database:
    """One connection to write, which threads take in turn: a queue in the process is fairer than SQLite's busy wait.

    Another serves reads outside a transaction, so that they never wait for the disk to confirm someone's write.
    """

    def __init__(self, path: Path, create: bool = False) -> None:
        if not create and not path.exists():
            raise _damaged(path, "it is missing")
        self.path = path
        self.read_only = not create and not (os.access(path, os.W_OK) and os.access(path.parent, os.W_OK))
        self._write_lock = threading.RLock()
        self._writing_thread: int | None = None
        self._read_lock = threading.Lock()
        self._queued: deque[Job] = deque()
        self._writer = ThreadPoolExecutor(1)
        self._sharing_commit = False
        """While it holds, the next transaction is one of several in a commit, and not part of another."""
        with ExitStack() as opened:
            self._file = opened.enter_context(_private_copy(path)) if self.read_only else path
            self._connection = opened.enter_context(closing(connect(self._file)))
            self._across_processes = opened.enter_context(closing(WriteLock(self._file.with_suffix(".lock"))))
            with self._writing():
                self._prepare(create)
            self._reader = opened.enter_context(closing(connect(self._file)))
            self._close_files = weakref.finalize(self, opened.pop_all().close)

    def _prepare(self, create: bool) -> None:
        version = self.value("PRAGMA user_version")
        if not version and not create:
            raise _damaged(self.path, "it holds no study")
        check_version(version, self.path, SCHEMA_VERSION)
        check_whole(self._connection, self._file, self.path)
        for pragma in ("journal_mode = WAL", "synchronous = FULL", "secure_delete = ON"):
            self.rows(f"PRAGMA {pragma}")
        if version < SCHEMA_VERSION:
            self._migrate()
        self.rows("PRAGMA foreign_keys = ON")
        self.scrub()

    def _migrate(self) -> None:
        with self._across_processes.held():
            try:
                migrate(sqlite_utils.Database(self._connection, execute_plugins=False), self.path.parent)
            except (ValueError, LookupError, TypeError, FileNotFoundError) as error:
                raise _damaged(self.path.parent, f"its versions or materials cannot be read: {error!r}") from None

    def close(self) -> None:
        self._writer.shutdown()
        with self._write_lock, self._read_lock:
            self._close_files()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._write_lock, naming_damage(self.path):
            outer = self._writing_thread
            self._writing_thread = threading.get_ident()
            try:
                yield
            finally:
                self._writing_thread = outer

    def _fetch(self, sql: str, parameters: tuple[object, ...]) -> list[sqlite3.Row]:
        with naming_damage(self.path):
            if self._writing_thread == threading.get_ident():
                return self._connection.execute(sql, parameters).fetchall()
            with self._read_lock:
                return self._reader.execute(sql, parameters).fetchall()

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        return [dict(row) for row in self._fetch(sql, parameters)]

    def value(self, sql: str, *parameters: object) -> Any:
        """The first column of the first row, or None without a row."""
        found = self._fetch(sql, parameters)
        return found[0][0] if found else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's writes, or none. One inside another is part of it."""
        if self.read_only:
            raise StoreError(f"{self.path.parent} is read-only. Copy the workspace, or allow writing, to change it.")
        with self._writing(), self._next_transaction():
            yield self._connection

    def _next_transaction(self) -> AbstractContextManager[None]:
        if not self._connection.in_transaction:
            return self._whole()
        return self._savepoint() if self._sharing_commit else nullcontext()

    @contextmanager
    def _whole(self) -> Iterator[None]:
        with self._across_processes.held():
            # A deferred transaction fails when a read turns into a write.
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._connection.commit()
            finally:
                self._sharing_commit = False
                self._connection.rollback()

    @contextmanager
    def _savepoint(self) -> Iterator[None]:
        self._connection.execute("SAVEPOINT one")
        self._sharing_commit = False
        try:
            yield
        except Exception:
            if self._connection.in_transaction:
                self._connection.execute("ROLLBACK TO one")
            raise
        finally:
            self._sharing_commit = True

    def soon(self, job: Callable[[], Result]) -> Future[Result]:
        """Run `job` on the database's own thread. Jobs that queue up share one commit, and so one wait for the disk.

        The outcome comes only once the job's writes are on disk. A transaction that raises is undone alone.
        """
        outcome: Future[Result] = Future()
        self._queued.append((job, outcome))
        try:
            self._writer.submit(self._run_queued)
        except RuntimeError:
            raise StoreError(f"{self.path} has been closed, as its study is being deleted.") from None
        return outcome

    def _run_queued(self) -> None:
        taken = [self._queued.popleft() for _ in range(min(len(self._queued), MOST_IN_A_COMMIT))]
        batch = [(job, outcome) for job, outcome in taken if outcome.set_running_or_notify_cancel()]
        try:
            replies = self._replies_to(batch) if batch else []
        except Exception as error:
            replies = [partial(outcome.set_exception, error) for _, outcome in batch]
        for reply in replies:
            reply()

    def _replies_to(self, batch: list[Job]) -> list[Callable[[], None]]:
        replies: list[Callable[[], None]] = []
        with self.transaction() as db:
            self._sharing_commit = True
            for job, outcome in batch:
                try:
                    replies.append(partial(outcome.set_result, job()))
                except Exception as error:
                    if not db.in_transaction:  # a full disk, for one, undoes the earlier jobs too
                        raise
                    replies.append(partial(outcome.set_exception, error))
        return replies

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection]:
        """A connection of its own that sees one moment, so that a long read keeps no participant waiting."""
        with closing(connect(self._file)) as connection, naming_damage(self.path):
            connection.execute("BEGIN")
            yield connection

    def scrub(self) -> bool:
        """After an erasure, rewrite the file and empty its log. False while another reader keeps old pages alive."""
        with self._writing():
            erasures = self.value("SELECT unscrubbed FROM study")
            if self.read_only or not erasures:
                return True
            with self._across_processes.held():
                if not self._empty_log():
                    return False
                self.rows("VACUUM")
                if not self._empty_log():
                    return False
            with self.transaction() as db:
                db.execute("UPDATE study SET unscrubbed = 0 WHERE unscrubbed = ?", [erasures])
            return True

    def _empty_log(self) -> bool:
        self.rows(f"PRAGMA busy_timeout = {SCRUB_PATIENCE_MS}")
        try:
            return not self.rows("PRAGMA wal_checkpoint(TRUNCATE)")[0]["busy"]
        finally:
            self.rows(f"PRAGMA busy_timeout = {BUSY_SECONDS * 1000}")

    def copy_to(self, path: Path) -> None:
        """A consistent, checked copy in one new file, while others write. A file copy would miss the log."""
        with self.snapshot() as source, closing(connect(path)) as copy:
            source.execute("SELECT count(*) FROM study").fetchall()
            source.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE").fetchall()
            check_whole(source, self._file, self.path)
            check_whole(copy, path, self.path)
