"""A list whose labels may change while the page is open, as a surrogate's does when it is fitted again."""

from collections.abc import Mapping
from typing import Any, TypeVar

import streamlit as st

from silver_core.files.frozen import digest

Value = TypeVar("Value")


def choose(label: str, options: Mapping[Value, str], key: str, default: Value | None = None, **shown: Any) -> Value:
    """Draw a drop-down list, and return the chosen value.

    The browser knows an option by its label. So the value is kept apart from the box, and new labels get a new box.

    Args:
        label: The box's label.
        options: The label of each value, in order.
        key: Where the session keeps the value. Other code may set it.
        default: What is chosen at first, and when the choice is no longer offered; by default, the first.
        shown: Further arguments of `st.selectbox`, such as `width`.
    """
    if st.session_state.get(key) not in options:
        st.session_state[key] = default if default in options else next(iter(options))
    box = f"{key}/{digest(list(options.values()))}"

    def remember() -> None:
        st.session_state[key] = st.session_state[box]

    st.session_state[box] = st.session_state[key]
    st.selectbox(label, list(options), format_func=options.__getitem__, key=box, on_change=remember, **shown)
    return st.session_state[key]
