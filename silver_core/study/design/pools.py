"""Choosing the states of one run's trials.

Each list of states is a row of stimulus sets, and a set is what one participant meets in one block of one task. The
sets of a list are matched, so that it makes no difference which one a person gets.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from silver_core.files.frozen import digest
from silver_core.files.validation import SettingError
from silver_core.study.design.choices import choices_at
from silver_core.study.design.definition import Condition, Definition
from silver_core.study.design.materials import Materials
from silver_core.study.design.tasks.base import PRACTICE
from silver_core.study.design.tasks.records import Pool

EXAMPLE = "example"
_PICKING_ORDER = ("representative", "half-right", "spread", "examples")
"""What must represent the agent has the first choice."""


def pools_for(definition: Definition, materials: Materials, condition: Condition) -> dict[str, Pool]:
    """The lists of one run's states that a block of this condition draws on, by their use."""
    pools = [pool for task in definition.asked for pool in task.pools(materials, condition)]
    pools += [Pool("examples", EXAMPLE, "examples", definition.examples)] if condition.shows else []
    named = (replace(pool, name=definition.within_run(materials.run, pool.name)) for pool in pools if pool.set_size)
    return {pool.use: pool for pool in named}


def pools_of(definition: Definition, materials: Materials) -> dict[str, Pool]:
    """Each of a run's lists is long enough for the participant who draws on it most, and as long as `pool` asks."""
    wanted = [(c, pool) for c in definition.conditions for pool in pools_for(definition, materials, c).values()]
    pools = {}
    for _, pool in sorted(wanted, key=lambda pair: (_PICKING_ORDER.index(pair[1].sampling), not pair[1].rotates)):
        users = {condition: own for condition, own in wanted if own.name == pool.name}
        sets = pool.sets * max(
            sum(cell.condition in users and cell.run in (None, materials.run) for cell in cells)
            for cells in definition.layouts
        )
        if pool.sampling == "examples":
            # Examples are few, and unlike test states they may be met again.
            sets = max(1, min(max(sets, definition.pool // pool.set_size), len(materials.examples) // pool.set_size))
        elif pool.rotates:
            sets = max(sets, ceil(definition.pool / pool.set_size))
        followed = sorted({name for own in users.values() for name in own.followed})
        pools[pool.name] = replace(pool, sets=sets, followed=tuple(followed))
    return pools


def _rivals(pools: dict[str, Pool], name: str) -> list[str]:
    """A list, and those that pick from the same states before it."""
    earlier = list(pools)[: list(pools).index(name) + 1]
    return [other for other in earlier if (pools[other].use == EXAMPLE) == (pools[name].use == EXAMPLE)]


def stamps(definition: Definition, materials: Materials) -> dict[str, str]:
    """The entries of `Definition.drawn_for` which say that one run's lists, as they stand, belong to this design.

    Definitions store these, so a change to what they cover would redraw a study's lists at its next edit.
    """
    pools, found = pools_of(definition, materials), {}
    for name in pools:
        rivals = [
            (pool.name, pool.set_size, pool.sets, pool.followed)
            for pool in map(pools.__getitem__, _rivals(pools, name))
        ]
        design = digest(definition.seed, definition.predict, rivals)
        found[name] = f"{design[:8]}-{digest(definition.states.get(name, ()))[:8]}"
    return found


def _matched(sets: np.ndarray, traits: np.ndarray) -> np.ndarray:
    """Swap states between the rows of `sets` for as long as that makes their totals of `traits` more alike."""
    states, owners = sets.flatten(), np.repeat(np.arange(len(sets)), sets.shape[1])
    while True:
        own = traits[states]
        totals = own.reshape(*sets.shape, -1).sum(axis=1)[owners]
        gained = own[None] - own[:, None]
        # Half the change in the totals' sum of squares, were each pair of states swapped.
        change = (gained * (totals[:, None] - totals[None] + gained)).sum(axis=2)
        if change.min() >= 0:
            return states.reshape(sets.shape)
        pair = list(np.unravel_index(change.argmin(), change.shape))
        states[pair] = states[pair[::-1]]


class Chooser:
    def __init__(self, definition: Definition, materials: Materials) -> None:
        self.definition = definition
        self.materials = materials
        self.pools = pools_of(definition, materials)
        states = range(len(materials.states))
        self._choices = [choices_at(materials, state, definition.predict == "moves") for state in states]
        self._answers = np.array([self._choices[state].made[materials.states[state].action] for state in states])
        self._near_duplicates = np.array([state.near_duplicate for state in materials.states])

    def _readable(self, name: str) -> np.ndarray:
        """Where the explanation leads its reader to one of the options."""
        actions, as_moves = self.materials.explanation(name).actions, self.materials.speaks_of_moves(name)
        answers = [choices_at(self.materials, state, as_moves).of(action) for state, action in enumerate(actions)]
        if len(set(answers) - {None}) < 2:
            raise SettingError(
                f"The surrogate {name} takes a single action, so every trial would have the same answer. "
                "Choose another surrogate, such as refined-tree.",
                self.definition.where_shown(name),
                "its surrogate takes a single action, so every trial would have the same answer. Choose another",
            )
        return np.array([answer is not None for answer in answers])

    def usable(self, pool: Pool) -> np.ndarray:
        states = self.materials.states
        if pool.sampling == "examples":
            return np.array([state.use == "example" for state in states])
        if pool.sampling == "representative":
            # To leave out the states where an explanation is of no help would flatter it.
            return np.array([state.use == "sample" and state.decision for state in states])
        usable = np.array([state.use != "example" for state in states])
        if pool.sampling == "half-right" or any(map(self.materials.speaks_of_moves, pool.followed)):
            usable &= [state.decision for state in states]
        for name in pool.followed:
            usable &= self._readable(name)
        return usable

    def signs(self, pool: Pool) -> np.ndarray:
        """(states, explanations): 1 where the explanation is right about the agent, and −1 where it is not."""
        signs = np.zeros((len(self._answers), len(pool.followed)), int)
        for column, name in enumerate(pool.followed):
            actions = self.materials.explanation(name).actions
            read = [choices.of(action) for choices, action in zip(self._choices, actions, strict=True)]
            signs[:, column] = np.where(self._answers == np.array(read, object), 1, -1)
        return signs

    def _kinds(self, pool: Pool) -> list[np.ndarray]:
        """Ways to sort states into kinds, of which a set should hold a spread. The most telling comes first."""
        if pool.sampling != "spread":
            return [self._answers]
        models = [str(self.materials.explanation(name).model) for name in pool.followed]
        pairs = [(self.materials.surrogates[model], self.materials.inputs(model)) for model in models]
        leaves = [surrogate.outcomes(inputs) for surrogate, inputs in pairs]
        actions = [surrogate.choose(inputs) for surrogate, inputs in pairs]
        return [np.column_stack(leaves), np.column_stack(actions)]

    def _fill(self, name: str, sets: list[list[int]], free: np.ndarray, rng: np.random.Generator) -> list[int]:
        """Fill each set with the states that add most to its spread, and keep it half right if that is wanted."""
        pool = self.pools[name]
        kinds = [kind.reshape(len(free), -1) for kind in self._kinds(pool)]
        signs = self.signs(pool) if pool.sampling != "spread" else np.zeros((len(free), 0), int)
        pattern = signs.clip(0) @ 2 ** np.arange(signs.shape[1])
        free = free.copy()
        for chosen in sets:
            while len(chosen) < pool.set_size:
                self._check_enough(name, int(free.sum()), 1)
                imbalance = ((signs[chosen].sum(axis=0) + signs) ** 2).sum(axis=1)
                # A state can be evened out only while one remains on which every explanation fares the other way.
                unanswerable = ~np.isin(2 ** signs.shape[1] - 1 - pattern, pattern[free])
                repeats = [(kind[:, None] == kind[chosen]).sum(axis=(1, 2)) for kind in kinds]
                penalties = [~free, imbalance, unanswerable, self._near_duplicates, *repeats, rng.random(len(free))]
                chosen.append(int(np.lexsort(penalties[::-1])[0]))
                free[chosen[-1]] = False
        return [state for chosen in sets for state in chosen]

    def _representative(self, name: str, kept: list[int], free: np.ndarray, rng: np.random.Generator) -> list[int]:
        """A stratified sample. In it, and in each set, an explanation is right as often as among the candidates."""
        pool = self.pools[name]
        self._check_enough(name, int(free.sum()), pool.size - len(kept))
        order = np.lexsort([rng.random(len(free)), self._answers, *self.signs(pool).T])
        for wanted in (free & ~self._near_duplicates, free & self._near_duplicates):
            candidates = order[wanted[order]]
            count = min(pool.size - len(kept), len(candidates))
            places = (np.arange(count) + rng.random()) * len(candidates) / max(count, 1)
            kept = [*kept, *candidates[places.astype(int)]]
        chosen = order[np.isin(order, kept)]
        answers = self._answers[:, None] == np.unique(self._answers)
        sets = chosen.reshape(pool.set_size, pool.sets).T
        return _matched(sets, np.hstack([self.signs(pool), answers])).ravel().tolist()

    def _sizing_setting(self, pool: Pool) -> str:
        """The setting to lower, when a list cannot be filled."""
        if pool.use == EXAMPLE:
            return "examples"
        if pool.rotates and self.definition.pool > pool.size - pool.set_size > 0:
            return "pool"
        return "practice" if pool.use == PRACTICE else "trials" if pool.sampling == "spread" else "predictions"

    def _check_enough(self, name: str, available: int, needed: int) -> None:
        if available < needed:
            raise SettingError(
                f"The study holds too few suitable states for the list {name}, which needs {self.pools[name].size}. "
                "Ask for fewer trials or examples, or a smaller pool.",
                (self._sizing_setting(self.pools[name]),),
                "the study holds too few suitable states. Ask for fewer trials or examples, or a smaller pool",
            )

    def imbalance(self, name: str, states: Sequence[int]) -> int:
        """By how many states, in all, the sets miss being half right."""
        pool = self.pools[name]
        sums = self.signs(pool)[list(states)].reshape(pool.sets, pool.set_size, -1).sum(axis=1)
        return int((np.abs(sums) // 2).sum())

    def _complete(self, name: str, kept: list[int], free: np.ndarray) -> list[int]:
        pool = self.pools[name]
        rng = np.random.default_rng([self.definition.seed, int(digest(name), 16)])
        if len(kept) < pool.size and pool.sampling == "representative":
            return self._representative(name, kept, free, rng)
        sets = [kept[start : start + pool.set_size] for start in range(0, pool.size, pool.set_size)]
        return self._fill(name, sets, free, rng)

    def _listed(self) -> dict[str, tuple[int, ...]]:
        """The definition's lists, without those that were drawn for another design and not since written by hand."""
        drawn, outdated = set(), set()
        for name, stamp in stamps(self.definition, self.materials).items():
            design, states = stamp.split("-")
            drawn_design, _, drawn_states = self.definition.drawn_for.get(name, "").partition("-")
            if states == drawn_states:
                drawn.add(name)
                outdated |= {name} if design != drawn_design else set()
        # A list that is drawn again has the first choice again, so those after it must follow.
        redrawn = {name for name in drawn if outdated.intersection(_rivals(self.pools, name))}
        return {name: states for name, states in self.definition.states.items() if name not in redrawn}

    def states(self) -> dict[str, tuple[int, ...]]:
        """Every list: the listed states that suit it, and then new ones. No state is in two lists."""
        usable = {name: self.usable(pool) for name, pool in self.pools.items()}
        untaken = np.ones(len(self._answers), bool)
        listed, lists = self._listed(), {}
        for name, pool in self.pools.items():
            suitable = set(np.flatnonzero(usable[name] & (untaken | (not self.definition.pool))).tolist())
            lists[name] = [state for state in dict.fromkeys(listed.get(name, ())[: pool.size]) if state in suitable]
            untaken[lists[name]] = False
        for name, kept in lists.items():
            lists[name] = self._complete(name, kept, usable[name] & untaken)
            untaken[lists[name]] = False
        return {name: tuple(states) for name, states in lists.items()}

    def replacement(self, name: str, state: int) -> int:
        """The best state not yet used to take the place of one in a list."""
        pool, listed = self.pools[name], self.definition.states[name]
        taken = [other for key in self.pools for other in self.definition.states[key]]
        free = self.usable(pool) & ~np.isin(np.arange(len(self._answers)), taken)
        if pool.sampling in ("representative", "half-right"):
            signs = self.signs(pool)
            same_answer = (self._answers == self._answers[state]) | (pool.sampling == "half-right")
            for wish in ((signs == signs[state]).all(axis=1), ~self._near_duplicates, same_answer):
                free = free & wish if (free & wish).any() else free
        start = listed.index(state) // pool.set_size * pool.set_size
        rest = [other for other in listed[start : start + pool.set_size] if other != state]
        return self._fill(name, [rest], free, np.random.default_rng([self.definition.seed, state]))[-1]
