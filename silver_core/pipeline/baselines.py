"""The method beside the obvious alternatives, each repeated over seeds."""

import numpy as np

from silver_core.agents.play import game_seeds
from silver_core.distill.boundary import find_boundary
from silver_core.distill.fitting import FITTERS, fit_all, fit_cart, fit_pairwise
from silver_core.distill.refine import MOST_AGENT_STATES
from silver_core.pipeline.steps import Steps, agreement_per_game
from silver_core.runs.records import (
    CART,
    GEOMETRIC,
    MAJORITY,
    METHOD,
    RANDOM,
    REFINED,
    BaselineResult,
    Comparison,
    Contrast,
)
from silver_core.schema.arrays import Attributions, Rollouts
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Node, Surrogate, Tree

Key = tuple[str, str]
CONSTANT: Key = (MAJORITY, "constant")


def _majority(steps: Steps, rollouts: Rollouts) -> Tree:
    return Tree(labels=steps.labels(), nodes=[Node(action=np.bincount(rollouts.actions).argmax())])


def _contenders(steps: Steps, rollouts: Rollouts, attributions: Attributions, seed: int) -> dict[Key, Surrogate]:
    labels, settings, features = steps.labels(), steps.settings, rollouts.features
    boundary = find_boundary(attributions, rollouts.actions, len(labels.actions), settings.boundary.points, seed)
    drawn = np.random.default_rng(seed).permutation(len(rollouts))[: len(boundary.rows)]
    training_sets = {
        METHOD: (boundary.rows, boundary.labels),
        RANDOM: (drawn, rollouts.actions[drawn]),
        GEOMETRIC: (boundary.rows, boundary.geometric_labels),
    }
    contenders = {
        (source, model): surrogate
        for source, (rows, actions) in training_sets.items()
        for model, surrogate in fit_all(features[rows], actions, labels, settings).items()
    }
    contenders[GEOMETRIC, "pairwise"] = fit_pairwise(features, attributions, boundary, labels)
    return contenders | {CONSTANT: _majority(steps, rollouts)}


def compare(steps: Steps, rollouts: Rollouts, attributions: Attributions, held_out: Rollouts) -> Comparison:
    """A seed changes the clustering and the random draw; the games collected and the Shapley values stay."""
    settings, by_seed = steps.settings, []
    for repeat in range(settings.baseline_seeds):
        steps.progress("Fitting the baselines", repeat / settings.baseline_seeds)
        by_seed.append(_contenders(steps, rollouts, attributions, settings.seed + repeat))
    keys = list(by_seed[0])
    fidelity = {
        key: np.array([agreement_per_game(fitted[key], held_out).sum() / len(held_out) for fitted in by_seed])
        for key in keys
    }
    returns = {}
    if settings.baseline_games:
        seeds = np.reshape(
            game_seeds(settings.seed, "baseline", len(by_seed) * settings.baseline_games), (len(by_seed), -1)
        )
        entries = [(fitted[key], own.tolist()) for key in keys for fitted, own in zip(by_seed, seeds, strict=True)]
        means = [played.returns.mean() for played in steps.evaluate(entries, "Playing the baselines")]
        returns = dict(zip(keys, np.reshape(means, (len(keys), -1)), strict=True))
    results = [
        BaselineResult(
            source=key[0],
            model=key[1],
            fidelity=mean_interval(fidelity[key], (0, 1)),
            returns=mean_interval(returns[key]) if returns else None,
        )
        for key in keys
    ]
    contrasts = [
        Contrast(
            model=model,
            baseline=rival[0],
            fidelity=mean_interval(fidelity[METHOD, model] - fidelity[rival]),
            returns=mean_interval(returns[METHOD, model] - returns[rival]) if returns else None,
        )
        for model in FITTERS
        for rival in (CONSTANT, (RANDOM, model), (GEOMETRIC, model))
    ]
    return Comparison(results=results, contrasts=contrasts)


def with_refined(
    comparison: Comparison, steps: Steps, rollouts: Rollouts, held_out: Rollouts, tree: Tree
) -> Comparison:
    """The refined tree is fitted once, so its intervals are across held-out games, not seeds."""
    rows = np.random.default_rng(steps.settings.seed).permutation(len(rollouts))[:MOST_AGENT_STATES]
    cart = fit_cart(rollouts.features[rows], rollouts.actions[rows], steps.labels(), max(2, tree.size))
    own, rivals = agreement_per_game(tree, held_out), {MAJORITY: _majority(steps, rollouts), CART: cart}
    agreed = {name: agreement_per_game(rival, held_out) for name, rival in rivals.items()}
    results = [
        BaselineResult(source=source, model=REFINED, fidelity=ratio_interval(counts, held_out.lengths))
        for source, counts in ((METHOD, own), (CART, agreed[CART]))
    ]
    contrasts = [
        Contrast(model=REFINED, baseline=name, fidelity=ratio_interval(own - counts, held_out.lengths, (-1, 1)))
        for name, counts in agreed.items()
    ]
    return Comparison(results=(*comparison.results, *results), contrasts=(*comparison.contrasts, *contrasts))
