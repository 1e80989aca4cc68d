import io
import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

import silver_core
from silver_core import SilverError
from silver_core.agents.pictures import saliency
from silver_core.concepts.games import GAMES
from silver_core.figures import exports, shapley, tables
from silver_core.pipeline.feature_cards import feature_cards
from silver_core.report.pages import report
from silver_core.runs import findings
from silver_core.runs.feature_names import name_features
from silver_core.runs.records import METHOD, RANDOM
from silver_core.runs.run import Run
from silver_core.runs.shapley_view import over_features
from silver_core.schema.cards import Estimate
from silver_core.study.building.create import create_study
from tests.support import SMALL


def stages_computed(agent, name, **settings):
    stages = set()
    run = silver_core.make_run(
        agent, name, progress=lambda stage, share: stages.add(stage.split()[0]), **SMALL | settings
    )
    return run, stages - {"Measuring"}  # every run measures its own noise floor


def test_the_figures_are_what_the_stored_games_give(pacman):
    games = pacman.held_out
    assert not set(games.seeds) & set(pacman.rollouts.seeds) and pacman.record.boundary_points == 36
    assert pacman.record.agent.returns.mean == pytest.approx(games.rewards.sum() / 4)
    assert games.lives_played.tolist() == [3] * 4
    assert pacman.record.agent.clipped_per_life.mean == pytest.approx((games.rewards > 0).sum() / 12)
    for name in ("tree", "linear", "logistic", "refined-tree"):
        agreement = pacman.surrogate(name).predict(games.features) == games.outputs.argmax(axis=1)
        assert pacman.results[name].fidelity.mean == pytest.approx(agreement.mean())
        assert (pacman.evaluation(name).seeds == games.seeds).all()
    collected = set(pacman.rollouts.fingerprints)
    assert findings.novelty(pacman).startswith(f"{np.mean([state in collected for state in games.fingerprints]):.0%}")
    assert pacman.results["refined-tree"].fidelity.mean > pacman.results["tree"].fidelity.mean


def test_the_same_seed_gives_the_same_run_and_another_does_not(workspace, cartpole):
    assert silver_core.make_run("cartpole-ppo", "cartpole", **SMALL).summary() == cartpole.summary()
    assert (
        silver_core.make_run("cartpole-ppo", "other", seed=1, **SMALL).summary()["surrogates"]
        != cartpole.summary()["surrogates"]
    )


def test_a_late_setting_reuses_earlier_stages_unless_they_are_damaged(stocked):
    assert stages_computed("cartpole-ppo", "smaller", leaves=3)[1] == {"Refining", "Evaluating"}
    assert stages_computed("cartpole-ppo", "from-the-curve", leaves=2)[1] == set()
    for path in stocked.root.glob("runs/*/stages/shapley-*"):
        path.write_bytes(b"damaged")
    assert stages_computed("cartpole-ppo", "again")[1] == {"Computing"}
    with pytest.raises(SilverError, match="damaged"):
        silver_core.load_run("cartpole")


def test_the_original_method_with_probabilities_and_baseline_returns(stocked):
    options = {
        "boundary": {"labels": "geometric"},
        "shapley": {"target": "probability", "action": "left"},
        "baseline_games": 1,
    }
    run, _ = stages_computed("cartpole-ppo", "original", **options)
    assert set(run.surrogates) == {"tree", "linear", "logistic", "pairwise", "refined-tree"}
    assert 0 < run.attributions.outputs.min() < run.attributions.outputs.max() < 1
    assert "Its return is" in findings.verdicts(run)[0]


def test_a_callable_policy_is_distilled_back_into_its_rule(workspace):
    agent = silver_core.wrap_policy(lambda state: int(state[2] + state[3] > 0), "CartPole-v1")
    run = silver_core.make_run(agent, "rule", leaves=2, **SMALL)
    assert "pole angle + pole angular velocity" in run.surrogate("refined-tree").rules()[0]
    assert run.results["refined-tree"].fidelity.mean > 0.97


def test_a_constant_policy_warns_and_cannot_be_studied(workspace):
    run = silver_core.make_run(silver_core.wrap_policy(lambda state: 1, "CartPole-v1"), "stuck", **SMALL)
    assert "same label" in run.record.warnings[0] and run.results["tree"].size == 1
    assert "not clearly different from" in findings.verdicts(run)[0]
    assert "Always RIGHT" in " ".join(run.surrogate("tree").rules())
    assert "stuck" in report(run)
    with pytest.raises(SilverError, match="single action"):
        create_study(workspace, run, "pointless")
    assert workspace.names("study") == []


