"""From the name that a researcher types, or an environment that they made in Python, to its description."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import gymnasium as gym
from gymnasium.envs import registration

from silver_core.agents.environments import atari, making
from silver_core.agents.environments.flat import FlatEnv
from silver_core.agents.environments.global_chance import GlobalChance
from silver_core.agents.environments.inspecting import atari_actions, is_too_wide, source_of_observations, true_form
from silver_core.agents.environments.names import vocabulary
from silver_core.agents.environments.probing import probe, trace
from silver_core.agents.environments.spaces import Layout, box_of
from silver_core.agents.environments.taps import Console
from silver_core.agents.environments.wrappers import names_after, wrapper_called
from silver_core.errors import SilverError, unknown
from silver_core.files import trust
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import EnvSpec
from silver_core.schema.env_setup import ArrayForm, EnvSetup, Names, Preprocessing

LONGEST_NAME = 80
_STOCK = ("gymnasium.envs.", "silver_core.")
_PLAIN_SETUP = EnvSetup()
_NO_NAMES = Names()


def _split(name: str) -> tuple[str, str]:
    """The module, if one has to be imported, and the id."""
    module, _, env_id = name.strip().rpartition(":")
    return "" if module in ("ale_py", "gymnasium") else module, env_id


def code_names(name: str, setup: EnvSetup = _PLAIN_SETUP) -> list[str]:
    """All that must be trusted before the environment is made."""
    return [*filter(None, _split(name)[:1]), *setup.code_names()]


def _entry_point(registered: registration.EnvSpec) -> str:
    maker: Any = registered.entry_point
    return (
        maker if isinstance(maker, str) else f"{getattr(maker, '__module__', '')}:{getattr(maker, '__qualname__', '')}"
    )


def _registered(env_id: str) -> registration.EnvSpec | None:
    """The id in any letter case; or, failing that, the newest version of it. ALE's own entries are passed over."""
    entries = [entry for entry in gym.registry.values() if not _entry_point(entry).startswith("ale_py")]
    exact = [entry for entry in entries if entry.id.lower() == env_id.lower()]
    versions = [entry for entry in entries if atari.bare(entry.id) == atari.bare(env_id)]
    if not versions or (not exact and atari.rom_called(env_id)):
        return None
    newest = max(versions, key=lambda entry: entry.version or 0)
    # Gymnasium still lists MuJoCo's -v2 and -v3, but no longer runs them.
    retired = "mujoco" in _entry_point(newest) and env_id.endswith(("-v2", "-v3"))
    return exact[0] if exact and not retired else newest


def _checked(names: Sequence[str], count: int, what: str) -> list[str]:
    cleaned = [" ".join(name.split()) for name in names]
    if len(cleaned) != count:
        raise SilverError(f"{len(cleaned)} names were given for {count} {what}. Give one for each, in order.")
    if len({name.lower() for name in cleaned}) < len(cleaned) or not all(0 < len(n) <= LONGEST_NAME for n in cleaned):
        raise SilverError(f"Give each of the {what} a name of its own, of 1 to {LONGEST_NAME} characters.")
    return cleaned


def _observation_names(env: FlatEnv, given: Sequence[str]) -> list[str]:
    """Names may be given for the finished row, or for the observation before wrappers stacked or extended it."""
    if len(given) == env.layout.width:
        return _checked(given, env.layout.width, "observations")
    layers: list[Any] = [env.env]
    while layers[0] is not env.unwrapped:
        layers.insert(0, layers[0].env)
    known = vocabulary(env.unwrapped)
    names: Sequence[str] = ()
    with suppress(SilverError):  # what the wrappers are there to replace may be of any kind
        inner = Layout(env.unwrapped.observation_space, known.digits)
        stated = given or known.observations
        names = stated if len(stated) == inner.width else () if given else inner.names()
    for wrapper in layers[1:]:
        names = names_after(wrapper, names) if names else ()
    if len(names) != env.layout.width:
        names = given or env.layout.names()
    return _checked(names, env.layout.width, "observations")


def _action_names(env: FlatEnv, given: Sequence[str]) -> list[str]:
    known = vocabulary(env.unwrapped).actions
    same_kind = type(env.actions.space) is type(env.unwrapped.action_space)
    names = given or (known if same_kind and len(known) == len(env.actions) else env.actions.names())
    return _checked(names, len(env.actions), "actions")


def _first_look(env_id: str, setup: EnvSetup) -> tuple[bool, ArrayForm | None]:
    """Whether its observations are passed on whole; and what they really are, where its space says otherwise."""
    with making.trial_instance(env_id, setup.changed(masks=False), pixels=True) as env, GlobalChance(0):
        declared, emulated = env.layout.space, isinstance(env.tap, Console)
        form = true_form(declared, env.first_observation(0)[0], emulated)
        return emulated or is_too_wide(box_of(form) if form else declared), form


def _with_preprocessing(spec: EnvSpec, env: FlatEnv, names: Names) -> EnvSpec:
    if names.observations:
        raise SilverError(f"{spec.title} gives pictures, which have no named numbers. Leave out those names.")
    found = Preprocessing(shape=env.layout.shape, source=source_of_observations(env))
    if not isinstance(env.tap, Console):
        return spec.changed(preprocessing=found)
    with GlobalChance(0):
        presses, frames = atari_actions(env, env.tap)
    return spec.changed(
        rom=env.tap.rom,
        action_names=spec.action_names if names.actions or not presses else presses,
        preprocessing=found.changed(frames_per_step=frames or 1, sticky=round(env.tap.sticky, 6)),
    )


