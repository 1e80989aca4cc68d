"""What a design can show, before anyone is paid: the perfect reader's scores, and warnings."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from silver_core.phrasing import capitalised, listed
from silver_core.runs.fidelity import Measure
from silver_core.runs.findings import agreement
from silver_core.runs.records import PolicyResult
from silver_core.runs.surrogate_labels import surrogate_title
from silver_core.schema.cards import EnvSpec
from silver_core.study.design.choices import Choices, choices_at
from silver_core.study.design.definition import Condition, Definition
from silver_core.study.design.materials import Materials
from silver_core.study.design.pools import Chooser, pools_of
from silver_core.study.design.presets import MOST_READABLE_LEAVES
from silver_core.study.design.tasks.prediction import Prediction
from silver_core.study.design.trials import Version, runs_in
from silver_core.surrogates import Tree

LEVEL = 0.05
"""A reader who beats the best baseline by no more than this is level with it."""
MUCH_LESS_FAITHFUL = 0.1


@dataclass(frozen=True)
class ReaderScore:
    """Expected accuracies over the whole pool of one condition's prediction trials."""

    label: str
    states: int
    reader: float | None
    """Of someone who applies every explanation without a slip. Where they disagree, this reader picks one of their
    answers at random, and where all are silent, guesses. None if none gives a rule."""
    habit: str
    habit_score: float
    chance: float

    @property
    def is_level(self) -> bool:
        return self.reader is not None and self.reader <= self.habit_score + LEVEL


def _score(advice: Collection[Sequence[str | None]], choices: Sequence[Choices], keys: Sequence[str]) -> float:
    """The accuracy of picking among the options that are advised in each trial, or among all where none is."""
    chances = []
    for trial, (own, key) in enumerate(zip(choices, keys, strict=True)):
        considered = {answers[trial] for answers in advice} & set(own.names) or set(own.names)
        chances.append((key in considered) / len(considered))
    return float(np.mean(chances))


def _reader_score(version: Version, materials: Materials, condition: Condition) -> ReaderScore:
    label, as_moves = version.definition.label(condition, materials.run), version.definition.predict == "moves"
    trials = version.trials[label][Prediction.name]
    states = [materials.states[trial.state] for trial in trials]
    choices = [choices_at(materials, trial.state, as_moves) for trial in trials]
    keys = [own.made[trial.agent_action] for own, trial in zip(choices, trials, strict=True)]

    baselines = {f"always {key}": [key] * len(keys) for key in Counter(keys)}
    if as_moves and materials.game:
        moves = materials.game.moves
        baselines |= {name: [moves[state.habits[name]].name for state in states] for name in states[0].habits}
    scores = {name: _score([answers], choices, keys) for name, answers in baselines.items()}
    best = max(scores, key=scores.__getitem__)

    advice = [
        [own.of(materials.explanation(name).actions[trial.state]) for own, trial in zip(choices, trials, strict=True)]
        for name in materials.with_rules(condition.shows)
    ]
    reader = _score(advice, choices, keys) if advice else None
    return ReaderScore(label, len(trials), reader, best, scores[best], _score([], choices, keys))


def reader_scores(version: Version, materials: Materials) -> list[ReaderScore]:
    """For each run and condition. Empty in a study without predictions."""
    definition = version.definition
    runs = runs_in(definition, materials) if definition.predictions else []
    return [_reader_score(version, own, condition) for own in runs for condition in definition.conditions]


def better_tree(name: str, trees: Mapping[str, Tree], results: Mapping[str, PolicyResult], env: EnvSpec) -> str | None:
    """A warning, if another of these trees is of readable size and agrees with the agent much more often."""
    if name not in trees:
        return None
    # Agreement on moves is easier than agreement on actions, so only trees of one sort are compared.
    alike = [other for other, tree in trees.items() if tree.names_moves == trees[name].names_moves]
    readable = [other for other in alike if trees[other].size <= MOST_READABLE_LEAVES]
    fidelities = {other: own for other in (name, *readable) if (own := results[other].reported_fidelity)}
    # The fairest measure that they all have.
    lead = fidelities[name].lead
    measure: Measure = lead if all(own.by(lead) for own in fidelities.values()) else "held_out"
    shares = {other: (own.by(measure) or own.held_out).mean for other, own in fidelities.items()}
    best = max(shares, key=shares.__getitem__)
    if shares[best] - shares[name] < MUCH_LESS_FAITHFUL:
        return None
    titles = {one: f"“{capitalised(surrogate_title(one, trees[one], env))}” ({one})" for one in (name, best)}
    rival = f"{titles[best]}, with {trees[best].size} leaves, {agreement(results[best])}"
    return f"{titles[name]} {agreement(results[name])}, while {rival}."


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
            if warning := better_tree(name, unused, materials.results, materials.env):
                yield f"In {materials.run}, {warning}"


