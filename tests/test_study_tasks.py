"""Conditions, agents, tasks and stimuli: who is shown what, and what the exports then say."""

import json
import re
import tomllib
from collections import Counter
from itertools import product
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from silver_core import SilverError
from silver_core.agents.episodes import Recording
from silver_core.agents.video_clips import opening
from silver_core.concepts import States, concepts_for
from silver_core.runs import moments
from silver_core.runs.run import Run
from silver_core.study.building.edit import prepare_for
from silver_core.study.design.arms import counterbalanced, crossed
from silver_core.study.design.review import design_warnings, reader_scores
from silver_core.study.design.trials import freeze, with_replacement
from silver_core.study.export.tidy import read_data
from tests.designs import opened, plans, scored, version_of
from tests.participants import finish, join
from tests.support import ROOT

GOALS = {"clumsy": "Lean", "cartpole": "Balance", "pacman": "Eat"}


@pytest.fixture(scope="module")
def maze(designs):
    return opened(designs, "maze")


@pytest.fixture(scope="module")
def agents(designs):
    return opened(designs, "agents")


@pytest.fixture(scope="module")
def maze_run(designs):
    return Run(designs.find("run", "pacman"))


@given(st.integers(1, 5), st.booleans(), st.integers(1, 5), st.booleans())
def test_every_pair_of_levels_stands_in_every_place_equally_often(conditions, one_within, runs, other_within):
    arms = crossed(conditions, one_within, runs, other_within)
    for place in range(len(arms[0])):
        counts = Counter(arm[place] for arm in arms)
        assert set(counts) == set(product(range(conditions), range(runs))) and len(set(counts.values())) == 1
    for arm in arms:
        assert len(set(arm)) == len(arm)
        assert len({condition for condition, _ in arm}) == (conditions if one_within else 1)
        assert len({run for _, run in arm}) == (runs if other_within else 1)


@given(st.integers(1, 4), st.integers(1, 4), st.integers(0, 8))
def test_over_one_round_every_stimulus_set_comes_up_once_at_each_draw(size, draws, spare):
    cards = list(range(size * (draws + spare)))
    hands = [
        [counterbalanced(cards, size, rank, draw, draws) for draw in range(draws)] for rank in range(draws + spare)
    ]
    assert all(len({card for hand in own for card in hand}) == size * draws for own in hands)
    assert all(sorted(card for own in hands for card in own[draw]) == cards for draw in range(draws))


def test_conditions_meet_the_same_states_and_nobody_meets_one_twice(maze):
    by_arm = plans(maze, maze.version(), ranks=10)
    met = [[{(s.scoring.phase, s.state) for s in scored(steps)} for steps in arm] for arm in by_arm]
    assert all(arm == met[0] for arm in met)
    counts = Counter(pair for own in met[0] for pair in own)
    assert len(counts) == 2 * 40 and set(counts.values()) == {1}
    for steps in (steps for arm in by_arm for steps in arm):
        states = [step.state for step in steps if step.task in ("prediction", "example")]
        assert len(set(states)) == len(states)


def test_options_are_the_possible_moves_and_the_key_is_the_agents(maze, maze_run):
    games, concepts = maze_run.held_out, concepts_for(maze_run.card.env)
    names = np.array([move.name for move in concepts.moves])
    for step in (step for steps in plans(maze, maze.version(), 5)[0] for step in scored(steps)):
        row = maze.materials.states[step.state].row
        state = States.of(games, [row])
        assert list(step.items[0].options) == names[concepts.possible(state)[0]].tolist()
        assert step.key["choice"] == names[concepts.moves_made(state, games.actions[[row]])[0]]
    rows = [state.row for state in maze.materials.states]
    assert concepts.live(States.of(games, rows)).all() and not concepts.live(States.of(games)).all()
    uses = {
        use: {games.episode_of_row[s.row] for s in maze.materials.states if s.use == use}
        for use in ("example", "sample")
    }
    assert uses["example"].isdisjoint(uses["sample"])


def test_a_game_without_concepts_shows_no_death_either(maze_run, monkeypatch):
    games = maze_run.held_out
    last_steps = np.flatnonzero((np.diff(games.lives) < 0) & (np.diff(games.episode_of_row) == 0))
    dying = (last_steps[:, None] - np.arange(10)).ravel()
    assert not concepts_for(maze_run.card.env).live(States.of(games, dying)).any()
    monkeypatch.setattr(moments, "has_concepts", lambda env: False)
    rows = moments.decision_rows(maze_run, range(len(games.lengths)))
    assert len(rows) > len(games) / 2 and not np.isin(rows, dying).any()


