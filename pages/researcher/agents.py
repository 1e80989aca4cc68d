import pandas as pd
import streamlit as st

from silver_core.figures import performance
from silver_core.schema.cards import AgentCard, readable_cards
from silver_core.server.gate import require_researcher
from silver_core.ui import rule_editor
from silver_core.ui.agent_views import actions as agent_actions
from silver_core.ui.agent_views import making, trainings
from silver_core.ui.agent_views.forms import import_form, training_form
from silver_core.ui.explain_button import explain_button
from silver_core.ui.widgets import chart, header, link, pick, plain, section, view

workspace = require_researcher()
header("Agents", "The policies to explain: shipped with SILVER Lab, trained here or imported.")

forms = {"Train": training_form, "Import": import_form, rule_editor.VIEW: rule_editor.show}
chosen = view(["All agents", *forms])
if chosen in forms:
    forms[chosen](workspace)
    st.stop()

making.under_way()
trainings.unfinished(workspace)
cards, problems = readable_cards(workspace)
damaged = [name for name in workspace.names("agent") if name not in {card.name for card in cards}]
for name, problem in zip(damaged, problems, strict=False):
    st.error(plain(problem))
    agent_actions.delete_button(workspace, name)
with st.container(horizontal=True, vertical_alignment="bottom"):
    card = AgentCard.named(workspace, pick("agent", [card.name for card in cards], "mspacman-dqn"))
    explain_button(workspace, card)
    if not card.env.continuous:
        link("distil", "Distil it", agent=card.name)
    if card.origin == "scripted":
        link("agents", "Edit its rules", view=rule_editor.VIEW, start=f"agent/{card.name}")
    if card.has_regions:
        link("regions", "Count its linear regions", agent=card.name)
    agent_actions.delete_button(workspace, card.name)
if score := card.score:
    st.write(
        f"It scores {score.returns.text()} over {score.episodes} episodes. {score.live_features} of its "
        f"{len(card.feature_names)} features vary, "
        f"and {score.distinct_states:,} of {score.states:,} states were distinct."
    )
if card.goal:
    st.write(f"Its goal: {plain(card.goal)}")
for note in card.notes:
    st.info(plain(note))
agent_actions.show(card)
left, right = st.columns(2, gap="large")
with left:
    if card.curve:
        chart(performance.learning_curve(card.curve))
with right:
    if score and score.action_shares:
        chart(
            performance.action_bars(
                card.env.action_names, score.action_shares, {"title": "Share of steps", "tickformat": ".0%"}
            )
        )
if card.command:
    st.text(f"Made by: {card.command}")
st.caption(plain(", ".join(f"{package} {version}" for package, version in card.versions.items())))

section("Every agent")
rows = [
    {
        "Agent": card.name,
        "Environment": card.env.id,
        "Algorithm": card.algo.upper(),
        "Steps": f"{card.steps:,}",
        "Features": len(card.feature_names),
        "Return (95% interval)": card.score.returns.text() if card.score else "",
    }
    for card in cards
]
st.table(pd.DataFrame(rows).map(plain), hide_index=True, border="horizontal")
