"""From someone else's model, function or rules to a scored agent in the workspace."""

from functools import partial

from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.episodes import start
from silver_core.agents.importing import Request, read_agent
from silver_core.agents.importing.stochastic import as_sampled, both_ways_note, sampling_of, time_out_note
from silver_core.agents.play import episode_seeds, play, score, score_of
from silver_core.agents.portraits import keep_portrait
from silver_core.files.atomic import staged_folder
from silver_core.files.workspace import Workspace
from silver_core.schema.arrays import Rollouts
from silver_core.schema.cards import AgentCard, EnvSpec, Score
from silver_core.schema.progress import Progress
from silver_core.schema.settings import PlayProtocol


def _trained_sticky(card: AgentCard, typed_env: str) -> float | None:
    """ALE's -v4 games have no sticky actions of their own."""
    if card.env.standard_atari and card.trained_sticky is None and typed_env.strip().lower().endswith("-v4"):
        return 0.0
    return card.trained_sticky


def _quirk_notes(spec: EnvSpec) -> list[str]:
    notes = []
    if spec.atari and (own := spec.preprocessing):
        notes.append(
            f"It is played as Gymnasium makes {spec.id}: {own.frames_per_step:.2g} frames a step, with sticky actions "
            f"at {own.sticky:g}."
        )
    if spec.quirks and (form := spec.quirks.observation):
        notes.append(
            f"Its observations are {form.dtype} of shape {form.shape}, which its observation_space does not say. "
            "The policy gets them as they are."
        )
    if spec.repeatable and not spec.independent:
        notes.append(
            "An episode depends on those before it or beside it, so they are played one after another on one "
            "instance, as in a plain loop."
        )
    return notes


def _picture_notes(spec: EnvSpec) -> list[str]:
    """A fault in drawing is named at once, and not at the first replay."""
    if not spec.own or not environments.can_replay(spec):
        return []
    if start(spec, PlayProtocol(), 0, pictures=True).picture() is not None:
        return []
    return [
        f"{spec.title} draws no pictures, so replays and studies show numbers alone. For pictures, list rgb_array in "
        "its metadata's render_modes, and let render() return an array."
    ]


def _environment_notes(spec: EnvSpec, typed_env: str) -> list[str]:
    notes = []
    if typed_env.strip().lower() != spec.id.lower():
        notes.append(f"Imported as {typed_env.strip()}, and played on {spec.id}.")
    made_with = [f"{key}={value!r}" for key, value in spec.setup.arguments.items()]
    if made_with := [*made_with, *(wrapper.name for wrapper in spec.setup.wrappers)]:
        notes.append(f"Its environment is made with {', '.join(made_with)[:400]}.")
    if not spec.standard_atari and (left_out := environments.example(spec).layout.left_out):
        keys = ", ".join(str(path[-1]) for path in left_out)
        notes.append(f"The text in its observations ({keys}) is left out: neither it nor its surrogates are given it.")
    if spec.setup.masks:
        notes.append("When a surrogate chooses an action that is not allowed, the first allowed one is taken.")
    if not spec.repeatable:
        notes.append(
            f"{spec.title} plays differently from the same seed, so runs do not repeat and no episode can be drawn. "
            "Let reset() call super().reset(seed=seed), and draw all chance from self.np_random."
        )
    return notes + _quirk_notes(spec)


def _sticky_note(own: Score, usual: Score) -> str:
    return (
        f"With sticky actions at {own.protocol.sticky:g} it scores {own.returns.text()}. Runs use "
        f"{usual.protocol.sticky:g}, so that episodes differ, and there it scores {usual.returns.text()}. "
        "A run's setting protocol.sticky changes that."
    )


def _sameness_note(agent: Agent, played: Rollouts) -> str | None:
    openings = {played.fingerprints[played.rows(number)].tobytes() for number in range(len(played.lengths))}
    if not agent.card.env.atari or len(openings) > 1 or len(played.lengths) < 2:
        return None
    return (
        "Every episode is the same, so a run would be tested on the very states that it was fitted to. Give it "
        "--sample, a wrapper that starts with idle frames, or --env-arg repeat_action_probability=0.25."
    )


def _scored(agent: Agent, count: int, protocol: PlayProtocol, progress: Progress) -> Agent:
    """With its score; and for a stochastic policy, with its score when it is played the other way."""
    seeds, sampling = episode_seeds(0, "evaluate", count), agent.card.sampling
    played = play(agent, seeds, protocol, report=partial(progress, "Evaluating"))
    notes = [time_out_note(agent.card, played), _sameness_note(agent, played)]
    changes = {"score": score_of(agent, played, 0, protocol)}
    if sampling or (possible := sampling_of(agent)):
        other = agent.with_card(sampling=None if sampling else possible)
        stage = "Evaluating greedily" if sampling else "Evaluating with sampling"
        theirs = play(other, seeds, protocol, report=partial(progress, stage))
        changes["other_score"] = score_of(other, theirs, 0, protocol)
        sampled, greedy = (played, theirs) if sampling else (theirs, played)
        notes.insert(0, both_ways_note(agent.card, sampled.returns, greedy.returns))
    return agent.with_card(notes=(*agent.card.notes, *filter(None, notes)), **changes)


def _stored(workspace: Workspace, agent: Agent) -> AgentCard:
    name = agent.card.name
    with workspace.exclusive("agent", name), staged_folder(workspace.vacant("agent", name)) as scratch:
        agent.save(scratch)
        keep_portrait(agent, scratch)
        environments.close_unused()
    return agent.card


def keep_agent(
    workspace: Workspace, agent: Agent, episodes: int, protocol: PlayProtocol, progress: Progress
) -> AgentCard:
    """Score and store an agent that was made here, as an imported one is.

    Args:
        workspace: Where it is stored, under the name on its card.
        agent: The agent.
        episodes: The episodes behind the score on its card.
        protocol: How an Atari game is played in them.
        progress: Told of each stage.
    """
    return _stored(workspace, _scored(agent, episodes, protocol, progress))


def import_agent(workspace: Workspace, request: Request, episodes: int = 20, sticky: float | None = None) -> AgentCard:
    """Read, score and store an agent.

    Args:
        workspace: Where it is stored.
        request: Its source, environment and name.
        episodes: The episodes behind the score on its card.
        sticky: On Atari, the chance of a repeated action in those episodes. By default that of its training, if known.
    """
    workspace.vacant("agent", request.name)
    asked = None if sticky is None else PlayProtocol.parse({"sticky": sticky})
    agent = read_agent(request)
    agent, env = as_sampled(agent) if request.sample else agent, agent.card.env
    if asked:
        env.check_takes_sticky()
    trained = _trained_sticky(agent.card, request.env)
    protocol = asked or (PlayProtocol() if trained is None else PlayProtocol.parse({"sticky": trained}))
    remarks = [*_environment_notes(env, request.env), *_picture_notes(env)]
    card = _scored(agent, episodes, protocol, request.progress).card
    if card.score and env.standard_atari and protocol != PlayProtocol():
        usual = score(agent, episodes, 0, PlayProtocol(), partial(request.progress, "Evaluating with sticky actions"))
        remarks.append("It never met sticky actions in training. " * (trained == 0) + _sticky_note(card.score, usual))
    return _stored(workspace, Agent(card.changed(notes=(*card.notes, *remarks)), agent.policy))
