"""The held-out states that a study copies from a run: those to test people on, and those for them to study."""

from collections.abc import Collection
from itertools import zip_longest

import numpy as np

from silver_core.concepts import Concepts, States, concepts_for, has_concepts
from silver_core.explanations import explanations_of
from silver_core.runs.moments import decision_rows, example_games, live_rows
from silver_core.runs.run import Run, inputs_for
from silver_core.study.design.materials import Game, State

EXAMPLES = 24
SAMPLED = 200
STATES_PER_OUTCOME = 5
FEWEST_GAMES = 6
MOST_STEPS = 8_000
"""Frames come from replaying the games, so no further game is searched once they hold this many steps."""
TRAIL_STEPS = 15
SCREEN = np.array([160, 210])
LONGEST_STRIDE = 0.15
"""As a share of the screen. A figure that moves further in one step has gone through a tunnel, or started again."""


def _test_games(run: Run) -> list[int]:
    """Those after the examples' games; or all, where the games are too short to spare any."""
    lengths = run.held_out.lengths
    games: list[int] = []
    for game in range(len(example_games(run)), len(lengths)):
        enough = len(decision_rows(run, games)) >= SAMPLED
        if lengths[games].sum() > MOST_STEPS * (1 if enough else 3) or (enough and len(games) >= FEWEST_GAMES):
            break
        games.append(game)
    return games if len(live_rows(run, games)) >= SAMPLED else list(range(len(lengths)))


def _example_rows(run: Run, rng: np.random.Generator) -> list[int]:
    """Decisions that every explanation of a state can speak of, taken from each of the first games in turn."""
    rows = decision_rows(run, example_games(run))
    for explanation in explanations_of(run).values():
        if explanation.scope == "state":
            rows = rows[np.isin(rows, explanation.rows())]
    rows = rng.permutation(rows)
    by_game = [rows[run.held_out.games[rows] == game].tolist() for game in example_games(run)]
    count = min(EXAMPLES, 1 + run.held_out.distinct_states // 4)
    return [row for turn in zip_longest(*by_game) for row in turn if row is not None][:count]


def chosen_rows(run: Run, seen: Collection[int]) -> dict[int, str]:
    """Each row with its use, in order. `seen` are the fingerprints of the states taken from the study's other runs."""
    games, rng, searched = run.held_out, np.random.default_rng(0), _test_games(run)
    examples = _example_rows(run, rng)
    taken = [*seen, *games.fingerprints[examples]]

    def fresh(rows: np.ndarray) -> np.ndarray:
        return rng.permutation(rows[~np.isin(games.fingerprints[rows], taken)])

    sample = fresh(decision_rows(run, searched))[:SAMPLED].tolist()
    taken += games.fingerprints[sample].tolist()
    others = fresh(live_rows(run, searched))
    extra = others[: SAMPLED - len(sample)].tolist()
    for surrogate in run.surrogates.values():
        outcomes = surrogate.outcomes(inputs_for(surrogate, games)[others])
        for outcome in np.unique(outcomes):
            extra += others[outcomes == outcome][:STATES_PER_OUTCOME].tolist()
    uses = dict.fromkeys(extra, "outcome") | dict.fromkeys(sample, "sample") | dict.fromkeys(examples, "example")
    return dict(sorted(uses.items()))


def _trail(run: Run, concepts: Concepts, row: int) -> list[tuple[float, float]]:
    games = run.held_out
    trail: list[np.ndarray] = []
    for earlier in range(max(games.offsets[games.games[row]], row - TRAIL_STEPS), row + 1):
        player = next((sprite for sprite in concepts.sprites(games.ram[earlier]) if sprite.kind == "player"), None)
        if player is None:
            trail = []
            continue
        place = np.array([player.left + player.width / 2, player.top + player.height / 2]) / SCREEN
        jumped = trail and np.abs(place - trail[-1]).max() > LONGEST_STRIDE
        trail = [place] if jumped else [*trail, place]
    return [(round(x, 3), round(y, 3)) for x, y in trail]


def states_at(run: Run, uses: dict[int, str]) -> list[State]:
    games, env, rows = run.held_out, run.card.env, list(uses)
    states = [
        State(features=games.features[row].tolist(), action=games.actions[row], row=row, use=use)
        for row, use in uses.items()
    ]
    if not has_concepts(env):
        return states
    concepts, batch = concepts_for(env), States.of(games, rows)
    moves = np.column_stack(
        [concepts.moves_made(batch, np.full(len(rows), action)) for action in range(len(env.choices))]
    )
    possible, decisions, habits = concepts.possible(batch), concepts.decisions(batch), concepts.habits(batch)
    return [
        state.changed(
            decision=bool(decisions[index] and possible[index, moves[index, state.action]]),
            moves=moves[index].tolist(),
            possible=np.flatnonzero(possible[index]).tolist(),
            trail=_trail(run, concepts, row) if env.atari else (),
            habits={name: int(made[index]) for name, made in habits.items()},
        )
        for index, (row, state) in enumerate(zip(rows, states, strict=True))
    ]


def game_of(run: Run) -> Game | None:
    if not has_concepts(run.card.env):
        return None
    concepts = concepts_for(run.card.env)
    measures = {column.name: column.about for column in concepts.columns if column.about}
    return Game(
        goal=concepts.goal, figure=concepts.figure, decision=concepts.decision, moves=concepts.moves, measures=measures
    )
