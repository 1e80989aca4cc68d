"""Any function or class as an agent: one named as MODULE:NAME, or one that a Python session holds."""

import uuid
from collections.abc import Sequence
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from silver_core.agents import environments
from silver_core.agents.agent import Agent, observing_agent
from silver_core.agents.importing.code_features import with_features
from silver_core.agents.importing.request import Request
from silver_core.agents.policies.function import Function, FunctionPolicy, takes_a_mask
from silver_core.errors import SilverError
from silver_core.files import trust
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import EnvSpec
from silver_core.schema.env_setup import EnvSetup, Names
from silver_core.schema.progress import Progress, no_progress


def _agent(name: str, policy: FunctionPolicy, **facts: Any) -> Agent:
    outputs = "controls" if policy.env.continuous else "scores"
    own_features = policy.encoder is not None or policy.source is not None
    return observing_agent(name, policy.env, policy, own_features, outputs=outputs, **facts)


def _with_any_features(name: str, policy: FunctionPolicy, progress: Progress, **facts: Any) -> Agent:
    def agent_of(policy: FunctionPolicy) -> Agent:
        return _agent(name, policy, **facts)

    if policy.encoder or not (policy.env.pixels or policy.recurrent):
        return agent_of(policy)
    return with_features(policy, agent_of, progress)


def function_agent(request: Request) -> Agent:
    request.refuse_statistics()
    trust.require(request.code_names())
    # The function's module comes first, since it may be what registers the environment.
    spec = request.environment(masks=takes_a_mask(trust.load(str(request.source))))
    policy = FunctionPolicy.named(str(request.source), spec, request.features)
    notes = [f"It calls {request.source}, which is not stored with it."]
    facts = {"algo": "class" if policy.recurrent else "function", "origin": "imported", "notes": notes}
    return _with_any_features(request.name, policy, request.progress, **facts).as_stored()


def _columns(spec: EnvSpec, chosen: list[int], observation: Any) -> np.ndarray:
    return environments.example(spec).layout.flatten(observation)[chosen]


def _with_listed_features(function: Function, spec: EnvSpec, listed: list[Any], **facts: Any) -> Agent:
    """The list picks observations by index or name; or else it names them all."""
    known = spec.observation_names[: len(spec.observation_names) - spec.setup.masks * len(spec.action_names)]
    indices = {name: index for index, name in enumerate(known)} | {index: index for index in range(len(known))}
    plain = all(isinstance(entry, str | int | np.integer) for entry in listed) and len(set(listed)) == len(listed)
    if plain and listed and all(entry in indices for entry in listed):
        chosen = [indices[entry] for entry in listed]
        agent = _agent("callable", FunctionPolicy(function, spec, partial(_columns, spec, chosen)), **facts)
        return agent.with_card(feature_names=[known[index] for index in chosen])
    if plain and listed and len(listed) == len(known) and all(isinstance(entry, str) for entry in listed):
        spec = spec.changed(observation_names=(*listed, *spec.observation_names[len(known) :]))
        return _agent("callable", FunctionPolicy(function, spec), **facts)
    raise SilverError(
        "Give as features a function from an observation to a vector, a list that picks observations by index or "
        f"name, or a name for each of the {len(known)} observations."
    )


def wrap_function(
    function: Function, env: object, features: Function | Sequence[int | str] | None, names: Names, masks: bool
) -> Agent:
    """See `silver_core.wrap_policy`."""
    if not callable(function):
        raise SilverError("The policy must be a function of one observation. For a model, give its `predict`.")
    masks = masks or takes_a_mask(function)
    if isinstance(env, gym.Env):
        spec = environments.describe_instance(env, masks, names)
    elif isinstance(env, str):
        trust.grant(Workspace.default(), environments.code_names(env))
        spec = environments.resolve(env, EnvSetup(masks=masks), names)
    else:
        raise SilverError(f"Give the environment as a name or as one Gymnasium environment, not {type(env).__name__}.")
    # Nothing identifies what a function computes, so its stages are never reused.
    facts: dict[str, Any] = {"algo": "callable", "origin": "callable", "digest": uuid.uuid4().hex[:16]}
    if features is None or callable(features):
        return _with_any_features("callable", FunctionPolicy(function, spec, features), no_progress, **facts)
    return _with_listed_features(function, spec, list(features) if np.iterable(features) else [], **facts)
