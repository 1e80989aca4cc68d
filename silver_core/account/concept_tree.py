"""A run's concept tree: fitted on and off the agent's route, chosen on validation episodes, judged on held-out ones."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from silver_core.account.baselines import baseline_moves
from silver_core.account.decisions import Decisions, EvaluationDecisions, check_decisions, concepts_of
from silver_core.account.evaluation import evaluated_over_concepts
from silver_core.account.further_episodes import concept_detours, concept_episodes, episodes_worth
from silver_core.account.records import NEW_DECISIONS, NewDecisions
from silver_core.agents.play import episode_seeds, play
from silver_core.agents.requests import DECISIONS
from silver_core.concepts import Concepts, States
from silver_core.concepts.inputs import Rows
from silver_core.distill.concept_tree import LabelledDecisions, fit_concept_tree
from silver_core.distill.dagger import Round, dagger
from silver_core.distill.upper_bound import boosted_moves
from silver_core.distillation.steps import Steps
from silver_core.files.frozen import digest
from silver_core.runs.fidelity import Fidelity, best_of
from silver_core.runs.records import CONCEPT_TREE, Addition, ConceptFit
from silver_core.runs.run import Run
from silver_core.runs.stages import code_of
from silver_core.runs.staleness import concepts_digest
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.cards import EnvSpec, Estimate
from silver_core.surrogates import ConceptTree

MOST_DECISIONS = 20_000
"""The most of the agent's own decisions in one fit. Those that earlier trees reached may add half as many."""
FEWEST_FOR_A_FIRST_TREE = 2
"""Episodes that it plays under any budget. Those of a tree can be three times as long as the agent's."""
REGRET_SHARE = 0.4
RETURN_WEIGHT = 0.15
"""The decision fidelity that a tree is marked down by for losing all of the agent's return."""
CLOSE_ENOUGH = 0.05
"""Where episodes are cheap, rounds go on until a tree loses no more than this share of the agent's return."""
SPARED_FIDELITY = 0.02
"""What a tree may lose by doing without the concepts that the agent seems not to use."""

_Round = Round[ConceptTree, LabelledDecisions]


def _decisions(env: EnvSpec, concepts: Concepts, episodes: Rollouts, rows: Rows = slice(None)) -> LabelledDecisions:
    return LabelledDecisions.of(concepts, States.of(episodes, rows), env.scores_of(episodes.outputs[rows]))


def _asked_about(tree: ConceptTree) -> set[str]:
    """The concepts in its questions, and behind the tactics in its leaves."""
    questions = {tree.labels.features[quantity.feature] for quantity in tree.quantities()}
    return questions | {flag for tactic in tree.tactics for flag in tactic.flags}


@dataclass(frozen=True)
class _Chosen:
    tree: ConceptTree
    own: LabelledDecisions
    """The agent's decisions that it was fitted to."""
    fidelity: float
    """At the validation decisions or, for a tree that is fitted once, at its own."""
    also_known: Sequence[np.ndarray] = ()
    """The concepts of the states that earlier trees reached, and of those that chose among the trees."""
    cost_without: float = 0.0
    """As in `ConceptFit`."""


def _tree_of(
    steps: Steps, concepts: Concepts, taught: LabelledDecisions, rng: np.random.Generator, avoided: Collection[str]
) -> ConceptTree:
    root = fit_concept_tree(concepts, taught, steps.settings.refine.leaves, rng, REGRET_SHARE, avoided)
    return ConceptTree.of(root, concepts, steps.agent.card.env, steps.agent.card.digest)


def _shortfall(returned: float, goal: float) -> float:
    """From 0, at the agent's return or above, to 1."""
    return float(np.clip((goal - returned) / max(abs(goal), abs(returned), 1e-9), 0, 1))


