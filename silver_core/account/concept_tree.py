"""A run's concept tree: fitted to the agent's decisions, chosen on validation games and judged on held-out ones."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from silver_core.account.decisions import agreement, decision_fidelity
from silver_core.agents.agent import Agent
from silver_core.agents.play import game_seeds, play
from silver_core.concepts import Concepts, States, concepts_for
from silver_core.distill.concept_tree import Decisions, fit_concept_tree
from silver_core.distill.upper_bound import boosted_moves, commonest_moves
from silver_core.distillation.steps import CHEAP_GAMES, Steps, policy_result
from silver_core.errors import SilverError
from silver_core.files.frozen import digest
from silver_core.runs.records import CONCEPT_TREE, Addition, ConceptFit
from silver_core.runs.run import Run
from silver_core.runs.stages import code_of
from silver_core.schema.arrays import Evaluation, Rollouts
from silver_core.schema.cards import AgentCard, EnvSpec
from silver_core.schema.progress import Progress, no_progress
from silver_core.surrogates import ConceptTree, Surrogate

ENOUGH_DECISIONS = 30_000
MOST_DECISIONS = 20_000
"""Of the agent's own, in one fit. Those that earlier trees reached may add half as many."""
STEPS_PER_GAME = 900
"""The refining settings count games. Longer games than this are played fewer times."""
EXTRA_GAMES = 2
"""As a multiple of the run's fewest games."""
REGRET_SHARE = 0.4
RETURN_WEIGHT = 0.15
"""The decision fidelity that a tree is marked down by for losing all of the agent's return."""
CLOSE_ENOUGH = 0.05
"""Where games are cheap, rounds go on until a tree loses no more than this share of the agent's return."""
COMMONEST = "take the commonest move"


def concepts_of(card: AgentCard) -> Concepts:
    """The concepts of the agent's game, if they can be read from its stored games."""
    concepts = concepts_for(card.env)
    if not card.env.atari and card.feature_names != card.env.observation_names:
        raise SilverError(
            f"{card.name} was given features of its own, so its runs keep no observations to read concepts from. "
            "Wrap it again without `features`."
        )
    return concepts


def _games_worth(games: int, run: Run) -> int:
    """So many games of an ordinary length, or fewer long ones."""
    if not run.card.env.atari:
        return games * CHEAP_GAMES
    return int(np.clip(round(games * STEPS_PER_GAME / run.rollouts.lengths.mean()), min(games, 2), games))


def concept_games(run: Run, steps: Steps) -> Rollouts:
    """More of the agent's games, since few steps may be decisions. They stay with the run."""
    path = run.extra("concept-games.npz")
    if not path.exists():
        settings = steps.settings
        known = concepts_of(run.card).decisions(States.of(run.rollouts)).sum()
        wanted = settings.refine.games if known >= ENOUGH_DECISIONS else EXTRA_GAMES * settings.collect.games
        seeds = game_seeds(settings.seed, "concepts", _games_worth(wanted, run))
        play(steps.agent, seeds, settings.protocol, report=partial(steps.progress, "Collecting decisions")).save(path)
    return Rollouts.load(path)


def _decisions(env: EnvSpec, concepts: Concepts, games: Rollouts, rows: slice = slice(None)) -> Decisions:
    return Decisions.of(concepts, States.of(games, rows), env.scores_of(games.outputs[rows]))


def _shortfall(returned: float, goal: float) -> float:
    """From 0, at the agent's return or above, to 1."""
    return float(np.clip((goal - returned) / max(abs(goal), abs(returned), 1e-9), 0, 1))


@dataclass(frozen=True)
class _Fitting:
    """After DAgger: each round's tree plays, and the next also learns from the states that it reached."""

    steps: Steps
    concepts: Concepts
    own: Decisions
    checks: States
    check_moves: np.ndarray
    """The agent's decisions in validation games, and its moves there."""
    goal: float
    games: int

    def _fitted(self, reached: list[Decisions], leaves: int, rng: np.random.Generator) -> ConceptTree:
        parts = [self.own.sample(MOST_DECISIONS, rng)]
        # Each round weighs the same, or the short games of a tree that fails would teach the least.
        share = len(parts[0]) // (2 * max(len(reached), 1))
        parts += [part[rng.integers(len(part), size=share)] for part in reached if len(part)]
        root = fit_concept_tree(self.concepts, Decisions.join(parts), leaves, rng, REGRET_SHARE)
        card = self.steps.agent.card
        return ConceptTree.of(root, self.concepts, card.env, card.digest)

    def best(self, leaves: int, rng: np.random.Generator) -> ConceptTree:
        """The most faithful of the rounds' trees, marked down a little for playing worse than the agent.

        Later rounds mend a tree's play and seldom raise its fidelity, so they stop once one plays as well as the agent.
        """
        settings = self.steps.settings
        seeds = game_seeds(settings.seed, "concept validation", self.games)
        reached: list[Decisions] = []
        tried: list[tuple[float, ConceptTree]] = []
        least_shortfall = 1.0
        most_rounds = settings.refine.rounds * (1 if self.steps.agent.card.env.atari else CHEAP_GAMES)
        for round_ in range(most_rounds):
            if least_shortfall <= (CLOSE_ENOUGH if round_ >= settings.refine.rounds else 0):
                break
            self.steps.progress("Fitting the concept tree", round_ / most_rounds)
            tree = self._fitted(reached, leaves, rng)
            played = play(self.steps.agent, seeds, settings.protocol, tree)
            reached.append(_decisions(self.steps.agent.card.env, self.concepts, played))
            fidelity = np.mean(tree.predict_moves(tree.read(self.checks)) == self.check_moves)
            shortfall = _shortfall(played.returns.mean(), self.goal)
            least_shortfall = min(least_shortfall, shortfall)
            tried.append((fidelity - RETURN_WEIGHT * shortfall, tree))
        return max(tried, key=lambda option: option[0])[1]


