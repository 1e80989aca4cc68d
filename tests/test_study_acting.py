"""The tasks that ask whether an explanation helps people to act: finding a flaw, and taking over."""

import base64
import json
import shutil
import zipfile
from collections import Counter
from functools import partial
from itertools import islice

import gymnasium as gym
import numpy as np
import pytest
from playwright.sync_api import expect

import silver_core
from silver_core import SilverError
from silver_core.account.interventions.changes import Objects, Occluded
from silver_core.account.interventions.occlusion import Occluder
from silver_core.account.interventions.replayed_states import replayed_states
from silver_core.agents.agent import Agent
from silver_core.agents.episodes import Recording, replay
from silver_core.agents.flaws import flawed_agent, possible_flaws
from silver_core.agents.requests import EpisodeRequest
from silver_core.concepts import States, concepts_for
from silver_core.concepts.readouts import hiding_readouts
from silver_core.diagnosis.failures import default_kinds, find_failures
from silver_core.diagnosis.handovers import HandoverSearch
from silver_core.diagnosis.reruns import Try, rerun
from silver_core.diagnosis.subject import Subject
from silver_core.explanations import explanation_named
from silver_core.files.workspace import Workspace
from silver_core.pipeline.flawed_copies import _Workshop, copy_of, flawed_copies
from silver_core.pipeline.handovers import handovers
from silver_core.runs.run import Run
from silver_core.schema.flaws import PlantedFlaw
from silver_core.schema.progress import no_progress
from silver_core.study.design.review import design_warnings
from silver_core.study.design.tasks.flaw import OPTIONS, Flaw
from silver_core.study.design.tasks.takeover import GO_ON, HAND_OVER, TakeOver
from silver_core.study.export.tidy import read_data
from silver_core.study.managing import duplicate
from silver_core.study.reporting.paper.bundle import write_bundle
from silver_core.study.reporting.results import analyse
from silver_core.surrogates.rules import parse_rules
from tests.commands import silver_json
from tests.designs import opened, plans, scored, version_of
from tests.participants import edit, finish, join
from tests.studies import fill, only
from tests.support import Server
from tests.test_study_screens import BRIEF, LAPTOP, PHONE, take_part


