"""Live counts. They read one row a participant and no answers, since they run while people are taking part."""

import pandas as pd
import streamlit as st

from silver_core.figures.study import drop_out
from silver_core.study.reporting import sentences
from silver_core.study.study import Study
from silver_core.ui.widgets import chart, section

LIVE_SECONDS = 5
MOST_LISTED = 200


@st.fragment(run_every=LIVE_SECONDS)
def counts(study: Study, simulated: bool) -> None:
    """Draw the counts of people in `study`. If `simulated` ones are included, they have a count of their own."""
    people = study.headcount()
    labels = {"Finished": people.completed, "Under way": people.active, "Left": people.abandoned}
    labels |= {"Declined": people.declined, "Withdrew or erased": people.withdrawn}
    rarer = {"Screened out": people.screened_out, "Places freed": people.freed}
    rarer["Simulated"] = simulated * study.store.count_simulated()
    labels |= {label: count for label, count in rarer.items() if count}
    with st.container(horizontal=True, horizontal_alignment="center", gap="medium"):
        for label, count in labels.items():
            st.metric(label, count, width="content")


def _people(study: Study, simulated: bool) -> pd.DataFrame:
    cutoff = study.cutoff()
    definitions = {number: study.version(number).definition for number in range(1, study.latest_number + 1)}
    rows = []
    for person in study.store.participants(simulated):
        status = person.place_freed or person.status(cutoff)
        arm = definitions[person.version].arm_name(person.arm)
        rows.append(
            (person.id, person.version, arm, status, person.consented_at, person.steps_done, person.current_step)
        )
    columns = ["participant", "version", "arm", "status", "consented_at", "steps_done", "current_step"]
    return pd.DataFrame(rows, columns=columns).astype({"current_step": "str"})


@st.fragment(run_every=LIVE_SECONDS)
def show(study: Study, simulated: bool) -> None:
    people = _people(study, simulated)
    section("Drop-out by step", "A place counts as abandoned after the study's timeout.")
    unfinished = people[people.status.isin(["active", "abandoned"])].sort_values("steps_done")
    if len(unfinished):
        steps = unfinished.assign(step=unfinished.current_step.str.replace(r"^[^/]*/", "", regex=True))
        chart(
            drop_out(steps.groupby(["step", "status"], sort=False).size().reset_index(name="participants")), "drop_out"
        )
    st.write(sentences.drop_out(people))
    section("Participants")
    headings = {column: column.replace("_", " ").capitalize() for column in people}
    st.dataframe(people[::-1].head(MOST_LISTED), hide_index=True, column_config=headings, placeholder="")
    if len(people) > MOST_LISTED:
        st.caption(f"The latest {MOST_LISTED}. Everyone is in participants.csv, under Export.")
