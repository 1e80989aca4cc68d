"""Runs of parts, found objects, a repaired agent, a draft and two studies under way, as format 3 stored them.

Its participants are simulated.
"""

import json
from contextlib import closing

import numpy as np
import pytest

import silver_core
from silver_core.agents.agent import Agent
from silver_core.agents.play import play
from silver_core.comparison.records import diff_of
from silver_core.comparison.summary import DiffSummary
from silver_core.diagnosis.forced import ForcedMove
from silver_core.diagnosis.records import diagnosis_of
from silver_core.diagnosis.summary import DiagnosisSummary
from silver_core.findings.headline import explained_figures
from silver_core.pipeline.flawed_copies import copy_of
from silver_core.report.pages import report
from silver_core.runs.run import inputs_for
from silver_core.schema.cards import readable_cards
from silver_core.schema.flaws import FlawedCopies
from silver_core.schema.portraits import portraits
from silver_core.study.checklist import arms_to_preview, checklist
from tests.designs import opened
from tests.released_checks import check_exports, holds, screens_to_the_end
from tests.support import Server, unzip_released

pytestmark = pytest.mark.slow

RUNS = {
    "first": ["account"],
    "whole": ["account", "ablations", "silver", "diagnosis"],
    "mended": ["silver"],
    "found": ["account", "ablations"],
}
"""The parts of each. `mended` is of the repair that `whole` found, and `found` is Pong in found objects."""


@pytest.fixture
def expected(workspace):
    unzip_released("format-3", workspace)
    return json.loads((workspace.root / "expected" / "figures.json").read_text())


def stored_figures(run):
    """What `explain`, `diagnose`, `diff` and `fork` print, read from the run's files alone."""
    figures = {"explain": explained_figures(run)}
    if diagnosis := diagnosis_of(run):
        pair = run, silver_core.load_run("mended")
        figures["diagnose"] = DiagnosisSummary(run, diagnosis).figures()
        figures["diff"] = DiffSummary(pair, diff_of(*pair)).figures()
        figures["forks"] = [ForcedMove.load(path).figures(run) for path in run.folder.glob("extras/fork-*.json")]
    return json.loads(json.dumps(figures))


@pytest.mark.parametrize("name", RUNS)
def test_each_run_opens_whole_with_the_parts_and_figures_that_it_had(expected, name):
    run, then = silver_core.load_run(name), expected["runs"][name]
    figures = stored_figures(run)
    assert figures["explain"]["parts"] == RUNS[name] and holds(figures, then["figures"])
    assert {key: surrogate.rules() for key, surrogate in run.surrogates.items()} == then["rules"]
    for key, surrogate in run.surrogates.items():
        assert surrogate.predict(inputs_for(surrogate, run.held_out)).tolist() == then["actions"][key]
    assert ("concept-tree" in report(run)) == ("account" in RUNS[name])


def test_the_repaired_agent_the_flawed_copies_and_the_agent_over_objects_play_as_they_did(expected):
    whole = silver_core.load_run("whole")
    copies = [copy_of(whole, copy.name) for copy in FlawedCopies.load(whole.folder / "flawed" / "copies.json").copies]
    assert len(copies) == 8
    for run in (silver_core.load_run("mended"), silver_core.load_run("found"), *copies):
        run.check()
        then = run.held_out.first(1)
        now = play(Agent.load(run.folder / "agent"), then.seeds.tolist(), protocol=run.record.settings.protocol)
        np.testing.assert_array_equal(now.executed, then.executed)


def test_each_agent_keeps_its_own_picture(expected, workspace):
    pictures = portraits(workspace, readable_cards(workspace)[0])
    for name in ("tipping", "mended", "follower"):
        assert pictures[name] == (workspace.root / "agents" / name / "portrait.png").read_bytes()


@pytest.mark.parametrize(("name", "part"), [("first", "ablations"), ("mended", "account")])
def test_a_missing_part_is_added_over_the_stored_episodes(expected, few_pictures, name, part):
    stages = silver_core.load_run(name).record.stages
    told = silver_core.explain(name, only=part)
    assert set(told["parts"]) == {*RUNS[name], part} and told["tree"]["decision_fidelity"] > 0.6
    assert stages.items() <= silver_core.load_run(name).record.stages.items()


def test_the_draft_keeps_its_checklist_and_opens(expected, workspace):
    with closing(opened(workspace, "draft")) as study:
        assert holds({check.name: check.is_done for check in checklist(study)}, expected["checklist"])
        assert study.status == "draft" and arms_to_preview(study, study.version().definition) == [0, 2]
        study.set_status("open")
    assert silver_core.load_study("draft").status == "open"


def test_the_studies_keep_their_digests_exports_and_bonuses_and_their_people_can_finish(expected, workspace, tmp_path):
    with Server(workspace) as server:
        for name in ("debugging", "takeover"):
            then, study = expected["studies"][name], silver_core.load_study(name)
            assert opened(workspace, name).version().digest == then["digest"]
            check_exports(workspace, name, workspace.root / "expected" / name, tmp_path / name)
            assert study.bonuses("B1").text == then["bonuses"] == "SIMULATED-DONE,0.20\n"
            for person in then["unfinished"]:
                screens = screens_to_the_end(server, name, person)
                assert holds(screens[0], person["screen"])
                assert [screen["title"] for screen in screens[:-1]] == [step["title"] for step in person["remaining"]]
            # Each gave four right answers, at 5p.
            assert study.bonuses("B1").text.splitlines()[1:] == [f"SIMULATED-{number},0.20" for number in range(3)]
