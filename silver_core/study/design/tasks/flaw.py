"""Finding the flaw: saying what is wrong with a copy of the agent (Olson et al., 2021; Huber et al., 2023)."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from silver_core.explanations.play import BETWEEN_GAMES, PLAY
from silver_core.files.frozen import digest
from silver_core.phrasing import listed, percent
from silver_core.runs.run import Run
from silver_core.schema.flaws import FlawedCopies, FlawedCopy, FlawKind
from silver_core.schema.progress import Progress
from silver_core.study.design.arms import counterbalanced
from silver_core.study.design.materials import EXAMPLES, Materials, State
from silver_core.study.design.tasks.base import UNHURRIED, Task
from silver_core.study.design.tasks.records import StudiedAgent, Trial

if TYPE_CHECKING:
    from silver_core.study.delivery.steps import Panel, Part, Step
    from silver_core.study.design.trials import Version
    from silver_core.study.reporting.procedure import Procedure

OPTIONS: dict[FlawKind, str] = {
    "blind": "It is blind to one thing",
    "mirrored": "A move comes out the opposite way",
    "late": "It reacts late",
    "none": "Nothing is wrong",
}
"""They name no object and no move, so the list says nothing of what was planted."""
_MEANINGS = {
    OPTIONS["blind"]: "it takes no notice of one thing that the original uses, such as an object or a speed.",
    OPTIONS["mirrored"]: "when it means to make a certain move, it makes the opposite one, such as right for left.",
    OPTIONS["late"]: "it sees everything, but each of its moves comes a moment too late.",
    OPTIONS["none"]: "it is the same as the original. Its games are other ones, so its figures may differ a little.",
}
MUCH_LONGER = 1.5


def _basis(copy: FlawedCopy, window: int | None) -> str:
    within = f" in the first {window:,} steps" if window else ""
    returns = f"Its return{within} is {copy.returns.text()}."
    if copy.flaw.kind == "none":
        return f"No flaw. {returns}"
    return f"Planted: {copy.flaw.about}. That changes {percent(copy.moves_changed.mean)} of its moves. {returns}"


class Flaw(Task):
    name = "flaw"
    title = "Finding the flaw"
    activity = "finding the flaw"
    subject = "agent"
    shuffles_options = True
    usual_accuracy = 0.4
    is_slow_to_prepare = True
    has_matched_sets = False  # a set that held each answer once would give the last one away
    shown_of_copies = (PLAY,)
    introduction = (
        "We made copies of the agent, and put a fault into some of them. You will see one copy at a time, beside the "
        "original, which has no fault. Compare the two, and say what is wrong with the copy. The possible answers are:"
    )

    @classmethod
    def default_values(cls) -> dict[str, Any]:
        return super().default_values() | {"trials": 4}

    @classmethod
    def prepared_for(cls, run: Run, states: Mapping[int, State], progress: Progress) -> dict[str, Any]:
        from silver_core.pipeline.flawed_copies import flawed_copies

        return flawed_copies(run, progress).model_dump(mode="json")

    @classmethod
    def copies(cls, prepared: Any) -> list[str]:
        found = FlawedCopies(**prepared)
        return [*(copy.name for copy in found.copies), found.reference]

    @classmethod
    def about_copies(cls, materials: Materials) -> dict[str, str]:
        """For a researcher, what each copy in one run's `materials` is, by its name."""
        found = cls._found(materials)
        told = {copy.name: f"{copy.name}: {copy.flaw.about}" for copy in found.copies}
        return told | {found.reference: f"{found.reference}: the original, as participants see it"}

    def trials(self, agent: StudiedAgent) -> Iterator[Trial]:
        found = FlawedCopies(**agent.prepared)
        copies = found.copies
        options = [words for kind, words in OPTIONS.items() if any(copy.flaw.kind == kind for copy in copies)]
        for copy in copies:
            yield Trial(
                stimulus=f"{copy.name}-{copy.flaw.kind}",
                prompt="What is wrong with this copy?",
                options=options,
                answer=OPTIONS[copy.flaw.kind],
                basis=_basis(copy, found.window),
            )

    @classmethod
    def _found(cls, materials: Materials) -> FlawedCopies:
        return FlawedCopies.model_validate(materials.prepared[cls.name])

    def _own_trials(self, part: "Part") -> Sequence[Trial]:
        """Each round of participants shares out the copies in a new order, which is the same in every arm."""
        session = part.session
        trials = session.version.tasks[self.name].trials[part.materials.run]
        blocks = [index for index, cell in enumerate(session.cells) if cell.run == part.run]
        rank = self.definition.stimulus_rank(session.arm, session.rank)
        turn = rank // (len(trials) // self.count)
        in_order = sorted(trials, key=lambda trial: digest(self.definition.seed, turn, trial.stimulus))
        return counterbalanced(in_order, self.count, rank, blocks.index(part.index), len(blocks))

    def _panel(self, part: "Part", copy: str, title: str) -> "Panel":
        examples = part.materials.copies[copy].examples[: self.definition.examples * bool(part.condition.shows)]
        shown = part.panel(tuple(dict.fromkeys((PLAY, *part.condition.shows))))
        return shown.changed(flawed_copy=copy, examples=examples, title=title)

    def steps(self, part: "Part") -> Iterator["Step"]:
        trials, found = part.shuffled(self.name, self._own_trials(part)), self._found(part.materials)
        options = part.session.shuffled(self.name, trials[0].options)
        if not part.repeats_condition:
            meanings = [f"“{option}”: {_MEANINGS[option]}" for option in options]
            again = "The same answer can be right for several copies, or for none."
            yield part.instructions("flaw-introduction", self.title, self.introduction, *meanings, again)
            clip = f"You will get a clip of the copy, and one of the original. {BETWEEN_GAMES}"
            guides = [guide for guide in part.guides if BETWEEN_GAMES not in guide]
            more = "Scroll down under each clip to see the rest." * bool(guides)
            yield part.instructions("flaw-guide", "What you will see", clip, *guides, more, UNHURRIED)
        original = self._panel(part, found.reference, "The original")
        for number, trial in enumerate(trials, 1):
            copy = next(one.name for one in found.copies if trial.stimulus.endswith(f"{one.name}-{one.flaw.kind}"))
            panels, title = [self._panel(part, copy, "This copy"), original], f"Copy {number} of {len(trials)}"
            yield part.trial(self.name, f"flaw-{number}", number, trial.changed(options=options), panels, title, True)

    def _giveaways(self, own: Materials) -> Iterator[str]:
        """Explanations whose form differs from copy to copy."""
        for name in (name for name in self.definition.shown if name != EXAMPLES):
            parts, letters = zip(*(copy.extents[name] for copy in own.copies.values()), strict=True)
            if len(set(parts)) > 1:
                yield f"{name} has more parts for some copies of {own.run} than for others, which may give a flaw away."
            elif max(letters) > MUCH_LONGER * min(letters):
                yield (
                    f"{name} is {max(letters) / max(min(letters), 1):.1f} times as long for one copy of {own.run} as "
                    "for another, which may give a flaw away."
                )

    def warnings(self, version: "Version", materials: Materials) -> Iterator[str]:
        for own in map(materials.of, version.tasks[self.name].trials):
            copies = self._found(own).copies
            yield from self._giveaways(own)
            for kind in (kind for kind in OPTIONS if all(copy.flaw.kind != kind for copy in copies)):
                yield f"No flaw of the kind “{kind}” was confirmed in {own.run}, so that answer is not offered."
            if mild := [copy.flaw.about for copy in copies if copy.flaw.kind != "none" and not copy.harms]:
                yield (
                    f"In {own.run}, these flaws change the agent's moves but do not clearly cost a fifth of its "
                    f"return, so they may be hard to see: {listed(dict.fromkeys(mild))}."
                )
            if own.env.atari and not own.hides_score:
                yield f"The pictures of {own.run} show the score and the lives, which give away which copies are worse."

    def sentences(self, procedure: "Procedure") -> Iterator[str]:
        steps = procedure.of(self.name)
        yield (
            f"For {self.count} of the copies of the agent, each shown beside a sound one, they chose what "
            f"was wrong from {len(steps[0].items[0].options)} answers that included “nothing”, without feedback."
        )
        for own in map(procedure.materials.of, self.definition.runs or [None]):
            copies = self._found(own).copies
            flawed = [copy for copy in copies if copy.flaw.kind != "none"]
            told = (f"{copy.flaw.about} ({percent(copy.moves_changed.mean)})" for copy in flawed)
            yield (
                f"These were drawn from {len(copies)} copies of *{own.run}*. {len(copies) - len(flawed)} were sound, "
                "and the others had one planted flaw each, given here with the share of moves that it changed: "
                f"{'; '.join(told)}."
            )
        yield (
            "Each copy was explained from a few episodes of its own, so any size or fidelity given above is that of "
            "the original run's model and not of a copy's."
        )
        yield procedure.screens(steps)
