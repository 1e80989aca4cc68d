import shutil

import numpy as np
import pytest

import silver_core
from silver_core.runs.run import Run
from silver_core.runs.shapley_view import NoiseFloor, noise_path, over_features
from silver_core.shapley import on_manifold
from silver_core.shapley.cohort import bin_codes
from silver_core.shapley.noise import noise_share


@pytest.mark.parametrize("columns, bins", [(3, 4), (9, 4), (9, 2)])
def test_the_floor_lies_just_above_what_a_column_that_really_is_noise_gets(columns, bins):
    rng = np.random.default_rng(columns)
    states = rng.normal(size=(2000, columns))
    actions = (states[:, :2] @ rng.normal(size=(2, 4))).argmax(axis=1).astype(float)
    importance = np.abs(on_manifold(states, actions, bins=bins).values).mean(axis=0)
    codes = bin_codes(states, bins, np.ones(2000))
    floor = noise_share(codes, actions[:, None], np.zeros(2000, int), bins, 20_000, 0) * importance.sum()
    assert importance[:2].min() > floor
    assert 0.8 < floor / importance[2:].mean() < 2.5


def test_a_run_stored_without_a_floor_gets_one_and_its_plots_grey_out_what_lies_under_it(cartpole, tmp_path):
    run = Run(shutil.copytree(cartpole.folder, tmp_path / "run"))
    noise_path(run).unlink(missing_ok=True)
    assert "not been measured" in over_features(run).floor_sentence()
    for kind in ("importance", "beeswarm"):
        (band,) = silver_core.plot(run, kind).layout.shapes
        assert 0 < band.x1 == over_features(run).floor < over_features(run).importance.max()
    importance = np.sort(over_features(run).importance)
    NoiseFloor(share=importance[:2].mean() / importance.sum()).save(noise_path(run))
    bars = {bar.name: np.array(bar.x) for bar in silver_core.plot(run, "importance").data}
    np.testing.assert_allclose(bars["Like noise"], [0, 0, 0, importance[0]])
    np.testing.assert_allclose(bars["LEFT"] + bars["RIGHT"], [*importance[:0:-1], 0])


def test_shaps_own_beeswarm_draws_a_runs_values(cartpole):
    import matplotlib
    import shap

    matplotlib.use("Agg")
    axes = shap.plots.beeswarm(cartpole.explanation(), show=False)
    assert {label.get_text() for label in axes.get_yticklabels()} == set(cartpole.feature_names)


def test_features_are_ranked_for_one_action_on_the_states_where_it_was_taken(cartpole):
    found = cartpole.attributions
    pushed_right = cartpole.rollouts.outputs[found.rows].argmax(axis=1) == 1
    expected = np.abs(found.values[pushed_right]).mean(axis=0)
    np.testing.assert_allclose(over_features(cartpole).where_taken(1).importance, expected)
