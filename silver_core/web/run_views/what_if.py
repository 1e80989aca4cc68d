"""Change a state's features, and see every model's answer."""

import numpy as np
import streamlit as st

from silver_core.figures.trees import fitting_svg
from silver_core.runs.records import REFINED
from silver_core.runs.run import Run
from silver_core.surrogates import Tree
from silver_core.web.components import tree_view
from silver_core.web.state import kept
from silver_core.web.widgets import plain

MOST_SLIDERS = 64


def show(run: Run) -> None:
    games, actions = run.held_out, run.card.env.action_names
    controls, answers = st.columns([1, 2], gap="large")
    row = controls.number_input(
        "Start from held-out state", 0, len(games) - 1, int(games.lengths[0]) // 2, **kept(run, "state")
    )
    state = games.features[row].copy()
    with controls.container(height=400):
        for feature, name in enumerate(run.feature_names[:MOST_SLIDERS]):
            low, high = float(games.features[:, feature].min()), float(games.features[:, feature].max())
            if high > low:
                own, step = kept(run, "what-if", row, feature), (high - low) / 200
                state[feature] = st.slider(plain(name), low, high, float(state[feature]), step, "%.3g", **own)
    models = {name: model for name, model in run.surrogates.items() if model.needs_network}
    with answers:
        with st.container(horizontal=True):
            for name, model in models.items():
                before, after = model.predict(np.stack([games.features[row], state]))
                with st.container(border=True, gap=None):
                    st.caption(name)
                    st.markdown(
                        f"**{plain(actions[after])}**" + (f" (was {plain(actions[before])})" if after != before else "")
                    )
        st.caption(
            f"In the unchanged state the agent takes {plain(actions[games.actions[row]])}. A changed state may be one "
            f"that no game reaches. Below is its path through {REFINED}."
        )
        if isinstance(tree := models[REFINED], Tree):
            tree_view(
                fitting_svg(tree, room=(650, 330)), "what-if-tree", tree.paths()[tree.leaf_of(state[None])[0]], 330
            )
