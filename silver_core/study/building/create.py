"""From runs to a study, which holds its own copy of all that it shows; and adding to that copy later."""

import json
import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from silver_core.concepts.readouts import can_hide_readouts, hiding_readouts
from silver_core.errors import SilverError, unknown
from silver_core.explanations import explanations_of
from silver_core.figures.trees import fitting_svg
from silver_core.files import plugins
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.pipeline.flawed_copies import copy_of
from silver_core.pipeline.own_surrogate import add_surrogate, check_name, own_model
from silver_core.runs.run import AGENT, Run, inputs_for
from silver_core.runs.staleness import stale_models, staleness_warnings
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import merged
from silver_core.study.building.copies import evened
from silver_core.study.building.media import Studio
from silver_core.study.building.needs import STUDIES_OWN, awaiting_ablations, missing_parts, with_parts_for
from silver_core.study.building.states import chosen_rows, environment_words, example_rows, states_at
from silver_core.study.design.definition import MOST_RUNS, Definition
from silver_core.study.design.materials import Materials
from silver_core.study.design.presets import preset, preset_named
from silver_core.study.design.task_trials import needs_preparing
from silver_core.study.design.tasks import Task, task_kinds
from silver_core.study.design.trials import freeze, pictures_needed
from silver_core.study.study import Study, initialise

CLIP_EPISODES = 4


def _source(run: Run) -> str:
    return f"{run.card.digest}-{zlib.crc32(run.held_out.fingerprints.tobytes()):08x}"


def _with_what_is_new(materials: Materials, run: Run) -> Materials:
    """With the run's surrogates and explanations that it lacks. What it holds stays, for people have seen that."""
    rows = [state.row for state in materials.states if state.row is not None]
    new = {name: surrogate for name, surrogate in run.surrogates.items() if name not in materials.surrogates}
    if set(new) & set(stale_models(run)):
        raise SilverError(*staleness_warnings(run))
    readings = {
        name: inputs_for(surrogate, run.held_out)[rows].tolist()
        for name, surrogate in new.items()
        if not surrogate.needs_network
    }
    materials = materials.changed(
        surrogates=materials.surrogates | new,
        results=materials.results | {name: run.results[name] for name in new},
        drawings=materials.drawings | {n: fitting_svg(tree, start=True) for n, tree in run.trees.items() if n in new},
        readings=materials.readings | readings,
    )
    offered = {name: found.title for name, found in explanations_of(run, STUDIES_OWN).items()} | awaiting_ablations(run)
    lacking = {name: title for name, title in offered.items() if name not in materials.explanations}
    return materials.changed(unprepared=lacking, best_possible_fidelity=run.best_possible_fidelity)


def _bare(run: Run, uses: dict[int, str], prefix: str | None) -> Materials:
    materials = Materials(
        run=run.name,
        agent=run.card.name,
        env=run.card.env,
        feature_names=run.feature_names,
        surrogates={},
        results={},
        drawings={},
        states=states_at(run, uses),
        has_pictures=True,
        prefix=prefix,
        source=_source(run),
        agent_return=run.record.agent.returns,
        goal=run.card.goal,
        game=environment_words(run),
    )
    return _with_what_is_new(materials, run)


def bare_materials(runs: Sequence[Run]) -> list[Materials]:
    """Each run's, without their media."""
    seen: set[int] = set()
    made = []
    for number, run in enumerate(runs, 1):
        uses = chosen_rows(run, seen)
        seen.update(run.held_out.fingerprints[list(uses)].tolist())
        made.append(_bare(run, uses, f"run{number}" if number > 1 else None))
    return made


def _together(materials: Sequence[Materials]) -> Materials:
    return materials[0].changed(others=materials[1:])


def _explained(studio: Studio, materials: Materials, wanted: Collection[str]) -> Materials:
    """With the explanations that are wanted, and all that are quick to make."""
    for name, explanation in explanations_of(studio.run, STUDIES_OWN).items():
        if name in materials.unprepared and (name in wanted or not explanation.live):
            materials = studio.explanation(materials, explanation)
    return materials


