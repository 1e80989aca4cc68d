import re
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from silver_core import SilverError
from silver_core.study.design.definition import Condition
from silver_core.study.design.presets import preset
from silver_core.study.design.review import design_warnings
from silver_core.study.design.trials import freeze, with_replacement


def number(text):
    return float(text.replace("−", "-"))


def follow_the_tree(tree, sheet):
    """As a participant would, from the text on screen alone."""
    values, node = dict(sheet.rows), 0
    while tree.nodes[node].quantity:
        subject, comparison, yes, no = tree.question(node)
        holds = number(values[subject]) <= number(comparison[2:]) if comparison else values[subject] == "yes"
        node = yes if holds else no
    return tree.action_name(node)


def work_the_sheet(sheet):
    if not sheet.lookup:
        return max(sheet.rows, key=lambda row: sum(map(number, row[1:])))[0]
    total = sum(number(row[-1]) for row in sheet.rows)
    return next(action for span, action in sheet.lookup if span.startswith("above") or total < float(span.split()[-1]))


@pytest.mark.parametrize("name", ["tree", "refined-tree", "variable-tree", "linear", "logistic"])
def test_the_numbers_on_screen_give_the_answer_key(study, name):
    materials = study.materials
    definition = study.version().definition.changed(conditions=[Condition(name="c", surrogate=name)], trials=30)
    for trial in freeze(definition, materials).trials["c"]["inference"]:
        surrogate = materials.surrogates[name]
        shown = follow_the_tree(surrogate, trial.worksheet) if "tree" in name else work_the_sheet(trial.worksheet)
        true = surrogate.predict(materials.inputs(name)[[trial.state]])[0]
        assert shown == materials.env.action_names[true] and trial.surrogate_action == true


def test_trials_are_visited_states_from_distinct_leaves_with_spread_answers(study, pacman):
    tree, trials = study.materials.surrogates["refined-tree"], study.version().trials["refined-tree"]["inference"]
    states = study.materials.inputs("refined-tree")[[trial.state for trial in trials]]
    assert len(set(tree.leaf_of(states))) == 4
    assert len({trial.surrogate_action for trial in trials}) == min(
        4, len({tree.nodes[leaf].action for leaf in tree.leaves})
    )
    assert all((pacman.held_out.features == state).all(axis=1).any() for state in states)
    assert len(trials[0].worksheet.rows) == len(tree.quantities())
    drawing = study.materials.drawings["refined-tree"]
    assert len(re.findall(r">\W*yes\W*<", drawing)) == len(re.findall(r">\W*no\W*<", drawing)) == tree.size - 1


def test_the_controlled_preset_predicts_the_same_states_half_of_them_disagreements(study):
    version = freeze(preset("controlled", study.materials, "refined-tree"), study.materials)
    assert [c.surrogate for c in version.definition.conditions] == ["refined-tree", "logistic", None]
    assert len({tuple(trial.state for trial in tasks["prediction"]) for tasks in version.trials.values()}) == 1
    for name in ("refined-tree", "logistic"):
        right = [trial.agent_action == trial.surrogate_action for trial in version.trials[name]["prediction"]]
        # This small run has too few decisions for the usual pool of 40.
        assert len(right) >= version.definition.pool > 24
        assert {sum(right[start : start + 6]) for start in range(0, len(right), 6)} == {3}
    assert version.trials["no-explanation"]["prediction"][0].worksheet is None


@pytest.mark.parametrize("n", range(2, 8))
def test_within_participants_every_condition_follows_every_other_equally_often(study, n):
    conditions = [Condition(name=f"c{i}", surrogate="tree") for i in range(n)]
    arms = study.version().definition.changed(design="within", conditions=conditions).arms()
    assert all(set(arm) == set(conditions) for arm in arms)
    neighbours, places = (
        Counter(pair for arm in arms for pair in pairwise(arm)),
        Counter(p for arm in arms for p in enumerate(arm)),
    )
    assert len(neighbours) == n * (n - 1) and len(set(neighbours.values())) == len(set(places.values())) == 1


def test_replacing_a_trial_changes_that_one_alone(study):
    definition, key = study.version().definition, "inference-refined-tree"
    before = definition.states[key]
    after = freeze(with_replacement(definition, study.materials, key, before[1]), study.materials).definition.states[
        key
    ]
    assert [old == new for old, new in zip(before, after, strict=True)] == [True, False, True, True]


def test_the_toml_file_gives_the_same_study(study):
    version = study.version()
    loaded = version.definition.changed(trials=1, states={}, seed=5).overlaid(
        tomllib.loads(version.definition.to_toml()), Path("x")
    )
    assert freeze(loaded, study.materials).definition == version.definition


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"conditions": [{"name": "control"}]}, "control can only predict"),
        ({"conditions": [{"name": "a", "surrogate": "forest"}]}, "no surrogate"),
        ({"items": [{"id": "trust", "kind": "text", "prompt": "?"}]}, "its own id"),
        ({"items": [{"id": "x", "kind": "likert", "prompt": "?"}]}, "two options"),
        ({"trails": 3}, "trails: unknown setting"),
        ({"format_version": 2}, "newer SILVER Lab"),
    ],
)
def test_a_bad_edit_changes_nothing(study, changes, message):
    with pytest.raises(SilverError, match=message):
        study.revise(study.version().definition.overlaid(changes, Path("file.toml")))
    assert study.latest_number == 1


def test_a_large_tree_gets_a_warning(study, monkeypatch):
    assert not design_warnings(study.version(), study.materials)
    monkeypatch.setattr("silver_core.study.design.review.MOST_READABLE_LEAVES", 3)
    assert "pan and zoom" in design_warnings(study.version(), study.materials)[0]
