"""The two browser components: the participant's study, and the researcher's tree viewer."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import streamlit as st

STUDY_SCRIPTS = ("dom.js", "zoom.js", "server.js", "exposure.js", "screens.js", "items.js", "steps.js", "study.js")
STUDY_STYLES = ("zoom.css", "study.css", "items.css", "steps.css")


@cache
def _source(*names: str) -> str:
    """A component takes one script, so its files are joined."""
    return "\n".join((Path(__file__).with_name("static") / name).read_text(encoding="utf-8") for name in names)


def study_view() -> None:
    component = st.components.v2.component("study", js=_source(*STUDY_SCRIPTS))
    component(data={"css": _source(*STUDY_STYLES)}, key="study")


def tree_view(svg: str, key: str, lit: Sequence[int] = (), height: int = 480) -> None:
    """A tree to pan and zoom, with a path lit. A click on a leaf puts its index in `st.session_state[key]`."""

    def remember() -> None:
        st.session_state[key] = st.session_state[f"{key}-view"].leaf

    viewer = st.components.v2.component(
        "tree", js=_source("dom.js", "zoom.js", "tree.js"), css=_source("zoom.css", "tree.css")
    )
    viewer(data={"svg": svg, "lit": list(lit), "height": height}, key=f"{key}-view", on_leaf_change=remember)
