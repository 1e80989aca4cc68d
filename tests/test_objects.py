"""Concepts found on the screen, in a game whose objects and agents are known."""

import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import silver_core
from silver_core.account.account import account_of
from silver_core.account.interventions.changes import Objects, Occluded
from silver_core.account.interventions.found_occlusion import FoundOccluder
from silver_core.account.interventions.replayed_states import replayed_states
from silver_core.agents.play import play
from silver_core.concepts import States, concepts_for
from silver_core.concepts.contract import faults_of_concepts
from silver_core.concepts.found.names_file import labels_of, names_text, read_names, with_names
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.packing import pack, unpack
from silver_core.report.pages import report
from silver_core.runs.run import Run
from silver_core.study.building.create import create_study
from silver_core.surrogates.rules import rule_text
from tests.researcher import choose, signed_in
from tests.researchers_folder import silver
from tests.support import Server, press

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore")]

TINY = {
    "episodes": 6,
    "baseline_seeds": 2,
    "collect": {"games": 2, "states": 100},
    "refine": {"rounds": 1, "games": 1, "leaves": 4},
    "shapley": {"explained": 50, "reference": 200},
}


def made_run(name, function, *options):
    words = "--env=catching:Catch-v0", "--action-names=NOOP,LEFT,RIGHT", "--episodes=1", f"--name={name}"
    silver("import", f"catching:{function}", *words, *options)
    return silver_core.make_run(name, name, **TINY)