@dataclass(frozen=True)
class _Fitting:
    """All that DAgger needs to fit a concept tree, and to choose among its rounds."""

    steps: Steps
    concepts: Concepts
    own: LabelledDecisions
    checks: States
    check_moves: np.ndarray
    """The agent's decisions in validation episodes, and its moves there."""
    goal: float
    episodes: int

    def _fitted(self, rng: np.random.Generator, avoided: Collection[str], earlier: Sequence[_Round]) -> ConceptTree:
        parts = [self.own.sample(MOST_DECISIONS, rng)]
        # Each round weighs the same, or the short episodes of a tree that fails would teach the least.
        share = len(parts[0]) // (2 * max(len(earlier), 1))
        parts += [done.reached[rng.integers(len(done.reached), size=share)] for done in earlier if len(done.reached)]
        return _tree_of(self.steps, self.concepts, LabelledDecisions.join(parts), rng, avoided)

    def _played(self, tree: ConceptTree) -> tuple[LabelledDecisions, float]:
        agent, settings = self.steps.agent, self.steps.settings
        seeds = episode_seeds(settings.seed, "concept validation", self.episodes)
        played = play(agent, seeds, settings.protocol, tree, labelling=DECISIONS)
        return _decisions(agent.card.env, self.concepts, played, played.labelled), float(played.returns.mean())

    def _good_enough(self, rounds: int, best_return: float) -> bool:
        """Later rounds mend a tree's play and seldom raise its fidelity, so they stop once one plays as well."""
        allowed = CLOSE_ENOUGH if rounds >= self.steps.settings.refine.rounds else 0
        return _shortfall(best_return, self.goal) <= allowed

    def _fidelity(self, tree: ConceptTree) -> float:
        return float(np.mean(tree.predict_moves(tree.read(self.checks)) == self.check_moves))

    def _merit(self, done: _Round) -> float:
        """Its fidelity in the validation episodes, marked down a little for playing worse than the agent."""
        return self._fidelity(done.model) - RETURN_WEIGHT * _shortfall(done.mean_return, self.goal)

    def best(self, rng: np.random.Generator, avoided: Collection[str]) -> _Chosen:
        rounds = dagger(
            partial(self._fitted, rng, avoided),
            self._played,
            most_rounds=self.steps.settings.refine.rounds * self.steps.effort,
            good_enough=self._good_enough,
            report=partial(self.steps.progress, "Fitting the concept tree"),
        )
        best = int(np.argmax([self._merit(done) for done in rounds]))
        reached = [done.reached.table for done in rounds[:best]]
        tree = rounds[best].model
        return _Chosen(tree, self.own, self._fidelity(tree), [*reached, self.concepts.read(self.checks)])


def _best_without(unused: Collection[str], best: Callable[[Collection[str]], _Chosen]) -> _Chosen:
    """The tree that leaves the `unused` concepts alone, unless that costs fidelity. `best` takes those to avoid."""
    free = best(())
    if _asked_about(free.tree).isdisjoint(unused):
        return free
    limited = best(unused)
    cost = free.fidelity - limited.fidelity
    return limited if cost <= SPARED_FIDELITY else replace(free, cost_without=cost)


