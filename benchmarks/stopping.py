"""The errors and power of the ablations' stopping rule, beside a test of fixed size:  python -m benchmarks.stopping

Scores are simulated. Under the null, the ablation, its placebo and the unaltered agent draw from one distribution;
otherwise the ablation loses a share of the mean. It exits with 1 if the rule calls more than 5.5% of nulls clear, or if
its intervals cover the truth 1.5 points less often than those of the fixed size.
"""

import numpy as np

from benchmarks.measure import benchmark, verdict
from silver_core.account.stopping import looks
from tests.simulated_scores import SCORES, outcomes

CELLS = [("maze", 10), ("rallies", 21), ("heavy tail", 10), ("heavy tail", 16), ("rare crash", 16), ("rare crash", 100)]
LOSSES = (0, 0.1, 0.25, 0.5)


def main(tests: str = "4000") -> None:
    print("| Scores | Trials | Loss | Clear | Covers | No sign | Played | Estimate over truth |")
    print("|---|---|---|---|---|---|---|---|")
    false_alarms, shortfalls = [], []
    for name, most in CELLS:
        for loss in LOSSES:
            rule, fixed = (outcomes(SCORES[name], loss, plan, int(tests)) for plan in (looks(most), [most]))
            pairs = [f"{rule[key]:.1%} ({fixed[key]:.1%})" for key in ("clear", "covers", "no sign")]
            bias = f"{rule['loss'] / loss:.2f}" if loss else ""
            print(f"| {name} | {most} | {loss:.0%} | {' | '.join(pairs)} | {rule['played']:.0%} | {bias} |", flush=True)
            false_alarms += [rule["clear"]] * (loss == 0)
            shortfalls.append(fixed["covers"] - rule["covers"])
    verdict("Most nulls called clear", 100 * np.max(false_alarms), "%", most=5.5)
    verdict("Greatest shortfall in coverage", 100 * np.max(shortfalls), "points", most=1.5)


if __name__ == "__main__":
    benchmark(main)
