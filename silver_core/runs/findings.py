"""What a run's figures say, in sentences that are as plain about weak results as about good ones."""

from collections.abc import Sequence

import numpy as np

from silver_core.concepts.games import GAMES
from silver_core.phrasing import capitalised, listed, percent
from silver_core.runs.fidelity import about_measures, measured
from silver_core.runs.predictability import sampling_note
from silver_core.runs.records import (
    CART,
    GEOMETRIC,
    MAJORITY,
    METHOD,
    RANDOM,
    REFINED,
    BaselineComparison,
    BaselineContrast,
    FeatureCard,
    PolicyResult,
)
from silver_core.runs.run import Run
from silver_core.runs.staleness import staleness_warnings
from silver_core.schema.cards import Estimate
from silver_core.schema.settings import PlayProtocol
from silver_core.stats import direction

ENCODER_CAVEAT = (
    "A surrogate over the agent's features replaces only what comes after them. It cannot play without the encoder "
    "that computes them from the pixels."
)
PLANES_CAVEAT = (
    "A plane through ten boundary states often fails, so pairwise is the best, on validation episodes, of that plane "
    "and its variants: through more states, and with each feature regressed in turn."
)
TUNING_CAVEAT = (
    "Where those planes played worse than the agent, small moves of them were tried on further validation episodes, "
    "and kept if they raised the return at no cost in fidelity. The published method has no such step."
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


def points(run: Run, value: float | Estimate, sign: str = "") -> str:
    """A score, or with `sign` "+" a change in one, to as many places as the run's scores have."""
    style = f"{sign}z{return_style(run.record.agent)}"
    return (value.text(style) if isinstance(value, Estimate) else format(value, style)).replace("-", "−")


def agreement(result: PolicyResult) -> str:
    """What a surrogate does, such as "agrees with the agent in 60% of new states (55% after a detour)"."""
    fidelity = result.reported_fidelity
    assert fidelity is not None
    verb = "makes the agent's move at" if result.decision_fidelity else "agrees with the agent in"
    return f"{'matches the agent’s controls with' if fidelity.is_r2 else verb} {fidelity.words(result.counted)}"


def returns_beside(result: PolicyResult, agent: PolicyResult) -> tuple[float, str]:
    """The agent's mean return on the seeds that a surrogate played, and words that say so if those were fewer."""
    if not (result.first_episodes and result.return_difference):
        return agent.returns.mean, ""
    return result.returns.mean - result.return_difference.mean, f" in the first {result.first_episodes} episodes"


def performance(name: str, result: PolicyResult, agent: PolicyResult) -> str:
    assert result.return_difference is not None
    style, difference = return_style(agent), result.return_difference
    verdict = {-1: "clearly less", 0: "no clear difference", 1: "clearly more"}[direction(difference)]
    if difference.low is None:
        verdict = "one episode cannot tell them apart"
    agents, where = returns_beside(result, agent)
    return (
        f"{name} {agreement(result)}, and scores "
        f"{result.returns.mean:{style}} against the agent's {agents:z{style}}{where}: {verdict}."
    )


def _relation(difference: Estimate) -> str:
    return {-1: "worse than", 0: "not clearly different from", 1: "better than"}[direction(difference)]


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


def _subject(model: str) -> str:
    """It names the run's own model, since an explained run has SILVER's models over concepts too."""
    return f"the fidelity of {model}" if model == REFINED else f"the fidelity of SILVER's {model} model over features"


def _with_cluster_labels(comparison: BaselineComparison, model: str) -> str:
    """The stored contrasts start from the agent's labels, which such a run's own models did not use."""
    fidelity = {(result.source, result.model): result.fidelity for result in comparison.results}
    own = fidelity[GEOMETRIC, model]
    constant = next(estimate.mean for (source, _), estimate in fidelity.items() if source == MAJORITY)
    guided = next(c for c in comparison.contrasts if (c.model, c.baseline) == (model, GEOMETRIC))
    differences = {MAJORITY: _shifted(own, -constant), METHOD: _shifted(guided.fidelity, 0, -1)}
    sentence = f"With this run's cluster labels, {_subject(model)} is {_grouped(differences)}."
    if guided.returns:
        sentence += f" Its return is {_grouped({METHOD: _shifted(guided.returns, 0, -1)})}."
    return sentence


def _bargain(contrast: BaselineContrast) -> str:
    """The return that a refined tree gained or lost, where it is less faithful than CART."""
    if contrast.baseline != CART or contrast.returns is None:
        return ""
    return (
        f"It gives up {-contrast.fidelity.mean:.1%} of agreement against CART, for a difference in return of "
        f"{contrast.returns.text('+,.1f')}."
    )


def verdicts(run: Run) -> list[str]:
    """One sentence a model, on all held-out states. Better and worse mean that a 95% interval excludes zero."""
    contrasts, sentences = run.record.comparison.contrasts, []
    for model in dict.fromkeys(contrast.model for contrast in contrasts):
        if model != REFINED and run.record.settings.boundary.labels == "geometric":
            sentences.append(_with_cluster_labels(run.record.comparison, model))
            continue
        own = [contrast for contrast in contrasts if contrast.model == model]
        sentence = f"{capitalised(_subject(model))} is {_grouped({c.baseline: c.fidelity for c in own})}."
        if returns := {c.baseline: c.returns for c in own if c.returns}:
            sentence += f" Its return is {_grouped(returns)}."
        sentences.append(" ".join([sentence, *filter(None, map(_bargain, own))]))
    return sentences


def novelty(run: Run) -> str:
    """Episodes that share an opening share states, which a surrogate may simply have learned by heart."""
    refined, episodes = run.record.surrogates.get(REFINED), run.held_out
    new = ~np.isin(episodes.fingerprints, run.rollouts.fingerprints)
    share = refined.fair.new_count / refined.fair.held_out_count if refined and refined.fair else float(new.mean())
    if share in (0, 1):
        return f"{'No' if share else 'Every'} held-out state also occurs in the collected episodes."
    repeated = f"{capitalised(percent(1 - share))} of held-out states also occur in the collected episodes."
    if refined is None or refined.fair or refined.of_controls:
        return repeated
    right = episodes.agreement(run.surrogate(REFINED).predict(episodes.features))[new].mean()
    return f"{repeated} Of the remaining {new.sum():,}, {REFINED} agrees with the agent in {percent(right)}."


def about_fidelity(runs: Sequence[Run]) -> str:
    """How to read these runs' fidelities, for a note beside their table or plot."""
    results = [result for run in runs for result in run.results.values()]
    notes = [about_measures(measured(filter(None, (result.reported_fidelity for result in results))), "states")]
    if any(result.decision_fidelity for result in results):
        notes.append(
            "A model over concepts is judged by its move at decisions, and any other by its action in every state, "
            "so the two kinds cannot be compared directly."
        )
    notes += filter(None, map(sampling_note, runs))
    if lacking := [f"“{run.name}”" for run in runs if any(result.fair is None for result in run.results.values())]:
        notes.append(f"Some models in {listed(lacking)} were stored with the figure for all held-out states alone.")
    return " ".join(notes)


def _continuous_caveat(run: Run) -> str:
    env = run.card.env
    return (
        "The actions are continuous, so the fidelity of a model that sets the controls is R², and the commonest action "
        "is taken to be the mean one. Wherever actions are counted or compared, they are five ranges of the control "
        f"“{env.action_names[env.focus]}”."
    )


def agent_notes(run: Run) -> list[str]:
    """The notes on the agent's card, which was written before the run and knows only the default protocol."""
    sticky = run.record.settings.protocol.sticky
    notes = [note.replace(" Runs use ", " By default, runs use ") for note in run.card.notes]
    if run.card.env.standard_atari and sticky != PlayProtocol().sticky:
        notes.append(f"This run was played with sticky actions at {sticky:g}.")
    return notes


def warnings(run: Run) -> list[str]:
    return [*staleness_warnings(run), *run.record.warnings]


def _features_are_concepts(run: Run) -> bool:
    env = run.card.env
    return env.rom in GAMES and set(run.card.feature_names) >= set(GAMES[env.rom].names)


def caveats(run: Run) -> list[str]:
    through = "pairwise" in run.record.surrogates and run.record.settings.boundary.planes == "through"
    applies = {
        _continuous_caveat(run): run.card.env.continuous,
        ENCODER_CAVEAT: run.distilled and run.card.reads == "pixels" and not _features_are_concepts(run),
        PLANES_CAVEAT: through,
        TUNING_CAVEAT: through and bool(run.record.settings.boundary.tuning),
    }
    return [*(caveat for caveat in applies if applies[caveat]), *agent_notes(run)]


def _fewer_seeds(run: Run) -> str:
    by_count: dict[int, list[str]] = {}
    for name, result in run.results.items():
        if result.first_episodes:
            by_count.setdefault(result.first_episodes, []).append(name)
    return "".join(f"; {listed(names)} from only the first {count}" for count, names in by_count.items())


def extent(run: Run) -> str:
    record = run.record
    counts = [f"{record.n_games} episodes", f"{record.live_features} live features"]
    counts += [f"{record.boundary_points} boundary points"] * run.distilled
    return (
        f"{run.card.name} on {run.card.env.title}: "
        f"{record.n_states:,} states ({record.distinct_states:,} distinct) from {listed(counts)}. "
        f"Every policy played from the same {record.settings.episodes} other seeds{_fewer_seeds(run)}."
    )


def attribution(run: Run) -> str:
    run.check_distilled()
    settings, error = run.record.settings.shapley, run.record.shapley_error
    target = f"the probability of {settings.action or 'the action taken'} (Eq. 3)"
    if settings.target == "index":
        target = "each control" if run.card.env.continuous else "the index of the action taken (Eq. 2)"
    precision = (
        "sampled"
        if error is None
        else f"sampled, with a state's largest standard error {error:.2g} on average"
        if error
        else "exact"
    )
    return (
        f"{settings.method.capitalize()} values ({precision}) of "
        f"{target}, for "
        f"{len(run.attributions.rows):,} states. Their sum misses the state's own output by "
        f"{run.record.shapley_gap:.2f} on average. "
        f"{capitalised(percent(run.record.cluster_purity or 0))} of states take their cluster's commonest action."
    )


def meaning(name: str, card: FeatureCard) -> str:
    if not card.live:
        return f"{name} never changes."
    if card.variable is None:
        return f"{name} could not be scored: that needs known concepts and at least four episodes."
    figures = f"R² {card.score:.2f} on held-out episodes, against {card.baseline:z.2f} with episodes permuted"
    if card.tracks:
        return f"{name} tracks “{card.variable}”{', weakly' * ((card.score or 0) < 0.25)} ({figures})."
    return f"{name} tracks none of the known concepts (the best, “{card.variable}”, has {figures})."
