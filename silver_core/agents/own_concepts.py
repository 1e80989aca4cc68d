"""Giving an environment the researcher's own concepts."""

import inspect
import sys
from collections.abc import Callable
from typing import Any

from silver_core.concepts import Concepts
from silver_core.concepts.sources import add_own
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.runs.environments import stored_environment
from silver_core.schema.cards import EnvSpec


def environment_named(workspace: Workspace, name: str) -> EnvSpec:
    """`name` is whatever `silver import --env` takes."""
    if stored := stored_environment(workspace, name):
        return stored
    from silver_core.agents import environments  # slow to import

    return environments.resolve(name)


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
