"""An agent, a run or a study as one zip file that opens in another workspace."""

import zipfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, extract, open_zip
from silver_core.files.atomic import scratch_in, staged_file, staged_folder
from silver_core.files.documents import Document
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard
from silver_core.study.export.tidy import read_data
from silver_core.study.store import DERIVED, Store
from silver_core.study.study import DATABASE, Study

MOST_PACKED_BYTES = 2_000 * MEGABYTE
MANIFEST = "silver-pack.json"

Packable = Literal["agent", "run", "study"]


class Manifest(Document):
    kind: Packable
    name: str


def pack(workspace: Workspace, kind: Packable, name: str, path: Path) -> None:
    folder = workspace.find(kind, name)
    with (
        scratch_in(path.parent, ".db") as database,
        staged_file(path) as scratch,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        archive.writestr(MANIFEST, Manifest(kind=kind, name=name).model_dump_json())
        for file in sorted(folder.rglob("[!.]*")):
            is_remade = file.stem == Path(DATABASE).stem or file.is_relative_to(folder / DERIVED)
            if file.is_file() and not (kind == "study" and is_remade):
                archive.write(file, file.relative_to(folder).as_posix())
        if kind == "study":
            with closing(Store(folder / DATABASE)) as store:
                store.copy_to(database)
            archive.write(database, DATABASE)


def _open_all(kind: Packable, folder: Path) -> None:
    """Raises when something is damaged, or comes from a newer version."""
    if kind == "agent":
        AgentCard.load(folder / "card.json")
    elif kind == "run":
        Run(folder).check()
    else:
        study = Study(folder)
        with closing(study.store):
            read_data(study, include_simulated=True)


def unpack(workspace: Workspace, path: Path, name: str | None = None) -> Manifest:
    with open_zip(path, path.name, MOST_PACKED_BYTES) as archive, TemporaryDirectory() as spare:
        if MANIFEST not in archive.namelist() or archive.getinfo(MANIFEST).file_size > MEGABYTE:
            raise SilverError(f"{path.name} was not made by `silver pack`. For a trained model, use `silver import`.")
        manifest = Manifest.load(Path(archive.extract(MANIFEST, spare)))
        manifest = manifest.changed(name=name or manifest.name)
        with staged_folder(workspace.vacant(manifest.kind, manifest.name)) as folder:
            extract(archive, folder, path.name)
            (folder / MANIFEST).unlink()
            try:
                _open_all(manifest.kind, folder)
            except SilverError as error:
                raise SilverError(str(error).replace(str(folder), path.name)) from None
    return manifest
