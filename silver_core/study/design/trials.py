"""Choosing trials, and freezing them with a definition into one version of a study."""

import json
from collections.abc import Sequence
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import Self

from silver_core.errors import SilverError
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.runs.run import AGENT
from silver_core.study.design.definition import Condition, Definition
from silver_core.study.design.materials import EXAMPLES, Materials, NotPrepared, Pictures
from silver_core.study.design.pools import TASKS, Chooser, list_name, stamps
from silver_core.study.design.worksheets import Worksheet


class Trial(Frozen):
    state: int
    agent_action: int
    surrogate_action: int | None
    """What the condition's first surrogate says here; without one, what its explanations say, if they agree."""
    worksheet: Worksheet | None
    """For a condition's `surrogate`; and the observations themselves, where nothing else shows numbers."""


def _digest_of(document: str | bytes) -> str:
    """Covers the JSON as it was written, so that fields and upgrades added since then leave it alone."""
    parts = json.loads(document)
    later_parts = {name: part for name, part in parts.items() if name not in ("format_version", "definition", "trials")}
    return digest(parts["definition"], parts.get("trials"), *sorted(later_parts.items()))


class Version(Document):
    """A study as participants meet it. It never changes; an edit makes the next version."""

    definition: Definition
    trials: dict[str, dict[str, tuple[Trial, ...]]]
    """By `Definition.label`, then by task. A participant is dealt a hand from each list."""
    pairs: tuple[tuple[str, str], ...] = ()
    """The runs that can be compared, the one that scores more first."""
    clip_games: int = 1
    """How many games the clips are drawn from."""
    shown: tuple[str, ...] = ()
    """The files of its explanations. They are named by their content, so the digest covers what they show."""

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


def _trial(materials: Materials, condition: Condition, state: int) -> Trial:
    followed = materials.followed(condition.shows)
    model = materials.showing(followed).model if followed else None
    action: int | None
    if model:
        action = int(materials.surrogates[model].choose(materials.inputs(model)[[state]])[0])
    else:
        said = {materials.showing(name).actions[state] for name in materials.with_rules(condition.shows)} - {None}
        action = said.pop() if len(said) == 1 else None
    sheet = None
    if condition.surrogate:
        sheet = Worksheet.of(materials.showing(condition.surrogate).at(Path(), state).blocks)
    elif not model:
        sheet = materials.plain_sheet(state)
    return Trial(state=state, agent_action=materials.states[state].action, surrogate_action=action, worksheet=sheet)


def _check(definition: Definition, materials: Materials, condition: Condition) -> None:
    """Refuse a condition that could not be shown, or that would be asked nothing."""
    for name in condition.shows:
        if name in materials.unprepared:
            raise NotPrepared(f"The explanation {name} of {materials.run}")
        if (name == EXAMPLES or definition.examples) and not materials.examples:
            raise SilverError("This study was made without examples. Create a new study to show some.")
        if materials.showing(name).label.scope == "state" and not definition.examples:
            raise SilverError(f"{condition.name} shows {name}, which needs examples to study. Set examples above 0.")
    if condition.surrogate and materials.showing(condition.surrogate).model != condition.surrogate:
        raise SilverError(f"{condition.surrogate} is no surrogate. List it under the condition's explanations.")
    if not (definition.asks_everyone or materials.followed(condition.shows)):
        raise SilverError(f"{condition.name} shows no surrogate to follow, so it needs predictions above 0.")


def _pairs(definition: Definition, materials: Materials) -> list[tuple[str, str]]:
    """Agents of one game whose intervals of return do not overlap. Between any others there is no right answer."""
    if not definition.comparisons:
        return []
    pairs = []
    for better, worse in permutations(map(materials.of, definition.runs), 2):
        low = better.agent_return.low if better.agent_return else None
        high = worse.agent_return.high if worse.agent_return else None
        if better.env.id == worse.env.id and low is not None and high is not None and low > high:
            pairs.append((better.run, worse.run))
    needed = definition.comparisons * definition.blocks
    if len(pairs) < needed:
        raise SilverError(
            f"Each participant would compare {needed} pairs of agents, but the study has {len(pairs)} that play one "
            "game and clearly differ in score. Ask for fewer comparisons, or use more runs."
        )
    return sorted(pairs, key=lambda pair: digest(definition.seed, pair))


def _clip_games(definition: Definition, runs: Sequence[Materials]) -> int:
    counts = []
    for materials in runs:
        followed = filter(None, (materials.followed(condition.shows) for condition in definition.conditions))
        models = materials.models(list(followed))
        counts += [len(materials.clips_of(policy)) for policy in [AGENT, *models] if models]
    if 0 in counts:
        raise NotPrepared("The clips for these conditions")
    return min(counts, default=1)


def pictures_needed(definition: Definition, materials: Materials) -> Pictures:
    followed = filter(None, (materials.followed(condition.shows) for condition in definition.conditions))
    follows = definition.trials or definition.practice
    if definition.predictions and definition.predict == "moves":
        return "scenes"
    if follows and any(map(materials.speaks_of_moves, followed)):
        return "scenes"
    return "frames" if follows or definition.predictions else "examples"


def _check_pictures(definition: Definition, materials: Materials) -> None:
    if definition.predict == "moves" and not materials.source:
        raise SilverError("This study was made before trials could offer moves. Create a new study to use them.")
    if materials.has_pictures and not materials.is_drawn_to(pictures_needed(definition, materials)):
        raise NotPrepared(f"The pictures for these trials of {materials.run}")


def runs_in(definition: Definition, materials: Materials) -> list[Materials]:
    return [materials.of(run) for run in definition.runs] or [materials]


def stamped(definition: Definition, materials: Materials) -> Definition:
    """The definition with a record that its lists of states were drawn for its design."""
    runs = runs_in(definition, materials)
    return definition.changed(
        drawn_for={name: stamp for own in runs for name, stamp in stamps(definition, own).items()}
    )


def freeze(definition: Definition, materials: Materials) -> Version:
    runs = runs_in(definition, materials)
    states: dict[str, tuple[int, ...]] = {}
    trials = {}
    shown = set()
    for own in runs:
        for condition in definition.conditions:
            _check(definition, own, condition)
            shown |= {own.stored[name].file for name in condition.shows if name in own.stored}
        _check_pictures(definition, own)
        states |= Chooser(definition, own).states()
        for condition in definition.conditions:
            lists = {task: states.get(list_name(definition, own, condition, task) or "", ()) for task in TASKS}
            trials[definition.label(condition, own.run)] = {
                task: [_trial(own, condition, state) for state in listed]
                for task, listed in lists.items()
                if listed or task != "example"
            }
    clips = definition.clips and all(own.has_pictures for own in runs)
    return Version(
        definition=stamped(definition.changed(states=states, clips=clips), materials),
        trials=trials,
        pairs=_pairs(definition, materials),
        clip_games=_clip_games(definition, runs) if clips else 1,
        shown=sorted(shown),
    )


def with_replacement(definition: Definition, materials: Materials, key: str, state: int) -> Definition:
    """The definition with one state of a list swapped for the best of those not yet used."""
    choosers = (Chooser(definition, own) for own in runs_in(definition, materials))
    new = next(chooser for chooser in choosers if key in chooser.pools).replacement(key, state)
    swapped = tuple(new if other == state else other for other in definition.states[key])
    return stamped(definition.changed(states=definition.states | {key: swapped}), materials)
