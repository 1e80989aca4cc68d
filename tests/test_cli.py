import subprocess
import sys

import pandas as pd
import pytest
import tomli_w

from tests import support
from tests.commands import silver, silver_json
from tests.support import SMALL, contents


def test_from_an_agent_to_the_csv_files(workspace, tmp_path, few_pictures):
    (tmp_path / "small.toml").write_bytes(tomli_w.dumps(SMALL).replace("\n", "\r\n").encode("utf-8-sig"))
    listed = {agent["name"]: agent for agent in support.silver_json(workspace, "agents")}
    assert (listed["mspacman-dqn"]["n_features"], listed["cartpole-ppo"]["env"]) == (16, "CartPole-v1")
    scored = silver_json(workspace, "evaluate", "mountaincar-dqn", "--episodes", 100, "--seed", 0)
    assert scored["return_mean"] == pytest.approx(listed["mountaincar-dqn"]["return_mean"], abs=0.5)
    assert sum(scored["action_shares"]) == pytest.approx(1)
    run = support.silver_json(
        workspace, "distill", "mountaincar-dqn", "--name", "run", "--leaves", 4, "--config", tmp_path / "small.toml"
    )
    assert list(run["surrogates"]) == ["tree", "linear", "logistic", "refined-tree"]
    assert run["surrogates"]["refined-tree"]["size"] <= 4 and (run["boundary_points"], run["live_features"]) == (36, 2)
    assert [row["variable"] for row in silver_json(workspace, "features", "run")] == ["position", "velocity"]
    created = silver_json(
        workspace, "study", "create", "run", "--name", "pilot", "--surrogate", "refined-tree", "--draft"
    )
    assert (created["join_path"], created["status"]) == ("/join/pilot", "draft")
    (tmp_path / "study.toml").write_text(
        silver(workspace, "study", "show", "pilot").stdout.replace("trials = 4", "trials = 3")
    )
    assert silver_json(workspace, "study", "edit", "pilot", "--config", tmp_path / "study.toml")["version"] == 1
    silver_json(workspace, "delete", "run", "run")
    assert silver_json(workspace, "study", "open", "pilot")["status"] == "open"
    silver_json(workspace, "study", "simulate", "pilot", "--participants", 6)
    assert "6 participants were right" in silver(workspace, "study", "results", "pilot", "--include-simulated").stdout
    support.silver_json(workspace, "study", "export", "pilot", "--out", tmp_path / "out", "--include-simulated")
    assert pd.read_csv(tmp_path / "out" / "trials.csv").simulated.tolist() == [1] * 18


def test_the_paper_command_writes_figures_and_tables(workspace, tmp_path):
    silver_json(
        workspace,
        "paper",
        "--out",
        tmp_path,
        "--preset",
        "quick",
        "--agent",
        "mountaincar-dqn",
        "--episodes",
        2,
        "--leaves",
        2,
    )
    written = {path.name for path in (tmp_path / "mountaincar-dqn").iterdir()}
    assert {"report.html", "tree.pdf", "boundary-states.csv", "linear-coefficients.tex"} <= written
    assert (
        len(pd.read_csv(tmp_path / "results.csv")) == 5
        and "mountaincar-dqn/report.html" in (tmp_path / "index.html").read_text()
    )


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("distill nobody --name x", "no agent called 'nobody'"),
        ("distill cartpole-ppo --name PACMAN", "already taken"),
        ("distill cartpole-ppo --name ../x", "cannot name a folder"),
        ("distill cartpole-ppo --name con", "cannot name a folder"),
        ("distill cartpole-ppo --name x --preset slow", "Choose from: lean, original, paper, quick"),
        ("distill cartpole-ppo --name x --leaves 1", "refine.leaves"),
        ("distill cartpole-ppo --name x --config absent.toml", "no file at absent.toml"),
        ("distill toycar-ppo --name x --preset original", "continuous actions"),
        ("train CartPole --algo trpo --steps 5 --name x", "algo"),
        ("study create pacman --name x --preset big", "no study preset"),
        ("study export nothing --out x", "no study called"),
        ("report cartpole --out x.html", "is damaged"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(stocked, tmp_path, arguments, message):
    (stocked.find("run", "cartpole") / "run.json").write_text("{")
    before, done = contents(tmp_path), silver(stocked, *arguments.split(), "--json", cwd=tmp_path)
    assert done.returncode == 1 and done.stdout == "" and message in done.stderr and len(done.stderr.splitlines()) == 1
    assert contents(tmp_path) == before


def test_a_refusal_ends_a_real_process_in_the_same_way(workspace):
    real, here = (run(workspace, "study", "show", "nothing", "--json") for run in (support.silver, silver))
    assert (real.returncode, real.stdout, real.stderr) == (1, "", here.stderr) and "no study called" in real.stderr


def test_help_loads_nothing_slow():
    script = "import sys, silver_core.cli; print(sorted({'numpy', 'pandas', 'torch', 'streamlit'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
