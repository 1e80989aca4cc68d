"""`silver diagnose`, checked against plain loops over the environments and against planted faults."""

import io
import json
import zipfile
from dataclasses import replace
from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from PIL import Image
from typer.testing import CliRunner

import silver_core
from silver_core import SilverError
from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.play import EpisodeRequest, play, play_requests
from silver_core.agents.scripted import repaired_agent
from silver_core.cli import app
from silver_core.concepts import States, concepts_for
from silver_core.concepts.games import pong
from silver_core.diagnosis.failures import chosen_kinds, concepts_or_moves, default_kinds, find_failures
from silver_core.diagnosis.game_variants import GAME_VARIANTS
from silver_core.diagnosis.groups import group_failures
from silver_core.diagnosis.records import EXAMINED, MEDIA, Failure, PairedReturns, VariantResult, diagnosis_of
from silver_core.diagnosis.repairs.budget import SLOW
from silver_core.diagnosis.repairs.stalls import against_stalls, where_first_met
from silver_core.diagnosis.subject import Subject
from silver_core.diagnosis.summary import FIDELITY, DiagnosisSummary
from silver_core.diagnosis.variants import playable
from silver_core.distill.subgroups import holds
from silver_core.files.workspace import Workspace
from silver_core.pipeline.diagnose import diagnose
from silver_core.pipeline.episodes import begin_run
from silver_core.pipeline.explain import first_account
from silver_core.schema.arrays import Rollouts
from silver_core.schema.progress import no_progress
from silver_core.schema.settings import PlayProtocol, run_settings
from silver_core.stats import mean_interval
from silver_core.surrogates.rules.phrases import Inequality
from tests.faulty import KNOWN, TINY, Corridor, balance, diagnosed, land, swing

pytestmark = pytest.mark.slow
TIPPING = """
if pole angular velocity > 0.33: left  # the planted fault
if pole angular velocity > 0.1: right
if pole angular velocity <= -0.1: left
if pole angle > 0: right
left
"""


def silver(*words):
    done = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


