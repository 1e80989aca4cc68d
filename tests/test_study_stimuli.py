"""The states that people meet: apart from one another, matched whatever was edited, and read by a perfect reader."""

import tomllib
from collections import Counter
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from silver_core.concepts import States, concepts_for
from silver_core.runs.run import Run
from silver_core.study.building import media
from silver_core.study.building.create import complete_study
from silver_core.study.design.choices import choices_at
from silver_core.study.design.materials import NotPrepared
from silver_core.study.design.review import design_warnings, reader_scores
from silver_core.study.design.trials import freeze, with_replacement
from silver_core.study.study import Study
from tests.designs import MAZE_CONDITIONS, UNDERSTANDING, opened, plans, scored, version_of
from tests.participants import finish, join
from tests.support import unzip_released

TREES = [{"name": "tree", "explanations": ["refined-tree"]}, {"name": "route", "explanations": ["route"]}]
EDITS = st.fixed_dictionaries(
    {},
    optional={
        "predictions": st.integers(1, 10),
        "pool": st.sampled_from([0, 12, 24]),
        "pretest": st.booleans(),
        "half_right": st.booleans(),
        "trials": st.integers(0, 3),
        "examples": st.integers(1, 6),
        "conditions": st.sampled_from([MAZE_CONDITIONS, TREES, TREES[:1]]),
        "quota": st.integers(0, 9),
    },
)


@pytest.fixture(scope="module")
def maze(designs):
    return opened(designs, "maze")


def warned(study, version, words):
    return [warning for warning in design_warnings(version, study.materials) if words in warning]


def test_no_test_state_repeats_an_example_or_another_and_a_shortage_is_told(maze, designs):
    run = Run(designs.find("run", "pacman"))
    concepts = concepts_for(run.card.env)

    def repeats(version):
        """Judged from the sprites alone: she and every ghost stand at the same places, among about as many dots."""
        lists = version.definition.states
        rows = [maze.materials.states[state].row for state in (*lists["decisions"], *lists["examples"])]
        headings = concepts.heading(States.of(run.held_out, rows))
        sprites = [concepts.sprites(run.held_out.ram[row]) for row in rows]
        places = [np.array([(s.left, s.top) for s in own if s.kind in ("player", "ghosts")]) for own in sprites]
        return [
            (one, other)
            for one, other in combinations(range(len(rows)), 2)
            if one < len(lists["decisions"]) and headings[one] == headings[other]
            if abs(len(sprites[one]) - len(sprites[other])) <= 10
            if places[one].shape == places[other].shape and np.abs(places[one] - places[other]).max() <= 4
        ]

    apart, crowded = version_of(maze, pool=32), version_of(maze, pool=80)
    assert not repeats(apart) and not warned(maze, apart, "list decisions")
    assert repeats(crowded) and warned(maze, crowded, "of the 80 states in the list decisions are much like")


@settings(max_examples=20)
@given(st.lists(EDITS, min_size=1, max_size=4), st.booleans())
def test_any_edits_leave_the_lists_of_a_fresh_study(maze, edits, through_a_file):
    definition = maze.version().definition
    file = tomllib.loads(definition.to_toml())
    for edit in edits:
        file |= edit
        edited = definition.overlaid(file, Path("study.toml")) if through_a_file else definition.changed(**edit)
        definition = freeze(edited, maze.materials).definition
    assert definition == freeze(definition.changed(states={}), maze.materials).definition


@pytest.mark.parametrize("conditions", [TREES[1:], TREES])
def test_fewer_predictions_leave_the_answers_alike_before_and_after(maze, conditions):
    ten = version_of(maze, predictions=10, conditions=conditions).definition
    for steps in plans(maze, freeze(ten.changed(predictions=5), maze.materials), ranks=8)[0]:
        answers = [Counter(s.key["choice"] for s in scored(steps) if s.scoring.phase == p) for p in ("before", "after")]
        assert max(((answers[0] - answers[1]) + (answers[1] - answers[0])).values(), default=0) <= 1


def test_states_that_the_researcher_chose_outlast_edits_that_do_not_concern_them(maze):
    definition = maze.version().definition
    replaced = with_replacement(definition, maze.materials, "decisions", definition.states["decisions"][0])
    edited = freeze(replaced.changed(examples=5, trials=2, quota=9), maze.materials).definition
    assert edited.states["decisions"] == replaced.states["decisions"] != definition.states["decisions"]
    written = definition.states["decisions"][::-1]
    by_hand = definition.changed(predictions=5, states=definition.states | {"decisions": written})
    assert freeze(by_hand, maze.materials).definition.states["decisions"] == written


