"""The importance that pure noise would get among a run's features. It needs only the stored episodes."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np
from scipy.special import softmax

from silver_core.runs.run import Run
from silver_core.runs.shapley_view import NoiseFloor, noise_path
from silver_core.shapley import rounded
from silver_core.shapley.cohort import bin_codes
from silver_core.shapley.noise import noise_share


def _targets(run: Run, control: int) -> tuple[np.ndarray, np.ndarray]:
    """The outputs that the run's Shapley values explain, and which of them in each state."""
    episodes, settings = run.rollouts, run.record.settings.shapley
    if run.card.env.continuous:
        return episodes.outputs[:, [control]].astype(float), np.zeros(len(episodes), int)
    if settings.target == "index":
        return episodes.actions[:, None].astype(float), np.zeros(len(episodes), int)
    names = run.card.env.action_names
    chances = np.eye(len(names))[episodes.actions]
    if run.card.outputs == "logits":
        chances = softmax(episodes.outputs.astype(float), axis=1)
    named = np.full(len(episodes), names.index(settings.action.upper())) if settings.action else episodes.actions
    return chances, named


def _share(run: Run, control: int, as_seen: Callable[[np.ndarray], np.ndarray]) -> float:
    settings = run.record.settings.shapley
    # Interventional values give exactly nothing to a column that the agent never reads.
    share = 0.0
    if settings.method == "on-manifold":
        codes = bin_codes(run.rollouts.features, settings.bins, np.ones(len(run.rollouts)))
        share = noise_share(codes, *_targets(run, control), settings.bins, settings.reference, run.record.settings.seed)
    if settings.method == "rounded":
        targets, chosen = _targets(run, control)
        codes = rounded.rounded_codes(as_seen(run.rollouts.features))
        share = rounded.noise_share(codes, targets[:, chosen[0]], run.attributions.rows, run.record.settings.seed)
    return share


def measure_noise_floor(run: Run, as_seen: Callable[[np.ndarray], np.ndarray] = np.asarray) -> None:
    """`as_seen` gives the features in the units that the agent reads, which rounded values use."""
    for control in range(len(run.attributions_by_control)):
        NoiseFloor(share=_share(run, control, as_seen)).save(noise_path(run, control))


def with_noise_floor(run: Run) -> Run:
    """The run, given a floor if it was stored without one. In a read-only workspace it stays without."""
    if run.distilled and not noise_path(run).exists():
        with suppress(OSError):
            measure_noise_floor(run)
    return run