@pytest.fixture(scope="module")
def tipping(tmp_path_factory):
    """A CartPole agent that pushes the wrong way once the pole tips fast to the right, diagnosed by the command."""
    folder = tmp_path_factory.mktemp("tipping")
    (folder / "tipping.rules").write_text(TIPPING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SILVER_HOME", str(folder))
        patch.setattr("silver_core.pipeline.diagnose.QUICK_EPISODES", 16)
        patch.setattr("silver_core.diagnosis.rescues.MOST_EXAMINED", 4)
        cut = "--env-arg=max_episode_steps=120"
        silver("import", folder / "tipping.rules", "--env=CartPole-v1", cut, "--name=tipping", "--episodes=1")
        run = silver_core.make_run("tipping", "tipping", **TINY)
        yield silver("diagnose", "tipping", "--env-arg=max_episode_steps=10"), run


@pytest.mark.parametrize(
    "env, policy, kinds",
    [
        ("CartPole-v1", lambda seen: 1, ["crash"] * 3),
        ("CartPole-v1", balance, []),
        ("MountainCar-v0", lambda seen: 1, ["time-out"] * 3),
        ("MountainCar-v0", swing, []),
        ("LunarLander-v3", lambda seen: 0, ["crash"] * 3),
        ("LunarLander-v3", land, []),
        ("Pendulum-v1", lambda seen: np.zeros(1), []),
        ("Corridor-v0", lambda seen: int(seen[1] < 0), ["crash"] * 3),
        ("Corridor-v0", lambda seen: int(seen[1] > 0), []),
    ],
)
def test_the_default_tells_a_failure_from_a_success(workspace, env, policy, kinds):
    agent = silver_core.wrap_policy(policy, env)
    episodes = play(agent, [0, 1, 2], PlayProtocol())
    found = find_failures(default_kinds(agent.card.env, episodes), concepts_or_moves(agent.card), episodes)
    assert [failure.kind for failure in found] == kinds
    assert all(failure.step == episodes.lengths[failure.episode] - 1 for failure in found)


def test_a_lost_life_is_placed_where_she_was_caught_and_not_after_the_animation(pacman):
    episodes, concepts = pacman.held_out, concepts_for(pacman.card.env)
    found = find_failures(default_kinds(pacman.card.env, episodes), concepts, episodes)
    assert [failure.kind for failure in found] == ["lost life"] * 3 * len(episodes.lengths)
    rows = [episodes.offsets[failure.episode] + failure.step for failure in found]
    assert concepts.read(States.of(episodes, rows), ["cells to the nearest ghost"]).max() <= 2
    assert all(failure.counted_at > failure.step for failure in found)


def test_a_researcher_says_what_counts_as_a_failure(workspace):
    agent = silver_core.wrap_policy(swing, "MountainCar-v0")
    episodes = play(agent, [0, 1], PlayProtocol())
    kinds = chosen_kinds([lambda states, rewards: states.observations[:, 0] < -0.8], episodes)
    far_left = episodes.features[:, 0] < -0.8
    found = find_failures(kinds, concepts_or_moves(agent.card), episodes)
    assert len(found) == np.count_nonzero(far_left[1:] & ~far_left[:-1]) > 0
    assert chosen_kinds(["Time_Out"], episodes)[0].name == "time-out"
    with pytest.raises(SilverError, match="lost life"):
        chosen_kinds(["death"], episodes)


def comes_through(agent, seed, before, forced, until):
    """In Gymnasium alone: take the actions `before` and the `forced` ones, and then let the agent play."""
    env = gym.make("CartPole-v1", max_episode_steps=120)
    seen, actions = env.reset(seed=int(seed))[0], [*before, *forced]
    for step in range(until):
        action = actions[step] if step < len(actions) else agent.observe(seen[None]).outputs.argmax()
        seen, _, fell, out_of_time, _ = env.step(int(action))
        if fell or out_of_time:
            return not fell
    return True


def test_a_rescue_saves_the_agent_in_a_plain_loop_and_no_later_one_does(tipping):
    _, run = tipping
    agent, episodes = silver_core.load_agent("tipping"), Rollouts.load(run.extra(EXAMINED))
    avoidable = diagnosis_of(run).failures.judged("avoidable")
    assert avoidable
    for failure in avoidable:
        actions, rescue = episodes.executed[episodes.rows(failure.episode)], failure.rescue
        survives = partial(comes_through, agent, episodes.seeds[failure.episode], until=failure.step + 101)
        start = failure.step - rescue.lead
        assert ("left", "right")[actions[start]] == rescue.own_move != rescue.move
        assert survives(actions[:start], [("left", "right").index(rescue.move)] * rescue.held)
        assert not survives(actions[:start], [])
        for later in (failure.step - lead for lead in (1, 2, 3, 4, 6, 8) if lead < rescue.lead):
            assert not any(survives(actions[:later], [1 - actions[later]] * held) for held in (1, 4))


def test_the_command_gives_groups_with_clips_and_each_argument_as_a_variant(tipping):
    figures, run = tipping
    failures = figures["failures"]
    assert 0 < failures["avoidable"] <= failures["examined"] == 4 < failures["count"]
    assert sum(group["count"] for group in failures["groups"]) == failures["count"]
    assert "pole" in failures["groups"][0]["description"]
    with zipfile.ZipFile(run.extra(MEDIA)) as media:
        still = np.array(Image.open(io.BytesIO(media.read("0.png"))).convert("L"))[30:]
        assert (np.hsplit(still, 2)[0] != np.hsplit(still, 2)[1]).any() and b"ftyp" in media.read("0.mp4")[:16]
    variants = {variant["name"]: variant for variant in figures["variants"]}
    assert set(variants) == {"detour", "delayed observation", "sticky actions", "max_episode_steps=10"}
    shorter = variants["max_episode_steps=10"]
    assert shorter["harms"] and not shorter["shortcut"] and shorter["return_mean"] <= 10
    assert figures["agent"]["return_mean"] == run.held_out.returns.mean()


def test_the_repair_is_reported_on_other_episodes_and_can_be_kept_edited_and_studied(tipping, tmp_path):
    figures, run = tipping
    (repair,) = figures["repairs"]
    assert repair["helps"] and "pole" in repair["rule"] and "a simple repair" in figures["faults"]
    assert not set(run.held_out.seeds) & set(Rollouts.load(run.extra(EXAMINED)).seeds)
    assert silver("repair", "tipping", "--name=mended", "--episodes=16")["return_mean"] == repair["return_mean"]
    assert silver("rules", "mended")["rules"] == repair["rule_file"]

    (tmp_path / "idle.rules").write_text("if pole angle > 9: left\nAsk the agent")
    idle = silver("import", tmp_path / "idle.rules", "--env=agent/mended", "--name=idle", "--episodes=16")
    assert idle["return_mean"] == figures["agent"]["return_mean"]
    with pytest.raises(SilverError, match="none to ask"):
        silver("import", tmp_path / "idle.rules", "--env=CartPole-v1", "--name=alone")

    mended = silver_core.make_run("mended", "mended", **TINY)
    assert mended.held_out.returns.mean() == repair["return_mean"]
    assert silver_core.make_study(mended, "mended", surrogate="refined-tree", trials=2, clips=False).status == "open"
    assert Workspace.default().names("study") == ["mended"]


def test_rules_over_a_network_change_its_move_where_they_apply_and_nowhere_else(workspace):
    network = silver_core.load_agent("mspacman-dqn")
    repaired = repaired_agent(
        "if cells to the nearest ghost <= 8: back, else ask the agent\nask the agent", network, "r", ""
    )
    match = EpisodeRequest(None, 0, most_steps=130)
    (played,) = play_requests(repaired, [match], PlayProtocol())
    (beside,) = play_requests(network, [match._replace(player=repaired.policy.rulebook.tree)], PlayProtocol())
    np.testing.assert_array_equal(played.executed, beside.executed)
    near = concepts_for(network.card.env).read(States.of(beside), ["cells to the nearest ghost"])[:, 0] <= 8
    overruled = beside.executed != beside.actions
    assert overruled.any() and near[overruled].all()


def test_a_run_of_episodes_alone_is_diagnosed_and_no_figure_outlasts_its_tree(workspace, few_pictures, monkeypatch):
    monkeypatch.setattr("silver_core.pipeline.diagnose.QUICK_EPISODES", 4)
    agent = silver_core.wrap_policy(balance, "CartPole-v1")
    run = begin_run(workspace, agent, "bare", run_settings(TINY))
    header, rows = DiagnosisSummary(run, diagnose(run, agent=agent)).variant_table()
    assert FIDELITY not in header and [len(row) for row in rows] == [len(header)] * 4

    tree, reported = first_account(run, 4, agent=agent).tree, run.held_out.first(4)
    agreed = tree.act(States.of(reported)) == reported.actions
    assert diagnose(run, agent=agent).usual_fidelity.mean == pytest.approx(agreed.mean())
    first_account(run, 2, agent=agent)
    assert diagnosis_of(run).usual_fidelity is None and not any(one.fidelity for one in diagnosis_of(run).variants)


@pytest.mark.parametrize("name", ["corridor-lamp", "corridor"])
def test_a_shortcut_is_exposed_and_the_sound_agent_is_not_accused(workspace, name):
    figures, _ = diagnosed(name)
    assert figures["faults"] == ["a shortcut"] * bool(KNOWN[name].fault)
    assert ("does not need" in " ".join(figures["summary"])) == bool(KNOWN[name].fault)
    assert figures["failures"]["count"] == 0 and "No repair was tried" in figures["summary"][-1]


def test_a_variant_that_harms_the_control_too_shows_no_shortcut():
    def paired(changes):
        return PairedReturns(episodes=4, returns=mean_interval(changes), change=mean_interval(changes))

    def exposes(control):
        return VariantResult(name="", about="", agent=paired([-10, -11, -9, -10]), control=control).exposes_shortcut

    assert exposes(paired([0, 1, -1, 0]))
    assert not exposes(paired([-5, -5, -6, -5])) and not exposes(paired([-20, 5, -15, 2])) and not exposes(None)
    assert not exposes(paired([-30, 30, -20, 20])), "so noisy a control shows nothing"


class Unrepeatable(Corridor):
    def reset(self, *, seed=None, options=None):
        return super().reset(seed=int(np.random.default_rng().integers(2**30)))


def test_an_environment_that_cannot_be_forked_gets_its_failures_and_the_reason(workspace):
    agent = silver_core.wrap_policy(lambda seen: int(seen[1] < 0), gym.wrappers.TimeLimit(Unrepeatable(), 40))
    figures = silver_core.diagnose(silver_core.make_run(agent, "lost", **TINY), agent=agent)
    failures = figures["failures"]
    assert failures["count"] == failures["episodes"] and failures["examined"] == 0
    assert "seed" in failures["not_forked"] and failures["not_forked"] in figures["summary"][1]


def played_in(variant, agent, steps, seeds=(0,)):
    prepared = playable(variant, agent.card.env, PlayProtocol())
    matches = [EpisodeRequest(None, seed, override=prepared.override, most_steps=steps) for seed in seeds]
    return Rollouts.join(play_requests(agent, matches, prepared.protocol))


@pytest.mark.parametrize("rom", GAME_VARIANTS)
def test_each_game_has_two_variants_that_change_what_is_on_screen(workspace, rom):
    env = environments.resolve(rom)
    control = playable(GAME_VARIANTS[rom][0], env, PlayProtocol()).control
    steps = 700 if rom == "breakout" else 200  # its wall changes once a life is lost
    screens = [
        played_in(one, control, steps).fingerprints for one in (silver_core.Variant("usual"), *GAME_VARIANTS[rom])
    ]
    assert len({tuple(fingerprints) for fingerprints in screens}) == 3


def test_the_lazy_opponent_stands_still_while_the_ball_travels_away_from_it(workspace):
    """Whether that exposes an agent takes whole episodes to tell: see benchmarks/lazy_opponent.py."""
    lazy = GAME_VARIANTS["pong"][0]
    control = playable(lazy, environments.resolve("Pong"), PlayProtocol()).control

    def farthest_drift(variant):
        ram = played_in(variant, control, 300).ram.astype(int)
        rising = np.diff(ram[:, pong.BALL_X]) > 0
        flights = np.split(ram[1:, pong.RIVAL_Y], np.flatnonzero(np.diff(rising)) + 1)
        return max(np.ptp(heights[1:]) for heights in flights[int(not rising[0]) :: 2] if len(heights) > 8)

    # Within one step it still starts toward the ball, by up to eight pixels either way.
    assert farthest_drift(lazy) <= 16 < 60 < farthest_drift(silver_core.Variant("usual"))


def test_an_argument_that_an_atari_game_lacks_is_refused_by_name(workspace):
    pong = environments.resolve("Pong")
    for arguments, message in (({"gravity": 3}, "gravity.*difficulty"), ({"mode": 77}, "no mode 77")):
        with pytest.raises(SilverError, match=message):
            playable(silver_core.Variant("odd", arguments=arguments), pong, PlayProtocol())


@pytest.fixture
def examined_pacman(pacman):
    agent, env = Agent.load(pacman.folder / "agent"), pacman.card.env
    return Subject(agent, PlayProtocol(), concepts_for(env), pacman.held_out, no_progress)


def test_a_rule_against_stalls_marks_where_scoring_stops_and_starts_from_there(examined_pacman):
    subject, episode = examined_pacman, examined_pacman.examined.first(1)
    eaten = subject.concepts.read(States.of(episode), ["dots eaten"])[:, 0]
    late = np.arange(len(episode)) > 0.7 * len(episode)
    (rule, _) = against_stalls(subject, (), [replace(episode, rewards=np.where(late, 0, 10))], SLOW)
    marked = holds(rule.tests, subject.concepts.columns, subject.concepts.read(States.of(episode)))
    assert marked[late].mean() > 0.6 and marked[~late].mean() < 0.2
    assert against_stalls(subject, (), [replace(episode, rewards=np.ones(len(episode)))], SLOW) == []

    (start,) = where_first_met(subject, (Inequality("dots eaten", 5, True),), [episode])
    assert start.origin.episode.steps == np.argmax(eaten > 5) and start.seed == episode.seeds[0]


def test_groups_describe_no_step_before_the_start_and_do_not_split_one_region(workspace):
    agent = silver_core.wrap_policy(balance, "CartPole-v1")
    stored, concepts = play(agent, [0, 1], PlayProtocol()), concepts_for(agent.card.env)
    angles = np.random.default_rng(0).random(len(stored), np.float32)
    episodes = replace(stored, features=angles[:, None] * np.float32([0, 0, 1, 0]))
    subject = Subject(agent, PlayProtocol(), concepts, episodes, no_progress)
    rows = np.flatnonzero(angles > 0.9)
    places = zip(episodes.episode_of_row[rows], rows - episodes.offsets[episodes.episode_of_row[rows]], strict=True)
    found = [Failure(kind="crash", episode=number, step=step + 2, counted_at=step + 2) for number, step in places]
    described, others = group_failures(subject, [*found, found[0].changed(step=1)], 2)
    assert described.concepts == ("pole angle",) and len(described.members) > 0.8 * len(found)
    assert len(found) in others.members
