"""What tests of import share: a folder with a researcher's module in it, and the `silver` command in this process."""

import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from typer.testing import CliRunner

from silver_core.agents import environments
from silver_core.cli import app


def silver(*words):
    """The command's JSON. A refusal is raised as the SilverError that it is."""
    result = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout)


def forget_myenv():
    """Leave this process as a new one would be."""
    sys.modules.pop("myenv", None)
    sys.path[:] = [entry for entry in sys.path if not Path(entry, "myenv.py").exists()]
    for env_id in [key for key, spec in gym.registry.items() if getattr(spec.entry_point, "__module__", "") == "myenv"]:
        del gym.registry[env_id]
    environments.example.cache_clear()


@pytest.fixture
def project(workspace, tmp_path, monkeypatch):
    """The working folder, which holds `myenv.py`."""
    (folder := tmp_path / "project").mkdir()
    shutil.copy(Path(__file__).with_name("own_code.py"), folder / "myenv.py")
    monkeypatch.chdir(folder)
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry not in ("", ".")])
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    yield folder
    forget_myenv()
