"""The Agents page's forms for training and importing."""

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.schema.settings import TrainSettings
from silver_core.web import trainings
from silver_core.web.job_panel import launch
from silver_core.web.state import kept
from silver_core.web.widgets import free_name, name_box, reporting

_ENVIRONMENTS = (
    "CartPole-v1",
    "MountainCar-v0",
    "Acrobot-v1",
    "LunarLander-v3",
    "MsPacman",
    "RoadRunner",
    "ToyCar",
    "HalfCheetah-v5",
)


def _environment(key: str) -> str:
    hint = "Type any ALE game, or any Gymnasium environment with vector observations."
    return st.selectbox("Environment", _ENVIRONMENTS, accept_new_options=True, help=hint, **kept(key))


def training_form(workspace: Workspace) -> None:
    agents = workspace.names("agent")
    with st.container(horizontal=True):
        env = _environment("train-env")
        hint = "SAC is for continuous actions. BC, behaviour cloning, copies the parent agent."
        algo = st.selectbox(
            "Algorithm", ("ppo", "a2c", "dqn", "sac", "bc"), format_func=str.upper, help=hint, **kept("train", "algo")
        )
        hint = "CartPole learns in a minute, with 100,000. Atari needs about 300,000 and most of an hour."
        steps = st.number_input("Steps", 100, 10**9, 100_000, 10_000, help=hint, **kept("train", "steps"))
        name = name_box("Name", "train", free_name("my-agent", agents))
    with st.expander("More settings"), st.container(horizontal=True):
        seed = st.number_input("Seed", 0, 2**31 - 1, **kept("train", "seed"))
        parent = st.selectbox(
            "Parent",
            agents,
            None,
            placeholder="None",
            help="An Atari DQN to start from, or BC's expert.",
            **kept("train", "parent"),
        )
        hidden = st.text_input(
            "Hidden widths", placeholder="64,64", help="For vector observations.", **kept("train", "hidden")
        )
        extractor = st.selectbox(
            "Extractor",
            ("layernorm", "paper"),
            help="For Atari. The paper's own leaves many features dead.",
            **kept("train", "extractor"),
        )
        basis = st.selectbox(
            "Feature basis",
            ("aligned", "raw"),
            help="For Atari. Aligned puts the features that matter most first.",
            **kept("train", "basis"),
        )
    if st.button("Start training", type="primary"):
        with reporting():
            workspace.vacant("agent", name)
            widths = hidden.replace(",", " ").split()
            options = {
                "algo": algo,
                "steps": steps,
                "seed": seed,
                "parent": parent,
                "extractor": extractor,
                "basis": basis,
            }
            trainings.start(name, TrainSettings.parse(options | {"env": env, "hidden": widths or None}))


def import_form(workspace: Workspace) -> None:
    st.caption(
        "PPO, A2C, DQN and SAC from Stable-Baselines3. Only weights and numbers are read: no code in the files is run."
    )
    with st.container(horizontal=True):
        model = st.file_uploader("The model's zip, or a zip of its RL Zoo folder", "zip")
        statistics = st.file_uploader("Its VecNormalize statistics, if it has any", "pkl", max_upload_size=10)
    with st.container(horizontal=True):
        env = _environment("import-env")
        name = name_box("Name", "import", free_name("imported", workspace.names("agent")))
    if st.button("Import", type="primary"):
        with reporting():
            if model is None:
                raise SilverError("Choose the model's zip file first.")
            workspace.vacant("agent", name)
            files = {"upload.zip": model.getvalue()} | ({"statistics.pkl": statistics.getvalue()} if statistics else {})
            words = ["import", "upload.zip", f"--env={env}", f"--name={name}"]
            launch(f"Import {name}", "agents", name, words + ["--statistics=statistics.pkl"] * bool(statistics), files)
