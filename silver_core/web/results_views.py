"""The Results page's views."""

from functools import partial

import streamlit as st

from silver_core.figures.study import PLOTS
from silver_core.study.analysis.exclusions import RULES, apply_rules, keep_participants
from silver_core.study.analysis.export import FILES, StudyData, read_data
from silver_core.study.analysis.findings import ANALYSES, Finding, by_trial, calibration, drop_out
from silver_core.study.study import Study
from silver_core.web.confirm import confirm
from silver_core.web.state import kept, key_for
from silver_core.web.study_widgets import address
from silver_core.web.widgets import chart, section, sentences

LIVE_SECONDS = 5

_SECTIONS = {
    "accuracy": ("Accuracy", "95% intervals come from resampling participants, never trials."),
    "response_times": (
        "Response times",
        "Timed in the browser, from the trial's appearance to the click. Intervals are 95%.",
    ),
    "ratings": ("Ratings", "Each bar divides the participants by the rating that they gave."),
    "paired_trust": (
        "Agent against surrogate",
        "Blinded clips from the same seed, compared with Wilcoxon's signed-rank test.",
    ),
    "calibration": (
        "Trust against fidelity",
        "Fidelity is the share of held-out states in which the surrogate acts as the agent.",
    ),
    "reliance": (
        "Relying on the surrogate",
        "Prediction trials are chosen so that the surrogate is right on about half.",
    ),
    "contrasts": (
        "Between conditions",
        "t-tests on each participant's mean. Holm corrects the p-values, not the intervals.",
    ),
    "drop_out": ("Drop-out by step", "A place counts as abandoned after the study's timeout."),
}
_VIEWS = {
    "Accuracy and time": ("accuracy", "response_times"),
    "Trust": ("ratings", "paired_trust", "calibration", "reliance"),
    "Conditions": ("contrasts",),
}
VIEWS = (*_VIEWS, "Progress", "Export")


def _show(topic: str, finding: Finding) -> None:
    section(*_SECTIONS[topic])
    if len(finding.table):
        chart(PLOTS[topic](finding.table), topic)
    sentences(finding.sentences)


def choose_data(study: Study, simulated: bool) -> StudyData:
    """The data that the rules switched on leave in."""
    data = read_data(study, simulated)
    with st.popover("Exclusion rules", icon=":material/filter_alt:"):
        if len(versions := sorted(set(data.participants.version))) > 1:
            chosen = st.multiselect("Versions of the study", versions, versions, **kept(study, "versions", *versions))
            data = keep_participants(data, data.participants.version.isin(chosen))
        rules = [
            name
            for name, rule in RULES.items()
            if st.checkbox(rule.account(data), rule.default, **kept(study, "rule", name))
        ]
    analysed = apply_rules(data, rules)
    pooled = " Versions are pooled." if data.participants.version.nunique() > 1 else ""
    st.caption(
        f"Analysing {len(analysed.participants)} of {len(data.participants)} participants, "
        f"and {len(analysed.trials)} of {len(data.trials)} trials.{pooled}",
        width="content",
    )
    return analysed


def analysis(study: Study, data: StudyData, view: str) -> None:
    for index, topic in enumerate(topics := _VIEWS[view]):
        if index % 2 == 0:
            columns = st.columns(min(2, len(topics)), gap="large")
        with columns[index % 2]:
            _show(
                topic,
                calibration(data, study.materials.fidelities) if topic == "calibration" else ANALYSES[topic](data),
            )
    if "accuracy" in topics and len(data.trials):
        section("Answers so far", "Plain counts and averages for each position in the order, without intervals.")
        table = by_trial(data).rename(columns=lambda name: name.replace("_", " ").capitalize())
        formats = {"Accuracy": "{:.0%}", "Mean seconds": "{:.1f}", "Median seconds": "{:.1f}"}
        st.table(table.style.format(formats), hide_index=True, border="horizontal")


@st.fragment(run_every=LIVE_SECONDS)
def counts(study: Study, simulated: bool) -> None:
    people = study.headcount(simulated)
    labels = {"Finished": people.completed, "Under way": people.active, "Left": people.abandoned}
    labels |= {"Declined": people.declined, "Withdrew": people.withdrawn}
    for column, (label, count) in zip(st.columns(len(labels)), labels.items(), strict=True):
        column.metric(label, count)


@st.fragment(run_every=LIVE_SECONDS)
def progress(study: Study, simulated: bool) -> None:
    data = read_data(study, simulated)
    _show("drop_out", drop_out(data))
    section("Participants")
    st.dataframe(data.participants, hide_index=True)


def export(study: Study, simulated: bool) -> None:
    section("Data")
    st.write(
        "One row an observation, under pseudonyms. Nobody is excluded from these files; "
        "the codebook explains every column."
    )
    with st.container(horizontal=True):
        for name in FILES:
            url = address(f"research/{study.name}/{name}.csv{'?simulated=1' * simulated}")
            st.link_button(f"{name}.csv", url, icon=":material/download:")
    section("Recruitment IDs")
    st.write("This file links pseudonyms to Prolific IDs. It is for paying people: never publish it.")
    st.link_button("recruitment.csv", address(f"research/{study.name}/recruitment.csv"), icon=":material/download:")
    section("Erase a participant")
    with st.form(key_for(study, "erase"), clear_on_submit=True, border=False):
        who = st.text_input("Pseudonym or Prolific ID", width=320, key=key_for(study, "erase", "who")).strip()
        asked = st.form_submit_button("Erase")
    if asked and who:
        about = f"Their rows leave the database of {study.name}. This cannot be undone."
        confirm(f"Erase {who[:64]}?", about, "Erase for good", partial(_erase, study, who))


def _erase(study: Study, who: str) -> str:
    study.erase(who)
    return f"Erased {who}. Backups and exports made earlier still hold their rows."
