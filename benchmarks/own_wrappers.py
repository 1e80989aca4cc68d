"""Steps a second of agents with their own wrappers, here and in a plain loop of their own on the same seeds.

It needs the weights of greydanus/baby-a3c's Pong agent and of muupan/async-rl's Breakout agent, as `pong-gru-40M.pt`
and `breakout-a3c.h5` in one folder: python -m benchmarks.own_wrappers FOLDER [EPISODES] [MOST_FRAMES]
"""

import os
import shutil
from contextlib import chdir
from pathlib import Path

import torch

import silver_core
from benchmarks.measure import PROJECT, benchmark, empty_workspace, seconds, verdict
from silver_core.agents.play import play
from silver_core.cli import app
from silver_core.files import trust
from silver_core.schema.settings import PlayProtocol

AGENTS = ("pong-40", "breakout")


def compare(name: str, seeds: range, frames: int) -> None:
    theirs, limit = trust.load("theirs"), {"max_num_frames_per_episode": frames}
    app([*theirs.import_words(name, **limit), "--episodes=2"], standalone_mode=False)  # it starts the workers too
    agent, ours, plain = silver_core.load_agent(name), [], []
    our_time = seconds(lambda: ours.append(play(agent, seeds, PlayProtocol())))
    plain_times = []
    for threads in (1, os.cpu_count() or 1):
        torch.set_num_threads(threads)
        plain_times.append(seconds(lambda: plain.append(theirs.plain_loop(name, seeds, **limit))))
    our_rate, plain_rate = len(ours[0]) / our_time, sum(len(actions) for actions, _ in plain[0]) / min(plain_times)
    differing = sum(total != own for (_, total), own in zip(plain[0], ours[0].returns, strict=True))
    verdict(f"{name}: episodes whose returns differ", differing, f"of {len(seeds)}", most=0)
    verdict(f"{name}: its plain loop, at the better number of threads", plain_rate, "steps a second")
    verdict(f"{name}: SILVER Lab", our_rate, "steps a second")
    verdict(f"{name}: speed-up", our_rate / plain_rate, "times", least=1)


def main(weights: str, episodes: str = "4", frames: str = "6000") -> None:
    with empty_workspace() as workspace:
        os.environ["SILVER_HOME"] = str(workspace.root)
        (project := workspace.root / "project").mkdir()
        shutil.copy(PROJECT / "tests" / "outside_agents.py", project / "theirs.py")
        (project / "weights").symlink_to(Path(weights).resolve())
        with chdir(project):
            trust.grant(workspace, ["theirs"])
            for name in AGENTS:
                compare(name, range(int(episodes)), int(frames))


if __name__ == "__main__":
    benchmark(main)
