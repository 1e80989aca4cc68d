"""What trees, explanations and studies rely on in a set of concepts, checked on real states."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from silver_core.concepts.game import Concepts
from silver_core.concepts.inputs import Inputs, States

ROWS_TRIED_ALONE = 8
SCREEN = (160, 210)


def _some_rows(states: States) -> list[int]:
    return np.linspace(0, len(states) - 1, ROWS_TRIED_ALONE).astype(int).tolist()


def faults_of_inputs(inputs: Inputs, states: States) -> Iterator[str]:
    """What is wrong with the columns and their values, each as a clause."""
    table = inputs.read(states)
    alone = np.vstack([inputs.read(states[[row]]) for row in _some_rows(states)])
    statements = Counter(
        words.lower() for column in inputs.columns for words in (column.name, column.opposite) if words
    )
    yield from (f"“{words}” names two things" for words, count in statements.items() if count > 1)
    if not np.ptp(table, axis=0).any():
        yield "no concept ever changes"
    for column, values, own in zip(inputs.columns, table.T, alone.T, strict=True):
        if not np.isfinite(values).all():
            yield f"“{column.name}” is not always a finite number"
        elif not np.allclose(own, values[_some_rows(states)]):
            yield f"“{column.name}” depends on the other states of its batch"
        if column.kind == "flag" and not np.isin(values, (0, 1)).all():
            yield f"“{column.name}” is a flag, but is not always 0 or 1"
        if column.phrase and column.phrase.count("{}") != 1:
            yield f"the phrase of “{column.name}” needs one {{}}"
        if column.zero and (values < 0).any():
            yield f"“{column.name}” has words for `zero`, but can be negative"
        if column.cap and (column.cap.value is None or (values > np.float32(column.cap.value)).any()):
            yield f"the `cap` of “{column.name}” must give its highest value"
        if bool(column.needs) > bool(column.none) or (column.none and column.none.value is None and not column.needs):
            yield f"“{column.name}” must have `none` with a value, or both `none` and `needs`"
        elif column.needs and column.none and column.none.value is not None:
            absent = inputs.read(states, [column.needs])[:, 0] == 0
            if (values[absent] != np.float32(column.none.value)).any():
                yield f"“{column.name}” must be {column.none.value:g} wherever “{column.needs}” is false"
    for word in sorted({column.one_of for column in inputs.columns} - {""}):
        if (table[:, [column.one_of == word for column in inputs.columns]].sum(axis=1) > 1).any():
            yield f"two flags with `one_of` “{word}” are true at once"


def _faults_of_moves(concepts: Concepts, states: States) -> Iterator[str]:
    count, moves = len(states), range(len(concepts.moves))
    names = [move.name for move in concepts.moves] + [tactic.name for tactic in concepts.tactics]
    yield from (f"two moves or tactics are called “{name}”" for name in names if names.count(name) > 1)
    for tactic in concepts.tactics:
        if len(tactic.flags) != len(moves) or concepts.read(states, tactic.flags).sum(axis=1).max() > 1:
            yield f"“{tactic.name}” needs one flag for each move, of which at most one is true"
    possible, decisions = concepts.possible(states), concepts.decisions(states)
    if not possible.any(axis=1).all():
        yield "no move is possible in some states"
    if not decisions.any() or not concepts.live(states)[decisions].all():
        yield "some states must be `decisions`, and each of those `live`"
    for index, move in enumerate(concepts.moves):
        made = concepts.moves_made(states, concepts.actions_for(np.full(count, index)))
        if (made[decisions & possible[:, index]] != index).any():
            yield f"the first action of “{move.name}” does not always make that move"
    given = [
        ("`moves_made`", concepts.moves_made(states, np.full(count, action))) for action in range(len(concepts.actions))
    ]
    for name, made in (*given, *((f"the baseline “{name}”", made) for name, made in concepts.habits(states).items())):
        if np.shape(made) != (count,) or not np.isin(made, moves).all():
            yield f"{name} must give a move's index for each state"


def _faults_of_screen(concepts: Concepts, states: States) -> Iterator[str]:
    place = concepts.place(states)
    if place is not None and (place.shape != (len(states), 2) or not ((place >= 0) & (place < SCREEN)).all()):
        yield "`place` must give x and y on the screen for each state"
    for ram in states.ram[::10]:
        sprites = concepts.sprites(ram)
        if sprites and [sprite.kind for sprite in sprites].count("player") != 1:
            yield "`sprites` must give exactly one of the kind “player”"
        for kind in sorted({sprite.kind for sprite in sprites}):
            edited = concepts.without(ram.copy(), [sprite for sprite in sprites if sprite.kind == kind])
            if edited is not None and (edited == ram).all():
                yield f"`without` must remove “{kind}”, or return None"


def _faults_of_edits(concepts: Concepts, states: States) -> Iterator[str]:
    yield from (f"`derived` names “{name}”, which is no column" for name in set(concepts.derived) - set(concepts.names))
    for row in _some_rows(states):
        state = concepts.state(states, row)
        name = next(name for name in reversed(concepts.names) if name not in concepts.derived)
        followed = dict(state)
        concepts.follow(followed, name, state[name])
        changed = [name for name in state if not np.isclose(followed[name], state[name], atol=1e-4, equal_nan=True)]
        yield from (f"`follow` and `values` disagree about “{name}”" for name in changed)


def faults_of_concepts(concepts: Concepts, states: States) -> Iterator[str]:
    """Everything that is wrong with the concepts in these states, each as a clause."""
    if not (concepts.goal and concepts.figure):
        yield "`goal` and `figure` must not be empty"
    yield from faults_of_inputs(concepts, states)
    yield from _faults_of_moves(concepts, states)
    if (decisions := concepts.decisions(states)).any():
        yield from _faults_of_screen(concepts, states[decisions])
        yield from _faults_of_edits(concepts, states[decisions])
