"""What a release stored opens whole in every later one. Never change what is in `released/`; add to it."""

import json
import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import silver_core
from silver_core import SilverError
from silver_core.agents.agent import Agent
from silver_core.files.workspace import Workspace
from silver_core.packing import pack, unpack
from silver_core.regions.records import PlaneRegions, stored_regions
from silver_core.report.pages import report
from silver_core.schema.cards import AgentCard
from silver_core.study.delivery import flow
from silver_core.study.export.tidy import export, read_data
from silver_core.study.simulate import simulate
from silver_core.study.study import Study
from silver_core.sweeps.grid import sweep_results
from tests.participants import newcomer
from tests.support import contents, unzip_released


@pytest.fixture
def released(workspace):
    return unzip_released("format-1", workspace)


def test_a_released_workspace_opens_whole(released, tmp_path):
    expected, run = json.loads((released.root / "expected" / "figures.json").read_text()), silver_core.load_run("run")
    assert expected["run"].items() <= json.loads(json.dumps(run.summary())).items()
    games = run.held_out
    assert (Agent.named(released, "agent").observe(games.features)[1].argmax(axis=1) == games.actions).mean() > 0.999
    for name, surrogate in run.surrogates.items():
        assert (surrogate.predict(games.features) == games.actions).mean() == pytest.approx(
            run.results[name].fidelity.mean
        )
    assert (
        run.feature_names[0] == "place"
        and run.image_archive("replay").picture("0")
        and run.size_curve
        and "place" in report(run)
    )
    assert stored_regions(released, AgentCard.named(released, "agent")).summary() == expected["regions"]
    assert PlaneRegions.load(released.root / "regions" / "agent" / "plane-0.npz").regions > 1
    assert sweep_results(released, "sweep")[1] == expected["sweep"]

    study = Study(released.find("study", "study"))
    export(study, tmp_path, include_simulated=True)
    for name in ("participants", "trials", "ratings"):
        then = pd.read_csv(released.root / "expected" / f"{name}.csv")
        pd.testing.assert_frame_equal(pd.read_csv(tmp_path / f"{name}.csv")[then.columns], then)
    assert study.status == "open" and flow.current(study, newcomer(study)).screen == "consent"
    simulate(study, 1)
    assert study.headcount(include_simulated=True).completed == 7


def test_a_newer_format_is_refused_by_name_and_left_untouched(released):
    stage = silver_core.load_run("run").stage("boundary")
    np.savez(stage, **dict(np.load(stage)) | {"format_version": 99})
    card = released.find("agent", "agent") / "card.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format_version": 99}))
    with closing(sqlite3.connect(database := released.find("study", "study") / "study.db")) as connection:
        connection.execute("PRAGMA user_version = 99")
    before = contents(released.root)
    for path, load, name in (
        (stage, silver_core.load_run, "run"),
        (card, silver_core.load_agent, "agent"),
        (database, silver_core.read_study, "study"),
    ):
        with pytest.raises(SilverError, match=f"{path.name} has format version 99, from a newer"):
            load(name)
    assert contents(released.root) == before


def test_a_run_and_a_live_study_move_to_another_workspace(released, tmp_path):
    other, study = Workspace(tmp_path / "other"), Study(released.find("study", "study"))
    simulate(study, 1)
    for kind in ("run", "study"):
        pack(released, kind, kind, tmp_path / "pack.zip")
        unpack(other, tmp_path / "pack.zip", "moved")
        with pytest.raises(SilverError, match="already taken"):
            unpack(other, tmp_path / "pack.zip", "moved")
    assert contents(other.find("run", "moved")) == contents(released.find("run", "run"))
    pd.testing.assert_frame_equal(
        read_data(Study(other.find("study", "moved")), True).trials, read_data(study, True).trials
    )


@pytest.mark.parametrize("member, message", [("../outside", "unsafe name"), ("run.json", "damaged")])
def test_an_unfit_pack_leaves_nothing_behind(workspace, tmp_path, member, message):
    with zipfile.ZipFile(tmp_path / "pack.zip", "w") as archive:
        archive.writestr("silver-pack.json", '{"format_version": 1, "kind": "run", "name": "x"}')
        archive.writestr(member, "{")
    with pytest.raises(SilverError, match=message):
        unpack(workspace, tmp_path / "pack.zip")
    assert not contents(workspace.root)
