"""Reinforcement learning with checkpoints, resumption and snapshots."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np
from safetensors.torch import load_file, save_file
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger

from silver_core.agents.agent import Agent, snapshot_path
from silver_core.agents.networks import Network
from silver_core.agents.training.checkpoints import checkpoint_status, restore_checkpoint, save_checkpoint
from silver_core.agents.training.learners import make_learner, network_of
from silver_core.agents.training.recipes import recipe_for
from silver_core.agents.training.warm_start import warm_start
from silver_core.errors import SilverError
from silver_core.files.atomic import staged_file
from silver_core.schema.cards import EnvSpec, TrainingStatus
from silver_core.schema.progress import Progress
from silver_core.schema.settings import TrainSettings

CHECKPOINTS = 20
CURVE_POINTS = 100
MOST_SECONDS_UNSAVED = 300


def save_network(network: Network, path: Path) -> None:
    with staged_file(path) as scratch:
        save_file(network.tensors(), scratch)


class _Recorder(BaseCallback):
    def __init__(
        self, status: TrainingStatus, folder: Path, validate: Callable[[Network], float] | None, progress: Progress
    ) -> None:
        super().__init__()
        self.status, self.folder, self.validate, self.progress = status, folder, validate, progress
        self.total = status.settings.steps
        self.previous = status.steps
        self.scores: deque[float] = deque(maxlen=30)
        self.saved_at = time.monotonic()

    def _passed_one_of(self, marks: int) -> bool:
        done = self.num_timesteps
        return done < self.total and done * marks // self.total > self.previous * marks // self.total

    def _on_step(self) -> bool:
        self.scores.extend(float(info["episode"]["r"]) for info in self.locals["infos"] if "episode" in info)
        if self._passed_one_of(CURVE_POINTS):
            self.record_curve()
        if self._passed_one_of(self.status.settings.snapshots):
            save_network(network_of(self.model), snapshot_path(self.folder, self.num_timesteps))
        if self._passed_one_of(CHECKPOINTS):
            self.keep_if_best()
        if self._passed_one_of(CHECKPOINTS) or time.monotonic() - self.saved_at > MOST_SECONDS_UNSAVED:
            self.checkpoint()
        self.previous = self.num_timesteps
        self.progress("Training", min(1.0, self.num_timesteps / self.total))
        return True

    def _on_training_end(self) -> None:
        self.record_curve()
        self.keep_if_best()
        self.checkpoint()

    def record_curve(self) -> None:
        point = ((self.num_timesteps, round(float(np.mean(self.scores)), 2)),) if self.scores else ()
        self.status = self.status.changed(steps=self.num_timesteps, curve=self.status.curve + point)
        self.status.save(self.folder / "status.json")

    def keep_if_best(self) -> None:
        if self.validate:
            network = network_of(self.model)
            score = self.validate(network)
            if self.status.best_validation is None or score >= self.status.best_validation:
                save_network(network, self.folder / "best.safetensors")
                self.status = self.status.changed(best_validation=score, best_steps=self.num_timesteps)

    def checkpoint(self) -> None:
        self.status = self.status.changed(steps=self.num_timesteps)
        save_checkpoint(self.model, self.status, self.folder / "checkpoint.safetensors")
        self.saved_at = time.monotonic()


def _resumed_status(settings: TrainSettings, checkpoint: Path) -> TrainingStatus:
    if not checkpoint.exists():
        return TrainingStatus(settings=settings)
    status = checkpoint_status(checkpoint)
    if status.settings.changed(steps=settings.steps, episodes=settings.episodes) != settings:
        raise SilverError(
            f"An unfinished training with other settings has this name. Repeat its command to resume it, "
            f"choose another name, or delete {checkpoint.parent}."
        )
    return status.changed(settings=settings)


def learn(
    settings: TrainSettings,
    spec: EnvSpec,
    folder: Path,
    *,
    parent: Agent | None,
    validate: Callable[[Network, int], float],
    progress: Progress,
) -> tuple[Network, TrainingStatus]:
    """Train, or resume the training in `folder`."""
    recipe = recipe_for(settings, spec)
    checkpoint = folder / "checkpoint.safetensors"
    status = _resumed_status(settings, checkpoint)
    model = make_learner(settings, spec, recipe, status.steps)
    model.set_logger(Logger(None, []))
    if status.steps:
        restore_checkpoint(model, status.steps, checkpoint)
    else:
        if parent:
            warm_start(model, parent, settings.seed)
        if settings.snapshots:
            save_network(network_of(model), snapshot_path(folder, 0))
    if status.steps < settings.steps:
        episodes = recipe.validation_episodes
        recorder = _Recorder(status, folder, (lambda net: validate(net, episodes)) if episodes else None, progress)
        model.learn(settings.steps - status.steps, recorder, reset_num_timesteps=False)
        status = recorder.status
    network = network_of(model)
    if status.best_steps is not None:
        network.load_state_dict(load_file(folder / "best.safetensors"))
    return network, status
