"""A study on disk: its materials, its versions, and whether it admits people."""

import secrets
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import Literal

from silver_core.errors import SilverError
from silver_core.files.documents import now
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import Materials, clip_path
from silver_core.study.design.trials import Version, freeze
from silver_core.study.store import Store

Status = Literal["draft", "open", "closed"]
DATABASE = "study.db"


def silent_since(timeout_minutes: int) -> str:
    """Someone last seen at or before this time has abandoned their place."""
    return (datetime.now(UTC) - timedelta(minutes=timeout_minutes)).isoformat(timespec="seconds")


def initialise(folder: Path, materials: Materials, version: Version, status: Status) -> None:
    materials.save(folder / "materials.json")
    with closing(Store(folder / DATABASE, create=True)) as store, store.transaction() as db:
        db.table("study").insert({"status": status, "signing_key": secrets.token_hex(32), "created": now()})
        db.table("versions").insert({"number": 1, "digest": version.digest, "document": version.model_dump_json()})


class Study:
    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder, folder.name
        self.materials = Materials.load(folder / "materials.json")
        self.store = Store(folder / DATABASE)
        self._parsed: dict[str, Version] = {}

    @property
    def join_path(self) -> str:
        return f"/join/{self.name}"

    @property
    def facts(self) -> dict:
        return self.store.rows("SELECT * FROM study")[0]

    @cached_property
    def signing_key(self) -> str:
        return self.facts["signing_key"]

    @property
    def status(self) -> Status:
        return self.facts["status"]

    @property
    def latest_number(self) -> int:
        return self.store.rows("SELECT max(number) AS number FROM versions")[0]["number"]

    def version(self, number: int | None = None) -> Version:
        """The latest one unless a number is given."""
        number = number or self.latest_number
        digest = self.store.rows("SELECT digest FROM versions WHERE number = ?", number)[0]["digest"]
        if digest not in self._parsed:
            document = self.store.rows("SELECT document FROM versions WHERE number = ?", number)[0]["document"]
            self._parsed[digest] = Version.from_stored(document, self.store.path)
        return self._parsed[digest]

    @property
    def completions(self) -> int:
        return self.store.rows("SELECT count(completed_at) AS n FROM participants WHERE NOT simulated")[0]["n"]

    def progress(self, include_simulated: bool) -> dict[str, int]:
        return self.store.rows(
            "SELECT count(completed_at) AS completed,"
            " count(*) FILTER (WHERE completed_at IS NULL AND last_seen_at > ?) AS active,"
            " count(*) FILTER (WHERE completed_at IS NULL AND last_seen_at <= ?) AS abandoned"
            " FROM participants WHERE simulated <= ?",
            *[silent_since(self.version().definition.timeout_minutes)] * 2,
            include_simulated,
        )[0]

    def clip(self, policy: str) -> bytes:
        return clip_path(self.folder, policy).read_bytes()

    def revise(self, definition: Definition) -> int:
        """Store an edit, and return its version. Once a study has opened, earlier versions stay as they were."""
        if definition == self.version().definition:
            return self.latest_number
        version = freeze(definition, self.materials)
        with self.store.transaction() as db:
            number = self.latest_number
            if version.definition == self.version().definition:
                return number
            if self.status == "draft":
                # Only simulated participants can have met a draft.
                db.table("participants").delete_where("simulated AND version = ?", [number])
            else:
                number += 1
            row = {"number": number, "digest": version.digest, "document": version.model_dump_json()}
            db.table("versions").upsert(row, pk="number")
        return number

    def set_status(self, status: Literal["open", "closed"]) -> None:
        with self.store.transaction() as db:
            if self.status == "draft" and status == "closed":
                raise SilverError(f"{self.name} is a draft that nobody can join, so there is nothing to close.")
            db.execute("UPDATE study SET status = ?", [status])

    def erase(self, participant: str) -> None:
        """Remove a person, by pseudonym or Prolific ID, from the database files. Only a count remains."""
        with self.store.transaction() as db:
            found = self.store.rows("SELECT * FROM participants WHERE ? IN (id, prolific_pid)", participant)
            if not found:
                raise SilverError(
                    f"{self.name} has no participant {participant[:80]!r}. Give a pseudonym or Prolific ID."
                )
            db.table("participants").delete(found[0]["id"])
            db.execute("UPDATE study SET withdrawn = withdrawn + ?", [not found[0]["simulated"]])
        self.store.scrub()
