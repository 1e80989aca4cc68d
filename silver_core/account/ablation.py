"""Ablations: deny the agent one thing at a time, and compare the effect with that of a placebo."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from silver_core.account.columns import numbers_tested
from silver_core.account.decisions import Decisions
from silver_core.account.interventions.changes import (
    PLAYER,
    Change,
    Objects,
    Occluded,
    Permuted,
    RemovedFromMemory,
    Unchanged,
    decisions_when_shown,
    moves_changed_by,
)
from silver_core.account.interventions.occlusion import Occluder
from silver_core.account.interventions.replayed_states import ReplayedState
from silver_core.account.records import UNSEEN, Ablations, Effect, PlaceboContrast
from silver_core.account.score_tests import ScoreTest, ScoreTester
from silver_core.account.trials import Trials
from silver_core.agents.agent import Agent
from silver_core.agents.forks import Fork
from silver_core.agents.workers import results_of, workers_for
from silver_core.concepts import Concepts, States
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard, Estimate
from silver_core.schema.progress import Progress
from silver_core.stats import mean_interval, ratio_interval

DECISIONS_ASKED = 480
ASKED_AT_ONCE = 16
FEWEST_PAINTED = 30
SHARED_PLACEBO = 2
"""An ablation this many times smaller than the largest one is scored against a second, smaller placebo."""
_UNSCORED = PlaceboContrast(effect=Estimate(mean=0), placebo=Estimate(mean=0), excess=Estimate(mean=0))


@dataclass(frozen=True)
class _Test:
    name: str
    kind: str
    change: Change
    placebo: Change | None = None
    """None for an agent that is given nothing that cannot matter. Its placebo is the unaltered episode."""
    reach: Literal["all", "near", "far"] = "all"


def rows_asked(run: Run, decisions: np.ndarray) -> np.ndarray:
    """A sample of the held-out `decisions`, the same number from each tested episode that has them."""
    rng, count = np.random.default_rng(run.record.settings.seed), Trials.of(run).episodes
    by_episode = [decisions[run.held_out.episode_of_row[decisions] == episode] for episode in range(count)]
    return np.sort(np.concatenate([rng.permutation(rows)[: DECISIONS_ASKED // count] for rows in by_episode]))


def _selections(concepts: Concepts, kind: str) -> list[tuple[str, Objects, Literal["all", "near", "far"]]]:
    every = Objects(concepts, kind)
    name = "its own figure" if kind == PLAYER else f"the {kind.removeprefix('the ')}"
    if kind not in concepts.near:
        return [(name, every, "all")]
    radius = concepts.near[kind]
    near, far = replace(every, within=radius), replace(every, beyond=radius)
    return [(name, every, "all"), (f"nearby {kind}", near, "near"), (f"distant {kind}", far, "far")]


def _object_tests(
    concepts: Concepts, occluder: Occluder | None, seen: Sequence[ReplayedState], card: AgentCard
) -> tuple[list[_Test], list[str]]:
    """A test for each kind of object that was seen, and the names of those that cannot be taken out of memory."""
    sources = [replayed.whereabouts for replayed in seen]
    examples = {sprite.kind: (ram, sprite) for ram in sources for sprite in concepts.sprites(ram)}
    # Objects that were found on the screen have no known place in a game's memory.
    removable = card.env.objects is None or card.policy == "rules"
    tests, untested = [], []
    for kind, (ram, sprite) in examples.items():
        for name, objects, reach in _selections(concepts, kind):
            if occluder:
                hidden = Occluded(occluder, objects, in_memory_too=card.has_rules_over_it)
                tests.append(_Test(name, kind, hidden, replace(hidden, placebo=True), reach))
            elif not removable or concepts.without(ram, [sprite]) is None:
                untested.append(name)
            else:
                tests.append(_Test(name, kind, RemovedFromMemory(objects), reach=reach))
    return tests, untested


def _number_tests(run: Run, agent: Agent, collected: Decisions) -> tuple[list[_Test], list[str]]:
    names, observations = run.card.env.observation_names, States.of(run.rollouts).observations
    columns = numbers_tested(agent, collected)
    tests = [_Test(names[column], names[column], Permuted(column, observations[:, column])) for column in columns]
    return tests, [name for column, name in enumerate(names) if column not in columns]


def _score_placebos(tests: Sequence[_Test], seen: Sequence[ReplayedState]) -> dict[str, Change]:
    """At most two placebos, since playing is costly. Each test gets the smaller one that covers its size."""
    sizes = {
        test.name: np.mean([test.change.pixels_changed(replayed) for replayed in seen[::4]])
        for test in tests
        if isinstance(test.change, Occluded)
    }
    placebos = {test.name: test.placebo for test in tests if test.placebo}
    ranked = sorted(placebos, key=lambda name: -sizes[name])
    small = [name for name in ranked if sizes[name] * SHARED_PLACEBO < sizes[ranked[0]]]
    return {name: placebos[(small if name in small else ranked)[0]] for name in ranked}


def _moves_contrast(changed: np.ndarray, placebo_changed: np.ndarray, unit: np.ndarray) -> PlaceboContrast:
    def share(values: np.ndarray, low: float = 0) -> Estimate:
        return ratio_interval(np.bincount(unit, values), np.bincount(unit), (low, 1))

    excess = changed.astype(int) - placebo_changed
    return PlaceboContrast(effect=share(changed), placebo=share(placebo_changed), excess=share(excess, -1))


def _changed_moves(
    run: Run,
    agent: Agent,
    concepts: Concepts,
    tests: Sequence[_Test],
    seen: Sequence[ReplayedState],
    progress: Progress,
) -> list[PlaceboContrast]:
    rows = np.array([replayed.row for replayed in seen])
    truth = States.of(run.held_out, rows)
    batches = [slice(start, start + ASKED_AT_ONCE) for start in range(0, len(seen), ASKED_AT_ONCE)]
    changes = [change for test in tests for change in (test.change, test.placebo)]
    tasks = [partial(moves_changed_by, changes, agent, concepts, truth[batch], seen[batch]) for batch in batches]
    report = partial(progress, "Asking the agent about altered moments")
    swayed = np.hstack(list(results_of(tasks, workers_for(agent), report))).reshape(len(tests), 2, len(seen))
    unit = Trials.of(run).units_of(rows)
    return [_moves_contrast(real, placebo, unit) for real, placebo in swayed]


def _unnoticed(agent: Agent, test: _Test, changed: PlaceboContrast, seen: Sequence[ReplayedState]) -> float | None:
    """`Effect.unnoticed`."""
    if test.kind != PLAYER or not isinstance(test.change, Occluded) or changed.effect.mean > 1 - UNSEEN:
        return None
    painted = [replayed for replayed in seen if replayed.draw.step and test.change.pixels_changed(replayed)]
    if len(painted) < FEWEST_PAINTED:
        return None

    def outputs(change: Change) -> np.ndarray:
        batches = (painted[start : start + ASKED_AT_ONCE] for start in range(0, len(painted), ASKED_AT_ONCE))
        decided = [decisions_when_shown(agent, [change.shown(replayed) for replayed in batch]) for batch in batches]
        return np.concatenate([decision.outputs for decisions in decided for decision in decisions])

    usual = outputs(Unchanged())
    # An agent that only names its move gives the same answer about much that it sees.
    if len(np.unique(usual, axis=0)) < len(usual) / 2:
        return None
    return float((outputs(test.change) == usual).all(axis=1).mean())


def _with_scores(
    effects: Sequence[Effect], tests: Sequence[_Test], seen: Sequence[ReplayedState], tester: ScoreTester
) -> list[Effect]:
    placebos, stake = _score_placebos(tests, seen), tester.trials.stake
    score_tests = [
        ScoreTest(test.change, placebos.get(test.name), stake if effect.moves.effect.mean else None)
        for test, effect in zip(tests, effects, strict=True)
    ]
    return [
        effect.changed(score=look.contrast, trials=len(look.altered), stake=look.stake)
        for effect, look in zip(effects, tester.settle(score_tests), strict=True)
    ]


def measure_ablations(
    run: Run,
    agent: Agent,
    collected: Decisions,
    occluder: Occluder | None,
    seen: Sequence[ReplayedState],
    progress: Progress,
    scored: bool = True,
    forks: Mapping[int, Fork] | None = None,
) -> Ablations:
    """Ablate each kind of object by occlusion or removal, or each number of the observation by permutation.

    Args:
        run: Its held-out episodes give the seeds and the unaltered returns.
        agent: The run's agent.
        collected: The agent's decisions in the episodes that were collected.
        occluder: Needed for an agent that reads pixels, and None for any other.
        seen: The moments of `rows_asked`.
        progress: Told of each stage.
        scored: Whether to play episodes too. If not, `games` is 0, and the returns are untested.
        forks: Those of `Trials.rows_forked`, by row. Only scores need them.
    """
    concepts = collected.concepts
    if not run.card.env.pixels:
        how, (tests, untested) = "borrowed", _number_tests(run, agent, collected)
    else:
        how = "painted" if occluder else "forgotten"
        tests, untested = _object_tests(concepts, occluder, seen, run.card)
    moves = _changed_moves(run, agent, concepts, tests, seen, progress)
    effects = [
        Effect(
            name=test.name,
            kind=test.kind,
            reach=test.reach,
            moves=changed,
            score=_UNSCORED,
            unnoticed=_unnoticed(agent, test, changed, seen),
        )
        for test, changed in zip(tests, moves, strict=True)
    ]
    found = Ablations(how=how, games=0, returns=mean_interval(run.held_out.returns), effects=effects, untested=untested)
    if not scored:
        return found
    trials = Trials.of(run)
    tester = ScoreTester(agent, run.record.settings.protocol, trials, forks or {}, progress)
    return found.changed(
        games=trials.episodes,
        stretch=trials.stretch,
        returns=mean_interval(trials.unaltered),
        effects=_with_scores(effects, tests, seen, tester),
    )
