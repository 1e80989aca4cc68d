"""Whatever the Builder's fields can be made to hold, its refusal names the field, and no stored key or unit."""

import re
from contextlib import closing

import pytest

from silver_core import SilverError
from silver_core.study.design.analysis_plan import AGENTS, Contrast
from silver_core.study.design.definition import Definition
from silver_core.study.design.items import Item
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.labels import VERSIONS
from silver_core.ui.builder.places import with_identities
from tests.designs import opened

KEYS = [name for model in (Definition, Item, Contrast) for name in model.model_fields if "_" in name]
STORED = re.compile("|".join([*KEYS, r"#\d", r"\w = ", "as a share", "prompt", "background", "silver study", "None"]))
TREE = {"name": "tree", "surrogate": "refined-tree", "explanations": []}
OTHER = {"name": "other", "surrogate": "logistic", "explanations": []}
CONTROL = {"name": "control", "surrogate": None, "explanations": []}
TWO = {"conditions": [TREE, OTHER]}
RATING = {"id": "q", "kind": "likert", "prompt": "Ask", "options": ["No", "Yes"]}
SLIDER = RATING | {"kind": "slider"}
CHOICE = RATING | {"kind": "choice"}
NUMBER = {"id": "q", "kind": "number", "prompt": "Ask"}
SCALE = [RATING | {"id": name, "scale": "s"} for name in "xy"]
LIKERT_OPTIONS = "Options, one a line, from the lowest. An empty line is a point with no label"
ASK, ROW = "Questions › After each condition › Ask › ", "Plan and sample size › Primary contrasts › row 1 › "
OF_SCALE, SCREEN = "Questions › After each condition › s: 2 items › ", "Recruitment › Screening › row 1"
PREDICTIONS = "Design › Forward simulation › Prediction trials"
GOALS = {"goal_question": True, "goals": {"clumsy": "a", "cartpole": "b", "pacman": "c"}}


def asking(item, **changes):
    return {"after_each": [item | changes]}


def screening(item, **criterion):
    return {"background": [item], "screening": [{"id": "q", "accept": [], "low": None, "high": None} | criterion]}


def planning(*contrasts, agents="fixed"):
    usual = {"task": "inference", "measure": "accuracy", "a": "tree", "b": "other", "run": "", "bound": None}
    return TWO | {"analysis": {"primary": [usual | contrast for contrast in contrasts], "agents": agents}}


