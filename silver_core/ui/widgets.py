"""Pieces that several researcher pages share."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.runs.listing import readable_runs
from silver_core.runs.run import Run
from silver_core.ui.components import guard_clicks, save_file
from silver_core.ui.state import key_for, take_announcement

if TYPE_CHECKING:
    import plotly.graph_objects as go

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 1.2rem 3.2rem 3rem 2.5rem; max-width: 1500px; }
[data-testid="stHeader"], [data-testid="stToolbar"] { background: none; pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stImageContainer"] img { image-rendering: pixelated; }
[data-testid="stBottomBlockContainer"] { padding: 0.5rem 3.2rem 0.6rem 2.5rem; border-top: 1px solid #8884; }
[data-testid="stBottomBlockContainer"] > div { gap: 0.3rem; }
/* A stage that has nothing to count yet would look stalled. */
[role="progressbar"][aria-valuenow="0"] [data-testid="stProgressBarTrack"] {
    animation: busy 1s steps(4) infinite alternate; }
@keyframes busy { to { background-color: #006ba455; } }
/* Streamlit marks a link to another view of the same page as if it were the open one. */
[data-testid="stMain"] [data-testid="stPageLink-NavLink"]:not(:hover) { background: none; }
[data-testid="stMain"] [data-testid="stPageLink-NavLink"] p { font-weight: 400; }
.st-key-title { min-height: 3.7rem; }
.st-key-title h1 { padding: 0 0 1rem; }
.st-key-views { gap: 0.5rem; }
.st-key-views button { padding-inline: 0.65rem; }
.st-key-preload, [class*="st-key-unseen-"] { position: absolute; visibility: hidden; }
.refused-click { position: fixed; top: 1rem; left: 50%; translate: -50%; z-index: 1000100; padding: 0.7rem 1rem;
    border-radius: 0.5rem; background: #a4262c; color: white; font-family: "Source Sans", sans-serif; }
</style>"""


class ButtonLook(TypedDict, total=False):
    """What `st.button` takes beside its label and key."""

    type: Literal["primary", "secondary", "tertiary"]
    icon: str | None
    help: str | None
    disabled: bool


def plain(text: object) -> str:
    """`text` with its punctuation escaped, so that Streamlit's Markdown shows it as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def header(title: str, lead: str = "") -> None:
    """Begin a page: its styles and click guards, its `title` above any `lead`, and any announcement."""
    st.html(_STYLE)
    guard_clicks()
    st.title(title, anchor=False)
    if lead:
        st.caption(lead)
    if announcement := take_announcement():
        st.toast(plain(announcement), icon=":material/check:")


def section(title: str, help_text: str | None = None) -> None:
    """Draw a heading with this `title`, and any `help_text` as its tooltip."""
    st.subheader(title, anchor=False, help=help_text)


def sentences(lines: Sequence[str]) -> None:
    """Draw `lines` of plain text: one as a paragraph, several as a list."""
    st.markdown(plain(lines[0]) if len(lines) == 1 else "\n".join(f"- {plain(line)}" for line in lines))


def show_error(error: Exception) -> bool:
    """Show `error` if it is a `SilverError`, and return whether it was. Other faults go to the server's log."""
    if isinstance(error, SilverError):
        st.error(plain(error), icon=":material/error:")
    return isinstance(error, SilverError)


@contextmanager
def reporting() -> Iterator[None]:
    """Show bad input where it happened, and carry on drawing the page."""
    try:
        yield
    except SilverError as error:
        show_error(error)


def attempt(key: str, pressed: bool, action: Callable[[], str]) -> None:
    """Do a button's work and rerun the page, then say here how it went. That lasts until the next click.

    Args:
        key: Tells this outcome from the others. It must be the same after the work is done.
        pressed: Whether the button was pressed.
        action: Does the work, and returns a sentence that says what was done. Its `SilverError` is shown here.
    """
    if pressed:
        with reporting():
            st.session_state[f"{key}/outcome"] = action()
            st.rerun()
    elif said := st.session_state.pop(f"{key}/outcome", None):
        st.markdown(f":green[:material/check_circle: {plain(said)}]", width="stretch")


