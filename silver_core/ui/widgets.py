"""Pieces that several researcher pages share."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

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
.st-key-preload, [class*="st-key-unseen-"] { position: absolute; visibility: hidden; }
</style>"""


def plain(text: object) -> str:
    """Text that Streamlit's Markdown will show as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def header(title: str, lead: str = "") -> None:
    st.html(_STYLE)
    guard_clicks()
    st.title(title, anchor=False)
    if lead:
        st.caption(lead)
    if announcement := take_announcement():
        st.toast(plain(announcement), icon=":material/check:")


def section(title: str, help_text: str | None = None) -> None:
    st.subheader(title, anchor=False, help=help_text)


def sentences(lines: Sequence[str]) -> None:
    st.markdown(plain(lines[0]) if len(lines) == 1 else "\n".join(f"- {plain(line)}" for line in lines))


def show_error(error: Exception) -> bool:
    """Bad input and damaged files get their message. Any other fault goes to the server's log."""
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


def link(page: str, label: str, **query: str) -> None:
    st.page_link(f"pages/researcher/{page}.py", label=label, icon=":material/arrow_forward:", query_params=query)


def nothing_yet(message: str, page: str, label: str) -> None:
    st.info(message, icon=":material/lightbulb:")
    link(page, label)
    st.stop()


def _follow(key: str, parameter: str) -> None:
    st.query_params[parameter] = st.session_state[key]


def pick(kind: str, names: Sequence[str], default: str | None = None) -> str:
    """The page's subject. The address holds it, and the box only shows what the address says.

    Args:
        kind: The address's parameter, such as `run`.
        names: What may be chosen. When the address names anything else, the page says so and stops.
        default: For an address that names nothing, in a session that has not chosen yet.
    """
    if not st.query_params.get(kind):
        likely = (st.session_state.get(f"last-{kind}"), default, *names)
        st.query_params[kind] = next(str(name) for name in likely if name in names)
    wanted, key = st.query_params[kind], f"pick-{kind}"
    st.session_state[key] = wanted if wanted in names else None
    index = 0 if wanted in names else None
    st.selectbox(kind.capitalize(), names, index, key=key, on_change=_follow, args=(key, kind), width=280)
    if wanted not in names:
        raise SilverError(f"There is no {kind} called {wanted[:100]!r} here. Choose one from the list.")
    st.session_state[f"last-{kind}"] = wanted
    return wanted


def forget(kind: str) -> None:
    """Leave a subject that is gone, and the view that removed it."""
    for parameter in (kind, "view"):
        st.query_params.pop(parameter, None)


def header_with_pick(title: str, kind: str, names: Sequence[str], lead: str = "", default: str | None = None) -> str:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container():
            header(title, lead)
        return pick(kind, names, default)


def view(options: Sequence[str]) -> str:
    """Like tabs, but only the chosen one is computed. The address holds the choice."""
    wanted = st.query_params.get("view", "")
    st.session_state["view"] = chosen = wanted if wanted in options else options[0]
    st.segmented_control(
        "View",
        options,
        required=True,
        key="view",
        on_change=_follow,
        args=("view", "view"),
        label_visibility="collapsed",
    )
    return chosen


def free_name(stem: str, taken: Sequence[str]) -> str:
    return next(name for number in range(1, len(taken) + 2) if (name := f"{stem[:58]}-{number}") not in taken)


def name_box(label: str, purpose: str, suggestion: str, hint: str | None = None) -> str:
    """A new suggestion replaces the last, but never what was typed."""
    typed, box = key_for(purpose, "name"), key_for(purpose, "name", suggestion)

    def remember() -> None:
        st.session_state[typed] = st.session_state[box]

    return st.text_input(
        label, st.session_state.get(typed) or suggestion, key=box, on_change=remember, help=hint
    ).strip()


def chart(figure: "go.Figure", key: str | None = None, static: bool = False) -> None:
    options = {"displaylogo": False, "toImageButtonOptions": {"format": "svg"}, "staticPlot": static}
    st.plotly_chart(figure, key=key, config=options)


def preload_plots() -> None:
    """An unseen chart, so that the browser loads plotly while the researcher is still reading."""
    st.plotly_chart({"data": [{"type": "bar"}]}, key="preload")


def download(
    label: str, file_name: str, content: Callable[[], bytes | str], kind: Literal["primary", "secondary"] = "secondary"
) -> None:
    """The file is made when the button is pressed."""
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
    """The runs that open, the newest first. Each of the others gets a line, and a way to delete it."""
    runs = readable_runs(workspace)[0]
    for name in sorted(set(workspace.names("run")) - {run.name for run in runs}):
        link("run", f"The run {plain(name)} cannot be opened. See why, or delete it", run=name)
    return runs


@lru_cache(2)
def _loaded(folder: Path, made: int) -> Run:
    return Run(folder)


def cached_run(folder: Path) -> Run:
    """Keeps a run's arrays in memory from one click to the next."""
    return _loaded(folder, folder.stat().st_mtime_ns)
