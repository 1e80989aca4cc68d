"""Commands that bring in a researcher's own agent and environment."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from silver_core.cli.agents import Episodes, Sticky, described, listed
from silver_core.cli.common import AsJson, NewName, emit, progress, table, trust_what_was_typed, workspace

if TYPE_CHECKING:
    from silver_core.schema.env_setup import EnvSetup

app = typer.Typer()


def environment_argument(typed: str) -> tuple[str, Any]:
    """KEY=VALUE, whose value is written as in JSON or Python, or else is text."""
    from silver_core.agents.importing.zoo import literal_keywords
    from silver_core.errors import SilverError

    key, equals, value = (part.strip() for part in typed.partition("="))
    if not equals or not key.isidentifier():
        raise typer.BadParameter(f"--env-arg takes KEY=VALUE, such as size=8, not {typed[:80]!r}.")
    try:
        return key, json.loads(value)
    except (ValueError, RecursionError):
        try:
            return key, literal_keywords(f"dict(value={value})")["value"]
        except SilverError:
            if value.startswith(("{", "[", "(")):
                raise
            return key, value


def _setup(arguments: list[str], wrappers: list[str], frame_stack: int, masks: bool) -> "EnvSetup":
    from silver_core.agents.environments.wrappers import wrapper_called
    from silver_core.agents.importing.zoo import literal_keywords
    from silver_core.schema.env_setup import EnvSetup

    chosen = []
    for typed in [*wrappers, *([f"FrameStack(n_stack={frame_stack})"] if frame_stack > 1 else [])]:
        name, bracket, rest = typed.partition("(")
        chosen.append(wrapper_called(name, literal_keywords(f"dict({rest}") if bracket else {}))
    return EnvSetup.parse({"arguments": dict(map(environment_argument, arguments)), "wrappers": chosen, "masks": masks})


def _names(typed: str) -> tuple[str, ...]:
    return tuple(typed.split(",")) if typed else ()


@app.command("import")
def import_(
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE",
            help="A Stable-Baselines3 zip or folder, FILE.onnx, FILE.rules, MODULE:FUNCTION or MODULE:CLASS.",
        ),
    ],
    env: Annotated[
        str,
        typer.Option(
            help="What it was trained on: an ALE game, a Gymnasium id, MODULE:ID, or that of agent/NAME or run/NAME."
        ),
    ],
    name: NewName,
    env_arg: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="A keyword argument of the environment. Repeatable.")
    ] = None,
    wrapper: Annotated[
        list[str] | None,
        typer.Option(metavar="MODULE:NAME", help="A wrapper, with any (key=value). Repeatable, innermost first."),
    ] = None,
    frame_stack: Annotated[int, typer.Option(min=1, max=64, help="Observations stacked, as by VecFrameStack.")] = 1,
    masks: Annotated[bool, typer.Option("--masks", help="Keep to the environment's action masks.")] = False,
    observation_names: Annotated[str, typer.Option(help="A name for each observation, separated by commas.")] = "",
    action_names: Annotated[str, typer.Option(help="A name for each action, separated by commas.")] = "",
    statistics: Annotated[Path | None, typer.Option(help="A VecNormalize file, if it lies elsewhere.")] = None,
    unnormalised: Annotated[
        bool, typer.Option("--no-statistics", help="Its observations were not normalised, whatever its files say.")
    ] = False,
    features: Annotated[
        str | None, typer.Option(metavar="MODULE:FUNCTION", help="For a function: what its surrogates read.")
    ] = None,
    output: Annotated[str | None, typer.Option(metavar="NAME", help="For ONNX: the output that is played.")] = None,
    controls: Annotated[
        Literal["as-is", "scaled", "squashed"] | None,
        typer.Option(help="For ONNX: play the controls as they are, scale them from -1 to 1, or apply tanh and scale."),
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Sample its actions from its probabilities, as in training.")
    ] = False,
    sticky: Sticky = None,
    episodes: Episodes = 20,
    as_json: AsJson = False,
) -> None:
    """Import an agent. No code is run but the modules that you name here.

    Example: silver import logs/ppo/Acrobot-v1_1 --env Acrobot-v1 --name my-acrobot
    """
    workspace().vacant("agent", name)

    from silver_core.agents.importing import Request
    from silver_core.agents.importing.import_agent import import_agent
    from silver_core.schema.env_setup import Names

    setup = _setup(env_arg or [], wrapper or [], frame_stack, masks)
    names = Names(observations=_names(observation_names), actions=_names(action_names))
    with progress() as report:
        request = Request(
            source, env, name, setup, names, statistics, unnormalised, features, report, output, controls, sample
        )
        trust_what_was_typed(request.code_names())
        card = import_agent(workspace(), request, episodes, sticky)
    emit(as_json, described(card), listed([card]), *card.notes)


@app.command()
def trust(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="MODULE or MODULE:NAME.")] = None,
    revoke: Annotated[bool, typer.Option("--revoke", help="Trust these no longer.")] = False,
    as_json: AsJson = False,
) -> None:
    """Let this workspace run your own code, and list what it may run. Use it in the folder that holds the module.

    Example: silver trust myenv myagent:act
    """
    from silver_core.files import trust as record

    if revoke:
        record.revoke(workspace(), names or [])
    else:
        trust_what_was_typed(names or [])
    folders = record.trusted(workspace())
    rows = [(name, folder or "(wherever Python finds it)") for name, folder in folders.items()]
    emit(as_json, folders, table(["Trusted", "Folder"], rows) if rows else "No code of your own is trusted here.")