OF_ONE_RUN = [
    ({"title": " "}, "Texts › Title"),
    ({"texts": {"consent": "", "instructions": "a", "debrief": "b"}}, "Texts › Consent"),
    ({"texts": {"consent": "a", "instructions": "a", "debrief": "b" * 30_000}}, "Texts › Debrief"),
    ({"language": "German"}, "Texts › Language code"),
    ({"completion_code": "https://prolific"}, "Recruitment › Completion code"),
    ({"completion_code": "C1", "screened_out_code": "c1"}, "Recruitment › Screened out"),
    ({"bonus": 0.005}, "Recruitment › Bonus for a right answer"),
    ({"conditions": [TREE, OTHER | {"name": "my tree"}]}, "Design › Conditions › row 2 › Name"),
    ({"conditions": [TREE, TREE]}, "Design › Conditions › row 2 › Name"),
    ({"conditions": [TREE | {"explanations": list("abcdefg")}]}, "Design › Conditions › row 1 › Shows"),
    ({"conditions": [TREE | {"name": f"c{number}"} for number in range(9)]}, "Design › Conditions"),
    ({"conditions": [TREE, CONTROL]}, PREDICTIONS),
    ({"conditions": [CONTROL | {"explanations": ["examples"]}]}, "Design › Examples to study"),
    ({"conditions": [CONTROL | {"explanations": ["examples"]}], "examples": 2}, PREDICTIONS),
    ({"conditions": [TREE | {"explanations": ["saliency"]}]}, "Design › Conditions › row 1 › Shows"),
    ({"design": "within"}, "Design › Participants meet"),
    ({"pretest": True}, "Design › Forward simulation › Also predict before studying the explanation"),
    ({"predictions": 2, "predict": "moves"}, "Design › A state is shown"),
    ({"predictions": 4, "pool": 160, "half_right": False}, "Design › Pool of states"),
    ({"tasks": {"takeover": {"trials": 4}}}, "Design › Ask the takeover task"),
    (asking(RATING, prompt=""), "Questions › After each condition › q › Question"),
    (asking(RATING, id="1st"), ASK + "Id"),
    (asking(RATING, id="trust"), ASK + "Id"),
    (asking(RATING) | {"items": [RATING]}, "Questions › At the end › Ask › Id"),
    (asking(RATING, options=["No"]), ASK + LIKERT_OPTIONS),
    (asking(RATING, options=["No", "Yes" * 200]), ASK + LIKERT_OPTIONS),
    (asking(RATING, options=["", "Yes"]), ASK + LIKERT_OPTIONS),
    (asking(CHOICE, options=["No", "No"]), ASK + "Options, one a line"),
    (asking(RATING, missing="No"), ASK + "An option that counts as missing"),
    (asking(RATING, values=["1", "b"]), ASK + "Their values"),
    (asking(RATING, values=["1"]), ASK + "Their values"),
    (asking(RATING, values=["1", "1"]), ASK + "Their values"),
    (asking(RATING, intro="a" * 6_000), ASK + "Text above it"),
    (asking(SLIDER, options=["One"]), ASK + "Labels of the two ends, one a line"),
    (asking(SLIDER, low=200), ASK + "Highest"),
    (asking(SLIDER, step=7), ASK + "Step"),
    (asking(NUMBER, low=2, high=1), ASK + "Highest"),
    (asking(NUMBER, low=-(10**10)), ASK + "Lowest"),
    ({"items": [RATING | {"id": f"q{number}"} for number in range(200)]}, "Questions › At the end"),
    ({"after_each": [SCALE[0], SCALE[1] | {"prompt": ""}]}, OF_SCALE + "row 2 › Question"),
    ({"after_each": [SCALE[0], SCALE[1] | {"options": list("abc")}]}, OF_SCALE + LIKERT_OPTIONS),
    ({"after_each": SCALE, "items": [RATING | {"id": "s"}]}, OF_SCALE + "Name of the scale"),
    (
        {"after_each": [item | {"scale": "trust"} for item in SCALE]},
        "Questions › After each condition › trust: 2 items › Name of the scale",
    ),
    (
        {"after_each": [item | {"scale": "a b"} for item in SCALE]},
        "Questions › After each condition › a b: 2 items › Name of the scale",
    ),
    (screening(CHOICE), SCREEN + " › Answers that pass: Ask"),
    (screening(CHOICE | {"required": False}, accept=["No"]), "Questions › At the start › Ask › Required"),
    (screening(NUMBER), SCREEN + " › Lowest that passes: Ask"),
    (screening(NUMBER, low=2, high=1), SCREEN + " › Lowest that passes: Ask"),
    (screening(NUMBER, accept=["No"]), SCREEN),
    (screening(RATING), SCREEN),
    (planning({"bound": 1.5}), ROW + "Bound, in points"),
    (planning({"b": "tree"}), ROW + "Less"),
    (planning({"a": "renamed"}), ROW + "Of"),
    (planning({"a": None}), ROW + "Of"),
    (planning({"b": "renamed"}), ROW + "Less"),
    (planning({"b": "chance", "measure": "time"}), ROW + "Less"),
    (planning({"task": "prediction"}), ROW + "Measure"),
    (planning({"task": "rating", "measure": "gone"}), ROW + "Measure"),
    (planning({"run": "gone"}), ROW + "For"),
    (planning({}, {"a": "other", "b": "tree"}), "Plan and sample size › Primary contrasts › row 2 › Of"),
    (planning({"b": "control"}) | {"conditions": [TREE, CONTROL], "predictions": 2}, ROW + "Less"),
    (planning({"task": "rating", "measure": "q"}) | {"items": [RATING], "design": "within"}, ROW + "Measure"),
]
OF_SEVERAL_RUNS = [
    ({"runs": ["pacman"], "run_design": "within"}, "Design › Agents that participants meet"),
    ({"runs": ["pacman"], "comparisons": 1}, "Design › Runs"),
    ({"comparisons": 20}, "Design › Comparing agents › Comparisons: which of two agents scores more?"),
    (GOALS | {"runs": ["pacman"]}, "Design › Runs"),
    (GOALS | {"goal_per_example": True}, "Design › Goal identification › Ask it once for each example"),
    (GOALS | {"goals": {"clumsy": "a"}}, "Design › Goal identification › The goal of cartpole"),
    (GOALS | {"goals": GOALS["goals"] | {"pacman": ""}}, "Design › Goal identification › The goal of pacman"),
    (
        GOALS | {"goals": dict.fromkeys(GOALS["goals"], "a")},
        "Design › Goal identification › Goals that no agent pursues, one a line",
    ),
    (planning({"run": "pacman"}, agents="sample"), ROW + "For"),
    (planning({"a": "clumsy", "b": "pacman", "run": "pacman"}), ROW + "For"),
]


def check_refusals(study, cases):
    labels = [field.label for field in map(Draft(study).field, Definition.model_fields)]
    quotable = {*labels, "Shows", "Results are about", *AGENTS.values()}
    for settings, trail in cases:
        draft = Draft(study)
        for name, value in settings.items():
            draft.put((name,), with_identities(value))
        assert [problem.field.trail for problem in draft.problems()] == [trail], settings
        said = str(draft.problems()[0])
        assert not STORED.search(said) and ("0.05" not in said or "bonus" in settings), said
        # What a message quotes is what was typed, or else another field's label.
        assert all(quoted in quotable or quoted in str(settings) for quoted in re.findall("“(.*?)”", said)), said


def test_each_refusal_in_a_study_of_one_run_names_its_field(study):
    check_refusals(study, OF_ONE_RUN)


def test_each_refusal_in_a_study_of_several_runs_names_its_field(designs):
    with closing(opened(designs, "agents")) as study:
        check_refusals(study, OF_SEVERAL_RUNS)
        draft = Draft(study)
        unlabelled = {name for name in Definition.model_fields if draft.field(name).view == VERSIONS}
        assert unlabelled == {"format_version", "seed", "hide_score", "texts", "analysis"}


@pytest.mark.parametrize(
    "settings, message",
    [
        (asking(RATING, prompt=""), "after_each #1 prompt: cannot be empty"),
        (
            planning({"bound": 5}),
            "analysis.primary #1: write a bound on accuracy as a share, such as 0.05 for 5 points",
        ),
    ],
)
def test_a_file_is_still_told_its_own_keys_and_units(study, settings, message):
    with pytest.raises(SilverError, match=message):
        study.version().definition.changed(**settings)
