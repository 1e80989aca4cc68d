"""Trust: one overall rating of the surrogate, and blinded ratings of paired clips."""

from collections.abc import Iterator

from silver_core.runs.run import AGENT
from silver_core.study.delivery.steps.base import Step
from silver_core.study.delivery.steps.parts import Part
from silver_core.study.design.definition import Item

TRUST_LEVELS = (
    "Very Low Trust: I would never rely on its decisions",
    "Low Trust: its decisions often seem unreliable to me",
    "Neutral: some of its decisions make sense, and some do not",
    "High Trust: I am mostly, but not wholly, confident in its decisions",
    "Very High Trust: I would rely on its decisions completely",
)


def overall_trust(part: Part) -> Iterator[Step]:
    if part.definition.trust and part.followed:
        prompt = f"Overall, how much do you trust the {part.model_name}'s decisions?"
        item = Item(id="trust", kind="likert", prompt=prompt, options=TRUST_LEVELS)
        yield part.step("trust", task="trust", title="Your trust", items=(item,))


def paired_clips(part: Part) -> Iterator[Step]:
    if not (part.definition.clips and part.followed):
        return
    session, model = part.session, str(part.materials.explanation(part.followed).model)
    policies = [(AGENT, model)[side] for side in session.order(f"{part.label}/clips", 2)]
    # Each block takes the next episode, so that the agent's clip is not known again from an earlier block.
    episode = (session.rank + part.index) % session.version.clip_games
    footage = {side: part.materials.clips_of(policy)[episode] for side, policy in zip("ab", policies, strict=True)}
    items = tuple(
        Item(
            id=side,
            kind="likert",
            prompt=f"How much do you trust Agent {side.upper()}'s decisions?",
            options=TRUST_LEVELS,
        )
        for side in "ab"
    )
    text = "Two agents play the same game from the same start. Watch both to the end, then rate each."
    clips = dict(zip("ab", policies, strict=True))
    yield part.step(
        "clips",
        task="clips",
        title="Two agents",
        text=text,
        items=items,
        screen="clips",
        number=episode + 1,
        clips=clips,
        media={side: clip.file for side, clip in footage.items()},
        notes={side: clip.note for side, clip in footage.items() if clip.note},
    )
