"""What the Replay page shows, prepared beforehand so that the server needs no emulator."""

import zipfile

import numpy as np

from silver_core.agents.pictures import footage, png, revisit, side_by_side, write_video
from silver_core.distill.refine import Labelled
from silver_core.files.atomic import staged_file
from silver_core.pipeline.extras import steps_of
from silver_core.runs.run import AGENT, Run, inputs_for
from silver_core.schema.progress import Progress, no_progress

MOST_STEPS = 3_000
VIDEO_SECONDS = 60
LEAF_EXAMPLES = 3
EPISODES_SEARCHED = 8


def leaf_example_rows(run: Run) -> set[int]:
    """A few held-out states from every leaf of every tree."""
    episodes, rows = run.held_out, set[int]()
    searched = episodes.lengths[:EPISODES_SEARCHED].sum()
    for tree in run.trees.values():
        leaves = tree.leaf_of(inputs_for(tree, episodes)[:searched])
        for leaf in np.unique(leaves):
            inside = np.flatnonzero(leaves == leaf)
            rows.update(inside[np.linspace(0, len(inside) - 1, LEAF_EXAMPLES).astype(int)].tolist())
    return rows


def prepare_replay(run: Run, progress: Progress = no_progress) -> int:
    """Store the frames, Shapley values and videos of the first held-out episode, and return its number of steps."""
    spec, protocol, episodes = run.card.env, run.record.settings.protocol, run.held_out
    length = int(min(episodes.lengths[0], MOST_STEPS))
    replayed = Labelled(episodes.features[:length], episodes.outputs[:length])
    attributions = steps_of(run, progress).explain(run.rollouts, replayed, spec.focus)
    wanted = leaf_example_rows(run) | set(range(length))
    with staged_file(run.extra("replay.zip")) as scratch, zipfile.ZipFile(scratch, "w") as image_archive:
        for done, (row, picture, _) in enumerate(revisit(spec, protocol, episodes, wanted)):
            progress("Drawing frames", done / len(wanted))
            image_archive.writestr(f"{row}.png", png(picture))
    own = list(footage(spec, protocol, run.evaluation(AGENT), VIDEO_SECONDS))
    for done, name in enumerate(names := list(run.results)):
        progress("Recording videos", done / len(names))
        theirs = footage(spec, protocol, run.evaluation(name), VIDEO_SECONDS)
        write_video(side_by_side([own, theirs]), run.extra(f"versus-{name}.mp4"))
    attributions.save(run.extra("replay.npz"))
    return length
