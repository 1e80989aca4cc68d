"""Trees as DOT, laid out by the Graphviz inside pygraphviz's wheel."""

import os
import re
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, Self

import graphviz
import numpy as np
import pygraphviz

from silver_core.figures.stepped import Arrow, Point, Stepped
from silver_core.figures.style import action_colour, tint
from silver_core.files.frozen import Frozen
from silver_core.surrogates import Tree

FORMATS = ("svg", "pdf", "png", "dot")
LINE_LENGTH = 24
STEPPED_LINE_LENGTHS = (60, 36, 24)
LARGE_ENOUGH = 0.95
"""A layout that must shrink no further than this needs no other to be tried."""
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

    def lines(self, length: int) -> list[str]:
        if self.yes is None:
            return textwrap.wrap(self.subject, length)
        question = f"{self.subject} {self.comparison}".strip() + "?"
        if self.comparison and len(question) > length:
            return [*textwrap.wrap(self.subject, length), f"{self.comparison}?"]
        return textwrap.wrap(question, length)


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


@dataclass(frozen=True)
class _Drawing:
    """Each shown box's Graphviz attributes, and those of the arrow into it. Nodes have the id nINDEX, edges eINDEX."""

    nodes: dict[int, dict[str, str]]
    arrows: dict[int, dict[str, str]]
    answers: dict[int, tuple[int, int]]

    def dot(self, **layout: str) -> str:
        font = {"fontname": "Helvetica,Arial,sans-serif", "fontsize": "14", "fontcolor": "#16181d"}
        box = {"shape": "box", "style": "filled", "fillcolor": "#f4f5f7", "color": "#6b7280"}
        graph = graphviz.Digraph(
            graph_attr={"nodesep": "0.12", "ranksep": "0.12", "ordering": "out", "pad": "0.1", **layout},
            node_attr={**font, **box, "height": "0.3", "margin": "0.07,0.03"},
            edge_attr={**font, "fontsize": "13", "color": "#4b5563", "arrowsize": "0.6"},
        )
        for index, attributes in self.nodes.items():
            graph.node(f"n{index}", id=f"n{index}", **attributes)
            for child in self.answers.get(index, ()):
                graph.edge(f"n{index}", f"n{child}", id=f"e{child}", **self.arrows[child])
        return graph.source

    def stepped_dot(self, room: float) -> str:
        """With every place given, so that Graphviz only draws. See `Stepped`."""
        measured = pygraphviz.AGraph(string=render(_Drawing(self.nodes, {}, {}).dot(), "xdot").decode())
        sides = {index: measured.get_node(f"n{index}").attr for index in self.nodes}
        sizes = {index: (72 * float(box["width"]), 72 * float(box["height"])) for index, box in sides.items()}
        layout = Stepped(sizes, self.answers, room)
        nodes = {index: look | {"pos": _point(layout.middles[index])} for index, look in self.nodes.items()}
        arrows = {index: look | _placed(layout.arrows[index]) for index, look in self.arrows.items()}
        return _Drawing(nodes, arrows, self.answers).dot(layout="nop2")


def _point(place: Point) -> str:
    return f"{place[0]:.1f},{-place[1]:.1f}"


def _placed(arrow: Arrow) -> dict[str, str]:
    """A straight line, as the curve that Graphviz takes, which stops short for the arrow's head."""
    way = np.sign(np.subtract(arrow.end, arrow.start))
    start, neck = _point(arrow.start), _point(tuple(arrow.end - 7 * way))
    return {"pos": f"e,{_point(arrow.end)} {start} {start} {neck} {neck}", "lp": _point(arrow.word)}


def _drawing(
    boxes: Sequence[Box],
    line_length: int,
    depth: int | None = None,
    shares: np.ndarray | None = None,
    signposts: tuple[str, str, str] = ("", "yes", "no"),
    lit: Sequence[int] = (),
) -> _Drawing:
    drawing = _Drawing({}, {}, {})
    paths = _paths(boxes)
    start, yes, no = signposts
    for index, box in enumerate(boxes):
        level = len(paths[index]) - 1
        share = "" if shares is None else f"{shares[index]:.1%}"
        if depth is not None and level > depth:
            continue
        if box.yes is None or box.no is None:
            lines = [*box.lines(line_length), share]
            look = {"style": "filled,rounded", "fillcolor": tint(box.colour, 0.6), "color": box.colour}
            look |= {"class": "leaf", "penwidth": "2"}
        elif level == depth:
            below = sum(index in path for path, other in zip(paths, boxes, strict=True) if other.yes is None)
            lines = [f"{below} leaves", share]
            look = {"style": "dashed"}
        else:
            first = start if index == 0 else ""
            lines = [first, *box.lines(line_length)]
            look = {"penwidth": "2.5" if first else "1"}
            drawing.answers[index] = box.yes, box.no
            for child, word, arrow in ((box.yes, yes, {}), (box.no, no, {"style": "dashed"})):
                drawing.arrows[child] = {"label": _label(f" {word} "), **arrow, **(_LIT if child in lit else {})}
        if share and line_length > LINE_LENGTH and index not in drawing.answers:
            lines[-2:] = [" · ".join(lines[-2:])]
        drawing.nodes[index] = {"label": _label(*lines), **look, **(_LIT if index in lit else {})}
    return drawing


def _scale(dot: str, room: tuple[int, int]) -> float:
    size = re.findall(r'"(\d+)pt"', _inline_svg(dot))[:2]
    return min(available / float(side) for available, side in zip(room, size, strict=True))


def chart_dot(boxes: Sequence[Box], room: tuple[int, int] | None = None, **options: Any) -> str:
    """A flowchart as DOT.

    Args:
        boxes: The first is the start.
        room: A width and height. The first layout that fits them is taken: top down, sideways or stepped. If none
            does, the one that gives the largest letters. With no room, it is drawn top down.
        **options: `depth`, below which all is folded; `shares` of states to write in the leaves; `signposts`, the
            words on the first box and on the two arrows out of a question; `lit`, the boxes on a path to draw boldly.
    """
    levels = _drawing(boxes, LINE_LENGTH, **options)
    if room is None:
        return levels.dot()

    def layouts() -> Iterator[str]:
        yield levels.dot()
        yield levels.dot(rankdir="LR")
        for line_length in STEPPED_LINE_LENGTHS:
            yield _drawing(boxes, line_length, **options).stepped_dot(room[0] - 16)

    tried = []
    for dot in layouts():
        tried.append(dot)
        if _scale(dot, room) >= LARGE_ENOUGH:
            break
    return max(tried, key=lambda dot: _scale(dot, room))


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
    """As SVG, laid out for that much room. The options are those of `chart_dot`."""
    return _inline_svg(chart_dot(boxes, room, **options))


def fitting_svg(tree: Tree, room: tuple[int, int] = PANE, start: bool = False, **options: Any) -> str:
    return fitting_chart(boxes_of(tree), room, signposts=("Start" if start else "", "yes", "no"), **options)