def _about_balance(version: Version, materials: Materials) -> Iterator[str]:
    definition = version.definition
    chooser = Chooser(definition, materials)
    for name, pool in chooser.pools.items():
        if pool.sampling == "half-right" and chooser.imbalance(name, definition.states[name]):
            yield f"Some people will not see each surrogate be right on half of their trials from the list {name}."


def _about_near_duplicates(version: Version, materials: Materials) -> Iterator[str]:
    for name, pool in pools_of(version.definition, materials).items():
        if count := sum(materials.states[state].near_duplicate for state in version.definition.states[name]):
            other = "another example" if pool.sampling == "examples" else "an example or another state"
            yield (
                f"{count} of the {pool.size} states in the list {name} {'is' if count == 1 else 'are'} much like "
                f"{other}, as the run has too few that differ. Use a smaller pool, or a run with more episodes."
            )


def _about_sampling(version: Version, materials: Materials) -> Iterator[str]:
    if version.definition.predictions and (best := materials.best_possible_fidelity) is not None:
        yield (
            f"The agent of {materials.run} samples its actions, so the key of a prediction is the action that was "
            f"drawn. That is its likeliest action in {best:.0%} of held-out states. Even someone who knew the agent "
            "perfectly would be marked wrong on some trials, which shrinks any difference between conditions."
        )


def kept_on_screen(definition: Definition, materials: Materials, condition: Condition) -> tuple[str, ...]:
    """The condition's explanations that people can still consult while they are tested on states."""
    if definition.during_test == "policy":
        return tuple(name for name in condition.shows if materials.explanation(name).label.scope == "policy")
    return condition.shows if definition.during_test == "everything" else ()


def _about_access(version: Version, materials: Materials, in_form: bool) -> Iterator[str]:
    definition = version.definition
    kept = {c.name: kept_on_screen(definition, materials, c) for c in definition.conditions if c.shows}
    consulting = [name for name in kept if kept[name]]
    recalling = [name for name in kept if not kept[name]]
    if version.tests("state") and consulting and recalling:
        remedy = 'set what stays on screen (during_test) to "everything" or "nothing"'
        if in_form:
            remedy = "change “During the test, the screen keeps”, under Design"
        yield (
            f"During the test, people in {listed(consulting)} can consult their explanation, while those in "
            f"{listed(recalling)} must remember what they studied. That alone could cause a difference. To give all "
            f"the same access, {remedy}."
        )


def _about_the_design(version: Version, materials: Materials, in_form: bool) -> Iterator[str]:
    definition = version.definition
    first = runs_in(definition, materials)[0]
    yield from _about_access(version, first, in_form)
    yield from (warning for task in version.asked for warning in task.warnings(version, materials))
    for score in [] if definition.half_right else reader_scores(version, materials):
        if score.is_level:
            yield (
                f"A perfect reader of {score.label} scores {score.reader:.0%}, and the baseline “{score.habit}” "
                f"{score.habit_score:.0%}. This study can hardly show that it helps."
            )
    if definition.clips and version.clip_games == 1 and first.source and first.models(definition.shown):
        yield "Everyone sees clips of one episode. Press Prepare in the Builder, and the next edit will use several."
    if not all(own.has_pictures for own in runs_in(definition, materials)):
        yield "This environment draws no pictures, so the study has no frames and no clips."


def design_warnings(version: Version, materials: Materials, in_form: bool = False) -> list[str]:
    """What to know of a `version` before opening it. `in_form` names settings as the Builder does, not as a file."""
    runs = runs_in(version.definition, materials)
    checks = (_about_trees, _about_balance, _about_near_duplicates, _about_sampling)
    own = [warning for run in runs for check in checks for warning in check(version, run)]
    return [*own, *_about_the_design(version, materials, in_form)]
