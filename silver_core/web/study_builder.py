"""The Builder page's views. Each saves a whole definition, or nothing."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import streamlit as st

from silver_core.files.text import parse_toml
from silver_core.study.analysis.inference import sample_size
from silver_core.study.design.definition import Definition, Item
from silver_core.study.design.materials import frame_path
from silver_core.study.design.trials import PREDICTION, with_replacement
from silver_core.study.study import Study
from silver_core.web.widgets import download, plain, reporting, section

CONTROL = "(no explanation)"
OPTION_SEPARATOR = "|"


def _save(study: Study, definition: Definition) -> None:
    st.session_state["saved"] = f"Saved as version {study.revise(definition)}."
    st.rerun()


def _submit(study: Study, changes: dict[str, Any]) -> None:
    if st.form_submit_button("Save", type="primary"):
        with reporting():
            _save(study, study.version().definition.changed(**changes))


def _filled(table: pd.DataFrame, *columns: str) -> list[dict[str, Any]]:
    rows = table.astype(object).where(table.notna(), None).to_dict("records")
    return [row for row in rows if any(row[column] for column in columns)]


def design(study: Study) -> None:
    now = study.version().definition
    with st.form("design", border=False):
        left, right = st.columns(2, gap="large")
        with left:
            section("Conditions")
            options = [*study.materials.surrogates, CONTROL]
            table = st.data_editor(
                pd.DataFrame([{"name": c.name, "surrogate": c.surrogate or CONTROL} for c in now.conditions]),
                column_config={
                    "name": "Name",
                    "surrogate": st.column_config.SelectboxColumn("Shows", options=options, required=True),
                },
                num_rows="dynamic",
                key=f"conditions-{study.version().digest}",
            )
            rows = [
                row | {"surrogate": None} if row["surrogate"] == CONTROL else row
                for row in _filled(table, "name", "surrogate")
            ]
            designs = {"between": "One condition each", "within": "Every condition, in Latin-square order"}
            chosen = st.radio(
                "Participants meet", list(designs), list(designs).index(now.design), format_func=designs.__getitem__
            )
            changes: dict[str, Any] = {"conditions": rows, "design": chosen}
            section("Recruitment")
            with st.container(horizontal=True):
                changes["quota"] = st.number_input(
                    "Quota", 0, 20_000, now.quota, help="Completions wanted; 0 is no limit."
                )
                hint = "After this much silence a place counts as abandoned, and is refilled."
                changes["timeout_minutes"] = st.number_input(
                    "Timeout (minutes)", 1, 10_080, now.timeout_minutes, help=hint
                )
                hint = "From Prolific. Shown only once the last answer is stored."
                changes["completion_code"] = st.text_input("Completion code", now.completion_code, help=hint)
        with right:
            section("In each condition")
            counts = {
                "practice": ("Practice trials", 5, "Not scored, and followed by the right answer."),
                "trials": ("Inference trials", 40, "Which action does the surrogate take?"),
                "predictions": ("Prediction trials", 40, "Which action does the agent take?"),
                "attention_checks": ("Attention checks", 5, "Spread among the trials."),
            }
            for column, (name, (label, most, hint)) in zip(
                [*st.columns(2), *st.columns(2)], counts.items(), strict=True
            ):
                changes[name] = column.number_input(label, 0, most, getattr(now, name), help=hint)
            switches = {
                "comprehension_check": "Check that the instructions were understood, with two tries",
                "confidence": "Ask for confidence after each prediction",
                "trust": "Ask for overall trust in the surrogate",
                "clips": "Rate blinded clips of the agent and the surrogate",
            }
            changes |= {name: st.checkbox(label, getattr(now, name)) for name, label in switches.items()}
        _submit(study, changes)


def texts(study: Study) -> None:
    now = study.version().definition
    st.caption(
        "Plain text; an empty line starts a paragraph. "
        "Add your contact details and ethics approval to the consent text."
    )
    with st.form("texts", border=False):
        title = st.text_input("Title", now.title)
        edited = {name: st.text_area(name.capitalize(), text, height="content") for name, text in now.texts}
        _submit(study, {"title": title, "texts": edited})


def _item_editor(items: Sequence[Item], key: str) -> list[dict[str, Any]]:
    rows = [item.model_dump() | {"options": f" {OPTION_SEPARATOR} ".join(item.options)} for item in items]
    columns = {
        "id": st.column_config.TextColumn("Id", help="Names the item in the export."),
        "kind": st.column_config.SelectboxColumn("Kind", options=["likert", "choice", "text"], default="likert"),
        "prompt": st.column_config.TextColumn("Question", width="large"),
        "options": st.column_config.TextColumn("Options", width="large"),
        "required": st.column_config.CheckboxColumn("Required", default=True),
    }
    table = pd.DataFrame(rows, columns=list(columns)).astype(dict.fromkeys(columns, "str") | {"required": bool})
    edited = _filled(st.data_editor(table, column_config=columns, num_rows="dynamic", key=key), "id", "prompt")
    return [
        row | {"options": [part for part in (row["options"] or "").split(OPTION_SEPARATOR) if part.strip()]}
        for row in edited
    ]


def questions(study: Study) -> None:
    version = study.version()
    st.caption(
        f"Add a question in a table's last row. Separate options with {OPTION_SEPARATOR}, "
        "from the lowest to the highest."
    )
    with st.form("questions", border=False):
        changes = {}
        for name, title in (("background", "Before the trials"), ("items", "At the end")):
            section(title)
            changes[name] = _item_editor(getattr(version.definition, name), f"{name}-{version.digest}")
        _submit(study, changes)


def trials(study: Study) -> None:
    version, materials = study.version(), study.materials
    key = st.selectbox("List of trials", list(version.definition.states), width=320)
    task, _, surrogate = key.partition("-")
    condition = next(c for c in version.definition.conditions if key == PREDICTION or c.surrogate == surrogate)
    st.caption(
        "Each participant meets them in an order of their own. Replace swaps one for the best state not yet used."
    )
    actions, columns = materials.env.action_names, st.columns(2)
    for index, trial in enumerate(version.trials[condition.name][task]):
        with columns[index % 2].container(border=True):
            with st.container(horizontal=True, vertical_alignment="center"):
                answer = actions[trial.agent_action if key == PREDICTION else trial.surrogate_action or 0]
                st.markdown(f"State {trial.state}. Answer: **{plain(answer)}**", width="stretch")
                if st.button("Replace", key=f"replace-{trial.state}"):
                    with reporting():
                        _save(study, with_replacement(version.definition, materials, key, trial.state))
            picture, numbers = st.columns([1, 2])
            if materials.has_pictures:
                picture.image(frame_path(study.folder, trial.state).read_bytes(), width="stretch")
            if trial.worksheet:
                numbers.dataframe(
                    pd.DataFrame(trial.worksheet.rows, columns=trial.worksheet.header), hide_index=True, height=190
                )


def power(study: Study) -> None:
    definition = study.version().definition
    conditions, within = len(definition.conditions), definition.design == "within"
    with st.container(horizontal=True):
        hint = "In standard deviations between participants: 0.2 is small, 0.5 medium and 0.8 large."
        effect = st.number_input("Effect size", 0.05, 2.0, 0.5, 0.05, help=hint)
        chance = st.number_input("Power", 0.5, 0.99, 0.8, 0.05, help="The chance of finding the effect if it is real.")
        hint = "The Results page corrects for all its contrasts together. Lower this if you preregister fewer."
        tests = st.number_input("Comparisons", 1, 200, max(1, definition.contrasts), help=hint)
    n = sample_size(effect, chance, tests, paired=within or conditions == 1)
    with st.container(horizontal=True):
        st.metric("Completions needed", n if within else n * conditions, border=True)
        if not within and conditions > 1:
            st.metric("In each condition", n, border=True)
    test = "paired or one-sample" if within or conditions == 1 else "two-sample"
    st.caption(
        f"For a two-sided {test} t-test at 0.05 divided by the comparisons. Recruit more to allow for exclusions."
    )


def file(study: Study) -> None:
    definition = study.version().definition
    st.write(f"Keep this file with a preregistration. This version's digest is `{study.version().digest}`.")
    download("Download the definition", f"{study.name}.toml", definition.to_toml)
    with st.form("file", clear_on_submit=True):
        upload = st.file_uploader("Load a definition", "toml", max_upload_size=1)
        if st.form_submit_button("Load") and upload:
            with reporting():
                _save(study, definition.overlaid(parse_toml(upload.getvalue(), upload.name), Path(upload.name)))
    st.code(definition.to_toml(), "toml", height=360, wrap_lines=True)


VIEWS = {"Design": design, "Texts": texts, "Questions": questions, "Trials": trials, "Sample size": power, "File": file}
