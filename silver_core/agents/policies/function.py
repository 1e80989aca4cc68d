"""A researcher's code as a policy: a function of one observation, or a class whose instances are, and may remember."""

import inspect
import sys
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
import torch

from silver_core.agents import environments, episodes, tally
from silver_core.agents.policies.answers import as_array, masked, outputs_for
from silver_core.agents.policies.base import Policy, PolicyState, PolicyStep, Response
from silver_core.agents.policies.function_features import FeatureSource
from silver_core.agents.policies.hidden_layer import HiddenLayer
from silver_core.agents.snapshots import Constants, Snapshot, UncopyableError
from silver_core.concepts import States
from silver_core.errors import SilverError, described_fault
from silver_core.files import trust
from silver_core.files.frozen import Frozen
from silver_core.schema.cards import AgentCard, EnvSpec

Function = Callable[..., Any]


class Reference(Frozen):
    """What is stored of a function or class: its name, and how it acted when it was imported."""

    function: str
    encoder: str | None = None
    outputs: tuple[tuple[float, ...], ...] = ()
    """In the states of `episodes.sample_states`. Empty if the environment cannot give those again."""
    features: FeatureSource | None = None


def takes_a_mask(function: Function) -> bool:
    try:
        parameters = [
            *inspect.signature(function.__call__ if inspect.isclass(function) else function).parameters.values()
        ]
    except (TypeError, ValueError):
        return False
    needed = [each for each in parameters if each.default is each.empty and each.kind < each.VAR_POSITIONAL]
    return len(needed) == 2 + inspect.isclass(function)


def _name_of(function: Function) -> str:
    return getattr(function, "__name__", type(function).__name__)


def _called(function: Function, *arguments: Any) -> np.ndarray:
    try:
        answer = function(*arguments)
    except Exception as error:
        given = f", of shape {arguments[0].shape} and type {arguments[0].dtype}" if np.ndim(arguments[0]) > 1 else ""
        raise SilverError(
            f"{_name_of(function)} raised {described_fault(error)}. It is given one observation at a time{given}."
        ) from error
    return as_array(answer)


