import streamlit as st

from silver_core.runs.run import Run, newest_first
from silver_core.study.design.presets import PRESETS, default_tree
from silver_core.web.gate import require_researcher
from silver_core.web.job_panel import job_panel, launch
from silver_core.web.studies import open_study
from silver_core.web.study_widgets import PROLIFIC_QUERY, address, status_button, status_line
from silver_core.web.widgets import free_name, header, link, nothing_yet, pick, plain, reporting, section

workspace = require_researcher()
header("Studies", "Ask people to follow a surrogate, and to say how far they trust it.")
job_panel("studies")
studies, runs = workspace.names("study"), newest_first(workspace)
if not studies and not runs:
    nothing_yet(
        "A study shows a run's surrogate, and there is no run yet. Distil an agent first.", "distil", "Distil an agent"
    )

for name in studies:
    with st.container(border=True), reporting():
        study = open_study(name)
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(f"**{plain(name)}** {status_line(study)} · from {plain(study.materials.run)}", width="stretch")
            link("builder", "Edit and preview", study=name)
            link("results", "Results", study=name)
            status_button(study)
        if study.status == "open":
            with st.container(horizontal=True, vertical_alignment="center"):
                st.code(address(study.join_path), None)
                with st.popover("For Prolific"):
                    st.write("Give Prolific this address, and enter its completion code in the Builder.")
                    st.code(address(study.join_path) + PROLIFIC_QUERY, None, wrap_lines=True)
if studies and address("").startswith(("http://127.", "http://localhost")):
    st.caption("These links work on this computer only. docs/hosting.md shows how to get a public one.")

if runs:
    section("New study")
    run = Run(workspace.find("run", pick("run", runs)))
    surrogates = run.surrogates
    with st.form("create", border=False):
        captions = ["Four trials, a trust rating and paired clips", "Three conditions, prediction, practice and checks"]
        preset = st.radio("Preset", PRESETS, captions=captions, horizontal=True)
        with st.container(horizontal=True):
            name = st.text_input(
                "Name of the study", free_name("study", studies), help="Participants see it in their link."
            ).strip()
            shown = st.selectbox("Surrogate shown", list(surrogates), list(surrogates).index(default_tree(surrogates)))
        draft = st.checkbox("Keep it as a draft, to edit before it opens")
        if st.form_submit_button("Create the study", type="primary"):
            with reporting():
                workspace.vacant("study", name)
                options = ["--name", name, "--preset", preset, "--surrogate", shown, *["--draft"] * draft]
                launch(f"Create {name}", "studies", name, ["study", "create", run.name, *options])
