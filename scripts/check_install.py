"""Install the wheel, and then the git URL, in a clean environment; go from an agent to a study's CSV; serve every page.

Run it from a checkout, after `make setup`:  python -m scripts.check_install [wheel] [git]
The git URL gives the checkout's last commit.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from playwright.sync_api import expect

from silver_core.files.workspace import PRETRAINED, Workspace
from tests.support import ROOT, Server, chromium, new_page, reach_first_trial, settled

MOST_WHEEL_MEGABYTES = 60
SMALL_RUN = """\
episodes = 2
baseline_seeds = 2
collect = {games = 2, states = 500}
shapley = {explained = 500}
refine = {rounds = 1, games = 2}
budget = {decisions = 1000, detours = 1000}
"""


def run(*command: object, **options: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, encoding="utf-8", **options
    ).stdout


def built_wheel(folder: Path) -> str:
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    (wheel,) = folder.glob("*.whl")
    print(f"The wheel is {wheel.stat().st_size / 1e6:.1f} MB.", flush=True)
    assert wheel.stat().st_size < MOST_WHEEL_MEGABYTES * 1e6
    return str(wheel)


def check_files(installed: Path) -> None:
    """Pictures, scripts and templates are read only when a page needs them, so a missing one could go unnoticed."""
    for name in run("git", "ls-files", "silver_core", "pages", "app.py", cwd=ROOT).splitlines():
        folder = installed if name.startswith("silver_core/") else installed / "silver_core" / "_app"
        assert (folder / name).is_file(), f"{name} was not installed."


def check_pages(server: Server, headline: str, join_path: str) -> None:
    with server, chromium() as browser:
        page = new_page(browser)
        page.goto(server.sign_in)
        pictured = len(list(PRETRAINED.glob("*/portrait.png")))
        expect(page.locator("img.portrait")).to_have_count(pictured, timeout=60_000)
        page.goto(f"{server.url}/run?run=first")
        page.get_by_text(headline).first.wait_for()
        for script in (ROOT / "pages" / "researcher").glob("*.py"):
            page.goto(f"{server.url}/{script.stem.replace('home', '')}")
            settled(page)
        reach_first_trial(new_page(browser), server.url + join_path)


def check(source: str, folder: Path, agent: str, *options: str) -> None:
    """Install `source` under `folder`, and explain `agent` with these `options` of `silver explain`."""
    venv.create(folder / "venv", with_pip=True)
    paths = sysconfig.get_paths("venv", {"base": folder / "venv", "platbase": folder / "venv"})
    scripts = Path(paths["scripts"])
    # Through PYTHONPATH, the checkout could stand in for the installed package.
    clean = {key: value for key, value in os.environ.items() if key not in ("SILVER_HOME", "PYTHONPATH")}
    torch = next(line for line in (ROOT / "requirements.txt").read_text().split() if line.startswith("torch=="))
    run(scripts / "python", "-m", "pip", "install", "--quiet", "--no-compile", torch, source, cwd=folder, env=clean)
    check_files(Path(paths["purelib"]))
    # With only the environment on the path, a system make, dot or ffmpeg cannot be found.
    environment = clean | {"PATH": str(scripts)}

    def silver(line: str) -> dict:
        return json.loads(run(scripts / "silver", *line.split(), "--json", cwd=folder, env=environment))

    (folder / "small.toml").write_text(SMALL_RUN)
    told = silver(f"explain {agent} --name first --config small.toml {' '.join(options)}")
    assert {"account", "silver"} <= set(told["parts"])
    study = silver("study create first --name pilot --surrogate refined-tree")
    silver("study simulate pilot --participants 5")
    assert silver("study export pilot --out data --include-simulated")["rows"]["trials.csv"] == 20
    server = Server(Workspace(folder / "study_data"), [scripts / "silver"], environment)
    check_pages(server, told["headline"], study["join_path"])
    print(f"{source} works.", flush=True)


CHECKS = {
    # On Atari the ablations and the diagnosis take minutes, so the small agent has those.
    "wheel": lambda folder: check(built_wheel(folder), folder, "mspacman-dqn", "--only account", "--only silver"),
    "git": lambda folder: check(f"git+{ROOT.as_uri()}", folder, "mountaincar-dqn", "--diagnose"),
}

if unknown := set(sys.argv[1:]) - set(CHECKS):
    sys.exit(f"There is no check called {unknown.pop()}. Choose from: {', '.join(CHECKS)}.")
for name in sys.argv[1:] or CHECKS:
    with tempfile.TemporaryDirectory() as scratch:
        CHECKS[name](Path(scratch))
