"""Pieces that several researcher pages share."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import streamlit as st

from silver_core.errors import SilverError
from silver_core.runs.run import Run

if TYPE_CHECKING:
    import plotly.graph_objects as go

_STYLE = """<style>
[data-testid="stMainBlockContainer"] { padding: 1.2rem 3.2rem 3rem 2.5rem; max-width: 1500px; }
[data-testid="stHeader"], [data-testid="stToolbar"] { background: none; pointer-events: none; }
[data-testid="stHeader"] button { pointer-events: auto; }
[data-testid="stImageContainer"] img { image-rendering: pixelated; }
.st-key-preload { position: absolute; visibility: hidden; }
</style>"""


def plain(text: object) -> str:
    """Text that Streamlit's Markdown will show as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", str(text))


def header(title: str, lead: str = "") -> None:
    st.html(_STYLE)
    st.title(title, anchor=False)
    if lead:
        st.caption(lead)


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


def pick(kind: str, names: Sequence[str]) -> str:
    """A choice that the address keeps for a reload, and the session keeps from page to page."""
    wanted = st.query_params.get(kind) or st.session_state.get(f"last-{kind}")
    if wanted in names and st.session_state.get(f"pick-{kind}") != wanted:
        st.session_state[f"pick-{kind}"] = wanted

    def remember() -> None:
        st.query_params[kind] = st.session_state[f"pick-{kind}"]

    chosen = st.selectbox(kind.capitalize(), names, key=f"pick-{kind}", on_change=remember, width=280)
    st.session_state[f"last-{kind}"] = chosen
    return chosen


def header_with_pick(title: str, kind: str, names: Sequence[str], lead: str = "") -> str:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container():
            header(title, lead)
        return pick(kind, names)


def view(options: Sequence[str]) -> str:
    """Like tabs, but only the chosen one is computed."""
    return st.segmented_control(
        "View",
        options,
        default=options[0],
        required=True,
        key="view",
        bind="query-params",
        label_visibility="collapsed",
    )


def free_name(stem: str, taken: Sequence[str]) -> str:
    return next(name for number in range(1, len(taken) + 2) if (name := f"{stem[:58]}-{number}") not in taken)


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


@lru_cache(2)
def _loaded(folder: Path, made: int) -> Run:
    return Run(folder)


def cached_run(folder: Path) -> Run:
    """Keeps a run's arrays in memory from one click to the next."""
    return _loaded(folder, folder.stat().st_mtime_ns)
