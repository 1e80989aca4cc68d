"""`silver diagnose` on a quick MsPacman run, beside `silver explain` in format 2:  python -m benchmarks.diagnose RUN

RUN is a quick run of mspacman-dqn in the workspace. The peer comes from this repository's history, and makes a run of
its own.
"""

from benchmarks.measure import benchmark, command, empty_workspace, release, verdict
from silver_core.diagnosis.records import diagnosis_of
from silver_core.diagnosis.summary import DiagnosisSummary
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run

SECOND_RELEASE = "3a92dd3"


def main(name: str) -> None:
    workspace = Workspace.default()
    took, memory = command(workspace, "diagnose", name)
    run = Run(workspace.find("run", name))
    diagnosis = diagnosis_of(run)
    assert diagnosis is not None
    print(*DiagnosisSummary(run, diagnosis).figures()["summary"], sep="\n")
    verdict(f"Time, for {diagnosis.steps_played:,} steps", took, "s")
    verdict("Peak memory, workers included", memory, "GB", most=2)
    gains = [repair.result.change.mean / diagnosis.agent.mean for repair in diagnosis.repairs.found]
    verdict("The repair's gain", 100 * max(gains, default=0), "%", least=30)
    with release(SECOND_RELEASE) as code, empty_workspace() as other:
        command(other, "distill", "mspacman-dqn", "--name", name, code=code)
        explaining = command(other, "explain", name, code=code)[0]
    verdict("Explaining, in that release", explaining, "s")
    verdict("Diagnosing against that", took / explaining, "times the time", most=1)


if __name__ == "__main__":
    benchmark(main)
