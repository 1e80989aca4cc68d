"""A run's sentences are about the models that the run shows."""

import shutil

from silver_core.runs import findings
from silver_core.runs.records import GEOMETRIC, MAJORITY, METHOD, BaselineResult, Comparison, Contrast
from silver_core.runs.run import Run
from silver_core.schema.cards import Estimate


def around(mean):
    return Estimate(mean=mean, low=mean - 0.02, high=mean + 0.02)


def test_a_run_with_cluster_labels_is_judged_by_its_own_models(cartpole, tmp_path):
    fidelities = {(GEOMETRIC, "logistic"): 0.61, (METHOD, "logistic"): 0.5, (MAJORITY, "constant"): 0.5}
    comparison = Comparison(
        results=[BaselineResult(source=s, model=m, fidelity=around(mean)) for (s, m), mean in fidelities.items()],
        contrasts=[
            Contrast(model="logistic", baseline=MAJORITY, fidelity=around(0)),
            Contrast(model="logistic", baseline=GEOMETRIC, fidelity=around(-0.11)),
        ],
    )
    folder, settings = shutil.copytree(cartpole.folder, tmp_path / "run"), cartpole.record.settings
    said = {}
    for labels in ("agent", "geometric"):
        chosen = settings.changed(boundary=settings.boundary.changed(labels=labels))
        cartpole.record.changed(settings=chosen, comparison=comparison).save(folder / "run.json")
        (said[labels],) = findings.verdicts(Run(folder))
    assert "worse than geometric labels; not clearly different from always taking the commonest action" in said["agent"]
    assert "is better than always taking the commonest action or the same model with the agent's" in said["geometric"]
