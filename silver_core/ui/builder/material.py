"""The explanations that conditions can show, and adding the researcher's own."""

from functools import partial

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.names import is_plain
from silver_core.jobs import Job
from silver_core.study.design.materials import EXAMPLES, Materials
from silver_core.study.design.tasks.flaw import Flaw
from silver_core.study.own_material import states_archive
from silver_core.study.study import Study
from silver_core.ui.blocks import show_blocks
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.leading import lead_button
from silver_core.ui.builder.uploads import ENCODINGS
from silver_core.ui.choices import choose
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import download, plain, section


def _prepare(draft: Draft) -> None:
    study, topic = draft.study, key_for(draft.study, "prepare")

    def start() -> None:
        drafted = [*draft.get("tasks"), *(name for one in draft.get("conditions") for name in one["explanations"])]
        launch("Preparing", topic, topic, ["study", "prepare", study.name, *(f"--also={name}" for name in drafted)])

    hint = "Brings in every explanation, picture and clip that the study's runs can give now, and the ticked tasks."
    job_button("Prepare", topic, start, help=hint)


def _look(study: Study, own: Materials, name: str) -> None:
    if name in own.unprepared:
        st.write("This explanation is made by replaying the run's episodes. Press Prepare to bring it in.")
        return
    explanation, key = own.explanation(name), key_for(study, "material", own.run, name)
    st.caption(plain(explanation.label.guide))
    if explanation.label.scope == "policy":
        show_blocks(explanation.overview(study.folder), key)
        return
    state = st.select_slider("Example", own.examples, width=320, **kept(study, "example", own.run))
    with st.container(horizontal=True, gap="medium"):
        if own.has_pictures:
            st.image((study.folder / "media" / own.frame(state)).read_bytes(), width=220)
        with st.container():
            show_blocks(explanation.at(study.folder, state).blocks, key)


def _agent(study: Study, own: Materials, name: str) -> Materials:
    """The run's agent, or whichever of its flawed copies is picked."""
    if not (copies := {copy: one for copy, one in own.copies.items() if name in one.offered}):
        return own
    about = {"": "The run's own agent"} | Flaw.about_copies(own)
    picked = st.selectbox("Of", ["", *copies], 0, about.__getitem__, width=360, **kept(study, "copy", own.run))
    return copies.get(picked, own)


def _file_name(uploaded: str) -> str:
    """The upload's own name where a job can use it, since the job's messages name the file."""
    ending = ".rules" if uploaded.lower().endswith(".rules") else ".zip"
    return uploaded if is_plain(uploaded) and uploaded[0] != "-" and uploaded.endswith(ending) else f"upload{ending}"


def _own(draft: Draft) -> None:
    study = draft.study
    section("Your own pictures, clips, text or rules")
    st.write(
        "Export the states that people study, explain them with your own tools, and bring back a zip. Name each file "
        "after a state in the manifest, or name it `policy` to explain the whole agent. A rule file is evaluated like "
        "any surrogate."
    )
    download("Export the states", f"{study.name}-states.zip", partial(states_archive, study))
    label = "A zip of PNG, JPEG, SVG, MP4, GIF or text files; or a rule file"
    upload = st.file_uploader(label, ["zip", "rules"], key=key_for(study, "upload"))
    with st.container(horizontal=True):
        name = st.text_input("Name of the explanation", placeholder="my-method", width=220, **kept(study, "own-name"))
        guide = st.text_input("How participants should read it", **kept(study, "own-guide"))
        encoding = st.selectbox(
            "Encoding of its texts",
            list(ENCODINGS),
            None,
            ENCODINGS.__getitem__,
            placeholder="Unicode, or else Windows-1252",
            width=290,
            **kept(study, "own-encoding"),
        )
    topic = key_for(study, "add")

    def start() -> None:
        if upload is None:
            raise SilverError("Choose a zip or a rule file first.")
        if not name.strip():
            raise SilverError("Fill in “Name of the explanation” first.")
        options = [f"--name={name.strip()}", f"--guide={guide}", *[f"--encoding={encoding}"] * bool(encoding)]
        file = _file_name(upload.name)
        arguments = ["study", "add", study.name, file, *options]
        launch(f"Add {name.strip()}", topic, topic, arguments, {file: upload.getvalue()})

    def use(job: Job) -> None:
        lead_button(draft, draft.field("conditions"), "Show it in a condition", job.folder.name, type="tertiary")

    job_button("Add it", topic, start, when_done=use)


def show(draft: Draft) -> None:
    """Draw the Explanations view of `draft`."""
    study = draft.study
    runs = study.materials.runs
    titles = {name: title for name, title in study.materials.offered.items() if name != EXAMPLES}
    shown = [name for condition in study.version().definition.conditions for name in condition.shows]
    first = next((name for name in shown if name in titles), None)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = choose("Explanation", titles, key_for(study, "explanation"), first, width=620)
        run = st.selectbox("Run", list(runs), width=220, **kept(study, "material-run")) if len(runs) > 1 else None
    if study.materials.source:
        _prepare(draft)
    _look(study, _agent(study, study.materials.of(run), name), name)
    if study.materials.examples:
        _own(draft)
