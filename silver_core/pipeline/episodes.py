"""The episodes that a run begins with. Each of its parts is then made from them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial

from silver_core.agents.agent import Agent
from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.distillation.fidelity import policy_result
from silver_core.distillation.steps import Steps
from silver_core.files.documents import now, versions
from silver_core.files.workspace import Workspace
from silver_core.runs.records import DETOUR_PLAN, DETOURS, RunRecord
from silver_core.runs.run import Run
from silver_core.runs.stages import Stages, code_of
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.detours import DetourPlan
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import RunSettings

PLAYING = ("agents", "concepts", "surrogates")
"""The packages whose code decides how episodes go."""


def steps_for(agent: Agent, settings: RunSettings, progress: Progress) -> Steps:
    """For a new run, with whatever the `settings` leave open settled for this agent."""
    agent.card.check_distillable(settings)
    agent = agent.with_card(env=agent.card.env.focused_on(settings.control))
    return Steps(agent, agent.card.settled(settings), progress)


def record_of(steps: Steps, rollouts: Rollouts, held_out: Rollouts, files: dict[str, str]) -> RunRecord:
    """The record of a run that has only its episodes, which lie in these `files` of its stages."""
    return RunRecord(
        created=now(),
        versions=versions("torch", "ale-py", "gymnasium", "scikit-learn", "numba", "shap"),
        settings=steps.settings,
        stages=files,
        n_games=len(rollouts.lengths),
        n_states=len(rollouts),
        distinct_states=rollouts.distinct_states,
        live_features=rollouts.live_features,
        agent=policy_result(steps.agent.card.env, Evaluation.of(held_out), held_out),
    )


def _play(steps: Steps, stages: Stages) -> RunRecord:
    settings, card = steps.settings, steps.agent.card
    code = uuid.uuid4().hex if card.runs_own_code else code_of(*PLAYING)  # a researcher's code may have changed
    playing = [card.digest, card.env, card.outputs, card.architecture, settings.protocol, settings.seed, code]
    together = cache(steps.first_episodes) if steps.plays_side_by_side else None
    if together:
        playing += [settings.collect, settings.episodes]

    def collect() -> Rollouts:
        return together().collected if together else steps.collect()

    def hold_out() -> Rollouts:
        return together().held_out if together else steps.held_out()

    def leave_the_route() -> Rollouts:
        return together().off_route if together else steps.off_route(plan, held_out)

    rollouts = stages.get("rollouts", Rollouts, collect, *playing, settings.collect)
    held_out = stages.get("held-out", Rollouts, hold_out, *playing, settings.episodes)
    plan = stages.get(DETOUR_PLAN, DetourPlan, partial(steps.detour_plan, held_out), stages.files["held-out"])
    try:
        stages.get(DETOURS, Rollouts, leave_the_route, stages.files[DETOUR_PLAN])
    except EnvironmentFault:  # it refuses random actions
        del stages.files[DETOUR_PLAN], stages.files[DETOURS]
    return record_of(steps, rollouts, held_out, stages.files)


@contextmanager
def unfinished_run(workspace: Workspace, steps: Steps, name: str) -> Iterator[tuple[Run, Stages]]:
    """Play a new run's episodes, and yield it. It joins the workspace's runs when the block succeeds.

    If it is stopped, the next try reuses the stages that were finished.
    """
    workspace.vacant("run", name)
    with workspace.exclusive("run", name):
        destination, folder = workspace.vacant("run", name), workspace.root / "unfinished" / name
        shelves = [*workspace.root.glob("runs/*/stages"), *workspace.root.glob("unfinished/*/stages")]
        stages = Stages(folder / "stages", shelves)
        record = _play(steps, stages)
        shutil.rmtree(folder / "agent", ignore_errors=True)
        steps.agent.save(folder / "agent")
        record.save(folder / "run.json")
        yield Run(folder), stages
        stages.drop_unused()
        destination.parent.mkdir(exist_ok=True)
        folder.rename(destination)


def begin_run(
    workspace: Workspace, agent: Agent, name: str, settings: RunSettings, progress: Progress = no_progress
) -> Run:
    """Make a run that has the agent's episodes, and no part yet.

    Args:
        workspace: Where the run is kept, and where other runs' stages are looked for.
        agent: The agent that plays.
        name: The new run's name.
        settings: Whatever they leave open is settled for this agent.
        progress: Called with a stage and its share done.
    """
    with unfinished_run(workspace, steps_for(agent, settings, progress), name):
        pass
    return Run(workspace.place("run", name))
