"""Choosing trials, and freezing them with a definition into one version of a study."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Self

from pydantic import Field

from silver_core.errors import SilverError
from silver_core.files.documents import Document
from silver_core.files.frozen import Frozen, digest
from silver_core.files.validation import SettingError
from silver_core.runs.run import AGENT
from silver_core.study.design.consent import added_to_consent
from silver_core.study.design.definition import Condition, Definition
from silver_core.study.design.materials import EXAMPLES, Materials, NotPrepared, Pictures
from silver_core.study.design.pools import Chooser, pools_for, stamps
from silver_core.study.design.task_trials import frozen_tasks
from silver_core.study.design.tasks import Task
from silver_core.study.design.tasks.records import FrozenTask, Subject
from silver_core.study.design.worksheets import Worksheet


class StateTrial(Frozen):
    """A state as one condition meets it."""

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
    trials: dict[str, dict[str, tuple[StateTrial, ...]]]
    """By `Definition.label`, then by a pool's use. A participant gets a stimulus set from each list."""
    pairs: tuple[tuple[str, str], ...] = ()
    """The runs that can be compared, the one that scores more first."""
    clip_games: int = 1
    """How many episodes the clips are drawn from."""
    shown: tuple[str, ...] = ()
    """The files of its explanations. They are named by their content, so the digest covers what they show."""
    tasks: dict[str, FrozenTask] = Field(default_factory=dict)
    """Those that have a table under the definition's `tasks`."""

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
    def asked(self) -> list[Task]:
        """Its tasks, in the order in which they are met. A plug-in's is made from what it froze, and not its code."""
        return [
            Task.stand_in(self.definition, task.name, self.tasks[task.name]) if type(task) is Task else task
            for task in self.definition.asked
        ]

    def tests(self, *subjects: Subject) -> bool:
        """Whether it has scored trials about any of these."""
        return any(task.count and task.subject in subjects for task in self.asked)

    @property
    def consent_version(self) -> str:
        return digest(self.definition.texts.consent, *added_to_consent(self.definition))[:8]


def state_trial(materials: Materials, condition: Condition, state: int) -> StateTrial:
    followed = materials.followed(condition.shows)
    model = materials.explanation(followed).model if followed else None
    action: int | None
    if model:
        action = int(materials.surrogates[model].choose(materials.inputs(model)[[state]])[0])
    else:
        said = {materials.explanation(name).actions[state] for name in materials.with_rules(condition.shows)} - {None}
        action = said.pop() if len(said) == 1 else None
    sheet = None
    if condition.surrogate:
        sheet = Worksheet.of(materials.explanation(condition.surrogate).at(Path(), state).blocks)
    elif not model:
        sheet = materials.plain_sheet(state)
    return StateTrial(
        state=state, agent_action=materials.states[state].action, surrogate_action=action, worksheet=sheet
    )


def _check(definition: Definition, materials: Materials, condition: Condition) -> None:
    """Refuse a condition that could not be shown, or that would be asked nothing."""
    for name in condition.shows:
        if name in materials.unprepared:
            raise NotPrepared(f"The explanation {name} of {materials.run}", definition.where_shown(name))
        if (name == EXAMPLES or definition.examples) and not materials.examples:
            raise SettingError("This study was made without examples. Create a new study to show some.", ("examples",))
        if materials.explanation(name).label.scope == "state" and not definition.examples:
            raise SettingError(
                f"{condition.name} shows {name}, which needs examples to study. Set examples above 0.",
                ("examples",),
                f"must be above 0, since the condition {condition.name} explains the agent by examples",
            )
    if condition.surrogate and materials.explanation(condition.surrogate).model != condition.surrogate:
        raise SilverError(f"{condition.surrogate} is no surrogate. List it under the condition's explanations.")
    if not (definition.asks_everyone or materials.followed(condition.shows)):
        raise SettingError(
            f"{condition.name} shows no surrogate to follow, so it needs predictions above 0.",
            ("predictions",),
            f"must be above 0, since the condition {condition.name} shows no surrogate to follow",
        )


def _files_of_copies(definition: Definition, materials: Materials) -> set[str | None]:
    """The files of the explanations that are shown of a run's flawed copies. Refuses any that a copy lacks."""
    files = set()
    for copy, name in product(materials.copies.values(), definition.shown_of_copies):
        if name in copy.unprepared or name in materials.unprepared:
            what = f"The explanation {name} of the flawed copies of {materials.run}"
            raise NotPrepared(what, definition.where_shown(name))
        if name not in copy.explanations:
            titles = materials.offered
            known = [one for one in titles if all(one in c.offered for c in materials.copies.values())]
            raise SettingError(
                f"The flawed copies of {materials.run} cannot show {name}. Choose from: {', '.join(known)}.",
                definition.where_shown(name),
                f"the flawed copies of {materials.run} cannot show {titles.get(name, name)}",
            )
        if definition.examples > (most := min(len(one.examples) for one in materials.copies.values())):
            message = f"The flawed copies of {materials.run} have {most} examples each, so ask for no more."
            raise SettingError(message, ("examples",))
        files |= {copy.stored[name].file} if name in copy.stored else set()
    return files


