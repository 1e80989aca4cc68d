"""The sentence with which Results opens, against numbers that are worked out from the answers alone."""

import numpy as np
import pytest
from scipy import stats

from silver_core.study.export.tidy import read_data
from silver_core.study.reporting.answer import Answer
from silver_core.study.reporting.results import analyse
from silver_core.study.reporting.standing import Outcome, Standing, outcomes_of
from tests.participants import edit, finish, join
from tests.studies import CONDITIONS, CONTROL, PREDICTING, fill, only, results_of

ACCURACY, TIME, TRUST = Outcome("prediction", "accuracy"), Outcome("prediction", "time"), Outcome("rating", "trust")
TREE_AND_TABLE = {"a": "tree", "b": "table"}


def plan(study, *primary, **changes):
    edit(study, analysis={"primary": primary, "exclusions": []}, **changes)


def opening(study, simulated=True):
    return analyse(study, simulated).results.sentences["answer"]


def test_the_answer_gives_the_planned_contrast_in_its_own_direction(study):
    slower = {"measure": "time", "a": "table", "b": "tree"}
    trusted = {"task": "rating", "measure": "trust", "bound": 2, **TREE_AND_TABLE}
    plan(study, {"a": "table", "b": "tree"}, slower, trusted, **PREDICTING, conditions=CONDITIONS)
    fill(study, 18, {"tree": 0.95, "table": 0.3}, {"table": 30})
    results, data = results_of(study), read_data(study, True).without_practice()

    right = data.trials.groupby("explanation").correct.mean()
    assert results.sentences["answer"][0].startswith(
        "With simulated participants: accuracy predicting the agent was lower with table than with tree, at "
        f"{right.table:.0%} against {right.tree:.0%}, a difference of {100 * (right.table - right.tree):+.1f} points"
    )
    assert "all 3 planned contrasts, of which 2 are clear and 1 is equivalent" in results.sentences["answer"][2]
    seconds = (data.trials.rt_ms / 1000).groupby(data.trials.explanation).agg(stats.gmean)
    longer = f"longer with table than with tree, at {seconds.table:.1f} s against {seconds.tree:.1f} s"
    assert longer in Answer(results, TIME).sentence
    trust = data.ratings[data.ratings["item"] == "trust"].groupby("explanation").value
    welch = stats.ttest_ind(*(np.float64(trust.get_group(name)) for name in ("tree", "table")), equal_var=False)
    said = Answer(results, TRUST).sentence
    assert "equivalent between tree and table, within the planned bound of ±2" in said
    assert "95% interval {:+.2f} to {:+.2f}".format(*welch.confidence_interval()) in said

    departed = results_of(study, ["rushed"]).sentences["answer"]
    assert departed[0].startswith("With simulated participants, exploratory: accuracy predicting the agent was higher")
    assert "These are not the planned exclusions, so every contrast is exploratory." in departed


def test_several_contrasts_are_judged_after_their_correction(study):
    planned = [TREE_AND_TABLE, {"a": "tree", "b": "chance"}, {"a": "table", "b": "control"}]
    plan(study, *planned, **PREDICTING, conditions=[*CONDITIONS, CONTROL])
    fill(study, 18, {"tree": 0.97, "table": 0.3, "control": 0.3})
    results = results_of(study)
    said = Answer(results, ACCURACY).finding
    assert said.startswith(
        "after Holm's correction, accuracy predicting the agent was higher with tree than with table"
    )
    assert ", and above chance with tree (+" in said and said.endswith("; the other contrast is not clear.")

    lost = [test.changed(p=0.03, p_adjusted=0.09, verdict="not clear") for test in results.tests]
    unclear = Answer(results.changed(tests=lost), ACCURACY)
    assert "none of the 3 contrasts is clear after Holm's correction, which does not show that" in unclear.finding
    assert any(note.startswith("Intervals are not corrected") for note in unclear.notes)
    alone = Answer(results.changed(tests=[only(lost, measure="accuracy", b="chance")]), ACCURACY).finding
    assert "not clearly different from chance with tree" in alone and alone.endswith("there is no difference.")


def test_one_condition_too_few_and_versions_apart(study):
    assert "nobody who is in the analysis has answered" in opening(study)[0]
    fill(study, 4)
    assert "there is no answer about accuracy following the surrogate: too few participants" in opening(study)[0]
    fill(study, 4)
    first = read_data(study, True).trials.correct.mean()
    assert f"exploratory: accuracy following the surrogate was {first:.0%} with" in opening(study)[0]
    edit(study, trials=2)
    fill(study, 5, {"refined-tree": 0.2})
    results, outcome = results_of(study), outcomes_of(study)[0]
    second = read_data(study, True).trials.query("version == 2").correct.mean()
    assert f"(version 2) was {second:.0%} with" in results.sentences["answer"][0]
    assert f"(version 1) was {first:.0%} with" in Answer(results, outcome, version=1).sentence


def test_an_interim_look_and_a_changed_plan_open_the_sentence(study):
    plan(study, TREE_AND_TABLE, **PREDICTING, conditions=CONDITIONS, quota=11)
    assert Standing.of(study) == Standing()
    for _ in range(10):
        finish(study, join(study)[0])
    interim = opening(study, simulated=False)
    assert interim[0].startswith("Interim: accuracy") and "still open, with 10 of 11 finished" in interim[1]
    last = join(study)[0]
    study.set_status("closed")
    assert Standing.of(study).recruitment == "Some people are still answering"
    finish(study, last)
    assert opening(study, simulated=False)[0].startswith("Accuracy predicting the agent was")
    plan(study, {"a": "table", "b": "tree"})
    changed = opening(study, simulated=False)
    assert changed[0].startswith("By a plan that was changed after people had joined: accuracy")
    assert "after 11 people had joined" in changed[1]


@pytest.mark.parametrize("pretest, measure", [(False, "accuracy"), (True, "gain")])
def test_without_a_plan_the_design_chooses_the_question(study, pretest, measure):
    edit(study, **PREDICTING | {"trials": 2, "pretest": pretest}, conditions=CONDITIONS)
    assert outcomes_of(study)[0] == ("prediction", measure)
