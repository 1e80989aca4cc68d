"""Each task's settings, drawn from what the task declares."""

from collections.abc import Mapping

import streamlit as st

from silver_core.files import plugins
from silver_core.study.design.tasks import Task, task_kinds
from silver_core.study.design.tasks.records import Setting
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.labels import task_settings
from silver_core.ui.builder.places import Place
from silver_core.ui.widgets import plain, section


def _setting(draft: Draft, place: Place, setting: Setting) -> None:
    default, about = setting.default, plain(setting.about) or None
    if setting.choices:
        fields.choice(draft, place, setting.choices, help=about)
    elif isinstance(default, bool):
        fields.switch(draft, place, help=about)
    elif isinstance(default, int | float):
        least, most = (None if end is None else type(default)(end) for end in (setting.low, setting.high))
        fields.number(draft, place, least, most, help=about, width=320)
    elif isinstance(default, str):
        fields.line(draft, place, help=about)
    elif isinstance(default, Mapping):
        for run in draft.get("runs") or [draft.study.materials.run]:
            if run not in draft.get(*place):
                draft.fill((*place, run), default.get(run, ""))
            fields.line(draft, (*place, run), help=about)
    else:
        lines = fields.bound(draft, place, lambda text: [line for line in text.splitlines() if line.strip()])
        st.text_area(fields.label(draft, place), "\n".join(draft.get(*place)), help=about, **lines)


def _is_asked(draft: Draft, name: str, defaults: Mapping[str, object]) -> bool:
    """The box that gives a task its table under `tasks`, or takes that away."""
    key = draft.key("tasks", name)

    def change() -> None:
        others = {other: values for other, values in draft.get("tasks").items() if other != name}
        table = draft.saved("tasks").get(name, dict(defaults))
        draft.put(("tasks",), others | {name: table} if st.session_state[key] else others)

    st.checkbox(fields.label(draft, ("tasks", name)), name in draft.get("tasks"), key=key, on_change=change)
    return name in draft.get("tasks")


def _task(draft: Draft, kind: type[Task]) -> None:
    if not (settings := task_settings(kind, draft.study.materials)):
        return
    section(plain(kind.title))
    if not (kind.flat or _is_asked(draft, kind.name, kind.default_values())):
        return
    values = draft.get() if kind.flat else draft.get("tasks", kind.name)
    for place, setting in settings.items():
        # A setting that a plug-in has gained since the study was made appears once the task is drawn again.
        if setting.name in values and (not setting.needs or values.get(setting.needs) or draft.is_refused(place)):
            _setting(draft, place, setting)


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
