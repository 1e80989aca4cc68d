"""The data, the download for a paper, and erasing a participant."""

from functools import partial

import streamlit as st

from silver_core.errors import SilverError
from silver_core.study.export.tidy import FILES, WORKBOOK
from silver_core.study.recruiting import PROLIFIC_ADVICE
from silver_core.study.reporting import derived
from silver_core.study.study import Study
from silver_core.ui.confirm import confirm
from silver_core.ui.job_panel import on_demand
from silver_core.ui.state import key_for
from silver_core.ui.study_views.status import address
from silver_core.ui.widgets import download, link, plain, section, show_error

_PAPER = (
    "One zip with the data and codebook, the frozen design, a methods section, the flow of participants, LaTeX tables, "
    "PDF and SVG figures, and scripts in R and Python that reproduce the results. It follows the plan's exclusions."
)


def _paper(study: Study, simulated: bool) -> None:
    section("For the paper")
    path = derived.paper_path(study, simulated)
    if not path.exists():
        arguments = ["study", "paper", study.name, "--keep"] + ["--include-simulated"] * simulated
        on_demand("Prepare the download", _PAPER, key_for(study, "paper", simulated), arguments)
        return
    st.write(_PAPER)
    with st.container(horizontal=True, vertical_alignment="center"):
        download(f"{study.name}-paper.zip", f"{study.name}-paper.zip", path.read_bytes, "primary")
        if derived.paper_state(path) != derived.state_of(study, simulated):
            st.badge("It is from before the latest answers or edits", color="orange")
            st.button("Start anew", key=key_for(study, "discard-paper"), on_click=path.unlink, args=(True,))


def _data(study: Study, simulated: bool) -> None:
    section("Data")
    st.write(
        "One row an observation, under pseudonyms. Nobody is excluded from these files, and the codebook explains "
        "every column. The workbook holds them all, and opens rightly in Excel."
    )
    with st.container(horizontal=True):
        for file in (*(f"{name}.csv" for name in FILES), WORKBOOK):
            url = address(f"research/{study.name}/{file}{'?simulated=1' * simulated}")
            st.link_button(file, url, icon=":material/download:")


def _erase(study: Study, who: str) -> str:
    study.erase(who)
    return f"Erased {who}. Backups and exports made earlier still hold their rows."


def _erasing(study: Study) -> None:
    section("Erase a participant")
    with st.form(key_for(study, "erase"), clear_on_submit=True, border=False):
        row = st.container(horizontal=True, vertical_alignment="bottom")
        who = row.text_input("Pseudonym or Prolific ID", width=320, key=key_for(study, "erase", "who")).strip()
        asked = row.form_submit_button("Erase")
    if not asked:
        return
    try:
        study.find_participant(who)
    except SilverError as error:
        with row:
            show_error(error if who else SilverError("Type a pseudonym or a Prolific ID first."))
        return
    about = f"Their rows leave the database of {study.name}. This cannot be undone."
    confirm(f"Erase {who[:64]}?", about, "Erase for good", partial(_erase, study, who), folder=study.folder)


def show(study: Study, simulated: bool) -> None:
    _paper(study, simulated)
    _data(study, simulated)
    link("builder", "See what each version said and asked", study=study.name, view="Versions")
    section("Recruitment IDs")
    st.write("This file links pseudonyms to Prolific IDs. It is for paying people: never publish it.")
    st.caption(plain(PROLIFIC_ADVICE))
    st.link_button("recruitment.csv", address(f"research/{study.name}/recruitment.csv"), icon=":material/download:")
    _erasing(study)
