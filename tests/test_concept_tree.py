"""The concept tree: fitted to planted rules, made for a run, exported, drawn and edited in the app."""

import json
import re
import shutil
import subprocess
import sys

import numpy as np
import pytest
from playwright.sync_api import expect
from pydantic import ValidationError

from silver_core.account.concept_tree import fit_tree
from silver_core.account.records import CONCEPT_DETOURS, CONCEPT_EPISODES
from silver_core.agents.agent import Agent
from silver_core.agents.play import play
from silver_core.agents.policies import one_hot
from silver_core.agents.requests import NO_STEP
from silver_core.agents.tally import steps_so_far
from silver_core.concepts import States, concepts_for
from silver_core.concepts.words import joined
from silver_core.distill.concept_tree import LabelledDecisions, fit_concept_tree
from silver_core.figures.trees import PANE, fitting_svg
from silver_core.files.workspace import Workspace
from silver_core.pipeline.resuming import resume
from silver_core.runs.run import Run
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import AgentCard, EnvSpec
from silver_core.schema.env_setup import EnvSetup
from silver_core.schema.progress import no_progress
from silver_core.surrogates import ConceptTree
from silver_core.surrogates.rules import parse_rules, rule_text
from tests.commands import silver
from tests.researcher import choose, follow, idle, open_page, select, signed_in
from tests.support import Server

PLANTED = """
if row <= 7 and she is heading sideways: up, else left
else if dots eaten > 40: toward the nearest dot
else: down, else right
"""


@pytest.fixture(scope="module")
def run(made, explained_pacman, tmp_path_factory):
    home = Workspace(tmp_path_factory.mktemp("concepts") / "home")
    run = Run(shutil.copytree(made.find("run", "pacman"), home.place("run", "pacman")))
    for episodes in map(explained_pacman.extra, (CONCEPT_EPISODES, CONCEPT_DETOURS)):
        if episodes.exists():
            shutil.copy(episodes, run.extra(episodes.name))  # it would play the same
    fit_tree(run, resume(run, no_progress).with_leaves(16)).store(run)
    return run


@pytest.fixture
def home(run):
    return Workspace(run.folder.parents[1])


def test_planted_rules_are_found_again_and_nothing_else_is_asked(pacman):
    env = pacman.card.env
    concepts, planted = concepts_for(env), parse_rules(PLANTED, env)
    states, fresh = States.of(pacman.rollouts), States.of(pacman.held_out)
    decisions = LabelledDecisions.of(concepts, states, one_hot(planted.act(states), 9))
    found = ConceptTree.of(fit_concept_tree(concepts, decisions, 16, np.random.default_rng(0)), concepts, env)
    fresh = fresh[concepts.decisions(fresh)]
    assert found.size <= 8 and np.mean(found.act(fresh) == planted.act(fresh)) > 0.9
    assert not any("ghost" in found.name_of(quantity) for quantity in found.quantities())


def test_with_action_masks_a_leaf_ranks_the_allowed_actions():
    names = ("speed", "A is allowed", "B is allowed", "C is allowed")
    env = EnvSpec(id="Toy-v0", observation_names=names, action_names=("A", "B", "C"), setup=EnvSetup(masks=True))
    rng = np.random.default_rng(0)
    allowed = (1 - np.eye(4, 3))[rng.integers(4, size=600)]
    states = States(observations=np.column_stack([rng.normal(size=600), allowed]))
    concepts = concepts_for(env)
    root = fit_concept_tree(concepts, LabelledDecisions.of(concepts, states, allowed * [1, 2, 3]), 8, rng)
    assert ConceptTree.of(root, concepts, env).rules() == ["Always take C, or else B."]


@pytest.mark.parametrize(("gap", "rule"), [(1, "Always take A."), (0.01, "Always take B.")])
def test_decisions_at_which_the_agent_hardly_cares_weigh_less(gap, rule):
    """Nothing tells the states apart. It prefers A in 60 of them by `gap`, and B in 40 by 1."""
    env = EnvSpec(id="Toy-v0", observation_names=("speed",), action_names=("A", "B"))
    concepts, outputs = concepts_for(env), np.repeat([[gap, 0], [0, 1]], [60, 40], axis=0)
    decisions = LabelledDecisions.of(concepts, States(observations=np.zeros((100, 1))), outputs)
    root = fit_concept_tree(concepts, decisions, 2, np.random.default_rng(0))
    assert ConceptTree.of(root, concepts, env).rules() == [rule]


