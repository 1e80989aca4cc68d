"""The clips of a diagnosis: for each group of failures, what happened beside what could have."""

import io
import zipfile
from collections.abc import Sequence
from contextlib import suppress

from silver_core.agents.episodes import Recording, ReplayError
from silver_core.agents.pictures import png, revisit
from silver_core.diagnosis.clips import Future, PairedClip, paired_clip
from silver_core.diagnosis.records import Failures
from silver_core.diagnosis.rescues import Case
from silver_core.diagnosis.subject import Subject

UNRESCUED_LEAD = 8
"""Where no other move was found, the clip rests this many steps before the failure."""
STEPS_AFTER = 3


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
