"""Choices among fitted models. They are made on validation episodes, never on those that a run reports."""

from collections.abc import Sequence

import numpy as np

from silver_core.agents.play import episode_seeds
from silver_core.distill.families import Continuous
from silver_core.distill.plane_tuning import tuned_planes
from silver_core.distill.planes import fit_pairwise, planes_through
from silver_core.distill.refine import MOST_AGENT_STATES
from silver_core.distillation.fidelity import agreement_per_episode
from silver_core.distillation.steps import Steps
from silver_core.runs.records import REFINED, REFINED_LINEAR
from silver_core.schema.arrays import Attributions, BoundarySet, Rollouts
from silver_core.surrogates import Pairwise, Surrogate, Tree

CLOSE_ENOUGH = 0.05
"""Planes whose return is within this share of the agent's are not tuned."""


def _fidelity(model: Surrogate, episodes: Rollouts) -> float:
    return float(agreement_per_episode(model, episodes).sum() / len(episodes))


def _returns(steps: Steps, models: list[Surrogate], episodes: int, stage: str) -> list[np.ndarray]:
    seeds = episode_seeds(steps.settings.seed, "choose", episodes)
    return [played.returns for played in steps.evaluate([(model, seeds) for model in models], stage)]


def _tuned_pairwise(steps: Steps, rollouts: Rollouts, chosen: Pairwise) -> Pairwise:
    """Planes that play worse than the agent are tuned. The result is kept only if it also wins on further episodes."""
    settings, stage, own = steps.settings, "Tuning the planes", float(rollouts.returns.mean())

    def returns_of(models: Sequence[Pairwise], purpose: str = "tune") -> list[float]:
        seeds = episode_seeds(settings.seed, purpose, steps.validation_episodes)
        return [float(played.returns.mean()) for played in steps.evaluate([(each, seeds) for each in models], stage)]

    rng = np.random.default_rng(settings.seed)
    rows = rng.permutation(len(rollouts))[:MOST_AGENT_STATES]
    goal, rounds = own - CLOSE_ENOUGH * abs(own), settings.boundary.tuning
    tuned = tuned_planes(chosen, rollouts.features[rows], rollouts.actions[rows], returns_of, goal, rounds, rng)
    if tuned is chosen:
        return chosen
    before, after = returns_of([chosen, tuned], "confirm")
    return tuned if after > before else chosen


def chosen_pairwise(steps: Steps, rollouts: Rollouts, attributions: Attributions, boundary: BoundarySet) -> Pairwise:
    """A plane through ten states is fragile, so of its variants the one that plays best is kept."""
    if steps.settings.boundary.planes == "between":
        return fit_pairwise(rollouts.features, attributions, boundary, steps.labels())
    candidates = planes_through(rollouts.features, attributions, boundary, steps.labels())
    returns = _returns(steps, list(candidates), 2 * steps.settings.refine.games, "Choosing among the planes")
    merits = [(own.mean(), _fidelity(model, rollouts)) for own, model in zip(returns, candidates, strict=True)]
    chosen = candidates[merits.index(max(merits))]
    return _tuned_pairwise(steps, rollouts, chosen) if steps.settings.boundary.tuning else chosen


def no_worse_than_cart(steps: Steps, rollouts: Rollouts, refined: Tree) -> Tree:
    """A refined tree that is less faithful than CART stays only if it plays better than a faithful one."""
    family = steps.family()
    own_states = steps.sample(rollouts)
    cart = family.cart(own_states, refined.size)
    if _fidelity(refined, rollouts) >= _fidelity(cart, rollouts):
        return refined
    faithful = max((family.faithful_tree(own_states), cart), key=lambda tree: _fidelity(tree, rollouts))
    own, other = _returns(steps, [refined, faithful], steps.validation_episodes, "Setting the tree against CART")
    return refined if own.mean() > other.mean() else faithful


def refined_models(steps: Steps, rollouts: Rollouts, boundary: BoundarySet) -> dict[str, Surrogate]:
    """The refined tree, and with continuous actions the refined linear model too, by name."""
    tree = steps.refine_tree(rollouts, boundary)
    family = steps.family()
    if not isinstance(family, Continuous):
        return {REFINED: no_worse_than_cart(steps, rollouts, tree)}
    # Absolute error keeps the fine pushes that hold a balance, and squared error the rare large ones.
    # An environment may need either, so both are tried.
    other = steps.refine(rollouts, boundary, family.labels, family.tree_by_squares, "Refining by squared error")
    own, others = _returns(steps, [tree, other], steps.validation_episodes, "Choosing between the trees")
    return {
        REFINED: no_worse_than_cart(steps, rollouts, tree if own.mean() >= others.mean() else other),
        REFINED_LINEAR: steps.refine(rollouts, boundary, family.labels, family.linear, "Refining the linear model"),
    }