def test_a_stored_studys_lists_stay_until_their_design_changes(workspace):
    unzip_released("format-1", workspace)
    for study in (Study(workspace.find("study", name)) for name in workspace.names("study")):
        definition = study.version().definition
        assert version_of(study, quota=77).definition.differences(definition) == ["quota"]
        others = {name: states for name, states in definition.states.items() if not name.startswith("inference")}
        more = definition.trials + 1
        assert version_of(study, trials=more).definition == version_of(study, trials=more, states=others).definition


@pytest.mark.parametrize("parts", [["route", "refined-tree"], ["summary", "policy-map"]])
def test_the_perfect_reader_reads_every_part_in_any_order(maze, parts):
    materials = maze.materials
    if "summary" in parts:
        # Two explanations that are no surrogates: one is right where it speaks, and the other always says the same.
        truth = [state.action if index % 2 else None for index, state in enumerate(materials.states)]
        like = materials.stored["highlights"]
        stored = {"summary": replace(like, actions=truth), "policy-map": replace(like, actions=[2] * len(truth))}
        materials = materials.changed(stored=materials.stored | stored)
    versions = [
        freeze(maze.version().definition.changed(conditions=[{"name": "c", "explanations": order}]), materials)
        for order in (parts, parts[::-1])
    ]
    chances = []
    for state in versions[0].definition.states["decisions"]:
        choices = choices_at(materials, state, as_moves=True)
        said = {choices.of(materials.explanation(name).actions[state]) for name in parts} - {None} or set(choices.names)
        chances.append(np.mean([answer == choices.made[materials.states[state].action] for answer in said]))
    assert [reader_scores(version, materials)[0].reader for version in versions] == [
        pytest.approx(np.mean(chances))
    ] * 2


def test_agents_with_one_goal_get_a_warning(designs):
    agents = opened(designs, "agents")
    goals = {"goal_question": True, "runs": ["clumsy", "cartpole"], "other_goals": ["Lose"]}
    assert warned(agents, version_of(agents, goals={"clumsy": "Win", "cartpole": "Win"}, **goals), "same goal, “Win”")
    assert not warned(agents, version_of(agents, goals={"clumsy": "Lean", "cartpole": "Win"}, **goals), "same goal")


@pytest.mark.parametrize("kept", ["policy", "everything", "nothing"])
def test_what_stays_on_screen_during_the_test(designed, kept):
    study = opened(designed, "maze")
    conditions = [{"name": "tree", "surrogate": "refined-tree"}, {"name": "looks", "explanations": ["saliency"]}]
    study.revise(study.version().definition.changed(conditions=conditions, during_test=kept))
    assert bool(warned(study, study.version(), "people in tree can consult")) == (kept == "policy")
    seen = set()
    for _ in conditions:
        trials = [screen for screen in finish(study, join(study)[0]) if screen["screen"] == "trial"]
        assert not any(trial["panels"] or trial["beside"] for trial in trials[: UNDERSTANDING["predictions"]])
        panels = trials[-1]["panels"]
        seen.add((bool(trials[-1]["beside"]), *((len(panel["blocks"]), len(panel["examples"])) for panel in panels)))
    expected = {"policy": {(True, (1, 0)), (False,)}, "everything": {(True, (1, 3)), (False, (0, 3))}}
    assert seen == expected.get(kept, {(False,)})


def test_prepare_films_the_studys_own_surrogate_when_the_run_has_another_of_that_name(designed, monkeypatch):
    study, run = opened(designed, "agents"), Run(designed.find("run", "clumsy"))
    held = study.materials
    swapped = {
        part: getattr(held, part) | {"tree": getattr(held, part)["linear"]} for part in ("surrogates", "results")
    }
    study.keep_materials(held.changed(**swapped))
    conditions = [{"name": "c", "surrogate": "tree"}]
    definition = study.version().definition.changed(runs=["clumsy"], clips=True, trials=2, conditions=conditions)
    with pytest.raises(NotPrepared):
        study.revise(definition)
    filmed, opening = [], media.opening
    monkeypatch.setattr(media, "opening", lambda *given: filmed.append(given[2].actions.tolist()) or opening(*given))
    complete_study(designed, study, definition=definition)
    assert study.revise(definition) == 2
    assert filmed[4:] == [run.evaluation("linear").actions_of(game).tolist() for game in range(4)]
