"""Named observations are concepts already, and each action is a move of its own."""

from collections.abc import Mapping

import numpy as np

from silver_core.concepts.game import Concepts, Move
from silver_core.concepts.inputs import Column, States
from silver_core.errors import SilverError
from silver_core.schema.cards import EnvSpec


def _ways(statement: str) -> tuple[str, str]:
    return f"{statement} left", f"{statement} right"


_ABOUT = {
    "CartPole": ("Keep the pole upright, and the cart on the track, by pushing the cart left or right.", "the cart"),
    "MountainCar": ("Reach the flag on the right hill. The car is too weak to climb it without a run-up.", "the car"),
    "MountainCarContinuous": ("Reach the flag on the right hill with little effort. It takes a run-up.", "the car"),
    "Pendulum": ("Swing the rod up and hold it upright, by turning it at its pivot with little effort.", "the rod"),
    "Acrobot": ("Swing the tip of the two links above the line, by turning the joint between them.", "the joint"),
    "LunarLander": ("Land softly between the flags, using three engines and little fuel.", "the lander"),
    "HalfCheetah": ("Run forward as fast as possible, by turning the six joints of two legs.", "the runner"),
}
_ABOUT["LunarLanderContinuous"] = _ABOUT["LunarLander"]
_COLUMNS = {
    "CartPole": (
        Column("cart position", "cart", unit="m", about="Right of the centre is positive."),
        Column("cart velocity", "cart", unit="m/s", about="Rightward is positive."),
        Column("pole angle", "pole", unit="rad", about="Leaning right is positive.", signs=_ways("the pole leans")),
        Column(
            "pole angular velocity",
            "pole",
            unit="rad/s",
            about="Falling right is positive.",
            signs=_ways("the pole is tipping"),
        ),
    ),
    "MountainCar": (
        Column("position", about="The valley's floor is near −0.5, and the flag at 0.5."),
        Column("velocity", about="Rightward is positive.", signs=_ways("the car is rolling")),
    ),
    "Pendulum": (
        Column("cos θ", "angle", about="1 when the rod is upright, and −1 when it hangs down."),
        Column("sin θ", "angle", about="Left of the pivot is positive."),
        Column("angular velocity", unit="rad/s", about="Anticlockwise is positive."),
    ),
    "Acrobot": (
        Column("cos θ1", "upper link", about="1 when the upper link hangs straight down."),
        Column("sin θ1", "upper link"),
        Column("cos θ2", "lower link", about="1 when the two links are in line."),
        Column("sin θ2", "lower link"),
        Column("θ1 velocity", "upper link", unit="rad/s"),
        Column("θ2 velocity", "lower link", unit="rad/s"),
    ),
    "LunarLander": (
        Column("x", "place", about="Right of the pad is positive."),
        Column("y", "place", about="Height above the pad."),
        Column("x velocity", "speed", about="Rightward is positive."),
        Column("y velocity", "speed", about="Upward is positive.", signs=("it is sinking", "it is rising")),
        Column("angle", "tilt", unit="rad", about="Leaning left is positive."),
        Column("angular velocity", "tilt"),
        Column("left leg down", "legs", "flag", opposite="left leg up"),
        Column("right leg down", "legs", "flag", opposite="right leg up"),
    ),
}
_COLUMNS["MountainCarContinuous"] = _COLUMNS["MountainCar"]
_COLUMNS["LunarLanderContinuous"] = _COLUMNS["LunarLander"]
_MOVES = {
    "CartPole": {"LEFT": ("←", "push left"), "RIGHT": ("→", "push right")},
    "MountainCar": {"LEFT": ("←", "drive left"), "COAST": ("·", "coast"), "RIGHT": ("→", "drive right")},
    "Acrobot": {
        "TORQUE −1": ("↻", "turn the joint clockwise"),
        "NO TORQUE": ("·", "let the joint swing"),
        "TORQUE +1": ("↺", "turn the joint anticlockwise"),
    },
    "LunarLander": {
        "NOOP": ("·", "fire no engine"),
        "LEFT ENGINE": ("←", "fire the left engine"),
        "MAIN ENGINE": ("↑", "fire the main engine"),
        "RIGHT ENGINE": ("→", "fire the right engine"),
    },
}
_LEVELS = ("−−", "−", "·", "+", "++")
_DRIVING = (
    ("⇐", "drive hard left"),
    ("←", "drive gently left"),
    ("·", "coast"),
    ("→", "drive gently right"),
    ("⇒", "drive hard right"),
)
_RANGES = {
    ("MountainCarContinuous", 0): _DRIVING,
    ("ToyCar", 0): _DRIVING,
    ("Pendulum", 0): (
        ("↻↻", "turn it hard clockwise"),
        ("↻", "turn it gently clockwise"),
        ("·", "let it swing"),
        ("↺", "turn it gently anticlockwise"),
        ("↺↺", "turn it hard anticlockwise"),
    ),
}
"""The moves of a continuous control, one for each range from the lowest, by environment and the control's index."""


class Observations(Concepts):
    """An environment's observations, with wording for those of the classic control tasks."""

    def __init__(self, env: EnvSpec) -> None:
        known = {column.name: column for column in _COLUMNS.get(env.family, ())}
        masks = env.observation_names[-len(env.action_names) :] if env.setup.masks else ("",) * len(env.choices)
        known |= {mask: Column(mask, "allowed actions", "flag") for mask in masks}
        self.columns = tuple(known.get(name, Column(name)) for name in env.observation_names)
        self.goal, self.figure = _ABOUT.get(
            env.family, (f"Earn as much reward as possible in {env.title}.", "the agent")
        )
        self.actions = env.choices
        words = _MOVES.get(env.family, {})
        if env.continuous:
            plain = [(mark, f"use {choice}") for mark, choice in zip(_LEVELS, env.choices, strict=True)]
            words = dict(zip(env.choices, _RANGES.get((env.family, env.focus), plain), strict=True))
        lowered = [action.lower() for action in env.choices]
        names = lowered if len(set(lowered)) == len(lowered) else env.choices
        self.moves = tuple(
            Move(name, *words.get(action, ("", f"take {action}")), (action,), mask)
            for name, action, mask in zip(names, env.choices, masks, strict=True)
        )

    def values(self, states: States) -> Mapping[str, np.ndarray]:
        if not self.columns:
            return {}
        if states.observations.shape[1] != len(self.columns):
            raise SilverError(f"These states lack the {len(self.columns)} observations that this model reads.")
        return dict(zip(self.names, states.observations.T, strict=True))

    def follow(self, state: dict[str, float], changed: str, previous: float) -> None:
        """The sine and the cosine of one angle stay on the circle."""
        function, _, angle = changed.partition(" ")
        other = {"cos": f"sin {angle}", "sin": f"cos {angle}"}.get(function)
        if other in state:
            state[changed] = np.clip(state[changed], -1, 1)
            state[other] = np.copysign(np.sqrt(1 - state[changed] ** 2), state[other])