@pytest.fixture(scope="module")
def lab(explained, tmp_path_factory):
    """A study of each preset, named after it."""
    workspace = Workspace(tmp_path_factory.mktemp("acting") / "home")
    shutil.copytree(explained.find("run", "cartpole"), workspace.place("run", "cartpole"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("silver_core.explanations.play.FRAMES", 12)
        patch.setattr("silver_core.explanations.failure_clips.FRAMES_BEFORE", 2)
        patch.setattr("silver_core.pipeline.brief_account.EXAMPLES", 4)
        patch.setattr("silver_core.pipeline.handovers.QUICK_BUDGET", 40_000)
        patch.setattr("silver_core.diagnosis.handovers.EACH_WAY", 2)
        for name in ("debugging", "takeover"):
            made = silver_json(workspace, "study", "create", "cartpole", "--name", name, "--preset", name)
            assert made["join_path"] == f"/join/{name}"
    return workspace


@pytest.fixture
def run(lab):
    return Run(lab.find("run", "cartpole"))


def chosen(agent, observations):
    return agent.observe(np.float32(observations)).outputs.argmax(axis=1)


def clips_in(sent):
    if isinstance(sent, dict) and sent.get("block") == "clip":
        return [base64.b64decode(sent["source"].partition(",")[2])]
    parts = sent.values() if isinstance(sent, dict) else sent if isinstance(sent, list) else ()
    return [clip for part in parts for clip in clips_in(part)]


def trials_sent(study, people):
    return [one for _ in range(people) for one in finish(study, join(study)[0]) if one["screen"] == "trial"]


@pytest.mark.parametrize("kind", [Flaw, TakeOver], ids=lambda kind: kind.name)
def test_each_passes_the_public_check(kind, run):
    silver_core.check_task(kind, run, trials=4)


def test_each_copy_has_the_flaw_that_its_key_names(run):
    sound, copies = Agent.load(run.folder / "agent"), flawed_copies(run).copies
    assert Counter(copy.flaw.kind for copy in copies) == dict.fromkeys(OPTIONS, 2)
    for copy in copies:
        flaw, episode = copy.flaw, copy_of(run, copy.name).held_out.first(1)
        seen = episode.features[np.maximum(np.arange(len(episode)) - flaw.delay, 0)]
        if flaw.fixed:
            seen[:, flaw.fixed[0]] = flaw.fixed[1]
        expected = chosen(sound, seen)
        assert (episode.executed == (1 - expected if flaw.kind == "mirrored" else expected)).all(), flaw.about
        assert (episode.executed == chosen(sound, episode.features)).all() == (flaw.kind == "none"), flaw.about


def test_a_copy_is_stopped_at_its_window_and_compared_with_as_much_of_the_agents_play(run, monkeypatch):
    monkeypatch.setattr("silver_core.agents.copy_episodes.VECTOR_WINDOW", 60)
    workshop = _Workshop(run, Agent.load(run.folder / "agent"), concepts_for(run.card.env), no_progress)
    (slightly_late,) = workshop.tried([PlantedFlaw(kind="late", about="1 step late", delay=1)])
    assert run.held_out.returns.mean() > 100 and set(slightly_late.held_out.returns) == {60}
    assert not slightly_late.harms


def test_an_account_shows_that_a_blind_copy_ignores_what_it_cannot_see(run):
    for copy in (copy for copy in flawed_copies(run).copies if copy.flaw.fixed):
        effects = explanation_named(copy_of(run, copy.name), "summary").account.found.reliance.effects
        assert effects[copy.flaw.fixed[0]].moves.effect.mean == 0
    told = explanation_named(copy_of(run, "copy-7"), "summary").whole()[0].points
    assert not any("score" in sentence for sentence in told)


def test_neither_the_list_nor_the_form_of_a_screen_gives_a_flaw_away(lab):
    study = duplicate(lab, opened(lab, "debugging"), "looked-at")
    study.set_status("open")
    assert design_warnings(study.version(), study.materials) == []
    for arm in plans(study, study.version(), 24):
        keys = [[step.key["choice"] for step in scored(steps)] for steps in arm]
        assert set(Counter(key for own in keys for key in own).values()) == {24}
        assert sum(len(set(own)) < len(own) for own in keys) > 12, "the last answer would follow from the others"
        assert len({own[0] for own in keys}) == len(OPTIONS)
    edit(study, conditions=[{"name": "all", "explanations": ["account", "failure-clips"]}])
    sent = trials_sent(study, 2)
    forms = {json.dumps([[block["block"] for block in panel["blocks"]] for panel in one["panels"]]) for one in sent}
    assert len(forms) == 1 and len({tuple(map(len, clips_in(one))) for one in sent}) == 1
    assert len({clips_in(one)[0] for one in sent}) == 8
    words = json.dumps([one["panels"] for one in sent], ensure_ascii=False)
    assert not any(word in words for word in ("copy-", "Planted", "blind ", "swapped", "steps late", " score"))
    assert set(read_data(study).trials.run) == {"cartpole"}


def test_an_explanation_whose_length_tells_is_warned_of_and_one_that_copies_lack_is_refused(lab):
    study = opened(lab, "debugging")
    trees = version_of(study, conditions=[{"name": "tree", "explanations": ["concept-tree"]}])
    assert any("may give a flaw away" in warning for warning in design_warnings(trees, study.materials))
    for changes, message in (
        ({"conditions": [{"name": "a", "explanations": ["linear"]}]}, "cannot show linear"),
        ({"conditions": [{"name": "a", "explanations": ["policy-map"]}]}, "must be prepared"),
        ({"hide_score": False}, "create a new study"),
    ):
        with pytest.raises(SilverError, match=message):
            version_of(study, **changes)


def test_gymnasium_alone_bears_out_each_take_over_key(lab, run):
    study, (found, episodes) = opened(lab, "takeover"), handovers(run)
    agent, fallback = Agent.load(run.folder / "agent"), run.surrogate(found.fallback)
    players = {
        GO_ON: lambda seen: chosen(agent, [seen])[0],
        HAND_OVER: lambda seen: fallback.act(States(observations=seen[None], features=seen[None]))[0],
    }

    def falls(stimulus, player):
        episode, step = map(int, stimulus.split("-")[1::2])
        env, recording = gym.make("CartPole-v1"), Recording.of(episodes, episode)
        seen, _ = env.reset(seed=recording.seed)
        for taken in range(step + found.horizon):
            seen, _, fell, _, _ = env.step(int(recording.actions[taken] if taken < step else player(seen)))
            if fell:
                return True
        return False

    for trial in study.version().tasks["takeover"].trials["cartpole"]:
        assert {name for name, player in players.items() if not falls(trial.stimulus, player)} == {trial.answer}
    for steps in plans(study, study.version(), 3)[0]:
        assert Counter(step.key["choice"] for step in scored(steps)) == {GO_ON: 2, HAND_OVER: 2}


def test_reruns_that_stop_early_confirm_just_the_moments_that_all_eight_would(pacman, monkeypatch):
    monkeypatch.setattr("silver_core.diagnosis.outcomes.SLOW_HORIZON", 32)
    env, protocol, played = pacman.card.env, pacman.record.settings.protocol, pacman.held_out.first(1)
    subject = Subject(Agent.load(pacman.folder / "agent"), protocol, concepts_for(env), played, no_progress)
    kinds, fleeing = default_kinds(env, played), parse_rules("away from the ghosts, else straight on, else back", env)
    search = HandoverSearch(subject, kinds, False, [], {"fleeing": fleeing})
    rows = [100, *(failure.step - 8 for failure in find_failures(kinds, subject.concepts, played))]
    search._make_forks(rows)
    confirmed, early = search._confirmed(rows, "fleeing", agent_wins=False), subject.steps_played

    def in_full(row):
        start = partial(EpisodeRequest, seed=played.seeds[0], origin=search._forks[row], most_steps=32)
        tries = [Try(start(player), f"handover {row}") for player in (None, fleeing)]
        return rerun(partial(subject.play, stage=""), kinds, tries)

    outcomes = {row: in_full(row) for row in rows}
    clear = [(row, own.failed, other.failed) for row, (own, other) in outcomes.items() if other.fails_clearly_less(own)]
    assert [(one.row, one.agent_failed, one.fallback_failed) for one in confirmed] == clear != []
    assert early < subject.steps_played - early


def test_reliance_is_reported_both_ways_beside_trust(lab, tmp_path):
    study = duplicate(lab, opened(lab, "takeover"), "analysed")
    study.set_status("open")
    edit(study, conditions=study.version().definition.conditions[:1])
    sent = trials_sent(study, 1)
    assert len({len(json.dumps(one["panels"])) for one in sent}) == 1 and len({clips_in(one)[0] for one in sent}) == 4
    assert "forks" not in json.dumps(sent)
    fill(study, 14, {"account": 0.8})
    analysis, trials = analyse(study, True, []), read_data(study, True).trials
    went_on = (trials.choice == GO_ON).groupby(trials.answer).mean()
    rows = analysis.results.estimates
    assert only(rows, phase="where it was right").estimate == pytest.approx(went_on[GO_ON])
    assert only(rows, phase="where it was wrong").estimate == pytest.approx(went_on[HAND_OVER])
    assert only(rows, measure="reliance_gap").estimate == pytest.approx(went_on[GO_ON] - went_on[HAND_OVER])
    assert "Rated trust in the agent: median" in analysis.results.sentences["reliance"][-1]
    write_bundle(study, tmp_path / "paper.zip", True)
    with zipfile.ZipFile(tmp_path / "paper.zip") as bundle:
        assert "half of the moments favoured each" in bundle.read("methods.md").decode()


def test_both_can_be_done_by_keyboard_on_a_laptop_and_a_phone(lab, browser):
    def look(page):
        for clip in page.locator(".footage video, .panel:visible > .clip video").all():
            expect(clip).to_be_in_viewport()
            page.wait_for_function("clip => clip.played.length > 0", arg=clip.element_handle())
        if page.locator(".paired .tabs:visible").count():
            page.get_by_role("button", name="The original").press("Enter")
            expect(page.locator(".panel:visible")).to_have_attribute("aria-label", "The original")

    brief = {"examples": 1, "after_each": [], "confidence": False, "teach": False, **BRIEF}
    conditions = [{"name": "all", "explanations": ["account", "failure-clips"]}]
    with Server(lab) as server:
        for name, task, prompt in (
            ("debugging", "flaw", "What is wrong with this copy?"),
            ("takeover", "takeover", "Who should play the next few seconds?"),
        ):
            study = duplicate(lab, opened(lab, name), f"browsed-{name}")
            study.set_status("open")
            edit(study, conditions=conditions, tasks={task: {"trials": 1}}, **brief)
            for viewport in (LAPTOP, PHONE):
                assert take_part(browser, server.url + study.join_path, viewport, look)[-1] == prompt
            assert read_data(study).trials.task.tolist() == [task] * 2


def test_an_agent_that_is_blind_to_the_ghosts_answers_alike_without_them(pacman):
    env, protocol, agent = pacman.card.env, pacman.record.settings.protocol, Agent.load(pacman.folder / "agent")
    concepts = concepts_for(env)
    flaws = possible_flaws(agent, concepts, pacman.held_out)
    left = next(flaw for flaw in flaws["mirrored"] if flaw.about.startswith("“left”"))
    assert not any("LEFT" in env.action_names[action] for action in left.into) and len(set(left.into)) == 6
    seen = list(replayed_states(env, protocol, pacman.held_out, range(70, 150)))
    gone = Occluded(Occluder.learn(concepts, [one.screens[-1] for one in seen]), Objects(concepts, "ghosts"))

    def change_without_ghosts(policy):
        state, changes = policy.initial_state(), []
        for one in seen:
            both = np.array([one.observation, gone.shown(one).observation])
            step = policy.step(States(np.array([one.ram] * 2), np.array([one.previous_ram] * 2), both), [state] * 2)
            state = step.policy_states[0]
            changes.append(np.abs(np.diff(step.response.outputs, axis=0)).max())
        return np.median(changes)

    assert flaws["blind"][0].objects == "ghosts"
    assert (
        change_without_ghosts(flawed_agent(agent, flaws["blind"][0]).policy)
        < 1e-4
        < change_without_ghosts(agent.policy)
    )


def test_hiding_the_score_covers_it_and_nothing_else(explained_pacman):
    run = explained_pacman

    def pictures():
        episode = replay(run.card.env, run.record.settings.protocol, Recording.of(run.held_out, 0))
        return np.array([state.picture() for state in islice(episode, 60, 100, 39)])

    whole, frames = pictures(), explanation_named(run, "policy-map").whole()
    with hiding_readouts():
        covered, covered_frames = pictures(), explanation_named(run, "policy-map").whole()
    assert run.held_out.rewards[60:99].sum() > 0 and (whole[0, 172:] != whole[1, 172:]).any()
    assert not covered[:, 172:].any() and (covered[:, :172] == whole[:, :172]).all()
    assert covered_frames != frames
