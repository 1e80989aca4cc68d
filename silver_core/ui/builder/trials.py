"""The states that participants will meet, and what a perfect reader would score on them."""

import pandas as pd
import streamlit as st

from silver_core.errors import SilverError
from silver_core.files.validation import SettingError
from silver_core.phrasing import counted
from silver_core.study.design.choices import choices_at
from silver_core.study.design.definition import Condition
from silver_core.study.design.materials import Materials
from silver_core.study.design.pools import pools_for, pools_of
from silver_core.study.design.review import reader_scores
from silver_core.study.design.tasks.records import Pool
from silver_core.study.design.trials import StateTrial, Version, runs_in, with_replacement
from silver_core.ui.builder import fields
from silver_core.ui.builder.draft import Draft
from silver_core.ui.state import kept, key_for
from silver_core.ui.widgets import attempt, plain, section

COLUMNS = 4
PAGE = 12
_READER = (
    "Someone who applies all of a condition's explanations without a slip, picks among their answers where they "
    "disagree, and guesses where all are silent. Examples, clips and explanations of single states give no rule."
)


def _readers(version: Version, materials: Materials) -> None:
    scores = reader_scores(version, materials)
    if not scores:
        return
    section("What a perfect reader would score", _READER)
    rows = [
        {
            "Condition": plain(score.label),
            "Perfect reader": "no rule to apply" if score.reader is None else f"**{score.reader:.0%}**",
            "Best baseline": f"{score.habit_score:.0%} ({plain(score.habit)})",
            "Chance": f"{score.chance:.0%}",
            "States": score.states,
        }
        for score in scores
    ]
    st.table(pd.DataFrame(rows).set_index("Condition"), border="horizontal")
    if version.definition.half_right:
        st.caption("These states were chosen so that each surrogate is right on half. This is not its fidelity.")
    elif any(score.is_level for score in scores):
        st.warning("Where the reader and the baseline are level, the study cannot show an effect.")


def _task_trials(version: Version) -> None:
    for task in version.tasks.values():
        trials = [trial for own in task.trials.values() for trial in own]
        rows = [
            {"Stimulus": trial.stimulus, "Right answer": trial.answer}
            | ({"Why": trial.basis} if trial.basis else {"Question": trial.prompt})
            for trial in trials
        ]
        with st.expander(f"{plain(task.title)}: {counted(len(rows), 'trial')}"):
            st.dataframe(pd.DataFrame(rows), hide_index=True)


def _card(draft: Draft, own: Materials, condition: Condition, pool: Pool, trial: StateTrial) -> None:
    definition = draft.version().definition
    key, follows = pool.name, pool.sampling == "spread"
    followed = own.followed(condition.shows)
    as_moves = own.speaks_of_moves(followed) if follows and followed else definition.predict == "moves"
    choices = choices_at(own, trial.state, as_moves)
    answer = choices.of(trial.surrogate_action if follows else trial.agent_action)
    if own.has_pictures:
        st.image((draft.study.folder / "media" / own.frame(trial.state)).read_bytes(), width="stretch")
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(f"State {trial.state}: **{plain(answer)}**", width="stretch")
        pressed = st.button("Replace", key=draft.key("replace", key, trial.state), type="tertiary")

    def replace() -> str:
        try:
            draft.load(with_replacement(definition, draft.study.materials, key, trial.state))
        except SettingError:
            raise SilverError("Every other suitable state is in use.") from None
        return f"Replaces state {trial.state}."

    attempt(key_for(draft.study, "replace", key, definition.states[key].index(trial.state)), pressed, replace)


def show(draft: Draft) -> None:
    """Draw the Trials view of `draft`."""
    study, version = draft.study, draft.version()
    definition = version.definition
    _readers(version, study.materials)
    _task_trials(version)
    lists = {
        name: (own, condition, pool)
        for own in runs_in(definition, study.materials)
        for name in pools_of(definition, own)
        for condition in reversed(definition.conditions)
        for pool in pools_for(definition, own, condition).values()
        if pool.name == name
    }
    if not lists:
        st.write("This design has no list of states to choose from.")
        return
    about = "Each participant gets a counterbalanced set from each list. Replace swaps in a like state."
    fields.heading(draft, "states", about)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = st.selectbox("List of trials", list(lists), width=320, **kept(study, "trials"))
        own, condition, pool = lists[key]
        trials = version.trials[definition.label(condition, own.run)][pool.use]
        start = 0
        if len(trials) > PAGE:
            pages = {first: f"{first + 1} to {min(first + PAGE, len(trials))}" for first in range(0, len(trials), PAGE)}
            memory = kept(study, "trials", key, len(trials))
            start = st.selectbox(f"Of its {len(trials)} states", list(pages), 0, pages.__getitem__, width=200, **memory)
    columns = st.columns(COLUMNS)
    for index, trial in enumerate(trials[start : start + PAGE]):
        with columns[index % COLUMNS].container(border=True):
            _card(draft, own, condition, pool, trial)
