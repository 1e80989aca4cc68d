"""Getting a study's results from a job, and saying whom they are about."""

import time

import streamlit as st

from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.study.models.rows import Results
from silver_core.study.reporting import derived
from silver_core.study.study import Study
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.results_views.choices import Choices
from silver_core.ui.state import key_for
from silver_core.ui.widgets import plain, reporting

_AWAITED = "awaited-results"
FRESH_SECONDS = 10
"""While answers keep coming, results this new are not fitted again unasked, or the job would never rest."""


def _unfinished(topic: str) -> list[jobs.Job]:
    """The topic's jobs that are running or have failed. The rest have left their results, and are cleared away."""
    found = []
    for job in jobs.list_jobs(Workspace.default(), topic):
        if job.status().state == "done":
            job.dismiss()
        else:
            found.append(job)
    return found


def _abandon_others(topic: str) -> None:
    """Ticking one rule after another must not leave a job running for each."""
    earlier = st.session_state.get(_AWAITED, topic)
    st.session_state[_AWAITED] = topic
    if earlier != topic:
        for job in _unfinished(earlier):
            job.cancel()
            job.dismiss()


def fitted(study: Study, chosen: Choices) -> Results | None:
    """The latest results of `study` as `chosen`, if there are any yet. A job is started when they are behind."""
    path = derived.results_path(study, chosen.simulated, chosen.rules, chosen.agents)
    topic = key_for(study, path.stem)
    _abandon_others(topic)
    unfinished = _unfinished(topic)
    results = derived.load(Results, path)
    if results and results.state == derived.state_of(study, chosen.simulated):
        return results

    def start() -> None:
        for job in unfinished:
            job.dismiss()
        arguments = ["study", "results", study.name, "--keep", "--exclude", chosen.exclude, "--agents", chosen.agents]
        launch("Analysing the answers", topic, topic, arguments + ["--include-simulated"] * chosen.simulated)

    if not unfinished and (not results or time.time() - path.stat().st_mtime > FRESH_SECONDS):
        with reporting():
            start()
    with st.container(horizontal=True, vertical_alignment="center"):
        if results:
            st.badge("These results are from before the latest answers or edits", color="orange")
        is_running = job_button("Update" if results else "Analyse", topic, start, quiet=True)
    if unfinished and not is_running and not _unfinished(topic):
        st.rerun()  # the job ended while the page was being drawn
    return results


def preamble(results: Results) -> None:
    """Who was analysed, and what must be known before any number is read."""
    counts = {count.stage: count.count for count in results.flow}
    excluded = [count for count in results.flow if count.stage == "excluded" and count.count]
    said = f"Analysing {counts['analysed']} of {counts['consented']} participants"
    said += ", simulated ones included" * results.include_simulated + f", and {counts['answers']} trials."
    if excluded:
        said += f" Left out: {'; '.join(f'{count.label.lower()} ({count.count})' for count in excluded)}."
    st.caption(plain(said), help="\n".join(f"- {plain(line)}" for line in results.sentences["exclusions"]))
    notes(results)


def notes(results: Results) -> None:
    """Which question the results answer, and the cautions that go with them."""
    question = " ".join(results.sentences.get("agents", ()))
    lines = [question, *results.sentences.get("versions", ()), *results.sentences["cautions"]]
    if any(lines):
        st.info("\n\n".join(plain(line) for line in lines if line), icon=":material/info:")
