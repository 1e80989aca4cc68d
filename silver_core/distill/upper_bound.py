"""How well the concepts could explain an agent at best."""

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from silver_core.distill.concept_tree import LabelledDecisions

MOST_DECISIONS = 20_000
FEWEST_EXAMPLES = 5


def boosted_moves(known: LabelledDecisions, asked: LabelledDecisions, rng: np.random.Generator) -> np.ndarray:
    """The likeliest moves by boosted trees, which read the same concepts but are far too large for a person."""
    known = known.sample(MOST_DECISIONS, rng)
    counts = np.bincount(known.moves)
    common = counts[known.moves] >= FEWEST_EXAMPLES
    if np.count_nonzero(counts >= FEWEST_EXAMPLES) < 2:
        return np.full(len(asked), counts.argmax())
    model = HistGradientBoostingClassifier(max_iter=80, l2_regularization=1.0, early_stopping=False, random_state=0)
    # Its threads spin while they wait for each other, which takes many times as long once a core is busy.
    with threadpool_limits(1):
        return model.fit(known.table[common], known.moves[common]).predict(asked.table)
