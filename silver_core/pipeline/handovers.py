"""The moments of the take-over task, found in episodes that participants do not study, and kept with the run."""

from functools import partial
from itertools import zip_longest

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.play import episode_seeds, play_requests
from silver_core.agents.requests import EpisodeRequest
from silver_core.concepts import States
from silver_core.diagnosis.clips import LEAD_IN, UNRESCUED_LEAD
from silver_core.diagnosis.failures import concepts_or_moves, default_kinds, definition_of, find_failures
from silver_core.diagnosis.handovers import Handover, HandoverSearch
from silver_core.diagnosis.outcomes import RERUNS, horizon_of
from silver_core.diagnosis.pushes import pushing
from silver_core.diagnosis.records import EXAMINED, diagnosis_of
from silver_core.diagnosis.subject import Subject
from silver_core.errors import SilverError
from silver_core.explanations.failure_clips import shown_states
from silver_core.files.documents import Document
from silver_core.files.frozen import digest
from silver_core.pipeline.resuming import resume, with_endings
from silver_core.runs.moments import example_episodes
from silver_core.runs.records import CONCEPT_TREE, REFINED
from silver_core.runs.run import Run
from silver_core.runs.stages import code_of
from silver_core.schema.arrays import Rollouts
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import episodes_within
from silver_core.surrogates import Surrogate

RECORD, EPISODES = "handovers.json", "handover-episodes.npz"
SLOW_BUDGET, QUICK_BUDGET = 24_000, 100_000
"""About how many steps are searched. Where steps are quick, only an agent that has to be pushed needs them all."""
MOST_EPISODES = 100
"""In one round of new episodes. Where steps are quick, every round has as many."""
SLOW_STEPS, QUICK_STEPS = 1_200, 400
"""Where each new episode is stopped."""
OFTEN = 0.5
"""An agent with fewer failures an episode is thrown off course now and then, or no fallback could do better."""


class Handovers(Document):
    key: str
    """A digest of the code and the fallbacks that were tried, and of the states that were kept out."""
    fallback: str
    """The name of one of the run's surrogates."""
    failure: str
    """The name of the commonest kind."""
    definition: str
    horizon: int
    reruns: int
    pushed: bool
    """Whether random moves were held now and then in the episodes."""
    moments: tuple[Handover, ...]


def _fallbacks(run: Run) -> dict[str, Surrogate]:
    """Where steps are slow, only the trees that play best are tried."""
    surrogates = run.surrogates
    return {name: surrogates[name] for name in surrogates if name in (CONCEPT_TREE, REFINED) or not run.card.env.pixels}


def _stored(run: Run) -> list[Rollouts]:
    """The run's own episodes that no example comes from, up to the budget: held-out and collected ones in turn."""
    held_out = map(run.held_out.episode, range(len(example_episodes(run)), len(run.held_out.lengths)))
    collected = map(run.rollouts.episode, range(len(run.rollouts.lengths)))
    kept: list[Rollouts] = []
    for episode in (one for pair in zip_longest(held_out, collected) for one in pair if one):
        if sum(map(len, kept)) >= SLOW_BUDGET:
            break
        kept.append(episode)
    return kept


def _episodes(run: Run, agent: Agent, pushed: bool, progress: Progress) -> Rollouts:
    """Where steps are slow, new episodes only make up what the run lacks."""
    env, settings = run.card.env, run.record.settings
    budget, steps = (SLOW_BUDGET, SLOW_STEPS) if env.pixels else (QUICK_BUDGET, QUICK_STEPS)
    played = _stored(run) if env.pixels and env.independent and not pushed else []
    override, length = partial(pushing, env, steps) if pushed else None, min(run.held_out.lengths.mean(), steps)
    while (lacking := budget - sum(map(len, played))) > 0:
        count = episodes_within(lacking, length, 2, MOST_EPISODES) if env.pixels else MOST_EPISODES
        seeds = episode_seeds(settings.seed, "handovers", len(played) + count)[len(played) :]
        requests = [EpisodeRequest(None, seed, override=override, most_steps=steps) for seed in seeds]
        played += play_requests(agent, requests, settings.protocol, partial(progress, "Playing new episodes"))
        if not (env.independent and (env.pixels or pushed)):  # failures are plenty, or a later round would not replay
            break
    return Rollouts.join(played)


def _studied(run: Run) -> list[States]:
    """The states of every clip that shows a failure: those of `failure-clips`, and those of a diagnosis."""
    if (diagnosis := diagnosis_of(run)) is None:
        return [shown_states(run)]
    examined, rows = Rollouts.load(run.extra(EXAMINED)), list[int]()
    for failure in (diagnosis.failures.failures[group.example] for group in diagnosis.failures.groups):
        before = LEAD_IN + (failure.rescue.lead if failure.rescue else UNRESCUED_LEAD)
        rows += (
            examined.offsets[failure.episode] + np.arange(max(failure.step - before, 0), failure.step + 1)
        ).tolist()
    return [shown_states(run), *([States.of(examined, rows)] if rows else [])]


def handovers(run: Run, progress: Progress = no_progress) -> tuple[Handovers, Rollouts]:
    """Find moments at which the agent and a fallback clearly differ in how often they fail, half each way.

    Args:
        run: It needs a surrogate. The fallback is whichever of its surrogates gives the most such moments.
        progress: Told of each stage.

    Returns:
        What was found, which may be no moment at all, and the episodes that the moments' rows refer to.

    Raises:
        SilverError: If the run has no surrogate.
        ReplayError: If the environment cannot be forked.
    """
    fallbacks = _fallbacks(run)
    if not fallbacks:
        raise SilverError(f"Taking over needs a surrogate as the fallback. To fit some, run: silver explain {run.name}")
    diagnosis = diagnosis_of(run)
    key = digest(
        *fallbacks.values(), diagnosis and diagnosis.failures, code_of("agents", "concepts", "diagnosis", "pipeline")
    )
    if (found := run.optional(Handovers, RECORD)) and found.key == key:
        return found, Rollouts.load(run.extra(EPISODES))
    run, agent = with_endings(run, progress), resume(run, progress).agent
    env, settings, concepts = run.card.env, run.record.settings, concepts_or_moves(run.card)
    kinds = default_kinds(env, run.held_out)
    pushed = len(find_failures(kinds, concepts, run.held_out)) < OFTEN * len(run.held_out.lengths)
    played = _episodes(run, agent, pushed, progress)
    subject = Subject(agent, settings.protocol, concepts, played, progress)
    fallback, moments = HandoverSearch(subject, kinds, pushed, _studied(run), fallbacks).best()
    found = Handovers(
        key=key,
        fallback=fallback,
        failure=max(kinds, key=lambda kind: kind.happens(played).sum()).name,
        definition=definition_of(kinds),
        horizon=horizon_of(env),
        reruns=RERUNS,
        pushed=pushed,
        moments=moments,
    )
    run.extra(RECORD).unlink(missing_ok=True)
    played.save(run.extra(EPISODES))
    found.save(run.extra(RECORD))
    return found, played
