"""One cell of a sweep. Its input and output travel as bytes, so a worker needs no shared disk."""

import threading
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from joblib import parallel_config
from threadpoolctl import threadpool_limits

from silver_core.agents import environments
from silver_core.agents.agent import Agent
from silver_core.agents.networks import one_thread
from silver_core.errors import SilverError
from silver_core.files.frozen import digest
from silver_core.files.workspace import Workspace
from silver_core.pipeline.count_regions import count_regions
from silver_core.pipeline.distil import distil
from silver_core.pipeline.packing import pack, unpack
from silver_core.pipeline.train import check_training, train
from silver_core.regions.records import RegionStudy
from silver_core.schema.cards import AgentCard, EnvSpec
from silver_core.schema.settings import RunSettings, TrainSettings, run_settings
from silver_core.sweeps.grid import SweepKind, flatten, nest

# The emulator and the seeds of torch belong to the process, so a worker's threads take turns.
_ONE_CELL_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Cell:
    kind: SweepKind
    given: dict[str, Any]
    key: str
    name: str
    source: str | None
    """The agent that the cell starts from."""
    training: TrainSettings | None
    distilling: RunSettings | None


@dataclass(frozen=True)
class Outcome:
    key: str
    row: dict[str, Any] | None = None
    packed: bytes | None = None
    regions: RegionStudy | None = None
    error: str = ""


def _check_training(workspace: Workspace, kind: SweepKind, settings: TrainSettings, spec: EnvSpec) -> None:
    # Behaviour cloning without a parent first trains its own PPO expert.
    own_expert = settings.cloning and not settings.parent and not spec.pixels
    parent = AgentCard.named(workspace, settings.parent) if settings.parent else None
    check_training(settings.changed(algo="ppo") if own_expert else settings, spec, parent)
    if kind == "regions" and spec.pixels:
        raise SilverError(f"{spec.id} has pixels, and regions are counted only for vector observations.")


def plan_cell(workspace: Workspace, sweep: str, kind: SweepKind, given: dict[str, Any]) -> Cell:
    """Checks all that can be checked before running."""
    values, training, distilling = nest(given), None, None
    if kind == "distill" or (kind == "regions" and "agent" in values):
        if "agent" not in values:
            raise SilverError("Name the agent to distil with the setting `agent`.")
        source: str | None = str(values.pop("agent"))
        card = AgentCard.named(workspace, str(source))
        if kind == "distill":
            distilling = run_settings(values)
            card.check_distillable(distilling)
        elif values:
            raise SilverError(
                f"Counting an existing agent's regions takes no other setting. Remove {', '.join(values)}."
            )
        else:
            card.check_piecewise_linear()
    else:
        training = TrainSettings.parse(values)
        source = training.parent
        _check_training(workspace, kind, training, environments.resolve(training.env))
    key = digest(kind, training, distilling, AgentCard.named(workspace, source).digest if source else None)[:10]
    return Cell(kind, given, key, f"{sweep}-{key}", source, training, distilling)


def _work(cell: Cell, workspace: Workspace, result: Path) -> Outcome:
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
    return Outcome(cell.key, row, result.read_bytes() if result.exists() else None, regions)


def run_cell(cell: Cell, packed_source: bytes | None) -> Outcome:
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
            return Outcome(cell.key, error=message.replace(scratch, ""))
