"""Which concepts get a place, where there are too many to ablate or to attribute one by one."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from silver_core.account.decisions import Decisions
from silver_core.agents.agent import Agent

MOST_TESTED = 16
SCREENED_STATES = 200


def concept_importances(decisions: Decisions) -> np.ndarray:
    """Each concept's Gini importance in a rough tree that predicts the move."""
    tree = DecisionTreeClassifier(max_leaf_nodes=128, random_state=0)
    return tree.fit(decisions.table, decisions.moves).feature_importances_


def numbers_tested(agent: Agent, decisions: Decisions) -> list[int]:
    """The columns of a vector observation to ablate. The action mask at its end is left out.

    If there are too many, those whose permutation changes most actions are kept. Ranking them by how well they predict
    the action could pick a column that merely copies the one that the agent reads.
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
