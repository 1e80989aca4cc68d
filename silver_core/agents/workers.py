"""Sharing an agent's work among the cores."""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from silver_core.agents.agent import Agent

MOST_WORKERS = 8
USUAL_WORKERS = 2
"""As many as a few dozen games have started. Short work would not repay the seconds that more take to start."""

Result = TypeVar("Result")


def workers_for(agent: Agent, most: int = USUAL_WORKERS) -> int:
    """How many processes may share the agent's work. Only Atari's frames are slow enough to need several."""
    return most if agent.card.env.atari and agent.policy.IN_WORKERS else 1


def results_of(
    tasks: Sequence[Callable[[], Result]], most_workers: int, report: Callable[[float], None]
) -> Iterator[Result]:
    """Each task's result, in the order given. `report` is told the share that is done."""
    workers = max(min(len(tasks), effective_n_jobs(-1), most_workers), 1)
    report(0)
    results = Parallel(workers, return_as="generator", max_nbytes=None, batch_size=1)(delayed(task)() for task in tasks)
    for done, result in enumerate(results, 1):
        yield result
        report(done / len(tasks))
