import json
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from benchmarks import error_rates
from benchmarks.error_rates import Cell, is_treated, layout
from silver_core.study.models import crossed
from silver_core.study.models.crossed import MIXED_MODEL, QUASI_F, REDUCED_MODEL, Crossed, EffectEstimate
from silver_core.study.models.planted import Spread, design_of, deviations, draw_correct

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R with lme4 is not installed (Debian: r-cran-lme4)")
BETWEEN = Cell("between", 30, 16, 16, 1.0, (0.6, 0.8))
WITHIN = Cell("within", 30, 24, 12, 1.0, (0.6, 0.8))
GAIN = Cell("between, gain", 15, 20, 10, 1.0, (0.6, 0.8))

LME4 = """
suppressMessages(library(lme4))
precise <- glmerControl(tolPwrss = 1e-12)
jobs <- read.csv("jobs.csv")
for (i in seq_len(nrow(jobs))) {
  data <- read.csv(jobs$file[i])
  data$cell <- factor(data$cell)
  formula <- as.formula(jobs$formula[i])
  fit <- if (jobs$measure[i] == "time") lmer(formula, data) else glmer(formula, data, binomial, control = precise)
  sds <- as.data.frame(VarCorr(fit))
  se <- sqrt(diag(as.matrix(suppressWarnings(vcov(fit, use.hessian = FALSE)))))
  cat(sprintf('{"beta": [%s], "se": [%s], "sds": {%s}}\\n', toString(fixef(fit)), toString(se),
              toString(sprintf('"%s": %f', sds$grp, sds$sdcor))))
}
"""


def answered(cell, item_sd=1.0):
    rng = np.random.default_rng(0)
    trials = layout(cell)
    design = design_of(trials)
    spread = Spread(person_sd=1.0, item_sd=item_sd)
    logits = spread.logits(np.where(is_treated(design.cells), cell.truth[1], cell.truth[0]))
    log_ms = 9 + 0.2 * is_treated(trials) + 0.3 * deviations(design, spread, rng) + rng.normal(0, 0.4, len(trials))
    return trials.assign(correct=draw_correct(design, logits, spread, rng), rt_ms=np.exp(log_ms))


def difference(analysis):
    return np.where(analysis.cells.explanation == 1, 1.0, -1.0)


@needs_r
def test_the_estimates_are_lme4s(tmp_path):
    jobs = ["file,measure,formula"]
    models = []
    for index, cell in enumerate((BETWEEN, WITHIN, GAIN)):
        trials = answered(cell)
        for measure in ("accuracy", "time"):
            analysis = Crossed(trials, measure)
            models.append(analysis.model)
            jobs.append(f"{index}.csv,{measure},{analysis.model.formula}")
        table = trials.assign(cell=analysis.cell, shown=crossed.shown(trials), log_seconds=np.log(trials.rt_ms / 1000))
        table.to_csv(tmp_path / f"{index}.csv")
    (tmp_path / "jobs.csv").write_text("\n".join(jobs) + "\n")
    (tmp_path / "fit.R").write_text(LME4)
    printed = subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert list(models[2].sds) == ["participant", "participant:shown", "stimulus", "stimulus:shown"]
    for model, line in zip(models, printed.splitlines(), strict=True):
        reference = json.loads(line)
        assert model.coefficients == pytest.approx(reference["beta"], abs=0.003)
        assert np.sqrt(np.diag(model.covariance)) == pytest.approx(reference["se"], rel=0.01)
        assert model.sds == pytest.approx({term: reference["sds"][term] for term in model.sds}, abs=0.01)


