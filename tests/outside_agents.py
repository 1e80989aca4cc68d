"""Other people's Atari agents, each with its own preprocessing, as a researcher would bring them in.

Tests and benchmarks copy this file into a folder as `theirs.py`, beside the folder `weights`.
"""

from collections import deque
from functools import cache
from pathlib import Path

import cv2
import gymnasium as gym
import numpy as np
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

WEIGHTS = Path(__file__).with_name("weights")


def resized(screen, side):
    return np.asarray(Image.fromarray(screen).resize((side, side), Image.Resampling.BILINEAR), np.float32) / 255


class PongFrame(gym.ObservationWrapper):
    """As greydanus/baby-a3c. Like the original, it leaves the observation space as it was."""

    def observation(self, screen):
        court = screen[35:195].mean(axis=2)
        stretched = (court - court.min()) * 255 / max(np.ptp(court), 1)
        return resized((stretched + 0.5).astype(np.uint8), 80)[None]


class Stacked(gym.Wrapper):
    """Repeats each action, takes the brighter of the last two frames, and keeps four."""

    skip = 4

    def reset(self, **options):
        screen, info = self.env.reset(**options)
        self.frames = deque([np.zeros_like(self.frame(screen))] * 3 + [self.frame(screen)], maxlen=4)
        return np.array(self.frames), info

    def step(self, action):
        total, screens = 0.0, []
        for _ in range(self.skip):
            screen, reward, terminated, truncated, info = self.env.step(action)
            total += reward
            screens.append(screen)
            if terminated or truncated:
                break
        self.frames.append(self.frame(np.maximum(screens[-1], screens[-2 % len(screens)])))
        return np.array(self.frames), total, terminated, truncated, info


class InvadersFrames(Stacked):
    """As Olson et al."""

    skip = 7

    def frame(self, screen):
        return resized(screen[35:195].mean(axis=2).astype(np.uint8), 80)


class BlindFrames(InvadersFrames):
    def frame(self, screen):
        return super().frame(screen) * (np.arange(80) < 70)[:, None]


class BreakoutFrames(Stacked):
    """As muupan/async-rl. OpenCV's bilinear filter does not smooth as it shrinks, and Pillow's does."""

    def frame(self, screen):
        grey = (screen @ np.float32([0.2126, 0.0722, 0.7152])).astype(np.uint8)
        return cv2.resize(grey, (84, 84), interpolation=cv2.INTER_LINEAR) / np.float32(255)


class Convolutions(nn.Module):
    def __init__(self, frames):
        super().__init__()
        for number, channels in enumerate([frames, 32, 32, 32], 1):
            self.add_module(f"conv{number}", nn.Conv2d(channels, 32, 3, stride=2, padding=1))

    def encode(self, frames):
        hidden = torch.from_numpy(frames)[None]
        for layer in (self.conv1, self.conv2, self.conv3, self.conv4):
            hidden = functional.elu(layer(hidden))
        return hidden.flatten(1)

    def load(self, file):
        self.load_state_dict(torch.load(WEIGHTS / file, weights_only=True))


class Pong40(Convolutions):
    file = "pong-gru-40M.pt"

    def __init__(self):
        super().__init__(1)
        self.gru, self.actor_linear, self.critic_linear = nn.GRUCell(800, 256), nn.Linear(256, 6), nn.Linear(256, 1)
        self.load(self.file)
        self.hidden = torch.zeros(1, 256)

    def forward(self, frame):
        self.hidden = self.gru(self.encode(frame), self.hidden)
        return self.actor_linear(self.hidden)[0]


class Pong80(Pong40):
    file = "pong-gru-80M.pt"


class Invaders(Convolutions):
    file = "invaders.pt"

    def __init__(self):
        super().__init__(4)
        self.linear, self.actor_linear, self.critic_linear = nn.Linear(800, 32), nn.Linear(32, 6), nn.Linear(32, 1)
        self.load(self.file)

    def forward(self, frames):
        return self.actor_linear(self.linear(self.encode(frames)))[0]


class BlindInvaders(Invaders):
    file = "invaders-blind.pt"


@cache
def breakout_layers():
    import h5py

    with h5py.File(WEIGHTS / "breakout-a3c.h5") as file:
        return [[torch.tensor(file[f"{group}/{part}"][:]) for part in "Wb"] for group in ("0/0", "0/1", "0/2", "1/0")]


class Breakout:
    def __call__(self, frames):
        first, second, dense, policy = breakout_layers()
        hidden = functional.conv2d(torch.from_numpy(frames)[None], *first, stride=4).relu()
        hidden = functional.conv2d(hidden, *second, stride=2).relu()
        return functional.linear(functional.linear(hidden.flatten(1), *dense).relu(), *policy)[0].softmax(0)


AGENTS = {
    "pong-40": (Pong40, "Pong", PongFrame, 3),
    "pong-80": (Pong80, "Pong", PongFrame, 3),
    "invaders": (Invaders, "SpaceInvaders", InvadersFrames, 1),
    "invaders-blind": (BlindInvaders, "SpaceInvaders", BlindFrames, 1),
    "breakout": (Breakout, "Breakout", BreakoutFrames, 1),
}
"""Each one's class, game, wrapper, and the frames that Gymnasium skips beneath it."""


def import_words(name, **arguments):
    """The words of `silver import` for one of `AGENTS`."""
    kind, game, wrapper, skip = AGENTS[name]
    arguments = {"frameskip": skip, "repeat_action_probability": 0} | arguments
    options = [f"--env-arg={key}={value}" for key, value in arguments.items()]
    source = f"theirs:{kind.__name__}", f"--env=ALE/{game}-v5", f"--wrapper=theirs:{wrapper.__name__}"
    return ["import", *source, *options, f"--name={name}"]


def plain_loop(name, seeds, choose=lambda scores, seed, step: int(scores.argmax()), **arguments):
    """Each episode's actions and return, with nothing of SILVER Lab."""
    import ale_py

    gym.register_envs(ale_py)
    kind, game, wrapper, skip = AGENTS[name]
    env = wrapper(gym.make(f"ALE/{game}-v5", **{"frameskip": skip, "repeat_action_probability": 0} | arguments))
    played = []
    with torch.no_grad():
        for seed in seeds:
            policy, (observation, _), actions, total, over = kind(), env.reset(seed=seed), [], 0.0, False
            while not over:
                actions.append(choose(policy(observation), seed, len(actions)))
                observation, reward, terminated, truncated, _ = env.step(actions[-1])
                total, over = total + reward, terminated or truncated
            played.append((actions, total))
    return played