def _fitting(run: Run, steps: Steps, concepts: Concepts) -> _Fitting:
    """The last quarter of the further games is kept for validation."""
    more = concept_games(run, steps)
    kept = int(more.offsets[len(more.lengths) * 3 // 4])
    own = Decisions.join(
        [_decisions(run.card.env, concepts, run.rollouts), _decisions(run.card.env, concepts, more, slice(kept))]
    )
    states = States.of(more, slice(kept, None))
    chosen = concepts.decisions(states)
    if not len(own) or not chosen.any() or not concepts.decisions(States.of(run.held_out)).any():
        raise SilverError(f"{run.card.name} reaches no {concepts.decision} in its games, so there is nothing to fit.")
    moves = concepts.moves_made(states[chosen], more.actions[kept:][chosen])
    games = _games_worth(steps.settings.refine.games, run)
    return _Fitting(steps, concepts, own, states[chosen], moves, float(run.rollouts.returns.mean()), games)


def evaluated_over_concepts(
    run: Run, steps: Steps, model: Surrogate, concepts: Concepts, stage: str = "Evaluating the concept tree"
) -> tuple[Addition, Evaluation]:
    """The model's figures and its games on the run's evaluation seeds, as `Run.add` takes them."""
    report = partial(steps.progress, stage)
    games = play(steps.agent, steps.evaluation_seeds(), steps.settings.protocol, model, report)
    played = replace(Evaluation.of(games), agreed=games.per_game(model.agrees(States.of(games), games.actions)))
    result = policy_result(run.card.env, played, run.held_out, model)
    result = result.changed(decision_fidelity=decision_fidelity(model, concepts, run.held_out))
    return Addition(surrogate=model, result=result), played


def concept_tree(
    run: Run, leaves: int | None = None, progress: Progress = no_progress, agent: Agent | None = None
) -> ConceptFit:
    """Add `concept-tree` to the run, unless it has this very one, and give the figures that it stands beside.

    Args:
        run: A finished run, on a game with concepts.
        leaves: The most leaves; by default, as many as the run's refined tree may have.
        progress: Told of each stage.
        agent: Needed only for an agent that cannot be loaded from the run, such as a wrapped function.
    """
    concepts = concepts_of(run.card)
    settings = run.record.settings
    leaves = settings.refine.leaves if leaves is None else settings.refine.changed(leaves=leaves).leaves
    recipe = digest(leaves, concepts.names, concepts.fingerprint, code_of("concepts", "distill"))
    if (earlier := run.concept_fit) and earlier.recipe == recipe:
        return earlier

    steps = Steps(agent or Agent.load(run.folder / "agent"), settings, progress)
    rng = np.random.default_rng(settings.seed)
    fitting = _fitting(run, steps, concepts)
    addition, played = evaluated_over_concepts(run, steps, fitting.best(leaves, rng), concepts)

    progress("Finding the ceiling", 0)
    held_out = run.held_out
    asked = _decisions(run.card.env, concepts, held_out)
    states = States.of(held_out)
    habits = {COMMONEST: commonest_moves(fitting.own, asked), **concepts.habits(states[concepts.decisions(states)])}
    fit = ConceptFit(
        leaves=leaves,
        recipe=recipe,
        habits={name: agreement(concepts, held_out, moves) for name, moves in habits.items()},
        ceiling=agreement(concepts, held_out, boosted_moves(fitting.own, asked, rng)),
        fitted_decisions=len(fitting.own),
        decisions=len(asked),
        decision_share=len(asked) / len(held_out),
    )
    run.extra("concept-fit.json").unlink(missing_ok=True)
    run.add(CONCEPT_TREE, addition, played)
    fit.save(run.extra("concept-fit.json"))
    return fit
