"""Sharing an agent's work among the cores. It loads no torch, so that workers can start while this process does."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import TYPE_CHECKING, TypeVar

from joblib import Parallel, delayed, effective_n_jobs

from silver_core.agents import tally
from silver_core.files import trust
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import AgentCard

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent

MOST_WORKERS = 8
USUAL_WORKERS = 2
"""As many as a few dozen episodes have started. Short work would not repay the seconds that more take to start."""

Result = TypeVar("Result")


def players_for(agent: "Agent") -> int:
    """How many processes may play the agent's episodes. Only pictures are slow enough to need several."""
    env = agent.card.env
    return MOST_WORKERS if env.pixels and agent.policy.in_workers and not env.setup.session else 1


def workers_for(agent: "Agent") -> int:
    """How many processes may ask it about altered moments. Wrappers and instances of a class stay in this one."""
    return USUAL_WORKERS if agent.card.env.standard_atari and not agent.card.runs_own_code else 1


def _own_code() -> tuple[str, tuple[tuple[str, int], ...]]:
    """The workspace, and the files of its trusted modules. Workers are started anew when one of them changes."""
    workspace = Workspace.default()
    modules = [sys.modules.get(name.partition(":")[0]) for name in trust.trusted(workspace)]
    files = {Path(file) for module in modules if (file := getattr(module, "__file__", None))}
    return str(workspace.root), tuple((str(file), file.stat().st_mtime_ns) for file in sorted(files) if file.exists())


def _enter_workspace(root: str, files: object) -> None:
    os.environ["SILVER_HOME"] = root


def _tallied(task: Callable[[], Result]) -> tuple[Result, int, tally.Tally]:
    before = tally.steps_so_far()
    return task(), os.getpid(), tally.steps_so_far().since(before)


def results_of(
    tasks: Sequence[Callable[[], Result]], most_workers: int, report: Callable[[float], None], own_code: bool = False
) -> Iterator[Result]:
    """Run tasks on several cores.

    Args:
        tasks: Each is pickled, unless there is one worker.
        most_workers: The most processes.
        report: Told the share that is done.
        own_code: Whether the tasks load a researcher's code.

    Yields:
        Each task's result, in the order given.
    """
    workers = max(min(len(tasks), effective_n_jobs(-1), most_workers), 1)
    options = {"initializer": _enter_workspace, "initargs": _own_code()} if own_code and workers > 1 else {}
    report(0)
    parallel = Parallel(workers, return_as="generator", max_nbytes=None, batch_size=1, **options)
    for done, (result, process, steps) in enumerate(parallel(delayed(_tallied)(task) for task in tasks), 1):
        if process != os.getpid():
            tally.count(*steps)
        yield result
        report(done / len(tasks))


def _load_the_engine() -> None:
    import_module("silver_core.agents.arena")


def start_workers(card: AgentCard) -> None:
    """Have the workers that will play this agent load torch now, and return at once. Call it before loading torch."""
    if card.env.pixels and not card.runs_own_code and effective_n_jobs(-1) > 1:
        # Asking for the first result would wait for it.
        loading = results_of([_load_the_engine] * USUAL_WORKERS, USUAL_WORKERS, lambda share: None)
        Thread(target=list, args=[loading], daemon=True).start()
