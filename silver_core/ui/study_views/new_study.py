"""The Studies page's form for a new study."""

import time
from collections.abc import Sequence
from functools import partial

import streamlit as st

from silver_core.errors import SilverError
from silver_core.explanations import explanations_of
from silver_core.files.workspace import Workspace
from silver_core.findings.of_objects import ObjectReport
from silver_core.findings.parts import Part, parts_of
from silver_core.jobs import Job
from silver_core.runs.run import Run
from silver_core.runs.surrogate_labels import ABOUT_LABELS, surrogate_labels
from silver_core.study.design.presets import PRESETS, default_tree
from silver_core.study.design.review import better_tree
from silver_core.ui.builder.labels import CHECKLIST
from silver_core.ui.builder.leading import BUILDER
from silver_core.ui.choices import choose
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import free_name, link, name_box, pick, plain, section

_FORM = "new-study"
_TOPIC = "studies"
SECONDS_STILL_WATCHING = 10


def _surrogate(runs: Sequence[Run]) -> str | None:
    """None leaves the choice to the preset, while SILVER's surrogates are yet to be fitted."""
    if not all(run.distilled for run in runs):
        return None
    showable = {name for name, explanation in explanations_of(runs[0]).items() if explanation.model == name}
    labels = {
        name: label
        for name, label in surrogate_labels(runs[0]).items()
        if name in showable and all(name in run.surrogates for run in runs)
    }
    key = key_for(runs[0], _FORM, "surrogate")
    return choose("Surrogate shown", labels, key, default_tree(runs[0].surrogates), help=ABOUT_LABELS)


def _advice(runs: Sequence[Run], preset: str, shown: str | None) -> None:
    for run in runs:
        if shown and (warning := better_tree(shown, run.trees, run.results, run.card.env)):
            st.warning(plain(f"In {run.name}, {warning}"), icon=":material/warning:")
        if PRESETS[preset].needs_explaining and ObjectReport.in_place_of_an_account(run):
            st.warning(
                plain(f"{run.card.env.title} has no concepts, which this preset needs. Choose paper or controlled.")
            )
        elif PRESETS[preset].needs_explaining and Part.ABLATIONS not in parts_of(run):
            st.caption(plain(f"Whatever {run.name} still lacks is made first, which takes up to a few minutes."))
        elif not (PRESETS[preset].needs_explaining or run.distilled):
            st.caption(
                plain(f"SILVER's surrogates of {run.name} will be fitted first. You can change the one shown later.")
            )


def _score_options(runs: Sequence[Run], preset: str) -> list[str]:
    if not any(run.card.env.atari for run in runs):
        return []
    hint = "They give away which agent is worse. This cannot be changed later."
    label, memory = "Hide the score and the lives in pictures and clips", kept(_FORM, "hide", preset)
    return ["--hide-score" if st.checkbox(label, preset == "debugging", help=hint, **memory) else "--show-score"]


def _note_watching(job: Job) -> None:
    st.session_state[key_for(_FORM, "watched")] = job.folder.name, time.monotonic()


def _arrive(workspace: Workspace, job: Job) -> None:
    """Whoever watched the study being made goes on to its checklist. Anyone else gets a link."""
    name = job.record.subject
    watched, when = st.session_state.get(key_for(_FORM, "watched"), ("", 0.0))
    if name not in workspace.names("study"):
        return
    if watched == job.folder.name and time.monotonic() - when < SECONDS_STILL_WATCHING:
        job.dismiss()
        st.switch_page(BUILDER, query_params={"study": name})
    link("builder", "Go to its checklist", study=name, view=CHECKLIST)


def show(workspace: Workspace, names: Sequence[str]) -> None:
    """Draw the form, which offers the runs in `workspace` with these `names`."""
    section("New study")
    left, right = st.columns([2, 3], gap="medium")
    with left:
        captions = [preset.about for preset in PRESETS.values()]
        preset = st.radio("What will participants do?", list(PRESETS), captions=captions, **kept(_FORM, "preset"))
    with right:
        with st.container(horizontal=True):
            run = Run(workspace.find("run", pick("run", names)))
            rest = [name for name in names if name != run.name]
            hint = "Their agents become a second factor. They may be in other environments."
            more = st.multiselect("More runs", rest, placeholder="None", help=hint, **kept(run, _FORM, "more"))
        runs = [run, *(Run(workspace.find("run", name)) for name in more)]
        suggestion = free_name("study", workspace.names("study"))
        name = name_box("Name of the study", _FORM, suggestion, "Participants see it in their link.")
        shown = None if PRESETS[preset].needs_explaining else _surrogate(runs)
        _advice(runs, preset, shown)
        options = _score_options(runs, preset)
        st.caption("It starts as a draft that nobody can join. A checklist then leads to opening it.")

    def start() -> None:
        workspace.vacant("study", name)
        if len(runs) < PRESETS[preset].fewest_runs:
            raise SilverError("People tell agents apart in this preset, so choose at least one under “More runs”.")
        chosen = ["--name", name, "--preset", preset, "--draft", *[f"--surrogate={shown}"] * bool(shown), *options]
        launch(f"Create {name}", _TOPIC, name, ["study", "create", run.name, *more, *chosen])

    job_button("Create the study", _TOPIC, start, partial(_arrive, workspace), _note_watching, type="primary")
