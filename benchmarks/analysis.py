"""Results for 2,000 simulated participants with 40 trials each, and power:  python -m benchmarks.analysis STUDY

STUDY is any study with two or more conditions, such as one of the preset `understanding`. A copy of it is changed.
With R installed, lme4 then fits the one logistic model as a peer, which takes minutes.
"""

import shutil
import subprocess
import zipfile

from benchmarks.measure import benchmark, command, empty_workspace, seconds, verdict
from silver_core.files.workspace import Workspace
from silver_core.study.study import Study


def main(name: str) -> None:
    with empty_workspace() as workspace:
        study = Study(shutil.copytree(Workspace.default().find("study", name), workspace.place("study", "timed")))
        definition = study.version().definition
        first, *_, last = (condition.name for condition in definition.conditions)
        design = {"design": "between", "trials": 0, "predictions": 20, "pretest": True, "pool": 40, "confidence": False}
        study.revise(definition.changed(**design, analysis={"primary": [{"measure": "gain", "a": first, "b": last}]}))
        planted = ["--accuracy", f"{first}=0.58", "--accuracy", f"{last}=0.5"]
        verdict("Power", command(workspace, "study", "power", "timed", *planted)[0], "s", most=60)
        verdict(
            "Simulating", command(workspace, "study", "simulate", "timed", "--participants", 2_000, *planted)[0], "s"
        )
        took, memory = command(workspace, "study", "results", "timed", "--include-simulated")
        verdict("Results", took, "s", most=60)
        verdict("Memory", memory, "GB")
        if shutil.which("Rscript"):
            command(workspace, "study", "paper", "timed", "--include-simulated", "--out", workspace.root / "paper.zip")
            with zipfile.ZipFile(workspace.root / "paper.zip") as archive:
                archive.extractall(workspace.root / "paper")
            script = ["Rscript", str(workspace.root / "paper" / "scripts" / "reproduce.R")]
            verdict(
                "lme4, accuracy alone", seconds(lambda: subprocess.run(script, check=True, capture_output=True)), "s"
            )


if __name__ == "__main__":
    benchmark(main)
