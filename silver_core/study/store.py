"""A study's SQLite database: its schema, and transactions that are durable before they return."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlite_utils import Database, Migrations

from silver_core.errors import SilverError
from silver_core.files.atomic import staged_file
from silver_core.files.versions import check_version, damaged

SCHEMA_VERSION = 1
BUSY_SECONDS = 20

migrations = Migrations("study")


@migrations()
def first_schema(db: Database) -> None:
    for table in (
        """study (
            status TEXT NOT NULL, signing_key TEXT NOT NULL, created TEXT NOT NULL,
            declined INTEGER NOT NULL DEFAULT 0, withdrawn INTEGER NOT NULL DEFAULT 0)""",
        "versions (number INTEGER PRIMARY KEY, digest TEXT NOT NULL, document TEXT NOT NULL)",
        """participants (
            id TEXT PRIMARY KEY, token_hash TEXT NOT NULL UNIQUE, version INTEGER NOT NULL REFERENCES versions,
            arm INTEGER NOT NULL, seed INTEGER NOT NULL, simulated INTEGER NOT NULL,
            consent_version TEXT NOT NULL, consented_at TEXT NOT NULL, last_seen_at TEXT NOT NULL, completed_at TEXT,
            prolific_pid TEXT UNIQUE, prolific_study TEXT, prolific_session TEXT)""",
        """answers (
            participant TEXT NOT NULL REFERENCES participants ON DELETE CASCADE, step TEXT NOT NULL,
            position INTEGER NOT NULL, given TEXT NOT NULL, nonce TEXT NOT NULL, received_at TEXT NOT NULL,
            rt_ms REAL NOT NULL, exposures INTEGER NOT NULL, earlier_ms REAL NOT NULL, hidden_ms REAL NOT NULL,
            disconnections INTEGER NOT NULL, repeats INTEGER NOT NULL DEFAULT 0, watched INTEGER,
            PRIMARY KEY (participant, step))""",
    ):
        db.execute(f"CREATE TABLE {table}")
    db.execute("PRAGMA user_version = 1")


class Store:
    """One connection, which threads take in turn: a queue in the process is fairer than SQLite's busy wait."""

    def __init__(self, path: Path, create: bool = False) -> None:
        if not create and not path.exists():
            raise damaged(path, "it is missing")
        self.path, self._lock = path, threading.RLock()
        connection = sqlite3.connect(path, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        self.db = Database(connection, execute_plugins=False)
        try:
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            check_version(version or (0 if create else None), path, SCHEMA_VERSION)
            for pragma in ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
                self.db.execute(f"PRAGMA {pragma}").fetchall()
            if version < SCHEMA_VERSION:
                with FileLock(path.with_suffix(".lock")):
                    migrations.apply(self.db)
        except (sqlite3.DatabaseError, SilverError) as error:
            connection.close()
            # A full or busy disk is not damage.
            if isinstance(error, SilverError | sqlite3.OperationalError):
                raise
            raise damaged(path, error) from None

    def close(self) -> None:
        self.db.close()

    def rows(self, sql: str, *parameters: object) -> list[dict[str, Any]]:
        with self._lock:
            return list(self.db.query(sql, parameters))

    @contextmanager
    def transaction(self, write: bool = True) -> Iterator[Database]:
        """`atomic()` would begin deferred, and fail when a read turns into a write."""
        with self._lock:
            self.db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield self.db
                self.db.commit()
            finally:
                self.db.rollback()

    def scrub(self) -> None:
        """Rewrite the file and empty its log, so that no copy of a deleted row stays in either."""
        with self._lock:
            self.db.vacuum()
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def backup(self, path: Path) -> None:
        """A consistent copy in one file, while others write. Copying the file would miss what is in its log."""
        if path.resolve().parent == self.path.resolve().parent:
            raise SilverError("A backup inside the study's own folder could overwrite it. Choose another place.")
        with self._lock, staged_file(path) as scratch, closing(sqlite3.connect(scratch)) as copy:
            self.db.conn.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
