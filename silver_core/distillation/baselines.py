"""The method beside the obvious alternatives, each repeated over seeds."""

import numpy as np

from silver_core.agents.play import episode_seeds
from silver_core.distill.planes import fit_pairwise
from silver_core.distillation.fidelity import EvaluationStates, agreement_per_episode, fidelity_range
from silver_core.distillation.steps import Steps
from silver_core.runs.records import (
    CART,
    GEOMETRIC,
    MAJORITY,
    METHOD,
    RANDOM,
    REFINED,
    BaselineComparison,
    BaselineContrast,
    BaselineResult,
)
from silver_core.schema.arrays import Attributions, Evaluation, Rollouts
from silver_core.schema.cards import Estimate
from silver_core.schema.return_ranges import return_range
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Surrogate, Tree

Key = tuple[str, str]
CONSTANT: Key = (MAJORITY, "constant")


def _contenders(steps: Steps, rollouts: Rollouts, attributions: Attributions, seed: int) -> dict[Key, Surrogate]:
    family = steps.family()
    targets = family.targets(rollouts)
    boundary = steps.boundary(rollouts, attributions, seed)
    drawn = np.random.default_rng(seed).permutation(len(rollouts))[: len(boundary.rows)]
    training_sets = {METHOD: (boundary.rows, targets[boundary.rows]), RANDOM: (drawn, targets[drawn])}
    if not steps.agent.card.env.continuous:
        training_sets[GEOMETRIC] = boundary.rows, boundary.geometric_labels
    contenders = {
        (source, model): surrogate
        for source, (rows, labels) in training_sets.items()
        for model, surrogate in family.simple(rollouts.features[rows], labels).items()
    }
    if GEOMETRIC in training_sets and steps.settings.boundary.planes == "between":
        contenders[GEOMETRIC, "pairwise"] = fit_pairwise(rollouts.features, attributions, boundary, family.labels)
    return contenders | {CONSTANT: family.constant(rollouts)}


def _difference_range(steps: Steps) -> tuple[float, float]:
    lowest, highest = fidelity_range(steps.agent.card.env)
    return lowest - highest, highest - lowest


def _fair_over_seeds(states: EvaluationStates, models: list[Surrogate]) -> dict[str, Estimate]:
    """The fair fidelities of one way to fit a model, as fields of a `BaselineResult`."""
    found = [states.fair_fidelity(model) for model in models]
    by_field = {"fidelity_new": [own.new for own in found], "fidelity_off_route": [own.off_route for own in found]}
    return {
        name: mean_interval([estimate.mean for estimate in estimates if estimate], fidelity_range(states.env))
        for name, estimates in by_field.items()
        if all(estimates)
    }


def compare(steps: Steps, attributions: Attributions, states: EvaluationStates) -> BaselineComparison:
    """Set SILVER's models against the majority action, random states and geometric labels, over several seeds.

    A seed changes the clustering and the random draw. The collected episodes and the Shapley values stay the same.

    Args:
        steps: The agent and the run's settings.
        attributions: The Shapley values of the collected states.
        states: Those that the models are fitted to and judged on.

    Returns:
        Each contender's figures, and SILVER's paired difference from each baseline.
    """
    rollouts, held_out = states.collected, states.held_out
    settings, by_seed = steps.settings, []
    for repeat in range(settings.baseline_seeds):
        steps.progress("Fitting the baselines", repeat / settings.baseline_seeds)
        by_seed.append(_contenders(steps, rollouts, attributions, settings.seed + repeat))
    keys = list(by_seed[0])
    fidelity = {
        key: np.array([agreement_per_episode(fitted[key], held_out).sum() / len(held_out) for fitted in by_seed])
        for key in keys
    }
    returns = {}
    if settings.baseline_games:
        seeds = np.reshape(
            episode_seeds(settings.seed, "baseline", len(by_seed) * settings.baseline_games), (len(by_seed), -1)
        )
        entries = [(fitted[key], own.tolist()) for key in keys for fitted, own in zip(by_seed, seeds, strict=True)]
        means = [played.returns.mean() for played in steps.evaluate(entries, "Playing the baselines")]
        returns = dict(zip(keys, np.reshape(means, (len(keys), -1)), strict=True))
    results = [
        BaselineResult(
            source=key[0],
            model=key[1],
            fidelity=mean_interval(fidelity[key], fidelity_range(steps.agent.card.env)),
            returns=mean_interval(returns[key], return_range(steps.agent.card.env, returns[key])) if returns else None,
            **_fair_over_seeds(states, [fitted[key] for fitted in by_seed]),
        )
        for key in keys
    ]
    contrasts = [
        BaselineContrast(
            model=model,
            baseline=rival[0],
            fidelity=mean_interval(fidelity[METHOD, model] - fidelity[rival], _difference_range(steps)),
            returns=mean_interval(returns[METHOD, model] - returns[rival]) if returns else None,
        )
        for source, model in keys
        for rival in (CONSTANT, (RANDOM, model), (GEOMETRIC, model))
        if source == METHOD and rival in keys
    ]
    return BaselineComparison(results=results, contrasts=contrasts)


def with_refined(
    comparison: BaselineComparison, steps: Steps, states: EvaluationStates, tree: Tree, played: Evaluation
) -> BaselineComparison:
    """Add the refined tree and plain CART. Each is fitted once, so intervals are across episodes, not seeds."""
    rollouts, held_out, family = states.collected, states.held_out, steps.family()
    cart = family.cart(steps.sample(rollouts), tree.size)
    own, rivals = agreement_per_episode(tree, held_out), {MAJORITY: family.constant(rollouts), CART: cart}
    possible = fidelity_range(steps.agent.card.env)
    agreed = {name: agreement_per_episode(rival, held_out) for name, rival in rivals.items()}
    results = []
    for source, model, counts in ((METHOD, tree, own), (CART, cart, agreed[CART])):
        fair = states.fair_fidelity(model)
        results.append(
            BaselineResult(
                source=source,
                model=REFINED,
                fidelity=ratio_interval(counts, held_out.lengths, possible),
                fidelity_new=fair.new,
                fidelity_off_route=fair.off_route,
            )
        )
    contrasts = {
        name: BaselineContrast(
            model=REFINED,
            baseline=name,
            fidelity=ratio_interval(own - counts, held_out.lengths, _difference_range(steps)),
        )
        for name, counts in agreed.items()
    }
    if contrasts[CART].fidelity.mean < 0:
        # A reader should see what the lost fidelity bought.
        (by_cart,) = steps.evaluate([(cart, steps.evaluation_seeds())], "Evaluating plain CART")
        contrasts[CART] = contrasts[CART].changed(returns=mean_interval(played.returns - by_cart.returns))
    return BaselineComparison(
        results=(*comparison.results, *results), contrasts=(*comparison.contrasts, *contrasts.values())
    )
