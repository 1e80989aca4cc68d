"""Copies of a run's agent, each with one planted flaw or none, and each a small explained run of its own."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from silver_core.account.decisions import Decisions, concepts_of
from silver_core.account.interventions.changes import moves_when_shown
from silver_core.account.interventions.replayed_states import replayed_states
from silver_core.agents.agent import Agent
from silver_core.agents.copy_episodes import held_out_of, play_copy, window_of
from silver_core.agents.flaws import SOUND, flawed_agent, possible_flaws
from silver_core.agents.play import episode_seeds
from silver_core.agents.requests import NO_STEP, Labelling
from silver_core.agents.workers import players_for, results_of
from silver_core.concepts import Concepts
from silver_core.concepts.readouts import hiding_readouts
from silver_core.distillation.steps import Steps
from silver_core.errors import SilverError
from silver_core.files.atomic import remove_folder, staged_folder
from silver_core.files.frozen import digest
from silver_core.pipeline.brief_account import explain_briefly
from silver_core.pipeline.episodes import record_of
from silver_core.pipeline.resuming import resume
from silver_core.runs.run import Run
from silver_core.runs.stages import code_of
from silver_core.runs.staleness import concepts_digest
from silver_core.schema.arrays import Ending, Rollouts
from silver_core.schema.cards import Estimate
from silver_core.schema.flaws import FlawedCopies, FlawedCopy, PlantedFlaw
from silver_core.schema.progress import Progress, no_progress
from silver_core.schema.settings import episodes_within, run_settings
from silver_core.stats import mean_interval, ratio_interval
from silver_core.surrogates import Surrogate

COPIES = 2
"""Of each kind. With one, people could find the last answers by elimination."""
LEAST_CHANGE = 0.05
"""The share of its moves that a flaw must change, at the low end of the 95% interval."""
LEAST_HARM = 0.2
"""The share of its return that a flaw should cost, for people to have a chance of seeing it."""
DECISIONS_COMPARED = 200
FEWEST_DECISIONS = 40
"""A copy that makes fewer leaves too little to explain."""
PIXEL_EPISODES, VECTOR_EPISODES = 4, 8
"""Held out, for each copy."""
COLLECTED_STEPS = 4_000
FEWEST_COLLECTED = 4
MOST_PIXEL_COLLECTED, MOST_VECTOR_COLLECTED = 8, 24
"""The episodes that a copy's tree and map are fitted to: as many as the steps buy, within these counts."""
SETTINGS = {"refine": {"leaves": 8}, "shapley": {"explained": 300, "reference": 2_000}}
RECORD = "copies.json"

T = TypeVar("T")


class _CopySteps(Steps):
    def episodes_of(
        self, entries: Sequence[tuple[Surrogate, Sequence[int]]], stage: str, labelling: Labelling = NO_STEP
    ) -> list[Rollouts]:
        """Nobody is told how a copy's tree plays, so it plays a single episode, alone."""
        return [play_copy(self.agent, self.settings.protocol, seeds[:1], player) for player, seeds in entries]


@dataclass(frozen=True, eq=False)
class _Tried:
    """A copy that has played its held-out episodes."""

    flaw: PlantedFlaw
    steps: _CopySteps
    decisions: Decisions
    harms: bool
    sound: Agent

    @property
    def held_out(self) -> Rollouts:
        return self.decisions.episodes

    @cached_property
    def moves_changed(self) -> Estimate:
        """Ask the sound agent at a sample of the copy's decisions. That takes a replay, so it waits until needed."""
        if self.flaw.kind == "none":
            return Estimate(mean=0)
        decisions, settings = self.decisions, self.steps.settings
        asked = np.sort(np.random.default_rng(settings.seed).permutation(len(decisions))[:DECISIONS_COMPARED])
        rows = decisions.rows[asked]
        seen = replayed_states(self.sound.card.env, settings.protocol, self.held_out, rows, agent=self.sound)
        shown = [replayed.as_it_was() for replayed in seen]
        moves = moves_when_shown(self.sound, decisions.concepts, decisions.states[asked], shown)
        episode = np.unique(decisions.episode_of_decision[asked], return_inverse=True)[1]
        return ratio_interval(np.bincount(episode, moves != decisions.moves[asked]), np.bincount(episode))

    @property
    def is_confirmed(self) -> bool:
        return (self.moves_changed.low or 0) >= LEAST_CHANGE