@dataclass(frozen=True, eq=False)
class FunctionPolicy(Policy):
    """A class is made anew for each episode, and that instance is the episode's state."""

    KIND = "function"
    FILE = "function.json"

    function: Function
    env: EnvSpec
    encoder: Function | None = None
    """From an observation to the features that surrogates read."""
    reference: Reference | None = None
    """None for a function that is known only to this Python session."""
    source: FeatureSource | None = None
    """Where the features come from, without an encoder. With neither, they are the observation."""

    @property
    def recurrent(self) -> bool:
        return inspect.isclass(self.function)

    @property
    def in_workers(self) -> bool:
        return self.reference is not None

    @property
    def gains_from_batches(self) -> bool:
        return self.source is not None and self.source.kind == "concepts"

    def _quiet(self) -> AbstractContextManager[Any]:
        """What the code prints must not spoil a command's JSON."""
        return redirect_stdout(sys.stderr if self.reference else sys.stdout)

    def initial_state(self) -> PolicyState:
        if not self.recurrent:
            return None
        try:
            with trust.inside(self.reference.function) if self.reference else nullcontext(), self._quiet():
                instance = self.function()
        except Exception as error:
            raise SilverError(
                f"Making {_name_of(self.function)} raised {described_fault(error)}. It is given no arguments."
            ) from error
        if not callable(instance):
            raise SilverError(f"Give {_name_of(self.function)} a method __call__(self, observation).")
        return instance

    @cached_property
    def _weights(self) -> Constants:
        """The instance's large arrays that playing leaves alone, which its copies can share."""
        states, instance = episodes.sample_states(self.env), self.initial_state()
        self.step(states[:1], [instance])
        before = Constants.within(instance)
        self.step(states[1:], [instance] * (len(states) - 1))
        return before & Constants.within(instance)

    def snapshot(self, state: PolicyState) -> Snapshot:
        try:
            return Snapshot.of(state, self._weights if self.recurrent else None)
        except UncopyableError as error:
            raise SilverError(
                f"An instance of {_name_of(self.function)} cannot be copied ({error}), so its memory cannot be "
                "carried into an altered moment. Keep whatever never changes outside the class."
            ) from None

    @cached_property
    def _with_mask(self) -> bool:
        return self.env.setup.masks and takes_a_mask(self.function)

    def _observation(self, row: np.ndarray) -> Any:
        return row.copy() if self.env.standard_atari else environments.example(self.env).layout.restore(row)

    def _encoded(self, encoder: Function, rows: np.ndarray) -> np.ndarray:
        features = [_called(encoder, self._observation(row)).ravel() for row in rows]
        if len({len(each) for each in features}) > 1 or not len(features[0]) or not np.isfinite(features).all():
            raise SilverError("The features must be finite numbers, and as many in every state.")
        return np.array(features, np.float32)

    def answers(self, rows: np.ndarray, instances: Sequence[PolicyState], hidden: bool) -> tuple[np.ndarray, list[Any]]:
        """Call the code on each row in turn.

        Args:
            rows: The observations.
            instances: For each row, the instance that is called. None calls the function.
            hidden: Whether to watch for a hidden layer.

        Returns:
            The outputs; and for each row its last hidden layer, or None.
        """
        watch = HiddenLayer(len(self.env.action_names))
        outputs, layers = [], []
        tally.count(answered=len(rows))
        with self._quiet(), torch.no_grad() if self.recurrent else nullcontext():
            for row, instance in zip(rows, instances, strict=True):
                mask = [row[-len(self.env.action_names) :] > 0] if self._with_mask else []
                observation = self._observation(row)
                with watch if hidden else nullcontext():
                    answer = _called(self.function if instance is None else instance, observation, *mask)
                outputs.append(outputs_for(answer, self.env))
                layers.append(watch.take())
        return masked(np.array(outputs), rows, self.env), layers

    def step(self, states: States, policy_states: Sequence[PolicyState], noise: np.ndarray | None = None) -> PolicyStep:
        rows, source = states.observations, self.source
        outputs, layers = self.answers(rows, policy_states, hidden=bool(source and source.kind == "layer"))
        if self.encoder:
            with self._quiet():
                features = self._encoded(self.encoder, rows)
        else:
            features = source.read(self.env, states, layers) if source else rows
        return PolicyStep(Response(features, outputs), policy_states)

    @cached_property
    def _new_instance(self) -> Snapshot:
        """A class may read its weights from disk each time that it is made."""
        return self.snapshot(self.initial_state())

    def respond(self, states: States) -> Response:
        fresh = [self._new_instance.restore() if self.recurrent else None for _ in states.observations]
        return self.step(states, fresh).response

    def from_features(self, features: np.ndarray) -> np.ndarray:
        if self.encoder or self.source or self.recurrent:
            return super().from_features(features)
        return self.respond(States(observations=features.astype(np.float32))).outputs

    def outputs_in_turn(self, states: States) -> np.ndarray:
        """Its outputs when it meets these states one after another, as one episode."""
        return self.answers(states.observations, [self.initial_state()] * len(states), hidden=False)[0]

    def with_source(self, source: FeatureSource) -> Self:
        """The same policy, with its features taken from there."""
        return replace(self, source=source, reference=self.reference and self.reference.changed(features=source))

    @classmethod
    def _loaded(cls, reference: Reference, env: EnvSpec) -> Self:
        names = [reference.function, *filter(None, [reference.encoder])]
        trust.require([*names, *environments.code_names(env.id, env.setup)])
        encoder = trust.load(reference.encoder) if reference.encoder else None
        return cls(trust.load(reference.function), env, encoder, reference, reference.features)

    def check_repeats(self, states: States) -> None:
        """Refuse code that samples by itself, or whose episodes share a memory."""
        name, alone = (
            self.reference.function if self.reference else _name_of(self.function),
            self.outputs_in_turn(states),
        )
        rows = np.stack([states.observations[::-1], states.observations], axis=1).reshape(
            -1, *states.observations.shape[1:]
        )
        beside = self.answers(rows, [self.initial_state(), self.initial_state()] * len(states), hidden=False)[0][1::2]
        if not np.allclose(alone, beside, atol=1e-4):
            remedy = "Keep all its memory in attributes of self." if self.recurrent else "For memory, write a class."
            raise SilverError(
                f"{name} gave different answers for the same observations. If it samples, let it return its logits or "
                f"probabilities, and import it with --sample. Turn off any dropout. {remedy}"
            )

    @classmethod
    def named(cls, function: str, env: EnvSpec, encoder: str | None = None) -> Self:
        """The trusted function or class MODULE:NAME. It must act alike whenever it meets the same states."""
        reference = Reference(function=function, encoder=encoder)
        policy = cls._loaded(reference, env)
        states = episodes.sample_states(env)
        policy.check_repeats(states)
        outputs = policy.outputs_in_turn(states).tolist() if env.repeatable else ()
        return replace(policy, reference=reference.changed(outputs=outputs))

    def to_bytes(self) -> bytes:
        if self.reference is None:
            raise SilverError("A function of this session cannot be stored. Import it as MODULE:FUNCTION.")
        return self.reference.model_dump_json(exclude=None if self.source else {"features"}).encode()

    @classmethod
    def _checked(cls, content: bytes, env: EnvSpec) -> Self:
        reference = Reference.model_validate_json(content)
        policy = cls._loaded(reference, env)
        if reference.outputs:
            outputs = policy.outputs_in_turn(episodes.sample_states(env))
            if outputs.shape != np.shape(reference.outputs) or not np.allclose(outputs, reference.outputs, 1e-3, 1e-3):
                raise SilverError(
                    f"{reference.function} no longer acts as it did when it was imported: it or its "
                    "environment has changed. Restore the code, or import it again under a new name."
                )
        return policy

    @classmethod
    def from_bytes(cls, content: bytes, card: AgentCard) -> Self:
        return cls._checked(content, card.env)

    def __reduce__(self) -> Any:
        """A worker is sent the name, and loads the code for itself."""
        if self.reference is None:
            return type(self), (self.function, self.env, self.encoder, None, self.source)
        return _in_worker, (self.to_bytes(), self.env)


@lru_cache(4)
def _in_worker(content: bytes, env: EnvSpec) -> FunctionPolicy:
    return FunctionPolicy._checked(content, env)
