"""The Compare page's two agents: how often they disagree, where, what each depends on, and what follows."""

import pandas as pd
import streamlit as st

from silver_core.comparison import reliance
from silver_core.comparison.records import clips_path, diff_of
from silver_core.comparison.summary import DiffSummary
from silver_core.files.text import to_csv
from silver_core.findings.parts import Part
from silver_core.phrasing import capitalised, percent
from silver_core.runs.image_archive import ImageArchive
from silver_core.runs.run import Run
from silver_core.ui.job_panel import job_button, launch, on_demand
from silver_core.ui.run_views.parts import offer
from silver_core.ui.state import identity, key_for
from silver_core.ui.widgets import download, pick, plain, section, sentences

COMPARE = "Compare the agents"


def _chosen_runs(runs: list[Run]) -> tuple[Run, Run]:
    """At first, the two newest runs of one environment."""
    offered = {run.name: run for run in runs}

    def partners(run: Run) -> list[str]:
        return [other.name for other in runs if other is not run and other.card.env.title == run.card.env.title]

    with st.container(horizontal=True):
        first = offered[pick("run", list(offered), next((run.name for run in runs if partners(run)), None))]
        second = offered[pick("beside", list(offered), next(iter(partners(first)), None), "run")]
    return first, second


def _where(summary: DiffSummary) -> None:
    diff, (first, second) = summary.diff, summary.names
    section("Where they disagree", "Found in half of the episodes, and checked in the other half.")
    if lines := summary.group_sentences():
        sentences(lines)
    rows = [
        {
            "Situation": capitalised(group.description),
            "Of the disagreements": percent(group.share),
            f"Of all {diff.decision}s": percent(group.coverage),
            "They disagree at": percent(group.disagreement),
            f"Most often ({first} / {second})": f"{' / '.join(group.moves)}: {percent(group.moves_share)}",
        }
        for group in diff.groups
    ]
    st.table(pd.DataFrame(rows).map(plain).rename(columns=plain), hide_index=True)
    st.caption(plain(f"Each {diff.decision} counts in the first situation that it fits."))
    groups = pd.DataFrame(summary.figures()["groups"])
    download("CSV", f"{first}-{second}.csv", lambda: to_csv(groups))


def _divergences(summary: DiffSummary) -> None:
    section("The disagreements that matter most", "A clip is one play-through; the figures are from other seeds.")
    sentences(summary.divergence_sentences())
    path = clips_path(*summary.runs)
    clips = ImageArchive(path).everything() if path.exists() else {}
    for number, found in enumerate(summary.diff.divergences):
        with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
            if clip := clips.get(f"{number}.mp4"):
                st.video(clip, width=520, autoplay=True, muted=True, loop=True)
            st.markdown(plain(summary.divergence_sentence(found)), width=400 if clip else "stretch")


def _reliance(summary: DiffSummary) -> None:
    section("What each depends on", reliance.ABOUT)
    compared = summary.reliance
    if compared.unexplained:
        for run in compared.unexplained:
            st.write(f"This needs the ablations of the run **{plain(run.name)}**.")
            offer(run, Part.ABLATIONS)
        return
    sentences(compared.sentences())
    if compared.pairs:
        header, rows = compared.table()
        st.table(pd.DataFrame(rows, columns=header).map(plain).rename(columns=plain), hide_index=True)
        st.caption(reliance.ABOUT)


def show_diff(runs: list[Run]) -> None:
    """Draw the choice of two of the `runs`, and their comparison or the button that makes it."""
    first, second = _chosen_runs(runs)
    if first.card.env.title != second.card.env.title:
        differing = f"{first.name} plays {first.card.env.title} and {second.name} plays {second.card.env.title}"
        st.info(plain(f"{differing}. Choose two runs of one environment."), icon=":material/lightbulb:")
        return
    topic, command = key_for(first, "diff", identity(second)), ["diff", first.name, second.name]
    can_start = first.card.stored and second.card.stored
    pairs = (first, second), (second, first)
    if not (summary := next((DiffSummary(pair, found) for pair in pairs if (found := diff_of(*pair))), None)):
        if can_start:
            about = "Ask both agents about the states of both runs, and play both on from where they disagree."
            on_demand(COMPARE, about, topic, command)
        else:
            st.info("A Python function is not stored with its run. Compare these two with `silver_core.diff`.")
        return
    st.markdown(f"**{plain(summary.headline())}**")
    sentences(summary.details())
    if summary.diff.groups:
        _where(summary)
        _divergences(summary)
    _reliance(summary)
    if can_start:
        job_button("Compare again", topic, lambda: launch(COMPARE, topic, topic, command))
