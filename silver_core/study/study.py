"""A study on disk: its materials, its versions and its store."""

import time
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Literal

from silver_core.errors import SilverError
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import Materials, clip_path
from silver_core.study.design.trials import Version, freeze, stamped
from silver_core.study.store import Headcount, Participant, Status, Store

DATABASE = "study.db"
SCRUB_SECONDS = 3


def initialise(folder: Path, materials: Materials, version: Version, status: Status) -> None:
    materials.save(folder / "materials.json")
    with closing(Store(folder / DATABASE, create=True)) as store, store.transaction():
        store.begin_study(status)
        store.put_version(1, version.digest, version.model_dump_json())


class Study:
    """What the researcher does with a study. Participants meet it through `delivery`."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name
        self.materials = Materials.load(folder / "materials.json")
        self.store = Store(folder / DATABASE)
        self._parsed: dict[str, Version] = {}

    def reloaded_materials(self) -> Materials:
        self.materials = Materials.load(self.folder / "materials.json")
        return self.materials

    def keep_materials(self, materials: Materials) -> None:
        """Only ever with more in them, since stored versions and plans refer to what they hold."""
        materials.save(self.folder / "materials.json")
        self.materials = materials

    def close(self) -> None:
        self.store.close()

    @property
    def join_path(self) -> str:
        return f"/join/{self.name}"

    @property
    def status(self) -> Status:
        return self.store.status()

    @property
    def latest_number(self) -> int:
        return self.store.latest_number()

    def version(self, number: int | None = None) -> Version:
        """The latest one unless a number is given."""
        number = number or self.latest_number
        digest = self.store.version_digest(number)
        if digest is None:
            raise SilverError(f"{self.name} has versions 1 to {self.latest_number}, so there is no version {number}.")
        if digest not in self._parsed:
            version = Version.from_stored(self.store.version_document(number), self.store.path)
            if version.definition.states and not version.definition.drawn_for:
                # An earlier release stored no such record. The copy keeps the digest of what was stored.
                version = version.model_copy(update={"definition": stamped(version.definition, self.materials)})
            self._parsed[digest] = version
        return self._parsed[digest]

    def cutoff(self) -> str:
        """Someone last seen at or before this time has abandoned their place."""
        timeout = timedelta(minutes=self.version().definition.timeout_minutes)
        return (datetime.now(UTC) - timeout).isoformat(timespec="seconds")

    def headcount(self, include_simulated: bool = False) -> Headcount:
        return self.store.headcount(self.cutoff(), include_simulated)

    @property
    def completions(self) -> int:
        return self.headcount().completed

    def clip(self, policy: str) -> bytes:
        return clip_path(self.folder, policy).read_bytes()

    def frozen(self, definition: Definition) -> Version:
        """The version that an edit would make. Nothing is stored."""
        return freeze(definition, self.materials, self.version())

    def revise(self, definition: Definition) -> int:
        """Store an edit, and return its version. Once a study has opened, earlier versions stay as they were."""
        if definition == self.version().definition:
            return self.latest_number
        version = self.frozen(definition)
        with self.store.transaction():
            number = self.latest_number
            if version.definition == self.version().definition:
                return number
            if self.status != "draft":
                number += 1
            self.store.put_version(number, version.digest, version.model_dump_json())
        return number

    def set_status(self, status: Literal["open", "closed"]) -> None:
        with self.store.transaction():
            if self.status == "draft" and status == "closed":
                raise SilverError(f"{self.name} is a draft that nobody can join, so there is nothing to close.")
            self.store.set_status(status)
        self.store.scrub()

    def find_participant(self, name: str) -> Participant:
        """By pseudonym or Prolific ID."""
        found = self.store.participant(name) or self.store.participant_from_prolific(name)
        if not found:
            raise SilverError(f"{self.name} has no participant {name[:80]!r}. Give a pseudonym or Prolific ID.")
        return found

    def erase(self, name: str) -> None:
        """Remove a person, by pseudonym or Prolific ID, from the database's files. Raises if a copy remains there."""
        self.store.erase(self.find_participant(name))
        deadline = time.monotonic() + SCRUB_SECONDS
        while not self.store.scrub():
            if time.monotonic() > deadline:
                raise SilverError(
                    f"The participant is out of the data, but copies remain in the files of {self.store.path}, "
                    "because another program is reading it. Close that program and run `silver study list`: "
                    "the copies go whenever the study is next opened."
                )
            time.sleep(0.3)
