"""The jobs that make an agent: each is shown beside the button that began it, and above the list of agents."""

from collections.abc import Callable
from functools import partial

from silver_core.figures import performance
from silver_core.files.workspace import Workspace
from silver_core.jobs import Job
from silver_core.schema.cards import TrainingStatus
from silver_core.ui.form_errors import with_labels
from silver_core.ui.job_panel import job_button, job_panel
from silver_core.ui.widgets import chart, link

TRAINING, IMPORT, RULES = "agents", "agents/import", "agents/rules"
"""The jobs' topics."""
LABELS = {
    "env": "Environment",
    "parent": "Parent",
    "hidden": "Hidden widths",
    "statistics": "Its VecNormalize statistics",
    "observation-names": "Observation names",
    "action-names": "Action names",
    "env-arg": "Environment arguments",
    "wrapper": "Wrappers",
    "frame-stack": "Frame stack",
    "masks": "Keep to action masks",
    "sample": "Sample its actions",
    "no-statistics": "No statistics",
    "output": "ONNX output",
    "controls": "ONNX controls",
}
"""The forms' field for each flag of `silver train` and `silver import` that a message may name."""
_in_form = partial(with_labels, LABELS)


def _card_link(job: Job) -> None:
    link("agents", "See its card", agent=job.record.subject)


def _live_curve(job: Job) -> None:
    path = Workspace.default().training(job.record.subject) / "status.json"
    if job.record.topic == TRAINING and path.exists():
        chart(performance.learning_curve(TrainingStatus.load(path).curve), f"curve-{job.folder.name}")


def make_button(label: str, topic: str, start: Callable[[], None], hint: str | None = None) -> None:
    """Draw a form's button, as `job_button` does with `label`, `topic` and `start`. `hint` is its tooltip."""
    job_button(label, topic, start, _card_link, _live_curve, several=True, reword=_in_form, type="primary", help=hint)


def under_way() -> None:
    """Draw every form's jobs."""
    for topic in (TRAINING, IMPORT, RULES):
        job_panel(topic, _card_link, _live_curve, reword=_in_form)
