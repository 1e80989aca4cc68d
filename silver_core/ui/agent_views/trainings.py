"""Starting a training, and those that were stopped before they finished."""

import shutil
from contextlib import suppress
from functools import partial

import streamlit as st

from silver_core import jobs
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import TrainingStatus
from silver_core.schema.settings import TrainSettings
from silver_core.ui.agent_views.making import TRAINING
from silver_core.ui.confirm import confirm
from silver_core.ui.job_panel import launch
from silver_core.ui.state import key_for
from silver_core.ui.widgets import plain, reporting, section


def start(name: str, settings: TrainSettings) -> None:
    """The same settings under the same name resume a training."""
    options = settings.model_dump(exclude={"env"}, exclude_none=True) | {"name": name}
    if settings.hidden:
        options["hidden"] = ",".join(map(str, settings.hidden))
    words = [f"--{option}={value}" for option, value in options.items()]
    launch(f"Train {name}", TRAINING, name, ["train", *words, "--", settings.env])


def _stopped(workspace: Workspace) -> dict[str, TrainingStatus]:
    running = [job.record.subject for job in jobs.list_jobs(workspace, TRAINING) if job.status().state == "running"]
    found = {}
    for path in sorted(workspace.root.glob("training/*/status.json")):
        if path.parent.name not in (*running, *workspace.names("agent")):
            with suppress(SilverError):
                found[path.parent.name] = TrainingStatus.load(path)
    return found


def _discard(workspace: Workspace, name: str) -> str:
    with workspace.exclusive("agent", name):
        shutil.rmtree(workspace.training(name))
    return f"Discarded the training {name}."


def unfinished(workspace: Workspace) -> None:
    if stopped := _stopped(workspace):
        section("Unfinished trainings", "Each goes on from its last checkpoint.")
    for name, status in stopped.items():
        settings = status.settings
        with st.container(border=True), reporting(), st.container(horizontal=True, vertical_alignment="center"):
            done = f"{settings.algo.upper()} on {settings.env}, at {status.steps:,} of {settings.steps:,} steps"
            st.markdown(f"**{plain(name)}**: {plain(done)}", width="stretch")
            if st.button("Resume", key=key_for("training", name, "resume")):
                start(name, settings)
            if st.button("Discard", key=key_for("training", name, "discard"), type="tertiary"):
                about = "Its checkpoints are deleted, so it cannot be resumed."
                discard, folder = partial(_discard, workspace, name), workspace.training(name)
                confirm(f"Discard the training {name}?", about, "Discard for good", discard, folder=folder)
