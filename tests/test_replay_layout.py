"""Replay and What if at 1280×720: the picture, a lit tree of 16 leaves and the controls are in view together."""

import shutil

import numpy as np
from playwright.sync_api import expect

from silver_core.account.account import account_of
from silver_core.agents.agent import Agent
from silver_core.concepts import States
from silver_core.distill.concept_tree import LabelledDecisions, fit_concept_tree
from silver_core.pipeline.episodes import begin_run
from silver_core.pipeline.explain import first_account
from silver_core.pipeline.replay import prepare_replay
from silver_core.runs.run import Run
from silver_core.schema.settings import run_settings
from silver_core.surrogates import ConceptTree
from tests.researcher import box, choose, idle, open_page, select, signed_in
from tests.support import Server

BRIEFLY = {"episodes": 1, "collect": {"games": 1, "states": 400}, "shapley": {"explained": 20, "reference": 200}}
SMALLEST_LETTERS, SMALLEST_PICTURE = 11, 160
"""In pixels."""
LETTERS = "texts => texts.map(text => text.getScreenCTM().a * parseFloat(text.getAttribute('font-size')))"


def with_sixteen_leaves(run):
    """Put a tree of that size in the place of the run's own."""
    concepts, episodes, env = account_of(run).concepts, run.rollouts, run.card.env
    decisions = LabelledDecisions.of(concepts, States.of(episodes), env.scores_of(episodes.outputs))
    tree = ConceptTree.of(fit_concept_tree(concepts, decisions, 16, np.random.default_rng(0)), concepts, env, "")
    run.add("concept-tree", run.additions["concept-tree"].changed(surrogate=tree), run.evaluation("concept-tree"))


def check_all_is_in_view(page, *controls):
    expect(page.locator(".zoom .leaf")).to_have_count(16)
    expect(page.locator(".zoom .leaf.lit")).to_have_count(1)
    picture, tree = page.locator("img.moment"), page.locator(".zoom svg")
    page.wait_for_function("document.querySelector('img.moment').naturalWidth > 0")
    places = [part.bounding_box() for part in (picture, tree, box(page, "Surrogate"), *controls)]
    for place in places:
        assert 0 <= place["x"] < place["x"] + place["width"] <= 1280, page.url
        assert 0 <= place["y"] < place["y"] + place["height"] <= 720, page.url
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollTop") == 0
    assert places[0]["x"] + places[0]["width"] <= places[1]["x"] and places[0]["height"] >= SMALLEST_PICTURE
    assert min(page.locator(".zoom .node text").evaluate_all(LETTERS)) >= SMALLEST_LETTERS, page.url


def test_the_picture_the_lit_tree_and_the_controls_share_the_screen(
    explained, workspace, browser, few_pictures, monkeypatch
):
    monkeypatch.setattr("silver_core.agents.environments.MAX_EPISODE_STEPS", 400)
    monkeypatch.setattr("silver_core.pipeline.replay.MOST_STEPS", 100)
    for price in ("COST_OF_A_LEAF", "COST_OF_A_GROUP"):  # or else so few episodes would give smaller trees
        monkeypatch.setattr(f"silver_core.distill.concept_tree.{price}", 0)
    for name in ("pacman", "cartpole"):
        with_sixteen_leaves(Run(shutil.copytree(explained.find("run", name), workspace.place("run", name))))
    for name in ("pong-dqn", "lunarlander-ppo"):
        run = begin_run(workspace, Agent.named(workspace, name), name, run_settings(BRIEFLY))
        first_account(run, 16)
        if name == "pong-dqn":
            prepare_replay(Run(run.folder))

    with Server(workspace) as server, signed_in(server, browser) as page:
        open_page(page, "Run")
        select(page, "Run", "lunarlander-ppo")
        choose(page, "Replay")
        expect(page.get_by_role("button", name="Run the ablations")).to_be_visible()
        prepare_replay(Run(run.folder))
        for name in ("pacman", "cartpole", "pong-dqn", "lunarlander-ppo"):
            select(page, "Run", name)
            choose(page, "Replay")
            buttons = [page.get_by_role("button", name=label) for label in ("Play", "Step", "Next disagreement")]
            check_all_is_in_view(page, *buttons, page.get_by_test_id("stSlider"))
            choose(page, "What if")
            check_all_is_in_view(page, page.locator(".st-key-what-if-controls"), page.get_by_text("The tree:"))

        # A tree that is fitted again has another label, and stays chosen.
        select(page, "Run", "cartpole")
        select(page, "Surrogate", "SILVER's tree over concepts", exact=False)
        run = Run(workspace.find("run", "cartpole"))
        refitted = run.additions["tree-on-concepts"].changed(surrogate=run.surrogate("concept-tree"))
        run.add(
            "tree-on-concepts", refitted.changed(result=run.results["concept-tree"]), run.evaluation("concept-tree")
        )
        for _ in range(2):
            page.get_by_text("Type values").click()
            idle(page)
            share = run.results["concept-tree"].fair.new.mean
            label = f"SILVER's tree over concepts · 16 leaves · same move at {share:.0%} of new decisions"
            expect(box(page, "Surrogate")).to_have_value(label)
