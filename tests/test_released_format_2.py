"""Scripted and ONNX agents, explained runs and two studies under way, as format 2 stored them.

Its participants are simulated.
"""

import json

import numpy as np
import pytest

import silver_core
from silver_core.report.pages import report
from silver_core.runs.run import inputs_for
from tests.designs import opened
from tests.released_checks import check_exports, holds, screens_to_the_end
from tests.support import Server, unzip_released


@pytest.fixture
def expected(workspace):
    unzip_released("format-2", workspace)
    return json.loads((workspace.root / "expected" / "figures.json").read_text())


@pytest.mark.parametrize("name", ["clumsy", "steady", "route", "swing"])
def test_each_run_opens_whole_and_every_surrogate_acts_as_it_did(expected, name):
    run, then = silver_core.load_run(name), expected["runs"][name]
    assert holds(json.loads(json.dumps(run.summary())), then["summary"])
    assert {name: surrogate.rules() for name, surrogate in run.surrogates.items()} == then["rules"]
    for key, surrogate in run.surrogates.items():
        actions = surrogate.predict(inputs_for(surrogate, run.held_out))
        np.testing.assert_allclose(actions, then["actions"][key], atol=1e-4)
    assert ("concept-tree" in report(run)) == (name != "swing")


@pytest.mark.parametrize("name", ["clumsy", "swing"])
def test_a_stored_agent_answers_as_it_did(expected, name):
    games = silver_core.load_run(name).held_out
    np.testing.assert_allclose(silver_core.load_agent(name).observe(games.features).outputs, games.outputs, atol=1e-5)


@pytest.mark.parametrize("name", ["understanding", "goals"])
def test_a_study_keeps_its_digest_and_exports_and_its_people_can_finish(expected, workspace, tmp_path, name):
    assert opened(workspace, name).version().digest == expected["studies"][name]["digest"]
    check_exports(workspace, name, workspace.root / "expected" / name, tmp_path)
    with Server(workspace) as server:
        for person in expected["studies"][name]["unfinished"]:
            screens = screens_to_the_end(server, name, person)
            assert holds(screens[0], person["screen"])
            assert [screen["title"] for screen in screens[:-1]] == [step["title"] for step in person["remaining"]]
