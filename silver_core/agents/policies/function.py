"""A Python function from one observation to an action, or to one score for each action."""

import inspect
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from silver_core.agents import environments, episodes
from silver_core.agents.policies.answers import as_array, masked, outputs_for
from silver_core.agents.policies.base import Policy, Response
from silver_core.concepts import States
from silver_core.errors import SilverError, described_fault
from silver_core.files import trust
from silver_core.files.frozen import Frozen
from silver_core.schema.cards import AgentCard, EnvSpec

Function = Callable[..., Any]


class Reference(Frozen):
    """What is stored of a function: its name, and how it acted when it was imported."""

    function: str
    encoder: str | None = None
    outputs: tuple[tuple[float, ...], ...] = ()
    """In the states of `episodes.sample_states`. Empty if the environment cannot give those again."""


def takes_a_mask(function: Function) -> bool:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return False
    needed = [each for each in parameters if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    return len(needed) == 2


def _called(function: Function, *arguments: Any) -> np.ndarray:
    try:
        answer = function(*arguments)
    except Exception as error:
        name = getattr(function, "__name__", "The function")
        raise SilverError(f"{name} raised {described_fault(error)}. It is given one observation at a time.") from error
    return as_array(answer)


@dataclass(frozen=True)
class FunctionPolicy(Policy):
    KIND = "function"
    FILE = "function.json"
    IN_WORKERS = False

    function: Function
    env: EnvSpec
    encoder: Function | None = None
    """From an observation to the features that surrogates read. Without one, they read the observation."""
    reference: Reference | None = None
    """None for a function that is known only to this Python session."""

    def _observation(self, row: np.ndarray) -> Any:
        return row.copy() if self.env.atari else environments.example(self.env).layout.restore(row)

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        with_mask = self.env.setup.masks and takes_a_mask(self.function)
        outputs = []
        for row in rows:
            mask = [row[-len(self.env.action_names) :] > 0] if with_mask else []
            outputs.append(outputs_for(_called(self.function, self._observation(row), *mask), self.env))
        return masked(np.array(outputs), rows, self.env)

    def _features(self, rows: np.ndarray) -> np.ndarray:
        if self.encoder is None:
            return rows
        features = [_called(self.encoder, self._observation(row)).ravel() for row in rows]
        if len({len(each) for each in features}) > 1 or not len(features[0]) or not np.isfinite(features).all():
            raise SilverError("The features must be finite numbers, and as many in every state.")
        return np.array(features, np.float32)

    def respond(self, states: States) -> Response:
        # What the function prints must not spoil a command's JSON.
        with redirect_stdout(sys.stderr if self.reference else sys.stdout):
            return Response(self._features(states.observations), self._outputs(states.observations))

    def from_features(self, features: np.ndarray) -> np.ndarray:
        if self.encoder:
            return super().from_features(features)
        return self.respond(States(observations=features.astype(np.float32))).outputs

    @classmethod
    def _loaded(cls, reference: Reference, env: EnvSpec) -> Self:
        names = [reference.function, *filter(None, [reference.encoder])]
        trust.require([*names, *environments.code_names(env.id, env.setup)])
        encoder = trust.load(reference.encoder) if reference.encoder else None
        return cls(trust.load(reference.function), env, encoder, reference)

    @classmethod
    def named(cls, function: str, env: EnvSpec, encoder: str | None = None) -> Self:
        """The trusted function MODULE:NAME. It must act alike whenever it meets the same state."""
        reference = Reference(function=function, encoder=encoder)
        policy = cls._loaded(reference, env)
        states = episodes.sample_states(env)
        outputs = policy.respond(states).outputs
        if not np.allclose(outputs, policy.respond(states[::-1]).outputs[::-1], atol=1e-4):
            raise SilverError(
                f"{function} gave different answers for the same observation. "
                "Make it greedy (no sampling, no dropout), and let it remember nothing between calls."
            )
        return replace(policy, reference=reference.changed(outputs=outputs.tolist() if env.repeatable else ()))

    def to_bytes(self) -> bytes:
        if self.reference is None:
            raise SilverError("A function of this session cannot be stored. Import it as MODULE:FUNCTION.")
        return self.reference.model_dump_json().encode()

    @classmethod
    def from_bytes(cls, content: bytes, card: AgentCard) -> Self:
        reference = Reference.model_validate_json(content)
        policy = cls._loaded(reference, card.env)
        if reference.outputs:
            outputs = policy.respond(episodes.sample_states(card.env)).outputs
            if outputs.shape != np.shape(reference.outputs) or not np.allclose(outputs, reference.outputs, 1e-3, 1e-3):
                raise SilverError(
                    f"{reference.function} no longer acts as it did when {card.name} was imported: it or its "
                    "environment has changed. Restore the code, or import it again under a new name."
                )
        return policy
