"""Duplicating and deleting a study from the list of studies."""

from contextlib import closing

import streamlit as st

from silver_core.files.workspace import Workspace
from silver_core.server.studies import close_study, open_study
from silver_core.study import managing
from silver_core.ui.confirm import confirm
from silver_core.ui.deleting import stop_jobs
from silver_core.ui.state import key_for
from silver_core.ui.widgets import forget, free_name, plain


def _duplicate(workspace: Workspace, name: str) -> None:
    box = key_for("study", name, "copy")

    def ask() -> None:
        st.write("The copy is a draft with the saved design and trials, but no participants or completion code.")
        st.text_input("Name of the copy", free_name(name, workspace.names("study")), key=box)

    def act() -> str:
        with closing(managing.duplicate(workspace, open_study(name), st.session_state[box].strip())) as copy:
            return f"{copy.name} is a draft."

    confirm(f"Duplicate {name}", ask, "Make the copy", act, folder=workspace.find("study", name))


def _delete(workspace: Workspace, name: str) -> None:
    box, place = key_for("study", name, "backup"), managing.backup_place(workspace, name)

    def ask() -> None:
        st.write(plain(managing.at_stake(workspace, name)))
        st.checkbox("Keep a backup", True, key=box)
        st.caption(f"It holds every answer and recruitment ID. `silver study restore` restores it from {plain(place)}")

    def act() -> str:
        backup = place if st.session_state[box] else None
        stop_jobs("study", name)
        close_study(name)
        managing.delete_study(workspace, name, name, backup)
        forget("study")
        return f"Deleted the study {name}." + " Its backup is in the workspace's backups folder." * bool(backup)

    confirm(f"Delete the study {name}?", ask, "Delete for good", act, typed=name, folder=workspace.find("study", name))


def menu(workspace: Workspace, name: str) -> None:
    """Draw the More menu of the study called `name` in `workspace`. It works for a study that cannot be opened too."""
    actions = {"Duplicate": _duplicate, "Delete": _delete}
    if chosen := st.menu_button("More", list(actions), key=key_for("study", name, "more"), type="tertiary"):
        actions[chosen](workspace, name)
