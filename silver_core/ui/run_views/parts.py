"""Offering a part that the run lacks, in the view that needs it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.findings.of_objects import ObjectReport
from silver_core.findings.parts import Part, parts_of
from silver_core.runs.run import Run
from silver_core.ui.job_panel import job_button, job_panel, launch
from silver_core.ui.part_jobs import PartsJob, only, parts_jobs, topic_for


class Wording(NamedTuple):
    name: str
    question: str
    gives: str
    button: str
    in_python: str


WORDING = {
    Part.ACCOUNT: Wording(
        "Account",
        "How does it play?",
        "The account has a headline in plain words, a map of its moves, a clip, and its rules as a tree.",
        "Explain this agent",
        "explain",
    ),
    Part.ABLATIONS: Wording(
        "Ablations",
        "What does it rely on?",
        "The ablations deny it one thing at a time. With them come Shapley values over concepts, counterfactual "
        "moments, and a tree that is fitted on more play.",
        "Run the ablations",
        "explain",
    ),
    Part.SILVER: Wording(
        "SILVER",
        "What does SILVER make of it?",
        "SILVER's stages give Shapley values over the agent's own features, and the trees and regressions that are "
        "fitted to its boundary states, beside their baselines.",
        "Run SILVER's stages",
        "explain",
    ),
    Part.DIAGNOSIS: Wording(
        "Diagnosis",
        "Where does it fail?",
        "The diagnosis finds its failures and the moves that would have saved it, tests it on variants of its "
        "environment, and searches for a rule that mends it.",
        "Diagnose this agent",
        "diagnose",
    ),
}


def impossible(run: Run) -> list[Part]:
    """The parts that need concepts, if `run` has none and its screen gave none."""
    return [Part.ACCOUNT, Part.ABLATIONS] if ObjectReport.in_place_of_an_account(run) else []


def running_job(run: Run) -> PartsJob | None:
    """The job that is making parts of `run`. The page starts one at a time."""
    return next((job for job in parts_jobs(Workspace.default(), run.name) if job.running), None)


def still_to_make(run: Run, job: PartsJob) -> list[Part]:
    """Those of the `job`'s parts that `run` lacks and can have, in the job's order."""
    settled = {*parts_of(run), *impossible(run)}
    return [part for part in job.parts if part not in settled]


def parts_button(
    run: Run, label: str, button: str, options: Sequence[object], title: str, primary: bool = True
) -> None:
    """Draw a button that gives `silver explain` the run, with its progress and outcome beside it.

    Args:
        run: What it adds to.
        label: The button's words.
        button: Tells it from the run's other such buttons.
        options: The command's options.
        title: What the job is called.
        primary: Whether it is the view's main button. If so, its success shows as the part itself.
    """
    topic, other = topic_for(run.name, button), running_job(run)
    waits = other is not None and other.job.record.topic != topic
    job_button(
        label,
        topic,
        lambda: launch(title, topic, run.name, ["explain", run.name, *options]),
        quiet=primary,
        type="primary" if primary else "secondary",
        disabled=waits,
    )
    if waits:
        st.caption("This can start once the job at the top of the page has ended.")


def offer(run: Run, part: Part, options: Callable[[], Sequence[object]] = list) -> None:
    """Say what a part gives, with its button or its progress. Draws nothing if the run has it or cannot have it.

    Args:
        run: The run.
        part: The part.
        options: Draws any choices above the button, and returns them as the command's options.
    """
    if part in (*parts_of(run), *impossible(run)):
        return
    words, job = WORDING[part], running_job(run)
    with st.container(border=True):
        st.markdown(f"**{words.question}** {words.gives}")
        queue = still_to_make(run, job) if job and job.job.record.topic != topic_for(run.name, part) else []
        if not run.card.stored:
            st.caption(f"For a Python function, call `silver_core.{words.in_python}(run, agent=agent)` in its session.")
        elif job and part in queue[:1]:
            job_panel(job.job.record.topic, quiet=True)
        elif part in queue:
            st.markdown(f":gray-badge[Waiting] It appears here by itself. Now under way: {WORDING[queue[0]].name}.")
        else:
            parts_button(run, words.button, part, [*only([part]), *options()], words.name)


def needing(show: Callable[[Run], None], *parts: Part) -> Callable[[Run], None]:
    """`show`, for a run that has any of these `parts`. Any other is offered them."""

    def show_or_offer(run: Run) -> None:
        if set(parts) & set(parts_of(run)):
            show(run)
            return
        if len(set(parts) - set(impossible(run))) > 1:
            st.caption("This view needs either of these.")
        for part in parts:
            offer(run, part)

    return show_or_offer
