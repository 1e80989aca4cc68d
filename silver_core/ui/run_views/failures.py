"""Replay's failures: go from one to the next, force another move, and watch what follows."""

from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path

import streamlit as st

from silver_core import jobs
from silver_core.diagnosis.forced import LONGEST_HOLD, USUAL_HOLD, Forcing, forced_move_of
from silver_core.diagnosis.held_out_failures import HeldOutFailures
from silver_core.diagnosis.records import Failure
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.phrasing import capitalised, counted
from silver_core.runs.folder import ENDINGS
from silver_core.runs.run import Run
from silver_core.ui.job_panel import job_button, launch
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import plain, section, sentences

SLOW_FIRST_LEAD, QUICK_FIRST_LEAD = 6, 24
DRAW = "Draw the failures"


@lru_cache(2)
def _failures_of(folder: Path, identity: str, endings_found: bool) -> HeldOutFailures:
    return HeldOutFailures(Run(folder))


def failures_of(run: Run) -> HeldOutFailures:
    return _failures_of(run.folder, key_for(run), run.extra(ENDINGS).exists())


def _go(run: Run, index: int) -> None:
    """To a failure, or with −1 to the first episode."""
    st.session_state[key_for(run, "failure")], found = index, failures_of(run)
    if index >= 0 and not found.image_archive(found.failures[index].episode).path.exists():
        with suppress(SilverError):  # it is under way, or else the page offers it
            topic = key_for(run, "failures")
            jobs.start(Workspace.default(), DRAW, topic, topic, ["failures", run.name])


def failure_buttons(run: Run) -> Failure | None:
    """Draw the buttons that go from failure to failure, and return the chosen one. None is the first episode."""
    found, index = failures_of(run), st.session_state.get(key_for(run, "failure"), -1)
    if not found.failures:
        st.caption(plain(found.sentences()[0]), width="content", help=plain(" ".join(found.sentences()[1:])))
        return None
    if index >= 0:
        st.button("Previous failure", on_click=_go, args=(run, index - 1), disabled=index == 0)
    st.button(
        "Next failure",
        key=key_for(run, "next failure"),
        on_click=_go,
        args=(run, index + 1),
        disabled=index + 1 == len(found.failures),
        help=plain(" ".join(found.sentences())),
        icon=":material/skip_next:",
    )
    return found.failures[index] if index >= 0 else None


def force_panel(run: Run, episode: int, step: int) -> None:
    """Draw the choice of a move to force at one held-out step, and what follows from it."""
    section("Force another move", "At this step. The agent then plays on.")
    if not run.card.stored:
        st.caption("This agent was a Python function, which is not stored. Force a move with `silver_core.fork`.")
        return
    found, topic = failures_of(run), key_for(run, "fork")
    labels = {move.name: f"{move.arrow} {move.name}".strip() for move in found.concepts.moves}
    own = found.own_move(episode, step).name
    possible = [move.name for move in found.possible_moves(episode, step)]
    other = next((index for index, name in enumerate(labels) if name != own and name in possible), 0)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        move = st.selectbox("Force the move", labels, other, labels.__getitem__, width=220, **kept(run, "forced move"))
        hold = st.number_input("For how many steps", 1, LONGEST_HOLD, USUAL_HOLD, width=160, **kept(run, "hold"))
        forcing = Forcing(episode=episode, step=step, move=move, hold=hold)
        result = forced_move_of(run, forcing)
        options = [f"--{name}={value}" for name, value in forcing.model_dump().items()]
        title = f"Force “{move}” at step {step} of episode {episode}"
        start = partial(launch, title, topic, topic, ["fork", run.name, *options])
        job_button("Watch what follows", topic, start, quiet=True, type="primary", disabled=bool(result))
    if move not in possible:
        st.caption(plain(f"“{move}” is not possible at this step, though it may become so while it is held."))
    if result:
        if (clip := forcing.path(run, "mp4")).exists():
            st.video(clip.read_bytes(), width=560, autoplay=True, muted=True, loop=True)
        sentences(result.sentences())


def show_failure(run: Run, failure: Failure, draw: Callable[[int, str], None]) -> None:
    """Draw the steps before one failure, above `force_panel`.

    Args:
        run: Whose held-out episode it is in.
        failure: The failure.
        draw: Shows a held-out row, given the name of the archive that has its picture.
    """
    found = failures_of(run)
    number, leads = found.failures.index(failure), found.leads(failure)
    lead = min(leads[0], SLOW_FIRST_LEAD if run.card.env.pixels else QUICK_FIRST_LEAD)
    lead = max(one for one in leads if one <= lead)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        st.button("Back to the first episode", on_click=_go, args=(run, -1), icon=":material/arrow_back:")
        st.markdown(
            f"**Failure {number + 1} of {len(found.failures)}.** {plain(capitalised(failure.kind))}, at step "
            f"{failure.step} of held-out episode {failure.episode}."
        )
        if len(leads) > 1:
            words, memory = lambda lead: f"{counted(lead, 'step')} before", kept(run, "lead", number)
            lead = st.select_slider(
                "Steps before the failure", leads, lead, words, label_visibility="collapsed", **memory
            )
    step, images = failure.step - lead, found.image_archive(failure.episode).path
    if not images.exists():
        topic = key_for(run, "failures")
        job_button(DRAW, topic, lambda: launch(DRAW, topic, topic, ["failures", run.name]), quiet=True)
    draw(found.row(failure.episode, step), images.stem)
    force_panel(run, failure.episode, step)
    st.caption(plain(" ".join(found.sentences()[1:])))
