"""HTML that a page may change while it is being read."""

import streamlit as st

from silver_core.server.sources import joined


def steady_html(html: str, key: str) -> None:
    """Like `st.html`, but a change leaves the rest as it is: a clip plays on, and what was unfolded stays so.

    Args:
        html: From a template that escapes its text, since it is not cleaned here.
        key: Tells it from the page's others.
    """
    component = st.components.v2.component("steady_html", js=joined("steady_html.js"), isolate_styles=False)
    component(data={"html": str(html)}, key=key)
