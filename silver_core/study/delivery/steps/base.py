"""One step of a participant's plan, and all that decides which steps they meet."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.study.design.definition import Condition, Definition, Item
from silver_core.study.design.materials import Materials
from silver_core.study.design.trials import Trial, Version
from silver_core.study.store import Value
from silver_core.surrogates import Tree


class Feedback(Frozen):
    """A text that depends on the answer to an earlier step. `{chosen}` stands for that answer."""

    on: str
    if_right: str
    if_wrong: str


class Step(Document):
    """Stored at consent, and read back from then on. A new field needs a default; any other change, an upgrade."""

    id: str
    """Unique for a participant. Answers are stored under it."""
    task: str
    title: str
    text: str = ""
    items: tuple[Item, ...] = ()
    screen: str = "form"
    """Which of the page's screens draws it."""
    condition: Condition | None = None
    trial: Trial | None = None
    number: int | None = None
    key: dict[str, Value] = Field(default_factory=dict)
    """The right answers. Never sent."""
    clips: dict[str, str] = Field(default_factory=dict)
    """For each item, the policy that it rates. Never sent."""
    media: dict[str, str] = Field(default_factory=dict)
    """Files in the study's `media` folder, by a slot's name. The page fetches a slot, and never learns the file."""
    retry_of: str | None = None
    """An earlier step. This one is met only by those who failed it."""
    feedback: Feedback | None = None
    """Takes the place of `text`."""

    def is_passed(self, values: Mapping[str, Value]) -> bool | None:
        return all(values.get(item) == right for item, right in self.key.items()) if self.key else None


@dataclass(frozen=True)
class Session:
    """All that decides one participant's plan."""

    version: Version
    materials: Materials
    arm: int
    seed: int
    rank: int = 0
    """How many held a place in this arm of this version when they joined, for rotating through stimuli."""

    @property
    def definition(self) -> Definition:
        return self.version.definition

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.definition.arms()[self.arm]

    def order(self, purpose: str, count: int) -> list[int]:
        """A permutation for this participant. It comes from a hash, so no library upgrade reorders a study."""
        return np.argsort([digest(self.seed, purpose, index) for index in range(count)]).tolist()

    def model_name(self, condition: Condition) -> str:
        return "tree" if isinstance(self.materials.surrogates[condition.surrogate or ""], Tree) else "scoring table"
