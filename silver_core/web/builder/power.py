"""How many participants the design needs."""

import streamlit as st

from silver_core.study.analysis.inference import sample_size
from silver_core.web.draft import Draft
from silver_core.web.state import kept


def show(draft: Draft) -> None:
    study, definition = draft.study, draft.definition()
    conditions, within = len(definition.conditions), definition.design == "within"
    with st.container(horizontal=True):
        hint = "In standard deviations between participants: 0.2 is small, 0.5 medium and 0.8 large."
        effect = st.number_input("Effect size", 0.05, 2.0, 0.5, 0.05, help=hint, **kept(study, "effect"))
        hint = "The chance of finding the effect if it is real."
        chance = st.number_input("Power", 0.5, 0.99, 0.8, 0.05, help=hint, **kept(study, "power"))
        hint = "The Results page corrects for all its contrasts together. Lower this if you preregister fewer."
        planned = max(1, definition.contrasts)
        tests = st.number_input("Comparisons", 1, 200, planned, help=hint, **kept(study, "comparisons", planned))
    n = sample_size(effect, chance, tests, paired=within or conditions == 1)
    with st.container(horizontal=True):
        st.metric("Completions needed", n if within else n * conditions, border=True)
        if not within and conditions > 1:
            st.metric("In each condition", n, border=True)
    test = "paired or one-sample" if within or conditions == 1 else "two-sample"
    st.caption(
        f"For a two-sided {test} t-test at 0.05 divided by the comparisons. Recruit more to allow for exclusions."
    )
