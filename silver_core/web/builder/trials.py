"""The states that participants will meet."""

import pandas as pd
import streamlit as st

from silver_core.study.design.materials import frame_path
from silver_core.study.design.trials import PREDICTION, with_replacement
from silver_core.web.draft import Draft
from silver_core.web.state import kept
from silver_core.web.widgets import plain, reporting


def show(draft: Draft) -> None:
    study, version = draft.study, draft.version()
    materials = study.materials
    key = st.selectbox("List of trials", list(version.definition.states), width=320, **kept(study, "trials"))
    task, _, surrogate = key.partition("-")
    condition = next(c for c in version.definition.conditions if key == PREDICTION or c.surrogate == surrogate)
    st.caption(
        "Each participant meets them in an order of their own. Replace swaps one for the best state not yet used."
    )
    actions, columns = materials.env.action_names, st.columns(2)
    for index, trial in enumerate(version.trials[condition.name][task]):
        with columns[index % 2].container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                answer = actions[trial.agent_action if key == PREDICTION else trial.surrogate_action or 0]
                st.markdown(f"State {trial.state}. Answer: **{plain(answer)}**", width="stretch")
                if st.button("Replace", key=draft.key("replace", trial.state)):
                    with reporting():
                        draft.load(with_replacement(version.definition, materials, key, trial.state))
                        st.rerun()
            picture, numbers = st.columns([1, 2])
            if materials.has_pictures:
                picture.image(frame_path(study.folder, trial.state).read_bytes(), width="stretch")
            if trial.worksheet:
                numbers.dataframe(
                    pd.DataFrame(trial.worksheet.rows, columns=trial.worksheet.header), hide_index=True, height=190
                )
