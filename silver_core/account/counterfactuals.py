"""The smallest edit to one moment that changes the agent's move, found by asking the agent.

Workers import this, so it must not bring in scikit-learn, which would add to the memory of each.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from silver_core.account.interventions.changes import (
    PLAYER,
    Objects,
    Occluded,
    Questioning,
    RemovedFromMemory,
    moves_when_shown,
)
from silver_core.account.interventions.occlusion import Occluder
from silver_core.account.interventions.replayed_states import ReplayedState
from silver_core.account.records import Counterfactual
from silver_core.agents.agent import Agent
from silver_core.agents.episodes import Episode, GymEpisode
from silver_core.agents.pictures import fitted, legible, png
from silver_core.concepts import Column, Concepts, Sprite, States
from silver_core.concepts.words import side_words, stand_in
from silver_core.surrogates.base import number_text, shown

FEW = 8
"""Objects of a kind that has at most this many are edited one by one."""
SHIFTS = (4, 12, 28)
WAYS = {"higher": (0, -1), "lower": (0, 1), "farther left": (-1, 0), "farther right": (1, 0)}
REACHES = (20, 45)
"""Objects of a kind that has many are hidden within these distances of the player, in pixels."""
NUDGES = np.geomspace(0.02, 6, 24)
"""In standard deviations."""

Found = tuple[Counterfactual, np.ndarray | None]
"""With the altered picture, where the edit can be seen."""


@dataclass(frozen=True)
class _Edit:
    words: str
    objects: Objects
    shift: tuple[int, int] | None = None


def _called(sprite: Sprite) -> str:
    if sprite.name[0].isupper() or sprite.name.startswith("the "):
        return sprite.name
    return f"one of the {sprite.kind}" if sprite.name[-1].isdigit() else f"the {sprite.name}"


@dataclass(frozen=True)
class ObjectEditor:
    agent: Agent
    concepts: Concepts
    occluder: Occluder | None
    """None for an agent that reads memory. Then objects are only taken away, never shifted."""
    illustrator: Occluder

    def _tiers(self, sprites: Sequence[Sprite], free: bool) -> Iterator[list[_Edit]]:
        """Edits, the smallest first. Shifts need an open field: in a maze they would put things into walls."""
        counts = Counter(sprite.kind for sprite in sprites)
        single = {
            sprite: Objects(self.concepts, sprite.kind, sprite.name) for sprite in sprites if counts[sprite.kind] <= FEW
        }
        for pixels in SHIFTS if free and self.occluder and not self.agent.card.has_rules_over_it else ():
            yield [
                _Edit(f"{_called(sprite)} is {pixels} pixels {way}", objects, (across * pixels, down * pixels))
                for sprite, objects in single.items()
                for way, (across, down) in WAYS.items()
                if sprite.can_move(across * pixels, down * pixels)
            ]
        yield [
            _Edit(f"{_called(sprite)} is hidden", objects)
            for sprite, objects in single.items()
            if sprite.kind != PLAYER
        ]
        for reach in REACHES:
            yield [
                _Edit(f"the marked {kind} are hidden", Objects(self.concepts, kind, within=reach))
                for kind, count in counts.items()
                if count > FEW
            ]
        several = [kind for kind, count in counts.items() if count > 1]
        yield [_Edit(f"all the {kind} are hidden", Objects(self.concepts, kind)) for kind in several]

    def _change(self, edit: _Edit) -> Occluded | RemovedFromMemory:
        if self.occluder is None:
            return RemovedFromMemory(edit.objects)
        return Occluded(self.occluder, edit.objects, edit.shift, in_memory_too=self.agent.card.has_rules_over_it)

    def _working_edits(self, asking: Questioning) -> dict[int, tuple[_Edit, int]]:
        """By a moment's number: the edit of fewest objects in the first tier that changes its move, and that move."""
        sprites = [self.concepts.sprites(replayed.whereabouts) for replayed in asking.seen]
        free = self.concepts.place(asking.truth) is None
        found: dict[int, tuple[_Edit, int]] = {}
        for tier in zip(*(self._tiers(own, free) for own in sprites), strict=True):
            tried = [
                (number, size, edit)
                for number, edits in enumerate(tier)
                for edit in edits
                if number not in found and (size := len(edit.objects.among(sprites[number])))
            ]
            tried.sort(key=lambda attempt: attempt[:2])
            moves = asking.moves([(number, self._change(edit)) for number, _, edit in tried])
            for (number, _, edit), move in zip(tried, moves.tolist(), strict=True):
                if move != asking.own[number]:
                    found.setdefault(number, (edit, move))
        return found

    def smallest(self, seen: Sequence[ReplayedState], truth: States) -> dict[int, Found]:
        """By row, for those of the moments that have one."""
        asking = Questioning(self.agent, self.concepts, truth, seen)
        working = self._working_edits(asking)
        changes = {number: self._change(edit) for number, (edit, _) in working.items()}
        placebos = {number: replace(one, placebo=True) for number, one in changes.items() if isinstance(one, Occluded)}
        moves = zip(placebos, asking.moves(list(placebos.items())), strict=True)
        fragile = {number for number, move in moves if move != asking.own[number]}
        return {
            seen[number].row: self._described(seen[number], edit, move, number in fragile)
            for number, (edit, move) in working.items()
        }

    def _described(self, replayed: ReplayedState, edit: _Edit, move: int, fragile: bool) -> Found:
        edited = edit.objects.on_screen(replayed.whereabouts)
        across, down = edit.shift or (0, 0)
        boxes = [(sprite.left + across, sprite.top + down, sprite.width, sprite.height) for sprite in edited]
        found = Counterfactual(edit=edit.words, move=self.concepts.moves[move].name, boxes=boxes, fragile=fragile)
        if replayed.picture is None:
            return found, None
        screen, whereabouts = replayed.screens[-1]
        return found, self.illustrator.illustrated(replayed.picture, screen, edited, edit.shift, whereabouts)


