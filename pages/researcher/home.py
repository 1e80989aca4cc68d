import streamlit as st

from silver_core.server.gate import require_researcher
from silver_core.ui.widgets import header, link, plain, preload_plots, section

workspace = require_researcher()
header("SILVER Lab")
st.write(
    "Learn in plain words how a deep reinforcement-learning agent plays, measure how true that account is, "
    "and find out which explanations help people to predict the agent."
)

runs, studies = workspace.names("run"), workspace.names("study")
steps = [
    (
        "Distil an agent",
        "Pick a shipped agent, or train or import your own. A quick run takes a minute or two.",
        "distil",
    ),
    (
        "Explore the run",
        "Read how the agent plays, and see its trees and Shapley values beside the obvious alternatives.",
        "run",
    ),
    (
        "Create a study",
        "Choose the explanations to compare, and send out a link. It records accuracy, times and trust.",
        "studies",
    ),
    ("Read the results", "Follow progress, read the analysis and download the CSV files.", "results"),
]
upcoming = 3 if studies else 1 if runs else 0
for index, (column, (title, text, page)) in enumerate(zip(st.columns(4, border=True), steps, strict=True)):
    with column:
        st.markdown(":blue-badge[Next step]" if index == upcoming else f":gray-badge[Step {index + 1}]")
        link(page, f"**{title}**")
        st.write(text)

section("The method")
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
