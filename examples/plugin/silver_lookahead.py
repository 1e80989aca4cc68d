"""An example plug-in for SILVER Lab. Install it, and run `silver plugins --add silver_lookahead`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np

from silver_core import AtState, Explanation, Run, Setting, StudiedAgent, Table, Task, Text, Trial

FURTHEST = 20


class Lookahead(Task):
    """Will the agent take the same action a few steps from now? The recorded episode gives the key."""

    name = "lookahead"
    title = "Looking ahead"
    settings = (Setting("steps", "Steps ahead", default=3, low=1, high=FURTHEST),)
    introduction = "At each moment you will be told what the agent does. Say whether it does the same a little later."

    @property
    def method(self) -> str:
        return (
            f"In {self.values['trials']} states they were told the agent's action, and judged whether its action "
            f"{self.values['steps']} steps later was the same."
        )

    @classmethod
    def prepare(cls, run: Run, states: Mapping[int, Any]) -> dict[str, list[int]]:
        """The actions that followed each state, up to the end of its episode."""
        recorded, later = run.held_out, {}
        for number, state in states.items():
            rows = slice(state.row + 1, state.row + 1 + FURTHEST)
            in_episode = recorded.episode_of_row[rows] == recorded.episode_of_row[state.row]
            later[str(number)] = recorded.actions[rows][in_episode].tolist()
        return later

    def trials(self, agent: StudiedAgent) -> Iterator[Trial]:
        steps = self.values["steps"]
        for number, state in agent.states.items():
            later = agent.prepared[str(number)]
            if len(later) >= steps:
                yield Trial(
                    stimulus=f"state-{number}",
                    state=number,
                    blocks=[Text(text=f"Now it takes {agent.actions[state.action]}.")],
                    prompt=f"Which action does it take {steps} steps from now?",
                    options=["The same one", "Another one"],
                    answer="The same one" if later[steps - 1] == state.action else "Another one",
                )


class ActionShares(Explanation):
    """How often the agent takes each action."""

    kind = "table of actions"
    scope = "policy"
    guide = "Each line is an action. The longer its bar, the more often the agent takes it."

    @classmethod
    def of(cls, run: Run) -> list[Self]:
        return [cls(run, "action-shares")]

    def shares(self) -> np.ndarray:
        actions = self.run.held_out.actions
        return np.bincount(actions, minlength=len(self.run.card.env.choices)) / len(actions)

    def whole(self) -> tuple[Table]:
        rows = [(name, f"{share:.0%}") for name, share in zip(self.run.card.env.choices, self.shares(), strict=True)]
        return (Table(header=("Action", "How often"), rows=rows, bars=self.shares().tolist()),)

    def at(self, rows: Sequence[int]) -> list[AtState]:
        """Its reader expects the commonest action everywhere."""
        return [AtState(action=int(self.shares().argmax()))] * len(rows)
