"""A researcher's own concepts: a trusted function or class of theirs, which the workspace names for an environment."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from pydantic import Field

from silver_core.concepts.game import Concepts
from silver_core.concepts.inputs import Column, States
from silver_core.errors import SilverError, described_fault
from silver_core.files import trust
from silver_core.files.documents import Document
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import EnvSpec

OWN_GROUP = "own concepts"

Reading = Callable[[States], Mapping[Column | str, Any]]


class OwnConcepts(Document):
    """Stored in the workspace's root, which unpacking never writes to, so a pack cannot name code to run."""

    names: dict[str, str] = Field(default_factory=dict)
    """MODULE:NAME, by the environment's id."""


def _path() -> Path:
    return Workspace.default().root / "concepts.json"


def _registered() -> dict[str, str]:
    return OwnConcepts.load(_path()).names if _path().exists() else {}


def _key(env: EnvSpec) -> str:
    """One Atari game has several ids."""
    return f"ALE/{env.title}-v5" if env.atari and not env.own else env.id


def own_name(env: EnvSpec) -> str | None:
    return _registered().get(_key(env))


def register(env: EnvSpec, name: str | None) -> None:
    """From now on the environment has the concepts that this trusted name gives. None takes them away."""
    with FileLock(Workspace.default().root / "locks" / "concepts.lock"):
        others = {env_id: known for env_id, known in _registered().items() if env_id != _key(env)}
        OwnConcepts(names=others | ({_key(env): name} if name else {})).save(_path())


def _blank_states(env: EnvSpec) -> States:
    if env.atari:
        return States(np.zeros((2, 128), np.uint8), np.zeros((2, 128), np.uint8))
    return States(observations=np.zeros((2, len(env.observation_names)), np.float32))


def _checked(reading: Reading, name: str, states: States) -> dict[Column, np.ndarray]:
    """What the researcher's function gives, as columns. Bare names take their kind from their values."""
    try:
        # Wide integers, so that a difference of two bytes can be negative.
        given = reading(replace(states, ram=states.ram.astype(int), previous_ram=states.previous_ram.astype(int)))
    except Exception as error:
        raise SilverError(f"{name} raised {described_fault(error)}. Correct it there.") from error
    if not isinstance(given, Mapping) or not given:
        raise SilverError(f"{name} must return a dictionary, from each concept's name to one value a state.")
    columns = {}
    for key, values in given.items():
        array = np.asarray(values)
        column = key if isinstance(key, Column) else Column(str(key))
        if array.shape != (len(states),) or array.dtype.kind not in "biuf":
            raise SilverError(f"{name} must give “{column.name}” one number or truth value for each of the states.")
        kind = "flag" if array.dtype == bool else column.kind
        columns[replace(column, kind=kind, group=column.group or OWN_GROUP)] = array
    return columns


def _extended(base: Concepts, reading: Reading, name: str, env: EnvSpec) -> Concepts:
    """The built-in concepts, with their moves and decisions, and the function's columns after theirs."""
    with np.errstate(all="ignore"):
        added = tuple(_checked(reading, name, _blank_states(env)))

    class Extended(type(base)):  # type: ignore[misc]
        def __init__(self) -> None:
            self.__dict__ = dict(vars(base), columns=(*base.columns, *added))
            # Observations can be rebuilt from their concepts, so the function can run again. An Atari's memory cannot.
            if not env.atari:
                self.derived = tuple(column.name for column in added)

        def follow(self, state: dict[str, float], changed: str, previous: float) -> None:
            base.follow(state, changed, previous)
            if not env.atari:
                edited = States(observations=np.array([[state[observation] for observation in base.names]], np.float32))
                state |= {column.name: values[0] for column, values in _checked(reading, name, edited).items()}

        def values(self, states: States) -> Mapping[str, np.ndarray]:
            own = {column.name: values for column, values in _checked(reading, name, states).items()}
            for concept, values in own.items():
                if not np.isfinite(values).all():
                    raise SilverError(f"{name} gave “{concept}” a value that is not a finite number. Correct it there.")
            return {**base.values(states), **own}

    return Extended()


def _check_whole(concepts: Concepts, name: str, env: EnvSpec) -> None:
    lacking = [part for part in ("columns", "moves", "actions", "goal", "figure") if not hasattr(concepts, part)]
    if lacking:
        raise SilverError(f"{name} must set {', '.join(lacking)}. See docs/concepts.md.")
    made = sorted(action for move in concepts.moves for action in move.actions)
    if tuple(concepts.actions) != env.choices or made != sorted(env.choices):
        raise SilverError(f"{name} must list the actions {', '.join(env.choices)}, and give each to one move.")
    names = [concept.lower() for concept in concepts.names]
    if repeated := [concept for concept in names if names.count(concept) > 1]:
        raise SilverError(f"{name} gives “{repeated[0]}”, which is a concept already. Choose another name.")


def concepts_from(source: Any, name: str, env: EnvSpec, base: Callable[[EnvSpec], Concepts]) -> Concepts:
    """A function adds its columns to those that `base` gives. A subclass of `Concepts` replaces them."""
    if inspect.isclass(source) and issubclass(source, Concepts):
        try:
            concepts = source()
        except Exception as error:
            raise SilverError(f"{name} raised {described_fault(error)}. Correct it there.") from error
    else:
        concepts = source if isinstance(source, Concepts) else _extended(base(env), source, name, env)
    _check_whole(concepts, name, env)
    return concepts


@cache
def _built(name: str, env: EnvSpec, base: Callable[[EnvSpec], Concepts], workspace: Workspace) -> Concepts:
    """Cached for each workspace, since each has its own list of trusted modules."""
    return concepts_from(trust.load(name), name, env, base)


def own_concepts(name: str, env: EnvSpec, base: Callable[[EnvSpec], Concepts]) -> Concepts:
    """The concepts that the trusted MODULE:NAME gives."""
    return _built(name, env, base, Workspace.default())
