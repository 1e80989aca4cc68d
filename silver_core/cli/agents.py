"""Commands that list, train and evaluate agents."""

from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import typer

from silver_core.cli.common import (
    AgentName,
    AsJson,
    NewName,
    emit,
    open_card,
    progress,
    table,
    trust_what_was_typed,
    whole_numbers,
    workspace,
)

if TYPE_CHECKING:
    from silver_core.schema.cards import AgentCard

app = typer.Typer()
Episodes = Annotated[int, typer.Option(min=1, max=10_000, help="Evaluation episodes.")]
Sticky = Annotated[
    float | None,
    typer.Option(help="Atari: the chance that a frame repeats the last action.  [default: as trained, or 0.25]"),
]


def described(card: "AgentCard") -> dict[str, Any]:
    by_sampling = {card.sampling is not None: card.score, card.sampling is None: card.other_score}
    means = {samples: score.returns.mean for samples, score in by_sampling.items() if score}
    return {
        "name": card.name,
        "env": card.env.id,
        "algo": card.algo,
        "steps": card.steps,
        "n_features": len(card.feature_names),
        "return_mean": card.score.returns.mean if card.score else None,
        "samples": card.sampling is not None,
        "return_mean_greedy": means.get(False),
        "return_mean_sampling": means.get(True),
        "bottleneck_agreement": card.bottleneck_agreement,
        "notes": card.notes,
    }


def listed(cards: list["AgentCard"]) -> str:
    return table(
        ["Agent", "Environment", "Algorithm", "Steps", "Features", "Return (95% interval)"],
        [
            (c.name, c.env.id, c.algo, f"{c.steps:,}", len(c.feature_names), c.score.returns.text() if c.score else "")
            for c in cards
        ],
    )


@app.command()
def agents(as_json: AsJson = False) -> None:
    """List the shipped agents and your own."""
    from silver_core.schema.cards import readable_cards

    cards, problems = readable_cards(workspace())
    for problem in problems:
        typer.echo(problem, err=True)
    emit(as_json, [described(card) for card in cards], listed(cards))


@app.command()
def train(
    env: Annotated[str, typer.Argument(metavar="ENV", help="An ALE game, a Gymnasium id, or MODULE:ID.")],
    algo: Annotated[str, typer.Option(help="ppo, a2c, dqn, sac, or bc (behaviour cloning).")],
    steps: Annotated[int, typer.Option(help="Environment steps; for bc, examples shown.")],
    name: NewName,
    seed: int = 0,
    parent: Annotated[str | None, typer.Option(help="An Atari DQN to start from, or the expert for bc.")] = None,
    extractor: Annotated[str, typer.Option(help="Atari: layernorm, or paper for the paper's own.")] = "layernorm",
    basis: Annotated[str, typer.Option(help="Atari: aligned, or raw to keep the features as trained.")] = "aligned",
    hidden: Annotated[str | None, typer.Option(help="Vector observations: hidden widths, such as 64,64.")] = None,
    snapshots: Annotated[int, typer.Option(help="Vector observations: checkpoints kept for `silver regions`.")] = 10,
    episodes: Annotated[int | None, typer.Option(help="Episodes behind the score on the agent's card.")] = None,
    as_json: AsJson = False,
) -> None:
    """Train an agent. Repeat the command to resume one that was stopped.

    Example: silver train CartPole-v1 --algo ppo --steps 100000 --name my-cartpole
    """
    from silver_core.schema.settings import TrainSettings, merged

    given = {"env": env, "algo": algo.lower(), "steps": steps, "seed": seed, "parent": parent, "episodes": episodes}
    network = {"extractor": extractor, "basis": basis, "hidden": hidden and whole_numbers(hidden, "--hidden")}
    settings = TrainSettings.parse(merged(given, network, {"snapshots": snapshots}))
    workspace().vacant("agent", name)

    from silver_core.agents.environments import code_names
    from silver_core.agents.training.train import train as train_agent

    trust_what_was_typed(code_names(env))
    with progress() as report:
        card = train_agent(workspace(), name, settings, report)
    emit(as_json, described(card), listed([card]), *card.notes)


@app.command()
def evaluate(
    agent: AgentName,
    episodes: Episodes = 100,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    sticky: Sticky = None,
    as_json: AsJson = False,
) -> None:
    """Play whole episodes, greedily unless the agent was imported with --sample, and report the raw score.

    Example: silver evaluate mspacman-dqn --episodes 20 --seed 1
    """
    from silver_core.schema.settings import PlayProtocol

    card = open_card(agent)
    names = card.env.action_names
    protocol = card.score.protocol if card.score else PlayProtocol()
    if sticky is not None:
        card.env.check_takes_sticky()
        protocol = protocol.changed(sticky=sticky)

    from silver_core.agents.agent import Agent
    from silver_core.agents.play import score

    with progress() as report:
        result = score(Agent.named(workspace(), agent), episodes, seed, protocol, partial(report, "Playing"))
    returns = {f"return_{key}": value for key, value in result.returns}
    emit(
        as_json,
        returns | result.model_dump(exclude={"returns"}) | {"action_names": names},
        f"Mean return over {episodes} episodes (95% interval): {result.returns.text(',.1f')}",
        f"{result.states:,} states, {result.distinct_states:,} distinct; {result.live_features} live features",
        ", ".join(f"{name} {share:.0%}" for name, share in zip(names, result.action_shares, strict=False)),
    )
