"""The clips of a diagnosis: for each group of failures, what happened beside what could have."""

import io
import tempfile
import zipfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from silver_core.agents.episodes import Episode, Recording, ReplayError, replay
from silver_core.agents.pictures import FPS, fitted, png, revisit, write_video
from silver_core.diagnosis.records import Failures
from silver_core.diagnosis.rescues import Case
from silver_core.diagnosis.subject import Subject
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

LEAD_IN = 15
"""Steps shown before the futures part."""
MOST_FRAMES = 75
"""Of each future. A longer one skips steps."""
PAUSE = FPS * 2 // 3
"""Frames for which the clip rests where the futures part, and at its end."""
TITLE_HEIGHT, FONT_SIZE, GAP = 30, 17, 4
NARROW = 240
"""A picture narrower than this is doubled."""
UNRESCUED_LEAD = 8
"""Where no other move was found, the clip rests this many steps before the failure."""
STEPS_AFTER = 3


@dataclass(frozen=True)
class Future:
    title: str
    actions: np.ndarray
    """From the moment at which the futures part."""


@dataclass(frozen=True)
class PairedClip:
    video: bytes
    """MP4."""
    still: bytes
    """PNG of the same futures, a little after they part."""


def _pane(picture: np.ndarray, title: str) -> np.ndarray:
    picture = picture.repeat(2, 0).repeat(2, 1) if picture.shape[1] < NARROW else fitted(picture)
    pane = Image.new("RGB", (picture.shape[1] + 2 * GAP, picture.shape[0] + TITLE_HEIGHT + GAP), "#2b2f36")
    pane.paste(Image.fromarray(picture), (GAP, TITLE_HEIGHT))
    font = ImageFont.load_default(FONT_SIZE)
    ImageDraw.Draw(pane).text((pane.width / 2, TITLE_HEIGHT / 2), title, "white", font, anchor="mm")
    return np.asarray(pane)


def _pictures(episode: Episode, actions: np.ndarray, stride: int) -> list[np.ndarray | None]:
    pictures = [episode.picture()]
    for step, action in enumerate(actions, 1):
        episode.step(action)
        if episode.over or step % stride == 0:
            pictures.append(episode.picture())
        if episode.over:
            break
    return pictures


def paired_clip(
    env: EnvSpec, protocol: PlayProtocol, recording: Recording, step: int, futures: Sequence[Future], still_after: int
) -> PairedClip | None:
    """Show a stored episode up to a moment, and then each future of it, under the chance that the episode had.

    Args:
        env: The episode's environment.
        protocol: The one that it was played under.
        recording: The episode.
        step: The number of actions taken before the futures part.
        futures: From left to right. One that ends sooner stays on its last picture.
        still_after: How many steps after they part the still is taken.

    Returns:
        None if the environment draws nothing.

    Raises:
        ReplayError: If the episode does not come out as it was recorded.
    """
    lead_in = []
    for episode in replay(env, protocol, recording):
        if episode.steps == step:
            break
        if episode.steps >= step - LEAD_IN:
            lead_in.append(episode.picture())
    if episode.picture() is None:
        return None
    stride = max(len(future.actions) for future in futures) // MOST_FRAMES + 1
    sides = []
    for future in futures:
        first, *later = _pictures(episode.fork(), future.actions, stride)
        shown = [*lead_in, *[first] * PAUSE, *later]
        sides.append([_pane(picture, future.title) for picture in shown if picture is not None])

    def frame(index: int) -> np.ndarray:
        return np.hstack([panes[min(index, len(panes) - 1)] for panes in sides])

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "clip.mp4"
        write_video(map(frame, range(max(map(len, sides)) + PAUSE)), path)
        return PairedClip(path.read_bytes(), png(frame(len(lead_in) + PAUSE - 1 + -(-still_after // stride))))


def _clip(subject: Subject, case: Case) -> PairedClip | None:
    failure, rescue = case.failure, case.failure.rescue
    recording = Recording.of(subject.examined, failure.episode)
    lead = rescue.lead if rescue else min(UNRESCUED_LEAD, failure.step)
    start = failure.step - lead
    futures = [Future("What happened", recording.actions[start : failure.counted_at + 1])]
    if rescue and case.rescued_actions is not None:
        about = next(move.about for move in subject.concepts.moves if move.name == rescue.move)
        futures.append(Future(f"Instead: {about}", case.rescued_actions))
    return paired_clip(subject.env, subject.protocol, recording, start, futures, lead + STEPS_AFTER)


def failure_media(subject: Subject, failures: Failures, cases: Sequence[Case]) -> bytes:
    """The zip file that `records.MEDIA` describes. It lacks whatever the environment cannot draw."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive, suppress(ReplayError):
        for _, picture, _ in revisit(subject.env, subject.protocol, subject.examined, [0]):
            archive.writestr("backdrop.png", png(picture))
        for number, group in enumerate(failures.groups):
            subject.progress("Recording the failures", number / len(failures.groups))
            if clip := _clip(subject, cases[group.example]):
                archive.writestr(f"{number}.mp4", clip.video)
                archive.writestr(f"{number}.png", clip.still)
    return content.getvalue()
