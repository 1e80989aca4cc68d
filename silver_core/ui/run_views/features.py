"""Feature cards: what each learned feature means, and the researcher's name for it."""

import pandas as pd
import streamlit as st

from silver_core.figures import performance
from silver_core.runs import findings
from silver_core.runs.feature_names import LONGEST_FEATURE_NAME, name_features
from silver_core.runs.records import FeatureCard
from silver_core.runs.run import Run
from silver_core.surrogates.base import number_text
from silver_core.ui import glossary
from silver_core.ui.run_views.common import pick_feature, prepare, side_by_side
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import action_button, chart, plain, section


def _frames(run: Run, card: FeatureCard, end: str) -> None:
    shots = [
        (picture, caption)
        for rank, value in enumerate(getattr(card, end))
        for suffix, caption in (("", number_text(value)), ("-saliency", "Saliency"))
        if (picture := run.image_archive("features").picture(f"{card.feature}-{end}-{rank}{suffix}"))
    ]
    for column, (picture, caption) in zip(st.columns(len(shots) or 1, gap="xsmall"), shots, strict=False):
        column.image(picture, plain(caption), width="stretch", output_format="PNG")


def show(run: Run) -> None:
    found, names = run.feature_cards, list(run.feature_names)
    if found is None:
        about = (
            "Find the frames where each feature is lowest and highest, where it looks, and which concepts it tracks."
        )
        prepare(run, "features", "Make the feature cards", about)
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        feature = pick_feature(run)
        hint = "The name appears in trees, plots and new studies. Leave it empty to restore the default."
        # The key holds the saved name, so that the box starts again from it after a renaming.
        typed = kept(run, "name", feature, names[feature])
        names[feature] = st.text_input(
            "Your name for it", names[feature], LONGEST_FEATURE_NAME, help=hint, width=300, **typed
        )

        def rename() -> str:
            name_features(run, names)
            del st.session_state[typed["key"]]
            return "The name is saved."

        action_button("Rename", key_for(run, "rename"), rename)
    card, name = found.cards[feature], run.feature_names[feature]
    st.write(plain(findings.meaning(name, card)))
    for column, end in zip(
        side_by_side(("Lowest", glossary.SALIENCY), ("Highest", glossary.SALIENCY)), ("lowest", "highest"), strict=True
    ):
        with column:
            _frames(run, card, end)
    left, right = side_by_side(("Distribution", "Over all collected states."), ("Concepts", glossary.TRACKING))
    with left:
        chart(performance.distribution(run.rollouts.features[:, feature], name))
    with right:
        if card.baseline is None:
            st.write("No concepts could be scored for this environment.")
        else:
            chart(performance.tracked_variables(card.scores, card.baseline))
    section("All features")
    rows = [
        {
            "Feature": name,
            "Tracks": card.variable if card.tracks else "nothing known",
            "Best R²": card.score,
            "Shuffled": card.baseline,
        }
        for name, card in zip(run.feature_names, found.cards, strict=True)
    ]
    st.dataframe(pd.DataFrame(rows).round(2), hide_index=True, height="content")
