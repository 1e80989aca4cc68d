"""The method beside the obvious alternatives, each repeated over seeds."""

import numpy as np

from silver_core.agents.play import game_seeds
from silver_core.distill.boundary import cluster_count, find_boundary
from silver_core.distill.fitting import FITTERS, fit_all, plain_cart
from silver_core.distill.planes import fit_pairwise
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
from silver_core.schema.arrays import Attributions, Evaluation, Rollouts
from silver_core.schema.return_ranges import return_range
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Node, Surrogate, Tree

Key = tuple[str, str]
CONSTANT: Key = (MAJORITY, "constant")


def _majority(steps: Steps, rollouts: Rollouts) -> Tree:
    return Tree(labels=steps.labels(), nodes=[Node(action=np.bincount(rollouts.actions).argmax())])


def _contenders(steps: Steps, rollouts: Rollouts, attributions: Attributions, seed: int) -> dict[Key, Surrogate]:
    labels, settings, features = steps.labels(), steps.settings, rollouts.features
    clusters = cluster_count(rollouts, settings.boundary)
    boundary = find_boundary(attributions, rollouts.actions, clusters, settings.boundary.points, seed)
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
    if settings.boundary.planes == "between":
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
            returns=mean_interval(returns[key], return_range(steps.agent.card.env, returns[key])) if returns else None,
        )
        for key in keys
    ]
    contrasts = [
        Contrast(
            model=model,
            baseline=rival[0],
            fidelity=mean_interval(fidelity[METHOD, model] - fidelity[rival], (-1, 1)),
            returns=mean_interval(returns[METHOD, model] - returns[rival]) if returns else None,
        )
        for model in FITTERS
        for rival in (CONSTANT, (RANDOM, model), (GEOMETRIC, model))
    ]
    return Comparison(results=results, contrasts=contrasts)


def with_refined(
    comparison: Comparison, steps: Steps, rollouts: Rollouts, held_out: Rollouts, tree: Tree, played: Evaluation
) -> Comparison:
    """The refined tree is fitted once, so its intervals are across held-out games, not seeds."""
    cart = plain_cart(rollouts, steps.labels(), tree.size, steps.settings.seed)
    own, rivals = agreement_per_game(tree, held_out), {MAJORITY: _majority(steps, rollouts), CART: cart}
    agreed = {name: agreement_per_game(rival, held_out) for name, rival in rivals.items()}
    results = [
        BaselineResult(source=source, model=REFINED, fidelity=ratio_interval(counts, held_out.lengths))
        for source, counts in ((METHOD, own), (CART, agreed[CART]))
    ]
    contrasts = {
        name: Contrast(model=REFINED, baseline=name, fidelity=ratio_interval(own - counts, held_out.lengths, (-1, 1)))
        for name, counts in agreed.items()
    }
    if contrasts[CART].fidelity.mean < 0:
        # A reader should see what the lost fidelity bought.
        (by_cart,) = steps.evaluate([(cart, steps.evaluation_seeds())], "Evaluating plain CART")
        contrasts[CART] = contrasts[CART].changed(returns=mean_interval(played.returns - by_cart.returns))
    return Comparison(results=(*comparison.results, *results), contrasts=(*comparison.contrasts, *contrasts.values()))
