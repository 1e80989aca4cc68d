"""The researcher's own questions: an outline of them all, and an editor for the one chosen."""

from dataclasses import dataclass
from typing import Any

import streamlit as st

from silver_core.study.design.definition import MOMENTS
from silver_core.study.design.items import AGREEMENT, MOST_ITEMS
from silver_core.study.design.scale_files import TEMPLATE, described, read_scale
from silver_core.ui.builder import item_editor, labels
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.item_editor import Entry, choose
from silver_core.ui.builder.places import DraftRow
from silver_core.ui.builder.uploads import text_upload
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import attempt, download, free_name, plain


@dataclass(frozen=True)
class _Outline:
    draft: Draft

    def entries(self, moment: str) -> list[Entry]:
        """Each scale is one entry, and so is each item outside a scale."""
        groups = labels.entries(self.draft.get(moment))
        return [Entry(self.draft, moment, tuple(row.identity for row in rows)) for rows in groups]

    @property
    def chosen(self) -> Entry | None:
        """The first entry until one is chosen, and none once the chosen one has been removed."""
        everything = [entry for moment in MOMENTS for entry in self.entries(moment)]
        wanted = st.session_state.get(key_for(self.draft.study, "question"))
        return next((entry for entry in everything if wanted is None or wanted in entry.identities), None)

    def add(self, moment: str, items: list[dict[str, Any]]) -> None:
        rows = [DraftRow(item) for item in items]
        self.draft.insert((moment,), rows)
        choose(self.draft, rows[0].identity)

    def add_question(self, moment: str) -> None:
        name = free_name("question", item_editor.taken_names(self.draft))
        self.add(moment, [{"id": name, "kind": "likert", "prompt": "", "options": list(AGREEMENT)}])

    def add_scale(self, moment: str) -> None:
        name = free_name("scale", item_editor.taken_names(self.draft))
        shared = {"kind": "likert", "prompt": "", "options": list(AGREEMENT), "scale": name}
        self.add(moment, [shared | {"id": f"{name}-{number}"} for number in (1, 2)])

    def swap(self, first: Entry, second: Entry) -> None:
        self.draft.insert((first.moment,), first.items, after=second.identities[-1])

    def move(self, entry: Entry, key: str) -> None:
        items = entry.items
        entry.remove()
        self.draft.insert((st.session_state[key],), items)


def _list(outline: _Outline, moment: str, chosen: Entry | None) -> None:
    draft = outline.draft
    st.markdown(f"**{MOMENTS[moment]}**")
    for entry in outline.entries(moment):
        st.button(
            plain(labels.entry_title(entry.items)),
            key=entry.key("choose"),
            type="primary" if entry == chosen else "secondary",
            icon=":material/list:" if entry.is_scale else None,
            width="stretch",
            on_click=choose,
            args=(draft, entry.identities[0]),
        )
    with st.container(horizontal=True):
        for label, add in (("Add a question", outline.add_question), ("Add a scale", outline.add_scale)):
            key = draft.key(label, moment)
            st.button(label, key=key, type="tertiary", icon=":material/add:", on_click=add, args=(moment,))


def _import(outline: _Outline) -> None:
    draft = outline.draft
    with st.expander("Import a scale from a CSV file or a workbook"):
        st.caption("One row a question. A row with no options takes those of the row above.")
        download("An example to start from", "scale.csv", lambda: TEMPLATE)
        moment = st.selectbox("Ask it", list(MOMENTS), 1, MOMENTS.__getitem__, **kept(draft.study, "import"))
        upload = text_upload(draft, "The scale", ["csv", "tsv", "txt", "xlsx"])

        def add() -> str:
            assert upload
            name, content = upload
            items = read_scale(content, name)
            outline.add(moment, [item.model_dump(mode="json") for item in items])
            draft.redraw()  # Empties the uploader, which would otherwise import the file again.
            return f"{described(items)} Look it over, then save."

        attempt(key_for(draft.study, "import"), upload is not None, add)


def _placing(outline: _Outline, entry: Entry) -> None:
    entries = outline.entries(entry.moment)
    index = entries.index(entry)
    key = entry.key("moment")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        current = list(MOMENTS).index(entry.moment)
        st.selectbox(
            "Asked", list(MOMENTS), current, MOMENTS.__getitem__, key, on_change=outline.move, args=(entry, key)
        )
        earlier = (entries[index - 1], entry)
        st.button("Earlier", entry.key("earlier"), on_click=outline.swap, args=earlier, disabled=index == 0)
        later = (entry, entries[(index + 1) % len(entries)])
        st.button("Later", entry.key("later"), on_click=outline.swap, args=later, disabled=entry == entries[-1])
        st.button("Remove", entry.key("remove"), on_click=entry.remove, icon=":material/delete:")


def show(draft: Draft) -> None:
    """Draw the Questions view of `draft`."""
    outline = _Outline(draft)
    chosen = outline.chosen
    left, right = st.columns([1, 2], gap="large")
    with left:
        with st.container(gap="xsmall"):
            for moment in MOMENTS:
                with st.container(gap="xsmall", key=draft.key(moment)):
                    _list(outline, moment, chosen)
        _import(outline)
        st.caption(f"{sum(len(draft.get(moment)) for moment in MOMENTS)} of at most {MOST_ITEMS} items.")
    with right:
        if chosen is None:
            st.info("Choose a question or a scale to edit, or add one.", icon=":material/lightbulb:")
            return
        choose(draft, chosen.identities[0])
        with st.container(border=True, key=chosen.key()):
            _placing(outline, chosen)
            item_editor.show(chosen)