@pytest.fixture(scope="module")
def caught(tmp_path_factory):
    """A workspace in which the follower and the blind agent are explained."""
    folder = tmp_path_factory.mktemp("catching")
    shutil.copy(Path(__file__).with_name("catching.py"), folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.syspath_prepend(folder)
        patch.setenv("SILVER_HOME", str(folder / "home"))
        patch.setattr("silver_core.agents.importing.code_features.ENOUGH_STATES", 1)
        patch.setattr("silver_core.account.ablation.DECISIONS_ASKED", 120)
        patch.setattr("silver_core.pipeline.objects.CLIP_SECONDS", 1)
        for name in ("follower", "blind"):
            silver_core.explain(made_run(name, name))
        yield Workspace(folder / "home")
    del sys.modules["catching"], gym.registry["Catch-v0"]


@pytest.fixture
def follower(caught, workspace):
    shutil.copytree(caught.root, workspace.root)
    return Run(workspace.find("run", "follower"))


def kind_of(run, colour):
    """The label of the kind that has this colour in its description."""
    return next(label for label in labels_of(run.found_objects.screen) if colour in label)


def name_all(run):
    names = {"player": "basket", kind_of(run, "red"): "apple", kind_of(run, "white"): "bird"}
    return silver_core.find_objects(run, names=names)


def test_the_concepts_are_the_games_own_numbers(follower):
    name_all(follower)
    concepts, held_out = concepts_for(follower.card.env), follower.held_out
    game, truth = sys.modules["catching"].Catch(), []
    game.reset(seed=int(held_out.seeds[0]))
    for action in held_out.executed[held_out.rows(0)]:
        truth.append((game.basket + 5, game.apple[0] - game.basket - 3, game.apple[1] - 48, game.bird + 3))
        game.step(action)
    names = "place of the basket from the left", "offset of the apple to the right", "offset of the apple downward"
    table = concepts.read(States.of(held_out, held_out.rows(0)), [*names, "place of the bird from the left"])
    np.testing.assert_array_equal(table, truth)
    assert [move.name for move in concepts.moves] == ["stay", "left", "right"]
    assert not list(faults_of_concepts(concepts, States.of(follower.rollouts)))


def test_hiding_the_apple_leaves_all_else_as_it_was(follower):
    name_all(follower)
    env, catching = follower.card.env, sys.modules["catching"]
    agent = silver_core.load_agent("follower").with_card(env=env)
    seen = list(replayed_states(env, follower.record.settings.protocol, follower.held_out, range(5, 40, 5), (), agent))
    occluder = FoundOccluder.of(env.objects, [moment.screens[-1] for moment in seen])
    for moment in seen:
        shown = Occluded(occluder, Objects(concepts_for(env), "the apple")).shown(moment).observation
        apple = (moment.observation == catching.APPLE).all(axis=2, keepdims=True)
        assert apple.any()
        np.testing.assert_array_equal(shown, np.where(apple, catching.SKY, moment.observation))


def test_the_accounts_and_their_diff_tell_the_blind_agent_from_the_other(follower):
    name_all(follower)
    sighted, blind = silver("explain", "follower"), silver("explain", "blind")
    relies = {effect["name"]: effect["relies"] for effect in sighted["reliance"]}
    assert relies == {"its own basket": True, "the apple": True, "the bird": False}
    assert sighted["tree"]["decision_fidelity"] > 0.95 and "cannot see" not in str(sighted)
    assert sighted["objects"]["player_share"] == 1 and sighted["objects"]["coverage"] > 0.99
    assert "cannot see its own figure" in blind["headline"] and blind["objects"]["learned_in"] == "follower"
    said = " ".join(silver("diff", "follower", "blind")["summary"])
    assert "blind cannot see its own figure, whereas follower depends on its own basket" in said


def test_names_reach_the_rules_the_report_a_study_and_a_pack(follower, workspace, tmp_path, few_pictures):
    before = account_of(follower)
    moves = before.tree.act(States.of(follower.held_out))
    name_all(follower)
    pack(workspace, "run", "follower", tmp_path / "run.zip")
    unpack(workspace, tmp_path / "run.zip", "copy")
    run = Run(workspace.find("run", "copy"))
    tree = account_of(run).tree
    np.testing.assert_array_equal(tree.act(States.of(run.held_out)), moves)
    assert "red thing" in rule_text(before.tree) and "apple" in rule_text(tree)
    study = create_study(workspace, run, "catching", "understanding")
    study.store.close()
    shown = " ".join(path.read_text() for path in study.folder.rglob("shown-*.json"))
    for text in (rule_text(tree), report(run), shown):
        assert "apple" in text and "red thing" not in text and "of the player" not in text


def test_rules_over_named_objects_play_and_repair(follower):
    name_all(follower)
    Path("own.rules").write_text(
        "if offset of the apple to the right > 2.25: right\n"
        "else if offset of the apple to the right < -2.25: left\nelse: stay\n"
    )
    Path("over.rules").write_text("if the apple is more than 2 pixels left of the basket: left\nask the agent\n")
    silver("import", "own.rules", "--env=run/follower", "--name=own", "--episodes=1")
    silver("import", "over.rules", "--env=run/follower", "--name=over", "--episodes=1")
    seeds, protocol = follower.held_out.seeds.tolist(), follower.record.settings.protocol
    for name in ("own", "over"):
        assert (
            play(silver_core.load_agent(name), seeds, protocol).executed.tolist() == follower.held_out.executed.tolist()
        )


def test_ignoring_a_kind_sets_the_account_aside_until_that_is_undone(follower):
    bird = kind_of(follower, "white")
    silver("objects", "follower", "--call", f"{bird}=ignore")
    assert account_of(follower) is None and "concept-tree" not in follower.surrogates
    assert not any("white" in name for name in concepts_for(follower.card.env).names)
    silver("objects", "follower", "--call", f"{bird}=bird")
    assert "the bird" in [effect.name for effect in account_of(follower).found.reliance.effects]


def test_merged_kinds_are_counted_together(follower):
    silver_core.find_objects(follower, names={kind_of(follower, "red"): "Blob", kind_of(follower, "white"): "blobs"})
    (count,) = (name for name in concepts_for(follower.card.env).names if name.startswith("number of"))
    assert set(silver_core.run_states(follower, "concepts")[count]) == {2}


@given(st.lists(st.sampled_from(["", "ignore", "apple", "mouse / mice", "The Enemy", "äpfel"]), min_size=2, max_size=2))
def test_a_names_file_reads_back_as_it_was_written(caught, typed):
    found, path = Run(caught.find("run", "follower")).found_objects, caught.root / "names.txt"
    named = with_names(found, dict(zip(labels_of(found.screen)[1:], typed, strict=True)))
    path.write_text(names_text(named).replace("\n", "\r\n"), encoding="utf-8-sig")
    assert read_names(found, path) == named


@pytest.mark.parametrize(
    "line, message",
    [
        ("player: ignore", "cannot be ignored"),
        ("purple thing: plum", "line 2.*purple thing"),
        ("player: <b>x</b>", "letters, digits"),
        ("player: hit or miss", "“or”"),
        ("basket", "a colon"),
    ],
)
def test_a_faulty_name_is_refused_and_changes_nothing(follower, tmp_path, line, message):
    before = follower.found_objects
    (tmp_path / "names.txt").write_text(f"{kind_of(follower, 'red')}: apple\n{line}\n")
    with pytest.raises(SilverError, match=message):
        silver("objects", "follower", "--names", tmp_path / "names.txt")
    assert follower.found_objects == before


def test_a_scrolling_screen_gets_saliency_maps_and_no_account(follower, monkeypatch):
    monkeypatch.setattr("silver_core.agents.screen_learning.STEPS", 480)
    monkeypatch.setattr("silver_core.pipeline.objects.SALIENCY_MAPS", 1)
    run = made_run("scrolled", "follower", "--env-arg=scrolls=true")
    told = silver("explain", "scrolled")
    assert told["tree"] is None and not told["objects"]["trusted"] and not told["objects"]["kinds"]
    assert told["saliency_maps"] == 1 and "could not be found" in told["headline"]
    assert account_of(run) is None and "could not be found" in report(run)


def test_naming_a_kind_on_the_runs_page(follower, workspace, browser):
    with Server(workspace) as server, signed_in(server, browser) as page:
        page.goto(f"{server.url}/run?run=follower")
        page.get_by_text("The objects on its screen").click()
        page.get_by_placeholder(kind_of(follower, "red")).fill("apple")
        press(page, "Save the names")
        page.locator(".finding", has_text="the apple").first.wait_for()
        for view in ("What if", "Shapley values"):
            choose(page, view)
            assert "red thing" not in page.get_by_test_id("stMain").inner_text()
    assert "apple" in rule_text(account_of(follower).tree)
