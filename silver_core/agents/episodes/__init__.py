"""One episode at a time: started, forked, or replayed and checked against its recording."""

from silver_core.agents.environments.faults import ReplayError
from silver_core.agents.episodes.atari import FRAMESKIP, STALLED_STEPS, AtariEpisode, shrink, shrink_changes
from silver_core.agents.episodes.base import Episode
from silver_core.agents.episodes.gym import GymEpisode
from silver_core.agents.episodes.playing import check_replay, faithful_replay, replay, sample_states, start
from silver_core.agents.episodes.recordings import Recording
from silver_core.agents.episodes.wrapped_atari import WrappedAtariEpisode

__all__ = [
    "FRAMESKIP",
    "STALLED_STEPS",
    "AtariEpisode",
    "Episode",
    "GymEpisode",
    "Recording",
    "ReplayError",
    "WrappedAtariEpisode",
    "check_replay",
    "faithful_replay",
    "replay",
    "sample_states",
    "shrink",
    "shrink_changes",
    "start",
]
