"""Any network, from any framework, as an ONNX graph.

The graph is stored as `importing/onnx_models` prepares it. Its first input takes the observation, and its first
output is the answer. The names below are those of the inputs and outputs that it may have besides.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from silver_core.agents import tally
from silver_core.agents.policies import onnx_graphs
from silver_core.agents.policies.answers import UNLIKELY, masked, outputs_for, ruled_out
from silver_core.agents.policies.base import Policy, PolicyState, PolicyStep, Response
from silver_core.agents.policies.onnx_feeding import run_model
from silver_core.concepts import States
from silver_core.schema.cards import AgentCard, EnvSpec, Outputs

OWN = "silver:"
"""Begins each name that was added to the graph, so that none clashes with the exporter's."""
FEATURES = "features"
"""The output that surrogates read, where they do not read the observation."""
NOISE = f"{OWN}noise"
"""The input of standard normal draws by which controls are sampled. Zeros give the greedy controls."""
STATE, NEXT_STATE = f"{OWN}state", f"{OWN}next state"
"""The recurrent state before and after a step, as one row."""


@dataclass(frozen=True)
class OnnxPolicy(Policy):
    KIND = "onnx"
    FILE = "model.onnx"

    content: bytes
    env: EnvSpec

    @cached_property
    def _output_names(self) -> list[str]:
        return [output.name for output in onnx_graphs.session(self.content).get_outputs()]

    @cached_property
    def _features(self) -> list[str]:
        return [name for name in self._output_names[1:] if name.removeprefix(OWN) == FEATURES]

    @property
    def has_features(self) -> bool:
        return bool(self._features)

    @property
    def outputs(self) -> Outputs:
        """The first output's name says whether its scores are logits or Q-values."""
        name = self._output_names[0].lower()
        if self.env.continuous:
            return "controls"
        return "logits" if "logit" in name else "values" if "value" in name else "scores"

    def _checked(self, answers: np.ndarray, rows: np.ndarray) -> np.ndarray:
        margin = UNLIKELY if self.outputs == "logits" else 1
        one_each = answers.shape[1] == len(self.env.action_names)
        if one_each and (np.abs(answers) < 1e30).all():
            outputs = answers.clip(*self.env.action_bounds or (-np.inf, np.inf)).astype(np.float32)
        else:
            outputs = np.array([outputs_for(answer, self.env) for answer in answers])
            if one_each and self.outputs == "logits":
                outputs = ruled_out(outputs, answers < -1e30, margin)
        return masked(outputs, rows, self.env, margin)

    @cached_property
    def _input_widths(self) -> dict[str, int]:
        slots = onnx_graphs.session(self.content).get_inputs()
        return {slot.name: slot.shape[-1] for slot in slots if slot.name in (NOISE, STATE)}

    @property
    def recurrent(self) -> bool:
        return STATE in self._input_widths

    @property
    def samples_controls(self) -> bool:
        return NOISE in self._input_widths

    def initial_state(self) -> PolicyState:
        return np.zeros(self._input_widths[STATE], np.float32) if self.recurrent else None

    def respond(self, states: States) -> Response:
        return self.step(states, [self.initial_state()] * len(states.observations)).response

    def step(self, states: States, policy_states: Sequence[PolicyState], noise: np.ndarray | None = None) -> PolicyStep:
        rows, answer = states.observations, self._output_names[0]
        tally.count(answered=len(rows))
        wanted = [answer, *self._features, *[NEXT_STATE] * self.recurrent]
        others = {NOISE: np.zeros((len(rows), len(self.env.action_names))), STATE: np.array(policy_states)}
        given = dict(zip(wanted, run_model(self.content, self.env, rows, wanted, others), strict=True))
        features = given[self._features[0]].astype(np.float32) if self._features else rows
        sampled = None
        if noise is not None:
            (noisy,) = run_model(self.content, self.env, rows, [answer], others | {NOISE: noise})
            sampled = self._checked(noisy, rows)
        following = list(given[NEXT_STATE].astype(np.float32)) if self.recurrent else policy_states
        return PolicyStep(Response(features, self._checked(given[answer], rows)), following, sampled)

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
