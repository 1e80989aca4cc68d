"""A variant changes the environment itself, so unlike occlusion it shows the agent no impossible scene."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from pydantic import JsonValue

if TYPE_CHECKING:
    from silver_core.agents.agent import Agent

MemoryEdit = Callable[[np.ndarray, np.ndarray | None], None]


@dataclass(frozen=True)
class Variant:
    """Another version of the agent's environment.

    Args:
        name: A few words, such as "lazy opponent".
        about: A sentence that says what differs.
        arguments: Keyword arguments for the environment, laid over its own. A standard Atari game takes `mode`,
            `difficulty` and `repeat_action_probability`.
        memory: For an Atari game, a function that is called before each step. It is given the 128 bytes of memory, to
            change in place, and the memory as it left it one step earlier, or None at the first step.
        control: A player that reads only what matters: an agent, or the text of a rule file. If the variant harms the
            agent and not the control, the agent relies on a shortcut.
    """

    name: str
    about: str = ""
    arguments: Mapping[str, JsonValue] = field(default_factory=dict)
    memory: MemoryEdit | None = None
    control: "Agent | str | None" = None
