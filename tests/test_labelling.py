"""Playing with fewer questions to the agent gives the same episodes and the same labels, and budgets are kept."""

import shutil
from dataclasses import fields, replace

import numpy as np
import pytest

from silver_core.account.account import Account
from silver_core.account.concept_tree import fit_tree
from silver_core.account.records import explained
from silver_core.account.summary import summary
from silver_core.agents.agent import Agent
from silver_core.agents.detours import play_detours
from silver_core.agents.play import EpisodeRequest, play_requests
from silver_core.agents.requests import DECISIONS, EVERY_STEP, NO_STEP, Labelling
from silver_core.agents.tally import steps_so_far
from silver_core.agents.under_way import MOST_FORKS
from silver_core.concepts import States, concepts_for
from silver_core.distillation.fidelity import policy_result
from silver_core.distillation.steps import Steps
from silver_core.figures.performance import across_runs, by_policy
from silver_core.figures.tables import readable_results, runs_table
from silver_core.files.workspace import PRETRAINED
from silver_core.runs.findings import performance
from silver_core.runs.run import Run
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.cards import AgentCard
from silver_core.schema.detours import DetourPlan
from silver_core.schema.progress import no_progress
from silver_core.schema.settings import PlayProtocol, run_settings
from silver_core.surrogates import ConceptTree
from silver_core.surrogates.concept_tree import ASK_THE_AGENT

STEPS = 200


@pytest.fixture(scope="module")
def agent():
    return Agent.load(PRETRAINED / "mspacman-dqn")


def leaf(agent, *choices):
    return ConceptTree.of(choices, concepts_for(agent.card.env), agent.card.env)


def counted(agent, *requests):
    before = steps_so_far()
    played = play_requests(agent, [request._replace(most_steps=STEPS) for request in requests], PlayProtocol())
    return Rollouts.join(played), steps_so_far().since(before)


@pytest.mark.parametrize("sampling", [None, "logits"])
def test_a_tree_that_plays_alone_gets_the_labels_that_an_onlooking_agent_gives(agent, sampling):
    agent = agent.with_card(sampling=sampling)
    moves = [move.name for move in concepts_for(agent.card.env).moves]
    tree = leaf(agent, *moves)
    # One of its moves is always possible, so this one plays alike, but has the agent look on at every step.
    watched, _ = counted(agent, EpisodeRequest(leaf(agent, *moves, ASK_THE_AGENT), 3, labelling=NO_STEP))
    decisions = tree.decides(States.of(watched))
    assert watched.labelled.all() and 0 < decisions.sum() < STEPS / 2

    for labelling, fewest, most in [(EVERY_STEP, STEPS, STEPS), (DECISIONS, 1, STEPS), (Labelling(0.25), 30, 70)]:
        played, steps = counted(agent, EpisodeRequest(tree, 3, labelling=labelling))
        rows = played.labelled
        assert (played.executed == watched.executed).all() and fewest <= rows.sum() <= most
        assert labelling != DECISIONS or (rows == decisions).all()
        assert steps.played == STEPS and steps.answered <= rows.sum() + 3  # a short batch is filled up
        np.testing.assert_allclose(played.outputs[rows], watched.outputs[rows], atol=1e-3)
        assert (played.actions[rows] == watched.actions[rows]).all() and np.isnan(played.outputs[~rows]).all()
        evaluation = Evaluation.of(played)
        assert evaluation.labelled == rows.sum()
        assert evaluation.agreed == (watched.actions == watched.executed)[rows].sum()


def test_the_agent_is_not_asked_again_on_the_way_to_a_detour(pacman):
    agent, stored = Agent.load(pacman.folder / "agent"), pacman.off_route.episodes.first(1)
    plan, usual = DetourPlan(detours=pacman.off_route.plan.detours[:1]), pacman.held_out.first(1)
    start = plan.detours[0].start
    wrong = usual.fingerprints.copy()
    wrong[10] += 1  # from where a stored episode differs, its answers are of no use
    for known, spared in [(usual, start), (replace(usual, fingerprints=wrong), 10)]:
        before = steps_so_far()
        played = play_detours(agent, usual.seeds, plan, PlayProtocol(), lambda share: None, known)
        assert start > 10 and steps_so_far().since(before) == (len(stored), len(stored) - spared)
        for part in fields(Rollouts):
            np.testing.assert_allclose(getattr(played, part.name), getattr(stored, part.name), atol=1e-3)


