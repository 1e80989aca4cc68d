"""An Atari run and a study under way, as format 1 stored them. Its participants are simulated."""

import json

import pandas as pd
import pytest

import silver_core
from silver_core.runs.run import inputs_for
from tests.support import Server, silver, silver_json, unzip_released, values_for


@pytest.fixture
def expected(workspace):
    unzip_released("format-1-atari", workspace)
    return json.loads((workspace.root / "expected" / "figures.json").read_text())


def holds(now, then):
    """Whether every key that was there still has its value. Keys may be added."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_run_opens_whole_and_every_surrogate_acts_as_it_did(expected):
    run = silver_core.load_run("atari")
    assert holds(json.loads(json.dumps(run.summary())), expected["run"])
    assert list(run.feature_names) == expected["feature_names"]
    assert set(run.surrogates) == set(expected["actions"]) >= {"variable-tree"}
    for name, surrogate in run.surrogates.items():
        assert surrogate.predict(inputs_for(surrogate, run.held_out)).tolist() == expected["actions"][name]
        assert surrogate.rules() == expected["rules"][name]
    assert run.album("replay").picture("0") and len(run.replay_attributions.rows) == run.held_out.lengths[0]


def test_the_exports_keep_every_column(expected, workspace, tmp_path):
    silver_json(workspace, "study", "export", "within", "--out", tmp_path, "--include-simulated", "--recruitment-ids")
    for path in (workspace.root / "expected").glob("*.csv"):
        then, now = (pd.read_csv(file, dtype=str) for file in (path, tmp_path / path.name))
        if path.stem == "codebook":
            assert set(then.file + then.column) <= set(now.file + now.column)
            continue
        if path.stem == "participants":
            # People who were under way have since been silent for longer than the study waits.
            now["status"] = now["status"].replace("abandoned", "active")
        pd.testing.assert_frame_equal(now[then.columns], then)


def test_people_part_way_through_finish_the_steps_that_they_had(expected, workspace):
    with Server(workspace) as server:
        for person in expected["unfinished"]:
            client = server.client()
            client.cookies.set("silver_study_within", person["token"])
            screen = client.get("/api/within/step").json()
            assert holds(screen, {key: person[key] for key in ("participant", "position", "title", "items")})
            for step in person["remaining"]:
                answer = {"position": screen["position"], "nonce": "n", "rt_ms": 900.0}
                values = values_for(screen) | step["key"]
                screen = client.post("/api/within/answer", json=answer | {"values": values}).json()
            assert screen["screen"] == "end"
    trials = silver_core.read_study("within").trials
    for person in expected["unfinished"]:
        planned = [step["state"] for step in person["remaining"] if step["state"] is not None and step["key"]]
        met = trials[trials.participant == person["participant"]].tail(len(planned))
        assert met.state.tolist() == planned and met.correct.all()
    assert silver(workspace, "study", "results", "within").returncode == 0
