"""A run in a notebook: its steps as a data frame, and its figures and tables as files."""

from xml.etree import ElementTree

import numpy as np
import pytest

import silver_core
from silver_core import SilverError
from silver_core.figures.bars import Bar, bar_chart
from silver_core.schema.cards import Estimate
from tests.diagnosed import diagnosis, failures, repair, variant, with_diagnosis


def test_the_steps_agree_with_the_states_and_with_the_runs_own_figures(pacman, cartpole):
    for run, output in ((pacman, "Q-value: "), (cartpole, "logit: ")):
        steps, states = silver_core.run_steps(run), silver_core.run_states(run)
        assert list(states.columns) == [*run.feature_names, "action"]
        assert steps.action.equals(states.action)
        assert (steps.filter(like=output).idxmax(axis=1).str.removeprefix(output) == steps.action).all()
        assert steps.step.equals(steps.groupby("episode").cumcount())
        by_episode = silver_core.run_steps(run, "held-out").groupby("episode")
        assert by_episode.reward.sum().mean() == pytest.approx(run.record.agent.returns.mean)
        np.testing.assert_allclose(by_episode.episode_return.first(), by_episode.reward.sum())
    assert set(steps.outcome) == {"truncated"} and steps.failure.isna().all()
    lives = pacman.rollouts.lives
    lost = np.flatnonzero(silver_core.run_steps(pacman).failure[:-1] == "lost life")
    assert len(lost) and all(lives[row + 1] < lives[row] or lives[row] == 1 for row in lost)
    with pytest.raises(SilverError, match="held-out"):
        silver_core.run_steps(run, "test")


def test_every_figure_and_table_displays_and_saves(explained_cartpole, cartpole, tmp_path):
    found = diagnosis(failures(5, concept="pole angle"), [variant(-900, 0, "It costs $5 & <more>.")], [repair(600)])
    account = silver_core.run_account(with_diagnosis(explained_cartpole, tmp_path / "run", found))
    assert account.headline in account._repr_html_() and "<more>" not in account._repr_html_()
    wanted = {"map", "tree", "ablations", "fidelity", "failure map", "failure group 1", "variants", "repair"}
    assert wanted | {f"finding: {finding['kind']}" for finding in account.findings} <= set(account.names)
    for name in (name for name in account if not name.startswith("rule ") or name == "rule 1"):
        assert any(tag in account[name]._repr_html_() for tag in ("<img", "<svg", "<video", "<table"))
        account[name].save(tmp_path / "one.pdf")
        account[name].save(tmp_path / "one.SVG")
        assert (tmp_path / "one.pdf").read_bytes().startswith(b"%PDF")
        assert ElementTree.parse(tmp_path / "one.SVG").getroot().tag.endswith("svg")
    assert account["failures"].frame.step.tolist() == [failure.step for failure in found.failures.failures]
    with pytest.raises(SilverError, match=r"\.pdf or \.svg"):
        account["map"].save(tmp_path / "map.docx")
    with pytest.raises(SilverError, match="failure map"):
        account["failure mop"]
    with pytest.raises(SilverError, match="Explain or diagnose"):
        silver_core.run_account(cartpole)


def test_bars_start_at_zero_and_are_to_scale():
    bars = [Bar("loss", Estimate(mean=-30), "−30", True), Bar("gain", Estimate(mean=10, low=0, high=20), "+10", True)]
    _, _, loss, _, gain = (part.attrib for part in ElementTree.fromstring(bar_chart("", bars)) if "rect" in part.tag)
    assert float(loss["x"]) + float(loss["width"]) == pytest.approx(float(gain["x"]))
    assert float(loss["width"]) == pytest.approx(3 * float(gain["width"]))
