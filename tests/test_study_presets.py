"""The presets that compare explanations, from the command line to the exported tables."""

import shutil

from silver_core.agents.agent import Agent
from silver_core.findings.parts import Part, parts_of
from silver_core.pipeline.episodes import begin_run
from silver_core.runs.run import Run
from silver_core.schema.settings import run_settings
from silver_core.study.building.needs import missing_parts
from silver_core.study.export.tidy import read_data
from tests.commands import silver, silver_json
from tests.designs import opened
from tests.participants import finish, join
from tests.support import SMALL


def kinds_shown(screens):
    panels = [panel for screen in screens for panel in screen.get("panels", ())]
    blocks = [inner for panel in panels for block in panel["blocks"] for inner in block.get("blocks", [block])]
    return {"bars" if block.get("bars") else block["block"] for block in blocks} - {"text"}


def test_understanding(explained, workspace):
    shutil.copytree(explained.find("run", "pacman"), workspace.place("run", "pacman"))
    made = silver_json(workspace, "study", "create", "pacman", "--name", "u", "--preset", "understanding")
    shutil.rmtree(workspace.find("run", "pacman"))
    study = opened(workspace, "u")
    assert made["join_path"] == study.join_path
    shown = [kinds_shown(finish(study, join(study)[0])) for _ in range(3)]
    assert sorted(map(sorted, shown)) == [[], ["bars"], ["flowchart"]]
    trials = read_data(study).trials
    assert trials.groupby(["explanation", "phase"]).stimulus.nunique().tolist() == [10] * 6
    assert trials.stimulus.nunique() == 20

    checked = silver_json(workspace, "study", "check", "u")
    assert [reader["reader"] is None for reader in checked["readers"]] == [False, True, True]
    assert {"summary", "policy-map", "counterfactual", "saliency", "highlights"} <= set(checked["explanations"])
    conditions = [{"name": "rest", "explanations": ["summary", "policy-map", "counterfactual"]}]
    study.revise(study.version().definition.changed(conditions=conditions))
    assert "picture" in kinds_shown(finish(study, join(study)[0]))
    assert "that run is gone" in silver(workspace, "study", "prepare", "u").stderr


def parts(workspace, name):
    return parts_of(Run(workspace.find("run", name)))


def test_goals_makes_only_a_first_account_of_the_runs_that_need_it(explained, designs, workspace, few_pictures):
    shutil.copytree(explained.find("run", "cartpole"), workspace.place("run", "cartpole"))
    shutil.copytree(designs.find("run", "clumsy"), workspace.place("run", "clumsy"))
    options = ["--name", "g", "--preset", "goals"]
    assert "at least two runs" in silver(workspace, "study", "create", "clumsy", *options).stderr
    silver_json(workspace, "study", "create", "cartpole", "clumsy", *options)
    assert parts(workspace, "clumsy") == [Part.ACCOUNT, Part.SILVER]
    study = opened(workspace, "g")
    shown = {frozenset(kinds_shown(finish(study, join(study)[0]))) for _ in range(6)}
    assert sorted(map(sorted, shown)) == [[], ["clip"], ["flowchart"]]
    trials = read_data(study).trials
    assert dict(zip(trials.run, trials.answer, strict=True)) == {
        "cartpole": "Score as many points as it can",
        "clumsy": "Follow the pole's lean",
    }
    assert (
        trials.groupby(["explanation", "run", "block"]).size().tolist() == [1] * 12 and trials.confidence.notna().all()
    )


def test_a_study_makes_each_part_of_a_run_when_a_condition_first_needs_it(workspace, few_pictures, tmp_path):
    begin_run(workspace, Agent.named(workspace, "cartpole-ppo"), "bare", run_settings(SMALL))

    def showing(*names):
        path = tmp_path / "design.toml"
        path.write_text(f"[[conditions]]\nname = 'shown'\nexplanations = {list(names)}\n")
        return path

    create = ["study", "create", "bare", "--name", "u", "--preset", "understanding", "--config"]
    assert "concept-trie" in silver(workspace, *create, showing("summary", "concept-trie")).stderr
    assert parts(workspace, "bare") == []
    silver_json(workspace, *create, showing("concept-tree-rules"))
    assert parts(workspace, "bare") == [Part.ACCOUNT]
    first = opened(workspace, "u").materials
    assert {"summary", "account", "shapley-bars", "counterfactual"} <= set(first.unprepared)

    silver_json(workspace, "study", "edit", "u", "--config", showing("concept-tree-rules", "shapley-bars"))
    assert parts(workspace, "bare") == [Part.ACCOUNT, Part.ABLATIONS]
    study = opened(workspace, "u")
    assert study.materials.surrogates["concept-tree"] == first.surrogates["concept-tree"], "people have seen it"
    assert "bars" in kinds_shown(finish(study, join(study)[0]))
    assert missing_parts(Run(workspace.find("run", "bare")), ["refined-tree-rules", "summary"]) == [Part.SILVER]
