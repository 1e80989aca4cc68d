"""What can be done with an agent from its card: evaluating, watching and deleting it."""

import json
from functools import partial

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import PRETRAINED, Workspace
from silver_core.schema.cards import AgentCard, Estimate
from silver_core.ui.confirm import confirm
from silver_core.ui.deleting import delete
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import kept, key_for

VIDEO = "game.mp4"


def _finished(topic: str) -> list[jobs.Job]:
    return [job for job in jobs.list_jobs(Workspace.default(), topic) if job.status().state == "done"]


def _evaluation(card: AgentCard) -> None:
    topic = key_for(card, "evaluate")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        episodes = st.number_input("Episodes", 1, 10_000, 20, width=130, **kept(topic, "games"))
        hint = "The score above comes from seed 0, so another gives fresh episodes."
        seed = st.number_input("Seed", 0, 2**31 - 1, 1, width=130, help=hint, **kept(topic, "seed"))
        words = ["evaluate", card.name, "--episodes", episodes, "--seed", seed, "--json"]
        job_button("Evaluate", topic, partial(launch, f"Evaluate {card.name}", topic, topic, words), quiet=True)
    for job in _finished(topic):
        found = json.loads(job.output())
        returns = Estimate(mean=found["return_mean"], low=found["return_low"], high=found["return_high"])
        with st.container(horizontal=True, vertical_alignment="center"):
            said = f"**{returns.text(',.1f')}** over {found['episodes']} episodes from seed {found['seed']}."
            st.markdown(said, width="stretch")
            st.button("Dismiss", key=key_for(topic, job.folder.name), type="tertiary", on_click=job.dismiss)


def _video(card: AgentCard) -> None:
    topic = key_for(card, "watch")

    def start() -> None:
        for job in _finished(topic):
            job.dismiss()
        launch(f"Record {card.name}", topic, topic, ["watch", card.name, "--out", VIDEO, "--seed", seed, "--json"])

    with st.container(horizontal=True, vertical_alignment="bottom"):
        seed = st.number_input("Episode's seed", 0, 2**31 - 1, 0, width=130, **kept(topic, "seed"))
        job_button("Watch", topic, start, quiet=True, icon=":material/play_arrow:")
    for job in _finished(topic)[:1]:
        st.video(job.file(VIDEO).read_bytes(), width=360)
        st.caption(f"Up to a minute of one episode, which scores {json.loads(job.output())['return']:,.1f} in all.")


def show(card: AgentCard) -> None:
    _evaluation(card)
    _video(card)


def delete_button(workspace: Workspace, name: str) -> None:
    folder = workspace.find("agent", name)
    if folder.parent == PRETRAINED:
        return
    if st.button("Delete this agent", key=key_for("agent", name, "delete"), icon=":material/delete:", type="tertiary"):
        about = "Runs made from it keep their own copies."
        confirm(f"Delete the agent {name}?", about, "Delete for good", partial(delete, "agent", name), folder=folder)
