"""Choosing the states of one run's trials.

Each list of states is a row of hands, and a hand is what one participant meets in one block of one task. Hands are
alike in what matters, so that it is no luck which one a person is dealt.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import Literal

import numpy as np

from silver_core.errors import SilverError
from silver_core.study.design.choices import choices_at
from silver_core.study.design.definition import Condition, Definition
from silver_core.study.design.materials import Materials

Task = Literal["inference", "prediction", "practice", "example"]
TASKS: tuple[Task, ...] = ("prediction", "inference", "practice", "example")
"""In the order in which they pick, so that what must represent the agent has the first choice."""


@dataclass(frozen=True)
class Pool:
    task: Task
    hand: int
    """How many states make a hand."""
    hands: int
    followed: tuple[str, ...]
    """The explanations that its states must suit."""

    @property
    def size(self) -> int:
        return self.hand * self.hands


def hand_size(definition: Definition, task: Task) -> int:
    sizes = (definition.predictions, definition.trials, definition.practice, definition.examples)
    return sizes[TASKS.index(task)]


def list_name(definition: Definition, materials: Materials, condition: Condition, task: Task) -> str | None:
    """The key in `definition.states` of the list that a condition draws from; None if it lacks the task."""
    followed = materials.followed(condition.shows)
    if not hand_size(definition, task) or (task in ("inference", "practice") and not followed):
        return None
    names = {
        "inference": "inference" if definition.pool else f"inference-{followed}",
        "prediction": "prediction" if definition.half_right else "decisions",
        "practice": f"practice-{followed}",
        "example": "examples" if condition.shows else None,
    }
    name = names[task]
    return f"{materials.run}/{name}" if name and len(definition.runs) > 1 else name


def pools_of(definition: Definition, materials: Materials) -> dict[str, Pool]:
    """Each of a run's lists is long enough for the participant who draws on it most, and as long as `pool` asks."""
    pools = {}
    for task in TASKS:
        names = {c: list_name(definition, materials, c, task) for c in definition.conditions}
        for name in dict.fromkeys(filter(None, names.values())):
            users = [condition for condition in names if names[condition] == name]
            hands = max(
                sum(cell.condition in users and cell.run in (None, materials.run) for cell in cells)
                for cells in definition.layouts
            )
            hands *= 2 if task == "prediction" and definition.pretest else 1
            hand = hand_size(definition, task)
            if task == "example":
                # Examples are few, and unlike test states they may be met again.
                hands = max(1, min(max(hands, definition.pool // hand), len(materials.examples) // hand))
            elif task != "practice":
                hands = max(hands, ceil(definition.pool / hand))
            followed = dict.fromkeys(filter(None, (materials.followed(condition.shows) for condition in users)))
            pools[name] = Pool(task, hand, hands, tuple(followed))
    return pools


class Chooser:
    def __init__(self, definition: Definition, materials: Materials) -> None:
        self.definition = definition
        self.materials = materials
        self.pools = pools_of(definition, materials)
        states = range(len(materials.states))
        self._choices = [choices_at(materials, state, definition.predict == "moves") for state in states]
        self._answers = np.array([self._choices[state].made[materials.states[state].action] for state in states])

    def _readable(self, name: str) -> np.ndarray:
        """Where the explanation leads its reader to one of the options."""
        actions, as_moves = self.materials.showing(name).actions, self.materials.speaks_of_moves(name)
        answers = [choices_at(self.materials, state, as_moves).of(action) for state, action in enumerate(actions)]
        if len(set(answers) - {None}) < 2:
            raise SilverError(
                f"The surrogate {name} takes a single action, so every trial would have the same answer. "
                "Choose another surrogate, such as refined-tree."
            )
        return np.array([answer is not None for answer in answers])

    def usable(self, pool: Pool) -> np.ndarray:
        states = self.materials.states
        if pool.task == "example":
            return np.array([state.use == "example" for state in states])
        representative = pool.task == "prediction" and not self.definition.half_right
        usable = np.array([state.use == "sample" if representative else state.use != "example" for state in states])
        if pool.task == "prediction" or any(map(self.materials.speaks_of_moves, pool.followed)):
            usable &= [state.decision for state in states]
        # To leave out the states where an explanation is of no help would flatter it.
        for name in () if representative else pool.followed:
            usable &= self._readable(name)
        return usable

    def signs(self, pool: Pool) -> np.ndarray:
        """(states, explanations): 1 where the explanation is right about the agent, and −1 where it is not."""
        signs = np.zeros((len(self._answers), len(pool.followed)), int)
        for column, name in enumerate(pool.followed):
            actions = self.materials.showing(name).actions
            read = [choices.of(action) for choices, action in zip(self._choices, actions, strict=True)]
            signs[:, column] = np.where(self._answers == np.array(read, object), 1, -1)
        return signs

    def _kinds(self, pool: Pool) -> list[np.ndarray]:
        """Ways to sort states into kinds, of which a hand should hold a spread. The most telling comes first."""
        if pool.task in ("prediction", "example"):
            return [self._answers]
        models = [str(self.materials.showing(name).model) for name in pool.followed]
        pairs = [(self.materials.surrogates[model], self.materials.inputs(model)) for model in models]
        leaves = [surrogate.outcomes(inputs) for surrogate, inputs in pairs]
        actions = [surrogate.choose(inputs) for surrogate, inputs in pairs]
        return [np.column_stack(leaves), np.column_stack(actions)]

    def _fill(self, name: str, hands: list[list[int]], free: np.ndarray, rng: np.random.Generator) -> list[int]:
        """Fill each hand with the states that add most to its spread, and keep it half right if that is wanted."""
        pool = self.pools[name]
        kinds = [kind.reshape(len(free), -1) for kind in self._kinds(pool)]
        signs = self.signs(pool) if pool.task == "prediction" else np.zeros((len(free), 0), int)
        pattern = signs.clip(0) @ 2 ** np.arange(signs.shape[1])
        unlisted = ~np.isin(np.arange(len(free)), self.definition.states.get(name, ()))
        free = free.copy()
        for hand in hands:
            while len(hand) < pool.hand:
                self._check_enough(name, int(free.sum()), 1)
                imbalance = ((signs[hand].sum(axis=0) + signs) ** 2).sum(axis=1)
                # A state can be evened out only while one remains on which every explanation fares the other way.
                unanswerable = ~np.isin(2 ** signs.shape[1] - 1 - pattern, pattern[free])
                repeats = [(kind[:, None] == kind[hand]).sum(axis=(1, 2)) for kind in kinds]
                penalties = [~free, imbalance, unanswerable, unlisted, *repeats, rng.random(len(free))]
                hand.append(int(np.lexsort(penalties[::-1])[0]))
                free[hand[-1]] = False
        return [state for hand in hands for state in hand]

    def _representative(self, name: str, kept: list[int], free: np.ndarray, rng: np.random.Generator) -> list[int]:
        """A sample in which, as in each of its hands, every explanation is right as often as among all the states."""
        pool = self.pools[name]
        order = np.lexsort([rng.random(len(free)), self._answers, *self.signs(pool).T])
        candidates, missing = order[free[order]], pool.size - len(kept)
        self._check_enough(name, len(candidates), missing)
        drawn = candidates[((np.arange(missing) + rng.random()) * len(candidates) / missing).astype(int)]
        chosen = order[np.isin(order, [*kept, *drawn])]
        return [int(state) for hand in range(pool.hands) for state in chosen[hand :: pool.hands]]

    def _check_enough(self, name: str, available: int, needed: int) -> None:
        if available < needed:
            raise SilverError(
                f"The study holds too few suitable states for the list {name}, which needs {self.pools[name].size}. "
                "Ask for fewer trials or examples, or a smaller pool."
            )

    def imbalance(self, name: str, states: Sequence[int]) -> int:
        """By how many states, in all, the hands miss being half right."""
        pool = self.pools[name]
        sums = self.signs(pool)[list(states)].reshape(pool.hands, pool.hand, -1).sum(axis=1)
        return int((np.abs(sums) // 2).sum())

    def _complete(self, name: str, kept: list[int], free: np.ndarray, rng: np.random.Generator) -> list[int]:
        pool, whole = self.pools[name], len(kept) == self.pools[name].size
        if pool.task != "prediction":
            hands = [kept[start : start + pool.hand] for start in range(0, pool.size, pool.hand)]
            return self._fill(name, hands, free, rng)
        if not self.definition.half_right:
            return kept if whole else self._representative(name, kept, free, rng)
        as_listed = whole and len(self.definition.states[name]) == pool.size
        if as_listed and not (self.definition.pool and self.imbalance(name, kept)):
            return kept
        # Hands of another size, or other explanations, would upset the balance, so the listed states are dealt anew.
        free = free | np.isin(np.arange(len(free)), kept)
        dealt = self._fill(name, [[] for _ in range(pool.hands)], free, rng)
        return kept if as_listed and self.imbalance(name, kept) <= self.imbalance(name, dealt) else dealt

    def states(self) -> dict[str, tuple[int, ...]]:
        """Every list: the listed states that still suit, and then new ones. No state is in two lists."""
        rng = np.random.default_rng(self.definition.seed)
        usable = {name: self.usable(pool) for name, pool in self.pools.items()}
        untaken = np.ones(len(self._answers), bool)
        lists = {}
        for name, pool in self.pools.items():
            suitable = set(np.flatnonzero(usable[name] & (untaken | (not self.definition.pool))).tolist())
            listed = dict.fromkeys(self.definition.states.get(name, ())[: pool.size])
            lists[name] = [state for state in listed if state in suitable]
            untaken[lists[name]] = False
        for name, kept in lists.items():
            lists[name] = self._complete(name, kept, usable[name] & untaken, rng)
            untaken[lists[name]] = False
        return {name: tuple(states) for name, states in lists.items()}

    def replacement(self, name: str, state: int) -> int:
        """The best state not yet used to take the place of one in a list."""
        pool, listed = self.pools[name], self.definition.states[name]
        taken = [other for key in self.pools for other in self.definition.states[key]]
        free = self.usable(pool) & ~np.isin(np.arange(len(self._answers)), taken)
        if pool.task == "prediction":
            signs = self.signs(pool)
            alike = free & (signs == signs[state]).all(axis=1)
            free = alike if alike.any() else free
        start = listed.index(state) // pool.hand * pool.hand
        rest = [other for other in listed[start : start + pool.hand] if other != state]
        return self._fill(name, [rest], free, np.random.default_rng([self.definition.seed, state]))[-1]
