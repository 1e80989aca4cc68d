"""The held-out states that a study copies from a run: those to test people on, and those for them to study."""

from collections.abc import Collection, Sequence
from itertools import zip_longest

import numpy as np
from scipy.spatial.distance import cdist

from silver_core.account import moments
from silver_core.account.account import account_of
from silver_core.concepts import Concepts, States, concepts_for, has_concepts
from silver_core.explanations import explanations_of
from silver_core.runs.moments import decision_rows, example_episodes, live_rows
from silver_core.runs.run import Run, inputs_for
from silver_core.study.design.materials import EnvironmentWords, State

EXAMPLES = 24
SAMPLED = 200
MOST_COMPARED = 1_000
STATES_PER_OUTCOME = 5
FEWEST_EPISODES = 6
MOST_STEPS = 8_000
"""Frames come from replaying the episodes, so no further episode is searched once they hold this many steps."""
NEAR = 0.2
"""Two states are near-duplicates when their values differ by no more than this many SDs, as a root mean square.

In MsPacman that is the same junction and heading, with the ghosts and dots much the same.
"""
TRAIL_STEPS = 15
SCREEN = np.array([160, 210])
LONGEST_STRIDE = 0.15
"""As a share of the screen. A figure that moves further in one step has gone through a tunnel, or started again."""


def _standardised(run: Run, rows: Sequence[int]) -> list[np.ndarray]:
    """The states as the agent encodes them and as concepts describe them, in SDs of all the held-out decisions."""
    everywhere = States.of(run.held_out, [*rows, *decision_rows(run, range(len(run.held_out.lengths)))])
    tables = [(everywhere.features, list[int]())]
    if has_concepts(run.card.env):
        concepts = concepts_for(run.card.env)
        tables.append((concepts.read(everywhere), list(concepts.flags)))
    standardised = []
    for table, flags in tables:
        spread = table[len(rows) :].std(axis=0)
        varying = spread > 0
        # In SDs, one rare flag would outweigh everything that two states share.
        spread[flags] = 1
        standardised += [table[: len(rows), varying] / spread[varying]] if varying.any() else []
    return standardised


def near_duplicates(run: Run, rows: Sequence[int], shown: int = 0) -> np.ndarray:
    """Which states to set aside, so that the rest all differ from one another and from those that people study.

    Args:
        run: Whose held-out episodes hold the states.
        rows: The states, those that are wanted most first.
        shown: How many of the first are examples. No later state may be like one, even one that is set aside.
    """
    alike = np.zeros((len(rows), len(rows)), bool)
    for table in _standardised(run, rows):
        alike |= cdist(table, table) <= NEAR * np.sqrt(table.shape[1])
    duplicates = np.zeros(len(rows), bool)
    for index in range(len(rows)):
        counted = ~duplicates[:index] | ((np.arange(index) < shown) & (index >= shown))
        duplicates[index] = alike[index, :index][counted].any()
    return duplicates


def _distinct_first(run: Run, rows: Sequence[int], examples: Sequence[int] = ()) -> list[int]:
    duplicates = near_duplicates(run, [*examples, *rows], len(examples))[len(examples) :]
    return [rows[index] for index in np.argsort(duplicates, kind="stable")]


def _test_episodes(run: Run) -> list[int]:
    """Those after the examples' episodes; or all, where the episodes are too short to spare any."""
    lengths = run.held_out.lengths
    episodes: list[int] = []
    for episode in range(len(example_episodes(run)), len(lengths)):
        enough = len(decision_rows(run, episodes)) >= SAMPLED
        if lengths[episodes].sum() > MOST_STEPS * (1 if enough else 3) or (enough and len(episodes) >= FEWEST_EPISODES):
            break
        episodes.append(episode)
    return episodes if len(live_rows(run, episodes)) >= SAMPLED else list(range(len(lengths)))


