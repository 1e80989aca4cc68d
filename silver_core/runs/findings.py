"""What a run's figures say, in sentences that are as plain about weak results as about good ones."""

import numpy as np

from silver_core.runs.records import (
    CART,
    GEOMETRIC,
    MAJORITY,
    METHOD,
    RANDOM,
    REFINED,
    Comparison,
    Contrast,
    FeatureCard,
    PolicyResult,
)
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate
from silver_core.stats import direction

ENCODER_CAVEAT = (
    "These surrogates replace only the agent's last layer. They read features that its convolutional encoder "
    "computes, and cannot play without it."
)
PLANES_CAVEAT = (
    "A plane through ten boundary states often fails, so pairwise is the best, on validation games, of that plane and "
    "its variants: through more states, and with each feature regressed in turn."
)
_BASELINES = {
    MAJORITY: "always taking the commonest action",
    CART: "a plain CART tree of the same size",
    RANDOM: "the same model fitted to as many random states",
    GEOMETRIC: "geometric labels",
    METHOD: "the same model with the agent's labels",
}


def return_style(result: PolicyResult) -> str:
    return ",.0f" if abs(result.returns.mean) >= 100 else ",.1f"


def _likeness(fidelity: float, states: str, in_numbers: bool) -> str:
    if in_numbers:
        return f"matches the agent's controls with an R² of {fidelity:.2f} on {states}"
    return f"agrees with the agent in {fidelity:.0%} of {states}"


def performance(name: str, result: PolicyResult, agent: PolicyResult) -> str:
    assert result.fidelity is not None and result.return_difference is not None
    style, difference = return_style(agent), result.return_difference
    verdict = {-1: "clearly less", 0: "no clear difference", 1: "clearly more"}[direction(difference)]
    if difference.low is None:
        verdict = "one game cannot tell them apart"
    agreement = _likeness(result.fidelity.mean, "held-out states", result.of_controls)
    if result.decision_fidelity:
        agreement = f"makes the agent's move at {result.decision_fidelity.mean:.0%} of held-out decisions"
    return (
        f"{name} {agreement}, and scores "
        f"{result.returns.mean:{style}} against the agent's {agent.returns.mean:{style}}: {verdict}."
    )


def _relation(difference: Estimate) -> str:
    return {-1: "worse than", 0: "no better than", 1: "better than"}[direction(difference)]


def _grouped(differences: dict[str, Estimate]) -> str:
    groups: dict[str, list[str]] = {}
    for baseline, difference in differences.items():
        groups.setdefault(_relation(difference), []).append(_BASELINES[baseline])
    return "; ".join(f"{relation} {' or '.join(names)}" for relation, names in sorted(groups.items(), reverse=True))


def _shifted(estimate: Estimate, by: float, sign: int = 1) -> Estimate:
    if estimate.low is None or estimate.high is None:
        return Estimate(mean=sign * estimate.mean + by)
    low, high = sorted((sign * estimate.low + by, sign * estimate.high + by))
    return Estimate(mean=sign * estimate.mean + by, low=low, high=high)


def _with_cluster_labels(comparison: Comparison, model: str) -> str:
    """The stored contrasts start from the agent's labels, which such a run's own models did not use."""
    fidelity = {(result.source, result.model): result.fidelity for result in comparison.results}
    own = fidelity[GEOMETRIC, model]
    constant = next(estimate.mean for (source, _), estimate in fidelity.items() if source == MAJORITY)
    guided = next(c for c in comparison.contrasts if (c.model, c.baseline) == (model, GEOMETRIC))
    differences = {MAJORITY: _shifted(own, -constant), METHOD: _shifted(guided.fidelity, 0, -1)}
    sentence = f"With this run's cluster labels, the {model} model's fidelity is {_grouped(differences)}."
    if guided.returns:
        sentence += f" Its return is {_grouped({METHOD: _shifted(guided.returns, 0, -1)})}."
    return sentence