def action_button(label: str, key: str, action: Callable[[], str], **look: Unpack[ButtonLook]) -> None:
    """Draw a button for work that is done at once, with its success or failure beside it.

    Args:
        label: The button's words.
        key: The button's key, from `key_for`.
        action: As for `attempt`.
        look: The button's `type`, `icon`, `help` and `disabled`.
    """
    with st.container(horizontal=True, vertical_alignment="center"):
        attempt(key, st.button(label, key=key, **look), action)


def link(page: str, label: str, **query: str) -> None:
    """Draw a link with this `label` to the researcher's `page`, with `query` in its address."""
    st.page_link(f"pages/researcher/{page}.py", label=label, icon=":material/arrow_forward:", query_params=query)


def nothing_yet(message: str, page: str, label: str) -> None:
    """End an empty page with `message`, and a link with this `label` to the `page` that would fill it."""
    st.info(message, icon=":material/lightbulb:")
    link(page, label)
    st.stop()


def _follow(key: str, parameter: str) -> None:
    st.query_params[parameter] = st.session_state[key]


def pick(
    kind: str,
    names: Sequence[str] | Mapping[str, str],
    default: str | None = None,
    noun: str | None = None,
    labelled: bool = True,
    turn_to: Callable[[str], None] | None = None,
    width: int = 280,
) -> str:
    """Draw the list that chooses the page's subject. The address holds the choice, for links and reloads.

    Args:
        kind: The address's parameter, such as `run`.
        names: What may be chosen, perhaps with labels. If the address names anything else, the page says so and stops.
        default: For an address that names nothing, in a session that has not chosen yet.
        noun: What is chosen, if `kind` does not say.
        labelled: False to hide the label, beside a title that says the same.
        turn_to: Puts a newly chosen name in the address, on a page whose other parameters belong to its subject.
        width: In pixels.

    Returns:
        The chosen name.
    """
    turn = turn_to or partial(st.query_params.__setitem__, kind)
    if not st.query_params.get(kind):
        likely = (st.session_state.get(f"last-{kind}"), default, *names)
        turn(next(str(name) for name in likely if name in names))
    wanted, key = st.query_params[kind], f"pick-{kind}"
    st.session_state[key] = wanted if wanted in names else None
    index = 0 if wanted in names else None
    st.selectbox(
        kind.capitalize(),
        list(names),
        index,
        names.__getitem__ if isinstance(names, Mapping) else str,
        key=key,
        on_change=lambda: turn(st.session_state[key]),
        width=width,
        label_visibility="visible" if labelled else "collapsed",
    )
    if wanted not in names:
        raise SilverError(f"There is no {noun or kind} called {wanted[:100]!r} here. Choose one from the list.")
    st.session_state[f"last-{kind}"] = wanted
    return wanted


def forget(kind: str) -> None:
    """Take the subject of this `kind` out of the address, with the view, after it has been deleted."""
    for parameter in (kind, "view"):
        st.query_params.pop(parameter, None)


def header_with_pick(title: str, kind: str, names: Sequence[str], lead: str = "", default: str | None = None) -> str:
    """Draw `header(title, lead)` beside `pick(kind, names, default)`, and return the chosen name."""
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container():
            header(title, lead)
        return pick(kind, names, default)


def _switch(widget: Callable[..., object], label: str, options: Sequence[str], chosen: str) -> None:
    """A row of choices that shows the address's `view`, and sets it."""
    key = label.lower()
    st.session_state[key] = chosen
    widget(label, options, required=True, key=key, on_change=_follow, args=(key, "view"), label_visibility="collapsed")


def view(options: Sequence[str]) -> str:
    """Draw `options` like tabs, and return the chosen one, so that only it is computed. The address holds it."""
    wanted = st.query_params.get("view", "")
    chosen = wanted if wanted in options else options[0]
    _switch(st.segmented_control, "View", options, chosen)
    return chosen


