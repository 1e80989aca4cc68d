"""Frames, saliency overlays and video, from replayed episodes."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from pathlib import Path

import cv2
import imageio_ffmpeg
import numpy as np
from PIL import Image

from silver_core.agents.episodes import Recording, faithful_replay
from silver_core.files.atomic import staged_file
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.cards import EnvSpec
from silver_core.schema.settings import PlayProtocol

FPS = 15
WIDEST, SMALL = 400, 199
SALIENCY_STRIDE, SALIENCY_RADIUS = 6, 4.0
SALIENCY_COLOUR = np.array([255, 255, 0])


def fitted(picture: np.ndarray) -> np.ndarray:
    scale = WIDEST / picture.shape[1]
    return cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA) if scale < 1 else picture


def legible(picture: np.ndarray) -> np.ndarray:
    """Fitted; or, for a screen far smaller than Atari's, enlarged so that an arrow can be drawn on it."""
    scale = max(SMALL // picture.shape[1], 1)
    return picture.repeat(scale, 0).repeat(scale, 1) if scale > 1 else fitted(picture)


def png(picture: np.ndarray) -> bytes:
    buffer = io.BytesIO()
    Image.fromarray(picture).quantize(256, Image.Quantize.FASTOCTREE).save(buffer, "PNG")
    return buffer.getvalue()


def revisit(
    spec: EnvSpec, protocol: PlayProtocol, episodes: Rollouts, rows: Iterable[int]
) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Row, colour picture and observation for each of the rows, by replaying their episodes.

    A row is left out if the environment draws nothing, or if the replay has departed from the recording by then.
    """
    wanted = {int(row) for row in rows}
    for number in sorted({episodes.episode_of_row[row] for row in wanted}):
        start, last = episodes.offsets[number], max(row for row in wanted if episodes.episode_of_row[row] == number)
        replayed = faithful_replay(spec, protocol, Recording.of(episodes, number))
        for row, state in zip(range(start, last + 1), replayed, strict=False):
            if row in wanted and (picture := state.picture()) is not None:
                yield row, fitted(picture), state.observation


def saliency(encode: Callable[[np.ndarray], np.ndarray], frames: np.ndarray) -> np.ndarray:
    """(features, rows, columns): how far each feature moves when one spot is blurred (Greydanus et al., 2018)."""
    centres = np.arange(SALIENCY_STRIDE / 2, 84, SALIENCY_STRIDE)
    falloff = np.exp(-((np.arange(84) + 0.5 - centres[:, None]) ** 2) / (2 * SALIENCY_RADIUS**2)).astype(np.float32)
    change = np.array([cv2.GaussianBlur(frame, (0, 0), 3) for frame in frames], np.float32) - frames
    plain = encode(frames[None])
    moved = [
        encode((frames + change * (down[:, None] * falloff[:, None, None, :])).round().astype(np.uint8))
        for down in falloff
    ]
    return np.abs(np.array(moved) - plain).transpose(2, 0, 1)


def overlay(picture: np.ndarray, heat: np.ndarray) -> np.ndarray:
    """The heat in yellow over a grey copy of the picture, so that no game colour passes for it."""
    strength = cv2.resize(heat / (heat.max() or 1), picture.shape[1::-1], interpolation=cv2.INTER_CUBIC).clip(0, 1)
    strength = 0.85 * strength[..., None] ** 2
    return (picture.mean(axis=2, keepdims=True) * (1 - strength) + SALIENCY_COLOUR * strength).astype(np.uint8)


def footage(spec: EnvSpec, protocol: PlayProtocol, played: Evaluation, seconds: float) -> Iterator[np.ndarray]:
    """The opening of a policy's first evaluation episode, in real time at `FPS`. It is never picked for its score."""

    def frames() -> Iterator[np.ndarray]:
        shown = 0
        for step, state in enumerate(faithful_replay(spec, protocol, Recording.of(played, 0)), 1):
            due = int(step * FPS / state.steps_per_second + 0.999)
            if due > shown and (picture := state.picture()) is not None:
                yield from [picture.repeat(2, 0).repeat(2, 1) if spec.atari else fitted(picture)] * (due - shown)
            shown = due

    return islice(frames(), int(seconds * FPS))


def side_by_side(films: Sequence[Iterable[np.ndarray]]) -> Iterator[np.ndarray]:
    """An episode that has ended stays on its last frame, dimmed."""
    last: list[np.ndarray] = []
    for frames in zip_longest(*films):
        last = [last[side] if frame is None else frame for side, frame in enumerate(frames)]
        panes = [pane // 2 if frame is None else pane for pane, frame in zip(last, frames, strict=True)]
        yield np.hstack([np.pad(pane, ((0, 0), (4, 4), (0, 0)), constant_values=128) for pane in panes])


def write_video(frames: Iterator[np.ndarray], path: Path) -> bool:
    """H.264, which every browser plays. False when there are no frames."""
    first = next(frames, None)
    if first is None:
        return False
    height, width = (side // 2 * 2 for side in first.shape[:2])
    options = ["-preset", "veryfast", "-crf", "27", "-threads", "1", "-movflags", "+faststart"]
    # To shield the encoder from Ctrl-C, the library would fork this whole process for each clip.
    os.environ.setdefault("IMAGEIO_FFMPEG_NO_PREVENT_SIGINT", "1")
    with staged_file(path) as scratch:
        writer = imageio_ffmpeg.write_frames(
            str(scratch), (width, height), fps=FPS, quality=None, macro_block_size=2, output_params=options
        )
        writer.send(None)
        for frame in chain([first], frames):
            writer.send(np.ascontiguousarray(frame[:height, :width]))
        writer.close()
    return True
