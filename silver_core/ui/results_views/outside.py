"""Results for a file of trials that were collected elsewhere. A job analyses it, and holds it until it is removed."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from silver_core import jobs
from silver_core.files.archives import MEGABYTE
from silver_core.files.tables import column_key, read_table
from silver_core.files.text import is_unicode
from silver_core.files.trial_tables import MOST_BYTES, MOST_ROWS
from silver_core.files.workbooks import is_workbook
from silver_core.files.workspace import Workspace
from silver_core.study.models.crossed import FEWEST_FOR_MODEL
from silver_core.study.models.rows import Results
from silver_core.study.reporting.answer import Answer
from silver_core.study.reporting.outside import ACCURACY, OutsideRequest, read_outside
from silver_core.study.reporting.standing import Outcome
from silver_core.ui.builder.uploads import ENCODINGS
from silver_core.ui.job_panel import job_button, job_panel, launch
from silver_core.ui.results_views import answer, choices, contrasts, fitting, measures
from silver_core.ui.widgets import download, plain, reporting, sentences, view

TOPIC = "outside-trials"
TRIALS, RESULTS, PAPER = "trials", "results.json", "analysis.zip"
ROWS_SHOWN = 3
_USUAL_NAMES = {
    "participant": ("participant", "participantid", "subject", "subjectid", "pid", "prolificpid", "userid", "id"),
    "stimulus": ("stimulus", "item", "state", "question", "trial"),
    "condition": ("condition", "explanation", "treatment", "group"),
    "correct": ("correct", "iscorrect", "accuracy", "acc"),
    "seconds": ("seconds", "rts", "responsetime", "time"),
    "milliseconds": ("rtms", "milliseconds", "ms"),
    "choice": ("choice", "response"),
    "answer": ("answer", "key"),
}
_NO_COLUMN = "No column"
_AGENTS = {None: "Automatic", "fixed": "These agents", "sample": "Agents in general"}


class _ColumnBoxes:
    """Boxes that each choose among an upload's columns, and start at the likeliest."""

    def __init__(self, upload: UploadedFile, names: Sequence[str]) -> None:
        self.upload = upload
        self.names = names

    def key(self, field: str) -> str:
        return f"{TOPIC}/{self.upload.file_id}/{field}"

    def likeliest(self, field: str) -> str | None:
        by_key = {column_key(name): name for name in self.names}
        return next((by_key[key] for key in _USUAL_NAMES.get(field, ()) if key in by_key), None)

    def one(self, field: str, label: str, about: str | None = None, guess: bool = True) -> str | None:
        likeliest = self.likeliest(field) if guess else None
        options = [None, *self.names]
        return st.selectbox(
            label,
            options,
            options.index(likeliest),
            lambda name: name or _NO_COLUMN,
            self.key(field),
            about,
            placeholder=_NO_COLUMN,
        )

    def several(self, field: str, label: str, about: str | None = None) -> list[str]:
        likeliest = self.likeliest(field)
        return st.multiselect(label, self.names, likeliest, key=self.key(field), help=about, placeholder=_NO_COLUMN)


def _further_settings(boxes: _ColumnBoxes) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    is_unmarked = not boxes.likeliest("correct")
    with st.expander("Choices, agents, ratings and chance", expanded=is_unmarked):
        with st.container(horizontal=True):
            about = "With the right answer, it takes the place of Correct."
            settings["choice"] = boxes.one("choice", "Choice", about, guess=is_unmarked)
            settings["answer"] = boxes.one("answer", "Right answer", guess=is_unmarked)
            settings["agent"] = boxes.one("agent", "Agent", "A second factor, beside the condition.")
            settings["agents"] = st.selectbox(
                "Results are about",
                list(_AGENTS),
                format_func=_AGENTS.__getitem__,
                key=boxes.key("agents"),
                help=f"Automatic: these agents if there are under {FEWEST_FOR_MODEL}, and else agents in general.",
                placeholder=_AGENTS[None],
                disabled=not settings["agent"],
            )
        with st.container(horizontal=True):
            settings["ratings"] = boxes.several("ratings", "Ratings", "Numbers, such as trust.")
            low = st.number_input("Lowest rating", value=1, key=boxes.key("low"))
            high = st.number_input("Highest rating", value=5, key=boxes.key("high"))
            chance = st.number_input(
                "Chance, %", 0.1, 99.9, None, 5.0, "%g", boxes.key("chance"), placeholder="Unknown"
            )
    settings["agents"] = settings["agents"] if settings["agent"] else None
    return settings | {"scale": (low, high) if settings["ratings"] else None, "chance": chance and chance / 100}


def _settings(boxes: _ColumnBoxes) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    with st.container(horizontal=True):
        settings["participant"] = boxes.several("participant", "Participant")
        about = "The test item. Choose several columns, such as the state and the agent, to combine them."
        settings["stimulus"] = boxes.several("stimulus", "Stimulus", about)
        settings["condition"] = boxes.several("condition", "Condition", "What is compared, such as the explanation.")
    with st.container(horizontal=True):
        settings["correct"] = boxes.one("correct", "Correct", "1 or 0, TRUE or FALSE, yes or no.")
        settings["seconds"] = boxes.one("seconds", "Time in seconds")
        settings["milliseconds"] = boxes.one("milliseconds", "Or in milliseconds", guess=not boxes.likeliest("seconds"))
    return settings | _further_settings(boxes)


