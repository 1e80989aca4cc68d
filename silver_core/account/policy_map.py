"""The usual move at each place; or, in an environment without places, over the two concepts that say most."""

from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import combinations

import numpy as np

from silver_core.account.decisions import Decisions, EvaluationDecisions
from silver_core.account.map_reading import cells_of, usual_moves
from silver_core.account.records import Axis, CellKey, MapCell, PolicyMap
from silver_core.schema.cards import Estimate

BANDS = 7
MOST_CANDIDATES = 24
NEGLIGIBLE = 1e-5
"""A band's edge within this share of a concept's range from zero is drawn as zero, as for something at rest."""
SPARED_FIDELITY = 0.1
"""The fidelity that a map may lose by leaving out unused concepts. Almost any second axis gains a little."""


def _axis(decisions: Decisions, concept: str) -> Axis:
    """Bands that hold about as many decisions each."""
    values = decisions.column(concept)
    edges = np.unique(values)[:-1]
    if len(edges) >= BANDS:
        edges = np.minimum(np.quantile(values, np.arange(1, BANDS) / BANDS, method="inverted_cdf"), edges[-1])
    if (values % 1).any():
        edges = np.where(np.abs(edges) < NEGLIGIBLE * np.ptp(values), 0, edges)
        edges = np.array([float(f"{edge:.2g}") for edge in edges])
    return Axis(concept=concept, edges=np.unique(edges).tolist())


def _skill(codes: np.ndarray, decisions: Decisions) -> float:
    """Two-fold cross-validated accuracy of each code's usual move. The folds are the even and the odd episodes."""
    size = (2, BANDS**2, len(decisions.concepts.moves))
    places = np.ravel_multi_index((decisions.episode_of_decision % 2, codes, decisions.moves), size)
    counts = np.bincount(places, minlength=np.prod(size)).reshape(size)
    return float(np.take_along_axis(counts, counts[::-1].argmax(axis=2)[..., None], axis=2).sum())


def _best_among(decisions: Decisions, axes: list[Axis]) -> tuple[float, tuple[Axis, Axis]]:
    """The two that predict best together, with the share of decisions that they get right."""
    bands = {axis: axis.bands(decisions.column(axis.concept)) for axis in axes}
    ranked = sorted(axes, key=lambda axis: -_skill(bands[axis], decisions))[:MOST_CANDIDATES]
    if len(ranked) == 1:
        return _skill(bands[ranked[0]], decisions) / len(decisions), (ranked[0], ranked[0].changed(edges=()))
    skills = {pair: _skill(bands[pair[0]] * BANDS + bands[pair[1]], decisions) for pair in combinations(ranked, 2)}
    best = max(skills, key=lambda pair: skills[pair])
    return skills[best] / len(decisions), best


def _best_axes(decisions: Decisions, unused: Collection[str]) -> tuple[Axis, Axis]:
    every = [_axis(decisions, name) for name in decisions.concepts.names]
    varying = [axis for axis in every if axis.edges] or every[:1]
    used = [axis for axis in varying if axis.concept not in unused]
    skill, free = _best_among(decisions, varying)
    if not used or all(axis in used for axis in free if axis.edges):
        return free
    limited_skill, limited = _best_among(decisions, used)
    return limited if skill - limited_skill <= SPARED_FIDELITY else free


def draw_up_map(collected: Decisions, judged: EvaluationDecisions, unused: Collection[str]) -> PolicyMap:
    """Count the agent's moves in each cell, and score the usual ones.

    Args:
        collected: The decisions that are counted.
        judged: Those on which the map is scored.
        unused: Concepts that are axes only if the map would be far worse without them.
    """
    concepts = collected.concepts
    axes = _best_axes(collected, unused) if concepts.place(collected.states) is None else None
    scenes = concepts.scene(collected.states)
    scene = int(np.bincount(scenes).argmax())
    blank = PolicyMap(axes=axes, scene=scene, cells=(), fidelity=Estimate(mean=0))
    counts: dict[CellKey, Counter[str]] = defaultdict(Counter)
    for cell, move in zip(cells_of(blank, concepts, collected.states), collected.moves, strict=True):
        if cell:
            counts[cell][concepts.moves[move].name] += 1
    cells = [
        MapCell(across=across, down=down, heading=heading, counts=dict(moves.most_common()))
        for (across, down, heading), moves in sorted(counts.items())
    ]
    counted = blank.changed(cells=cells)
    asked = judged.decisions
    fidelity = judged.fidelity(usual_moves(counted, concepts, asked.states), judged.new_beside(collected.table))
    backdrops = asked.rows[judged.subsets.held_out & (concepts.scene(asked.states) == scene)]
    return counted.changed(
        fidelity=fidelity.held_out,
        fair=fidelity.fair,
        unused_axes=[concept for concept in counted.concepts if concept in unused],
        backdrop=int(backdrops[0]) if axes is None and len(backdrops) else None,
    )
