"""Trees as DOT, laid out by the Graphviz inside pygraphviz's wheel."""

import os
import re
import textwrap
import threading
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import graphviz
import numpy as np
import pygraphviz

from silver_core.figures.style import action_colour, tint
from silver_core.surrogates import Tree

FORMATS = ("svg", "pdf", "png", "dot")
LINE_LENGTH = 24
PANE = (960, 520)
"""The room that a page gives a tree on a 1280×720 screen."""

_GRAPHVIZ = threading.Lock()  # its layout keeps global state


def _label(*lines: str) -> str:
    escaped = (str(graphviz.escape(line.replace("&", "&amp;"))) for line in lines if line)
    return graphviz.nohtml("\\n".join(escaped))


def _question_lines(subject: str, comparison: str) -> list[str]:
    question = f"{subject} {comparison}".strip() + "?"
    if comparison and len(question) > LINE_LENGTH:
        return [*textwrap.wrap(subject, LINE_LENGTH), f"{comparison}?"]
    return textwrap.wrap(question, LINE_LENGTH)


def tree_dot(
    tree: Tree, depth: int | None = None, shares: np.ndarray | None = None, sideways: bool = False, start: bool = False
) -> str:
    """Nodes have the id nINDEX, and the edge into each eINDEX. Subtrees below `depth` are folded."""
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
    paths = tree.paths()
    for index, node in enumerate(tree.nodes):
        level, share = len(paths[index]) - 1, "" if shares is None else f"{shares[index]:.1%}"
        if depth is not None and level > depth:
            continue
        if node.quantity is None:
            colour = action_colour(tree.labels.actions, node.action or 0)
            look = {"style": "filled,rounded", "fillcolor": tint(colour, 0.6), "color": colour, "penwidth": "2"}
            dot.node(f"n{index}", _label(tree.action_name(index), share), id=f"n{index}", **{"class": "leaf"}, **look)
        elif level == depth:
            below = sum(index in paths[leaf] for leaf in tree.leaves)
            dot.node(f"n{index}", _label(f"{below} leaves", share), id=f"n{index}", style="dashed")
        else:
            subject, comparison, yes, no = tree.question(index)
            lines = _question_lines(subject, comparison)
            root = start and index == 0
            dot.node(
                f"n{index}", _label("Start" if root else "", *lines), id=f"n{index}", penwidth="2.5" if root else "1"
            )
            dot.edge(f"n{index}", f"n{yes}", " yes ", id=f"e{yes}")
            dot.edge(f"n{index}", f"n{no}", " no ", id=f"e{no}", style="dashed")
    return dot.source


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


def fitting_svg(tree: Tree, room: tuple[int, int] = PANE, **options: Any) -> str:
    """Top down or sideways, whichever gives larger letters in that much room."""

    def scale(svg: str) -> float:
        size = re.findall(r'"(\d+)pt"', svg)[:2]
        return min(1.2, *(available / float(side) for available, side in zip(room, size, strict=True)))

    return max((_inline_svg(tree_dot(tree, sideways=sideways, **options)) for sideways in (False, True)), key=scale)
