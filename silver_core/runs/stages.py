"""Stage files named by their settings, inputs and code, so that any run can reuse another's work."""

import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from silver_core.errors import SilverError
from silver_core.files.atomic import staged_file
from silver_core.files.documents import Document, versions
from silver_core.files.frozen import digest
from silver_core.files.workspace import PACKAGE
from silver_core.schema.arrays import Arrays

Stored = TypeVar("Stored", bound=Arrays | Document)


@cache
def code_of(*packages: str) -> str:
    """A fingerprint of the source that computes a stage, so that changed code never reuses the old code's work."""
    files = sorted(file for package in packages for file in (PACKAGE / package).rglob("*.py"))
    return digest([file.read_text(encoding="utf-8") for file in files])


class Stages:
    def __init__(self, folder: Path, shelves: list[Path]) -> None:
        """`shelves` are the `stages` folders of other runs."""
        self.folder, self.shelves = folder, shelves
        self.files: dict[str, str] = {}

    def _path(self, name: str, kind: type[Stored], inputs: tuple[object, ...]) -> Path:
        key = digest(versions("torch", "ale-py", "gymnasium", "scikit-learn"), *inputs)
        self.files[name] = f"{name}-{key}.{'npz' if issubclass(kind, Arrays) else 'json'}"
        return self.folder / self.files[name]

    def find(self, name: str, kind: type[Stored], *inputs: object) -> Stored | None:
        path = self._path(name, kind, inputs)
        for earlier in (shelf / path.name for shelf in [self.folder, *self.shelves]):
            # A damaged copy is passed over, and the stage is computed again.
            with suppress(SilverError):
                value = kind.load(earlier)
                if earlier != path:
                    with staged_file(path) as scratch:
                        shutil.copyfile(earlier, scratch)
                return value  # type: ignore[return-value]
        return None

    def store(self, name: str, value: Stored) -> Stored:
        """Keep the value of a stage that `find` did not find."""
        value.save(self.folder / self.files[name])
        return value

    def get(self, name: str, kind: type[Stored], compute: Callable[[], Stored], *inputs: object) -> Stored:
        """A stage's result: reused if this run or another has it, and otherwise computed and stored.

        Args:
            name: The stage's name.
            kind: The class of its result.
            compute: Makes the result.
            inputs: All that the result depends on. Their digest is part of its file's name.
        """
        found = self.find(name, kind, *inputs)
        return self.store(name, compute()) if found is None else found

    def drop_unused(self) -> None:
        for path in self.folder.iterdir():
            if path.name not in self.files.values():
                path.unlink()
