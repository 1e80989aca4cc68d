"""The view with which Results opens: one sentence, its plot, and then the numbers behind them."""

import streamlit as st

from silver_core.figures import study as plots
from silver_core.phrasing import capitalised
from silver_core.study.reporting import panels, tables
from silver_core.study.reporting.answer import Answer
from silver_core.ui.results_views import measures
from silver_core.ui.results_views.contrasts import show_table
from silver_core.ui.widgets import chart, plain, section

VIEW = "Answer"
_STYLE = "<style>.st-key-answer p { font-size: 1.2rem; line-height: 1.4; }</style>"


def _sentence(answer: Answer) -> None:
    st.html(_STYLE)
    with st.container(key="answer"):
        if answer.qualifiers:
            st.markdown(f":orange[**{plain(answer.qualifiers)}:**] {plain(answer.finding)}")
        else:
            st.markdown(plain(capitalised(answer.finding)))


def _plots(answer: Answer) -> None:
    """The averages over their raw data, beside the contrasts between them."""
    figures = [plots.dots(*panels.averages_plot(answer.results, answer.averages))] if answer.averages else []
    figures += [plots.dots(*panels.differences_plot(answer.results, answer.tests))] if answer.tests else []
    if not figures:
        return
    height = plots.compact_height(max(len(answer.averages), len(answer.tests)))
    for index, column in enumerate(st.columns(len(figures), gap="large")):
        with column:
            chart(figures[index].update_layout(height=height), f"answer-{index}")


def show(answer: Answer) -> None:
    """Draw what must be on the first screen."""
    _sentence(answer)
    _plots(answer)
    st.caption(plain(" ".join(answer.notes)))


def show_numbers(answer: Answer) -> None:
    """Draw the rows that `answer` rests on, the rest of the plan's, and whatever still waits for more people."""
    results = answer.results
    own = results.changed(tests=answer.tests, untested=())
    contrasts = {
        "Primary contrasts": tables.tests_table(results, "primary"),
        "Exploratory contrasts": tables.tests_table(own, "exploratory"),
    }
    for title in sorted(contrasts, key=lambda title: not title.lower().startswith(answer.family)):
        if len(contrasts[title].cells):
            section(title, measures.READING)
            show_table(contrasts[title])
    if answer.averages:
        section("Estimates")
        show_table(tables.estimates_table(results, answer.averages))
    measures.waiting(results, "ratings" if answer.outcome.task == "rating" else "accuracy")
    if not results.estimates:
        measures.positions(results)
