"""One screen of a study: what the browser is sent, and what stays on the server."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from silver_core.files.frozen import digest
from silver_core.study.design.definition import Condition, Definition, Item
from silver_core.study.design.materials import Materials
from silver_core.study.design.trials import Trial, Version
from silver_core.surrogates import Tree

Value = int | str


@dataclass(frozen=True)
class Step:
    id: str
    """Unique for a participant. Answers are stored under it, so it must not change between releases."""
    task: str
    title: str
    text: str = ""
    items: tuple[Item, ...] = ()
    screen: str = "form"
    condition: Condition | None = None
    trial: Trial | None = None
    number: int | None = None
    key: Mapping[str, Value] = field(default_factory=dict)
    """The right answers. Never sent."""
    clips: Mapping[str, str] = field(default_factory=dict)
    """For each item, the policy that it rates. Never sent."""

    def is_passed(self, values: Mapping[str, Value]) -> bool | None:
        return all(values.get(item) == right for item, right in self.key.items()) if self.key else None


@dataclass(frozen=True)
class Session:
    """All that decides which steps one participant meets."""

    version: Version
    materials: Materials
    arm: int
    seed: int
    answers: Mapping[str, Mapping[str, Any]]

    @property
    def definition(self) -> Definition:
        return self.version.definition

    @property
    def conditions(self) -> tuple[Condition, ...]:
        return self.definition.arms()[self.arm]

    def after(self, step: Step, values: Mapping[str, Any]) -> "Session":
        return replace(self, answers={**self.answers, step.id: values})

    def order(self, purpose: str, count: int) -> list[int]:
        """A permutation for this participant. It comes from a hash, so no library upgrade reorders a study."""
        return np.argsort([digest(self.seed, purpose, index) for index in range(count)]).tolist()

    def model_name(self, condition: Condition) -> str:
        return "tree" if isinstance(self.materials.surrogates[condition.surrogate or ""], Tree) else "scoring table"
