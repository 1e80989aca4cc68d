"""The two browser components: the participant's study, and the researcher's tree viewer."""

from collections.abc import Sequence

import streamlit as st

from silver_core.server.sources import STUDY_SCRIPTS, STUDY_STYLES, joined


def study_view() -> None:
    component = st.components.v2.component("study", js=joined(*STUDY_SCRIPTS))
    component(data={"css": joined(*STUDY_STYLES)}, key="study")


def tree_view(svg: str, key: str, lit: Sequence[int] = (), height: int = 480) -> None:
    """A tree to pan and zoom, with a path lit. A click on a leaf puts its index in `st.session_state[key]`."""

    def remember() -> None:
        st.session_state[key] = st.session_state[f"{key}-view"].leaf

    viewer = st.components.v2.component(
        "tree", js=joined("dom.js", "zoom.js", "tree.js"), css=joined("zoom.css", "tree.css")
    )
    viewer(data={"svg": svg, "lit": list(lit), "height": height}, key=f"{key}-view", on_leaf_change=remember)