def test_what_is_sent_gives_away_no_key_and_no_name(designed):
    study = opened(designed, "maze")
    for _ in range(4):
        screens = finish(study, join(study)[0])
        text = json.dumps([{**screen, "scene": None, "panels": None} for screen in screens])
        assert not any(word in text for word in ("mspacman-dqn", "route", "examples-only", "scoring", '"key"'))
        trials = [screen for screen in screens if screen["screen"] == "trial"]
        assert all(trial["scene"]["arrow"] == "" and trial["scene"]["frames"] > 1 for trial in trials)
        assert not any(trial["panels"] or trial["beside"] for trial in trials[:4])
        after = json.dumps([[trial["panels"], trial["beside"]] for trial in trials[4:]])
        assert (
            "looking" not in after
            and '"lit": [0' not in after
            and not any(f'"marked": [{n}' in after for n in range(9))
        )

    trials = read_data(study).trials
    assert trials.groupby(["explanation", "phase"]).size().tolist() == [4] * 8
    assert set(trials.shown.fillna("")) == {"route", "saliency+highlights", "examples", ""}
    assert (trials.chance * trials.options == 1).all() and set(trials.options) <= {3, 4}
    with_tree = (trials.explanation == "tree") & (trials.phase == "after")
    assert trials.path_length[with_tree].eq(2).all() and trials.path_length[~with_tree].isna().all()
    assert trials.surrogate_action.notna().tolist() == with_tree.tolist()
    assert set(zip(trials.run, trials.agent, trials.game, strict=True)) == {("pacman", "mspacman-dqn", "MsPacman")}


def test_the_perfect_reader_scores_what_the_tree_does_and_the_pool_represents_the_agent(maze, maze_run):
    tree, concepts, games = maze_run.surrogate("route"), concepts_for(maze_run.card.env), maze_run.held_out

    def agreement(states):
        rows = [maze.materials.states[state].row for state in states]
        return tree.agrees(States.of(games, rows), games.actions[rows])

    pool = maze.version().definition.states["decisions"]
    scores = {score.label: score for score in reader_scores(maze.version(), maze.materials)}
    assert scores["tree"].reader == pytest.approx(agreement(pool).mean()) and scores["looks"].reader is None
    sample = [n for n, state in enumerate(maze.materials.states) if state.use == "sample" and not state.near_duplicate]
    assert abs(agreement(pool).mean() - agreement(sample).mean()) <= 1 / len(pool)
    assert np.ptp(agreement(pool).reshape(-1, 4).sum(axis=1)) <= 1

    rows = [maze.materials.states[state].row for state in pool]
    made = concepts.moves_made(States.of(games, rows), games.actions[rows])
    habits = [*concepts.habits(States.of(games, rows)).values(), *range(4)]
    assert scores["tree"].habit_score >= max((made == habit).mean() for habit in habits)
    level = any("perfect reader of tree" in warning for warning in design_warnings(maze.version(), maze.materials))
    assert level == (scores["tree"].reader <= scores["tree"].habit_score + 0.05)


@pytest.mark.parametrize("pool", [0, 24])
def test_within_participants_each_block_is_half_right_and_a_shared_surrogate_repeats_no_trial(study, pool):
    conditions = [{"name": n, "surrogate": s} for n, s in (("a", "refined-tree"), ("b", "refined-tree"), ("c", "tree"))]
    between = version_of(study, conditions=conditions, predictions=6, pool=pool).definition
    version = freeze(between.changed(design="within", predictions=4, practice=1), study.materials)
    for steps in (steps for arm in plans(study, version, 3) for steps in arm):
        states = [step.state for step in scored(steps)]
        assert len(set(states)) == len(states) == 3 * (1 + 4 + 4)
        right = Counter(s.condition.name for s in scored(steps, "prediction") if s.scoring.implied == s.key["choice"])
        assert right == {"a": 2, "b": 2, "c": 2}
    assert freeze(version.definition, study.materials).definition == version.definition
    before = version.definition.states["prediction"]
    after = freeze(with_replacement(version.definition, study.materials, "prediction", before[5]), study.materials)
    assert sum(old != new for old, new in zip(before, after.definition.states["prediction"], strict=True)) == 1


def test_a_much_less_faithful_tree_is_named_beside_the_better_one(study):
    results = study.materials.results

    def with_new(name, share):
        fair = results[name].fair
        return results[name].changed(fair=fair.changed(new=fair.new.changed(mean=share)))

    weak, strong = with_new("tree", 0.41), with_new("refined-tree", 0.93)
    materials = study.materials.changed(results=results | {"tree": weak, "refined-tree": strong})
    version = version_of(study, conditions=[{"name": "c", "surrogate": "tree"}])
    said = " ".join(design_warnings(version, materials))
    assert "(tree) agrees with the agent in 41% of new states" in said and "93% of new states" in said