@dataclass
class _Workshop:
    run: Run
    sound: Agent
    concepts: Concepts
    progress: Progress
    tries: int = 0

    @cached_property
    def _usual_return(self) -> float:
        """The sound agent's mean, over as much of each episode as a copy plays."""
        episodes = self.run.held_out
        step = np.arange(len(episodes)) - episodes.offsets[episodes.episode_of_row]
        return float(episodes.per_episode(episodes.rewards * (step < window_of(self.run.card.env))).mean())

    def _steps(self, flaw: PlantedFlaw) -> _CopySteps:
        """Each try has episodes of its own, so that no two copies can be told to be alike by their clips."""
        own = self.run.record.settings
        self.tries += 1
        seed = episode_seeds(own.seed, "flawed copies", self.tries)[-1] % 2**31
        episodes = PIXEL_EPISODES if self.run.card.env.pixels else VECTOR_EPISODES
        settings = run_settings(own.model_dump(), SETTINGS, {"seed": seed, "episodes": episodes})
        return _CopySteps(flawed_agent(self.sound, flaw), settings, no_progress)

    def _side_by_side(self, copies: Sequence[_CopySteps], tasks: Sequence[Callable[[], T]], stage: str) -> list[T]:
        workers = min((players_for(steps.agent) for steps in copies), default=1)
        return list(results_of(tasks, workers, partial(self.progress, stage), self.sound.card.runs_own_code))

    def _judged(self, flaw: PlantedFlaw, steps: _CopySteps, held_out: Rollouts) -> _Tried:
        returns, usual = mean_interval(held_out.returns), self._usual_return
        harms = returns.high is not None and returns.high < usual and returns.mean <= usual - LEAST_HARM * abs(usual)
        return _Tried(flaw, steps, Decisions(self.concepts, held_out), harms and flaw.kind != "none", self.sound)

    def tried(self, flaws: Sequence[PlantedFlaw]) -> list[_Tried]:
        """Play a copy with each flaw. A flawed one that leaves too little to explain is left out."""
        copies = [self._steps(flaw) for flaw in flaws]
        stage = f"Trying copies of {self.run.name}: {'; '.join(dict.fromkeys(flaw.about for flaw in flaws))}"
        played = self._side_by_side(
            copies,
            [partial(held_out_of, steps.agent, steps.settings.protocol, steps.evaluation_seeds()) for steps in copies],
            stage,
        )
        tried = [self._judged(flaw, steps, own) for flaw, steps, own in zip(flaws, copies, played, strict=True) if own]
        return [one for one in tried if one.flaw.kind == "none" or len(one.decisions) >= FEWEST_DECISIONS]

    def chosen(self, flaws: Sequence[PlantedFlaw]) -> list[_Tried]:
        """`COPIES` confirmed flaws of one kind, or none. Those that lower the return are preferred, and repeated."""
        best, mild, waiting = list[_Tried](), list[_Tried](), iter(flaws)
        while batch := list(islice(waiting, COPIES - len(best))):
            tried = self.tried(batch)
            best += [one for one in tried if one.harms and one.is_confirmed]
            mild += [one for one in tried if not one.harms]
        best = best or sorted((one for one in mild if one.is_confirmed), key=lambda one: -one.moves_changed.mean)
        for _ in range(COPIES):
            if 0 < len(best) < COPIES:
                best += [one for one in self.tried([best[0].flaw]) if one.is_confirmed]
        return best[:COPIES] if len(best) >= COPIES else []

    def collected(self, tried: Sequence[_Tried]) -> list[Rollouts]:
        """What each copy's tree and map are fitted to. Nobody sees these, so sound copies share out the run's own."""
        env, protocol, own = self.run.card.env, self.run.record.settings.protocol, self.run.rollouts
        most = MOST_PIXEL_COLLECTED if env.pixels else MOST_VECTOR_COLLECTED
        spare = list(range(len(own.lengths))) if own.lengths.mean() <= window_of(env) else []
        lent, tasks = {}, []
        for one in tried:
            count = episodes_within(COLLECTED_STEPS, one.held_out.lengths.mean(), FEWEST_COLLECTED, most)
            if one.flaw.kind == "none" and len(spare) >= count:
                lent[one] = Rollouts.join([own.episode(spare.pop()) for _ in range(count)])
            else:
                seeds = episode_seeds(one.steps.settings.seed, "collect", count)
                tasks.append(partial(play_copy, one.steps.agent, protocol, seeds))
        played = iter(self._side_by_side([one.steps for one in tried], tasks, f"Playing the copies of {self.run.name}"))
        return [lent[one] if one in lent else next(played) for one in tried]

    def keep(self, tried: _Tried, rollouts: Rollouts, folder: Path) -> None:
        """Store a copy as a run of its episodes alone, and explain it."""
        steps, held_out = tried.steps, tried.held_out
        stages = {"rollouts": "rollouts.npz", "held-out": "held-out.npz"}
        rollouts.save(folder / "stages" / stages["rollouts"])
        held_out.save(folder / "stages" / stages["held-out"])
        steps.agent.save(folder / "agent")
        record_of(steps, rollouts, held_out, stages).save(folder / "run.json")
        # What a late agent makes of a moment shows only later. It is what the sound one makes of it at once.
        explain_briefly(Run(folder), steps, self.sound if tried.flaw.delay else steps.agent)


