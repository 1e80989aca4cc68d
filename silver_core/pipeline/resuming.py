"""Adding to a finished run. New episodes are compared with its stored ones, so those must still replay alike."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.agents.episodes import Recording, check_replay, replay
from silver_core.distillation.steps import Steps
from silver_core.errors import SilverError
from silver_core.runs.folder import ENDINGS, Endings
from silver_core.runs.run import Run
from silver_core.schema.arrays import Ending, Rollouts
from silver_core.schema.detours import OffRoute
from silver_core.schema.progress import Progress

ATARI_STEPS, VECTOR_STEPS = 2_000, 20_000
"""About how many steps of each set of episodes are replayed, where a researcher's code makes the environment."""
OPENING_STEPS = 400
"""Of the standard emulator's episodes, which are long. Its every frame is compared, so a change shows early."""


def agent_of(run: Run, given: Agent | None) -> Agent:
    """The run's agent: the one that the researcher has `given`, if that is it, or else the stored one."""
    if given is None and not run.card.stored:
        raise SilverError(f"{run.name} came from a function, which is not stored. In Python, pass it as `agent`.")
    agent = given or Agent.load(run.folder / "agent")
    if agent.card.digest != run.card.digest:
        raise SilverError(f"That is not the agent that {run.name} was made from. Pass the one given to `make_run`.")
    return agent.with_card(env=run.card.env)


def with_endings(run: Run, progress: Progress) -> Run:
    """The run, knowing how its held-out episodes ended. One that was stored without that replays them, once.

    Their endings stay unknown in an environment that cannot be replayed.

    Raises:
        ReplayError: If an episode does not come out as it was recorded.
    """
    env, held_out, endings = run.card.env, run.held_out, []
    if Ending.UNKNOWN not in held_out.endings or not environments.can_replay(env):
        return run
    for number in range(len(held_out.lengths)):
        progress("Finding how the stored episodes ended", number / len(held_out.lengths))
        recording = Recording.of(held_out, number)
        *_, last = replay(env, run.record.settings.protocol, recording, pictures=False, with_last=True)
        endings.append(Ending.TERMINATED if last.terminated else Ending.TRUNCATED)
    Endings(endings=endings).save(run.extra(ENDINGS))
    return replace(run)


def _check_episodes(run: Run, stored: Rollouts) -> None:
    """Replay the first stored episodes, and raise if one differs from its recording."""
    env = run.card.env
    # Any other environment changes only with its library, which one episode is enough to show.
    most_steps = (ATARI_STEPS if env.atari else VECTOR_STEPS) * env.runs_own_code
    count = np.count_nonzero(stored.offsets[:-1] <= most_steps)
    check_replay(env, run.record.settings.protocol, stored, range(count), OPENING_STEPS if env.standard_atari else None)


def resume(run: Run, progress: Progress, agent: Agent | None = None) -> Steps:
    """Check that the run's environment behaves as it did, and play the run's detours if it lacks them.

    Args:
        run: A finished run, to which something is about to be added.
        progress: Told of each stage.
        agent: Needed only where the run does not store its own.

    Raises:
        SilverError: If a stored episode gives another observation, reward or length when it is replayed.
    """
    steps = Steps(
        (agent or Agent.load(run.folder / "agent")).with_card(env=run.card.env), run.record.settings, progress
    )
    progress("Checking the stored episodes", 0)
    _check_episodes(run, run.held_out)
    if off_route := run.off_route:
        # They meet rewards that the agent's own route never does, such as for a crash.
        _check_episodes(run, off_route.episodes)
    else:
        plan = steps.detour_plan(run.held_out)
        with suppress(EnvironmentFault):  # it refuses random actions
            run.add_off_route(OffRoute(plan, steps.off_route(plan)))
    return steps
