"""Blocks on a researcher's page."""

from functools import singledispatch

import streamlit as st

from silver_core.explanations.blocks import Blocks, Clip, Flowchart, Picture, Row, Table, Text
from silver_core.figures.trees import fitting_chart
from silver_core.report.blocks import blocks_html, blocks_style
from silver_core.ui.components import tree_view
from silver_core.ui.widgets import plain

WIDTHS = {"frame": 220, "large": 560}


def show_blocks(blocks: Blocks, key: str) -> None:
    """Draw an explanation's `blocks`. `key` tells them from any others on the page."""
    for index, block in enumerate(blocks):
        _show(block, f"{key}-{index}")


@singledispatch
def _show(block: object, key: str) -> None:
    raise NotImplementedError(type(block))


@_show.register
def _text(block: Text, key: str) -> None:
    words = plain(block.text)
    lines = [f"**{words}**" if block.style == "heading" else words, *(f"- {plain(point)}" for point in block.points)]
    write = st.caption if block.style == "note" else st.markdown
    write("\n".join(lines))


@_show.register
def _table(block: Table, key: str) -> None:
    st.html(blocks_style() + blocks_html((block,)), width="content")


@_show.register
def _picture(block: Picture, key: str) -> None:
    st.image(block.source, plain(block.caption) or None, width=WIDTHS[block.size])


@_show.register
def _clip(block: Clip, key: str) -> None:
    with st.container(width=WIDTHS["frame"], gap=None):
        st.video(block.content, loop=True, muted=True)
        st.caption(plain(block.caption))


@_show.register
def _flowchart(block: Flowchart, key: str) -> None:
    tree_view(fitting_chart(block.boxes, signposts=block.signposts), key, block.lit)


@_show.register
def _row(block: Row, key: str) -> None:
    with st.container(horizontal=True, gap="medium"):
        show_blocks(block.blocks, key)
