"""How a researcher's environment is made, as data; and which parts of that could run code."""

import re
from collections.abc import Iterator
from typing import Literal

from pydantic import Field, JsonValue

from silver_core.files.frozen import Frozen

_PLAIN_WORDS = re.compile(r"[\w +-]*")


class Wrapper(Frozen):
    name: str
    """MODULE:NAME, or the bare name of one that is built in."""
    arguments: dict[str, JsonValue] = Field(default_factory=dict)


def _texts(value: JsonValue) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _texts(inner)


class EnvSetup(Frozen):
    arguments: dict[str, JsonValue] = Field(default_factory=dict)
    """Keyword arguments for `gymnasium.make`."""
    wrappers: tuple[Wrapper, ...] = ()
    """The innermost first."""
    masks: bool = False
    """Whether the observation ends with a column for each action, which is 1 while that action is allowed."""
    entry_point: str | None = None
    """MODULE:CLASS, for an environment that a Python session registered and no module does."""
    session: str | None = None
    """Set when the environment exists only in the Python session that described it."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    def code_names(self) -> list[str]:
        """What must be trusted. An argument that is more than plain words may name a class or a file."""
        names = [self.entry_point] if self.entry_point else []
        names += [wrapper.name for wrapper in self.wrappers if ":" in wrapper.name]
        texts = _texts([self.arguments, *(wrapper.arguments for wrapper in self.wrappers)])
        return names + [text for text in texts if not _PLAIN_WORDS.fullmatch(text)]


class ArrayForm(Frozen):
    shape: tuple[int, ...]
    dtype: str = Field(pattern=r"^(bool|u?int(8|16|32|64)|float(16|32|64))$")


Source = Literal["screen", "memory", "unknown"]


class Preprocessing(Frozen):
    """Of an environment whose observations reach the policy as its wrappers give them, and are too large to store."""

    shape: tuple[int, ...]
    """Of the observation. A dictionary's parts lie in one flat row."""
    source: Source = "unknown"
    """What the observation is made from, beneath the wrappers."""
    frames_per_step: float = Field(1, gt=0)
    """On Atari, the mean number of the emulator's frames."""
    sticky: float = 0
    """On Atari, the chance that a frame repeats the last action."""


class Quirks(Frozen):
    """What trying an environment out has shown of how it must be played."""

    carries_over: bool = False
    """Whether an episode may depend on others, so that they are played one after another on one instance."""
    global_chance: bool = False
    """Whether it draws from `random` or `np.random`."""
    observation: ArrayForm | None = None
    """What its observations really are, where its space says otherwise."""


class Names(Frozen):
    """The researcher's own words. What is left empty is taken from the environment."""

    observations: tuple[str, ...] = ()
    actions: tuple[str, ...] = ()
