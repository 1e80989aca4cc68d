"""From someone else's model, function or rules to a scored agent in the workspace."""

from functools import partial

from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.importing import Request, read_agent
from silver_core.agents.play import score
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.schema.cards import AgentCard, EnvSpec, Score
from silver_core.schema.settings import PlayProtocol


def _trained_sticky(card: AgentCard, typed_env: str) -> float | None:
    """ALE's -v4 games have no sticky actions of their own."""
    if card.env.atari and card.trained_sticky is None and typed_env.strip().lower().endswith("-v4"):
        return 0.0
    return card.trained_sticky


def _environment_notes(spec: EnvSpec, typed_env: str) -> list[str]:
    notes = []
    if typed_env.strip().lower() != spec.id.lower():
        notes.append(f"Imported as {typed_env.strip()}, and played on {spec.id}.")
    made_with = [f"{key}={value!r}" for key, value in spec.setup.arguments.items()]
    if made_with := [*made_with, *(wrapper.name for wrapper in spec.setup.wrappers)]:
        notes.append(f"Its environment is made with {', '.join(made_with)[:400]}.")
    if not spec.atari and (left_out := environments.example(spec).layout.left_out):
        keys = ", ".join(str(path[-1]) for path in left_out)
        notes.append(f"The text in its observations ({keys}) is left out: neither it nor its surrogates are given it.")
    if spec.setup.masks:
        notes.append("When a surrogate chooses an action that is not allowed, the first allowed one is taken.")
    if not spec.repeatable:
        notes.append(
            f"{spec.title} plays differently from the same seed, so runs do not repeat and no game can be drawn. "
            "Let reset() call super().reset(seed=seed), and draw all chance from self.np_random."
        )
    return notes


def _sticky_note(own: Score, usual: Score) -> str:
    return (
        f"With sticky actions at {own.protocol.sticky:g} it scores {own.returns.text()}. Runs use "
        f"{usual.protocol.sticky:g}, so that games differ, and there it scores {usual.returns.text()}. "
        "A run's setting protocol.sticky changes that."
    )


def import_agent(workspace: Workspace, request: Request, episodes: int = 20, sticky: float | None = None) -> AgentCard:
    """Read, score and store an agent.

    Args:
        workspace: Where it is stored.
        request: Its source, environment and name.
        episodes: The games behind the score on its card.
        sticky: On Atari, the chance of a repeated action in those games. By default that of its training, if known.
    """
    workspace.vacant("agent", request.name)
    asked = None if sticky is None else PlayProtocol.parse({"sticky": sticky})
    agent = read_agent(request)
    trained = _trained_sticky(agent.card, request.env)
    protocol = asked or (PlayProtocol() if trained is None else PlayProtocol.parse({"sticky": trained}))
    scored = score(agent, episodes, 0, protocol, partial(request.progress, "Evaluating"))
    notes = [*agent.card.notes, *_environment_notes(agent.card.env, request.env)]
    if agent.card.env.atari and protocol != PlayProtocol():
        usual = score(agent, episodes, 0, PlayProtocol(), partial(request.progress, "Evaluating with sticky actions"))
        notes.append("It never met sticky actions in training. " * (trained == 0) + _sticky_note(scored, usual))
    card = agent.card.changed(score=scored, notes=notes)
    with workspace.exclusive("agent", request.name), staged_folder(workspace.vacant("agent", request.name)) as scratch:
        Agent(card, agent.policy).save(scratch)
    return card