def _options(request: OutsideRequest) -> Iterator[str]:
    """Each is one word with its value, since a column's name may begin with a dash."""
    for field, value in request.model_dump(exclude={"ratings", "scale"}, exclude_none=True).items():
        yield from (f"--{field}={one}" for one in (value if isinstance(value, tuple) else [value]))
    yield from (f"--rating={name}" for name in request.ratings)
    if request.scale:
        yield "--scale={},{}".format(*request.scale)


def _encoding(upload: UploadedFile) -> str | None:
    if is_workbook(upload.getvalue()) or is_unicode(upload.getvalue()):
        return None
    about = "The file is not Unicode. If the rows below are garbled, choose another."
    return st.selectbox("Encoding", list(ENCODINGS), 0, ENCODINGS.__getitem__, f"{TOPIC}/encoding", about, width=320)


def _first_rows(upload: UploadedFile, encoding: str | None) -> pd.DataFrame:
    """Kept for the session, since a large file takes seconds to read."""
    key = f"{TOPIC}/first-rows/{upload.file_id}/{encoding}"
    if key not in st.session_state:
        table = read_table(upload.getvalue(), upload.name, None, MOST_ROWS, encoding=encoding)
        st.session_state[key] = table.head(ROWS_SHOWN).copy()
    return st.session_state[key]


def _start(upload: UploadedFile, encoding: str | None, settings: dict[str, Any]) -> None:
    request = OutsideRequest.parse(settings, "the columns")
    read_outside(upload.getvalue(), upload.name, request, encoding)  # names a bad cell before any job starts
    for job in jobs.list_jobs(Workspace.default(), TOPIC):
        if job.status().state != "running":
            job.dismiss()
    arguments = ["analyse", TRIALS, *_options(request), f"--title={upload.name}", "--out", PAPER, "--keep", RESULTS]
    arguments += ["--encoding", encoding] if encoding else []
    for parameter in ("view", "measure"):  # those of the last file
        st.query_params.pop(parameter, None)
    launch(upload.name, TOPIC, "a file of trials", arguments, {TRIALS: upload.getvalue()})


def _new_analysis() -> None:
    label = "A CSV or .xlsx file with one row a trial"
    endings = ["csv", "tsv", "txt", "xlsx"]
    upload = st.file_uploader(label, endings, max_upload_size=MOST_BYTES // MEGABYTE, key=f"{TOPIC}/upload")
    if upload is None:
        job_panel(TOPIC, quiet=True)  # after a reload, the job outlasts its button
        return
    encoding = _encoding(upload)
    first_rows = _first_rows(upload, encoding)
    st.dataframe(first_rows, hide_index=True)
    settings = _settings(_ColumnBoxes(upload, list(first_rows.columns)))
    job_button("Analyse", TOPIC, partial(_start, upload, encoding, settings), quiet=True, type="primary")


def _about(results: Results) -> None:
    sentences([" ".join(results.sentences["data"])])
    if results.sentences["overview"]:
        st.markdown(f"**{plain(' '.join(results.sentences['overview']))}**")
    fitting.notes(results)


def _results(job: jobs.Job) -> None:
    results = Results.load(job.file(RESULTS))
    views = {"Accuracy and time": measures.show_trials, "Conditions": contrasts.show}
    if any(row.task == "rating" for row in results.estimates):
        views["Ratings"] = measures.show_ratings
    outcomes = list(dict.fromkeys([ACCURACY, *(Outcome(row.task, row.measure) for row in results.estimates)]))
    choices.read("view", "view", [answer.VIEW, *views])
    outcome = choices.read_outcome(outcomes) or ACCURACY
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"**{plain(job.record.title)}**", width="stretch")
        download("Tables, figures and scripts", PAPER, job.file(PAPER).read_bytes, "primary")
        about = "Deletes the workspace's copy of the file, and its results."
        st.button("Remove", key=f"{TOPIC}/remove/{job.folder.name}", help=about, type="tertiary", on_click=job.dismiss)
    with st.container(horizontal=True, vertical_alignment="center"):
        chosen = view([answer.VIEW, *views])
        if chosen == answer.VIEW and len(outcomes) > 1:
            choices.measure_list(outcomes, outcome)
    if chosen == answer.VIEW:
        found = Answer(results, outcome)
        answer.show(found)
        _about(results)
        answer.show_numbers(found)
    else:
        _about(results)
        views[chosen](results)


def show(workspace: Workspace) -> None:
    """Draw the upload, and the latest analysis in `workspace`, if there is one."""
    finished = [job for job in jobs.list_jobs(workspace, TOPIC) if job.status().state == "done"]
    # A new label folds the form away once its results are there.
    label = "Analyse another file, or other columns" if finished else "Analyse trials that were collected elsewhere"
    with st.expander(label, expanded=not finished), reporting():
        _new_analysis()
    if finished:
        _results(finished[0])
