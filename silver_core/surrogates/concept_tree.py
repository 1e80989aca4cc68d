"""A tree that asks about an environment's concepts, and whose leaves list moves in order of preference."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from typing import Any, ClassVar, Literal, Self

import numpy as np

from silver_core.concepts import Column, Concepts, Move, States, Tactic, concepts_for
from silver_core.concepts.words import as_read, joined, limit_of, or_stand_ins, range_words, side_words
from silver_core.schema.cards import EnvSpec
from silver_core.surrogates.base import Labels
from silver_core.surrogates.tree import Node, Quantity, Tree

PASS = -1
"""In place of a move, where a choice does not apply."""
ASK_THE_AGENT = "ask the agent"
"""A leaf's last choice, in rules that lie over an agent. Where it is reached, the tree's prediction is PASS."""

Choices = tuple[str, ...]
"""A leaf: the names of moves and tactics. The first that applies is taken, or else the first possible move."""


@dataclass(frozen=True)
class Split:
    """A question by its concept's name. A flag is false at or below a threshold of 0."""

    concept: str
    threshold: float
    low: "Split | Choices"
    high: "Split | Choices"


def _in_order(part: Split | Choices) -> Iterator[Split | Choices]:
    yield part
    if isinstance(part, Split):
        yield from _in_order(part.low)
        yield from _in_order(part.high)


def flags_for_choices(moves: Sequence[Move], tactics: Sequence[Tactic]) -> list[str]:
    return [move.needs for move in moves if move.needs] + [flag for tactic in tactics for flag in tactic.flags]


def moves_by_choice(
    table: np.ndarray, names: Sequence[str], moves: Sequence[Move], tactics: Sequence[Tactic]
) -> dict[str, np.ndarray]:
    """For each move and tactic, the move that it gives in each row, or PASS. `names` are the table's columns."""
    picks = {}
    for index, move in enumerate(moves):
        possible = table[:, names.index(move.needs)] > 0 if move.needs else np.ones(len(table), bool)
        picks[move.name] = np.where(possible, index, PASS)
    for tactic in tactics:
        holds = table[:, [names.index(flag) for flag in tactic.flags]] > 0
        picks[tactic.name] = np.where(holds.any(axis=1), holds.argmax(axis=1), PASS)
    return picks


def first_applying(picks: Sequence[np.ndarray]) -> np.ndarray:
    chosen = picks[0]
    for later in picks[1:]:
        chosen = np.where(chosen == PASS, later, chosen)
    return chosen


