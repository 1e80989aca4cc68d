"""Each of the run's explanations, as a study's participants could be shown it."""

import streamlit as st

from silver_core.explanations import explanations_of
from silver_core.explanations.exhibits import exhibit
from silver_core.runs.records import CONCEPT_TREE
from silver_core.runs.run import Run
from silver_core.ui.blocks import show_blocks
from silver_core.ui.choices import choose
from silver_core.ui.run_views.common import prepare
from silver_core.ui.state import key_for
from silver_core.ui.widgets import plain


def show(run: Run) -> None:
    found = explanations_of(run)
    titles = {name: explanation.title for name, explanation in found.items()}
    name = choose("Explanation", titles, key_for(run, "explanation"), CONCEPT_TREE, width=620)
    explanation = found[name]
    st.caption(plain(explanation.guide))
    blocks = exhibit(explanation)
    if blocks is None:
        prepare(run, "explanations", "Prepare it", "This explanation is drawn by replaying the held-out episodes.")
    else:
        show_blocks(blocks, key_for(run, "explanation", name))
