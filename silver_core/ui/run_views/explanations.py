"""Each of the run's explanations, as a study's participants could be shown it."""

import streamlit as st

from silver_core.explanations import explanations_of
from silver_core.explanations.exhibits import exhibit
from silver_core.runs.records import CONCEPT_TREE
from silver_core.runs.run import Run
from silver_core.ui.blocks import show_blocks
from silver_core.ui.run_views.common import prepare
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import plain


def show(run: Run) -> None:
    found = explanations_of(run)
    first = list(found).index(CONCEPT_TREE) if CONCEPT_TREE in found else 0
    name = st.selectbox(
        "Explanation",
        list(found),
        first,
        format_func=lambda name: found[name].title,
        width=340,
        **kept(run, "explanation"),
    )
    explanation = found[name]
    st.caption(plain(explanation.guide))
    blocks = exhibit(explanation)
    if blocks is None:
        prepare(run, "explanations", "Prepare it", "This explanation is drawn by replaying the held-out episodes.")
    else:
        show_blocks(blocks, key_for(run, "explanation", name))
