"""Choosing trials, and freezing them with a definition into one version of a study."""

import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from silver_core.errors import SilverError, unknown
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import Materials
from silver_core.study.design.presets import MOST_READABLE_LEAVES
from silver_core.study.design.worksheets import Worksheet, values_sheet, worksheet
from silver_core.surrogates import Tree

PREDICTION = "prediction"


class Trial(Frozen):
    state: int
    agent_action: int
    surrogate_action: int | None
    worksheet: Worksheet | None


def _digest_of(document: str | bytes) -> str:
    """Covers the JSON as it was written, so that fields and upgrades added since then leave it alone."""
    parts = json.loads(document)
    later_parts = {name: part for name, part in parts.items() if name not in ("format_version", "definition", "trials")}
    return digest(parts["definition"], parts.get("trials"), *sorted(later_parts.items()))


class Version(Document):
    """A study as participants meet it. It never changes; an edit makes the next version."""

    definition: Definition
    trials: dict[str, dict[str, tuple[Trial, ...]]]
    """By condition, then by task: practice, inference or prediction."""

    @classmethod
    def from_stored(cls, text: str | bytes, path: Path) -> Self:
        version = super().from_stored(text, path)
        vars(version)["digest"] = _digest_of(text)  # fills the cached property
        return version

    @cached_property
    def digest(self) -> str:
        """For a preregistration. To ask whether an edit changes anything, compare definitions instead."""
        return _digest_of(self.model_dump_json())

    @property
    def consent_version(self) -> str:
        return digest(self.definition.texts.consent)[:8]


class _Chooser:
    def __init__(self, definition: Definition, materials: Materials) -> None:
        self.definition, self.materials = definition, materials
        self.agent_actions = np.array([state.action for state in materials.states])
        self.sheets: dict[str, list[Worksheet]] = {}
        self.actions: dict[str, np.ndarray] = {}
        self.leaves: dict[str, np.ndarray] = {}
        self.readable: dict[str, np.ndarray] = {}
        for name in dict.fromkeys(c.surrogate for c in definition.conditions if c.surrogate):
            self._study(name)

    def _study(self, name: str) -> None:
        if name not in self.materials.surrogates:
            raise unknown("surrogate in this study's run", name, self.materials.surrogates)
        surrogate, inputs = self.materials.surrogates[name], self.materials.inputs(name)
        sheets, keys = zip(*(worksheet(surrogate, state) for state in inputs), strict=True)
        self.sheets[name], self.actions[name] = list(sheets), surrogate.predict(inputs)
        self.leaves[name] = surrogate.leaf_of(inputs) if isinstance(surrogate, Tree) else self.actions[name]
        self.readable[name] = np.array(keys) == self.actions[name]
        if len(set(self.actions[name][self.readable[name]])) < 2:
            raise SilverError(
                f"The surrogate {name} takes a single action, so every trial would have the same answer. "
                "Choose another surrogate, such as refined-tree."
            )

    def wanted(self) -> dict[str, int]:
        """The length of each list of states. Practice comes last, so that the scored trials get first pick."""
        definition, names = self.definition, list(self.sheets)
        counts = {f"inference-{name}": definition.trials for name in names}
        counts[PREDICTION] = definition.predictions * definition.blocks
        counts |= {f"practice-{name}": definition.practice for name in names}
        return {key: count for key, count in counts.items() if count}

    def usable(self, key: str) -> np.ndarray:
        names = list(self.sheets) if key == PREDICTION else [key.partition("-")[2]]
        return np.all([np.ones(len(self.agent_actions), bool), *(self.readable[name] for name in names)], axis=0)

    def _penalties(self, key: str, chosen: Sequence[int]) -> list[np.ndarray]:
        """What to avoid in the next state, the gravest first."""

        def repeats(labels: np.ndarray) -> np.ndarray:
            return (labels[:, None] == labels[list(chosen)]).sum(axis=1)

        if key != PREDICTION:
            name = key.partition("-")[2]
            return [repeats(self.leaves[name]), repeats(self.actions[name])]
        # Every condition predicts the same states, on about half of which each surrogate is right.
        signs = [np.where(actions == self.agent_actions, 1, -1) for actions in self.actions.values()]
        imbalance = sum(((sign[list(chosen)].sum() + sign) ** 2 for sign in signs), np.zeros(len(self.agent_actions)))
        return [imbalance, repeats(self.agent_actions)]

    def pick(self, key: str, chosen: Sequence[int], taken: set[int], rng: np.random.Generator) -> int:
        free = self.usable(key) & ~np.isin(np.arange(len(self.agent_actions)), list(taken))
        if not free.any():
            raise SilverError(f"The run has too few suitable states for the {key} trials. Ask for fewer trials.")
        return int(np.lexsort([rng.random(len(free)), *self._penalties(key, chosen)[::-1], ~free])[0])

    def states(self) -> dict[str, tuple[int, ...]]:
        wanted, rng = self.wanted(), np.random.default_rng(self.definition.seed)
        lists = {key: list(self.definition.states.get(key, ()))[:count] for key, count in wanted.items()}
        for key, states in lists.items():
            usable = set(np.flatnonzero(self.usable(key)).tolist())
            lists[key] = [state for state in dict.fromkeys(states) if state in usable]
        taken = {state for states in lists.values() for state in states}
        for key, states in lists.items():
            while len(states) < wanted[key]:
                states.append(self.pick(key, states, taken, rng))
                taken.add(states[-1])
        return {key: tuple(states) for key, states in lists.items()}

    def trial(self, state: int, name: str | None) -> Trial:
        materials, action = self.materials, int(self.agent_actions[state])
        if name:
            sheet, answer = self.sheets[name][state], int(self.actions[name][state])
            return Trial(state=state, agent_action=action, surrogate_action=answer, worksheet=sheet)
        # Learned features mean nothing without a model, so a control on Atari sees the frame alone.
        plain = (
            None if materials.env.pixels else values_sheet(materials.feature_names, materials.states[state].features)
        )
        return Trial(state=state, agent_action=action, surrogate_action=None, worksheet=plain)


