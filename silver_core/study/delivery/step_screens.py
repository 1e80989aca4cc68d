"""What the browser is sent for a step. Nothing here holds a key, a condition's name or which clip is the agent."""

import base64
from typing import Any

from silver_core.study.delivery.plans import Walk
from silver_core.study.delivery.screens import Screen
from silver_core.study.delivery.steps import Step
from silver_core.study.design.definition import Item
from silver_core.study.design.materials import frame_path
from silver_core.study.design.trials import Version
from silver_core.study.design.worksheets import Worksheet
from silver_core.study.study import Study


class StepScreen(Screen):
    position: int
    progress: float
    items: tuple[Item, ...]
    worksheet: Worksheet | None = None
    drawing: str | None = None
    """A tree as SVG."""
    description: str | None = None
    frame: str | None = None
    """The game's picture, as a data URL."""


def _stimulus(study: Study, step: Step) -> dict[str, Any]:
    if not (step.trial and step.condition):
        return {}
    fields: dict[str, Any] = {"worksheet": step.trial.worksheet}
    if name := step.condition.surrogate:
        fields["drawing"] = study.materials.drawings.get(name)
        fields["description"] = study.materials.describe(name)
    if study.materials.has_pictures:
        picture = base64.b64encode(frame_path(study.folder, step.trial.state).read_bytes()).decode()
        fields["frame"] = f"data:image/png;base64,{picture}"
    return fields


def of_step(study: Study, version: Version, walk: Walk) -> StepScreen:
    """The screen of the walk's current step, for someone in this version."""
    step = walk.current
    assert step
    return StepScreen(
        screen=step.screen,
        title=step.title,
        text=walk.text_of(step),
        position=walk.position,
        progress=walk.position / len(walk.steps),
        items=step.items,
        **_stimulus(study, step),
    )