def test_agents_of_two_games_within_participants(agents):
    version = version_of(agents, run_design="within", predictions=2, pool=8, half_right=False)
    for steps in (arm[0] for arm in plans(agents, version)):
        stimuli = [step.scoring.stimulus for step in scored(steps)]
        assert len(set(stimuli)) == len(stimuli) == 3 * (4 + 2) and len({step.id for step in steps}) == len(steps)
        taught = set()
        for step in steps:
            game = agents.materials.of(step.run).env
            taught |= {game.id} if step.screen == "lesson" else set()
            assert not step.scoring or (game.id in taught and step.items[0].options == game.action_names)
        assert sum(step.screen == "lesson" for step in steps) == 2


def test_goals_and_comparisons_hide_the_agents_and_export_them(designed):
    study = opened(designed, "agents")
    conditions = [{"name": "shown", "explanations": ["refined-tree", "highlights"]}]
    tasks = {"trials": 0, "examples": 2, "goal_question": True, "goals": GOALS, "comparisons": 1, "trust": False}
    definition = study.version().definition.changed(runs=["clumsy", "cartpole"], run_design="within", **tasks)
    definition = definition.changed(conditions=conditions)
    with pytest.raises(SilverError, match="must be prepared"):
        study.revise(definition)
    prepare_for(designed, study, definition)
    study.revise(definition)
    for _ in range(8):
        sent = json.dumps(finish(study, join(study)[0]))
        assert "clumsy" not in sent and "cartpole" not in sent and "data:video/mp4" in sent

    trials = read_data(study).trials
    goals, comparisons = trials[trials.task == "goal"], trials[trials.task == "comparison"]
    assert goals.answer.tolist() == goals.run.map(GOALS).tolist() and set(goals.chance) == {0.5}
    assert goals.groupby(["run", "block"]).size().tolist() == [4] * 4
    better = np.where(comparisons.answer == "Agent A", comparisons.run_a, comparisons.run_b)
    assert set(better) == {"cartpole"} and comparisons.run.isna().all()
    sides = {scored(steps, "comparison")[0].key["choice"] for steps in plans(study, study.version(), 12)[0]}
    assert sides == {"Agent A", "Agent B"}

    # Clips come from a pool of games, with word of those that were lost at once.
    conditions = [{"name": "c", "surrogate": "refined-tree"}]
    definition = definition.changed(conditions=conditions, clips=True, run_design="between")
    prepare_for(designed, study, definition)
    study.revise(definition)
    steps = [next(s for s in own if s.task == "clips") for own in plans(study, study.version(), 4)[0]]
    assert len({file for step in steps for file in step.media.values()}) == 8
    for step in steps:
        assert all("was lost after" in note and "slowed down" in note for note in step.notes.values()) and step.notes
        assert imageio_ffmpeg.count_frames_and_secs(str(study.folder / "media" / step.media["a"]))[1] >= 3


def test_a_game_that_runs_out_of_time_is_not_called_lost(cartpole):
    played = cartpole.evaluation("agent")
    film = opening(cartpole.card.env, cartpole.record.settings.protocol, Recording.of(played, 0), 20)
    assert played.lengths[0] == 500 and film.note == "This game ended after 10.0 seconds."


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"goal_question": True}, "what the agent of clumsy pursues"),
        ({"comparisons": 2}, "has 1 that play one environment"),
        ({"pretest": True}, "needs predictions"),
        ({"runs": ["clumsy", "other"]}, "no run in this study"),
        ({"conditions": [{"name": "c", "explanations": ["examples"]}], "predictions": 2}, "needs examples to study"),
        ({"conditions": [{"name": "c", "explanations": ["examples"]}], "examples": 2}, "no surrogate to follow"),
        ({"conditions": [{"name": "c", "explanations": ["route"]}]}, "no surrogate or explanation of clumsy"),
        ({"predictions": 40, "trials": 40, "pool": 160}, "too few suitable states"),
    ],
)
def test_a_design_that_cannot_work_says_why(agents, changes, message):
    with pytest.raises(SilverError, match=message):
        version_of(agents, **changes)


def test_the_example_in_the_docs(agents):
    (example,) = re.findall(r"```toml\n(.*?)```", (ROOT / "docs" / "designs.md").read_text(encoding="utf-8"), re.DOTALL)
    version = freeze(agents.version().definition.overlaid(tomllib.loads(example), Path("example")), agents.materials)
    assert len(version.definition.layouts) == 4
    assert Counter(step.task for step in scored(plans(agents, version)[0][0])) == {"prediction": 24, "goal": 2}