def freeze(definition: Definition, materials: Materials) -> Version:
    chooser = _Chooser(definition, materials)
    states = chooser.states()
    trials = {}
    for condition in definition.conditions:
        keys = {task: f"{task}-{condition.surrogate}" for task in ("practice", "inference")} | {PREDICTION: PREDICTION}
        trials[condition.name] = {
            task: [chooser.trial(state, condition.surrogate) for state in states.get(key, ())]
            for task, key in keys.items()
        }
    clips = definition.clips and materials.has_pictures
    return Version(definition=definition.changed(states=states, clips=clips), trials=trials)


def with_replacement(definition: Definition, materials: Materials, key: str, state: int) -> Definition:
    """The definition with one state swapped for the best of those not yet used."""
    kept = [other for other in definition.states[key] if other != state]
    taken = {other for states in definition.states.values() for other in states}
    new = _Chooser(definition, materials).pick(key, kept, taken, np.random.default_rng([definition.seed, state]))
    swapped = tuple(new if other == state else other for other in definition.states[key])
    return definition.changed(states=definition.states | {key: swapped})


def design_warnings(version: Version, materials: Materials) -> list[str]:
    warnings = []
    for condition in version.definition.conditions:
        surrogate = materials.surrogates.get(condition.surrogate or "")
        answers = [trial.surrogate_action for trial in version.trials[condition.name]["inference"]]
        if isinstance(surrogate, Tree) and surrogate.size > MOST_READABLE_LEAVES:
            warnings.append(f"{condition.name} has {surrogate.size} leaves, so participants will need to pan and zoom.")
        if len(answers) > 2 and (share := max(map(answers.count, answers)) / len(answers)) > 2 / 3:
            warnings.append(f"In {condition.name}, always giving the same answer scores {share:.0%}.")
    if not materials.has_pictures:
        warnings.append("This environment draws no pictures, so the study has no frames and no clips.")
    return warnings
