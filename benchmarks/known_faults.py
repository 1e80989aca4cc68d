"""`diagnose` on agents with a planted fault, and on sound ones:  python -m benchmarks.known_faults [NAME]..."""

import os

import numpy as np

from benchmarks.measure import benchmark, empty_workspace, verdict
from tests.faulty import KNOWN, diagnosed


def main(*names: str) -> None:
    accused: dict[bool, list[bool]] = {True: [], False: []}
    print("| Agent | Planted fault | Return | Failures | Avoidable | Repaired return | Said to have |")
    print("|---|---|---|---|---|---|---|")
    with empty_workspace() as workspace:
        os.environ["SILVER_HOME"] = str(workspace.root)
        for name in names or KNOWN:
            figures, _ = diagnosed(name)
            failures = figures["failures"]
            cells = [
                name,
                KNOWN[name].fault or "none",
                f"{figures['agent']['return_mean']:.4g}",
                f"{failures['count']} in {failures['episodes']} episodes",
                f"{failures['avoidable']} of {failures['examined']}",
                ", ".join(f"{repair['return_mean']:.4g}" for repair in figures["repairs"] if repair["helps"]),
                ", ".join(figures["faults"]),
            ]
            print(f"| {' | '.join(cells)} |", flush=True)
            accused[bool(KNOWN[name].fault)].append(bool(figures["faults"]))
    if not names:
        verdict("Planted faults found", 100 * np.mean(accused[True]), "%", least=80)
        verdict("Sound agents accused", 100 * np.mean(accused[False]), "%", most=10)


if __name__ == "__main__":
    benchmark(main)
