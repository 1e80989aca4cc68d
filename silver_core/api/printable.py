"""Figures and tables that display in Jupyter, and save as PDF or SVG without a browser."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import pandas as pd

from silver_core.account.scenes import plain_frame
from silver_core.errors import SilverError
from silver_core.explanations.blocks import Clip, Flowchart, Picture
from silver_core.figures.bars import table_picture
from silver_core.figures.trees import chart_dot, render
from silver_core.files.atomic import write_file
from silver_core.files.text import to_csv
from silver_core.phrasing import listed
from silver_core.report.blocks import PAGE, blocks_html, blocks_style

Writers = Mapping[str, Callable[[], bytes]]
"""From the ending of a file's name to what makes its content."""


@dataclass(frozen=True, repr=False)
class Printable:
    caption: str
    _html: Callable[[], str]
    _writers: Writers

    @property
    def formats(self) -> list[str]:
        return list(self._writers)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write it to a file, in the one of its `formats` that ends the `path`."""
        path = Path(path).expanduser()
        if (ending := path.suffix.lower().removeprefix(".")) not in self._writers:
            endings = listed((f".{known}" for known in self._writers), " or ")
            raise SilverError(f"This cannot be saved as {path.name!r}. End the file's name in {endings}.")
        write_file(path, self._writers[ending]())

    def __repr__(self) -> str:
        return f"<To display in Jupyter, or to save as {listed(self._writers, ' or ')}>"

    def _repr_html_(self) -> str:
        return self._html()


@dataclass(frozen=True, repr=False, eq=False)
class PrintableTable(Printable):
    frame: pd.DataFrame

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Self:
        drawn = table_picture(list(frame.columns), frame.astype(str).to_numpy().tolist())
        return cls("", partial(frame.to_html, index=False), {**_vector(drawn), "csv": partial(to_csv, frame)}, frame)

    def __repr__(self) -> str:
        return self.frame.to_string(index=False)


def _vector(svg: bytes) -> Writers:
    def pdf() -> bytes:
        from silver_core.figures.svg_to_pdf import svg_to_pdf  # Matplotlib is slow to import

        return svg_to_pdf(svg)

    return {"pdf": pdf, "svg": lambda: svg}


def _html(block: Picture | Clip | Flowchart) -> Callable[[], str]:
    return lambda: str(blocks_style() + blocks_html((block,)))


def printable_picture(picture: Picture) -> Printable:
    """For one of the project's own SVG pictures."""
    return Printable(picture.caption, _html(picture), _vector(picture.content))


def printable_clip(clip: Clip, still: bytes | None) -> Printable:
    """On paper it is its `still`, a PNG."""
    on_paper = _vector(plain_frame(still)) if still else {}
    return Printable(clip.caption, _html(clip), {**on_paper, "mp4": lambda: clip.content})


def printable_chart(chart: Flowchart) -> Printable:
    def drawn(file_format: str) -> bytes:
        return render(chart_dot(chart.boxes, PAGE, signposts=chart.signposts), file_format)

    return Printable("", _html(chart), {file_format: partial(drawn, file_format) for file_format in ("pdf", "svg")})
