"""Which of a run's parts are there and which are under way. It redraws the page as each one lands."""

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.findings.parts import Part, parts_of
from silver_core.runs.run import Run
from silver_core.schema.cards import readable_cards
from silver_core.schema.portraits import portraits
from silver_core.ui.job_panel import job_panel, launch, outcome_text, progress_line
from silver_core.ui.part_jobs import EVERYTHING, PartsJob, only, parts_jobs, topic_for
from silver_core.ui.run_views.parts import WORDING, impossible, still_to_make
from silver_core.ui.widgets import cached_run, plain, reporting

_STYLE = """<style>
.st-key-parts p { overflow: hidden; white-space: nowrap; text-overflow: ellipsis; }
.st-key-parts [data-testid="stHorizontalBlock"] { flex-wrap: nowrap; }
.st-key-parts [data-testid="stProgress"] p { font-size: 0.85rem; }
.st-key-parts button { min-height: 0; padding-block: 0.1rem; }
.st-key-awaited [data-testid="stElementToolbar"] { display: none; }
</style>"""


def _stored(workspace: Workspace, name: str) -> Run | None:
    folder = workspace.place("run", name)
    return cached_run(folder) if folder.exists() else None


def _badges(run: Run | None, latest: PartsJob | None) -> str:
    there, barred = (parts_of(run), impossible(run)) if run else ([], [])
    queue = [] if latest is None else still_to_make(run, latest) if run else latest.parts

    def badge(part: Part) -> str:
        name = WORDING[part].name
        if part in there:
            return f":green-badge[:material/check: {name}]"
        if latest and latest.running and part in queue:
            return f":blue-badge[{name}: under way]" if part == queue[0] else f":gray-badge[{name}: waiting]"
        if latest and latest.status.state == "failed" and part in queue[:1]:
            return f":red-badge[{name}: failed]"
        return f":gray-badge[{name}: {'not possible' if part in barred else 'not made'}]"

    return " ".join(map(badge, Part))


def follow(workspace: Workspace, name: str) -> None:
    """Draw the state of each part of the run called `name` in `workspace`, above the progress of its job."""

    def look() -> tuple[Run | None, PartsJob | None, bool]:
        # The job comes first, so that all that it made before it ended is seen.
        latest = next(iter(parts_jobs(workspace, name)), None)
        busy = bool(latest and latest.running) or workspace.in_use("run", name)
        return _stored(workspace, name), latest, busy

    run, _, was_busy = look()
    was_stored, had = run is not None, set(parts_of(run) if run else ())

    @st.fragment(run_every=1 if was_busy else None)
    def state() -> None:
        run, latest, busy = look()
        # A part that is being replaced is missing for a moment, so only a gain counts.
        if (busy, run is not None) != (was_busy, was_stored) or (run and set(parts_of(run)) - had):
            st.rerun()
        with st.container(key="parts", gap="xxsmall"):
            st.markdown(_badges(run, latest))
            if run and latest and latest.running:
                progress_line(latest.job, latest.status, "top-")

    st.html(_STYLE)
    state()


def way_on(workspace: Workspace, run: Run) -> None:
    """If the job for all the parts of `run` in `workspace` stopped short, say why, and offer to make the rest."""
    listed = parts_jobs(workspace, run.name)
    topic = topic_for(run.name, EVERYTHING)
    if not listed or not (latest := listed[0]).stopped or latest.job.record.topic != topic:
        return
    missing = still_to_make(run, latest)
    with st.container(border=True, horizontal=True, vertical_alignment="center"):
        kept = " :gray[What was finished is kept.]" * bool(parts_of(run))
        st.markdown(outcome_text(latest.job, latest.status) + kept, width="stretch")
        if missing and st.button("Make the missing parts", key=f"start-{topic}"):
            with reporting():
                launch(latest.job.record.title, topic, run.name, ["explain", run.name, *only(missing)])
        st.button("Dismiss", key=f"dismiss-{topic}", type="tertiary", on_click=latest.job.dismiss)


def _start_again(workspace: Workspace, job: PartsJob) -> None:
    st.markdown(outcome_text(job.job, job.status))
    with st.container(horizontal=True, vertical_alignment="center"):
        if st.button("Start again", key=f"start-{job.job.record.topic}", type="primary"):
            with reporting():
                job.job.run_again(workspace)
                st.rerun()
        if st.button("Dismiss", key=f"dismiss-{job.job.record.topic}", type="tertiary"):
            job.job.dismiss()
            st.switch_page("pages/researcher/home.py")


def awaited(workspace: Workspace, job: PartsJob) -> None:
    """Draw the page of a run in `workspace` that has no folder yet: its `job`, and what is to come."""
    picture = portraits(workspace, readable_cards(workspace)[0]).get(job.agent or "")
    with st.container(horizontal=True, gap="medium", key="awaited"):
        if picture:
            st.image(picture, width=240, output_format="PNG")
        with st.container():
            doing = "is playing its episodes" if job.running else "did not finish its episodes"
            st.subheader(f"{plain(job.agent)} {doing}", anchor=False)
            if not job.running:
                _start_again(workspace, job)
                return
            job_panel(job.job.record.topic, quiet=True)
            st.markdown("\n".join(f"- **{words.question}** {words.gives}" for words in WORDING.values()))
            st.caption("Each part appears here as soon as it is ready. The work goes on if you leave this page.")
