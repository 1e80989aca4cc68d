"""The Agents page's forms for training and importing."""

from pathlib import PurePath

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.schema.settings import TrainSettings
from silver_core.ui.agent_views import trainings
from silver_core.ui.agent_views.making import IMPORT, LABELS, TRAINING, make_button
from silver_core.ui.form_errors import about
from silver_core.ui.job_panel import launch
from silver_core.ui.state import kept
from silver_core.ui.widgets import free_name, name_box

_MODEL = "The model, or a zip of its folder"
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
    return st.selectbox(LABELS["env"], _ENVIRONMENTS, accept_new_options=True, help=hint, **kept(key))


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
            LABELS["parent"],
            agents,
            None,
            placeholder="None",
            help="An Atari DQN to start from, or BC's expert.",
            **kept("train", "parent"),
        )
        hidden = st.text_input(
            LABELS["hidden"], placeholder="64,64", help="For vector observations.", **kept("train", "hidden")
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

    def start() -> None:
        with about("Name"):
            workspace.vacant("agent", name)
        options = {"algo": algo, "steps": steps, "seed": seed, "parent": parent, "extractor": extractor, "basis": basis}
        with about(LABELS["hidden"]):  # the other boxes take only what is valid
            widths = hidden.replace(",", " ").split()
            settings = TrainSettings.model_validate(options | {"env": env, "hidden": widths or None})
        trainings.start(name, settings)

    make_button("Start training", TRAINING, start)
    trainings.unfinished(workspace)


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]


def _more_options() -> list[str]:
    """The words of `silver import` for the settings that few agents need."""
    with st.expander("More settings"):
        with st.container(horizontal=True):
            hint = "Separated by commas. They appear in every rule, plot and study."
            observations = st.text_input(LABELS["observation-names"], help=hint, **kept("import", "observations"))
            actions = st.text_input(LABELS["action-names"], help=hint, **kept("import", "actions"))
        with st.container(horizontal=True):
            hint = "One a line. An RL Zoo folder brings its own."
            arguments = st.text_area(LABELS["env-arg"], placeholder="size=8", help=hint, **kept("import", "arguments"))
            wrappers = st.text_area(
                LABELS["wrapper"], placeholder="TimeFeatureWrapper", help=hint, **kept("import", "wrappers")
            )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            stack = st.number_input(
                LABELS["frame-stack"], 1, 64, help="As VecFrameStack.", width=160, **kept("import", "stack")
            )
            masks = st.checkbox(LABELS["masks"], **kept("import", "masks"))
            hint = "Draw its actions from its probabilities, as in training. Otherwise it takes the likeliest."
            sample = st.checkbox(LABELS["sample"], help=hint, **kept("import", "sample"))
            unnormalised = st.checkbox(
                LABELS["no-statistics"], help="Its observations were not normalised.", **kept("import", "unnormalised")
            )
        with st.container(horizontal=True):
            hint = "The name of the output that is played. The agent's card says which one was chosen."
            output = st.text_input(
                LABELS["output"], placeholder="Chosen by name and shape", help=hint, **kept("import", "output")
            )
            controls = st.selectbox(
                LABELS["controls"],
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
        model = st.file_uploader(_MODEL, ["zip", "onnx", "rules"])
        statistics = st.file_uploader(f"{LABELS['statistics']}, if it has any", "pkl", max_upload_size=10)
    with st.container(horizontal=True):
        env = _environment("import-env")
        name = name_box("Name", "import", free_name("imported", workspace.names("agent")))
    options = _more_options()

    def start() -> None:
        if model is None:
            raise SilverError(f"{_MODEL}: choose a file first.")
        with about("Name"):
            workspace.vacant("agent", name)
        suffix = PurePath(model.name).suffix.lower()
        upload = f"upload{suffix if suffix in ('.onnx', '.rules') else '.zip'}"
        files = {upload: model.getvalue()}
        if statistics:
            files["statistics.pkl"] = statistics.getvalue()
            options.append("--statistics=statistics.pkl")
        launch(f"Import {name}", IMPORT, name, ["import", upload, f"--env={env}", f"--name={name}", *options], files)

    make_button("Import", IMPORT, start)
