"""Freezing what a task's `trials` gives into stimulus sets, which a version then holds as plain data."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import zip_longest
from math import ceil
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, create_model

from silver_core.errors import SilverError, unknown
from silver_core.files import plugins
from silver_core.files.frozen import Frozen, digest
from silver_core.files.validation import SettingError
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import Materials, NotPrepared
from silver_core.study.design.pools import pools_of
from silver_core.study.design.tasks import Task, task_kinds
from silver_core.study.design.tasks.records import FrozenTask, StudiedAgent, Trial


def kind_named(name: str, kinds: Mapping[str, type[Task]] | None = None) -> type[Task]:
    kinds = kinds or task_kinds()
    if name not in kinds:
        remedy = " ".join(plugins.problems().values()) or "If it is a plug-in's, run `silver plugins --add MODULE`."
        raise unknown("task", name, [other for other in kinds if not kinds[other].flat], remedy)
    return kinds[name]


def needs_preparing(kind: type[Task]) -> bool:
    return kind.is_slow_to_prepare or kind.prepare.__func__ is not Task.prepare.__func__  # type: ignore[attr-defined]


def _with_defaults(definition: Definition, kind: type[Task]) -> Definition:
    """With every one of the task's settings checked and written out, so that the version says what was used."""
    fields: dict[str, Any] = {"trials": (int, ...)}
    for setting in kind.settings:
        number = Annotated[type(setting.default), Field(ge=setting.low, le=setting.high)]  # type: ignore[valid-type]
        fields[setting.name] = (Literal[*setting.choices] if setting.choices else number, setting.default)
    model = create_model("Values", __base__=Frozen, **fields)
    values = model.parse(definition.tasks[kind.name].model_dump(), f"the settings of the task {kind.name}")
    return definition.changed(tasks=definition.tasks | {kind.name: values.model_dump(mode="json")})


def _agent(task: Task, materials: Materials, taken: Collection[int]) -> StudiedAgent:
    if needs_preparing(type(task)) and task.name not in materials.prepared:
        raise NotPrepared(f"The task {task.name} of {materials.run}", ("tasks", task.name))
    order = np.random.default_rng(task.definition.seed).permutation(len(materials.states)).tolist()
    states = {number: materials.states[number] for number in order if number not in taken}
    free = {number: state for number, state in states.items() if state.use == "sample" and not state.near_duplicate}
    return StudiedAgent(materials.run, materials.env.choices, free, materials.prepared.get(task.name))


def _given(task: Task, agent: StudiedAgent) -> list[Trial]:
    with plugins.running(type(task)):
        trials = list(task.trials(agent))
    culprit = type(task).__name__
    if not all(isinstance(trial, Trial) for trial in trials):
        raise SilverError(f"{culprit}.trials must give instances of `Trial`.")
    if len({trial.stimulus for trial in trials}) < len(trials):
        raise SilverError(f"{culprit} gives two trials the same stimulus. Give each its own name.")
    if any(trial.state not in (None, *agent.states) for trial in trials):
        raise SilverError(f"{culprit} gives a trial a state that is not a key of `agent.states`.")
    return trials


def _blocks_on(definition: Definition, run: str) -> int:
    """In how many blocks one participant can meet a run."""
    return max(sum(cell.run in (None, run) for cell in cells) for cells in definition.layouts)


def _stimulus_sets(task: Task, run: str, trials: Sequence[Trial]) -> list[Trial]:
    """Enough sets for `pool` if there are the trials, and each with its share of every answer."""
    definition, fewest = task.definition, _blocks_on(task.definition, run)
    by_answer = defaultdict(list)
    for trial in trials:
        by_answer[trial.answer].append(trial)
    supply = len(trials)
    if task.balances_answers and by_answer:
        trials = [trial for turn in zip_longest(*by_answer.values()) for trial in turn if trial]
        supply = len(by_answer) * min(map(len, by_answer.values()))
    if len(trials) < fewest * task.count:
        raise SettingError(
            f"The task {task.name} has {len(trials)} trials for {run}, and a participant needs {fewest * task.count}. "
            "Ask for fewer trials, or a smaller pool.",
            ("tasks", task.name, "trials"),
        )
    sets = max(fewest, min(ceil(definition.pool / task.count), supply // task.count))
    chosen = sorted(trials[: sets * task.count], key=lambda trial: trial.answer)
    in_sets = [trial for number in range(sets) for trial in chosen[number::sets]] if task.has_matched_sets else trials
    return [trial.changed(stimulus=definition.within_run(run, trial.stimulus)) for trial in in_sets]


def frozen_tasks(
    definition: Definition,
    runs: Sequence[Materials],
    earlier: Mapping[str, FrozenTask],
    kinds: Mapping[str, type[Task]] | None = None,
) -> tuple[Definition, dict[str, FrozenTask]]:
    """Draw the trials of each task that has a table under `tasks`.

    Args:
        definition: With its lists of states chosen.
        runs: The materials of its runs.
        earlier: Those of the version before. Where the design is the same they are kept, and no plug-in is loaded.
        kinds: The classes by name, if not the workspace's.

    Returns:
        The definition with those tasks' settings written out, and the tasks by name.
    """
    taken = {own.run: {s for name in pools_of(definition, own) for s in definition.states[name]} for own in runs}

    def design(name: str) -> str:
        shape = [(run, _blocks_on(definition, run), sorted(states)) for run, states in taken.items()]
        return digest(definition.tasks[name], definition.seed, definition.pool, shape)

    frozen = {}
    for name in (name for name, values in definition.tasks.items() if values.trials):
        if name in earlier and earlier[name].drawn_for == design(name):
            frozen[name] = earlier[name]
        else:
            kind = kind_named(name, kinds)
            definition = _with_defaults(definition, kind)
            task = kind(definition)
            given = {own.run: _given(task, _agent(task, own, taken[own.run])) for own in runs}
            values = {
                "drawn_for": design(name),
                "trials": {run: _stimulus_sets(task, run, given[run]) for run in given},
            }
            with plugins.running(kind):
                traits = {trait: getattr(task, trait) for trait in FrozenTask.model_fields if trait not in values}
            frozen[name] = FrozenTask.parse(traits | values, f"the class {kind.__name__}")
        for run, trials in frozen[name].trials.items():
            taken[run] |= {trial.state for trial in trials if trial.state is not None}
    return definition, frozen