def _example_rows(run: Run, rng: np.random.Generator) -> list[int]:
    """Decisions that every explanation of a state can speak of, taken from each of the first episodes in turn."""
    rows = decision_rows(run, example_episodes(run))
    if (account := account_of(run)) and not account.found.has_ablations:
        # Those that the account in full will explain.
        rows = rows[np.isin(rows, moments.example_rows(run)) | (rows < moments.steps_replayed(run))]
    for explanation in explanations_of(run).values():
        if explanation.scope == "state":
            rows = rows[np.isin(rows, explanation.rows())]
    rows = rng.permutation(rows)
    by_episode = [rows[run.held_out.episode_of_row[rows] == episode].tolist() for episode in example_episodes(run)]
    count = min(EXAMPLES, 1 + run.held_out.distinct_states // 4)
    in_turn = [row for turn in zip_longest(*by_episode) for row in turn if row is not None]
    return _distinct_first(run, in_turn[:MOST_COMPARED])[:count]


def example_rows(run: Run) -> dict[int, str]:
    """As `chosen_rows`, for a run of which a study shows examples alone."""
    return dict.fromkeys(_example_rows(run, np.random.default_rng(0)), "example")


def chosen_rows(run: Run, seen: Collection[int]) -> dict[int, str]:
    """Each row with its use: the examples, the sample, and then the rest.

    `seen` are the fingerprints of the states taken from the study's other runs.
    """
    episodes, rng, searched = run.held_out, np.random.default_rng(0), _test_episodes(run)
    examples = _example_rows(run, rng)
    taken = [*seen, *episodes.fingerprints[examples]]

    def fresh(rows: np.ndarray) -> np.ndarray:
        return rng.permutation(rows[~np.isin(episodes.fingerprints[rows], taken)])

    sample = _distinct_first(run, fresh(decision_rows(run, searched))[:MOST_COMPARED].tolist(), examples)[:SAMPLED]
    taken += episodes.fingerprints[sample].tolist()
    others = fresh(live_rows(run, searched))
    extra = others[: SAMPLED - len(sample)].tolist()
    for surrogate in run.surrogates.values():
        outcomes = surrogate.outcomes(inputs_for(surrogate, episodes)[others])
        for outcome in np.unique(outcomes):
            extra += others[outcomes == outcome][:STATES_PER_OUTCOME].tolist()
    return dict.fromkeys(examples, "example") | dict.fromkeys(sample, "sample") | dict.fromkeys(extra, "outcome")


def _trail(run: Run, concepts: Concepts, row: int) -> list[tuple[float, float]]:
    episodes, states = run.held_out, States.of(run.held_out)
    trail: list[np.ndarray] = []
    for earlier in range(max(episodes.offsets[episodes.episode_of_row[row]], row - TRAIL_STEPS), row + 1):
        player = next((sprite for sprite in concepts.sprites_at(states, earlier) if sprite.kind == "player"), None)
        if player is None:
            trail = []
            continue
        place = np.array([player.left + player.width / 2, player.top + player.height / 2]) / SCREEN
        jumped = trail and np.abs(place - trail[-1]).max() > LONGEST_STRIDE
        trail = [place] if jumped else [*trail, place]
    return [(round(x, 3), round(y, 3)) for x, y in trail]


def states_at(run: Run, uses: dict[int, str]) -> list[State]:
    """The states that `chosen_rows` gave, in the order in which they were played."""
    episodes, env, rows = run.held_out, run.card.env, sorted(uses)
    duplicates = dict(zip(uses, near_duplicates(run, list(uses), list(uses.values()).count("example")), strict=True))
    states = [
        State(
            features=episodes.features[row].tolist(),
            observations=episodes.observations[row].tolist() if run.card.stores_observations else (),
            action=episodes.actions[row],
            row=row,
            use=uses[row],
            near_duplicate=bool(duplicates[row]),
        )
        for row in rows
    ]
    if not has_concepts(env):
        return states
    concepts, batch = concepts_for(env), States.of(episodes, rows)
    moves = np.column_stack(
        [concepts.moves_made(batch, np.full(len(rows), action)) for action in range(len(env.choices))]
    )
    possible, decisions, baselines = concepts.possible(batch), concepts.decisions(batch), concepts.habits(batch)
    return [
        state.changed(
            decision=bool(decisions[index] and possible[index, moves[index, state.action]]),
            moves=moves[index].tolist(),
            possible=np.flatnonzero(possible[index]).tolist(),
            trail=_trail(run, concepts, row) if env.atari else (),
            habits={name: int(made[index]) for name, made in baselines.items()},
        )
        for index, (row, state) in enumerate(zip(rows, states, strict=True))
    ]


def environment_words(run: Run) -> EnvironmentWords | None:
    if not has_concepts(run.card.env):
        return None
    concepts = concepts_for(run.card.env)
    measures = {column.name: column.about for column in concepts.columns if column.about}
    return EnvironmentWords(
        goal=concepts.goal, figure=concepts.figure, decision=concepts.decision, moves=concepts.moves, measures=measures
    )
