"""Which concepts get a place, where there are too many to test or to credit one by one."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from silver_core.account.decisions import Decisions
from silver_core.agents.agent import Agent

MOST_TESTED = 16
SCREENED_STATES = 200


def concept_importances(decisions: Decisions) -> np.ndarray:
    """How much each concept says of the move, by a rough tree."""
    tree = DecisionTreeClassifier(max_leaf_nodes=128, random_state=0)
    return tree.fit(decisions.table, decisions.moves).feature_importances_


def numbers_tested(agent: Agent, decisions: Decisions) -> list[int]:
    """The columns of a vector observation that are altered. The masks of actions at its end are left alone.

    Of many, those are kept that change most actions when shuffled. Prediction would be fooled by a column's twin.
    """
    env = agent.card.env
    count = len(env.observation_names) - len(env.action_names) * env.setup.masks
    if count <= MOST_TESTED:
        return list(range(count))
    rng, seen = np.random.default_rng(0), decisions.states.observations
    sample, donors = seen[rng.integers(len(seen), size=(2, SCREENED_STATES))]
    own = env.choice_of(agent.observe(sample).outputs)
    changed = {}
    for column in np.flatnonzero(np.ptp(seen[:, :count], axis=0)).tolist():
        altered = sample.copy()
        altered[:, column] = donors[:, column]
        changed[column] = np.mean(env.choice_of(agent.observe(altered).outputs) != own)
    return sorted(sorted(changed, key=lambda column: -changed[column])[:MOST_TESTED])
