"""Adding to what a study can show. Only what needs the study's runs loads the emulator."""

from pathlib import Path

from silver_core.files.workspace import Workspace
from silver_core.schema.progress import Progress, no_progress
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import NotPrepared
from silver_core.study.design.trials import freeze
from silver_core.study.own_material import add_material
from silver_core.study.study import Study


def prepare_for(workspace: Workspace, study: Study, definition: Definition, progress: Progress = no_progress) -> None:
    """Bring in what the definition needs and the study lacks, if anything. No version changes."""
    try:
        freeze(definition, study.materials)
    except NotPrepared:
        from silver_core.study.building.create import complete_study

        complete_study(workspace, study, progress, definition)


def add_to_study(
    workspace: Workspace, study: Study, source: Path, name: str, guide: str = "", progress: Progress = no_progress
) -> None:
    """The researcher's own pictures, clips or text; or a rule file, which joins each of the study's runs too."""
    if source.suffix.lower() == ".rules":
        from silver_core.study.building.create import add_rules

        add_rules(workspace, study, source, name, progress)
        return
    with workspace.exclusive("study", study.name):
        add_material(study, source, name, guide)
