"""Atari steps a second, against Stable-Baselines3's one-environment loop, ALE's vector emulator and the bare one."""

import ale_py
import numpy as np
from joblib import Parallel, delayed
from stable_baselines3 import DQN
from stable_baselines3.common.env_util import make_atari_env
from stable_baselines3.common.vec_env import VecFrameStack

import silver_core
from benchmarks.measure import benchmark, seconds, verdict
from silver_core.agents.agent import Agent
from silver_core.agents.environments import load_emulator
from silver_core.agents.episodes import FRAMESKIP
from silver_core.agents.play import play
from silver_core.schema.settings import PlayProtocol

PEER_STEPS, EPISODES, WORKERS = 2_000, 64, 2


def stable_baselines_rate() -> float:
    env = VecFrameStack(make_atari_env("MsPacmanNoFrameskip-v4", seed=0), 4)
    model, frames = DQN("CnnPolicy", env, buffer_size=1), [env.reset()]

    def loop() -> None:
        for _ in range(PEER_STEPS):
            frames[0] = env.step(model.predict(frames[0], deterministic=True)[0])[0]

    return PEER_STEPS / seconds(loop)


def vector_emulator_rate(agent: Agent) -> float:
    """The same agent, with each episode seeded, and all stepped until the last has ended."""
    env, steps = ale_py.AtariVectorEnv("ms_pacman", EPISODES // 2, repeat_action_probability=0.25), [0]

    def loop() -> None:
        frames, playing, actions = env.reset(seed=0)[0], np.ones(env.num_envs, bool), np.zeros(env.num_envs, int)
        while playing.any():
            actions[playing] = agent.observe(frames[playing])[1].argmax(axis=1)
            frames, _, ended, _, _ = env.step(actions)
            steps[0] += playing.sum()
            playing &= ~ended

    took = seconds(loop)
    return steps[0] / took


def bare_emulator_rate(seed: int) -> float:
    """Four frames a step of random play, with no frame read and no network: the most that one core could do."""
    emulator = load_emulator("ms_pacman")
    joystick = emulator.getMinimalActionSet()
    actions = np.random.default_rng(seed).integers(len(joystick), size=4 * PEER_STEPS)
    presses = [joystick[action] for action in actions.repeat(FRAMESKIP)]

    def loop() -> None:
        for press in presses:
            emulator.act(press)
            if emulator.game_over():
                emulator.reset_game()

    return len(actions) / seconds(loop)


def main() -> None:
    agent, played = silver_core.load_agent("mspacman-dqn"), []
    play(agent, [0, 1], PlayProtocol())  # starts the workers
    took = seconds(lambda: played.append(play(agent, range(EPISODES), PlayProtocol())))
    ours, theirs = len(played[0]) / took, stable_baselines_rate()
    verdict("Stable-Baselines3, one environment", theirs, "steps a second")
    verdict("ALE's vector emulator", vector_emulator_rate(agent), "steps a second")
    verdict("SILVER Lab", ours, "steps a second")
    limit = sum(Parallel(WORKERS)(delayed(bare_emulator_rate)(seed) for seed in range(WORKERS)))
    verdict("The emulator alone, on as many cores", limit, "steps a second")
    verdict("Speed-up over Stable-Baselines3", ours / theirs, "times", least=7)


if __name__ == "__main__":
    benchmark(main)
