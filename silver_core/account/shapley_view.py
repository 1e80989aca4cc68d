"""The Shapley values over a run's concepts, with all that their plots need."""

import numpy as np

from silver_core.account.records import BOUNDARY, EXPLAINEES, VALUES, Explained, Explainees
from silver_core.concepts import Column, concepts_for
from silver_core.concepts.words import stand_in
from silver_core.errors import SilverError
from silver_core.runs.run import Run
from silver_core.runs.shapley_view import NoiseFloor, ShapleyView
from silver_core.schema.arrays import Attributions, BoundarySet


def _measured(column: Column, levels: np.ndarray) -> tuple[np.ndarray, str]:
    """A concept's values with NaN for its stand-ins, which plots then leave out; and its name, saying so."""
    stand_ins = {level: words for level in np.unique(levels) if (words := stand_in(column, {column.name: level}))}
    note = f" (not drawn where {', or '.join(dict.fromkeys(stand_ins.values()))})" if stand_ins else ""
    return np.where(np.isin(levels, list(stand_ins)), np.nan, levels), column.name + note


def over_concepts(run: Run, found: Explained) -> ShapleyView:
    if found.depth != "full":
        raise SilverError(f"{run.name} has no Shapley values over concepts yet. They come with its ablations.")
    explainees = Explainees.load(run.extra(EXPLAINEES))
    known = {column.name: column for column in concepts_for(run.card.env).columns}
    leading = [known.get(player.concepts[0], Column(player.concepts[0])) for player in found.players]
    levels, level_names = zip(*map(_measured, leading, explainees.levels.T), strict=True)
    return ShapleyView(
        attributions=Attributions.load(run.extra(VALUES)),
        boundary=BoundarySet.load(run.extra(BOUNDARY)),
        names=tuple(player.name for player in found.players),
        levels=np.column_stack(levels),
        level_names=level_names,
        taken=explainees.moves,
        choices=found.moves,
        noise=NoiseFloor(share=found.noise_share),
        subject="group" if any(len(player.concepts) > 1 for player in found.players) else "concept",
        choice="move",
    )


def about_concept_values(found: Explained, view: ShapleyView) -> str:
    target = (
        "the move's index (Eq. 2)" if view.attributions.target == "index" else "the chance of the move made (Eq. 3)"
    )
    sentences = [f"On-manifold values of {target}, at {len(view.taken):,} decisions."]
    if view.subject == "group":
        leading = "; ".join(f"{player.name}, “{player.concepts[0]}”" for player in found.players)
        sentences.append(f"Each group of concepts shares as one, and is plotted by its leading concept: {leading}.")
    sentences.append("What merely varies with a cause also gets attribution: only the ablations show causes.")
    return " ".join(sentences)