def _tried_copies(workshop: _Workshop) -> Iterator[_Tried]:
    """The flawed ones, then the sound ones, and last the reference."""
    kinds = possible_flaws(workshop.sound, workshop.concepts, workshop.run.held_out)
    flawed = [one for flaws in kinds.values() for one in workshop.chosen(flaws)]
    if not flawed:
        raise SilverError(
            f"No flaw that was planted in {workshop.run.card.name} clearly changed its moves, so there would be "
            "nothing to find. Use a run of an agent that reacts to what it sees."
        )
    yield from flawed
    yield from workshop.tried([SOUND] * (COPIES + 1))


def copy_of(run: Run, name: str) -> Run:
    """One of the copies that `flawed_copies` made."""
    return Run(run.folder / "flawed" / name)


def flawed_copies(run: Run, progress: Progress = no_progress) -> FlawedCopies:
    """Plant flaws in copies of a run's agent, confirm each, and explain each. They stay with the run.

    Args:
        run: It needs only its episodes, in an environment with concepts.
        progress: Told of each stage.

    Raises:
        SilverError: If no flaw changes the agent's moves.
    """
    concepts, folder = concepts_of(run.card), run.folder / "flawed"
    key = digest(concepts_digest(run, concepts), code_of("agents", "concepts", "distill", "account", "pipeline"))
    if (folder / RECORD).exists() and (found := FlawedCopies.load(folder / RECORD)).key == key:
        return found
    workshop = _Workshop(run, resume(run, progress).agent, concepts, progress)
    tried, copies = list(_tried_copies(workshop)), []
    # The run keeps the copies' frames for any study, so they are drawn whole.
    with staged_folder(folder) as scratch, hiding_readouts(False):
        for number, (one, rollouts) in enumerate(zip(tried, workshop.collected(tried), strict=True), 1):
            progress(f"Explaining the copies of {run.name}", (number - 1) / len(tried))
            workshop.keep(one, rollouts, scratch / f"copy-{number}")
            facts = {"returns": mean_interval(one.held_out.returns), "moves_changed": one.moves_changed}
            copies.append(FlawedCopy(name=f"copy-{number}", flaw=one.flaw, harms=one.harms, **facts))
        window = window_of(run.card.env) if any(Ending.CUT in one.held_out.endings for one in tried) else None
        found = FlawedCopies(key=key, reference=copies[-1].name, copies=copies[:-1], window=window)
        found.save(scratch / RECORD)
        if folder.exists():
            remove_folder(folder)
    return found
