"""Zip files from other people, opened within limits and without trusting the names inside."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from silver_core.errors import SilverError
from silver_core.files.names import is_plain

MEGABYTE = 2**20
MOST_MEMBERS = 5_000


def read_limited(path: Path, most_bytes: int) -> bytes:
    """The bytes of the file at `path`. Raises `SilverError` if it is missing, or larger than `most_bytes`."""
    if not path.is_file():
        raise SilverError(f"There is no file at {path}. Check the path.")
    if path.stat().st_size > most_bytes:
        raise SilverError(f"{path.name} is larger than the limit of {most_bytes / MEGABYTE:g} MB for such a file.")
    return path.read_bytes()


@contextmanager
def open_zip(source: Path | IO[bytes], title: str, most_bytes: int) -> Iterator[zipfile.ZipFile]:
    """Open a zip for reading. Damage that the block runs into is raised as `SilverError` too.

    Args:
        source: The file.
        title: What messages call it.
        most_bytes: The most that it may unpack to. Python never reads past a member's declared size.

    Returns:
        A context manager that gives the open archive.
    """
    try:
        with zipfile.ZipFile(source) as archive:
            members = archive.infolist()
            if len(members) > MOST_MEMBERS or sum(member.file_size for member in members) > most_bytes:
                raise SilverError(
                    f"{title} unpacks past the limit of {most_bytes // MEGABYTE:,} MB or {MOST_MEMBERS:,} files."
                )
            if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
                raise SilverError(f"{title} uses an unusual compression. Zip it again with the ordinary one, deflate.")
            if any(member.flag_bits & 1 for member in members):
                raise SilverError(f"{title} is encrypted. Zip it again without a password.")
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError, OverflowError) as error:
        raise SilverError(f"{title} is not a whole zip file ({error}). Copy or download it again.") from None


def extract(archive: zipfile.ZipFile, folder: Path, title: str) -> None:
    """Unpack `archive` into `folder`, refusing any name that could lead outside it. Messages call it `title`."""
    for member in archive.infolist():
        if not all(is_plain(part) for part in member.filename.rstrip("/").split("/")):
            raise SilverError(f"{title} holds a file with the unsafe name {member.filename[:80]!r}. It was not opened.")
        archive.extract(member, folder)
