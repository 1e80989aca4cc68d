"""From a run to a study: candidate states with their frames, drawings of the trees, and clips."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from silver_core.agents.pictures import footage, png, revisit, write_video
from silver_core.concepts import States
from silver_core.figures.trees import fitting_svg
from silver_core.files.atomic import staged_folder, write_file
from silver_core.files.workspace import Workspace
from silver_core.runs.run import AGENT, Run, inputs_for
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import merged
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import Materials, State, clip_path, frame_path
from silver_core.study.design.presets import preset
from silver_core.study.design.trials import freeze
from silver_core.study.study import Study, initialise

GAMES_SEARCHED = 6
STATES_PER_OUTCOME = 5
RANDOM_STATES = 150
CLIP_SECONDS = 20


def _candidate_rows(run: Run) -> list[int]:
    """Distinct held-out states: some for each leaf or action of each surrogate, and some at random."""
    games, rng = run.held_out, np.random.default_rng(0)
    rows = rng.permutation(np.unique(games.fingerprints[: games.lengths[:GAMES_SEARCHED].sum()], return_index=True)[1])
    chosen = set(rows[:RANDOM_STATES].tolist())
    for surrogate in run.surrogates.values():
        inputs = inputs_for(surrogate, games)[rows]
        outcomes = surrogate.outcomes(inputs)
        for outcome in np.unique(outcomes):
            chosen.update(rows[outcomes == outcome][:STATES_PER_OUTCOME].tolist())
    return sorted(chosen)


def _materials(run: Run, rows: list[int]) -> Materials:
    games, surrogates = run.held_out, run.surrogates
    states = States.of(games, rows)
    return Materials(
        run=run.name,
        agent=run.card.name,
        env=run.card.env,
        feature_names=run.feature_names,
        surrogates=surrogates,
        results=run.results,
        drawings={name: fitting_svg(tree, start=True) for name, tree in run.trees.items()},
        states=[State(features=games.features[row].tolist(), action=games.actions[row]) for row in rows],
        readings={name: model.read(states).tolist() for name, model in surrogates.items() if not model.needs_network},
        has_pictures=True,
    )


def create_study(
    workspace: Workspace,
    run: Run,
    name: str,
    preset_name: str = "paper",
    surrogate: str | None = None,
    draft: bool = False,
    settings: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Study:
    """`settings` are a definition file's, laid over the preset."""
    workspace.vacant("study", name)
    rows = _candidate_rows(run)
    materials = _materials(run, rows)
    start = preset(preset_name, materials, surrogate)
    definition = Definition.parse(merged(start.model_dump(), settings or {}), "the study's definition")
    freeze(definition, materials)

    spec, protocol, pictures = run.card.env, run.record.settings.protocol, 0
    with workspace.exclusive("study", name), staged_folder(destination := workspace.vacant("study", name)) as folder:
        for pictures, (row, picture, _) in enumerate(revisit(spec, protocol, run.held_out, rows), 1):
            progress("Drawing the trials' frames", pictures / len(rows))
            write_file(frame_path(folder, rows.index(row)), png(picture))
        for done, policy in enumerate(policies := [AGENT, *materials.surrogates]):
            progress("Recording the clips", done / len(policies))
            write_video(footage(spec, protocol, run.evaluation(policy), CLIP_SECONDS), clip_path(folder, policy))
        materials = materials.changed(has_pictures=pictures > 0)
        initialise(folder, materials, freeze(definition, materials), "draft" if draft else "open")
    return Study(destination)