def _describe(env_id: str, setup: EnvSetup, names: Names) -> EnvSpec:
    pixels, form = _first_look(env_id, setup)
    instance = partial(making.trial_instance, env_id, setup, pixels, form)
    with instance() as env, instance() as other:
        actions = _action_names(env, names.actions)
        masks = [f"{action} is allowed" for action in actions if setup.masks]
        spec = EnvSpec(
            id=env_id,
            observation_names=() if pixels else (*_observation_names(env, names.observations), *masks),
            action_names=tuple(actions),
            action_bounds=env.actions.bounds,
            setup=setup,
        )
        if spec.runs_own_code or form:
            repeatable, quirks = probe(env, other)
            spec = spec.changed(repeatable=repeatable, quirks=quirks.changed(observation=form))
        else:
            spec = spec.changed(repeatable=trace(env) == trace(other))
        return _with_preprocessing(spec, env, names) if pixels else spec


def _rebuildable(registered: registration.EnvSpec, setup: EnvSetup) -> EnvSetup:
    """The setup, with all that another process needs to make what this one registered. Raises if none could."""
    entry_point = _entry_point(registered)
    if not trust.CODE_NAME.fullmatch(entry_point) or entry_point.startswith("__main__:"):
        raise SilverError("The class lies in no module.")
    limit = {"max_episode_steps": registered.max_episode_steps} if registered.max_episode_steps else {}
    arguments = {key: value for key, value in registered.kwargs.items() if key != "render_mode"} | limit
    wrappers = [wrapper_called(each.entry_point, each.kwargs or {}) for each in registered.additional_wrappers]
    own = EnvSetup.parse({"entry_point": entry_point, "arguments": arguments, "wrappers": wrappers})
    if entry_point.startswith(_STOCK) and registered.id in gym.registry:
        own = own.changed(entry_point=None)
    # Code that this process already runs registered these names; no file or page supplied them.
    trust.grant(Workspace.default(), own.code_names())
    return setup.changed(
        entry_point=own.entry_point, arguments=own.arguments | setup.arguments, wrappers=own.wrappers + setup.wrappers
    )


def _atari(typed: str, rom: str, setup: EnvSetup, names: Names) -> EnvSpec:
    """With a wrapper or an argument, the id is made as Gymnasium makes it. A bare name stands for its -v5."""
    standard = atari.atari_spec(rom)
    if not (setup.arguments or setup.wrappers):
        if setup.masks or names != _NO_NAMES:
            raise SilverError("An Atari game has ALE's own action names, and no masks. Leave out the masks and names.")
        return standard
    ids = {env_id.lower(): env_id for env_id, entry in gym.registry.items() if entry.kwargs.get("game") == rom}
    if typed.lower() not in ids and re.search(r"-v\d+$", typed):
        raise SilverError(
            f"Gymnasium has no {typed[:100]}. Choose from {', '.join(ids.values())}. A Deterministic game is the plain "
            "-v4 with --env-arg frameskip=4, or 3 for Space Invaders."
        )
    return _describe(ids.get(typed.lower(), standard.id), setup, names)


def _imported_id(name: str) -> str:
    """The id, once the module that registers it has run."""
    module, env_id = _split(name)
    if module:
        trust.load(module)
    return env_id


def is_atari(name: str) -> bool:
    env_id = _imported_id(name)
    return _registered(env_id) is None and atari.rom_called(env_id) is not None


def resolve(name: str, setup: EnvSetup = _PLAIN_SETUP, names: Names = _NO_NAMES) -> EnvSpec:
    """Describe an environment.

    Args:
        name: An ALE game, a Gymnasium id, or MODULE:ID for one that a trusted module registers.
        setup: Its keyword arguments, wrappers and masks.
        names: What to call its observations and actions.
    """
    trust.require(code_names(name, setup))
    env_id = _imported_id(name)
    registered = _registered(env_id)
    if registered is None and (rom := atari.rom_called(env_id)):
        return _atari(env_id, rom, setup, names)
    if registered is None:
        raise unknown("environment", env_id, gym.registry, "ALE games work too, and your own as MODULE:ID.")
    if module := _split(name)[0]:
        return _describe(f"{module}:{registered.id}", setup, names)
    if not _entry_point(registered).startswith(_STOCK):
        try:
            setup = _rebuildable(registered, setup)
        except SilverError:
            setup = setup.changed(session=making.keep_for_session(registered))
    return _describe(registered.id, setup, names)


def describe_instance(env: gym.Env, masks: bool = False, names: Names = _NO_NAMES) -> EnvSpec:
    """Describe an environment that was made in Python. Episodes are played on copies, and it is left as it is."""
    registered = env.spec
    env_id = registered.id if registered else type(env.unwrapped).__name__
    if type(env.unwrapped).__module__.startswith("ale_py"):
        raise SilverError(f"Give an Atari game by its name, such as {env_id!r}. Name wrappers with `silver import`.")
    copied = EnvSetup(masks=masks, session=making.keep_for_session(env))
    if registered:
        with suppress(SilverError):
            rebuilt = _rebuildable(registered, EnvSetup(masks=masks))
            # An instance may have been changed by hand since it was made.
            instance = partial(making.trial_instance, env_id, pixels=not masks)
            with instance(rebuilt) as made, instance(copied) as given:
                alike = trace(made) == trace(given)
            if alike:
                return _describe(env_id, rebuilt, names)
    return _describe(env_id, copied, names)
