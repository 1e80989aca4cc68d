"""What a run's figures say, in sentences that are as plain about weak results as about good ones."""

from silver_core.cards import Estimate
from silver_core.records import CART, MAJORITY, REFINED, PolicyResult
from silver_core.runs import Run
from silver_core.stats import direction

ENCODER_CAVEAT = (
    "These surrogates replace only the agent's last layer. They read features that its convolutional encoder "
    "computes, and cannot play without it."
)
_BASELINES = {
    MAJORITY: "always taking the commonest action",
    CART: "a plain CART tree of the same size",
    "Random states": "the same model fitted to as many random states",
    "Geometric labels": "geometric labels",
}


def return_style(result: PolicyResult) -> str:
    return ",.0f" if abs(result.returns.mean) >= 100 else ",.1f"


def performance(name: str, result: PolicyResult, agent: PolicyResult) -> str:
    assert result.fidelity is not None and result.return_difference is not None
    style, difference = return_style(agent), result.return_difference
    verdict = {-1: "clearly less", 0: "no clear difference", 1: "clearly more"}[direction(difference)]
    if difference.low is None:
        verdict = "one game cannot tell them apart"
    return (
        f"{name} agrees with the agent in {result.fidelity.mean:.0%} of held-out states, and scores "
        f"{result.returns.mean:{style}} against the agent's {agent.returns.mean:{style}}: {verdict}."
    )


def _relation(difference: Estimate) -> str:
    return {-1: "worse than", 0: "no better than", 1: "better than"}[direction(difference)]


def _grouped(differences: dict[str, Estimate]) -> str:
    groups: dict[str, list[str]] = {}
    for baseline, difference in differences.items():
        groups.setdefault(_relation(difference), []).append(_BASELINES[baseline])
    return "; ".join(f"{relation} {' or '.join(names)}" for relation, names in sorted(groups.items(), reverse=True))


def verdicts(run: Run) -> list[str]:
    """One sentence a model. Better and worse mean that the 95% interval of the difference excludes zero."""
    contrasts, sentences = run.record.comparison.contrasts, []
    for model in dict.fromkeys(contrast.model for contrast in contrasts):
        own = [contrast for contrast in contrasts if contrast.model == model]
        subject = "The refined tree's" if model == REFINED else f"The SILVER {model} model's"
        sentence = f"{subject} fidelity is {_grouped({c.baseline: c.fidelity for c in own})}."
        if returns := {c.baseline: c.returns for c in own if c.returns}:
            sentence += f" Its return is {_grouped(returns)}."
        sentences.append(sentence)
    return sentences


def caveats(run: Run) -> list[str]:
    return [*([ENCODER_CAVEAT] if run.card.env.pixels else []), *run.card.notes]
