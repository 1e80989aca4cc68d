import numpy as np
import pandas as pd
import pytest
from scipy import stats

from silver_core.figures.study import PLOTS
from silver_core.study.analysis import findings as analysis
from silver_core.study.analysis import inference
from silver_core.study.analysis.exclusions import RULES, apply_rules
from silver_core.study.analysis.export import StudyData, read_data
from silver_core.study.delivery.simulate import simulate
from silver_core.study.design.presets import preset
from tests.support import SHARED, needs_shared


@needs_shared
def test_the_published_responses():
    given = pd.read_csv(SHARED / "silver-paper" / "study-responses.csv").assign(task="inference", condition="tree")
    trials = given.assign(correct=given.choice == given.answer, rt_ms=given.seconds * 1000, options=9)
    people = given.drop_duplicates("participant")
    data = StudyData(people, trials, people.assign(item="trust", value=people.trust, scale=5), None)
    table = analysis.by_trial(data)
    assert table.accuracy.tolist() == pytest.approx([0.88, 0.92, 0.88, 0.84])
    assert table.mean_seconds.tolist() == pytest.approx([21.45, 15.98, 15.51, 15.24], abs=0.006)
    assert table.median_seconds.tolist() == pytest.approx([13.5, 13.3, 13.7, 13.45], abs=0.006)
    accuracy = analysis.accuracy(data).table.iloc[0]
    assert (accuracy.participants, accuracy["mean"], accuracy.commonest) == pytest.approx((50, 0.88, 0.75))
    assert analysis.ratings(data).table["mean"].tolist() == pytest.approx([4.46])


@pytest.mark.parametrize("n, skill", [(30, (8, 2)), (12, (2, 2)), (50, (18, 1))])
def test_the_accuracy_interval_covers_95_percent_when_people_differ(n, skill):
    rng, truth = np.random.default_rng(0), skill[0] / sum(skill)
    found = [inference.accuracy_interval(rng.binomial(4, rng.beta(*skill, n)), np.full(n, 4)) for _ in range(700)]
    assert 0.93 <= np.mean([estimate.low <= truth <= estimate.high for estimate in found]) <= 0.98


def test_the_median_interval_covers_95_percent_when_people_differ(monkeypatch):
    monkeypatch.setattr(inference, "RESAMPLES", 400)
    rng, owners = np.random.default_rng(0), np.repeat(np.arange(25), 4)
    found = [inference.median_interval(rng.lognormal(rng.normal(0, 0.5, 25)[owners], 0.3), owners) for _ in range(500)]
    assert 0.925 <= np.mean([estimate.low <= 1 <= estimate.high for estimate in found]) <= 0.975


@pytest.mark.parametrize("paired", [False, True])
def test_a_contrast_agrees_with_scipy_and_rejects_5_percent_of_true_nulls(paired):
    samples = np.random.default_rng(0).binomial(6, 0.6, (800, 2, 25)) / 6
    tests = [inference.difference(first, second, paired) for first, second in samples]
    expected = stats.ttest_rel(*samples[0]) if paired else stats.ttest_ind(*samples[0], equal_var=False)
    assert (tests[0].p, tests[0].estimate.low) == pytest.approx((expected.pvalue, expected.confidence_interval().low))
    assert 0.03 < np.mean([test.p < 0.05 for test in tests]) < 0.07
    assert 0.93 < np.mean([test.effect.low < 0 < test.effect.high for test in tests]) < 0.975


def test_wilcoxon_rejects_5_percent_of_true_nulls_on_a_five_point_scale():
    ratings = np.random.default_rng(0).binomial(4, 0.6, (800, 2, 40))
    assert 0.03 < np.mean([inference.signed_rank_p(first - second) < 0.05 for first, second in ratings]) < 0.07


def test_sample_sizes_are_those_of_cohens_tables():
    assert [inference.sample_size(effect, 0.8, 1, paired=False) for effect in (0.5, 0.8)] == [64, 26]
    assert inference.sample_size(0.5, 0.8, 1, paired=True) == 34
    assert inference.sample_size(0.5, 0.8, 5, paired=False) == 96  # at 0.01; Cohen (1992) rounds it to 95


@pytest.fixture
def simulated(study):
    study.revise(preset("controlled", study.materials, "refined-tree"))
    simulate(study, 24)
    return read_data(study, include_simulated=True)


def test_every_analysis_has_a_plot_and_a_planted_effect_survives_holm(study, simulated):
    trials = simulated.trials
    trials.loc[(trials.condition == "logistic") & (trials.task == "inference"), "rt_ms"] *= 4
    found = analysis.analyse(simulated, study.materials.fidelities)
    assert all(finding.sentences and PLOTS[topic](finding.table).data for topic, finding in found.items())
    contrasts = found["contrasts"].table
    assert len(contrasts) == study.version().definition.contrasts
    assert contrasts.p_holm.min() == pytest.approx(contrasts.p.min() * len(contrasts))
    assert contrasts.group[contrasts.p_holm < 0.05].tolist() == [
        "logistic less refined-tree, log time following the surrogate"
    ]


@pytest.mark.parametrize("people", [0, 2])
def test_too_little_data_gives_a_sentence_and_no_number(study, people):
    simulate(study, people)
    found = analysis.analyse(apply_rules(read_data(study, include_simulated=True), RULES), study.materials.fidelities)
    assert all(finding.table.empty and finding.sentences for finding in found.values())
    assert ("too few" if people else "No answers") in found["accuracy"].sentences[0]


def test_each_exclusion_rule_removes_what_it_counts(simulated):
    people, trials = simulated.participants, simulated.trials
    people["attention_failed"] = [1] + [0] * 23
    trials.loc[trials.participant == people.participant[1], "rt_ms"] = 300.0
    trials.loc[trials.index[-1], "exposures"] = 2
    assert RULES["attention"].account(simulated) == "Failed an attention check (1 of 24 participants)"
    kept = apply_rules(simulated, ["attention", "rushed", "disturbed"])
    assert set(kept.trials.participant) == set(kept.ratings.participant) == set(people.participant[2:])
    assert len(kept.trials) == trials.participant.isin(people.participant[2:]).sum() - 1
    assert len(apply_rules(simulated, []).trials) == len(trials)
