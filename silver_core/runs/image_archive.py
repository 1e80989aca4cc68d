"""A zip file of pictures, drawn by a job so that the server needs no emulator."""

from dataclasses import dataclass
from pathlib import Path

from silver_core.files.archives import MEGABYTE, open_zip

MOST_BYTES = 200 * MEGABYTE


@dataclass(frozen=True)
class ImageArchive:
    path: Path

    def names(self) -> list[str]:
        with open_zip(self.path, str(self.path), MOST_BYTES) as pictures:
            return [Path(name).stem for name in pictures.namelist()]

    def everything(self) -> dict[str, bytes]:
        """Each picture under its file's name."""
        with open_zip(self.path, str(self.path), MOST_BYTES) as pictures:
            return {name: pictures.read(name) for name in pictures.namelist()}

    def picture(self, name: str) -> bytes | None:
        """A PNG; None when the environment drew none."""
        with open_zip(self.path, str(self.path), MOST_BYTES) as pictures:
            return pictures.read(f"{name}.png") if f"{name}.png" in pictures.namelist() else None
