"""Preparing for an edit that needs more from the study's runs. Only such an edit loads the emulator."""

from silver_core.files.workspace import Workspace
from silver_core.schema.progress import Progress, no_progress
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import NotPrepared
from silver_core.study.design.trials import freeze
from silver_core.study.study import Study


def prepare_for(workspace: Workspace, study: Study, definition: Definition, progress: Progress = no_progress) -> None:
    """Bring in what the definition needs and the study lacks, if anything. No version changes."""
    try:
        freeze(definition, study.materials)
    except NotPrepared:
        from silver_core.pipeline.create_study import complete_study

        complete_study(workspace, study, progress)