def test_the_quasi_f_is_clarks_from_an_analysis_of_variance():
    trials = answered(replace(BETWEEN, stimuli=6, trials=6), item_sd=2.0)
    y = np.log(trials.rt_ms / 1000).to_numpy().reshape(30, 2, 6)
    cells = y.mean(axis=(0, 2))
    people = 6 * ((y.mean(axis=2) - cells) ** 2).sum() / 58
    by_stimulus = y.mean(axis=0) * np.exp(cells)[:, None]
    over_stimuli = np.var(by_stimulus[0] - by_stimulus[1], ddof=1) / 6
    analysis = Crossed(trials, "time")
    assert analysis._variance_over("participant", difference(analysis)) == pytest.approx(2 * people / 180)
    assert analysis._variance_over("stimulus", difference(analysis) * np.exp(cells)) == pytest.approx(over_stimuli)
    effect = analysis.effect(difference(analysis))
    assert (effect.method, effect.note) == (QUASI_F, "fewer than 10 stimuli")
    assert effect.estimate == pytest.approx(np.exp(cells[1]) - np.exp(cells[0]))
    assert effect.se**2 > over_stimuli and 5 <= effect.df <= 63


def test_stimuli_that_differ_between_conditions_fool_the_t_test_and_not_this_one():
    rates = error_rates.measure(error_rates.CELLS[4], has_effect=False, studies=300)
    assert rates["t_test_clear"] > 0.3 and rates["clear"] < 0.08


def test_a_planted_accuracy_is_the_average_over_people_and_stimuli():
    trials = answered(Cell("between", 2000, 2000, 20, 1.0, (0.6, 0.9)))
    assert trials.groupby("explanation").correct.mean().tolist() == pytest.approx([0.6, 0.9], abs=0.025)
    analysis = Crossed(trials, "accuracy")
    assert analysis.effect(difference(analysis)).note == "too many random effects to fit within a minute"


def test_the_model_gives_points_of_accuracy_and_seconds():
    trials = answered(BETWEEN)
    raw = trials.assign(log_seconds=np.log(trials.rt_ms / 1000)).groupby("explanation")
    for measure, means in (("accuracy", raw.correct.mean()), ("time", np.exp(raw.log_seconds.mean()))):
        analysis = Crossed(trials, measure)
        effect = analysis.effect(difference(analysis))
        assert (effect.method, effect.df) == (MIXED_MODEL, pytest.approx(15))
        assert effect.estimate == pytest.approx(means[1] - means[0], abs=0.02)
        low, high = analysis.interval(np.array([0, 1.0]))
        assert low < means[1] < high


def test_a_singular_or_failed_fit_says_so(monkeypatch):
    trials = answered(BETWEEN)
    alike = trials.assign(correct=(trials.participant // 30 + trials.participant + trials.stimulus) % 4 > 0)
    analysis = Crossed(alike, "accuracy")
    effect = analysis.effect(difference(analysis))
    assert effect.method == REDUCED_MODEL and effect.note.startswith("singular fit, so without participant")

    def panic(*arguments, **options):
        raise ValueError("range start index 40 out of range for slice of length 0")

    monkeypatch.setattr(crossed.glmm, "fit", panic)
    analysis = Crossed(trials, "accuracy")
    effect = analysis.effect(difference(analysis))
    assert (effect.method, effect.note) == (QUASI_F, "the model did not converge") and effect.low < 0.2 < effect.high


def test_when_everyone_is_right_the_intervals_stay_open():
    analysis = Crossed(answered(BETWEEN).assign(correct=1), "accuracy")
    effect = analysis.effect(difference(analysis))
    assert (effect.method, effect.p) == (QUASI_F, 1) and effect.low < 0 < effect.high
    low, high = analysis.interval(np.array([1.0, 0]))
    assert 0.8 < low < 0.99 and high == pytest.approx(1)


def test_equivalence_is_two_one_sided_tests():
    effect = EffectEstimate(0.02, 0.02, 20, MIXED_MODEL)
    assert effect.p_equivalence(0.05) == pytest.approx(max(stats.t.sf(3.5, 20), stats.t.cdf(-1.5, 20)))
    assert effect.p_equivalence(effect.estimate + effect.margin(0.9)) == pytest.approx(0.05)
