"""Printing this project's own SVG pictures as vector PDF, with Matplotlib. It reads no other SVG."""

import base64
from io import BytesIO
from typing import Any
from xml.etree import ElementTree

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch, Polygon, Rectangle
from PIL import Image

POINTS_PER_INCH = 72
_ANCHORS = {"start": "left", "middle": "center", "end": "right"}
# Publishers refuse Type 3 fonts, and a dollar sign in a name is no formula.
_STYLE: Any = {"pdf.fonttype": 42, "text.parse_math": False}
NARROWING = 0.9
"""Matplotlib's font is wider than the Helvetica that the pictures are laid out for."""


def _numbers(element: ElementTree.Element, *names: str) -> list[float]:
    return [float(element.get(name, 0)) for name in names]


def _shape(element: ElementTree.Element, tag: str) -> Patch:
    if tag == "rect":
        x, y, width, height = _numbers(element, "x", "y", "width", "height")
        return Rectangle((x, y), width, height)
    if tag == "circle":
        x, y, radius = _numbers(element, "cx", "cy", "r")
        return Circle((x, y), radius)
    if tag in ("polyline", "polygon"):
        corners = np.array([corner.split(",") for corner in element.attrib["points"].split()], float)
        return Polygon(corners, closed=tag == "polygon")
    raise ValueError(f"SVG's {tag} cannot be printed")


def _write(axes: Axes, element: ElementTree.Element, scale: float) -> None:
    x, y, size = _numbers(element, "x", "y", "font-size")
    upright = element.get("transform") == "rotate(-90)"
    axes.text(
        *((y, -x) if upright else (x, y)),
        element.text or "",
        fontsize=size * scale * NARROWING,
        color=element.get("fill"),
        weight=element.get("font-weight", "normal"),
        ha=_ANCHORS[element.get("text-anchor", "start")],
        rotation=90 * upright,
        rotation_mode="anchor",
    )


def _draw(axes: Axes, element: ElementTree.Element, scale: float, opacity: float = 1) -> None:
    tag = element.tag.rpartition("}")[2]
    opacity *= float(element.get("opacity", 1))
    if tag in ("svg", "g"):
        for child in element:
            _draw(axes, child, scale, opacity)
    elif tag == "text":
        _write(axes, element, scale)
    elif tag == "image":
        pixels = Image.open(BytesIO(base64.b64decode(element.attrib["href"].partition(",")[2]))).convert("RGB")
        width, height = _numbers(element, "width", "height")
        axes.imshow(pixels, extent=(0, width, height, 0), interpolation="none", zorder=1)
    else:
        look = {"facecolor": element.get("fill"), "edgecolor": element.get("stroke", "none"), "alpha": opacity}
        shape = _shape(element, tag)
        shape.set(**look, linewidth=float(element.get("stroke-width", 1)) * scale, joinstyle="round")
        axes.add_patch(shape)


@mpl.rc_context(_STYLE)
def svg_to_pdf(svg: bytes) -> bytes:
    """One page of the picture's own size, for a picture that `figures.svg` wrote."""
    root = ElementTree.fromstring(svg)
    width, height = _numbers(root, "width", "height")
    _, _, across, down = map(float, root.attrib["viewBox"].split())
    figure = Figure((width / POINTS_PER_INCH, height / POINTS_PER_INCH))
    axes = figure.add_axes((0, 0, 1, 1))
    _draw(axes, root, width / across)
    axes.set(xlim=(0, across), ylim=(down, 0))
    axes.set_axis_off()
    content = BytesIO()
    figure.savefig(content, format="pdf")
    return content.getvalue()
