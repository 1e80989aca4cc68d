"""Step through a held-out game, and watch the agent beside a surrogate."""

import numpy as np
import streamlit as st

from silver_core.figures import performance, shapley
from silver_core.figures.trees import fitting_svg
from silver_core.runs.run import Run, inputs_for
from silver_core.schema.arrays import Attributions
from silver_core.surrogates import Tree
from silver_core.web.components import tree_view
from silver_core.web.run_views.common import current_surrogate, pick_surrogate, prepare
from silver_core.web.state import key_for
from silver_core.web.widgets import chart, plain, section


def _controls(key: str, last: int, disagreements: np.ndarray) -> int:
    def go(to: int) -> None:
        st.session_state[key] = int(np.clip(to, 0, last))

    step = st.session_state.get(key, 0)
    later = disagreements[disagreements > step]
    st.button("Back", icon=":material/chevron_left:", on_click=go, args=(step - 1,), disabled=step == 0)
    st.button("Step", icon=":material/chevron_right:", on_click=go, args=(step + 1,), disabled=step == last)
    st.button("Next disagreement", on_click=go, args=(later[:1].sum(),), disabled=not len(later))
    return st.slider("Moment", 0, max(1, last), key=key, persist_state="session") if last else 0


@st.fragment
def _stepper(run: Run, name: str, attributions: Attributions) -> None:
    games, surrogate, actions = run.held_out, run.surrogate(name), run.card.env.action_names
    length = len(attributions.rows)
    inputs = inputs_for(surrogate, games, slice(length))
    chosen = surrogate.predict(inputs)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if pick_surrogate(run) != name:
            st.rerun()
        step = _controls(key_for(run, "step"), length - 1, np.flatnonzero(chosen != games.actions[:length]))
    badge = ":green-badge[Agree]" if chosen[step] == games.actions[step] else ":orange-badge[Disagree]"
    st.markdown(
        f"{badge} At step {step} the agent takes **{plain(actions[games.actions[step]])}**, "
        f"and {name} **{plain(actions[chosen[step]])}**."
    )
    frame, scores, values = st.columns([2, 3, 4], vertical_alignment="center")
    if picture := run.picture("replay", str(step)):
        frame.image(picture, width=180 if run.card.env.pixels else "stretch", output_format="PNG")
    with scores:
        chart(performance.action_scores(run.card, games.outputs[step]), "replay-scores", static=True)
    with values:
        chart(
            shapley.waterfall(attributions, step, run.feature_names, games.features[step]),
            "replay-waterfall",
            static=True,
        )
    if isinstance(surrogate, Tree):
        tree_view(
            fitting_svg(surrogate), "replay-tree", surrogate.paths()[surrogate.leaf_of(inputs[step : step + 1])[0]], 340
        )


def show(run: Run) -> None:
    if (attributions := run.replay_attributions) is None:
        prepare(
            run,
            "replay",
            "Prepare the replay",
            "Replay the agent's first held-out game, with its frames and Shapley values.",
        )
        return
    name = current_surrogate(run)
    _stepper(run, name, attributions)
    section(
        "Side by side",
        "The first evaluation game of each, from the same seed, for up to a minute. A game that has ended is dimmed.",
    )
    if (video := run.extra(f"versus-{name}.mp4")).exists():
        st.caption(f"The agent is on the left, and {name} on the right.")
        st.video(video.read_bytes(), width=660)
    else:
        prepare(run, "replay", "Record the video", "This surrogate has no video yet.")
