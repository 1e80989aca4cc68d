"""The episodes that a concept tree learns from beside the collected ones. They stay with the run."""

from functools import partial

import numpy as np

from silver_core.account.decisions import concepts_of
from silver_core.account.records import CONCEPT_DETOURS, CONCEPT_EPISODES
from silver_core.agents.detours import detours_to_learn_from
from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.agents.play import episode_seeds, play
from silver_core.concepts import States
from silver_core.distillation.steps import CHEAP_EPISODES, Steps
from silver_core.runs.run import Run
from silver_core.schema.arrays import Rollouts
from silver_core.schema.settings import episodes_within

ENOUGH_DECISIONS = 30_000
STEPS_PER_EPISODE = 900
"""The refining settings count episodes. Longer episodes than this are played fewer times."""
EXTRA_EPISODES = 2
"""As a multiple of the run's fewest episodes."""
FEWEST_FURTHER = 2
"""One to learn from, and one for validation."""
MOST_DETOUR_DECISIONS = 10_000
MOST_DETOURS = 5
"""As a multiple of the run's collected episodes."""


def episodes_worth(episodes: int, run: Run) -> int:
    """So many episodes of an ordinary length, or fewer long ones."""
    env = run.card.env
    most = episodes if env.atari else episodes * CHEAP_EPISODES
    if not env.pixels:
        return most
    return int(np.clip(round(episodes * STEPS_PER_EPISODE / run.rollouts.lengths.mean()), min(episodes, 2), most))


def _within(budget: int, episodes: int, run: Run) -> int:
    """No more episodes than a budget of steps buys, where steps are slow."""
    return episodes_within(budget * run.card.env.pixels, run.rollouts.lengths.mean(), FEWEST_FURTHER, episodes)


def concept_episodes(run: Run, steps: Steps) -> Rollouts:
    """More of the agent's episodes, since few steps may be decisions."""
    path = run.extra(CONCEPT_EPISODES)
    if not path.exists():
        settings = steps.settings
        known = concepts_of(run.card).decisions(States.of(run.rollouts)).sum()
        wanted = settings.refine.games if known >= ENOUGH_DECISIONS else EXTRA_EPISODES * settings.collect.games
        count = _within(settings.budget.decisions, episodes_worth(wanted, run), run)
        seeds = episode_seeds(settings.seed, "concepts", count)
        play(steps.agent, seeds, settings.protocol, report=partial(steps.progress, "Collecting decisions")).save(path)
    return Rollouts.load(path)


def _detours_wanted(run: Run) -> int:
    """Enough episodes for as many decisions as the run has collected, or as it had to collect states."""
    known = max(int(concepts_of(run.card).decisions(States.of(run.rollouts)).sum()), 1)
    wanted = min(max(known, run.record.settings.collect.states), MOST_DETOUR_DECISIONS)
    return int(np.ceil(len(run.rollouts.lengths) * min(wanted / known, MOST_DETOURS)))


def concept_detours(run: Run, steps: Steps) -> Rollouts | None:
    """Episodes with a detour. None if the environment refuses random actions."""
    path = run.extra(CONCEPT_DETOURS)
    if not path.exists():
        settings = steps.settings
        count = _within(settings.budget.detours, _detours_wanted(run), run)
        report = partial(steps.progress, "Collecting decisions after a detour")
        try:
            played = detours_to_learn_from(steps.agent, run.rollouts, count, settings.seed, settings.protocol, report)
        except EnvironmentFault:
            return None
        played.save(path)
    return Rollouts.load(path)
