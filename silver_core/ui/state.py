"""What a session remembers. Every key names its subject, so that nothing typed for one run or study reaches another."""

from contextlib import suppress
from typing import TYPE_CHECKING, Literal, TypeAlias, TypedDict

import streamlit as st

from silver_core.files.frozen import digest
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard

if TYPE_CHECKING:
    from silver_core.study.study import Study

Subject: TypeAlias = "Run | Study | AgentCard | str"
_NOTICE = "notice"


class Kept(TypedDict):
    """The arguments that `kept` gives a widget."""

    key: str
    persist_state: Literal["session"]


def identity(subject: Subject) -> str:
    """A text that stands for `subject`, and changes if that is deleted and made again under the same name."""
    if isinstance(subject, str):
        return subject
    if isinstance(subject, AgentCard):
        return f"agent/{subject.name}/{subject.digest}"
    if not isinstance(subject, Run):
        return f"study/{subject.name}/{digest(subject.store.signing_key)[:8]}"
    with suppress(OSError):
        # Its agent's card is written once, where its record changes as parts land.
        return f"run/{subject.name}/{(subject.folder / 'agent' / 'card.json').stat().st_mtime_ns}"
    return f"run/{subject.name}/damaged"


def key_for(subject: Subject, *parts: object) -> str:
    """The key of a button, or of anything else that belongs to one subject.

    Args:
        subject: A run, a study, an agent, or the name of anything else.
        parts: What tells this key from the subject's others.
    """
    return "/".join([identity(subject), *map(str, parts)])


def kept(subject: Subject, *parts: object) -> Kept:
    """Make a widget's value belong to one subject, and last while its view or page is hidden.

    For example, `st.slider("Depth", 1, 5, **kept(run, "depth", surrogate))`.

    Args:
        subject: As for `key_for`.
        parts: What tells this widget from the subject's others.

    Returns:
        The widget's `key` and `persist_state` arguments.
    """
    return {"key": key_for(subject, *parts), "persist_state": "session"}


def announce(message: str) -> None:
    """Show `message` once, when the page is next drawn."""
    st.session_state[_NOTICE] = message


def take_announcement() -> str | None:
    """The message that `announce` left, if any, which is then forgotten."""
    return st.session_state.pop(_NOTICE, None)
