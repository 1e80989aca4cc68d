"""Commands for the workspace as a whole: the web app, and moving things in and out."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from silver_core.cli.common import AsJson, emit, workspace

app = typer.Typer()
Packable = StrEnum("Packable", "agent run study")
Deletable = StrEnum("Deletable", "agent run sweep")


@app.command("app")
def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 serves other machines too.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535)] = 8501,
) -> None:
    """Start the web app, and print the link that signs the researcher in."""
    from silver_core.server.launch import serve as serve_app

    serve_app(host, port)


@app.command()
def pack(
    kind: Packable, name: str, out: Annotated[Path, typer.Option(metavar="FILE.zip")], as_json: AsJson = False
) -> None:
    """Pack an agent, a run or a study into one file. A study's holds its answers and recruitment IDs.

    Example: silver pack run first --out first.zip
    """
    from silver_core.packing import pack as pack_one

    pack_one(workspace(), kind.value, name, out)  # type: ignore[arg-type]
    emit(as_json, {"path": str(out)}, f"Wrote {out}")


@app.command()
def unpack(
    path: Annotated[Path, typer.Argument(metavar="FILE.zip")],
    name: Annotated[str | None, typer.Option(help="A new name for it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Open a packed agent, run or study in this workspace."""
    from silver_core.packing import unpack as unpack_one

    manifest = unpack_one(workspace(), path, name)
    emit(as_json, {"kind": manifest.kind, "name": manifest.name}, f"The {manifest.kind} {manifest.name} is ready.")


@app.command()
def delete(kind: Deletable, name: str, as_json: AsJson = False) -> None:
    """Delete an agent, a run or a sweep's record. What was made from it keeps its own copy."""
    workspace().delete(kind.value, name)  # type: ignore[arg-type]
    emit(as_json, {"deleted": name}, f"Deleted the {kind} {name}.")
