"""What an environment's observations and actions are called. It is known by its class, whatever its id."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any


@dataclass(frozen=True)
class Vocabulary:
    observations: Sequence[str] = ()
    actions: Sequence[str] = ()
    digits: tuple[int, ...] = ()
    """For an observation that numbers the cells of a grid, the grid's shape."""


_CAR = ("position", "velocity")
_LANDER = ("x", "y", "x velocity", "y velocity", "angle", "angular velocity", "left leg down", "right leg down")
_ENGINES = ("NOOP", "LEFT ENGINE", "MAIN ENGINE", "RIGHT ENGINE")
_JOINTS = tuple(f"{leg} {part}" for leg in ("back", "front") for part in ("thigh", "shin", "foot"))
_CHEETAH = (
    *("height", "pitch", *(f"{joint} angle" for joint in _JOINTS)),
    *("forward speed", "upward speed", "pitch speed", *(f"{joint} speed" for joint in _JOINTS)),
)
_BY_CLASS: dict[str, Callable[[Any], Vocabulary]] = {
    "CartPoleEnv": lambda env: Vocabulary(
        ("cart position", "cart velocity", "pole angle", "pole angular velocity"), ("LEFT", "RIGHT")
    ),
    "MountainCarEnv": lambda env: Vocabulary(_CAR, ("LEFT", "COAST", "RIGHT")),
    "Continuous_MountainCarEnv": lambda env: Vocabulary(_CAR, ("force",)),
    "PendulumEnv": lambda env: Vocabulary(("cos θ", "sin θ", "angular velocity"), ("torque",)),
    "AcrobotEnv": lambda env: Vocabulary(
        ("cos θ1", "sin θ1", "cos θ2", "sin θ2", "θ1 velocity", "θ2 velocity"), ("TORQUE −1", "NO TORQUE", "TORQUE +1")
    ),
    "LunarLander": lambda env: Vocabulary(_LANDER, ("main engine", "side engines") if env.continuous else _ENGINES),
    "HalfCheetahEnv": lambda env: Vocabulary(_CHEETAH, [f"{joint} torque" for joint in _JOINTS]),
    "ToyCar": lambda env: Vocabulary(_CAR),
    "TaxiEnv": lambda env: Vocabulary(
        ("taxi row", "taxi column", "passenger place", "destination"),
        ("SOUTH", "NORTH", "EAST", "WEST", "PICK UP", "DROP OFF"),
        digits=(5, 5, 5, 4),
    ),
    "FrozenLakeEnv": lambda env: Vocabulary(("row", "column"), ("LEFT", "DOWN", "RIGHT", "UP"), (env.nrow, env.ncol)),
    "CliffWalkingEnv": lambda env: Vocabulary(("row", "column"), ("UP", "RIGHT", "DOWN", "LEFT"), env.shape),
    "BlackjackEnv": lambda env: Vocabulary(("own sum", "dealer's card", "usable ace"), ("STICK", "HIT")),
}


def minigrid_view(size: int) -> list[str]:
    """MiniGrid's view is indexed by column, row and channel, with the agent in the middle of the last row."""
    names = []
    for column, row, channel in product(range(size), range(size), ("object", "colour", "state")):
        ahead = size - 1 - row
        aside = column - size // 2
        place = [f"{ahead} ahead"] if ahead else []
        if aside:
            place.append(f"{abs(aside)} {'right' if aside > 0 else 'left'}")
        names.append(f"{channel} {' '.join(place) or 'carried'}")
    return names


def _minigrid(env: Any) -> Vocabulary:
    turns = {"left": "turn left", "right": "turn right"}
    actions = [turns.get(action.name, action.name).upper() for action in env.actions]
    return Vocabulary(["direction", *minigrid_view(env.agent_view_size)], actions)


def _highway(env: Any) -> Vocabulary:
    observations: list[str] = []
    if type(env.observation_type).__name__ == "KinematicObservation":
        cars = ["own", *(f"car {number}" for number in range(1, env.observation_type.vehicles_count))]
        observations = [f"{car} {feature}" for car in cars for feature in env.observation_type.features]
    actions = getattr(env.action_type, "actions", {})
    return Vocabulary(observations, [name.replace("_", " ") for name in actions.values()])


_BY_LIBRARY = {"minigrid": _minigrid, "highway_env": _highway}


def vocabulary(env: Any) -> Vocabulary:
    """For an unwrapped environment. Its attributes `observation_names` and `action_names` come first."""
    known = Vocabulary()
    if type(env).__module__.startswith(("gymnasium.envs.", "silver_core.")) and type(env).__name__ in _BY_CLASS:
        known = _BY_CLASS[type(env).__name__](env)
    for library in {ancestor.__module__.split(".")[0] for ancestor in type(env).__mro__} & set(_BY_LIBRARY):
        known = _BY_LIBRARY[library](env)
    return Vocabulary(
        [str(name) for name in getattr(env, "observation_names", known.observations)],
        [str(name) for name in getattr(env, "action_names", known.actions)],
        known.digits,
    )
