"""Every saved version: its wording, what changed in it, and its file."""

import difflib
from functools import partial

import pandas as pd
import streamlit as st

from silver_core.study.design.definition import MOMENTS, Definition
from silver_core.study.design.items import Item
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.uploads import settings_upload
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import action_button, download, plain, section


def _answers(item: Item) -> str:
    if item.kind == "likert":
        labels = [f"{value} {label}".strip() for value, label in zip(item.points, item.options, strict=True)]
        return " · ".join([*labels, *([item.missing] if item.missing else [])])
    return " · ".join(item.options)


def _wording(definition: Definition) -> None:
    section(plain(definition.title))
    for name in ("consent", "instructions", "debrief"):
        with st.expander(name.capitalize()):
            st.text(getattr(definition.texts, name))
    rows = [
        {
            "Asked": when,
            "Id": item.id + " (reversed)" * item.reverse,
            "Question": item.prompt,
            "Answers": _answers(item),
        }
        for moment, when in MOMENTS.items()
        for item in getattr(definition, moment)
    ]
    if rows:
        st.table(pd.DataFrame(rows).map(plain), hide_index=True, border="horizontal")


def _changes(before: Definition, after: Definition) -> str:
    lines = difflib.unified_diff(before.to_toml().splitlines(), after.to_toml().splitlines(), n=2, lineterm="")
    return "\n".join("…" if line.startswith("@@") else line for line in list(lines)[3:])


def _restore(draft: Draft, number: int) -> str:
    draft.load(draft.study.version(number).definition)
    return f"The Builder now holds version {number}. Save to use it."


def show(draft: Draft) -> None:
    """Draw the Versions view of `draft`."""
    study = draft.study
    latest = study.latest_number
    with st.container(horizontal=True, vertical_alignment="bottom"):
        number = st.selectbox("Version", range(latest, 0, -1), width=120, **kept(study, "version", latest))
        version = study.version(number)
        definition = version.definition
        download("Download the definition", f"{study.name}-version-{number}.toml", definition.to_toml)
        if number < latest:
            action_button("Edit from this version", key_for(study, "restore", number), partial(_restore, draft, number))
    st.caption(f"Keep the file with a preregistration. This version's digest is `{version.digest}`.")
    if number > 1:
        section(f"Changed since version {number - 1}")
        changes = _changes(study.version(number - 1).definition, definition)
        st.code(changes, "diff", wrap_lines=True, height=260 if changes.count("\n") > 10 else "content")
    _wording(definition)
    with st.expander("The whole definition"):
        st.code(definition.to_toml(), "toml", wrap_lines=True)
    settings_upload(draft, "Load a definition")
