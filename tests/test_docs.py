"""The docs' examples run, the long ones at a small size."""

import re
import shlex
import shutil
import tomllib
from pathlib import Path

import pytest
import tomli_w
import typer
from typer.testing import CliRunner

import silver_core
from silver_core.cli import app
from silver_core.distill import fitting
from silver_core.schema.settings import RunSettings, run_settings
from silver_core.study.delivery import steps
from silver_core.study.design.definition import Item
from silver_core.study.design.scale_files import read_scale
from silver_core.study.export.tidy import read_data
from silver_core.study.simulate import simulate
from silver_core.sweeps.grid import SweepFile
from silver_core.sweeps.running import plan_sweep
from tests.support import ROOT, SMALL

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    lines = (line.strip() for block in blocks(page, "sh") for line in block.splitlines())
    return [shlex.split(line.split(" > ")[0], comments=True)[1:] for line in lines if line.startswith("silver ")]


@pytest.mark.usefixtures("few_pictures")
def test_the_tutorial_the_regions_example_and_the_python_examples(pacman, workspace, tmp_path, monkeypatch):
    shutil.copytree(pacman.folder, workspace.place("run", "pacman"))  # its stages are reused
    monkeypatch.chdir(tmp_path)
    (tmp_path / "small.toml").write_text(tomli_w.dumps(SMALL))
    # The other parts take minutes, and the fixtures `explained` and `diagnosed` make them.
    smaller = {
        "explain": ["--config", "small.toml", "--preset", "quick", "--only", "silver"],
        "create": ["--preset", "paper"],
        "train": ["--steps", 1, "--snapshots", 1, "--episodes", 1],
    }
    for words in commands("docs/tutorial.md") + commands("docs/regions.md")[:2]:
        if (name := words[1] if words[0] == "study" else words[0]) == "diagnose":
            continue
        done = CliRunner().invoke(app, [*words, *map(str, smaller.get(name, []))], catch_exceptions=False)
        assert done.exit_code == 0, done.output
    assert len((tmp_path / "pilot-data" / "trials.csv").read_text().splitlines()) == 81
    exec("\n".join(blocks("docs/python.md", "python")), {})
    assert {"pacman", "first", "notebook", "lean"} == set(workspace.names("run"))
    assert all(command in commands("docs/tutorial.md") for command in commands("README.md") if command != ["app"])


def test_every_command_shown_parses_and_every_command_is_listed():
    root, reference = typer.main.get_command(app), (ROOT / "docs" / "commands.md").read_text(encoding="utf-8")
    for words in (words for page in PAGES for words in commands(page)):
        command = root
        while hasattr(command, "commands"):
            command = command.commands[words.pop(0)]
        assert command.make_context("silver", words)
    assert all(
        re.search(rf"`(silver (study )?)?{name}\b", reference)
        for name in [*root.commands, *root.commands["study"].commands]
    )


def test_the_toml_examples(study, workspace):
    (settings,), (definition,), (sweep,) = (
        blocks(f"docs/{page}.md", "toml") for page in ("commands", "studies", "regions")
    )
    assert run_settings(tomllib.loads(settings)) == RunSettings()
    assert study.revise(study.version().definition.overlaid(tomllib.loads(definition), Path("example"))) == 2
    assert len(plan_sweep(workspace, SweepFile.parse(tomllib.loads(sweep)))) == 9


def test_the_questionnaire_examples(study):
    (settings,), (table,) = (blocks("docs/questionnaires.md", language) for language in ("toml", "csv"))
    typed = study.version().definition.overlaid(tomllib.loads(settings), Path("example")).after_each
    read = read_scale(table.encode(), "clarity.csv")
    assert [(item.prompt, item.options, item.reverse) for item in typed] == [
        (item.prompt, item.options, item.reverse) for item in read
    ]


def test_each_extension_takes_its_function_and_one_line(study, monkeypatch):
    exec(
        "\n".join(blocks("docs/architecture.md", "python")),
        added := {"fit_cart": fitting.fit_cart, "Item": Item, "Step": steps.Step},
    )
    # The same settings beforehand leave every stage ready for reuse.
    assert "stump" not in silver_core.make_run("cartpole-ppo", "plain", **SMALL).results
    monkeypatch.setitem(fitting.FITTERS, "stump", added["fit_stump"])
    run = silver_core.make_run("cartpole-ppo", "extended", **SMALL)
    assert run.results["stump"].size == 2 and "stump" in str(run.summary()["baselines"])
    monkeypatch.setattr(steps, "EACH_PART", [*steps.EACH_PART, added["effort"]])
    study.revise(study.version().definition.changed(title="Pilot (with effort)"))
    simulate(study, 1)
    assert "effort" in set(read_data(study, include_simulated=True).ratings["item"])


def test_links_between_pages_lead_somewhere():
    for page in PAGES:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
