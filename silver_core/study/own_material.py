"""Explanations that researchers make with their own tools: the states go out, and pictures, clips or text come back."""

import io
import re
import subprocess
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import imageio_ffmpeg
import numpy as np
import pandas as pd
from PIL import Image, ImageOps

from silver_core.errors import SilverError
from silver_core.explanations import AtState
from silver_core.explanations.base import Rendering
from silver_core.explanations.blocks import Blocks, Clip, Picture, Row, Text
from silver_core.files.archives import MEGABYTE, MOST_MEMBERS, open_zip, read_limited
from silver_core.files.text import decode, to_csv
from silver_core.phrasing import listed
from silver_core.study.design.choices import choices_at
from silver_core.study.design.explanations import Label, StudyExplanation, keep
from silver_core.study.design.materials import OBSERVATIONS, Materials
from silver_core.study.study import Study

MOST_FILE_BYTES = 10 * MEGABYTE
MOST_BYTES = 200 * MEGABYTE
MOST_SCREEN_BYTES = 20 * MEGABYTE
MOST_PIXELS = 25_000_000
LONGEST_SIDE = 1_600
LONGEST_TEXT = 5_000
LONGEST_CLIP_SECONDS = 120

_NAME = re.compile(r"[a-z][a-z0-9-]{0,39}")
_NOT_MATERIAL = re.compile(r"\..*|thumbs\.db|desktop\.ini|manifest\.csv|(.*-)?(frame-\d+\.png|observation-\d+\.npy)")
_ALT = "The explanation"

Piece = Text | Picture | Clip


def _stem(study: Study, materials: Materials, what: str) -> str:
    return f"{materials.run}-{what}" if study.materials.others else what


def _check_has_examples(study: Study) -> None:
    if not all(own.examples for own in study.materials.runs.values()):
        raise SilverError(f"{study.name} was made without examples. Create a new study to add your own material.")


def states_archive(study: Study) -> bytes:
    """The bytes of a zip with the example states of `study`. Test states are left out, as none is ever explained."""
    _check_has_examples(study)
    rows = []
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for own in study.materials.runs.values():
            with np.load(study.folder / "media" / own.media(OBSERVATIONS), allow_pickle=False) as stored:
                observations = dict(stored)
            for index in own.examples:
                state = own.states[index]
                frame = _stem(study, own, f"frame-{index}.png") if own.has_pictures else None
                observation = _stem(study, own, f"observation-{index}.npy")
                if frame:
                    archive.write(study.folder / "media" / own.frame(index), frame)
                with archive.open(observation, "w") as member:
                    np.save(member, observations.get(str(index), np.array(state.features, np.float32)))
                rows.append(
                    {
                        "name": _stem(study, own, f"state-{index}"),
                        "run": own.run,
                        "agent": own.agent,
                        "state": index,
                        "held_out_row": state.row,
                        "action": own.env.choices[state.action],
                        "move": choices_at(own, index, as_moves=True).made[state.action],
                        "frame": frame,
                        "observation": observation,
                    }
                )
        archive.writestr("manifest.csv", to_csv(pd.DataFrame(rows)))
    return content.getvalue()


def _files_in(source: Path) -> Iterator[tuple[PurePosixPath, bytes]]:
    if source.is_dir():
        paths = sorted(path for path in source.rglob("*") if path.is_file())
        if len(paths) > MOST_MEMBERS or sum(path.stat().st_size for path in paths) > MOST_BYTES:
            raise SilverError(f"{source.name} holds more than {MOST_MEMBERS:,} files or {MOST_BYTES // MEGABYTE} MB.")
        yield from ((PurePosixPath(path.relative_to(source).as_posix()), path.read_bytes()) for path in paths)
        return
    with open_zip(io.BytesIO(read_limited(source, MOST_BYTES)), source.name, MOST_BYTES) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        yield from ((PurePosixPath(member.filename.replace("\\", "/")), archive.read(member)) for member in members)


