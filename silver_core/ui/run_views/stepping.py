"""Moving through a replayed episode: by hand, by jumps, or playing."""

from collections.abc import Callable, Mapping

import numpy as np
import streamlit as st

from silver_core.runs.run import Run
from silver_core.ui.run_views.failures import force_panel
from silver_core.ui.state import key_for

SECONDS_A_STEP = 0.3


def stepper(
    run: Run, length: int, jumps: Mapping[str, np.ndarray], draw: Callable[[int], None], first: int = 0
) -> None:
    """Controls, and under them whatever `draw` makes of the chosen step, where a move can be forced.

    Only this part is redrawn.

    Args:
        run: Whose episode it is.
        length: The number of steps.
        jumps: For each further button's label, the steps that it stops at.
        draw: Shows one step.
        first: The step to begin at.
    """
    place, playing, last = key_for(run, "step"), key_for(run, "playing"), length - 1

    def go(to: int) -> None:
        st.session_state[place] = int(np.clip(to, 0, last))

    def toggle() -> None:
        """A callback, because the timer can cut a script short before it reads the button."""
        st.session_state[playing] = not st.session_state.get(playing, False)
        if st.session_state[playing] and st.session_state[place] >= last:
            go(first)

    timed = st.session_state.get(playing, False)

    @st.fragment(run_every=SECONDS_A_STEP if timed else None)
    def part() -> None:
        step = min(st.session_state.setdefault(place, first), last)
        under_way = st.session_state[playing] = st.session_state.get(playing, False) and step < last
        if under_way != timed:
            st.rerun()  # the timer is set only when the whole page runs
        close_together = st.container(gap="xsmall")
        with close_together.container(horizontal=True, vertical_alignment="center"):
            label, icon = ("Pause", "pause") if under_way else ("Play", "play_arrow")
            st.button(label, icon=f":material/{icon}:", key=f"{playing}/button", on_click=toggle, width=100)
            go(step := step + under_way)
            st.button("Back", on_click=go, args=(step - 1,), disabled=under_way or step == 0)
            st.button("Step", on_click=go, args=(step + 1,), disabled=under_way or step == last)
            for label, stops in jumps.items():
                later = stops[stops > step]
                st.button(label, on_click=go, args=(later[:1].sum(),), disabled=under_way or not len(later))
            if last:
                st.slider(
                    "Moment",
                    0,
                    last,
                    format="step %d",
                    key=place,
                    persist_state="session",
                    disabled=under_way,
                    label_visibility="collapsed",
                )
        with close_together:
            draw(step)
        if not under_way:
            force_panel(run, 0, step)

    part()
