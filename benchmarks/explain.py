"""`silver explain` on a quick run of the workspace that is not yet explained:  python -m benchmarks.explain RUN"""

import shutil

from benchmarks.measure import benchmark, command, empty_workspace, verdict
from silver_core.account.account import account_of
from silver_core.account.shapley_view import over_concepts
from silver_core.account.summary import summary
from silver_core.explanations.opening import ablation_blocks, fidelity_blocks
from silver_core.files.workspace import Workspace
from silver_core.runs.run import Run


def main(name: str) -> None:
    workspace = Workspace.default()
    if account_of(Run(workspace.find("run", name))):
        raise SystemExit(f"{name} is explained already, so its stored results would be reused.")
    took, memory = command(workspace, "explain", name)
    verdict("Time", took, "s", most=180)
    verdict("Peak memory, workers included", memory, "GB", most=2)
    account = account_of(Run(workspace.find("run", name)))
    assert account is not None
    print(*summary(account), sep="\n")
    for table, _ in (ablation_blocks(account), fidelity_blocks(account)):
        print(*(f"| {' | '.join(row)} |" for row in (table.header, *table.rows)), sep="\n")
    print(over_concepts(account.run, account.found).floor_sentence())
    with empty_workspace() as spare:
        shutil.copytree(account.run.folder, spare.place("run", name))
        verdict("Again with 32 leaves", command(spare, "explain", name, "--leaves", 32)[0], "s")


if __name__ == "__main__":
    benchmark(main)
