"""What every command shares: options, progress on standard error, and text or JSON on standard output."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from silver_core.files.workspace import Workspace
    from silver_core.runs.run import Run
    from silver_core.schema.cards import AgentCard
    from silver_core.schema.progress import Progress
    from silver_core.study.study import Study

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document instead of text.")]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run's name.")]
AgentName = Annotated[str, typer.Argument(metavar="AGENT", help="An agent's name; `silver agents` lists them.")]
StudyName = Annotated[str, typer.Argument(metavar="STUDY", help="A study's name.")]
Encoding = Annotated[
    str | None, typer.Option(help="That of a text file that is not Unicode, such as cp1251.  [default: cp1252]")
]
NewName = Annotated[str, typer.Option("--name", help="A name of letters, digits and hyphens that is not yet taken.")]


def workspace() -> "Workspace":
    from silver_core.files.workspace import Workspace

    return Workspace.default()


def open_run(name: str) -> "Run":
    from silver_core.runs.run import Run

    return Run(workspace().use("run", name))


def open_study(name: str) -> "Study":
    from silver_core.study.study import Study

    return Study(workspace().find("study", name))


def open_card(name: str) -> "AgentCard":
    from silver_core.schema.cards import AgentCard

    return AgentCard.named(workspace(), name)


def trust_what_was_typed(names: Iterable[str]) -> None:
    """A job's arguments came from a page, so they earn no trust."""
    from silver_core.files.trust import grant
    from silver_core.jobs import JOB_VARIABLE

    if JOB_VARIABLE not in os.environ:
        grant(workspace(), names)


def emit(as_json: bool, document: Any, *paragraphs: str) -> None:
    print(json.dumps(document, indent=1, allow_nan=False) if as_json else "\n".join(paragraphs))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    grid = Table(*header, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        grid.add_row(*("" if cell is None else str(cell) for cell in row))
    # Wide enough never to wrap, so that one row stays one line for grep.
    console = Console(width=10_000, color_system=None, markup=False, emoji=False)
    with console.capture() as captured:
        console.print(grid)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def whole_numbers(text: str, option: str) -> list[int]:
    parts = text.replace(",", " ").split()
    if not parts or not all(part.isdecimal() for part in parts):
        raise typer.BadParameter(f"{option} takes whole numbers separated by commas, such as 16,32.")
    return [int(part) for part in parts]


@contextmanager
def progress() -> Iterator["Progress"]:
    """A bar on a terminal, a line a stage elsewhere, and the status file when the command is a job."""
    from rich.console import Console
    from rich.progress import Progress as Bar

    from silver_core.jobs import own_reporter

    to_job, last_stage = own_reporter(), ""
    with Bar(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Starting", total=1)

        def report(stage: str, share: float) -> None:
            nonlocal last_stage
            if stage != last_stage and bar.disable:
                print(f"{stage}...", file=sys.stderr)
            last_stage = stage
            bar.update(task, description=stage, completed=share)
            to_job(stage, share)

        yield report