def test_it_learns_from_other_detours_than_those_that_judge_it(run):
    further, detours = (Rollouts.load(run.extra(name)) for name in (CONCEPT_EPISODES, CONCEPT_DETOURS))
    assert set(detours.seeds).isdisjoint([*run.held_out.seeds, *run.rollouts.seeds, *further.seeds])
    judging = [bytes(detour.actions) for detour in run.off_route.plan.detours]
    assert not any(actions in bytes(detours.executed.tolist()) for actions in judging)
    for rows in map(detours.rows, range(len(detours.lengths))):
        assert 5 < np.ptp(np.flatnonzero(detours.executed[rows] != detours.actions[rows])) < 15
    fitted = [run.rollouts, *(part.first(len(part.lengths) * 3 // 4) for part in (further, detours))]
    decisions = concepts_for(run.card.env).decisions(States.of(Rollouts.join(fitted)))
    assert run.concept_fit.fitted_decisions == decisions.sum()


def test_its_rules_are_sentences_without_what_they_imply(pacman):
    text = "if row > 8 and not she is heading up and she is heading left and dots eaten <= 1: left, else back\nelse: up"
    assert (
        "If she is below the pen and heading left, and she has eaten at most 1 dot: go left, or else back."
        in parse_rules(text, pacman.card.env).rules()
    )


def test_a_denial_never_stands_before_a_statement_that_it_could_be_read_into(pacman):
    tree = parse_rules("if there is no dot above her and there is a dot below her: down\nelse: up", pacman.card.env)
    assert "If there is a dot below her and no dot above her: go down." in tree.rules()


def test_what_is_denied_of_one_subject_is_denied_of_each_part():
    assert joined(["no truck is coming", "no truck is in the top lanes"]) == "no truck is coming or in the top lanes"


def test_two_statements_about_a_ghost_are_not_made_one_about_the_same_ghost():
    assert joined(["a ghost is in the pen", "a ghost is blue"]) == "a ghost is in the pen, and a ghost is blue"


def test_a_runs_figures_are_those_of_its_held_out_junctions(run):
    tree, result, fit = run.surrogate("concept-tree"), run.results["concept-tree"], run.concept_fit
    concepts, states = concepts_for(run.card.env), States.of(run.held_out)
    at = concepts.decisions(states)
    own = concepts.moves_made(states, run.held_out.actions)[at]
    assert result.decision_fidelity.mean == pytest.approx(np.mean(tree.predict_moves(tree.read(states))[at] == own))
    assert fit.habits["keep going"].mean == pytest.approx(np.mean(concepts.habits(states)["keep going"][at] == own))
    assert tree.size <= 16 and fit.decisions == at.sum()
    assert min(result.decision_fidelity.mean, fit.ceiling.mean) > max(habit.mean for habit in fit.habits.values())


def test_it_plays_the_same_game_without_the_network(run):
    played = run.evaluation("concept-tree")
    agent, before = Agent.load(run.folder / "agent"), steps_so_far()
    alone = play(
        agent, played.seeds[:1], run.record.settings.protocol, run.surrogate("concept-tree"), labelling=NO_STEP
    )
    assert steps_so_far().since(before) == (len(alone), 0) and not alone.labelled.any()
    assert alone.executed.tolist() == played.actions_of(0).tolist() and alone.returns[0] == played.returns[0]


def test_its_exported_python_plays_without_silver_lab(run, tmp_path):
    tree, states = run.surrogate("concept-tree"), States.of(run.held_out, slice(0, 600, 5))
    (tmp_path / "policy.py").write_text(tree.to_python(), encoding="utf-8")
    np.save(tmp_path / "ram.npy", states.ram)
    script = (
        "import sys; sys.modules.update(silver_core=None, torch=None); import numpy, policy;"
        "print([[policy.act(policy.read(ram)) for ram in numpy.load('ram.npy')], policy.play()])"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    actions, score = json.loads(done.stdout)
    assert actions == tree.act(states).tolist() and score > 300


def test_exported_rules_import_as_an_agent_that_plays_the_same_games(run, home, tmp_path):
    rules = tmp_path / "tree.rules"
    assert silver(home, "export", "pacman", "concept-tree", "--out", rules).returncode == 0
    done = silver(home, "import", rules, "--env", "MsPacman", "--name", "copy", "--episodes", 1)
    assert done.returncode == 0, done.stderr
    assert AgentCard.named(home, "copy").score.returns.mean == run.evaluation("concept-tree").returns[0]
    assert silver(home, "rules", "copy").stdout == rule_text(run.surrogate("concept-tree"))


@pytest.mark.parametrize(
    "change",
    [{"choices": {0: ["sideways"]}}, {"choices": {}}, {"columns": []}, {"moves": []}],
)
def test_a_stored_tree_that_names_what_it_lacks_is_refused(pacman, change):
    with pytest.raises(ValidationError):
        ConceptTree.model_validate(parse_rules("up", pacman.card.env).model_dump() | change)


def test_sixteen_leaves_fit_a_laptops_page_in_letters_of_12_pixels(run):
    for tree in run.trees.values():
        if tree.size <= 16:
            svg = fitting_svg(tree, start=True)
            width, height = map(float, re.findall(r'"(\d+)pt"', svg)[:2])
            assert 14 * min(PANE[0] / width, PANE[1] / height) >= 12
            assert svg.count('class="node') == len(tree.nodes) and svg.count('class="edge') == len(tree.nodes) - 1


def test_a_researcher_edits_the_tree_mends_a_mistake_and_makes_an_agent(run, home, browser):
    with Server(home) as server, signed_in(server, browser) as page:
        open_page(page, "Run")
        choose(page, "Surrogates")
        select(page, "Surrogate", "Concept tree", exact=False)
        follow(page, "Edit and play", "Agents")
        fitted = run.results["concept-tree"].reported_fidelity.words("junctions")
        expect(page.get_by_text(f"at {fitted}. The fitted tree does at {fitted}.")).to_be_visible()

        rules = page.get_by_label("Rules", exact=True)
        rules.fill("# <b>mine</b>\nif a gost is blue: back\nelse: toward the nearest ghost")
        page.get_by_role("button", name="Make an agent").click()
        expect(page.get_by_text(re.compile("line 2: .* The nearest is “a ghost is blue”"))).to_be_visible()
        mended = rules.input_value().replace("gost", "ghost")
        page.get_by_role("radio", name="All agents").click()
        idle(page)
        page.get_by_role("radio", name="Write rules").click()
        expect(rules).to_have_value(re.compile("gost"))

        rules.fill(mended)
        page.get_by_role("button", name="Make an agent").click()
        expect(page.get_by_role("link", name="See its card")).to_be_visible(timeout=300_000)
        follow(page, "See its card", "Agents")
        expect(page.get_by_text("Scripted: it follows written rules")).to_be_visible()
        assert AgentCard.named(home, "my-rules-1").policy == "rules"
