"""The exported columns that say where in the design an answer was given, and what its trial was."""

from typing import Any

from silver_core.study.delivery.plans import Walk
from silver_core.study.delivery.steps import Step
from silver_core.study.design.materials import Materials

Row = dict[str, Any]

PLACE = {
    "explanation": ("text", "Level of the explanation factor: the condition's name, before it is studied too."),
    "shown": ("text", "The explanations that the condition shows, joined by '+'; empty when it shows nothing."),
    "run": ("text", "Level of the agent factor; empty in a comparison, and outside any condition."),
    "agent": ("text", "Name of that run's agent."),
    "game": ("text", "The game that it plays."),
    "block": ("integer", "Position of the block in this participant's order, from 1."),
}
TRIAL = {
    "phase": ("text", "before or after studying the explanation; empty when the task is met once."),
    "stimulus": ("text", "The test item. The same text is the same item, whatever the explanation or phase."),
    "chance": ("number", "Accuracy of a guess: 1 / options."),
    "path_length": ("integer", "Questions that the tree on screen asks of this state; empty without a tree."),
    "run_a": ("text", "In a comparison, the run shown as Agent A."),
    "run_b": ("text", "In a comparison, the run shown as Agent B."),
}
RUNS = {"runs": ("text", "The runs whose agents were met one at a time, in order, joined by '>'.")}


def blocks_in(walk: Walk) -> dict[tuple[str, str | None], int]:
    """The position of each block, by its condition and run. Another game's lesson begins no block."""
    met = [(step.condition.name, step.run) for step in walk.plan if step.condition and step.screen != "lesson"]
    return {block: position for position, block in enumerate(dict.fromkeys(met), 1)}


def place_cells(materials: Materials, blocks: dict[tuple[str, str | None], int], step: Step) -> Row:
    if not step.condition:
        return {}
    own = materials.of(step.panels[0].run if step.task == "comparison" else step.run)
    cells = {
        "explanation": step.condition.name,
        "shown": "+".join(step.condition.shows) or None,
        "game": own.env.title,
        "block": blocks.get((step.condition.name, step.run)),
    }
    return cells if step.task == "comparison" else cells | {"run": own.run, "agent": own.agent}


def trial_cells(step: Step) -> Row:
    assert step.scoring
    options = len(step.items[0].options)
    compared = [panel.run for panel in step.panels] if step.task == "comparison" else [None, None]
    return {
        "state": step.state,
        "options": options,
        "surrogate": step.scoring.surrogate,
        "surrogate_action": step.scoring.implied,
        "agent_action": step.scoring.agent_choice,
        "phase": step.scoring.phase,
        "stimulus": step.scoring.stimulus,
        "chance": 1 / options,
        "path_length": step.scoring.path_length,
        "run_a": compared[0],
        "run_b": compared[1],
    }


def runs_cell(materials: Materials, walk: Walk) -> Row:
    met = [step.run or materials.run for step in walk.plan if step.scoring and step.task != "comparison"]
    return {"runs": ">".join(dict.fromkeys(met)) or None}