def view_and_section(views: Mapping[str, Sequence[str]], former_names: Mapping[str, str]) -> str:
    """Draw views like tabs, and beside them the chosen view's sections. The address's `view` may name either.

    Args:
        views: The sections of each view. A view opens at the one that was last open.
        former_names: The section that each name from an earlier release leads to.

    Returns:
        The chosen section.
    """
    wanted = st.query_params.get("view", "")
    wanted = former_names.get(wanted, wanted)
    chosen = next((name for name, sections in views.items() if wanted in (name, *sections)), next(iter(views)))
    sections, last_open = views[chosen], f"last-section/{chosen}"
    st.session_state[last_open] = wanted if wanted in sections else st.session_state.get(last_open, sections[0])
    if wanted == chosen != st.session_state[last_open]:
        st.query_params["view"] = st.session_state[last_open]
    with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center", key="views"):
        _switch(st.segmented_control, "View", list(views), chosen)
        if len(sections) > 1:
            _switch(st.pills, "Section", sections, st.session_state[last_open])
    return st.session_state[last_open]


def free_name(stem: str, taken: Sequence[str]) -> str:
    """The first of `stem`-1, `stem`-2 and so on that is not among the names `taken`, in any letter case."""
    used = {name.lower() for name in taken}
    return next(name for number in range(1, len(taken) + 2) if (name := f"{stem[:58]}-{number}").lower() not in used)


def name_box(label: str, purpose: str, suggestion: str, hint: str | None = None) -> str:
    """Draw a box for the name of something new.

    Args:
        label: The box's label.
        purpose: Tells this box from the others in the session.
        suggestion: Fills the box. A new suggestion replaces the last, but never what was typed.
        hint: Its tooltip.

    Returns:
        The name, without spaces around it.
    """
    typed, box = key_for(purpose, "name"), key_for(purpose, "name", suggestion)

    def remember() -> None:
        st.session_state[typed] = st.session_state[box]

    return st.text_input(
        label, st.session_state.get(typed) or suggestion, key=box, on_change=remember, help=hint
    ).strip()


def chart(figure: "go.Figure", key: str | None = None, static: bool = False) -> None:
    """Draw a Plotly `figure`. `key` tells it from an identical one, and `static` turns off zooming and hovering."""
    options = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}, "staticPlot": static}
    st.plotly_chart(figure, key=key, config=options)


def preload_plots() -> None:
    """An unseen chart, so that the browser loads plotly while the researcher is still reading."""
    st.plotly_chart({"data": [{"type": "bar"}]}, key="preload")


def download(
    label: str, file_name: str, content: Callable[[], bytes | str], kind: Literal["primary", "secondary"] = "secondary"
) -> None:
    """Draw a download button. For a file that depends on typed text, use `download_typed`.

    Args:
        label: The button's words.
        file_name: What the browser saves it as, which must be unique on the page.
        content: Makes the file, once the button is pressed.
        kind: The button's style.
    """
    st.download_button(
        label, content, file_name, key=f"download-{file_name}", on_click="ignore", icon=":material/download:", type=kind
    )


def download_typed(label: str, file_name: str, content: Callable[[], str]) -> None:
    """A download button for a text file that depends on what is typed on the page.

    Streamlit's own button fetches its file before the text that was just typed has reached the server. This one
    reruns the page first.

    Args:
        label: The button's words, which must be unique on the page.
        file_name: What the browser saves it as.
        content: Makes the text. A `SilverError` from it is shown on the page.
    """
    if st.button(label, key=f"download-{label}", icon=":material/download:"):
        with reporting():
            save_file(file_name, content())


def usable_runs(workspace: Workspace) -> list[Run]:
    """The runs in `workspace` that open, the newest first. For each of the others, draws a link to its page."""
    runs = readable_runs(workspace)[0]
    for name in sorted(set(workspace.names("run")) - {run.name for run in runs}):
        link("run", f"The run {plain(name)} cannot be opened. See why, or delete it", run=name)
    return runs


@lru_cache(2)
def _loaded(folder: Path, made: int) -> Run:
    return Run(folder)


def cached_run(folder: Path) -> Run:
    """The run in `folder`, with its arrays kept in memory from one click to the next."""
    return _loaded(folder, folder.stat().st_mtime_ns)
