"""Preparing the explanations that need the environment, so that the server needs no emulator to show them."""

from silver_core.agents.pictures import png, revisit
from silver_core.explanations import Explanation, explanations_of
from silver_core.explanations.base import Rendering
from silver_core.explanations.blocks import Block, Picture, Text
from silver_core.explanations.exhibits import exhibit_path, is_kept
from silver_core.runs.run import Run
from silver_core.schema.progress import Progress, no_progress

EXAMPLES = 3


def _examples(explanation: Explanation) -> list[Block]:
    run, rows = explanation.run, list(explanation.rows()[:EXAMPLES])
    drawn = revisit(run.card.env, run.record.settings.protocol, run.held_out, rows)
    frames = {row: png(picture) for row, picture, _ in drawn}
    blocks: list[Block] = []
    for row, said in zip(rows, explanation.at(rows), strict=True):
        action = run.card.env.choices[run.held_out.actions[row]]
        blocks.append(Text(text=f"Held-out state {row}, where the agent takes {action}", style="heading"))
        if row in frames:
            blocks.append(Picture.of(frames[row], "The game at this moment"))
        blocks += said.blocks
    return blocks


def prepare_exhibits(run: Run, progress: Progress = no_progress) -> list[Explanation]:
    """Returns all the run's explanations, those that needed no preparing too."""
    explanations = list(explanations_of(run).values())
    kept = [explanation for explanation in explanations if is_kept(explanation)]
    for done, explanation in enumerate(kept):
        progress(f"Preparing {explanation.name}", done / len(kept))
        examples = _examples(explanation) if explanation.scope == "state" else []
        Rendering(whole=[*explanation.whole(), *examples]).save(exhibit_path(explanation))
    return explanations
