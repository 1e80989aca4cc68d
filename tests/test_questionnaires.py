"""Questionnaires, from the definition and a spreadsheet to the exported rows."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from silver_core.errors import SilverError
from silver_core.study.delivery.steps import Step
from silver_core.study.delivery.values import check_values
from silver_core.study.design.items import Item, pages
from silver_core.study.design.scale_files import TEMPLATE, read_scale
from silver_core.study.export.tidy import read_data
from silver_core.study.simulate import simulate
from tests.participants import edit, finish, join
from tests.questions import EVERY_KIND, RATING, SCALE

LOOSE = [{"id": f"q{number}", "kind": "text", "prompt": "Why?"} for number in range(201)]


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([RATING | {"values": [1, 2]}], "5 options but 2 values"),
        ([RATING | {"values": [1] * 5}], "highest value above"),
        ([RATING | {"options": ["", "a", "b"], "values": []}], "empty option"),
        ([RATING | {"reverse": True}], "in a scale"),
        ([RATING | {"kind": "choice"}], "takes no values"),
        ([{"id": "s", "kind": "slider", "prompt": "?", "step": 7}], "steps of 7"),
        ([SCALE[0], LOOSE[0], SCALE[1]], "together"),
        ([SCALE[0], SCALE[1] | {"values": []}], "same lowest and highest"),
        ([LOOSE[0], LOOSE[0]], "its own id"),
        (LOOSE[:199], "201 items"),
    ],
)
def test_a_questionnaire_that_could_not_be_scored_is_refused(study, items, cause):
    with pytest.raises(SilverError, match=cause):
        edit(study, items=items)


@pytest.mark.parametrize(
    ("item", "good", "bad"),
    [
        ("fit", [1, 6], [0, 7, -2, "1"]),
        ("effort", [0, 100, 35], [101, 33, "35"]),
        ("games", ["1", "1,3"], ["", "4", "3,1", "1,1", "0", 1]),
        ("age", ["18", "120"], ["17", "18.5", "1e2", "nan", "", 18, "１８"]),
        ("hours", ["-0.25", "3"], ["1,5", "inf", "1\n"]),
    ],
)
def test_only_answers_that_were_offered_are_taken(item, good, bad):
    step = Step(id="s", task="questions", title="t", items=[next(q for q in EVERY_KIND if q["id"] == item)])
    for value in good:
        check_values(step, {item: value})
    for values in [{}, *({item: value} for value in bad)]:
        with pytest.raises(SilverError, match="needs"):
            check_values(step, values)


@given(st.lists(st.sampled_from([None, None, None, "a", "b"]), max_size=80))
def test_pages_keep_the_order_and_never_mix_a_scale_with_anything_else(scales):
    items = [Item(**RATING | {"id": f"i{index}", "scale": scale}) for index, scale in enumerate(scales)]
    split = list(pages(items))
    assert [item for page in split for item in page] == items
    assert all(len({item.scale for item in page}) == 1 and (page[0].scale or len(page) <= 20) for page in split)


def test_each_kind_is_exported_after_each_condition_the_control_too(study):
    conditions = [{"name": "tree", "surrogate": "refined-tree"}, {"name": "control"}]
    edit(study, design="within", conditions=conditions, predictions=1, clips=False, after_each=EVERY_KIND)
    answers = {"fit": 6, "s1": 1, "s2": 2, "effort": 35, "games": "1,3", "age": "41", "hours": "2.5"}
    finish(study, join(study)[0], **answers)
    simulate(study, 2)
    data = read_data(study)
    ratings = data.ratings[data.ratings.condition == "control"].set_index("item")
    assert ratings.value.isna().fit and ratings.value[["s1", "s2", "effort"]].tolist() == [-2, -1, 35]
    assert ratings.reverse[["s1", "s2"]].tolist() == [0, 1] and ratings.scale[["fit", "effort"]].tolist() == [5, 21]
    (person,) = data.participants.to_dict("records")
    for block in ("block1", "block2"):
        assert [person[f"q_games.{block}.{option}"] for option in (1, 2, 3)] == [1, 0, 1]
        assert (person[f"q_age.{block}"], person[f"q_hours.{block}"]) == (41, 2.5)
    assert len(read_data(study, include_simulated=True).participants) == 3


def test_two_hundred_items_are_asked_and_stored(study):
    edit(study, background=[], items=[RATING | {"id": f"i{number}", "scale": "long"} for number in range(200)])
    screens = finish(study, join(study)[0])
    assert len(screens[-2]["items"]) == 200 == (read_data(study).ratings.questionnaire == "long").sum()


def test_every_versions_wording_is_exported(study):
    first = {"id": "easy", "kind": "likert", "prompt": "It was easy.", "options": ["No", "Partly", "Yes"]}
    second = first | {"prompt": "It was hard.", "options": ["Yes", "Partly", "No"]}
    for changes in ({"items": [first]}, {"quota": 50}, {"items": [second]}):
        edit(study, **changes)
        finish(study, join(study)[0], easy=1)
    data = read_data(study)
    assert data.ratings[data.ratings["item"] == "easy"].wording.tolist() == [1, 1, 2]
    asked = data.items[data.items["item"] == "easy"]
    assert asked.version.tolist() == [2, 3, 4] and json.loads(asked.options.iloc[2]) == second["options"]
    described = data.codebook.query("file == 'ratings.csv' and column == 'item'").description.item()
    assert "[versions 2, 3] easy: It was easy. (1 No, 3 Yes) [version 4] easy: It was hard. (1 Yes, 3 No)" in described


def test_a_scale_is_read_as_a_spreadsheet_saves_it():
    items = read_scale(TEMPLATE.encode(), "My scale.csv")
    assert [(item.scale, item.subscale, item.reverse) for item in items[1:]] == [
        ("My_scale", "clarity", True),
        ("My_scale", "use", False),
    ]
    assert {(item.options, item.missing) for item in items} == {
        (("Not at all", "", "", "", "Completely"), "Cannot say")
    }
    saved = "Our scale;;\r\n\r\n" + TEMPLATE.replace(",", ";").replace("question", "Question ").replace("yes", "TRUE")
    assert read_scale(saved.encode("utf-8-sig"), "My scale.csv") == items
    (own,) = read_scale(b"id,question,option 1,option 2,value 1,value 2\n7,Good?,No,Yes,-2,+2", "x.csv", "mood")
    assert (own.id, own.values) == ("mood_7", (-2, 2))
    parts = read_scale("question,subscale,notes\nA,信頼,x\nB,理解,\nC,Ease of use,\nD,EASE OF USE,".encode(), "x.csv")
    assert [item.subscale for item in parts] == ["信頼", "理解", "Ease of use", "Ease of use"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("question,reversed\nA,yes", "column of a scale called 'reversed'"),
        ("question,reverse\nA,no\nB,maybe", "row 3 of x.csv: reverse is 'maybe'"),
        ("question,option 1\nA,Only", "row 2 of x.csv.*two options"),
        ("id,question\n", "no questions"),
    ],
)
def test_an_unclear_scale_file_names_the_cause(text, cause):
    with pytest.raises(SilverError, match=cause):
        read_scale(text.encode(), "x.csv")
