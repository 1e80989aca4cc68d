"""Any network without memory, from any framework, as an ONNX graph."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from silver_core.agents import environments
from silver_core.agents.policies import onnx_graphs
from silver_core.agents.policies.answers import UNLIKELY, masked, outputs_for
from silver_core.agents.policies.base import Policy, Response
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.schema.cards import AgentCard, EnvSpec, Outputs

MOST_FIXED_BATCH = 1_024
_TYPES = {"float": np.float32, "double": np.float64, "float16": np.float16, "bool": np.bool_}
_TYPES |= {name: np.dtype(name).type for name in ("uint8", "int8", "int16", "int32", "int64")}


def _is_mask(slot: Any) -> bool:
    return "mask" in slot.name.lower()


def takes_a_mask(content: bytes) -> bool:
    return any(map(_is_mask, onnx_graphs.session(content).get_inputs()[1:]))


def _fitted(slot: Any, offers: list[np.ndarray], title: str) -> np.ndarray:
    """The first form of the states that has the input's shape, or failing that its size, in the input's type."""
    kind = _TYPES.get(slot.type.removeprefix("tensor(").removesuffix(")"))
    shape = slot.shape if _has_no_batch(slot) else slot.shape[1:]
    if kind and all(isinstance(length, int) for length in shape):
        fitting = [offer for offer in offers if offer[0].size == math.prod(shape)]
        for offer in sorted(fitting, key=lambda offer: offer.shape[1:] != tuple(shape)):
            return np.ascontiguousarray(offer.reshape(len(offer), *shape), kind)
    raise SilverError(
        f"The model's input {slot.name[:60]!r} is a {slot.type} of shape {slot.shape}, but {title} gives "
        f"{list(offers[0].shape[1:])} for each state. Name the environment and wrappers that it was trained with."
    )


def _has_no_batch(slot: Any) -> bool:
    """Whether the input is one state: a number, or a vector of floats with a fixed length."""
    vector = len(slot.shape) == 1 and isinstance(slot.shape[0], int) and slot.shape[0] > 1
    return not slot.shape or (vector and "int" not in slot.type)


def _batch_size(slot: Any) -> int | None:
    """None where the model takes a batch of any size."""
    if _has_no_batch(slot):
        return 1
    return min(slot.shape[0], MOST_FIXED_BATCH) if isinstance(slot.shape[0], int) else None


@dataclass(frozen=True)
class OnnxPolicy(Policy):
    KIND = "onnx"
    FILE = "model.onnx"

    content: bytes
    env: EnvSpec

    @property
    def _session(self) -> Any:
        return onnx_graphs.session(self.content)

    @property
    def has_features(self) -> bool:
        return onnx_graphs.FEATURES in (output.name for output in self._session.get_outputs()[1:])

    @property
    def outputs(self) -> Outputs:
        """The first output's name says whether its scores are logits or action values."""
        name = self._session.get_outputs()[0].name.lower()
        if self.env.continuous:
            return "controls"
        return "logits" if "logit" in name else "values" if "value" in name else "scores"

    def _offers(self, slot: Any, rows: np.ndarray) -> list[np.ndarray]:
        """The forms in which this input may want the states."""
        if self.env.atari:
            return [rows, rows.transpose(0, 2, 3, 1)]
        parts, slots = environments.example(self.env).layout.parts, self._session.get_inputs()
        named = [part for part in parts if ".".join(map(str, part.path)) == slot.name]
        if not named and self.env.setup.masks and _is_mask(slot):
            return [rows[:, -len(self.env.action_names) :]]
        if not named and slot.name != slots[0].name:
            raise SilverError(
                f"{self.env.title} has nothing for the model's input {slot.name[:60]!r}. Give the model one input, "
                "or one for each key of the observation, named as the key. A policy with memory cannot be explained."
            )
        values = [part.values(rows) for part in named or parts]
        if len(values) > 1:
            values = [np.hstack([each.reshape(len(rows), -1) for each in values])]
        elif values[0].ndim == 4:
            values.append(values[0].transpose(0, 3, 1, 2))
        return [*values, np.hstack([part.one_hot(rows) for part in named or parts])]

    def _run(self, rows: np.ndarray, wanted: list[str]) -> list[np.ndarray]:
        slots = self._session.get_inputs()
        feed = {slot.name: _fitted(slot, self._offers(slot, rows), self.env.title) for slot in slots}
        size = _batch_size(slots[0]) or len(rows)
        results = []
        try:
            for start in range(0, len(rows), size):
                # A batch of fixed size is filled up with copies of the last state.
                chosen = np.minimum(np.arange(start, start + size), len(rows) - 1)
                batch = {slot.name: feed[slot.name][start if _has_no_batch(slot) else chosen] for slot in slots}
                given = self._session.run(wanted, {name: np.asarray(value) for name, value in batch.items()})
                results.append([np.asarray(each, np.float64).reshape(size, -1) for each in given])
            return [np.concatenate(each)[: len(rows)] for each in zip(*results, strict=True)]
        except Exception as error:  # the runtime's exceptions have no base of their own
            raise SilverError(f"The ONNX model failed: {str(error)[:300].rstrip('.')}. Export it again.") from None

    def respond(self, states: States) -> Response:
        rows = states.observations
        wanted = [self._session.get_outputs()[0].name, *([onnx_graphs.FEATURES] if self.has_features else [])]
        answers, *own = self._run(rows, wanted)
        outputs = np.array([outputs_for(answer, self.env) for answer in answers])
        outputs = masked(outputs, rows, self.env, UNLIKELY if self.outputs == "logits" else 1)
        return Response(own[0].astype(np.float32) if own else rows, outputs)

    def from_features(self, features: np.ndarray) -> np.ndarray:
        if self.has_features:
            return super().from_features(features)
        return self.respond(States(observations=features.astype(np.float32))).outputs

    def to_bytes(self) -> bytes:
        return self.content

    @classmethod
    def from_bytes(cls, content: bytes, card: AgentCard) -> Self:
        onnx_graphs.session(content)
        return cls(content, card.env)
