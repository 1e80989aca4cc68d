"""The Studies page's form for a new study."""

from collections.abc import Sequence

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run
from silver_core.study.design.presets import PRESETS, default_tree
from silver_core.web.job_panel import launch
from silver_core.web.state import kept, key_for
from silver_core.web.widgets import free_name, name_box, pick, section

_FORM = "new-study"


def show(workspace: Workspace, runs: Sequence[str]) -> None:
    section("New study")
    run = Run(workspace.find("run", pick("run", runs)))
    surrogates = run.surrogates
    captions = ["Four trials, a trust rating and paired clips", "Three conditions, prediction, practice and checks"]
    preset = st.radio("Preset", PRESETS, captions=captions, horizontal=True, **kept(_FORM, "preset"))
    with st.container(horizontal=True):
        suggestion = free_name("study", workspace.names("study"))
        name = name_box("Name of the study", _FORM, suggestion, "Participants see it in their link.")
        default = list(surrogates).index(default_tree(surrogates))
        shown = st.selectbox("Surrogate shown", list(surrogates), default, **kept(run, _FORM, "surrogate"))
    draft = st.checkbox("Keep it as a draft, to edit before it opens", **kept(_FORM, "draft"))
    if st.button("Create the study", type="primary", key=key_for(run, _FORM, "create")):
        workspace.vacant("study", name)
        options = ["--name", name, "--preset", preset, "--surrogate", shown, *["--draft"] * draft]
        launch(f"Create {name}", "studies", name, ["study", "create", run.name, *options])
