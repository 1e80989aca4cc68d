"""A process that answers What if's questions to a run's agent, so that the server itself loads no torch.

It is given the run's folder. It reads a JSON line for each question, and writes one for each answer.
"""

import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from silver_core.agents.agent import Agent
from silver_core.agents.networks import one_thread
from silver_core.agents.policies.base import PolicyState
from silver_core.concepts import States
from silver_core.errors import SilverError
from silver_core.runs.run import Run


@dataclass(eq=False)
class Answerer:
    run: Run
    _agent: Agent | None = None
    _remembered: tuple[int, PolicyState] | None = None

    @property
    def agent(self) -> Agent:
        self._agent = self._agent or Agent.load(self.run.folder / "agent")
        return self._agent

    def _memory_at(self, row: int) -> PolicyState:
        """A copy of the policy's state as it came to a held-out row."""
        policy, held_out = self.agent.policy, self.run.held_out
        if self._remembered is None or self._remembered[0] != row:
            state, start = policy.initial_state(), held_out.offsets[held_out.episode_of_row[row]]
            earlier = States.of(held_out, slice(start, row if policy.recurrent else start))
            for step in range(len(earlier)):
                (state,) = policy.step(earlier[[step]], [state]).policy_states
            self._remembered = row, state
        return policy.copy_state(self._remembered[1])

    def outputs(self, row: int, inputs: list[float]) -> list[float]:
        """The agent's outputs at a held-out row, were these its `what_if.agent_inputs`."""
        policy, values = self.agent.policy, np.array([inputs], np.float32)
        if self.run.card.env.atari:
            return policy.from_features(values)[0].tolist()
        return policy.step(States(observations=values), [self._memory_at(row)]).response.outputs[0].tolist()


def main() -> None:
    # Whatever a researcher's code prints must not pass for an answer.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    answerer = Answerer(Run(Path(sys.argv[1])))
    with one_thread():
        for line in sys.stdin:
            try:
                answer: dict[str, object] = {"outputs": answerer.outputs(**json.loads(line))}
            except SilverError as error:
                answer = {"error": str(error)}
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
