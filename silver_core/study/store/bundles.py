"""A backup's extra table, which holds the study's other files so that the one file is enough to restore it."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path

from silver_core.errors import SilverError
from silver_core.study.store.database import check_integrity, connect, reporting_damage

MOST_FILES = 50_000


def put_files(database: Path, files: Iterable[tuple[str, bytes]]) -> None:
    """Store files in the database. Each is a pair of its name, with slashes between folders, and its content."""
    with closing(connect(database)) as db:
        db.execute("BEGIN")
        db.execute("DROP TABLE IF EXISTS files")
        db.execute("CREATE TABLE files (name TEXT PRIMARY KEY, content BLOB NOT NULL)")
        db.executemany("INSERT INTO files VALUES (?, ?)", files)
        db.commit()


def take_files(database: Path, display_path: Path) -> Iterator[tuple[str, bytes]]:
    """Yield the files that `put_files` stored, then drop them from the database. Errors name `display_path`."""
    with closing(connect(database)) as db, reporting_damage(display_path):
        check_integrity(db, database, display_path)
        if not db.execute("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'files'").fetchall():
            return
        if db.execute("SELECT count(*) FROM files").fetchone()[0] > MOST_FILES:
            raise SilverError(f"{display_path} holds more than the limit of {MOST_FILES:,} files.")
        for name, content in db.execute("SELECT CAST(name AS TEXT), CAST(content AS BLOB) FROM files").fetchall():
            yield name or "", content or b""
        db.execute("DROP TABLE files")
        db.execute("VACUUM")
