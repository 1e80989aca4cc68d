"""Fidelity on new decisions and after a detour, checked against plain loops over the stored episodes."""

import itertools
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from silver_core.account.account import account_of
from silver_core.account.summary import figures, summary
from silver_core.concepts import States
from silver_core.explanations.opening import fidelity_blocks
from silver_core.figures import performance, tables
from silver_core.figures.style import policy_colours
from silver_core.phrasing import percent
from silver_core.runs import findings
from silver_core.runs.fidelity import FairFidelity, Fidelity, unseen
from silver_core.runs.surrogate_labels import surrogate_labels
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import Estimate

ROWS = st.lists(st.tuples(*[st.sampled_from([0.0, -0.0, 1.0, -1.0, 2.0, 0.5])] * 3), min_size=1, max_size=40)


@given(ROWS, ROWS)
def test_a_row_is_unseen_when_no_known_row_equals_it(asked, known):
    assert unseen(np.array(asked), [np.array(known)]).tolist() == [row not in known for row in asked]


@given(st.integers(1, 10_000).flatmap(lambda total: st.tuples(st.integers(0, total), st.just(total))))
def test_only_all_is_100_per_cent_and_only_none_is_0(counts):
    some, total = counts
    assert (percent(some / total) == "100%") == (some == total)
    assert (percent(some / total) == "0%") == (some == 0)


@pytest.mark.parametrize(
    "new, new_count, off_route, words",
    [
        (0.5, 280, 0.6, "50% of new steps (60% after a detour; 79% counting repeats)"),
        (0.79, 1000, 0.6, "79% of new steps (60% after a detour)"),
        (0.5, 4, 0.6, "60% of steps after a detour (50% on the 4 new ones; 79% counting repeats)"),
        (None, 0, 0.6, "60% of steps after a detour (79% without one, where none is new)"),
        (None, 0, None, "79% of held-out steps (none of them new)"),
    ],
)
def test_the_words_lead_with_the_fairest_figure_that_has_enough_states(new, new_count, off_route, words):
    new, off_route = (share and Estimate(mean=share) for share in (new, off_route))
    fair = FairFidelity(new=new, off_route=off_route, critical=None, new_count=new_count, held_out_count=1000)
    assert Fidelity(Estimate(mean=0.79), fair).words("steps") == words


def test_a_detour_leaves_the_held_out_episode_at_its_start_and_hands_back_at_its_end(pacman):
    off_route, usual = pacman.off_route, pacman.held_out
    played = off_route.episodes
    assert (played.seeds == usual.seeds).all()
    for number, detour in enumerate(off_route.plan.detours):
        rows = played.rows(number)
        executed, own = played.executed[rows], played.actions[rows]
        assert (played.ram[rows][: detour.start + 1] == usual.ram[usual.rows(number)][: detour.start + 1]).all()
        assert executed[detour.start : detour.end].tolist() == list(detour.actions) and len(detour.actions) == 15
        assert (executed[detour.end :] == own[detour.end :]).all()
        assert off_route.after_detour[rows].tolist() == [step >= detour.end for step in range(len(own))]


def test_a_surrogates_fair_figures_are_what_the_stored_episodes_give(pacman):
    model, fair = pacman.surrogate("refined-tree"), pacman.results["refined-tree"].fair
    usual, off_route = pacman.held_out, pacman.off_route
    right = model.predict(usual.features) == usual.actions
    screens, features = set(pacman.rollouts.fingerprints), set(map(tuple, pacman.rollouts.features))
    new = [
        s not in screens and tuple(f) not in features for s, f in zip(usual.fingerprints, usual.features, strict=True)
    ]
    assert 0 < fair.new_count == sum(new) < len(usual) and fair.new.mean == pytest.approx(right[new].mean())
    right_off_route = model.predict(off_route.episodes.features) == off_route.episodes.actions
    assert fair.off_route.mean == pytest.approx(right_off_route[off_route.after_detour].mean())
    gaps = [sorted(values)[-1] - sorted(values)[-2] for values in usual.outputs]
    assert fair.critical.mean == pytest.approx(right[np.argsort(gaps)[-len(gaps) // 4 :]].mean(), abs=0.01)


def test_the_trees_new_decisions_repeat_none_that_were_collected(explained_pacman):
    run, account = explained_pacman, account_of(explained_pacman)
    concepts, told = account.concepts, figures(account)["tree"]

    def decisions(episodes, counted=True):
        states = States.of(episodes)
        at = concepts.decisions(states) & counted
        right = account.tree.agrees(states[at], episodes.actions[at])
        return [tuple(row) for row in concepts.read(states[at])], right

    further = [Rollouts.load(run.extra(name)) for name in ("concept-games.npz", "concept-detours.npz")]
    collected, _ = decisions(Rollouts.join([run.rollouts, *further]))
    held_out, right = decisions(run.held_out)
    new = [row not in set(collected) for row in held_out]
    # This run has one round of fitting, so the tree met no states of its own.
    assert 0 < told["new_decisions"] == sum(new) < len(new)
    assert told["decision_fidelity_new"] == pytest.approx(right[new].mean())
    assert told["decision_fidelity"] == pytest.approx(right.mean())
    _, right = decisions(run.off_route.episodes, run.off_route.after_detour)
    assert told["decision_fidelity_off_route"] == pytest.approx(right.mean())


def test_the_baselines_repeat_and_reverse_the_last_move(explained_cartpole):
    usual, told = explained_cartpole.held_out, figures(account_of(explained_cartpole))["baselines"]
    episodes = [usual.actions[usual.rows(number)] for number in range(len(usual.lengths))]
    repeats = np.mean([first == second for moves in episodes for first, second in itertools.pairwise(moves)])
    assert told["repeat the last move"] == pytest.approx(repeats, abs=0.003)
    assert told["reverse the last move"] == pytest.approx(1 - repeats, abs=0.003)


def test_a_model_has_one_name_and_one_figure_in_sentences_tables_and_plots(explained_pacman):
    run, account = explained_pacman, account_of(explained_pacman)
    table = tables.readable_results(run).set_index("Policy")
    opening = fidelity_blocks(account)[0]
    (plotted,) = [bars for bars in performance.by_policy(run, "fidelity").data if bars.name == "New"]
    for (name, result), length in zip(run.results.items(), plotted.x, strict=True):
        figure = percent(length)
        assert f"{figure} of new " in findings.performance(name, result, run.record.agent)
        assert table.New[name].startswith(figure)
        counted = "move at {} of new decisions" if "concept" in name else "action in {} of new states"
        assert surrogate_labels(run)[name].endswith(f"same {counted.format(figure)}")
        beside = [row[opening.header.index("New")] for row in opening.rows if row[0].endswith(f" {name}")]
        assert beside == [table.New[name]] * bool(result.decision_fidelity)
    first, second, *others = surrogate_labels(run).values()
    assert first.startswith(f"Concept tree · {len(account.tree.leaves)} leaves")
    assert second.startswith("Refined tree over features")
    assert len({label.partition(" · ")[0] for label in others}) == len(run.results) - 2
    assert re.search(r"rules give its move at (\d+%)", summary(account)[-1])[1] == table.New["concept-tree"].split()[0]


def test_no_two_policies_share_a_colour(explained_pacman):
    bars = performance.across_runs([explained_pacman], "returns").data
    assert len({bar.marker.color for bar in bars}) == len(bars) == len(explained_pacman.results) + 1
    assert len(set(policy_colours([*explained_pacman.results, *"abcdefghijklmno"]).values())) == len(bars) + 14
