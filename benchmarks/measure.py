"""What the benchmarks share: clocks, peak memory and verdicts on targets."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NoReturn

import psutil

from silver_core.files.workspace import Workspace
from silver_core.packing import pack, unpack
from silver_core.study.study import Study
from tests.support import SILVER

PROJECT = Path(__file__).parents[1]

_missed: list[str] = []


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def verdict(what: str, value: float, unit: str, most: float | None = None, least: float | None = None) -> None:
    """Print a figure, and record it as missed if it lies above `most` or below `least`, or is not a number."""
    met = (most is None or value <= most) and (least is None or value >= least)
    target = f"at most {most:g}" if most is not None else f"at least {least:g}" if least is not None else ""
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"{what}: {figure} {unit}" + (f"  [{target}: {'met' if met else 'MISSED'}]" if target else ""), flush=True)
    if not met:
        _missed.append(what.strip())


def benchmark(main: Callable[..., None]) -> NoReturn:
    """Call `main` with the command line's arguments, and exit with 1 if it missed any target."""
    _missed.clear()
    main(*sys.argv[1:])
    sys.exit(f"Missed: {'; '.join(_missed)}" if _missed else 0)


@contextmanager
def peak_memory(pid: int) -> Iterator[list[float]]:
    """Yields a list whose one entry is the most GB that the process and its children have held together."""
    peak, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.2):
            with suppress(psutil.Error):
                family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
                peak[0] = max(peak[0], sum(member.memory_info().rss for member in family) / 1e9)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def command(workspace: Workspace, *arguments: object, code: Path = PROJECT) -> tuple[float, float]:
    """Seconds and peak GB of one `silver` command, as the release in the folder `code` has it."""
    environment = os.environ | {"SILVER_HOME": str(workspace.root)}
    process = subprocess.Popen([*SILVER, *map(str, arguments)], env=environment, cwd=code, stdout=subprocess.DEVNULL)
    with peak_memory(process.pid) as peak:
        took = seconds(process.wait)
    if process.returncode:
        raise SystemExit(f"silver {arguments} failed")
    return took, peak[0]


@contextmanager
def empty_workspace() -> Iterator[Workspace]:
    with tempfile.TemporaryDirectory() as folder:
        yield Workspace(Path(folder))


@contextmanager
def release(commit: str, packages: Sequence[str] = ()) -> Iterator[Path]:
    """A folder with the project as it stood at that commit, and with the packages that it has since dropped."""
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.run(["git", "archive", commit], cwd=PROJECT, check=True, capture_output=True).stdout
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        if packages:
            subprocess.run(
                [sys.executable, "-m", "pip", "install", "--quiet", "--target", folder, *packages], check=True
            )
        yield Path(folder)


@contextmanager
def copied_study(name: str) -> Iterator[tuple[Workspace, Study]]:
    """The study of that name, open and without a quota, in a workspace of its own."""
    with empty_workspace() as workspace:
        pack(Workspace.default(), "study", name, workspace.root / "study.zip")
        unpack(workspace, workspace.root / "study.zip")
        study = Study(workspace.find("study", name))
        study.revise(study.version().definition.changed(quota=0))
        study.set_status("open")
        yield workspace, study
