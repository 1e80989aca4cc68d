"""`silver explain` on a quick run, beside the distillation that made it:  python -m benchmarks.explain [AGENT]..."""

import sys

from benchmarks.measure import command, empty_workspace, verdict
from silver_core.account.account import account_of
from silver_core.account.shapley_view import over_concepts
from silver_core.account.summary import summary
from silver_core.explanations.opening import fidelity_blocks, reliance_blocks
from silver_core.runs.run import Run

for agent in sys.argv[1:] or ["mspacman-dqn"]:
    with empty_workspace() as workspace:
        verdict(f"{agent}, distil", command(workspace, "distill", agent, "--name", "run")[0], "s")
        took, memory = command(workspace, "explain", "run")
        verdict(f"{agent}, explain", took, "s", most=180)
        verdict("Peak memory, workers included", memory, "GB", most=2)
        account = account_of(Run(workspace.find("run", "run")))
        assert account is not None
        print(*summary(account), sep="\n")
        for table, _ in (reliance_blocks(account), fidelity_blocks(account)):
            print(*(f"| {' | '.join(row)} |" for row in (table.header, *table.rows)), sep="\n")
        print(over_concepts(account.run, account.found).floor_sentence())
        verdict("Again with 32 leaves", command(workspace, "explain", "run", "--leaves", 32)[0], "s")