def _bargain(contrast: Contrast) -> str:
    """What a refined tree got for being less faithful than CART."""
    if contrast.baseline != CART or contrast.returns is None:
        return ""
    return (
        f"It gives up {-contrast.fidelity.mean:.1%} of agreement against CART, for a difference in return of "
        f"{contrast.returns.text('+,.1f')}."
    )


def verdicts(run: Run) -> list[str]:
    """One sentence a model. Better and worse mean that the 95% interval of the difference excludes zero."""
    contrasts, sentences = run.record.comparison.contrasts, []
    for model in dict.fromkeys(contrast.model for contrast in contrasts):
        if model != REFINED and run.record.settings.boundary.labels == "geometric":
            sentences.append(_with_cluster_labels(run.record.comparison, model))
            continue
        own = [contrast for contrast in contrasts if contrast.model == model]
        subject = "The refined tree's" if model == REFINED else f"The SILVER {model} model's"
        sentence = f"{subject} fidelity is {_grouped({c.baseline: c.fidelity for c in own})}."
        if returns := {c.baseline: c.returns for c in own if c.returns}:
            sentence += f" Its return is {_grouped(returns)}."
        sentences.append(" ".join([sentence, *filter(None, map(_bargain, own))]))
    return sentences


def novelty(run: Run) -> str:
    """Games that share an opening share states, which a surrogate may simply have learned by heart."""
    games = run.held_out
    new = ~np.isin(games.fingerprints, run.rollouts.fingerprints)
    if new.mean() > 0.95:
        return "Nearly all held-out states are new to the surrogates."
    repeated = f"{1 - new.mean():.0%} of held-out states also occur in the collected games."
    if not new.any():
        return repeated
    fidelity = games.agreement(run.surrogate(REFINED).predict(games.features))[new].mean()
    return f"{repeated} {REFINED} {_likeness(fidelity, 'the others', run.card.env.continuous)}."


def _continuous_caveat(run: Run) -> str:
    env = run.card.env
    return (
        "The actions are continuous, so fidelity is R², and the commonest action is taken to be the mean one. Wherever "
        f"actions are counted or compared, they are five ranges of the control “{env.action_names[env.focus]}”."
    )


def caveats(run: Run) -> list[str]:
    applies = {
        _continuous_caveat(run): run.card.env.continuous,
        ENCODER_CAVEAT: run.card.reads == "pixels",
        PLANES_CAVEAT: "pairwise" in run.record.surrogates and run.record.settings.boundary.planes == "through",
    }
    return [*(caveat for caveat in applies if applies[caveat]), *run.card.notes]


def extent(run: Run) -> str:
    record = run.record
    return (
        f"{run.card.name} on {run.card.env.title}: "
        f"{record.n_states:,} states ({record.distinct_states:,} distinct) from "
        f"{record.n_games} games, {record.live_features} live features and {record.boundary_points} boundary points. "
        f"Every policy played the same {record.settings.episodes} other games."
    )


def attribution(run: Run) -> str:
    settings, error = run.record.settings.shapley, run.record.shapley_error
    target = f"the probability of {settings.action or 'the action taken'} (Eq. 3)"
    if settings.target == "index":
        target = "each control" if run.card.env.continuous else "the index of the action taken (Eq. 2)"
    precision = (
        "sampled" if error is None else f"sampled, with a standard error up to {error:.2g}" if error else "exact"
    )
    return (
        f"{settings.method.capitalize()} values ({precision}) of "
        f"{target}, for "
        f"{len(run.attributions.rows):,} states. Their sum misses the state's own output by "
        f"{run.record.shapley_gap:.2f} on average. "
        f"{run.record.cluster_purity:.0%} of states take their cluster's commonest action."
    )


def meaning(name: str, card: FeatureCard) -> str:
    if not card.live:
        return f"{name} never changes."
    if card.variable is None:
        return f"{name} could not be scored: that needs known game variables and at least four games."
    figures = f"R² {card.score:.2f} on held-out games, against {card.baseline:z.2f} with games shuffled"
    if card.tracks:
        return f"{name} tracks “{card.variable}”{', weakly' * ((card.score or 0) < 0.25)} ({figures})."
    return f"{name} tracks none of the known variables (the best, “{card.variable}”, has {figures})."
