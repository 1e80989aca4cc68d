"""Which concepts get a place, where there are too many to test or to credit one by one."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from silver_core.runs.decisions import Decisions
from silver_core.schema.cards import EnvSpec

MOST_TESTED = 16


def telling(decisions: Decisions) -> np.ndarray:
    """How much each concept says of the move, by a rough tree."""
    tree = DecisionTreeClassifier(max_leaf_nodes=128, random_state=0)
    return tree.fit(decisions.table, decisions.moves).feature_importances_


def numbers_tested(env: EnvSpec, decisions: Decisions) -> list[int]:
    """The columns of a vector observation that are altered. The masks of actions at its end are left alone."""
    names = env.observation_names[: -len(env.action_names)] if env.setup.masks else env.observation_names
    if len(names) <= MOST_TESTED:
        return list(range(len(names)))
    ranks = dict(zip(decisions.concepts.names, telling(decisions), strict=True))
    return sorted(sorted(range(len(names)), key=lambda column: -ranks.get(names[column], 0))[:MOST_TESTED])
