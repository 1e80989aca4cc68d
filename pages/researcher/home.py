import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.ui.home_views import gallery, recent
from silver_core.ui.widgets import header, link, plain, preload_plots

workspace = require_researcher()
with st.container(horizontal=True, vertical_alignment="center", key="title"):
    with st.container():
        header("SILVER Lab")
    link("agents", "Import your agent", view="Import")
    link("agents", "Train one", view="Train")
st.write("Pick an agent, and read in plain words how it plays, how true that account is, and where it fails.")
gallery.show(workspace)

runs, studies = st.columns([3, 2], gap="large")
with st.expander("The SILVER method"):
    st.markdown(
        """
1. The agent plays, and each state it visits is recorded as a few features.
2. Shapley values say how much each feature moved the agent's choice in that state.
3. States are clustered by their Shapley values. Those on the borders between clusters are labelled by the agent.
4. A tree and two regressions are fitted to those boundary states, and a refined tree goes on learning by playing.
"""
    )
st.caption(
    "SILVER is due to Li, Siddique and Cao (2025), and its RL-guided labelling to Qian, Nguyen, Chen, Zhou and Zhao. "
    f"Your data is kept in {plain(workspace.root)}"
)
preload_plots()
with studies:
    recent.studies(workspace)
with runs:
    recent.runs(workspace)
