"""Ratings as one score for each participant, block and measure: an item on its own, a scale or a subscale."""

import pandas as pd

from silver_core.study.export.study_data import StudyData
from silver_core.study.models.samples import Sample, versions_label

CLIP_GAP = "clip_trust_gap"
CLIP_RATINGS = ("clip_trust_agent", "clip_trust_surrogate")
EVERYONE = "all conditions"
"""The condition of an answer that belongs to none, such as one given at the start."""
TRUST_ENDS = {"low": 1, "high": 5}
COLUMNS = ["participant", "versions", "explanation", "run", "measure", "value", "low", "high"]
BLOCK = ["participant", "version", "explanation", "run"]


def scored_ratings(data: StudyData, sample: Sample) -> pd.DataFrame:
    """Each answer as its scale counts it, under the condition and agent that it can be put down to."""
    items = data.items[["version", "item", "asked", "low", "high"]]
    ratings = data.ratings.merge(items, how="left", on=["version", "item"]).fillna(TRUST_ENDS)
    value = ratings.value.astype(float)
    ratings["value"] = value.mask(ratings.reverse == 1, (ratings.low + ratings.high).astype(float) - value)
    designs = {"explanation": sample.definition.design, "run": sample.definition.run_design}
    for factor, design in designs.items():
        assigned = ratings.participant.map(data.trials.groupby("participant")[factor].first())
        is_closing = ratings.asked == "at the end"
        ratings[factor] = ratings[factor].mask(is_closing, assigned if design == "between" else None)
    return ratings.fillna({"explanation": EVERYONE, "run": ""})


def by_measure(ratings: pd.DataFrame, items: pd.DataFrame) -> pd.DataFrame:
    """Each rating once for every measure that it enters, with the versions in which that measure was worded alike."""

    def entered(rows: pd.DataFrame) -> pd.DataFrame:
        parts = rows[rows.subscale.notna()]
        whole = rows.assign(measure=rows.questionnaire.fillna(rows["item"]))
        return pd.concat([whole, parts.assign(measure=parts.questionnaire + "." + parts.subscale)])

    rated = entered(ratings)
    members = entered(items).sort_values("item").groupby(["measure", "version"])
    forms = {key: tuple(zip(rows["item"], rows.wording, strict=True)) for key, rows in members}
    known = []
    for measure, versions in rated.groupby("measure", sort=False).version.unique().items():
        for version in versions:
            form = forms.get((measure, version), ())
            alike = [other for other in versions if forms.get((measure, other), ()) == form]
            known.append((measure, version, versions_label(alike), max(1, len(form))))
    described = pd.DataFrame(known, columns=["measure", "version", "versions", "length"])
    return rated.merge(described.astype({"measure": "str", "version": "Int64"}))


def scores_of(rated: pd.DataFrame) -> pd.DataFrame:
    """The mean of a measure's items, where at least half of them have a value."""
    groups = rated.groupby([*BLOCK, "measure", "versions", "length", "low", "high"], sort=False)
    table = groups.value.agg(value="mean", answered="count").reset_index()
    table = table[table.answered >= table.length / 2]
    agent = table.loc[table.measure == "clip_trust_agent", [*BLOCK, "value"]]
    pairs = table[table.measure == "clip_trust_surrogate"].merge(agent, on=BLOCK, suffixes=("", "_agent"))
    gaps = pairs.assign(measure=CLIP_GAP, value=pairs.value - pairs.value_agent, low=-4, high=4)
    return pd.concat([table, gaps], ignore_index=True)[COLUMNS]
