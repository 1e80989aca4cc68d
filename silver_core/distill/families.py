"""The models that a run fits: one family for discrete actions, and one for continuous ones."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from silver_core.distill.controls import fit_control_linear, fit_control_tree, fit_regression_tree, with_numbers
from silver_core.distill.cost_tree import fit_cost_tree
from silver_core.distill.fitting import fit_all, fit_cart
from silver_core.distill.refine import Labelled, action_costs
from silver_core.schema.arrays import Rollouts
from silver_core.schema.controls import Controls
from silver_core.schema.settings import RunSettings
from silver_core.surrogates import Labels, Node, Surrogate, Tree


@dataclass(frozen=True)
class Family(ABC):
    labels: Labels
    settings: RunSettings

    @abstractmethod
    def targets(self, episodes: Rollouts) -> np.ndarray:
        """What the agent did in each state, in the form that `simple` takes."""

    @abstractmethod
    def simple(self, states: np.ndarray, targets: np.ndarray) -> dict[str, Surrogate]:
        """The models that SILVER fits to its few boundary states."""

    @abstractmethod
    def constant(self, episodes: Rollouts) -> Tree:
        """The baseline that ignores the state: the commonest action, or the mean controls."""

    @abstractmethod
    def cart(self, data: Labelled, leaves: int) -> Tree:
        """The plain CART baseline, with at most this many leaves."""

    @abstractmethod
    def tree(self, data: Labelled, previous: Tree | None) -> Tree:
        """One round's refined tree."""

    @abstractmethod
    def faithful_tree(self, data: Labelled) -> Tree:
        """A tree of the same search that is fitted for fidelity alone."""


class Discrete(Family):
    def targets(self, episodes: Rollouts) -> np.ndarray:
        return episodes.actions

    def simple(self, states: np.ndarray, targets: np.ndarray) -> dict[str, Surrogate]:
        return fit_all(states, targets, self.labels, self.settings)

    def constant(self, episodes: Rollouts) -> Tree:
        return Tree(labels=self.labels, nodes=[Node(action=np.bincount(episodes.actions).argmax())])

    def cart(self, data: Labelled, leaves: int) -> Tree:
        return fit_cart(data.states, data.outputs.argmax(axis=1), self.labels, max(2, leaves))

    def tree(self, data: Labelled, previous: Tree | None) -> Tree:
        costs = action_costs(data.outputs)
        return fit_cost_tree(data.states, costs, self.labels, self.settings.refine.leaves, previous)

    def faithful_tree(self, data: Labelled) -> Tree:
        mistakes = 1 - np.eye(data.outputs.shape[1], dtype=np.float32)[data.outputs.argmax(axis=1)]
        return fit_cost_tree(data.states, mistakes, self.labels, self.settings.refine.leaves)


@dataclass(frozen=True)
class Continuous(Family):
    controls: Controls

    def targets(self, episodes: Rollouts) -> np.ndarray:
        return episodes.outputs

    def simple(self, states: np.ndarray, targets: np.ndarray) -> dict[str, Surrogate]:
        return {
            "tree": fit_regression_tree(states, targets, self.labels, self.controls),
            "linear": self.linear(Labelled(states, targets), None),
        }

    def constant(self, episodes: Rollouts) -> Tree:
        stump = Tree(labels=self.labels, nodes=[Node(action=0)])
        return with_numbers(stump, episodes.features, episodes.outputs, self.controls)

    def cart(self, data: Labelled, leaves: int) -> Tree:
        return fit_regression_tree(data.states, data.outputs, self.labels, self.controls, max(2, leaves))

    def tree(self, data: Labelled, previous: Tree | None) -> Tree:
        return fit_control_tree(data.states, data.outputs, self.labels, self.controls, self.settings.refine.leaves)

    def tree_by_squares(self, data: Labelled, previous: Tree | None) -> Tree:
        leaves = self.settings.refine.leaves
        return fit_control_tree(data.states, data.outputs, self.labels, self.controls, leaves, squared=True)

    def faithful_tree(self, data: Labelled) -> Tree:
        return self.tree_by_squares(data, None)

    def linear(self, data: Labelled, previous: Surrogate | None) -> Surrogate:
        return fit_control_linear(data.states, data.outputs, self.labels, self.controls)
