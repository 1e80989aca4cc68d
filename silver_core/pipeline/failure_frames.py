"""The pictures that Replay shows of each failure, drawn beforehand so that the server needs no emulator."""

import zipfile

from silver_core.agents.pictures import png, revisit
from silver_core.diagnosis.held_out_failures import HeldOutFailures
from silver_core.files.atomic import staged_file
from silver_core.schema.progress import Progress, no_progress


def draw_failures(found: HeldOutFailures, progress: Progress = no_progress) -> None:
    """Make the album of each episode that has a failure and lacks one."""
    run, episodes = found.run, sorted({failure.episode for failure in found.failures})
    for done, episode in enumerate(episodes):
        if (path := found.image_archive(episode).path).exists():
            continue
        progress("Drawing the failures", done / len(episodes))
        pictures = revisit(run.card.env, run.record.settings.protocol, run.held_out, found.drawn_rows(episode))
        with staged_file(path) as scratch, zipfile.ZipFile(scratch, "w") as image_archive:
            for row, picture, _ in pictures:
                image_archive.writestr(f"{row}.png", png(picture))