@dataclass(frozen=True)
class _Scale:
    lowest: float
    highest: float
    spread: float
    whole: bool

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        return cls(float(values.min()), float(values.max()), float(values.std()), not (values % 1).any())

    def around(self, value: float) -> set[float]:
        """Other values, rounded as they will be shown, so that the agent is asked about just what the reader sees."""
        nudged = (value + np.outer([-1, 1], NUDGES).ravel() * self.spread).clip(self.lowest, self.highest)
        return {shown(other) for other in (nudged.round() if self.whole else nudged)} - {shown(value)}


@dataclass(frozen=True, eq=False)
class NumberEditor:
    agent: Agent
    concepts: Concepts
    seen: dict[int, np.ndarray]
    """For each column that may be edited, its values in the collected episodes. An edit stays within them."""
    model: Episode
    """Posed for the altered pictures."""

    @cached_property
    def _scales(self) -> dict[int, _Scale]:
        return {column: _Scale.of(values) for column, values in self.seen.items() if np.ptp(values)}

    def _edits(self, observation: np.ndarray) -> list[tuple[int, float]]:
        """Columns and new values, the smallest change first."""
        edits = [
            (abs(value - observation[column]) / scale.spread, column, value)
            for column, scale in self._scales.items()
            for value in scale.around(observation[column])
        ]
        return [(column, value) for _, column, value in sorted(edits)]

    def _words(self, column: int, old: float, new: float) -> str:
        name = self.agent.card.env.observation_names[column]
        concept = self.concepts.column(name) if name in self.concepts.names else Column(name)
        if concept.kind == "flag":
            return side_words(concept, 0, new > 0)
        after = stand_in(concept, {name: new}) or f"{name} is {number_text(new)} {concept.unit}".strip()
        before = stand_in(concept, {name: old})
        return f"{after} (in fact {before})" if before else f"{after} instead of {number_text(old)}"

    def smallest(self, seen: Sequence[ReplayedState], truth: States) -> dict[int, Found]:
        """By row, for those of the moments that have one."""
        found = {replayed.row: self._smallest(replayed, truth[[number]]) for number, replayed in enumerate(seen)}
        return {row: one for row, one in found.items() if one}

    def _smallest(self, replayed: ReplayedState, truth: States) -> Found | None:
        edits = self._edits(replayed.observation)
        observations = np.tile(replayed.observation, (len(edits) + 1, 1))
        for row, (column, value) in enumerate(edits, 1):
            observations[row, column] = value
        versions = [replayed.as_it_was()._replace(observation=edited) for edited in observations]
        moves = moves_when_shown(self.agent, self.concepts, truth[[0] * len(versions)], versions)
        if (moves == moves[0]).all():
            return None
        row = int((moves != moves[0]).argmax())
        column, value = edits[row - 1]
        words = self._words(column, replayed.observation[column], value)
        found = Counterfactual(edit=words, move=self.concepts.moves[moves[row]].name)
        posed = (
            replayed.picture is not None and isinstance(self.model, GymEpisode) and self.model.pose(observations[row])
        )
        picture = self.model.picture() if posed else None
        return found, None if picture is None else fitted(picture)


def examined(
    editor: ObjectEditor | NumberEditor, seen: Sequence[ReplayedState], states: States
) -> tuple[dict[int, Counterfactual], dict[str, bytes]]:
    """The counterfactuals that were found, by row, and their pictures, by name."""
    live = np.flatnonzero(editor.concepts.live(states))
    found = editor.smallest([seen[number] for number in live.tolist()], states[live]) if len(live) else {}
    counterfactuals = {row: counterfactual for row, (counterfactual, _) in found.items()}
    pictures = {f"{replayed.row}.png": replayed.picture for replayed in seen}
    pictures |= {f"{row}-altered.png": picture for row, (_, picture) in found.items()}
    return counterfactuals, {name: png(legible(picture)) for name, picture in pictures.items() if picture is not None}