def test_a_verdict_follows_the_interval_of_the_difference(cartpole):
    results = {(result.source, result.model): result.fidelity.mean for result in cartpole.record.comparison.results}
    contrast = next(c for c in cartpole.record.comparison.contrasts if (c.model, c.baseline) == ("tree", RANDOM))
    assert contrast.fidelity.mean == pytest.approx(results[METHOD, "tree"] - results[RANDOM, "tree"])
    intervals = [Estimate(mean=low + 0.1, low=low, high=low + 0.2) for low in (-0.3, -0.05, 0.1)]
    assert [findings._relation(interval) for interval in intervals] == [
        "worse than",
        "not clearly different from",
        "better than",
    ]


def test_feature_cards_and_the_tree_over_game_variables(pacman):
    cards = pacman.feature_cards.cards
    assert len(cards) == 16 and all(max(card.lowest) < min(card.highest) for card in cards)
    assert all(card.score > card.baseline for card in cards if card.tracks)
    assert "tracks none" in findings.meaning("F", cards[0].changed(tracks=False))
    assert pacman.image_archive("features").picture("0-lowest-0-saliency").startswith(b"\x89PNG")
    assert re.search("player|ghost|dots", pacman.surrogate("variable-tree").rules()[0])


def test_a_game_without_concepts_still_gets_frames_and_saliency(stocked, monkeypatch):
    monkeypatch.delitem(GAMES, "ms_pacman")
    monkeypatch.setattr("silver_core.pipeline.feature_cards.EXAMPLES", 1)
    run = Run(stocked.find("run", "pacman"))
    assert all(card.variable is None and not card.tracks for card in feature_cards(run).cards)
    assert run.image_archive("features").picture("15-highest-0-saliency") and not run.image_archive("features").picture(
        "15-highest-1"
    )


def test_saliency_points_at_the_pixels_that_a_feature_reads():
    frames = np.random.default_rng(0).integers(100, size=(4, 84, 84), dtype=np.uint8)
    frames[3, 21, 63] = 255
    (heat,) = saliency(lambda batch: batch[:, 3, 21, 63:64].astype(float), frames)
    assert np.unravel_index(heat.argmax(), heat.shape) == (3, 10)


def test_shapley_values_export_to_shap_and_csv(cartpole):
    table = pd.read_csv(io.BytesIO(exports.exported(cartpole, "shapley", "csv")))
    explanation = cartpole.explanation()
    np.testing.assert_allclose(table["shapley: pole angle"], explanation[:, "pole angle"].values, atol=1e-6)
    np.testing.assert_allclose(table["value: pole angle"], explanation[:, "pole angle"].data, atol=1e-6)


def test_names_that_users_type_stay_text_everywhere(cartpole, tmp_path):
    run = Run(shutil.copytree(cartpole.folder, tmp_path / "run"))
    names = ["<img src=x onerror=alert(1)>", '=cmd|"\\N"&lt;', "\\input{x}$%_", "</script><b>"]
    name_features(run, names)
    drawn = " ".join(ElementTree.fromstring(exports.exported(run, "tree", "svg")).itertext()).replace("\n", "")
    tested = [names[quantity.feature] for quantity in run.surrogate("tree").quantities()]
    assert len(tested) > 2 and all(word in drawn for name in tested for word in name.split())
    page = report(run)
    assert names[0] not in page and names[3] not in page and page.count("<svg width") == 2
    assert not re.search(r'<(script|link|img)[^>]* (src|href)="http', page)
    assert "&lt;img" in " ".join(shapley.beeswarm(over_features(run)).layout.yaxis.ticktext)
    tables.write_table(tables.boundary_table(run), tmp_path / "table")
    assert r"\textbackslash{}input\{x\}\$\%\_" in (tmp_path / "table.tex").read_text()
    assert f"'{names[1]}" in pd.read_csv(tmp_path / "table.csv").columns
    with pytest.raises(SilverError, match="same name"):
        name_features(run, ["a", "a", "", ""])


@pytest.mark.parametrize("ending, start", [("pdf", b"%PDF"), ("png", b"\x89PNG"), ("dot", b"digraph"), ("json", b"{")])
def test_a_tree_downloads_in_each_format(cartpole, ending, start):
    assert exports.exported(cartpole, "refined-tree", ending).startswith(start)
