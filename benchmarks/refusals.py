"""Input past each limit, given to a command that is capped at 4 GB of address space and 30 CPU seconds. Needs Unix."""

import resource
import zipfile
from functools import partial

from benchmarks.measure import benchmark, empty_workspace, seconds, verdict
from silver_core.files.workspace import Workspace
from tests.support import silver


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


def refused(workspace: Workspace, arguments: str) -> None:
    done = silver(workspace, *arguments.split(), cwd=workspace.root, preexec_fn=cap)
    assert done.returncode == 1 and done.stderr.startswith("Error: ") and done.stderr.count("\n") == 1, done.stderr


def main() -> None:
    with empty_workspace() as workspace:
        with (
            zipfile.ZipFile(workspace.root / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bomb,
            bomb.open("data", "w", force_zip64=True) as member,
        ):
            for _ in range(2_100):
                member.write(bytes(2**20))
        with (workspace.root / "huge").open("wb") as huge:
            huge.truncate(8 * 2**30)
        texts = {
            "long.csv": "x,action\n" + "1,0\n" * 2_000_000,
            "wide.csv": "action" + ",x" * 2_000_000,
            "deep.toml": "a = " + "[" * 200_000,
            "dotted.toml": "a" + ".a" * 100_000 + " = 1",
            "grid.toml": 'kind = "distill"\n[grid]\n' + "".join(f"k{i} = {list(range(100))}\n" for i in range(20)),
        }
        for name, text in texts.items():
            (workspace.root / name).write_text(text)
        for arguments in (
            *(f"import {name} --env CartPole --name x" for name in ("bomb.zip", "huge")),
            "unpack bomb.zip",
            *(f"fit {name} --label action" for name in ("huge", "long.csv", "wide.csv")),
            *(f"distill cartpole-ppo --name x --config {name}" for name in ("huge", "deep.toml", "dotted.toml")),
            "sweep grid.toml",
        ):
            verdict(f"silver {arguments}", seconds(partial(refused, workspace, arguments)), "s", most=10)


if __name__ == "__main__":
    benchmark(main)
