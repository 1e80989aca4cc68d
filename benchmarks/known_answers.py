"""`explain` on agents whose truth is planted, as a Markdown table:  python -m benchmarks.known_answers [NAME]..."""

import os
import sys

from benchmarks.measure import empty_workspace
from silver_core.account import moments
from tests.planted import PLANTED, explained_planted

SETTINGS = {"episodes": 6, "collect": {"games": 2, "states": 1000}, "refine": {"leaves": 8, "rounds": 1, "games": 2}}


def named(rows: list[dict]) -> str:
    return ", ".join(f"{row['name']} ({row['action_change']:.0%})" for row in rows)


print("| Planted rule | Said to rely on | No sign of | Right | Top Shapley value | Noise | Tree |")
print("|---|---|---|---|---|---|---|")
with empty_workspace() as workspace:
    os.environ["SILVER_HOME"] = str(workspace.root)
    moments.ATARI_STEPS = moments.VECTOR_STEPS = 30  # the replay has no part in this table
    for name in sys.argv[1:] or PLANTED:
        figures, _ = explained_planted(name, **SETTINGS)
        tested, shapley = figures["reliance"], figures["shapley"]
        right = sum(row["relies"] == (row["name"] in PLANTED[name].uses) for row in tested)
        cells = [
            PLANTED[name].rule,
            named([row for row in tested if row["relies"]]),
            ", ".join(row["name"] for row in tested if not row["relies"]),
            f"{right} of {len(tested)}",
            max(shapley["importance"], key=shapley["importance"].get),
            f"{shapley['noise_share_of_top']:.0%}",
            f"{figures['tree']['decision_fidelity']:.2f}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
