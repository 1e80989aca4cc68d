"""The ablations' tests of the score: when they stop, how often they err, and what they play."""

import numpy as np
import pytest
from scipy import stats

from silver_core.account.interventions.changes import Permuted, Unchanged
from silver_core.account.interventions.replayed_states import replayed_states
from silver_core.account.score_tests import ScoreTest, ScoreTester
from silver_core.account.stopping import Look, looks
from silver_core.account.trials import Trials
from silver_core.agents.agent import Agent
from silver_core.agents.play import play
from silver_core.agents.tally import steps_so_far
from silver_core.files.workspace import PRETRAINED
from silver_core.runs.run import Run
from silver_core.schema.progress import no_progress
from silver_core.schema.settings import PlayProtocol
from tests.simulated_scores import SCORES, outcomes


@pytest.mark.parametrize("name, most", [("maze", 10), ("rallies", 21), ("rare crash", 16)])
def test_stopping_early_keeps_the_error_rates_and_most_of_the_power(name, most):
    null = outcomes(SCORES[name], 0, looks(most), 1000)
    assert null["clear"] < 0.06 and null["covers"] > 0.94 and null["played"] < 1
    rule, fixed = (outcomes(SCORES[name], 0.5, schedule, 400) for schedule in (looks(most), [most]))
    assert rule["clear"] > fixed["clear"] - 0.05 and rule["no sign"] < 0.04 and rule["covers"] > 0.93


@pytest.mark.parametrize(
    "played, schedule, confidence", [(6, [6], 0.95), (5, [5, 10], 0.99), (10, [5, 10], 0.96)], ids=str
)
def test_an_interval_is_as_wide_as_its_look_requires(played, schedule, confidence):
    altered, unaltered = np.random.default_rng(0).normal(size=(2, played))
    effect = Look(altered, unaltered, unaltered, schedule, stake=1).contrast.effect
    assert (effect.low, effect.high) == pytest.approx(
        stats.ttest_rel(altered, unaltered).confidence_interval(confidence)
    )


def test_trials_that_all_agree_leave_room_for_a_rare_failure_unless_no_move_changed():
    same = np.full(5, 500.0)
    assert Look(same, same, same, [5, 10], stake=500).contrast.effect.low == -100
    assert Look(same, same, same, [5, 10], stake=None).contrast.effect.low == 0


def test_a_settled_test_plays_no_further():
    agent, protocol = Agent.load(PRETRAINED / "cartpole-ppo"), PlayProtocol()
    held_out = play(agent, range(10), protocol)
    scrambled = Permuted(3, held_out.features[:, 3])
    expected = play(agent, range(5), protocol, alteration=scrambled)
    tester = ScoreTester(agent, protocol, Trials(held_out, held_out.offsets[:-1], None), {}, no_progress)
    before = steps_so_far()
    clear, absent = tester.settle([ScoreTest(scrambled, None, 500), ScoreTest(Unchanged(), None, None)])
    assert clear.altered.tolist() == expected.returns.tolist() and clear.contrast.direction == -1
    assert absent.altered.tolist() == held_out.returns[:5].tolist() and absent.contrast.direction == 0
    assert steps_so_far().since(before).played == len(expected) + held_out.lengths[:5].sum()


def test_long_episodes_are_tested_in_stretches_that_go_as_stored_when_nothing_is_hidden(pacman, monkeypatch):
    monkeypatch.setattr("silver_core.account.trials.ATARI_STEPS", 360)
    monkeypatch.setattr("silver_core.account.trials.STRETCH_STEPS", 60)
    run, settings = Run(pacman.folder), pacman.record.settings
    assert Trials.of(run).stretch is None
    vars(run)["record"] = run.record.changed(settings=settings.changed(budget=settings.budget.changed(evaluate=1)))
    trials, agent, held_out = Trials.of(run), Agent.load(run.folder / "agent"), run.held_out
    starts = np.sort(trials.starts)
    assert (len(trials), trials.episodes) == (6, 1) and np.diff(starts).min() >= 60
    assert starts[-1] + 60 <= held_out.lengths[0] and len(set(trials.units_of(starts))) == 6

    seen = replayed_states(run.card.env, settings.protocol, held_out, (), (), agent, trials.rows_forked)
    tester = ScoreTester(agent, settings.protocol, trials, {one.row: one.fork for one in seen}, no_progress)
    (look,) = tester.settle([ScoreTest(Unchanged(), None, None)])
    stored = [held_out.rewards[start : start + 60].sum() for start in trials.starts]
    assert look.altered.tolist() == look.unaltered.tolist() == stored and len(set(stored)) > 2
