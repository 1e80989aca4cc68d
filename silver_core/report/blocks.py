"""Blocks as HTML that needs no network and no script."""

from functools import cache
from pathlib import Path
from typing import Any

import jinja2
from markupsafe import Markup

from silver_core.explanations.blocks import Blocks, Flowchart
from silver_core.figures.trees import fitting_chart

PAGE = (1100, 1500)
TEMPLATES = Path(__file__).with_name("templates")


def _drawing(chart: Flowchart) -> Markup:
    return Markup(fitting_chart(chart.boxes, PAGE, signposts=chart.signposts, lit=chart.lit))


@cache
def _macros() -> Any:
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(TEMPLATES), autoescape=True)
    pages.filters["drawing"] = _drawing
    return pages.get_template("blocks.html").module


def blocks_html(blocks: Blocks) -> Markup:
    """To be put in a page that has `blocks_style()`."""
    return Markup(_macros().draw(blocks))


def blocks_style() -> Markup:
    return Markup(_macros().style())
