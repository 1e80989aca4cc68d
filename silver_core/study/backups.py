"""A study as one SQLite file that can be restored anywhere."""

import shutil
from collections.abc import Iterator
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE
from silver_core.files.atomic import staged_file, staged_folder
from silver_core.files.names import is_plain, plain
from silver_core.files.workspace import Workspace
from silver_core.study.delivery.plans import histories
from silver_core.study.store import DERIVED
from silver_core.study.store.bundles import put_files, take_files
from silver_core.study.study import DATABASE, Study

MOST_BYTES = 4_000 * MEGABYTE


def _is_material(name: str) -> bool:
    parts = name.split("/")
    return all(map(is_plain, parts)) and parts[0] != DERIVED and Path(parts[0]).stem != Path(DATABASE).stem


def materials_in(folder: Path) -> Iterator[tuple[str, bytes]]:
    """Every file that a study needs beside its database, by its name within the folder."""
    for file in sorted(folder.rglob("*")):
        name = file.relative_to(folder).as_posix()
        if file.is_file() and _is_material(name):
            yield name, file.read_bytes()


def back_up(study: Study, path: Path) -> None:
    """Write a checked copy to `path`, with the materials, frames and clips, even while people are answering."""
    if path.resolve().is_relative_to(study.folder.resolve()):
        raise SilverError("A backup inside the study's own folder could overwrite it. Choose another place.")
    with staged_file(path) as scratch:
        study.store.copy_to(scratch)
        put_files(scratch, materials_in(study.folder))


def _write(folder: Path, name: str, content: bytes) -> None:
    path = folder.joinpath(*map(plain, name.split("/")))
    if _is_material(name):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


def _unfold(backup: Path, folder: Path, replaced: Path | None) -> None:
    shutil.copyfile(backup, folder / DATABASE)
    for name, content in take_files(folder / DATABASE, backup):
        _write(folder, name, content)
    if not (folder / "materials.json").exists():
        if replaced is None:
            raise SilverError(
                f"{backup.name} holds no study's materials. If it is a backup from the first release, restore it "
                "over its own study with --replace, after `silver unpack` if that study is not here."
            )
        for name, content in materials_in(replaced):
            _write(folder, name, content)
    try:
        with closing(Study(folder)) as study:
            study.version()
            list(histories(study, include_simulated=True))
    except SilverError as error:
        raise SilverError(str(error).replace(str(folder / DATABASE), str(backup))) from None


def restore(workspace: Workspace, backup: Path, name: str, replace: bool = False) -> Path | None:
    """Make the study `name` from a backup. With `replace`, the one of that name is set aside: returns where."""
    if not backup.is_file():
        raise SilverError(f"There is no file at {backup}. Check the path.")
    if backup.stat().st_size > MOST_BYTES:
        raise SilverError(f"{backup.name} is larger than the limit of {MOST_BYTES // MEGABYTE:,} MB for a backup.")
    replaced = workspace.find("study", name) if replace else None
    set_aside = workspace.root / "replaced" / f"{name}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    with workspace.exclusive("study", name), staged_folder(replaced or workspace.vacant("study", name)) as folder:
        _unfold(backup, folder, replaced)
        if replaced:
            set_aside.parent.mkdir(exist_ok=True)
            replaced.rename(set_aside)
    return set_aside if replaced else None
