"""From an agent to its account, and on to studies, beside format 2's release:  python -m benchmarks.parts [ROW]...

The rows are mspacman, pong, goals, takeover and debugging; by default all, which takes about half an hour. The peer
comes from this repository's history. Each command starts in a workspace with no work that it could reuse, after a small
run has had Python and numba compile that release's code.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import PROJECT, benchmark, command, empty_workspace, release, verdict
from benchmarks.step_counter import counting_steps
from silver_core.account.account import Account, account_of
from silver_core.diagnosis.records import diagnosis_of
from silver_core.files.workspace import Workspace
from silver_core.findings.headline import findings_of
from silver_core.runs.fidelity import TITLES
from silver_core.runs.run import Run

SECOND_RELEASE = "3a92dd3"
PACMAN, PONG = "mspacman-dqn", "pong-dqn"
GOAL_AGENTS = (PACMAN, "mspacman-hunter", "mspacman-reckless")
MOST_GB, FIDELITY_GAP = 2, 0.05


@dataclass(frozen=True)
class Cost:
    seconds: float
    memory: float
    steps: int

    def __add__(self, other: "Cost") -> "Cost":
        return Cost(self.seconds + other.seconds, max(self.memory, other.memory), self.steps + other.steps)

    def __str__(self) -> str:
        return f"{self.seconds:.0f} s, {self.steps:,} steps, {self.memory:.2f} GB"


@dataclass(frozen=True)
class Release:
    code: Path
    shelf: Path
    """Where it keeps runs between rows."""

    def cost(self, workspace: Workspace, *arguments: object) -> Cost:
        with counting_steps() as totals:
            return Cost(*command(workspace, *arguments, code=self.code), totals().played)

    def workspace(self, name: str) -> Workspace:
        return Workspace(self.shelf / name)

    @cache  # noqa: B019 - there are two, and they last as long as the process
    def distilled(self, agent: str) -> tuple[Path, Cost]:
        """The folder of a quick run that is named after its agent."""
        workspace = self.workspace(f"distilled-{agent}")
        return workspace.place("run", agent), self.cost(workspace, "distill", agent, "--name", agent)

    @cache  # noqa: B019
    def distil_and_explain(self, agent: str) -> Cost:
        folder, distilling = self.distilled(agent)
        with holding(folder) as workspace:
            explaining = self.cost(workspace, "explain", agent)
        print(f"  distill: {distilling}; explain: {explaining}", flush=True)
        return distilling + explaining

    @cache  # noqa: B019
    def explained(self, agent: str, *options: str) -> tuple[Path, Cost]:
        workspace = self.workspace("-".join(["explained", agent, *options]))
        return workspace.place("run", agent), self.cost(workspace, "explain", agent, "--name", agent, *options)


@contextmanager
def holding(*runs: Path) -> Iterator[Workspace]:
    with empty_workspace() as workspace:
        for folder in runs:
            shutil.copytree(folder, workspace.place("run", folder.name))
        yield workspace


def compare(work: str, own: Cost, peer: Cost, least: float | None) -> None:
    print(f"{work}: {own}, against {peer}")
    verdict(f"  {work}, speed", peer.seconds / own.seconds, "times", least=least)
    verdict(f"  {work}, peak memory", own.memory, "GB", most=MOST_GB)


def told(folder: Path) -> Account:
    run = Run(folder)
    findings, account = findings_of(run), account_of(run)
    assert findings and account
    print(f"  {findings.headline}")
    print(f"  The tree returns {account.result.returns.text()}, and the agent {run.record.agent.returns.text()}.")
    return account


def accounts(own: Release, peer: Release, agent: str, first_least: float | None, whole_least: float) -> None:
    both = peer.distil_and_explain(agent)
    first, first_cost = own.explained(agent, "--only", "account")
    whole, whole_cost = own.explained(agent)
    compare(f"The first account of {agent}", first_cost, both, first_least)
    first_tree = told(first).fidelity
    compare(f"Everything for {agent}", whole_cost, both, whole_least)
    full_tree = told(whole).fidelity
    for measure in ("new", "off_route", "held_out"):
        early, late = first_tree.by(measure), full_tree.by(measure)
        what = f"  Fidelity, {TITLES[measure].lower()}: first {early.mean:.3f}, full {late.mean:.3f}; gap"
        verdict(what, abs(late.mean - early.mean), "", most=FIDELITY_GAP)


def study(maker: Release, workspace: Workspace, preset: str) -> Cost:
    return maker.cost(workspace, "study", "create", *workspace.names("run"), "--name", preset, "--preset", preset)


def goals(own: Release, peer: Release) -> None:
    costs = []
    for maker in (own, peer):
        with holding(*(maker.distilled(agent)[0] for agent in GOAL_AGENTS)) as workspace:
            costs.append(study(maker, workspace, "goals"))
    print(f"  distill {PACMAN}, in this release: {own.distilled(PACMAN)[1]}")
    compare("goals", *costs, least=2)


def takeover(own: Release, peer: Release) -> None:
    with holding(own.explained(PACMAN)[0]) as workspace:
        diagnosing = own.cost(workspace, "diagnose", PACMAN)
        diagnosis = diagnosis_of(Run(workspace.find("run", PACMAN)))
        gains = [f"{repair.result.change.mean / diagnosis.agent.mean:+.0%}" for repair in diagnosis.repairs.found]
        print(f"  diagnose: {diagnosing}. Its repairs gain {gains}.")
        told(workspace.find("run", PACMAN))
        compare("takeover", study(own, workspace, "takeover"), peer.distil_and_explain(PACMAN), least=1)


def debugging(own: Release, peer: Release) -> None:
    with holding(own.explained(PACMAN)[0]) as workspace:
        compare("debugging", study(own, workspace, "debugging"), peer.distil_and_explain(PACMAN), least=1)


def _compiled(maker: Release) -> Release:
    with empty_workspace() as spare:
        command(spare, "distill", "cartpole-ppo", "--name", "small", "--episodes", 2, code=maker.code)
        command(spare, "explain", "small", code=maker.code)
    return maker


def main(*rows: str) -> None:
    by_row = {
        "mspacman": partial(accounts, agent=PACMAN, first_least=5, whole_least=1.5),
        "pong": partial(accounts, agent=PONG, first_least=None, whole_least=2.5),
        "goals": goals,
        "takeover": takeover,
        "debugging": debugging,
    }
    chosen = [by_row[row] for row in rows or by_row]
    with release(SECOND_RELEASE) as code, TemporaryDirectory() as shelf:
        own, peer = _compiled(Release(PROJECT, Path(shelf, "own"))), _compiled(Release(code, Path(shelf, "peer")))
        for measure in chosen:
            measure(own, peer)


if __name__ == "__main__":
    benchmark(main)
