"""Bad settings are explained in our words, whatever is wrong with them."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silver_core import SilverError
from silver_core.schema.settings import RunSettings
from silver_core.study.delivery.messages import Answer, Consent
from silver_core.study.design.definition import Definition

TEXTS = {"consent": "a", "instructions": "b", "debrief": "c"}
STUDY = {"title": "t", "texts": TEXTS, "conditions": [{"name": "tree", "surrogate": "tree"}]}
ANSWER = {"position": 0, "nonce": "n", "values": {}, "rt_ms": 1.0}
VALIDATORS_TEXT = re.compile(
    r"should|Input|[Tt]uple|instance|pattern|validation|Field|Value error|A-Za-z|\.(int|str)\b"
)


def refusal(model, values):
    with pytest.raises(SilverError) as caught:
        model.parse(values, "it")
    return str(caught.value).removeprefix("Correct it: ")


@pytest.mark.parametrize(
    "change, message",
    [
        ({"quota": 30_000}, "quota: must be at most 20,000."),
        ({"quota": "many"}, "quota: must be a whole number."),
        ({"design": "both"}, "design: must be 'between' or 'within'."),
        ({"title": " "}, "title: cannot be empty."),
        ({"conditions": []}, "conditions: cannot be empty."),
        ({"texts": {"consent": "a", "debrief": "c"}}, "texts.instructions: is needed."),
        ({"colour": 1}, "colour: unknown setting; remove it or check its spelling."),
        (
            {"conditions": [{"name": "Small tree"}]},
            "conditions #1 name: “Small tree” cannot be used; use up to 40 of the letters A to Z, digits, hyphens "
            "and underscores, and start with a letter: small-tree.",
        ),
    ],
)
def test_a_refusal_names_the_setting_and_the_rule(change, message):
    assert refusal(Definition, STUDY | change) == message


def test_a_value_of_several_possible_types_is_reported_once():
    assert refusal(Answer, ANSWER | {"values": {"a": []}}) == "values.a: must be a whole number, or must be text."


ODD = st.sampled_from(
    [None, True, -1, 1e99, 0.5, float("nan"), "", "{{%PID%}}", "x" * 30_000, [], [[]], [{}], {"x": 1}]
)
MODELS = [(Definition, STUDY), (RunSettings, {}), (Answer, ANSWER), (Consent, {"agreed": True, "version": "v"})]


@settings(max_examples=300)
@given(st.sampled_from(MODELS), ODD, st.data())
def test_no_validators_text_or_regular_expression_reaches_anyone(example, odd, data):
    model, valid = example
    try:
        model.parse(valid | {data.draw(st.sampled_from(list(model.model_fields))): odd})
    except SilverError as error:
        assert not VALIDATORS_TEXT.search(str(error)) and len(str(error)) < 700
