"""Editing a study, and adding to what it can show. The emulator is loaded only if its runs are needed."""

from pathlib import Path
from typing import Any

from silver_core.files.workspace import Workspace
from silver_core.schema.progress import Progress, no_progress
from silver_core.study.delivery.word_list import without_unedited
from silver_core.study.design.definition import Definition
from silver_core.study.design.materials import NotPrepared
from silver_core.study.edits import consequences
from silver_core.study.managing import editing
from silver_core.study.own_material import add_material
from silver_core.study.study import Study


def prepare_for(workspace: Workspace, study: Study, definition: Definition, progress: Progress = no_progress) -> None:
    """Bring in any explanation that a definition needs and the study lacks. No version changes.

    Args:
        workspace: Where the study's runs lie.
        study: What gains the materials.
        definition: The one that is about to be saved.
        progress: Called with a stage and the share of it done.
    """
    try:
        study.frozen(definition)
    except NotPrepared:
        from silver_core.study.building.create import complete_study

        complete_study(workspace, study, progress, definition)


def edit_study(
    workspace: Workspace,
    study: Study,
    settings: dict[str, Any],
    source: Path,
    progress: Progress = no_progress,
    dry_run: bool = False,
) -> tuple[int, list[str]]:
    """Change some settings, and keep all the others as they are at the moment of saving.

    Args:
        workspace: Where the study's runs lie.
        study: What to edit.
        settings: Those of a definition file, or of a words file.
        source: What messages call them.
        progress: Called while missing explanations are prepared.
        dry_run: Only say what the edit would do.

    Returns:
        The number of the latest version afterwards, and what the edit does, in sentences.
    """
    settings = without_unedited(settings, study.name)
    prepare_for(workspace, study, study.version().definition.overlaid(settings, source), progress)
    # Preparing can take minutes, so the settings are laid again over whatever has been saved meanwhile.
    with editing(study) as latest:
        definition = latest.overlaid(settings, source)
        said = consequences(study, definition)
        return study.latest_number if dry_run else study.revise(definition), said


def add_to_study(
    workspace: Workspace,
    study: Study,
    source: Path,
    name: str,
    guide: str = "",
    progress: Progress = no_progress,
    encoding: str | None = None,
) -> None:
    """Add the researcher's own explanation.

    Args:
        workspace: Where the study's runs lie.
        study: What can show it afterwards.
        source: A folder or zip of pictures, clips or texts; or a rule file, which joins each of the runs too.
        name: The explanation's name in a condition.
        guide: What participants are told about how to read it.
        progress: Called while a rule file is evaluated.
        encoding: That of the texts, as for `decode`.
    """
    if source.suffix.lower() == ".rules":
        from silver_core.study.building.create import add_rules

        add_rules(workspace, study, source, name, progress)
        return
    with workspace.exclusive("study", study.name):
        add_material(study, source, name, guide, encoding)
