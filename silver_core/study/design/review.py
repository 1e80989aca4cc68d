"""What a design can show, before anyone is paid: the perfect reader's scores, and warnings."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from silver_core.study.design.choices import Choices, choices_at
from silver_core.study.design.definition import Condition
from silver_core.study.design.materials import Materials
from silver_core.study.design.pools import Chooser
from silver_core.study.design.presets import MOST_READABLE_LEAVES
from silver_core.study.design.trials import Version, runs_in
from silver_core.surrogates import Tree

LEVEL = 0.05
"""A reader who beats the best habit by no more than this is level with it."""
MUCH_LESS_FAITHFUL = 0.1


@dataclass(frozen=True)
class ReaderScore:
    """Expected accuracies over the whole pool of one condition's prediction trials."""

    label: str
    states: int
    reader: float | None
    """Of someone who applies the explanation without a slip, and guesses where it is silent. None if it has no rule."""
    habit: str
    habit_score: float
    chance: float

    @property
    def is_level(self) -> bool:
        return self.reader is not None and self.reader <= self.habit_score + LEVEL


def _score(answers: Sequence[str | None], choices: Sequence[Choices], keys: Sequence[str]) -> float:
    """An answer that is not on offer becomes a guess."""
    trials = zip(answers, choices, keys, strict=True)
    return float(np.mean([answer == key if answer in own.names else 1 / len(own.names) for answer, own, key in trials]))


def _reader_score(version: Version, materials: Materials, condition: Condition) -> ReaderScore:
    label, as_moves = version.definition.label(condition, materials.run), version.definition.predict == "moves"
    trials = version.trials[label]["prediction"]
    states = [materials.states[trial.state] for trial in trials]
    choices = [choices_at(materials, trial.state, as_moves) for trial in trials]
    keys = [own.made[trial.agent_action] for own, trial in zip(choices, trials, strict=True)]

    habits = {f"always {key}": [key] * len(keys) for key in Counter(keys)}
    if as_moves and materials.game:
        moves = materials.game.moves
        habits |= {name: [moves[state.habits[name]].name for state in states] for name in states[0].habits}
    scores = {name: _score(answers, choices, keys) for name, answers in habits.items()}
    best = max(scores, key=scores.__getitem__)

    reader = None
    if guiding := materials.guiding(condition.shows):
        actions = materials.showing(guiding).actions
        reader = _score([own.of(actions[t.state]) for own, t in zip(choices, trials, strict=True)], choices, keys)
    return ReaderScore(label, len(trials), reader, best, scores[best], _score([None] * len(keys), choices, keys))


def reader_scores(version: Version, materials: Materials) -> list[ReaderScore]:
    """For each run and condition. Empty in a study without predictions."""
    definition = version.definition
    runs = runs_in(definition, materials) if definition.predictions else []
    return [_reader_score(version, own, condition) for own in runs for condition in definition.conditions]


def better_tree(name: str, trees: Mapping[str, Tree], fidelities: Mapping[str, float]) -> str | None:
    """A warning, if another of these trees is of readable size and agrees with the agent much more often."""
    if name not in trees:
        return None
    # Agreement on moves is easier than agreement on actions, so only trees of one sort are compared.
    alike = [other for other, tree in trees.items() if tree.names_moves == trees[name].names_moves]
    readable = [other for other in alike if trees[other].size <= MOST_READABLE_LEAVES]
    best = max(readable, key=fidelities.__getitem__, default=name)
    if fidelities[best] - fidelities[name] < MUCH_LESS_FAITHFUL:
        return None
    return (
        f"{name} agrees with the agent in {fidelities[name]:.0%} of states, while {best}, with {trees[best].size} "
        f"leaves, agrees in {fidelities[best]:.0%}."
    )


def _about_trees(version: Version, materials: Materials) -> Iterator[str]:
    trees, definition = materials.trees, version.definition
    shown = materials.models(definition.shown)
    for condition in definition.conditions:
        label = definition.label(condition, materials.run)
        for name in materials.models(condition.shows):
            if name not in trees:
                continue
            if trees[name].size > MOST_READABLE_LEAVES:
                yield f"{label} has {trees[name].size} leaves, so participants will need to pan and zoom."
            unused = {other: tree for other, tree in trees.items() if other == name or other not in shown}
            if warning := better_tree(name, unused, materials.fidelities):
                yield f"In {materials.run}, {warning}"
        answers = [trial.surrogate_action for trial in version.trials[label]["inference"]]
        if len(answers) > 2 and (share := max(map(answers.count, answers)) / len(answers)) > 2 / 3:
            yield f"In {label}, always giving the same answer scores {share:.0%}."


def _about_balance(version: Version, materials: Materials) -> Iterator[str]:
    definition = version.definition
    if not (definition.predictions and definition.half_right):
        return
    chooser = Chooser(definition, materials)
    for name, pool in chooser.pools.items():
        if pool.task == "prediction" and chooser.imbalance(name, definition.states[name]):
            yield f"Some people will not see each surrogate be right on half of their trials from the list {name}."


def _about_the_design(version: Version, materials: Materials) -> Iterator[str]:
    definition = version.definition
    first = runs_in(definition, materials)[0]
    for score in [] if definition.half_right else reader_scores(version, materials):
        if score.is_level:
            yield (
                f"A perfect reader of {score.label} scores {score.reader:.0%}, and the habit “{score.habit}” "
                f"{score.habit_score:.0%}. This study can hardly show that it helps."
            )
    if definition.clips and version.clip_games == 1 and first.source and first.models(definition.shown):
        yield "Everyone sees clips of one game. Press Prepare in the Builder, and the next edit will use several."
    if definition.pretest and any(len({cell.run for cell in cells}) < len(cells) for cells in definition.layouts):
        yield "People meet an agent more than once, so only their first test comes before any explanation of it."
    if definition.comparisons and any("summary" in condition.shows for condition in definition.conditions):
        yield "A summary may state its agent's score, which would give away the answer to a comparison."
    if not all(own.has_pictures for own in runs_in(definition, materials)):
        yield "This environment draws no pictures, so the study has no frames and no clips."


def design_warnings(version: Version, materials: Materials) -> list[str]:
    runs = runs_in(version.definition, materials)
    own = [warning for run in runs for check in (_about_trees, _about_balance) for warning in check(version, run)]
    return [*own, *_about_the_design(version, materials)]
