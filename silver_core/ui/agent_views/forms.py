"""The Agents page's forms for training and importing."""

from pathlib import PurePath

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.schema.settings import TrainSettings
from silver_core.ui.agent_views import trainings
from silver_core.ui.job_panel import launch
from silver_core.ui.state import kept
from silver_core.ui.widgets import free_name, name_box, reporting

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
_SCALINGS = {
    "as-is": "as-is: in the environment's units",
    "scaled": "scaled: −1 to 1 stands for the bounds",
    "squashed": "squashed: through tanh, then scaled",
}


def _environment(key: str) -> str:
    hint = "Type any ALE game or Gymnasium id, or MODULE:ID for a module that you have trusted."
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


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _more_options() -> list[str]:
    """The words of `silver import` for the settings that few agents need."""
    with st.expander("More settings"):
        with st.container(horizontal=True):
            hint = "Separated by commas. They appear in every rule, plot and study."
            observations = st.text_input("Observation names", help=hint, **kept("import", "observations"))
            actions = st.text_input("Action names", help=hint, **kept("import", "actions"))
        with st.container(horizontal=True):
            hint = "One a line. An RL Zoo folder brings its own."
            arguments = st.text_area(
                "Environment arguments", placeholder="size=8", help=hint, **kept("import", "arguments")
            )
            wrappers = st.text_area(
                "Wrappers", placeholder="TimeFeatureWrapper", help=hint, **kept("import", "wrappers")
            )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            stack = st.number_input(
                "Frame stack", 1, 64, help="As VecFrameStack.", width=160, **kept("import", "stack")
            )
            masks = st.checkbox("Keep to action masks", **kept("import", "masks"))
            hint = "Draw its actions from its probabilities, as in training. Otherwise it takes the likeliest."
            sample = st.checkbox("Sample its actions", help=hint, **kept("import", "sample"))
            unnormalised = st.checkbox(
                "No statistics", help="Its observations were not normalised.", **kept("import", "unnormalised")
            )
        with st.container(horizontal=True):
            hint = "The name of the output that is played. The agent's card says which one was chosen."
            output = st.text_input(
                "ONNX output", placeholder="Chosen by name and shape", help=hint, **kept("import", "output")
            )
            controls = st.selectbox(
                "ONNX controls",
                _SCALINGS,
                None,
                _SCALINGS.__getitem__,
                placeholder="Told from the graph",
                help="For continuous actions. The agent's card warns when the file does not tell.",
                **kept("import", "controls"),
            )
    return [
        f"--observation-names={observations}",
        f"--action-names={actions}",
        f"--frame-stack={stack}",
        *(f"--env-arg={argument}" for argument in _lines(arguments)),
        *(f"--wrapper={wrapper}" for wrapper in _lines(wrappers)),
        *(["--masks"] if masks else []),
        *(["--sample"] if sample else []),
        *(["--no-statistics"] if unnormalised else []),
        *([f"--output={output.strip()}"] if output.strip() else []),
        *([f"--controls={controls}"] if controls else []),
    ]


def import_form(workspace: Workspace) -> None:
    st.caption(
        "A Stable-Baselines3 or sb3-contrib model, any network as ONNX, or a rule file. No code in the files is run. "
        "For an environment of your own, first name its module at your terminal: `silver trust MODULE`."
    )
    with st.container(horizontal=True):
        model = st.file_uploader("The model, or a zip of its folder", ["zip", "onnx", "rules"])
        statistics = st.file_uploader("Its VecNormalize statistics, if it has any", "pkl", max_upload_size=10)
    with st.container(horizontal=True):
        env = _environment("import-env")
        name = name_box("Name", "import", free_name("imported", workspace.names("agent")))
    options = _more_options()
    if st.button("Import", type="primary"):
        with reporting():
            if model is None:
                raise SilverError("Choose the model's file first.")
            workspace.vacant("agent", name)
            suffix = PurePath(model.name).suffix.lower()
            upload = f"upload{suffix if suffix in ('.onnx', '.rules') else '.zip'}"
            files = {upload: model.getvalue()}
            if statistics:
                files["statistics.pkl"] = statistics.getvalue()
                options.append("--statistics=statistics.pkl")
            launch(
                f"Import {name}", "agents", name, ["import", upload, f"--env={env}", f"--name={name}", *options], files
            )
