"""Checking a researcher's own concepts, and giving them to an environment."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from silver_core.concepts import Concepts, States
from silver_core.concepts.contract import faults_of_concepts
from silver_core.concepts.own import concepts_from
from silver_core.concepts.sources import add_own, built_in
from silver_core.errors import SilverError, described_fault
from silver_core.files.workspace import Workspace
from silver_core.runs.environments import stored_environment
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

CHECKED_STEPS = 400
STEPS_AN_ACTION = 4


def environment_named(workspace: Workspace, name: str) -> EnvSpec:
    """`name` is whatever `silver import --env` takes."""
    if stored := stored_environment(workspace, name):
        return stored
    from silver_core.agents import environments  # slow to import

    return environments.resolve(name)


def random_states(env: EnvSpec, count: int = CHECKED_STEPS) -> States:
    """States of seeded random play. On Atari they are the memory of one episode."""
    from silver_core.agents import episodes  # slow to import

    if not env.atari:
        return episodes.sample_states(env, count)
    episode = episodes.start(env, PlayProtocol(), 0)
    rams = [episode.ram]
    for action in (
        np.random.default_rng(0).integers(len(env.choices), size=count // STEPS_AN_ACTION).repeat(STEPS_AN_ACTION)
    ):
        episode.step(np.asarray(action))
        if episode.over:
            break
        rams.append(episode.ram)
    return States(np.array(rams), np.array([rams[0], *rams[:-1]]))


def check_concepts(env: EnvSpec, source: Callable[..., Any] | Concepts) -> None:
    """Raises a `SilverError` that names each fault."""
    name = getattr(source, "__name__", type(source).__name__)
    concepts, states = concepts_from(source, name, env, built_in), random_states(env)
    try:
        faults = dict.fromkeys(faults_of_concepts(concepts, states))
    except SilverError:
        raise
    except Exception as error:
        raise SilverError(f"{name} raised {described_fault(error)}. Correct it there.") from error
    if faults:
        raise SilverError(f"Correct {name}: {'; '.join(faults)}.")


def add_concepts(env: EnvSpec, source: Callable[..., Any] | str) -> Concepts:
    """`source` is MODULE:NAME, or the function or class itself, which later processes must be able to import."""
    if not isinstance(source, str):
        module = getattr(source, "__module__", "__main__")
        name = getattr(source, "__name__", "")
        findable = inspect.isfunction(source) or inspect.isclass(source)
        if module == "__main__" or not findable or getattr(sys.modules.get(module), name, None) is not source:
            raise SilverError(
                "Jobs and later sessions must be able to import your concepts. Put the function at the top level of a "
                "file, such as my_concepts.py, and import it from there."
            )
        source = f"{module}:{name}"
    return add_own(env, source)
