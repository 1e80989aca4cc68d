"""Editing one question, or one scale."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import streamlit as st

from silver_core.study.design.definition import MOMENTS
from silver_core.study.design.items import AGREEMENT, OF_EVERY_KIND, SETTINGS, SLIDER_RANGE, Item, Kind
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.places import DraftRow
from silver_core.ui.state import key_for
from silver_core.ui.widgets import free_name

KINDS: dict[Kind, str] = {
    "likert": "Rating",
    "slider": "Slider",
    "choice": "One choice",
    "multiple": "Several choices",
    "number": "Number",
    "text": "Free text",
}
_VALUES_HINT = "Whole numbers, one an option. Participants see them, so tick Reverse to reverse-score an item."


@dataclass(frozen=True)
class Entry:
    """Items of a draft that are edited together: a scale, or one question.

    Attributes:
        draft: What holds them.
        moment: The list that they are in, one of `MOMENTS`.
        identities: Those of their rows, in order.
    """

    draft: Draft
    moment: str
    identities: tuple[str, ...]

    @property
    def items(self) -> list[DraftRow]:
        """Copies of those items that have not been removed."""
        return self.draft.rows((self.moment,), self.identities)

    @property
    def is_scale(self) -> bool:
        """Whether the items make a scale."""
        return self.get("scale") is not None

    @property
    def rows(self) -> list["Entry"]:
        """An entry for each item alone."""
        return [Entry(self.draft, self.moment, (identity,)) for identity in self.identities]

    def key(self, *parts: object) -> str:
        """The key of one of the entry's widgets, told from the others by `parts`."""
        return self.draft.key(self.moment, self.identities[0], *parts)

    def label(self, name: str) -> str:
        """The label of the widget for the setting of this `name`."""
        return self.draft.field(self.moment, self.identities[0], name).markdown

    def get(self, name: str) -> Any:
        """The first item's setting of this `name`, or its default."""
        return self.draft.get(self.moment, self.identities[0]).get(name, Item.model_fields[name].default)

    def put(self, name: str, value: Any) -> None:
        """Give every item this `value` for the setting `name`."""
        for identity in self.identities:
            self.draft.put((self.moment, identity, name), value)

    def bound(self, name: str, read: Callable[[Any], Any] = lambda value: value) -> dict[str, Any]:
        """Tie a widget to one setting of every item.

        Args:
            name: The setting.
            read: Turns the widget's value into the definition's.

        Returns:
            The widget's `key` and `on_change` arguments.
        """
        key = self.key(name)
        return {"key": key, "on_change": lambda: self.put(name, read(st.session_state[key]))}

    def remove(self) -> None:
        """Remove the items from the draft."""
        self.draft.remove((self.moment,), self.identities)


def taken_names(draft: Draft) -> list[str]:
    """The ids of the items in `draft`, and the names of its scales."""
    items = [item for moment in MOMENTS for item in draft.get(moment)]
    return [name for item in items for name in (item["id"], item.get("scale")) if name]


def choose(draft: Draft, identity: str) -> None:
    """Open the editor of `draft` on the question or scale that holds the row with this `identity`."""
    st.session_state[key_for(draft.study, "question")] = identity


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.strip().splitlines()]


def _filled_lines(text: str) -> list[str]:
    return [line for line in _lines(text) if line]


def _or_none(text: str) -> str | None:
    return text.strip() or None


def _as_kind(item: dict[str, Any], kind: Kind) -> dict[str, Any]:
    """The item as another kind. Settings that this kind lacks are dropped, or they would block saving, unseen."""
    changed = {name: value for name, value in item.items() if name in (*OF_EVERY_KIND, *SETTINGS[kind])}
    labels = [label for label in item.get("options", ()) if label] or list(AGREEMENT)
    if "options" in SETTINGS[kind]:
        changed["options"] = [labels[0], labels[-1]] if kind == "slider" else labels
    return changed | {"kind": kind}


def _kind(entry: Entry) -> None:
    kinds = [kind for kind in KINDS if not entry.is_scale or "scale" in SETTINGS[kind]]
    key = entry.key("kind")

    def change() -> None:
        for item in entry.items:
            entry.draft.update((entry.moment,), DraftRow(_as_kind(item, st.session_state[key]), item.identity))

    st.selectbox(entry.label("kind"), kinds, kinds.index(entry.get("kind")), KINDS.__getitem__, key, on_change=change)


