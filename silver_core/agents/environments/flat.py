"""An environment as every policy and surrogate meets it: a row of numbers in, an index or controls out."""

import math
import re
import warnings
from typing import Any

import gymnasium as gym
import numpy as np

from silver_core.agents.environments.faults import EnvironmentFault
from silver_core.agents.environments.names import vocabulary
from silver_core.agents.environments.spaces import Actions, Layout
from silver_core.agents.environments.taps import Console, Tap
from silver_core.errors import SilverError, described_fault

MAX_EPISODE_STEPS = 27_000  # ALE's 30 minutes of play; also ends Gymnasium environments that set no limit
_NO_OPENGL = "MuJoCo found no OpenGL, so no pictures are drawn. With no screen, set MUJOCO_GL to egl or osmesa."

_OLD_API = {
    "not enough values to unpack (expected 5)": "its step() returns four values",
    "too many values to unpack (expected 4)": "it expects four values of step()",
    "reset() got an unexpected keyword argument 'seed'": "its reset() takes no seed",
    "reset() got an unexpected keyword argument 'options'": "its reset() takes no options",
}
"""What Python says when each is met."""
_NEW_API = (
    "Let reset(self, *, seed=None, options=None) return (observation, info), and step() return (observation, reward, "
    "terminated, truncated, info); or wrap the old environment in Shimmy's GymV21CompatibilityV0."
)


class FlatEnv(gym.Wrapper):
    _lacks_opengl = False
    """For the whole process, which GLFW ends if it is asked for a window again."""
    source: object = None
    """What it was made from. Instances with equal sources are interchangeable."""
    reusable = False
    """Whether another episode may have it next."""

    def __init__(
        self, env: gym.Env, title: str, masks: bool, space: gym.Space, pixels: bool = False, tap: Tap | None = None
    ) -> None:
        """Wrap an environment.

        Args:
            env: With all its own wrappers.
            title: What messages call it.
            masks: Whether each row ends with the action mask.
            space: What its observations really are.
            pixels: Whether they are passed on whole, at any size.
            tap: Where its raw screen is read.
        """
        super().__init__(env)
        self.title, self.masks, self.pixels, self.tap = title, masks, pixels, tap
        unchanged = space == env.unwrapped.observation_space
        self.layout = Layout(space, vocabulary(env.unwrapped).digits if unchanged else (), pixels)
        if masks and pixels:
            raise SilverError("Action masks go with observations of a few numbers. Let the policy mask its own scores.")
        self.actions = Actions(env.action_space)
        if masks and self.actions.bounds:
            raise SilverError("Its actions are continuous, so none can be masked. Leave out the masks.")
        shape = (self.layout.width + len(self.actions),) if masks else self.layout.shape
        self.observation_space = gym.spaces.Box(-np.inf, np.inf, shape)
        self.action_space = gym.spaces.Discrete(len(self.actions))
        if self.actions.bounds:
            self.action_space = gym.spaces.Box(*np.array(self.actions.bounds, np.float32))
        # ALE has a limit of its own, in frames.
        limits = (env.spec.max_episode_steps, env.spec.kwargs.get("max_num_frames_per_episode")) if env.spec else ()
        limited = any(limits)
        self._most_steps = math.inf if limited else MAX_EPISODE_STEPS
        self._steps = 0
        self._allowed = np.zeros(0, bool)

    def _mask(self, info: dict[str, Any]) -> np.ndarray:
        if self.env.has_wrapper_attr("action_masks"):
            given = np.hstack(self.env.get_wrapper_attr("action_masks")())
        elif "action_mask" in info:
            given = np.hstack(info["action_mask"])
        else:
            raise SilverError(
                f"The agent needs action masks, but {self.title} has no method action_masks() and no "
                "info['action_mask']. Name the wrapper that gave them in training, with --wrapper MODULE:NAME."
            )
        return self.actions.options_taken() @ given.astype(bool) == len(self.actions.choices)

    def _row(self, observation: Any, info: dict[str, Any]) -> np.ndarray:
        row = self.layout.flatten(observation)
        if row.shape != self.layout.shape or not (self.pixels or np.isfinite(row).all()):
            raise SilverError(f"{self.title} gave an observation that is not finite, or not of the shape it declares.")
        if not self.masks:
            return row
        self._allowed = self._mask(info)
        return np.concatenate([row, self._allowed])

    def _take_turn(self) -> None:
        if isinstance(self.tap, Console):
            self.tap.take_turn()

    def _fault(self, error: Exception) -> SilverError:
        if isinstance(error, SilverError):
            return EnvironmentFault(str(error))
        if old := _OLD_API.get(re.sub(r", got \d+", "", str(error)).rpartition(".")[2]):
            return EnvironmentFault(f"{self.title} or a wrapper of it follows the old Gym API: {old}. {_NEW_API}")
        forbids = not self.masks and self.env.has_wrapper_attr("action_masks")
        remedy = "If it forbids some actions, import the agent with --masks." if forbids else "Correct it there."
        return EnvironmentFault(f"{self.title} raised {described_fault(error)}. {remedy}")

    def first_observation(self, seed: int | None) -> tuple[Any, dict]:
        """Reset, and give the observation as the environment does, with its info."""
        self._steps = 0
        self._take_turn()
        try:
            given = self.env.reset(seed=seed)
        except Exception as error:
            raise self._fault(error) from error
        if not (isinstance(given, tuple) and len(given) == 2 and isinstance(given[1], dict)):
            raise EnvironmentFault(f"{self.title} follows the old Gym API: its reset() returns no info. {_NEW_API}")
        return given

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[np.ndarray, dict]:
        observation, info = self.first_observation(seed)
        try:
            return self._row(observation, info), info
        except Exception as error:
            raise self._fault(error) from error

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict]:
        """Only a surrogate can choose an action that is masked. The first allowed one is then taken for it."""
        if self.masks and not self._allowed[int(action)]:
            action = self._allowed.argmax()
        self._steps += 1
        self._take_turn()
        try:
            observation, reward, terminated, truncated, info = self.env.step(self.actions.for_env(action))
            truncated = truncated or self._steps >= self._most_steps
            if not math.isfinite(reward := np.asarray(reward, float).item()):
                raise SilverError(f"{self.title} gave the reward {reward}. Correct it there.")
            return self._row(observation, info), reward, bool(terminated), bool(truncated), info
        except Exception as error:
            raise self._fault(error) from error

    def picture(self) -> np.ndarray | None:
        """The state in colour; None when the environment draws none."""
        needs_opengl = hasattr(self.unwrapped, "mujoco_renderer")
        if self.render_mode != "rgb_array" or (needs_opengl and self._lacks_opengl):
            return None
        try:
            drawn = self.env.render()
        except NotImplementedError:
            return None
        except Exception as error:
            if not needs_opengl:
                raise self._fault(error) from error
            FlatEnv._lacks_opengl = True
            warnings.warn(_NO_OPENGL, stacklevel=1)
            return None
        if drawn is None:
            return None
        picture = np.atleast_3d(np.asarray(drawn))
        return np.broadcast_to(picture[..., :3], (*picture.shape[:2], 3)).astype(np.uint8)
