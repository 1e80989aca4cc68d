"""Counting the Atari steps of any release's commands from outside, their workers included."""

import os
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

from silver_core.agents.tally import Tally

FRAMES_PER_STEP = 4


@contextmanager
def counting_steps() -> Iterator[Callable[[], Tally]]:
    """Count in every Python process that is started meanwhile. Yields a function that gives the totals so far.

    Steps are the emulator's frames over four, so the idle frames before an episode count too.
    """
    with tempfile.TemporaryDirectory() as folder:

        def totals() -> Tally:
            counts = [struct.unpack("qq", file.read_bytes()) for file in Path(folder).iterdir()]
            return Tally(sum(frames for frames, _ in counts) // FRAMES_PER_STEP, sum(states for _, states in counts))

        path = os.pathsep.join(filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]))
        with mock.patch.dict(os.environ, PYTHONPATH=path, STEP_COUNTS=folder):
            yield totals
