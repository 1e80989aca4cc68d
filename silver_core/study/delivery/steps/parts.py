"""One block of a participant's session, which shows one condition of one agent, and what they are dealt in it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from math import gcd
from typing import Any, TypeVar

from silver_core.study.delivery.steps.base import Panel, Session, Step
from silver_core.study.design.definition import Condition, Definition
from silver_core.study.design.materials import Materials
from silver_core.study.design.pools import Task, list_name, set_size
from silver_core.study.design.review import kept_on_screen
from silver_core.study.design.trials import Trial

Card = TypeVar("Card")


def dealt(cards: Sequence[Card], size: int, rank: int, draw: int, draws: int) -> Sequence[Card]:
    """The hand for one of a participant's `draws` from a list. Their hands differ, if the list has enough.

    Each participant starts further along, by a stride that visits every hand. So within an arm each hand comes up
    equally often at each draw, and those of the same rank in every arm are dealt alike.
    """
    hands = len(cards) // size if size else 0
    if not hands:
        return ()
    stride = next(stride for stride in count(draws) if gcd(stride, hands) == 1)
    start = (rank * stride + draw) % hands * size
    return cards[start : start + size]


@dataclass(frozen=True)
class Part:
    session: Session
    index: int

    @property
    def definition(self) -> Definition:
        return self.session.definition

    @property
    def condition(self) -> Condition:
        return self.session.cells[self.index].condition

    @property
    def run(self) -> str | None:
        return self.session.cells[self.index].run

    @cached_property
    def materials(self) -> Materials:
        return self.session.materials.of(self.run)

    @cached_property
    def label(self) -> str:
        return self.definition.label(self.condition, self.run)

    @cached_property
    def followed(self) -> str | None:
        """The explanation that inference trials and trust are about."""
        return self.materials.followed(self.condition.shows)

    @property
    def model_name(self) -> str:
        """What participants call it."""
        return self.materials.showing(str(self.followed)).label.kind

    @property
    def of_policy(self) -> tuple[str, ...]:
        """The explanations that may stand beside a state that is being tested."""
        return tuple(name for name in self.condition.shows if self.materials.showing(name).label.scope == "policy")

    @property
    def on_screen(self) -> tuple[str, ...]:
        """The explanations that stay on screen while the agent is being predicted."""
        return kept_on_screen(self.definition, self.materials, self.condition)

    @property
    def ends_condition(self) -> bool:
        return self.condition not in self.session.conditions[self.index + 1 :]

    def step(self, name: str, **fields: Any) -> Step:
        return Step(id=f"{self.label}/{name}", condition=self.condition, run=self.run, **fields)

    def once(self, key: Hashable, make: Callable[[], Step]) -> Step:
        """The step that `make` gives, which must depend on nothing but this block's label and the `key`."""
        shared, key = self.session.shared, (self.label, key)
        if key not in shared:
            shared[key] = make()
        return shared[key]

    def hand(self, task: Task, turn: int = 0, turns: int = 1) -> Sequence[Trial]:
        """The trials for one of this block's `turns` at a task."""
        session, own = self.session, list_name(self.definition, self.materials, self.condition, task)
        sharing = [
            index
            for index, cell in enumerate(session.cells)
            if cell.run == self.run and list_name(self.definition, self.materials, cell.condition, task) == own
        ]
        listed = session.version.trials[self.label].get(task, ())
        draw = sharing.index(self.index) * turns + turn
        rank = session.rank if self.definition.pool else 0
        return dealt(listed, set_size(self.definition, task), rank, draw, len(sharing) * turns)

    def dossier(self, run: str | None, title: str = "") -> Panel:
        """All that the condition shows of one run's agent, on one screen."""
        listed = self.session.version.trials[self.definition.label(self.condition, run)].get("example", ())
        rank = self.session.rank if self.definition.pool else 0
        examples = self.hand("example") if run == self.run else dealt(listed, self.definition.examples, rank, 0, 1)
        return Panel(run=run, shows=self.condition.shows, examples=[trial.state for trial in examples], title=title)