class ConceptTree(Tree):
    """A tree over concepts. It stores its columns and moves, so it reads and decides the same in any later release."""

    kind: Literal["concept-tree"] = "concept-tree"  # type: ignore[assignment]
    columns: tuple[Column, ...]
    """One for each of `labels.features`."""
    moves: tuple[Move, ...]
    tactics: tuple[Tactic, ...] = ()
    choices: dict[int, Choices]
    """For each leaf's node. The node's own action only gives it a colour."""

    names_moves: ClassVar[bool] = True

    def model_post_init(self, context: Any) -> None:
        super().model_post_init(context)
        known = {move.name for move in self.moves} | {tactic.name for tactic in self.tactics} | {ASK_THE_AGENT}
        sound = (
            self.labels.source == "concepts"
            and tuple(column.name for column in self.columns) == self.labels.features
            and sorted(self.choices) == self.leaves
            and all(choices and set(choices) <= known for choices in self.choices.values())
            and all(not node.quantity or not node.quantity.sign for node in self.nodes)
            and bool(self.moves)
            and all(move.actions and move.actions[0] in self.labels.actions for move in self.moves)
            and all(len(tactic.flags) == len(self.moves) for tactic in self.tactics)
            and set(flags_for_choices(self.moves, self.tactics)) <= set(self.labels.features)
        )
        if not sound:
            raise ValueError("the tree refers to a concept, move or tactic that it does not hold")

    @classmethod
    def of(cls, root: Split | Choices, concepts: Concepts, env: EnvSpec, agent_digest: str = "") -> Self:
        """Build a tree from nested splits.

        Args:
            root: The first split, or the only leaf. They name the concepts' columns, moves and tactics.
            concepts: The environment's concepts. The tree keeps those that it needs.
            env: The environment that it plays.
            agent_digest: Identifies the agent that it imitates, if there is one.
        """
        parts = list(_in_order(root))
        chosen = {name for part in parts if not isinstance(part, Split) for name in part}
        tactics = [tactic for tactic in concepts.tactics if tactic.name in chosen]
        needed = flags_for_choices(concepts.moves, tactics)
        asked = [concepts.column(part.concept) for part in parts if isinstance(part, Split)]
        needed += sorted({column.needs for column in asked if column.needs})
        read = {column.name for column in asked} | set(needed)
        # With named observations it keeps them all, so that its input is the environment's own observation.
        columns = [column for column in concepts.columns if column.name in read or column.name in env.observation_names]
        columns += [Column(flag, kind="flag") for flag in dict.fromkeys(needed) if flag not in concepts.names]
        names = [column.name for column in columns]
        action_of = {move.name: env.choices.index(move.actions[0]) for move in concepts.moves}

        nodes = []
        choices = {}
        for index, part in enumerate(parts):
            if isinstance(part, Split):
                high = index + 1 + sum(1 for _ in _in_order(part.low))
                quantity = Quantity(feature=names.index(part.concept))
                is_cut = any(cut.threshold == part.threshold for cut in columns[quantity.feature].cuts)
                threshold = part.threshold if is_cut else as_read(part.threshold)
                nodes.append(Node(quantity=quantity, threshold=threshold, low=index + 1, high=high))
            else:
                nodes.append(Node(action=action_of.get(part[0], 0)))
                choices[index] = part
        labels = Labels(
            features=names,
            actions=env.choices,
            agent_digest=agent_digest,
            source="concepts",
            rom=env.rom,
            env=env,
            flags=[index for index, column in enumerate(columns) if column.kind == "flag"],
        )
        return cls(labels=labels, nodes=nodes, columns=columns, moves=concepts.moves, tactics=tactics, choices=choices)

    def column(self, feature: int) -> Column:
        return self.columns[feature]

    def _with_columns(self, known: Mapping[str, Column]) -> Self:
        pairs = [(column, known.get(column.name, column)) for column in self.columns]
        worded = [
            replace(own, about=new.about, zero=new.zero, none=new.none, cap=new.cap, needs=new.needs)
            for own, new in pairs
        ]
        return self.changed(columns=worded)

    @property
    def asks_the_agent(self) -> bool:
        return any(ASK_THE_AGENT in choices for choices in self.choices.values())

    @cached_property
    def _move_actions(self) -> list[int]:
        return [self.labels.actions.index(move.actions[0]) for move in self.moves]

    def predict_moves(self, states: np.ndarray) -> np.ndarray:
        """The index in `moves` for each row of its own columns, as `read` gives them."""
        picks = moves_by_choice(states, self.labels.features, self.moves, self.tactics)
        chosen = first_applying([picks[move.name] for move in self.moves]).clip(min=0)
        reached = self.leaf_of(states)
        for leaf in np.unique(reached):
            last_resort = np.full(len(states), PASS) if ASK_THE_AGENT in self.choices[leaf] else chosen
            listed = takewhile(lambda name: name != ASK_THE_AGENT, self.choices[leaf])
            chosen = np.where(reached == leaf, first_applying([*(picks[name] for name in listed), last_resort]), chosen)
        return chosen

    def _predict(self, states: np.ndarray) -> np.ndarray:
        return np.array([*self._move_actions, PASS])[self.predict_moves(states)]

    @property
    def _concepts(self) -> Concepts:
        assert self.labels.env is not None
        return concepts_for(self.labels.env)

    def decides(self, states: States) -> np.ndarray:
        return self._concepts.decisions(states)

    def restated(self, states: States, actions: np.ndarray) -> np.ndarray:
        """It chooses moves, so any action that makes the same move agrees with it."""
        return self._concepts.actions_for(self._concepts.moves_made(states, actions))

    def question(self, index: int) -> tuple[str, str, int, int]:
        node = self.nodes[index]
        assert node.quantity is not None
        column = self.columns[node.quantity.feature]
        if column.kind == "flag":
            return column.name, "", node.high, node.low
        if cut := next((cut for cut in column.cuts if cut.threshold == node.threshold), None):
            return cut.at_most, "", node.low, node.high
        if column.phrase or column.cuts or or_stand_ins(column, -np.inf, node.threshold):
            return side_words(column, node.threshold, False), "", node.low, node.high
        limit, included = limit_of(node.threshold)
        return column.name, f"{'≤' if included else '<'} {limit} {column.unit}".strip(), node.low, node.high

    def asks_in_words(self, quantity: Quantity) -> bool:
        return bool(self.columns[quantity.feature].cuts) or self.is_flag(quantity)

    def leaf_terms(self, state: np.ndarray) -> dict[str, str]:
        picks = moves_by_choice(state[None], self.labels.features, self.moves, self.tactics)
        made = {tactic.name: picks[tactic.name][0] for tactic in self.tactics}
        return {name: "not possible" if move == PASS else self.moves[move].name for name, move in made.items()}

    def action_name(self, leaf: int) -> str:
        return ", else ".join(self.choices[leaf])

    def instruction(self, leaf: int) -> str:
        """What a leaf says to do, such as "go left, or else up"."""
        about = {move.name: move.about for move in self.moves} | {ASK_THE_AGENT: ASK_THE_AGENT}
        first, *others = (about.get(name, f"go {name}") for name in self.choices[leaf])
        verb = first.partition(" ")[0] + " "
        return ", or else ".join([first, *(other.removeprefix(verb) for other in others)])

    def conditions(self, leaf: int) -> list[str]:
        """Statements that hold on the way to a leaf, without those that the others imply."""
        ranges = {self.columns[quantity.feature]: limits for quantity, limits in self.ranges(leaf).items()}
        settled = {column.one_of for column, (above, _) in ranges.items() if column.one_of and above >= 0}
        groups = [column.group for column in self.columns]
        ordered = sorted(ranges, key=lambda column: groups.index(column.group))
        told = [column for column in ordered if column.one_of not in settled or ranges[column][0] >= 0]
        # Where the rule says that something is there, its other statements need no "or there is none".
        present = {column.name for column in told if column.kind == "flag" and ranges[column][0] >= 0}
        worded = {column: replace(column, none=None) if column.needs in present else column for column in told}
        return [words for column in told for words in range_words(worded[column], *ranges[column])]

    def rule(self, leaf: int) -> str:
        conditions = self.conditions(leaf)
        return f"If {joined(conditions)}: {self.instruction(leaf)}." if conditions else f"Always {self.instruction(0)}."

    def _python_leaf(self, leaf: int) -> str:
        return f"choose({list(self.choices[leaf])!a})"

    def _python_body(self) -> list[str]:
        names = self.labels.features
        ways = {}
        for move, action in zip(self.moves, self._move_actions, strict=True):
            ways[move.name] = [(names.index(move.needs) if move.needs else None, action)]
        for tactic in self.tactics:
            ways[tactic.name] = list(zip(map(names.index, tactic.flags), self._move_actions, strict=True))
        return [
            "# For each move or tactic: the index of a flag that must hold, and the action to take if it does.",
            "ways = {",
            *(f"    {name!a}: {options}," for name, options in ways.items()),
            "}",
            "",
            "def choose(choices):",
            f"    for choice in choices + {[move.name for move in self.moves]!a}:",
            "        for flag, action in ways[choice]:",
            "            if flag is None or x[flag] > 0:",
            "                return action",
            f"    return {self._move_actions[0]}",
            "",
            *super()._python_body(),
        ]