def _fitting(run: Run, steps: Steps, concepts: Concepts) -> _Fitting:
    """The last quarter of the further episodes is kept for validation, and so is that of those with a detour."""
    further = list(filter(None, [concept_episodes(run, steps), concept_detours(run, steps)]))
    kept = np.concatenate([part.episode_of_row >= len(part.lengths) * 3 // 4 for part in further])
    more = Rollouts.join(further)
    own = LabelledDecisions.join(
        [_decisions(run.card.env, concepts, run.rollouts), _decisions(run.card.env, concepts, more, ~kept)]
    )
    states = States.of(more, kept)
    chosen = concepts.decisions(states)
    check_decisions(run.card, concepts, len(own), chosen.sum(), concepts.decisions(States.of(run.held_out)).sum())
    moves = concepts.moves_made(states[chosen], more.actions[kept][chosen])
    episodes = episodes_worth(steps.settings.refine.games, run)
    return _Fitting(steps, concepts, own, states[chosen], moves, float(run.rollouts.returns.mean()), episodes)


def _margin(
    judged: EvaluationDecisions, new: np.ndarray, own: Fidelity, moves: np.ndarray, rival_moves: np.ndarray
) -> Estimate | None:
    """The lead of `moves` over a rival's, on new decisions or detours. None if only repeats can be compared."""
    ahead = (moves == judged.decisions.moves).astype(int) - (rival_moves == judged.decisions.moves)
    margins = judged.subsets.fidelity(lambda chosen: ahead[chosen], new, (-1, 1))
    return {"new": margins.new, "off_route": margins.off_route}.get(own.lead)


@dataclass(frozen=True)
class FittedTree:
    """A concept tree with all that its run keeps of it."""

    tree: ConceptTree
    addition: Addition
    played: Evaluation
    new: NewDecisions
    fit: ConceptFit

    def store(self, run: Run) -> None:
        """Make it the run's `concept-tree`."""
        run.extra("concept-fit.json").unlink(missing_ok=True)
        run.add(CONCEPT_TREE, self.addition, self.played)
        self.new.save(run.extra(NEW_DECISIONS))
        self.fit.save(run.extra("concept-fit.json"))


def tree_recipe(run: Run, steps: Steps, unused: Collection[str], first: bool) -> str:
    """A digest of all that decides what `fit_tree` gives for these arguments."""
    code = concepts_digest(run, concepts_of(run.card)), code_of("concepts", "distill", "account")
    return digest(steps.settings.refine.leaves, sorted(unused), first, *code)


def _fitted_once(steps: Steps, episodes: Rollouts, rng: np.random.Generator, avoided: Collection[str]) -> _Chosen:
    steps.progress("Fitting the concept tree", 0)
    card = steps.agent.card
    concepts = concepts_of(card)
    own, collected = _decisions(card.env, concepts, episodes), Decisions(concepts, episodes)
    tree = _tree_of(steps, concepts, own.sample(MOST_DECISIONS, rng), rng, avoided)
    return _Chosen(tree, own, float(np.mean(collected.moves_of(tree) == collected.moves)))


def _search(run: Run, steps: Steps, rng: np.random.Generator, first: bool) -> Callable[[Collection[str]], _Chosen]:
    """From the concepts to avoid, to a tree. DAgger seldom raises fidelity, so a budget of slow steps leaves it out."""
    if not (first or steps.budgets_rounds):
        return partial(_fitting(run, steps, concepts_of(run.card)).best, rng)
    further = None if first else concept_episodes(run, steps)
    detours = None if first and run.card.env.pixels else concept_detours(run, steps)
    return partial(_fitted_once, steps, Rollouts.join(list(filter(None, [run.rollouts, further, detours]))), rng)


def fit_tree(run: Run, steps: Steps, unused: Collection[str] = (), first: bool = False) -> FittedTree:
    """Fit a concept tree, and judge it between its baselines and its upper bound.

    Args:
        run: It needs only its episodes, in an environment with concepts.
        steps: Those of that run. Their settings give the most leaves.
        unused: Concepts that the tree should do without, unless that costs fidelity.
        first: Fit it once, to episodes that cost next to nothing. Otherwise more are played.
    """
    concepts, rng = concepts_of(run.card), np.random.default_rng(steps.settings.seed)
    chosen = _best_without(unused, _search(run, steps, rng, first))
    judged = EvaluationDecisions.of(run, concepts)
    new = judged.new_beside(*(table[:, : len(concepts.columns)] for table in (chosen.own.table, *chosen.also_known)))
    moves = judged.decisions.moves_of(chosen.tree)
    fidelity = judged.fidelity(moves, new)
    seeds = steps.simple_seeds(run.held_out, FEWEST_FOR_A_FIRST_TREE) if first else None
    addition, played = evaluated_over_concepts(run, steps, chosen.tree, fidelity, "Evaluating the concept tree", seeds)

    steps.progress("Finding the upper bound", 0)
    guesses = baseline_moves(chosen.own.moves, judged.decisions)
    baselines = {name: judged.fidelity(guess, new) for name, guess in guesses.items()}
    asked = _decisions(run.card.env, concepts, judged.decisions.episodes)
    upper_bound = judged.fidelity(boosted_moves(chosen.own, asked, rng), new)
    held_out = int(judged.subsets.held_out.sum())
    fit = ConceptFit(
        leaves=steps.settings.refine.leaves,
        recipe=tree_recipe(run, steps, unused, first),
        habits={name: baseline.held_out for name, baseline in baselines.items()},
        fair_habits={name: baseline.fair for name, baseline in baselines.items()},
        ceiling=upper_bound.held_out,
        fair_ceiling=upper_bound.fair,
        margin=_margin(judged, new, fidelity, moves, guesses[best_of(baselines, fidelity.lead)]),
        unused_asked=[name for name in concepts.names if name in unused and name in _asked_about(chosen.tree)],
        cost_without=chosen.cost_without,
        fitted_decisions=len(chosen.own),
        decisions=held_out,
        decision_share=held_out / len(run.held_out),
    )
    new_decisions = NewDecisions(judged.decisions.rows[new & judged.subsets.held_out])
    return FittedTree(chosen.tree, addition, played, new_decisions, fit)
