"""What RL Baselines3 Zoo records of a training: its environment's arguments and wrappers."""

import ast
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from silver_core.agents.environments.wrappers import wrapper_called
from silver_core.errors import SilverError
from silver_core.files.archives import MEGABYTE, read_limited
from silver_core.schema.env_setup import EnvSetup, Wrapper

MOST_CONFIG_BYTES = MEGABYTE // 16
MOST_VALUES = 10_000
FILES = ("config.yml", "args.yml", "env_kwargs.yml")
_HARMLESS = ("Monitor", "VecMonitor", "RecordEpisodeStatistics", "DelayedRewardWrapper")
"""These change neither what the agent sees and does, nor an episode's return."""
_ATARI_DEFAULTS = {"frame_skip": 4, "screen_size": 84}


class _Loader(yaml.SafeLoader):
    """Builds no object that a tag names."""

    def flatten_mapping(self, node: Any) -> None:
        """Merge keys can grow a mapping exponentially, and the Zoo writes none."""


def _python_value(loader: _Loader, tag: str, node: Any) -> Any:
    if tag == "object/apply:collections.OrderedDict":
        return dict(loader.construct_sequence(node, deep=True)[0])
    return loader.construct_sequence(node, deep=True) if tag == "tuple" else Ellipsis


_Loader.add_multi_constructor("tag:yaml.org,2002:python/", _python_value)


def _is_small(value: Any) -> bool:
    """Aliases let a short file stand for a vast or endless value."""
    waiting = [value]
    for each in waiting:
        if isinstance(each, list | tuple | dict):
            waiting.extend(each.values() if isinstance(each, dict) else each)
        if len(waiting) > MOST_VALUES:
            return False
    return True


def _read(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        values = yaml.load(read_limited(path, MOST_CONFIG_BYTES), _Loader) or {}
        if isinstance(values, dict) and _is_small(values):
            return values
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise SilverError(f"{path.name} is not valid YAML at line {line}: {error.problem}. Restore it.") from None
    except (yaml.YAMLError, TypeError, ValueError, IndexError, RecursionError):
        pass
    raise SilverError(f"{path.name} is not an RL Zoo configuration. Restore it or remove it.")


def literal_keywords(text: str) -> dict[str, Any]:
    """The keywords of `anything(a=1, b="x")`, or the items of a dictionary's text. Nothing is evaluated."""
    try:
        parsed = ast.parse(text.strip(), mode="eval").body
        if isinstance(parsed, ast.Call) and not parsed.args and all(each.arg for each in parsed.keywords):
            return {str(each.arg): ast.literal_eval(each.value) for each in parsed.keywords}
        return dict(ast.literal_eval(parsed))
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        raise SilverError(f"{text[:100]!r} must hold only keywords with plain values, such as (size=4).") from None


def _keywords(value: Any) -> dict[str, Any]:
    if value and not isinstance(value, str | dict):
        raise SilverError("The RL Zoo configuration holds arguments that are not keywords. Restore it.")
    return literal_keywords(value) if isinstance(value, str) and value else dict(value or {})


def _wrappers(listed: Any) -> list[Wrapper]:
    """The Zoo gives one name, or a list of names and of {name: arguments}."""
    wrappers = []
    for entry in listed if isinstance(listed, list) else [listed] if listed else []:
        for name, arguments in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            if str(name).rpartition(".")[2] not in _HARMLESS:
                wrappers.append(wrapper_called(str(name), _keywords(arguments)))
    return wrappers


@dataclass(frozen=True)
class ZooRecord:
    env: str
    setup: EnvSetup
    frame_stack: int
    normalised: bool | None

    @property
    def sticky(self) -> float | None:
        """For an Atari game, the chance of a repeated action in training, if the record states it."""
        given = [wrapper.arguments.get("action_repeat_probability") for wrapper in self.setup.wrappers]
        given.append(self.setup.arguments.get("repeat_action_probability"))
        chances = [float(chance) for chance in given if isinstance(chance, int | float)]
        return max(chances, default=None)

    @property
    def has_usual_frames(self) -> bool:
        """For an Atari game, whether it was in its default mode, with one action in four frames, at 84×84."""
        arguments = dict(self.setup.arguments)
        skipped_by_ale = arguments.pop("frameskip", 4 if re.search(r"^ALE/|Deterministic", self.env) else 1)
        options = [_ATARI_DEFAULTS | wrapper.arguments for wrapper in self.setup.wrappers]
        return (
            set(arguments) <= {"repeat_action_probability"}
            and all(wrapper.name.endswith("AtariWrapper") for wrapper in self.setup.wrappers)
            and all(each["screen_size"] == 84 for each in options)
            and all((each["frame_skip"], skipped_by_ale) in ((4, 1), (1, 4), (2, 2)) for each in options)
        )

    @property
    def played_setup(self) -> EnvSetup:
        """The setup with its frame stack. The built-in AtariWrapper plays whole episodes for raw scores."""
        arguments, wrappers = dict(self.setup.arguments), []
        for wrapper in self.setup.wrappers:
            if wrapper.name.endswith("AtariWrapper"):
                kept = {key: value for key, value in wrapper.arguments.items() if key in (*_ATARI_DEFAULTS, "noop_max")}
                wrapper = Wrapper(name="AtariWrapper", arguments=kept)
                arguments |= {"repeat_action_probability": self.sticky} if self.sticky else {}
            wrappers.append(wrapper)
        if self.frame_stack > 1:
            wrappers.append(Wrapper(name="FrameStack", arguments={"n_stack": self.frame_stack}))
        return self.setup.changed(arguments=arguments, wrappers=wrappers)


def holds_a_record(folder: Path) -> bool:
    return any((folder / name).is_file() for name in FILES[:2])


def read_record(folder: Path) -> ZooRecord:
    config, command, stated = (_read(folder / name) for name in FILES)
    if others := _wrappers(config.get("vec_env_wrapper")):
        raise SilverError(
            f"The agent was trained with the vec_env_wrapper {others[0].name[:100]}, which cannot be rebuilt. "
            "Import its zip apart from config.yml, with a --wrapper that does the same for one environment."
        )
    arguments = _keywords(config.get("env_kwargs")) | _keywords(command.get("env_kwargs")) | stated
    arguments.pop("render_mode", None)
    setup = {"arguments": arguments, "wrappers": _wrappers(config.get("env_wrapper"))}
    normalise = config.get("normalize")
    if isinstance(normalise, str | dict):
        normalise = _keywords(normalise).get("norm_obs", True)
    frame_stack = config.get("frame_stack") or 1
    if not isinstance(frame_stack, int):
        raise SilverError("The frame_stack in config.yml is not a whole number. Restore the file.")
    normalised = None if normalise is None else bool(normalise)
    return ZooRecord(str(command.get("env", "")), EnvSetup.parse(setup, "env_kwargs"), frame_stack, normalised)
