"""Each task's settings, drawn from what the task declares."""

from collections.abc import Mapping

import streamlit as st

from silver_core.files import plugins
from silver_core.study.design.tasks import Task, task_kinds
from silver_core.study.design.tasks.records import MOST_TRIALS, Setting
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft, Place
from silver_core.ui.widgets import plain, section


def _setting(draft: Draft, place: Place, setting: Setting) -> None:
    label, default, about = plain(setting.label), setting.default, plain(setting.about) or None
    if setting.choices:
        fields.choice(draft, place, label, setting.choices, help=about)
    elif isinstance(default, bool):
        fields.switch(draft, place, label, help=about)
    elif isinstance(default, int | float):
        least, most = (None if end is None else type(default)(end) for end in (setting.low, setting.high))
        fields.number(draft, place, label, least, most, help=about, width=320)
    elif isinstance(default, str):
        fields.line(draft, place, label, help=about)
    elif isinstance(default, Mapping):
        for run in draft.get("runs") or [draft.study.materials.run]:
            if run not in draft.get(*place):
                draft.put((*place, run), default.get(run, ""))
            fields.line(draft, (*place, run), f"{label} {plain(run)}", help=about)
    else:
        lines = fields.bound(draft, place, lambda text: [line for line in text.splitlines() if line.strip()])
        st.text_area(label, "\n".join(draft.get(*place)), help=about, **lines)


def _is_asked(draft: Draft, name: str, defaults: Mapping[str, object]) -> bool:
    """The box that gives a task its table under `tasks`, or takes that away."""
    key = draft.key("tasks", name)

    def change() -> None:
        others = {other: values for other, values in draft.get("tasks").items() if other != name}
        table = draft.saved("tasks").get(name, dict(defaults))
        draft.put(("tasks",), others | {name: table} if st.session_state[key] else others)

    st.checkbox(f"Ask the {plain(name)} task", name in draft.get("tasks"), key=key, on_change=change)
    return name in draft.get("tasks")


def _task(draft: Draft, kind: type[Task]) -> None:
    settings = list(kind.offered(draft.study.materials))
    if kind.flat and not settings:
        return
    section(plain(kind.title))
    table: Place = ()
    if not kind.flat:
        if not _is_asked(draft, kind.name, kind.default_values()):
            return
        table = ("tasks", kind.name)
        settings.insert(0, Setting("trials", "Trials in each block", 0, 0, MOST_TRIALS))
    values = draft.get(*table)
    # A setting that a plug-in has gained since the study was made appears once the task is drawn again.
    for setting in (setting for setting in settings if setting.name in values):
        if not setting.needs or values.get(setting.needs):
            _setting(draft, (*table, setting.name), setting)


def of_agents(draft: Draft) -> None:
    """Draw the tasks about whole agents."""
    for kind in task_kinds().values():
        if kind.subject in ("agent", "pair"):
            _task(draft, kind)


def of_states(draft: Draft) -> None:
    """Draw the other tasks, and any of the study's whose plug-in is not here."""
    kinds = task_kinds()
    for subject in ("state", "surrogate"):
        for kind in (kind for kind in kinds.values() if kind.subject == subject):
            _task(draft, kind)
    for name, frozen in draft.study.version().tasks.items():
        if name not in kinds:
            section(plain(frozen.title))
            _is_asked(draft, name, {})
            st.caption("Its plug-in is not loaded here. It runs as it was saved, and its trials cannot be drawn again.")
    for problem in plugins.problems().values():
        st.warning(plain(problem))