def _text(content: bytes, name: str) -> Piece:
    text = "\n".join(decode(content, name).splitlines()).strip()
    if not 0 < len(text) <= LONGEST_TEXT:
        raise ValueError(f"a text needs from 1 to {LONGEST_TEXT:,} letters")
    return Text(text=text)


def _in_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow scales 16-bit colour as it opens a file, but converts 16-bit grey by clipping it, which turns it white."""
    if not image.mode.startswith("I"):
        return image
    grey = np.asarray(image)
    opacity = np.where(grey == image.info.get("transparency", -1), 0, 255)
    return Image.fromarray(np.dstack([grey >> 8, opacity]).astype(np.uint8))


def _picture(content: bytes, name: str) -> Piece:
    """It is saved afresh, without the notes that a file can carry about its maker or its agent."""
    image: Image.Image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "WEBP"])
    if image.width * image.height > MOST_PIXELS:
        raise ValueError(f"it has more than {MOST_PIXELS:,} pixels")
    image = _in_eight_bits(ImageOps.exif_transpose(image)).convert("RGBA")
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    image.info.clear()
    image.save(saved := io.BytesIO(), "PNG")
    return Picture.of(saved.getvalue(), _ALT, size="large" if image.width > 400 else "frame")


def _drawing(content: bytes, name: str) -> Piece:
    if ElementTree.fromstring(content).tag != "{http://www.w3.org/2000/svg}svg":
        raise ValueError("it is not an SVG drawing")
    return Picture.of(content, _ALT, size="large", file_format="svg+xml")


def _clip(content: bytes, name: str) -> Piece:
    """As silent H.264, which every browser plays. Its format is given, so that ffmpeg follows no playlist."""
    with TemporaryDirectory() as folder:
        given, made = Path(folder) / "given", Path(folder) / "made.mp4"
        given.write_bytes(content)
        command = [imageio_ffmpeg.get_ffmpeg_exe(), "-v", "error", "-xerror"]
        command += ["-f", "gif" if name.lower().endswith(".gif") else "mov", "-i", str(given)]
        command += ["-an", "-map_metadata", "-1", "-t", str(LONGEST_CLIP_SECONDS + 1), "-preset", "veryfast"]
        command += ["-vf", "scale='trunc(min(iw,960)/2)*2':-2", "-pix_fmt", "yuv420p", "-movflags", "+faststart"]
        if subprocess.run([*command, str(made)], capture_output=True, stdin=subprocess.DEVNULL).returncode:
            raise ValueError("it is not a whole clip")
        if imageio_ffmpeg.count_frames_and_secs(str(made))[1] > LONGEST_CLIP_SECONDS:
            raise ValueError(f"it lasts more than {LONGEST_CLIP_SECONDS} seconds")
        return Clip.of(made.read_bytes(), _ALT)


_READERS: dict[str, Callable[[bytes, str], Piece]] = {
    **dict.fromkeys((".png", ".jpg", ".jpeg", ".webp"), _picture),
    **dict.fromkeys((".mp4", ".mov", ".gif"), _clip),
    ".svg": _drawing,
    ".txt": _text,
}


def _piece(path: PurePosixPath, content: bytes) -> Piece:
    if path.suffix.lower() not in _READERS:
        raise SilverError(f"{path} cannot be shown. Use files that end in {', '.join(_READERS)}.")
    if len(content) > MOST_FILE_BYTES:
        raise SilverError(f"{path} is larger than the limit of {MOST_FILE_BYTES // MEGABYTE} MB a file.")
    try:
        return _READERS[path.suffix.lower()](content, path.name)
    except (ValueError, OSError, SyntaxError, Image.DecompressionBombError) as error:
        cause = error if type(error) is ValueError else "it is damaged, or not what its name says"
        raise SilverError(f"{path} cannot be read: {cause}. Save it again.") from None


def _blocks(stem: str, files: list[tuple[PurePosixPath, bytes]]) -> Blocks:
    """Texts first, and then the pictures and clips side by side, each in the order of their names."""
    if sum(len(content) for _, content in files) > MOST_SCREEN_BYTES:
        raise SilverError(f"The files for {stem} pass the limit of {MOST_SCREEN_BYTES // MEGABYTE} MB a screen.")
    pieces = [_piece(path, content) for path, content in sorted(files)]
    texts = [piece for piece in pieces if isinstance(piece, Text)]
    media = [piece for piece in pieces if piece not in texts]
    return (*texts, Row(blocks=media)) if media else tuple(texts)


def _sorted_by_stem(
    source: Path, stems: list[str], encoding: str | None
) -> dict[str, list[tuple[PurePosixPath, bytes]]]:
    """A file belongs to the stem that its name begins with, whatever its folder or letter case."""
    found: dict[str, list[tuple[PurePosixPath, bytes]]] = {}
    for path, content in _files_in(source):
        name = path.name.lower()
        if _NOT_MATERIAL.fullmatch(name) or any(part.startswith((".", "__MACOSX")) for part in path.parts):
            continue
        fitting = [stem for stem in stems if re.match(rf"{re.escape(stem.lower())}[-_ .]", name)]
        if not fitting:
            raise SilverError(
                f"{path} belongs to nothing in this study. Name each file after the manifest, such as {stems[-1]}.png, "
                f"or {stems[0]}.png for a whole policy."
            )
        if encoding and name.endswith(".txt"):
            content = decode(content, path.name, encoding).encode()
        found.setdefault(max(fitting, key=len), []).append((path, content))
    return found


def add_material(study: Study, source: Path, name: str, guide: str = "", encoding: str | None = None) -> None:
    """Make a folder or zip an explanation that conditions can show. Call it while holding the study's lock.

    Args:
        study: It is left as it was if any file is missing or unreadable.
        source: Files for each run's whole policy, or for each of the exported states.
        name: The explanation's name in a condition. Participants never see it.
        guide: What participants are told about how to read it.
        encoding: That of the text files, as for `decode`.
    """
    runs = list(study.reloaded_materials().runs.values())
    _check_has_examples(study)
    if not _NAME.fullmatch(name):
        raise SilverError("Name the material with up to 40 small letters, digits and hyphens, starting with a letter.")
    if any(name in own.explanations or name in own.unprepared for own in runs):
        raise SilverError(f"{study.name} already has an explanation named {name}. Choose another name.")

    policies = [_stem(study, own, "policy") for own in runs]
    states = [{index: _stem(study, own, f"state-{index}") for index in own.examples} for own in runs]
    state_stems = [stem for stems in states for stem in stems.values()]
    found = _sorted_by_stem(source, [*policies, *state_stems], encoding)
    of_policy = not found.keys().isdisjoint(policies)
    if of_policy and not found.keys().isdisjoint(state_stems):
        raise SilverError(f"{source.name} has files for the policy and for states. Add them apart, under two names.")
    if missing := [stem for stem in (policies if of_policy else state_stems) if stem not in found]:
        raise SilverError(
            f"{source.name} has no file for {listed(missing, most=6)}. Add a picture, clip or text for each."
        )

    blocks = {stem: _blocks(stem, files) for stem, files in found.items()}
    label = Label(kind="explanation", title=f"Your own: {name}", scope="policy" if of_policy else "state", guide=guide)
    added = []
    for own, policy, stems in zip(runs, policies, states, strict=True):
        at = {} if of_policy else {index: AtState(blocks=blocks[stem]) for index, stem in stems.items()}
        stored = StudyExplanation(label, keep(Rendering(whole=blocks.get(policy, ()), at=at), study.folder))
        added.append(own.changed(stored=own.stored | {name: stored}))
    study.keep_materials(added[0].changed(others=added[1:]))
