"""A held-out state's picture beside a surrogate with its path lit, sized to share a 1280×720 screen with controls."""

import numpy as np
import streamlit as st

from silver_core.account.account import account_of
from silver_core.explanations.blocks import Blocks, Picture
from silver_core.explanations.of_account import scene
from silver_core.figures.trees import fitting_svg
from silver_core.report.blocks import blocks_html, blocks_style
from silver_core.runs.run import Run
from silver_core.surrogates import Surrogate, Tree
from silver_core.ui.components import tree_view

COLUMNS = (25, 75)
"""The widths of the picture's column and the model's."""
TREE_WIDTH = 685
"""In pixels: the model's column at 1280×720, less the tree's own buttons."""
ALT = "The environment at this step"


def draw_blocks(blocks: Blocks) -> None:
    st.html(blocks_style() + blocks_html(blocks))


def stored_picture(run: Run, row: int, archive: str = "replay") -> Picture | None:
    """A held-out state's picture: the account's, with the agent's move on it, or else the one in this archive."""
    if (account := account_of(run)) and (marked := scene(account, row, account.move_at(row), "")):
        return marked
    images = run.image_archive(archive)
    frame = images.picture(str(row)) if images.path.exists() else None
    return Picture.of(frame, ALT) if frame else None


def show_picture(picture: Picture, most_height: int) -> None:
    """As large as the column and `most_height`, in pixels, allow."""
    look = f"display: block; width: 100%; max-height: {most_height}px; object-fit: contain; object-position: left"
    rendering = "image-rendering: pixelated" if picture.alt == ALT else ""
    st.html(f'<img class="moment" src="{picture.source}" alt="{ALT}" style="{look}; {rendering}">')


def show_model(model: Surrogate, values: np.ndarray | None, key: str, height: int) -> None:
    """Draw a tree, or another model's equations.

    Args:
        model: The surrogate.
        values: A row of its inputs, whose path is lit. None lights nothing.
        key: Tells this tree from the page's others.
        height: In pixels.
    """
    if isinstance(model, Tree):
        path = [] if values is None else model.path(values)
        tree_view(fitting_svg(model, (TREE_WIDTH, height - 6)), key, path, height)
    else:
        st.code("\n\n".join(model.rules()), None, wrap_lines=True, height=height)
