"""Install the wheel, and then the git URL, in a clean environment; serve every page; run the main job to its CSV.

Run it from a checkout, after `make setup`:  python -m scripts.check_install
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from pathlib import Path

from silver_core.files.workspace import Workspace
from tests.support import ROOT, Server, chromium, new_page, reach_first_trial, settled

MOST_WHEEL_MEGABYTES = 60


def run(*command: object, **options: object) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, encoding="utf-8", **options
    ).stdout


def check(source: str, folder: Path, agent: str) -> None:
    venv.create(folder / "venv", with_pip=True)
    scripts = Path(sysconfig.get_path("scripts", "venv", {"base": folder / "venv"}))
    torch = next(line for line in (ROOT / "requirements.txt").read_text().split() if line.startswith("torch=="))
    run(scripts / "python", "-m", "pip", "install", "--quiet", "--no-compile", torch, source, cwd=folder)
    # With only the environment on the path, a system make, dot or ffmpeg cannot be found.
    environment = {key: value for key, value in os.environ.items() if key != "SILVER_HOME"} | {"PATH": str(scripts)}

    def silver(line: str) -> dict:
        return json.loads(run(scripts / "silver", *line.split(), "--json", cwd=folder, env=environment))

    silver(f"distill {agent} --name first --episodes 2")
    study = silver("study create first --name pilot --surrogate refined-tree")
    silver("study simulate pilot --participants 5")
    assert silver("study export pilot --out data --include-simulated")["rows"]["trials.csv"] == 20
    server = Server(Workspace(folder / "study_data"), [scripts / "silver"], environment)
    with server, chromium() as browser:
        page = new_page(browser)
        page.goto(server.sign_in)
        for script in (ROOT / "pages" / "researcher").glob("*.py"):
            page.goto(f"{server.url}/{script.stem.replace('home', '')}")
            settled(page)
        reach_first_trial(new_page(browser), server.url + study["join_path"])
    print(f"{source} works.")


with tempfile.TemporaryDirectory() as scratch:
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", scratch, ROOT)
    (wheel,) = Path(scratch).glob("*.whl")
    print(f"The wheel is {wheel.stat().st_size / 1e6:.1f} MB.")
    assert wheel.stat().st_size < MOST_WHEEL_MEGABYTES * 1e6
    check(str(wheel), Path(scratch) / "wheel", "mspacman-dqn")
    check(f"git+{ROOT.as_uri()}", Path(scratch) / "git", "mountaincar-dqn")
