"""Trees as DOT, laid out by the Graphviz inside pygraphviz's wheel."""

import os
import re
import textwrap
import threading
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

import graphviz
import numpy as np
import pygraphviz

from silver_core.figures.style import action_colour, tint
from silver_core.files.frozen import Frozen
from silver_core.surrogates import Tree

FORMATS = ("svg", "pdf", "png", "dot")
LINE_LENGTH = 24
PANE = (960, 520)
"""The room that a page gives a tree on a 1280×720 screen."""

_LIT = {"color": "#b45309", "penwidth": "4"}
_GRAPHVIZ = threading.Lock()  # its layout keeps global state


def _label(*lines: str) -> str:
    escaped = (str(graphviz.escape(line.replace("&", "&amp;"))) for line in lines if line)
    return graphviz.nohtml("\\n".join(escaped))


class Box(Frozen):
    """One box of a flowchart: a question that leads to two later boxes, or a coloured answer."""

    subject: str
    comparison: str = ""
    yes: int | None = None
    no: int | None = None
    colour: str = ""

    def reworded(self, reword: Callable[[str], str]) -> Self:
        return self.changed(subject=reword(self.subject), comparison=self.comparison and reword(self.comparison))

    @property
    def lines(self) -> list[str]:
        if self.yes is None:
            return textwrap.wrap(self.subject, LINE_LENGTH)
        question = f"{self.subject} {self.comparison}".strip() + "?"
        if self.comparison and len(question) > LINE_LENGTH:
            return [*textwrap.wrap(self.subject, LINE_LENGTH), f"{self.comparison}?"]
        return textwrap.wrap(question, LINE_LENGTH)


def boxes_of(tree: Tree) -> tuple[Box, ...]:
    """A box for each node, in the same order."""
    boxes = []
    for index, node in enumerate(tree.nodes):
        if node.quantity is None:
            colour = action_colour(tree.labels.actions, node.action or 0)
            boxes.append(Box(subject=tree.action_name(index), colour=colour))
        else:
            subject, comparison, yes, no = tree.question(index)
            boxes.append(Box(subject=subject, comparison=comparison, yes=yes, no=no))
    return tuple(boxes)


def _paths(boxes: Sequence[Box]) -> list[list[int]]:
    paths = [[0] for _ in boxes]
    for index, box in enumerate(boxes):
        for child in (box.yes, box.no):
            if child is not None:
                paths[child] = [*paths[index], child]
    return paths


def chart_dot(
    boxes: Sequence[Box],
    depth: int | None = None,
    shares: np.ndarray | None = None,
    sideways: bool = False,
    signposts: tuple[str, str, str] = ("", "yes", "no"),
    lit: Sequence[int] = (),
) -> str:
    """Nodes have the id nINDEX, and the edge into each eINDEX.

    Args:
        boxes: The first is the start.
        depth: Whatever lies below it is folded.
        shares: A share of states to write in each box.
        sideways: From left to right, and not from the top down.
        signposts: The words on the first box, and on the two arrows out of a question.
        lit: The boxes on a path to draw boldly.
    """
    font = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "14", "fontcolor": "#16181d"}
    dot = graphviz.Digraph(
        graph_attr={
            "rankdir": "LR" if sideways else "TB",
            "nodesep": "0.12",
            "ranksep": "0.12",
            "ordering": "out",
            "pad": "0.1",
        },
        node_attr={
            **font,
            "shape": "box",
            "style": "filled",
            "fillcolor": "#f4f5f7",
            "color": "#6b7280",
            "height": "0.3",
            "margin": "0.07,0.04",
        },
        edge_attr={**font, "fontsize": "13", "color": "#4b5563", "arrowsize": "0.6"},
    )
    paths = _paths(boxes)
    start, yes, no = signposts
    for index, box in enumerate(boxes):
        level = len(paths[index]) - 1
        share = "" if shares is None else f"{shares[index]:.1%}"
        if depth is not None and level > depth:
            continue
        if box.yes is None:
            lines = [*box.lines, share]
            look = {"style": "filled,rounded", "fillcolor": tint(box.colour, 0.6), "color": box.colour}
            look |= {"class": "leaf", "penwidth": "2"}
        elif level == depth:
            below = sum(index in path for path, other in zip(paths, boxes, strict=True) if other.yes is None)
            lines = [f"{below} leaves", share]
            look = {"style": "dashed"}
        else:
            first = start if index == 0 else ""
            lines = [first, *box.lines]
            look = {"penwidth": "2.5" if first else "1"}
        dot.node(f"n{index}", _label(*lines), id=f"n{index}", **look | (_LIT if index in lit else {}))
        if box.yes is not None and level != depth:
            for child, word, arrow in ((box.yes, yes, {}), (box.no, no, {"style": "dashed"})):
                bold = _LIT if child in lit else {}
                dot.edge(f"n{index}", f"n{child}", _label(f" {word} "), id=f"e{child}", **arrow, **bold)
    return dot.source


def tree_dot(tree: Tree, **options: Any) -> str:
    """The options are those of `chart_dot`."""
    return chart_dot(boxes_of(tree), **options)


@cache
def _load_fonts_quietly() -> None:
    """The wheel's Fontconfig warns on standard error, once, about system settings that are newer than itself."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            pygraphviz.AGraph(string="digraph { a }").layout("dot")
    finally:
        os.dup2(saved, 2)
        os.close(saved)


@lru_cache(64)
def render(dot: str, file_format: str) -> bytes:
    if file_format == "dot":
        return dot.encode()
    with _GRAPHVIZ:
        _load_fonts_quietly()
        graph = pygraphviz.AGraph(string=dot)
        if file_format == "png":
            graph.graph_attr["dpi"] = "150"
        return graph.draw(format=file_format, prog="dot")


def _inline_svg(dot: str) -> str:
    """The svg element alone, without the titles that browsers would show as tooltips."""
    document = render(dot, "svg").decode()
    return re.sub(r"<!--.*?-->\n?|<title>.*?</title>\n?", "", document[document.index("<svg") :], flags=re.DOTALL)


def fitting_chart(boxes: Sequence[Box], room: tuple[int, int] = PANE, **options: Any) -> str:
    """Top down or sideways, whichever gives larger letters in that much room."""

    def scale(svg: str) -> float:
        size = re.findall(r'"(\d+)pt"', svg)[:2]
        return min(1.2, *(available / float(side) for available, side in zip(room, size, strict=True)))

    return max((_inline_svg(chart_dot(boxes, sideways=sideways, **options)) for sideways in (False, True)), key=scale)


def fitting_svg(tree: Tree, room: tuple[int, int] = PANE, start: bool = False, **options: Any) -> str:
    return fitting_chart(boxes_of(tree), room, signposts=("Start" if start else "", "yes", "no"), **options)
