"""What if's controls: one for each concept or feature of a held-out state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import streamlit as st

from silver_core.account.what_if import WhatIf
from silver_core.concepts import Column
from silver_core.concepts.words import stand_in
from silver_core.phrasing import capitalised
from silver_core.surrogates.base import number_text, shown
from silver_core.ui.widgets import plain

MOST_CONTROLS = 64
_ABSENT = "none"


@dataclass(frozen=True, eq=False)
class StateEditor:
    """The controls for one held-out state."""

    what_if: WhatIf
    key: str

    @property
    def state(self) -> Mapping[str, float]:
        """With the researcher's edits. It is kept apart from the widgets, which come and go."""
        return st.session_state.get(self.key, self.what_if.start)

    def _control(self, column: Column, typed: bool) -> None:
        # An edit may change any other value, so each control is set from the state whenever it is drawn.
        widget, value = f"{self.key}/{column.name}/{typed}", self.state[column.name]
        words = stand_in(column, self.state)
        absent = bool(column.none and words == column.none.statement)

        def edit() -> None:
            chosen = st.session_state[widget]
            st.session_state[self.key] = self.what_if.edited(self.state, column, None if chosen == _ABSENT else chosen)

        unit = f" ({column.unit})" if column.unit and column.unit not in column.name else ""
        shared: dict[str, Any] = {"key": widget, "help": plain(column.about) or None, "on_change": edit}
        label, seen = plain(capitalised(column.name) + unit), self.what_if.measurements(column)
        seen = seen if words else np.append(seen, value)
        low, high = (float(seen.min()), float(seen.max())) if len(seen) else (0.0, 0.0)
        step = float(f"{(high - low) / 200:.1g}") if (seen % 0.5).any() else 1.0
        if column.kind == "flag":
            st.session_state[widget] = bool(value)
            st.checkbox(label, **shared)
        elif typed:
            st.session_state[widget] = None if words else value
            st.number_input(label, -1e30, 1e30, None, step or 1.0, "%g", placeholder=words, **shared)
        elif column.none or column.cap:
            labels: dict[float | str, str] = {option: number_text(option) for option in _options(seen, value, words)}
            labels |= {column.cap.value: "beyond"} if column.cap and column.cap.value is not None else {}
            labels |= {_ABSENT: _ABSENT} if column.none else {}
            st.session_state[widget] = _ABSENT if absent else column.cap.value if words and column.cap else value
            if len(labels) > 1:
                st.select_slider(
                    f"{label}: {plain(words)}" if words else label, labels, format_func=labels.get, **shared
                )
        elif high > low:
            st.session_state[widget] = value
            st.slider(label, low, high, step=step, format="%.4g", **shared)

    def undo_button(self) -> None:
        unchanged = self.key not in st.session_state
        st.button(
            "Undo changes", on_click=st.session_state.pop, args=(self.key, None), disabled=unchanged, type="tertiary"
        )

    def controls(self, columns: Sequence[Column], typed: bool, height: int) -> None:
        """Draw a control for each of the `columns`, as a slider or `typed`, in a box of this `height` that scrolls."""
        with st.container(height=height, gap="xsmall", key="what-if-controls"):
            for column in columns[:MOST_CONTROLS]:
                self._control(column, typed)


def _options(seen: np.ndarray, value: float, words: str) -> list[float]:
    """Round numbers across what was seen, and the present value if it is a measurement."""
    spread = np.linspace(seen.min(), seen.max(), 200) if len(seen) else seen
    rounded = {shown(number) for number in (spread if (seen % 1).any() else spread.round())}
    return sorted(rounded if words else rounded - {shown(value)} | {value})