def _range(entry: Entry) -> None:
    is_slider = entry.get("kind") == "slider"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        for name, default in zip(("low", "high"), SLIDER_RANGE, strict=True):
            label = entry.label(name)
            placeholder = str(default) if is_slider else "No limit"
            st.number_input(label, value=entry.get(name), step=1, placeholder=placeholder, **entry.bound(name))
        if is_slider:
            st.number_input(entry.label("step"), 1, None, entry.get("step"), **entry.bound("step"))
        else:
            st.checkbox(entry.label("decimals"), entry.get("decimals"), **entry.bound("decimals"))


def _answers(entry: Entry) -> None:
    kind = entry.get("kind")
    if "options" in SETTINGS[kind]:
        label = entry.label("options")
        read = _lines if kind == "likert" else _filled_lines
        st.text_area(label, "\n".join(entry.get("options")), height="content", **entry.bound("options", read))
        if any(item.get("options") != entry.get("options") for item in entry.items):
            st.caption("These are the first question's. The others have their own, which an edit here replaces.")
    if "low" in SETTINGS[kind]:
        _range(entry)
    if kind == "likert":
        with st.container(horizontal=True):
            values = ", ".join(map(str, entry.get("values")))
            usual = ", ".join(str(number + 1) for number in range(len(entry.get("options"))))
            bound = entry.bound("values", lambda text: text.replace(",", " ").split())
            st.text_input(entry.label("values"), values, placeholder=usual, help=_VALUES_HINT, **bound)
            hint = "Offered after the others, and left out of every score."
            bound = entry.bound("missing", _or_none)
            st.text_input(entry.label("missing"), entry.get("missing") or "", help=hint, **bound)


def _add_row(entry: Entry) -> None:
    for last in entry.items[-1:]:
        name = free_name(last["scale"], taken_names(entry.draft))
        row = DraftRow(last | {"id": name, "prompt": "", "intro": "", "reverse": False})
        entry.draft.insert((entry.moment,), [row], after=last.identity)


def _remove_row(entry: Entry, row: Entry) -> None:
    """The first item holds the text above the scale, so whichever item is first afterwards takes it over."""
    if len(items := entry.items) > 1:
        row.remove()
        first = entry.items[0].identity
        entry.draft.put((entry.moment, first, "intro"), items[0].get("intro", ""))
        choose(entry.draft, first)


def _rows(entry: Entry) -> None:
    count = len(entry.identities)
    for offset, row in enumerate(entry.rows):
        shown: dict[str, Any] = {"label_visibility": "collapsed" if offset else "visible"}
        with st.container(horizontal=True, vertical_alignment="bottom", gap="xsmall"):
            st.text_input(row.label("prompt"), row.get("prompt"), **row.bound("prompt"), **shown)
            st.text_input(row.label("id"), row.get("id"), width=100, **row.bound("id"), **shown)
            st.text_input(
                row.label("subscale"), row.get("subscale") or "", width=100, **row.bound("subscale", _or_none), **shown
            )
            st.checkbox(row.label("reverse"), row.get("reverse"), **row.bound("reverse"))
            removal: dict[str, Any] = {"on_click": _remove_row, "args": (entry, row), "disabled": count == 1}
            st.button(":material/close:", row.key("drop"), "Remove this question", type="tertiary", **removal)
    st.button("Add a question to the scale", entry.key("add"), icon=":material/add:", on_click=_add_row, args=(entry,))


def show(entry: Entry) -> None:
    """Draw the editor of `entry`."""
    if not entry.is_scale:
        st.text_input(entry.label("prompt"), entry.get("prompt"), **entry.bound("prompt"))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = "scale" if entry.is_scale else "id"
        hint = "Names it in the export. Participants never see it."
        st.text_input(entry.label(name), entry.get(name), help=hint, **entry.bound(name))
        _kind(entry)
        st.checkbox(entry.label("required"), entry.get("required"), **entry.bound("required"))
    if entry.is_scale:
        _rows(entry)
    _answers(entry)
    hint = "A question with such a text starts a new page. A scale always does."
    st.text_area(entry.label("intro"), entry.get("intro"), height="content", help=hint, **entry.rows[0].bound("intro"))
