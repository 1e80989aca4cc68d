"""The browser components: the participant's study, and the scripts of the researcher's pages."""

from collections.abc import Mapping, Sequence
from typing import Any
from uuid import uuid4

import streamlit as st

from silver_core.server.sources import STUDY_SCRIPTS, STUDY_STYLES, joined


def study_view() -> None:
    """Draw the participant's study, which fetches its own screens."""
    component = st.components.v2.component("study", js=joined(*STUDY_SCRIPTS))
    component(data={"css": joined(*STUDY_STYLES)}, key="study")


def tree_view(svg: str, key: str, lit: Sequence[int] = (), height: int = 480) -> None:
    """Draw a tree to pan and zoom.

    Args:
        svg: The drawing.
        key: A click on a leaf puts the leaf's index in `st.session_state[key]`.
        lit: The nodes of a path to highlight.
        height: In pixels.
    """

    def remember() -> None:
        st.session_state[key] = st.session_state[f"{key}-view"].leaf

    viewer = st.components.v2.component(
        "tree", js=joined("dom.js", "zoom.js", "tree.js"), css=joined("zoom.css", "tree.css")
    )
    viewer(data={"svg": svg, "lit": list(lit), "height": height}, key=f"{key}-view", on_leaf_change=remember)


def text_preview(screen: Mapping[str, Any], key: str) -> None:
    """Draw the title and text of a participant's `screen`, as it is sent. `key` tells it from any other."""
    scripts, styles = joined("dom.js", "screens.js", "text_preview.js"), joined("study.css", "text_preview.css")
    st.components.v2.component("text_preview", js=scripts, css=styles)(data=dict(screen), key=key)


def point_out(keys: Sequence[str], focus: bool) -> None:
    """Have the browser scroll, once, to the first element that has one of these `keys`, and perhaps `focus` it."""
    component = st.components.v2.component("point_out", js=joined("point_out.js"))
    component(data={"keys": list(keys), "focus": focus}, key=f"unseen-{uuid4().hex}")


def guard_clicks() -> None:
    """Stop clicks that would act on something other than what the page shows. `click_guards.js` lists them."""
    st.components.v2.component("click_guards", js=joined("click_guards.js"))(key="unseen-guards")


def save_file(file_name: str, text: str) -> None:
    """Have the browser download `text` as `file_name`, once."""
    component = st.components.v2.component("save_file", js=joined("save_file.js"))
    component(data={"name": file_name, "text": text}, key=f"unseen-{uuid4().hex}")
