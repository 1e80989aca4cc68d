"""What a worker does with one cell."""

import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from silver_core.agents.agent import Agent
from silver_core.agents.networks import one_thread
from silver_core.agents.training.train import train
from silver_core.errors import SilverError
from silver_core.experiments.count_regions import count_regions
from silver_core.files.workspace import Workspace
from silver_core.packing import pack, unpack
from silver_core.pipeline.distil import distil
from silver_core.sweeps.cells import CellOutcome, SweepCell
from silver_core.sweeps.grid import flatten

# The emulator and the seeds of torch belong to the process, so a worker's threads take turns.
_ONE_CELL_AT_A_TIME = threading.Lock()


def _work(cell: SweepCell, workspace: Workspace, result: Path) -> CellOutcome:
    figures: dict[str, Any] = {}
    if cell.distilling:
        summary = distil(workspace, Agent.named(workspace, str(cell.source)), cell.name, cell.distilling).summary()
        figures = {key: value for key, value in summary.items() if isinstance(value, int | float)}
        figures |= dict(flatten(summary["surrogates"])) | {"agent.return_mean": summary["agent"]["return_mean"]}
        pack(workspace, "run", cell.name, result)
    if settings := cell.training:
        if settings.cloning and not settings.parent:
            train(workspace, "expert", settings.changed(algo="ppo", hidden=None, snapshots=0))
            settings = settings.changed(parent="expert")
        score = train(workspace, cell.name, settings).score
        figures = {f"return_{key}": value for key, value in score.returns} if score else {}
        pack(workspace, "agent", cell.name, result)
    subject = cell.name if cell.training or cell.distilling else str(cell.source)
    regions = count_regions(workspace, subject, planes=False) if cell.kind == "regions" else None
    row = {"name": subject} | cell.given | figures | (regions.summary() if regions else {})
    return CellOutcome(cell.key, row, result.read_bytes() if result.exists() else None, regions)


def run_cell(cell: SweepCell, packed_source: bytes | None) -> CellOutcome:
    """On one core, in a workspace of its own. Whatever goes wrong is the outcome, so the other cells go on."""
    with (
        _ONE_CELL_AT_A_TIME,
        TemporaryDirectory() as scratch,
        parallel_config("sequential"),
        threadpool_limits(1),
        one_thread(),
    ):
        workspace, result = Workspace(Path(scratch) / "workspace"), Path(scratch) / "result.zip"
        try:
            if packed_source and cell.source not in workspace.names("agent"):
                (Path(scratch) / "source.zip").write_bytes(packed_source)
                unpack(workspace, Path(scratch) / "source.zip")
            return _work(cell, workspace, result)
        except Exception as error:
            message = str(error) if isinstance(error, SilverError) else f"{type(error).__name__}: {error}"
            return CellOutcome(cell.key, error=message.replace(scratch, ""))
