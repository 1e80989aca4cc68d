"""`silver watch`: a video of an agent playing."""

from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AgentName, AsJson, emit, open_card, progress, workspace

app = typer.Typer()


@app.command()
def watch(
    agent: AgentName,
    out: Annotated[Path, typer.Option(metavar="FILE.mp4")],
    seed: Annotated[int, typer.Option(min=0)] = 0,
    seconds: Annotated[int, typer.Option(min=1, max=600, help="The video ends then, or with the episode.")] = 60,
    as_json: AsJson = False,
) -> None:
    """Record the first episode that `silver evaluate` plays with this seed.

    Example: silver watch mspacman-dqn --out game.mp4
    """
    open_card(agent)
    if out.suffix.lower() != ".mp4":
        raise typer.BadParameter("--out must end in .mp4.")

    from silver_core.agents.watch import record_episode

    with progress() as report:
        score = record_episode(workspace(), agent, seed, seconds, out, report)
    emit(as_json, {"path": str(out), "return": score}, f"Wrote {out}. The whole episode scores {score:,.1f}.")
