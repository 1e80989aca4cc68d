"""Every surrogate's return beside its agent's:  python -m benchmarks.small_agents PRESET LEAVES AGENT...

The agents are those of the workspace, so import others first. The runs are not kept.
"""

import sys

import silver_core
from benchmarks.measure import empty_workspace
from silver_core.pipeline.distil import distil
from silver_core.runs.findings import verdicts
from silver_core.schema.settings import run_settings

preset, leaves, *agents = sys.argv[1:]
settings = run_settings({"preset": preset, "refine": {"leaves": int(leaves)}})
for agent in agents:
    with empty_workspace() as workspace:
        run = distil(workspace, silver_core.load_agent(agent), "run", settings)
        print(f"{agent}: {run.record.agent.returns.text()}")
        for name, result in run.results.items():
            print(f"  {name}: return {result.returns.text()}, fidelity {result.fidelity.text('.2f')}")
        for baseline in run.record.comparison.results:
            print(f"  {baseline.model} from {baseline.source}: fidelity {baseline.fidelity.text('.2f')}")
        print(f"  {verdicts(run)[-1]}", flush=True)