def with_task_prepared(materials: Materials, run: Run, kind: type[Task], progress: Progress = no_progress) -> Materials:
    """With what the task works out from the run, and any flawed copies that it shows, unless they hold that already."""
    if kind.name in materials.prepared or not needs_preparing(kind):
        return materials
    with plugins.running(kind):
        given = kind.prepared_for(run, dict(enumerate(materials.states)), progress)
    try:
        stored = json.loads(json.dumps(given, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise SilverError(f"{kind.__name__}.prepare must return what JSON can hold: {error}.") from None
    copies = (copy_of(run, name) for name in kind.copies(stored))
    bare = {copy.name: _bare(copy, example_rows(copy), materials.media(copy.name)) for copy in copies}
    return materials.changed(prepared=materials.prepared | {kind.name: stored}, copies=materials.copies | bare)


def _tasks_prepared(studio: Studio, materials: Materials, wanted: Collection[str]) -> Materials:
    for name, kind in task_kinds().items():
        if name in wanted:
            materials = with_task_prepared(materials, studio.run, kind, studio.progress)
    return materials


def _copies_explained(studio: Studio, materials: Materials, wanted: Collection[str]) -> Materials:
    """With their examples drawn, and the explanations that are wanted of them. The run itself gets those too."""
    new = {name for copy in materials.copies.values() for name in copy.unprepared if name in wanted}
    copies = dict(materials.copies)
    for name, copy in copies.items() if new else ():
        own = replace(studio, run=copy_of(studio.run, name))
        if not own.run.folder.exists() or _source(own.run) != copy.source:
            raise SilverError(f"The flawed copies of {materials.run} have been made anew since. Create a new study.")
        copy = copy if copy.stored else own.pictures(copy, "examples")
        for explanation in explanations_of(own.run, STUDIES_OWN).values():
            copy = own.explanation(copy, explanation) if explanation.name in new & set(copy.unprepared) else copy
        copies[name] = copy
    return _explained(studio, materials.changed(copies=evened(copies, new, studio.folder)), wanted)


def _furnished(studio: Studio, materials: Materials, definition: Definition) -> Materials:
    """With the explanations that a definition shows, and its tasks prepared."""
    materials = _tasks_prepared(studio, _explained(studio, materials, definition.shown), definition.tasks)
    return _copies_explained(studio, materials, definition.shown_of_copies)


def _with_clips(studio: Studio, materials: Materials, definition: Definition, alone: bool) -> Materials:
    """With the media that the definition needs. A study of one run gets what the commonest edits need, too."""
    if definition.runs and materials.run not in definition.runs:
        return studio.demonstration(studio.pictures(materials, "examples"))
    level = pictures_needed(definition, materials)
    materials = studio.pictures(materials, "frames" if alone and level == "examples" else level)
    if not materials.has_pictures:
        return materials
    shown = materials.models(definition.shown)
    for policy in (AGENT, *materials.surrogates):
        if definition.clips and shown and policy in (AGENT, *shown):
            materials = studio.clips(materials, policy, CLIP_EPISODES)
        elif alone and definition.clips:
            materials = studio.clips(materials, policy, 1)
    return studio.demonstration(materials)


def _check_runs(runs: Sequence[Run], preset_name: str) -> None:
    if len(runs) < preset_named(preset_name).fewest_runs:
        raise SilverError(f"People tell agents apart in the preset {preset_name}, so name at least two runs.")
    if not 1 <= len({run.name for run in runs}) == len(runs) <= MOST_RUNS:
        raise SilverError(f"A study takes from 1 to {MOST_RUNS} runs, each named once.")


def _check_before_preparing(definition: Definition, runs: Sequence[Run], made: Sequence[Materials]) -> None:
    """Refuse what is sure to fail after a part or a task has taken minutes to prepare."""
    for run, own in zip(runs, made, strict=True):
        if definition.hide_score and not can_hide_readouts(own.env):
            raise SilverError(f"It is not known where {own.env.title} shows its score, so that cannot be hidden.")
        for name in definition.shown:
            if name not in own.unprepared and not missing_parts(run, [name]):
                own.explanation(name)


def create_study(
    workspace: Workspace,
    runs: Run | Sequence[Run],
    name: str,
    preset_name: str = "paper",
    surrogate: str | None = None,
    draft: bool = False,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Study:
    """`settings` are a definition file's, laid over the preset. Runs gain any part that the conditions need."""
    runs = [runs] if isinstance(runs, Run) else runs
    workspace.vacant("study", name)
    _check_runs(runs, preset_name)
    runs = with_parts_for(runs, [surrogate] if surrogate else [], progress)

    def defined(made: Sequence[Materials]) -> Definition:
        start = preset(preset_name, _together(made), surrogate)
        return Definition.parse(merged(start.model_dump(), settings or {}), "the study's definition")

    made = bare_materials(runs)
    definition = defined(made)
    _check_before_preparing(definition, runs, made)
    if any(missing_parts(run, definition.shown) for run in runs):
        runs = with_parts_for(runs, definition.shown, progress)
        made = bare_materials(runs)
        definition = defined(made)
    with (
        workspace.exclusive("study", name),
        staged_folder(destination := workspace.vacant("study", name)) as folder,
        hiding_readouts(definition.hide_score),
    ):
        studios = [Studio(run, folder, progress) for run in runs]
        made = [own.changed(hides_score=definition.hide_score) for own in made]
        made = [_furnished(studio, own, definition) for studio, own in zip(studios, made, strict=True)]
        definition = defined(made)  # a preset asks for no more trials than its task has found
        # A definition that cannot work is refused before the slow part.
        freeze(definition, _together([own.changed(has_pictures=False) for own in made]))
        made = [_with_clips(studio, own, definition, len(runs) == 1) for studio, own in zip(studios, made, strict=True)]
        materials = _together(made)
        initialise(folder, materials, freeze(definition, materials), "draft" if draft else "open")
    return Study(destination)


def _run_behind(workspace: Workspace, materials: Materials) -> Run:
    if not materials.source:
        raise SilverError("This study was made by an earlier release, so nothing can be added. Create a new study.")
    if materials.run in workspace.names("run"):
        run = Run(workspace.find("run", materials.run))
        if _source(run) == materials.source:
            return run
    raise SilverError(f"This needs the run {materials.run} as it was when the study was made, and that run is gone.")


def _completed(studio: Studio, materials: Materials, definition: Definition | None, also: Collection[str]) -> Materials:
    """With all that the run can give, or with a definition only what that needs."""
    if definition and definition.runs and materials.run not in definition.runs:
        return _with_what_is_new(materials, studio.run)
    wanted = set(definition.shown if definition else also) & set(materials.unprepared)
    (run,) = with_parts_for([studio.run], wanted, studio.progress)
    studio, materials = replace(studio, run=run), _with_what_is_new(materials, run)
    if definition:
        materials = _furnished(studio, materials, definition)
    else:
        kinds = {name: kind for name, kind in task_kinds().items() if name in also or not kind.is_slow_to_prepare}
        materials = _tasks_prepared(studio, _explained(studio, materials, materials.unprepared), kinds)
        always = [name for kind in kinds.values() for name in kind.shown_of_copies]
        materials = _copies_explained(studio, materials, [*always, *also])
    if not materials.has_pictures:
        return materials
    level = pictures_needed(definition, materials) if definition else "scenes"
    if not materials.is_drawn_to(level):
        materials = studio.pictures(materials, level)
    policies = list(materials.surrogates)
    if definition:
        policies = materials.models(definition.shown) if definition.clips else []
    for policy in [AGENT, *policies] if policies else []:
        materials = studio.clips(materials, policy, CLIP_EPISODES)
    return materials


def complete_study(
    workspace: Workspace,
    study: Study,
    progress: Progress = no_progress,
    definition: Definition | None = None,
    also: Collection[str] = (),
) -> None:
    """Bring in all that the study's runs can give now, or only what a definition needs. No version changes.

    Args:
        workspace: Where the study's runs lie.
        study: What gains the materials.
        progress: Called with a stage and the share of it done.
        definition: One that is about to be saved.
        also: Without a definition, what takes too long to bring in unasked: the names of slow tasks, and of the
            explanations that wait for a run's ablations or are wanted of flawed copies.
    """
    known = [*task_kinds(), *study.version().tasks, *study.materials.offered]
    for name in set(also) - set(known):
        raise unknown("task or explanation", name, known)
    with workspace.exclusive("study", study.name), hiding_readouts(study.materials.hides_score):
        held = study.reloaded_materials().runs.values()
        studios = [Studio(_run_behind(workspace, own), study.folder, progress) for own in held]
        made = [_completed(studio, own, definition, also) for studio, own in zip(studios, held, strict=True)]
        study.keep_materials(_together(made))


def add_rules(workspace: Workspace, study: Study, path: Path, name: str, progress: Progress = no_progress) -> None:
    """Evaluate a rule file as a surrogate of each of the study's agents, and let conditions show it."""
    with workspace.exclusive("study", study.name):
        held = list(study.reloaded_materials().runs.values())
        runs = [_run_behind(workspace, own) for own in held]
        for run, own in zip(runs, held, strict=True):
            if name in own.explanations:
                raise SilverError(f"{study.name} already has an explanation named {name}. Choose another name.")
            check_name(run, name)
            own_model(run, path)
        for run in runs:
            add_surrogate(run, name, path, progress)
        study.keep_materials(_together([_with_what_is_new(own, run) for run, own in zip(runs, held, strict=True)]))