def _clip_episodes(definition: Definition, runs: Sequence[Materials]) -> int:
    counts = []
    for materials in runs:
        followed = filter(None, (materials.followed(condition.shows) for condition in definition.conditions))
        models = materials.models(list(followed))
        counts += [len(materials.clips_of(policy)) for policy in [AGENT, *models] if models]
    if 0 in counts:
        raise NotPrepared("The clips for these conditions", ("clips",))
    return min(counts, default=1)


def pictures_needed(definition: Definition, materials: Materials) -> Pictures:
    followed = filter(None, (materials.followed(condition.shows) for condition in definition.conditions))
    follows = any(task.subject == "surrogate" for task in definition.asked)
    tests_states = any(task.count and task.subject == "state" and task.shows_scenes for task in definition.asked)
    if tests_states and definition.predict == "moves":
        return "scenes"
    if follows and any(map(materials.speaks_of_moves, followed)):
        return "scenes"
    return "frames" if follows or tests_states else "examples"


def _check_pictures(definition: Definition, materials: Materials) -> None:
    if definition.hide_score != materials.hides_score:
        drawn = "without" if materials.hides_score else "with"
        raise SilverError(f"This study's pictures were drawn {drawn} the score. To change that, create a new study.")
    if definition.predict == "moves" and not materials.source:
        message = "This study was made before trials could offer moves. Create a new study to use them."
        raise SettingError(message, ("predict",))
    if materials.has_pictures and not materials.is_drawn_to(pictures_needed(definition, materials)):
        raise NotPrepared(f"The pictures for these trials of {materials.run}", ("predict",))


def runs_in(definition: Definition, materials: Materials) -> list[Materials]:
    return [materials.of(run) for run in definition.runs] or [materials]


def stamped(definition: Definition, materials: Materials) -> Definition:
    """The definition with a record that its lists of states were drawn for its design."""
    runs = runs_in(definition, materials)
    return definition.changed(
        drawn_for={name: stamp for own in runs for name, stamp in stamps(definition, own).items()}
    )


def freeze(
    definition: Definition,
    materials: Materials,
    earlier: Version | None = None,
    kinds: Mapping[str, type[Task]] | None = None,
) -> Version:
    """Choose every stimulus, or raise `SilverError` if the design cannot work.

    Args:
        definition: The design.
        materials: The study's.
        earlier: The version that is being edited. A plug-in's trials are kept from it where they can be.
        kinds: The classes of the tasks by name, if not the workspace's.
    """
    runs = runs_in(definition, materials)
    states: dict[str, tuple[int, ...]] = {}
    trials = {}
    shown = set()
    for own in runs:
        for condition in definition.conditions:
            _check(definition, own, condition)
            shown |= {own.stored[name].file for name in condition.shows if name in own.stored}
        shown |= _files_of_copies(definition, own)
        _check_pictures(definition, own)
        states |= Chooser(definition, own).states()
        for condition in definition.conditions:
            trials[definition.label(condition, own.run)] = {
                use: [state_trial(own, condition, state) for state in states[pool.name]]
                for use, pool in pools_for(definition, own, condition).items()
            }
    clips = definition.clips and all(own.has_pictures for own in runs)
    definition = stamped(definition.changed(states=states, clips=clips), materials)
    definition, tasks = frozen_tasks(definition, runs, earlier.tasks if earlier else {}, kinds)
    version = Version(
        definition=definition,
        trials=trials,
        clip_games=_clip_episodes(definition, runs) if clips else 1,
        shown=sorted(shown),
        tasks=tasks,
        **{name: value for task in definition.asked for name, value in task.version_fields(materials).items()},
    )
    try:
        definition.analysis.check(definition, version.asked)
    except SettingError as error:
        raise SettingError(f"Correct the analysis plan: {error}.", error.at, error.in_form) from None
    return version


def with_replacement(definition: Definition, materials: Materials, key: str, state: int) -> Definition:
    """The definition with one state of a list swapped for the best of those not yet used."""
    choosers = (Chooser(definition, own) for own in runs_in(definition, materials))
    new = next(chooser for chooser in choosers if key in chooser.pools).replacement(key, state)
    swapped = tuple(new if other == state else other for other in definition.states[key])
    return stamped(definition.changed(states=definition.states | {key: swapped}), materials)
