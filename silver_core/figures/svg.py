"""Writing small SVG pictures. They keep to the few elements that `svg_to_pdf` can print."""

import html
from collections.abc import Sequence

INK = "#16181d"
FONT = 'font-family="Helvetica,Arial,sans-serif"'
START, MIDDLE, END = (f'text-anchor="{anchor}"' for anchor in ("start", "middle", "end"))
LETTER_WIDTH = 0.56
"""An upper estimate of a letter's mean width, as a share of the font's size."""


def picture(body: Sequence[str], width: float, height: float, scale: float = 1) -> bytes:
    size = f'width="{width * scale:g}" height="{height * scale:g}" viewBox="0 0 {width:g} {height:g}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(body)}</svg>'.encode()


def text(words: str, x: float, y: float, size: float, look: str = MIDDLE, colour: str = INK) -> str:
    return f'<text x="{x:g}" y="{y:g}" font-size="{size:g}" fill="{colour}" {FONT} {look}>{html.escape(words)}</text>'


def rectangle(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:g}" y="{y:g}" width="{width:g}" height="{height:g}" fill="{colour}"/>'


def line(start: tuple[float, float], end: tuple[float, float], colour: str = INK, width: float = 1) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in (start, end))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="{width:g}"/>'
