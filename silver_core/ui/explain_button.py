"""The one button that leads from an agent to its account."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

import streamlit as st

from silver_core import jobs
from silver_core.account.records import explained_path
from silver_core.files.workspace import Workspace
from silver_core.runs.listing import readable_runs
from silver_core.schema.cards import AgentCard
from silver_core.ui.part_jobs import EVERYTHING, parts_jobs, topic_for
from silver_core.ui.state import key_for
from silver_core.ui.widgets import free_name, reporting


def runs_of(workspace: Workspace, cards: Sequence[AgentCard]) -> dict[str, str]:
    """By each agent's name, the run that its button leads to: one under way, or else its newest with an account.

    Args:
        workspace: Where the runs lie.
        cards: The agents. One with no account gets its newest run, and one with no run is left out.
    """
    under_way = {job.agent: job.run for job in parts_jobs(workspace) if job.agent and job.running}
    runs = sorted(readable_runs(workspace)[0], key=lambda run: not explained_path(run).exists())
    stored = {(run.stored_card.name, run.stored_card.digest): run.name for run in reversed(runs)}
    found = {card.name: under_way.get(card.name) or stored.get((card.name, card.digest)) for card in cards}
    return {agent: run for agent, run in found.items() if run}


def _begin(workspace: Workspace, card: AgentCard) -> str:
    """Start a run of the agent, unless another click or tab just has, and return the run's name."""
    being_made = [job.record.subject for job in jobs.list_jobs(workspace) if job.status().state == "running"]
    if begun := runs_of(workspace, [card]).get(card.name):
        return begun
    name = free_name(card.name, [*being_made, *workspace.names("run")])
    arguments = ["explain", card.name, "--name", name, "--diagnose"]
    # Two tabs that get this far together choose the same name, and the second is refused.
    with suppress(jobs.AlreadyRunningError):
        jobs.start(workspace, f"Explain {card.name}", topic_for(name, EVERYTHING), name, arguments)
    return name


def explain_button(
    workspace: Workspace,
    card: AgentCard,
    runs: dict[str, str] | None = None,
    width: Literal["content", "stretch"] = "content",
) -> None:
    """Draw the button that explains an agent and opens the run's page. For an agent that has a run, it opens that.

    Args:
        workspace: Where the run is made.
        card: The agent's.
        runs: What `runs_of` gives, from a page that draws many such buttons.
        width: The button's.
    """
    has_run = card.name in (runs_of(workspace, [card]) if runs is None else runs)
    label, icon = ("Open its run", "arrow_forward") if has_run else ("Explain it", "play_arrow")
    # One key for both, so that a click in a tab that has not seen the run yet still arrives.
    key = key_for(card, "explain")
    if st.button(label, key=key, icon=f":material/{icon}:", type="secondary" if has_run else "primary", width=width):
        with reporting():
            st.switch_page("pages/researcher/run.py", query_params={"run": _begin(workspace, card)})