@pytest.mark.parametrize(
    "name, given, counts",
    [
        ("mspacman-dqn", {}, (16, 16, 4)),
        ("roadrunner-dqn", {}, (12, 12, 4)),
        ("pong-dqn", {}, (4, 6, 4)),
        ("pong-dqn", {"episodes": 30, "collect": {"games": 9}}, (9, 30, 4)),
        ("pong-dqn", {"preset": "quick"}, (16, 16, 8)),
        ("toycar-ppo", {}, (16, 16, 8)),
    ],
)
def test_a_budget_of_steps_buys_fewer_long_episodes(name, given, counts):
    card = AgentCard.load(PRETRAINED / name / "card.json")
    settings = card.settled(run_settings({"preset": "lean"}, given))
    assert (settings.collect.games, settings.episodes, settings.refine.games) == counts
    assert card.settled(settings) == card.settled(run_settings(settings.model_dump())) == settings
    assert card.settled(run_settings(settings.model_dump(), {"episodes": 40})).episodes == 40
    assert card.changed(score=None).settled(run_settings({"preset": "lean"})).episodes == 16


def test_a_lean_run_forks_its_detours_and_plays_what_a_quick_one_does(pacman):
    agent, settings = Agent.load(pacman.folder / "agent"), pacman.record.settings
    settings = settings.changed(budget={"collect": 10**6}, collect={"games": 1, "states": 1})
    steps, before = Steps(agent, settings, no_progress), steps_so_far()
    first = steps.first_episodes()
    assert steps.plays_side_by_side
    for played, stored in zip(
        first, (pacman.rollouts.first(1), pacman.held_out, pacman.off_route.episodes), strict=True
    ):
        for part in fields(Rollouts):
            np.testing.assert_allclose(getattr(played, part.name), getattr(stored, part.name), atol=1e-3)
    shared = sum(detour.start for detour in pacman.off_route.plan.detours)
    repeated = steps_so_far().since(before).played - (sum(map(len, first)) - shared)
    assert 0 <= repeated <= 2 * len(first.held_out) / MOST_FORKS and repeated < shared / 2


def test_on_a_budget_a_tree_on_pictures_plays_only_to_be_judged(explained_pacman, tmp_path):
    run = Run(shutil.copytree(explained_pacman.folder, tmp_path / "run"))
    settings = run.record.settings.changed(budget={"refine": 1, "simple": 1})
    steps = Steps(Agent.load(run.folder / "agent"), settings, no_progress)
    for first, episodes in ((False, 4), (True, 2)):
        before = steps_so_far()
        fitted = fit_tree(run, steps, first=first)
        assert len(fitted.played.seeds) == episodes
        assert steps_so_far().since(before).played == fitted.played.lengths.sum()
    fitted.store(run)
    said = summary(Account(run, explained(run)))[-1]
    assert said.endswith(f"scores {fitted.played.returns.mean():,.0f} in the first 2 episodes.")


def test_a_model_that_plays_fewer_seeds_is_set_against_the_agent_on_those(cartpole):
    settings = cartpole.record.settings.changed(episodes=10, budget={"simple": 1})
    steps = Steps(Agent.load(cartpole.folder / "agent"), settings, no_progress)
    held_out = steps.held_out()
    held_out = replace(held_out, rewards=held_out.rewards * held_out.episode_of_row)  # or all would score alike
    tree = cartpole.surrogate("tree")
    (played,) = steps.evaluate([(tree, steps.simple_seeds(held_out))], "")
    result = policy_result(cartpole.card.env, played, held_out, tree)
    assert played.seeds.tolist() == held_out.seeds[:4].tolist() and result.figures()["return_episodes"] == 4
    agent = policy_result(cartpole.card.env, Evaluation.of(held_out), held_out)
    assert f"the agent's {held_out.returns[:4].mean():,.0f} in the first 4 episodes" in performance("it", result, agent)

    run = replace(cartpole)
    vars(run)["record"] = cartpole.record.changed(
        surrogates=cartpole.record.surrogates | {"tree": result}, settings=settings
    )
    assert readable_results(run).set_index("Policy")["Episodes played"][["tree", "linear"]].tolist() == ["4", "10"]
    assert runs_table([run]).set_index("policy").return_episodes[["tree", "linear"]].tolist() == [4, 10]
    assert {"tree (4 episodes)", "linear"} < set(by_policy(run, "returns").data[0].y)
    assert sum("(4 episodes)" in row for row in across_runs([run], "returns").layout.yaxis.ticktext) == 1


@pytest.mark.parametrize("reward, rounds", [(0, 1), (1000, 2)])
def test_rounds_keep_to_their_budget_and_end_once_a_tree_plays_as_well_as_the_agent(pacman, reward, rounds):
    """The agent's reward lies either within the steps that a round plays, or beyond them."""
    settings = pacman.record.settings.changed(budget={"refine": 40}, refine={"rounds": 2, "games": 2, "leaves": 2})
    collected = pacman.rollouts.first(1)
    rewards = np.zeros(len(collected), np.float32)
    rewards[[19, 20]] = reward, 1000
    steps, before = Steps(Agent.load(pacman.folder / "agent"), settings, no_progress), steps_so_far()
    steps.refine_tree(replace(collected, rewards=rewards), replace(pacman.boundary, rows=pacman.boundary.rows % 100))
    assert steps_so_far().since(before).played == 40 * rounds
