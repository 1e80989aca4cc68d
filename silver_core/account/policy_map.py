"""The usual move at each place; or, in a game without places, over the two concepts that say most."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import combinations

import numpy as np

from silver_core.account.decisions import Decisions
from silver_core.account.map_reading import cells_of, usual_moves
from silver_core.account.records import Axis, Cell, CellKey, PolicyMap
from silver_core.schema.cards import Estimate

BANDS = 7
MOST_CANDIDATES = 24


def _axis(decisions: Decisions, concept: str) -> Axis:
    """Bands that hold about as many decisions each."""
    values = decisions.column(concept)
    edges = np.unique(values)[:-1]
    if len(edges) >= BANDS:
        edges = np.minimum(np.quantile(values, np.arange(1, BANDS) / BANDS, method="inverted_cdf"), edges[-1])
    if (values % 1).any():
        edges = np.array([float(f"{edge:.2g}") for edge in edges])
    return Axis(concept=concept, edges=np.unique(edges).tolist())


def _skill(codes: np.ndarray, decisions: Decisions) -> float:
    """How often the usual move in a code's even games is the move in its odd ones, and the other way round."""
    size = (2, BANDS**2, len(decisions.concepts.moves))
    places = np.ravel_multi_index((decisions.game % 2, codes, decisions.moves), size)
    counts = np.bincount(places, minlength=np.prod(size)).reshape(size)
    return float(np.take_along_axis(counts, counts[::-1].argmax(axis=2)[..., None], axis=2).sum())


def _best_axes(decisions: Decisions, ignored: Collection[str]) -> tuple[Axis, Axis]:
    axes = [_axis(decisions, name) for name in decisions.concepts.names]
    bands = {axis: axis.bands(decisions.column(axis.concept)) for axis in axes}
    # What an intervention shows the agent to ignore is no axis, however well it predicts.
    ranked = sorted(axes, key=lambda axis: (axis.concept in ignored, not axis.edges, -_skill(bands[axis], decisions)))
    used = sum(axis.concept not in ignored and bool(axis.edges) for axis in axes)
    if used < 2:
        return ranked[0], ranked[0].changed(edges=())
    pairs = combinations(ranked[: min(used, MOST_CANDIDATES)], 2)
    return max(pairs, key=lambda pair: _skill(bands[pair[0]] * BANDS + bands[pair[1]], decisions))


def draw_up_map(collected: Decisions, held_out: Decisions, ignored: Collection[str]) -> PolicyMap:
    """Counted in the collected games, and scored on the held-out ones. An axis is never one of the `ignored`."""
    concepts = collected.concepts
    axes = _best_axes(collected, ignored) if concepts.place(collected.states) is None else None
    scenes = concepts.scene(collected.states)
    scene = int(np.bincount(scenes).argmax())
    blank = PolicyMap(axes=axes, scene=scene, cells=(), fidelity=Estimate(mean=0))
    counts: dict[CellKey, Counter[str]] = defaultdict(Counter)
    for cell, move in zip(cells_of(blank, concepts, collected.states), collected.moves, strict=True):
        if cell:
            counts[cell][concepts.moves[move].name] += 1
    cells = [
        Cell(across=across, down=down, heading=heading, counts=dict(moves.most_common()))
        for (across, down, heading), moves in sorted(counts.items())
    ]
    counted = blank.changed(cells=cells)
    backdrops = held_out.rows[concepts.scene(held_out.states) == scene]
    return counted.changed(
        fidelity=held_out.fidelity(usual_moves(counted, concepts, held_out.states)),
        backdrop=int(backdrops[0]) if axes is None and len(backdrops) else None,
    )
