"""A researcher's own tasks and explanations: the public checks, and the example package from install to paper."""

import io
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect

import silver_core
from silver_core import AtState, Explanation, SilverError, Task, Text, Trial
from silver_core.files import plugins
from silver_core.files.workspace import Workspace
from silver_core.packing import pack, unpack
from silver_core.runs.run import Run
from silver_core.study.building.create import complete_study
from silver_core.study.design.tasks import KINDS
from silver_core.study.design.trials import freeze
from silver_core.study.export.tidy import read_data
from silver_core.study.reporting.paper.bundle import write_bundle
from silver_core.study.reporting.results import analyse
from silver_core.study.simulate import simulate
from tests.designs import opened, plans, scored
from tests.participants import finish, join
from tests.researcher import idle, open_page, save, select, signed_in, type_in
from tests.researchers_folder import silver
from tests.studies import fill, only, with_runs
from tests.support import ROOT, Server
from tests.test_docs import blocks

MODULE = "silver_lookahead"
CONDITIONS = [{"name": "shares", "explanations": ["action-shares"]}, {"name": "control"}]
DESIGN = {"trials": 0, "trust": False, "clips": False, "pool": 12, "conditions": CONDITIONS}
DESIGN |= {"tasks": {"lookahead": {"trials": 4}}}
OURS = {
    "inference": {"trials": 3, "practice": 1},
    "prediction": {"predictions": 3, "pretest": True},
    "goal": {"goal_question": True, "goals": {"clumsy": "Lean", "cartpole": "Balance"}},
    "comparison": {"comparisons": 1},
}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The folder that the example is installed in."""
    folder = tmp_path_factory.mktemp("plugin")
    source = shutil.copytree(ROOT / "examples" / "plugin", folder / "source")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "-t", folder / "site", source], check=True)
    return folder / "site"


def forget(monkeypatch, site):
    monkeypatch.setattr(sys, "path", [entry for entry in sys.path if entry != str(site)])
    sys.modules.pop(MODULE, None)
    plugins._imported.cache_clear()


@pytest.fixture
def installed(site, stocked, monkeypatch):
    """The shared runs and study, in a workspace that has added the example."""
    monkeypatch.syspath_prepend(site)
    added = silver("plugins", "--add", MODULE)["plugins"]
    assert added == {MODULE: {"tasks": ["lookahead"], "explanations": ["table of actions"]}}
    study = opened(stocked, "pilot")
    complete_study(stocked, study, definition=study.version().definition.changed(**DESIGN))
    yield stocked
    forget(monkeypatch, site)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if not kind.is_slow_to_prepare], ids=lambda kind: kind.name)
def test_our_tasks_pass_the_public_check(kind, designs):
    """The others are checked in test_study_acting.py, on a run for which they have been prepared."""
    runs = [Run(designs.find("run", name)) for name in ("clumsy", "cartpole")]
    silver_core.check_task(kind, runs, **OURS.get(kind.name, {}))


def test_the_manuals_classes_pass_and_its_table_sets_the_task(stocked):
    shutil.move(stocked.find("run", "cartpole"), stocked.place("run", "first"))
    exec("\n".join(blocks("docs/extending.md", "python")), names := {"__name__": "manual"})
    study, (table,) = opened(stocked, "pilot"), blocks("docs/extending.md", "toml")
    definition = study.version().definition.changed(**tomllib.loads(table))
    (trials,) = (
        freeze(definition, study.materials, kinds={"favourite": names["Favourite"]}).tasks["favourite"].trials.values()
    )
    assert len(trials) == 6 and all(trial.prompt == "Does it take UP here?" for trial in trials)


class Sound(Task):
    name, title, introduction, method = "sound", "Sound", "Guess.", "They guessed."

    def trials(self, agent):
        return [Trial(stimulus=str(n), prompt="Which?", options=["a", "b"], answer="ab"[n % 2]) for n in range(12)]


def giving(make):
    return {"trials": lambda task, agent: [make(trial) for trial in Sound.trials(task, agent)]}


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"name": "trust"}, "the name trust is taken"),
        ({"steps": lambda task, part: ()}, "must not define `steps`"),
        ({"subject": "pair"}, "subject"),
        ({"method": ""}, "`method` must be a sentence"),
        ({"trials": Task.trials}, "must have a method `trials`"),
        ({"prepare": classmethod(lambda kind, run, states: np.arange(2))}, "JSON"),
        (giving(lambda trial: trial.changed(answer="c")), "among its options"),
        (giving(lambda trial: trial.changed(answer="a")), "every trial has the same answer"),
        (giving(lambda trial: trial.changed(stimulus="one")), "the same stimulus"),
        (giving(lambda trial: trial.changed(state=10_000)), "not a key of `agent.states`"),
        (giving(lambda trial: trial.changed(prompt=str(np.random.default_rng().random()))), "same trials each time"),
        (giving(lambda trial: 1 / 0), r"Faulty raised ZeroDivisionError.*test_plugins.py, line"),
    ],
)
def test_the_check_names_what_is_wrong_with_a_task(cartpole, changes, message):
    with pytest.raises(SilverError, match=message):
        silver_core.check_task(type("Faulty", (Sound,), {"__module__": __name__, **changes}), cartpole)


@pytest.mark.parametrize(
    "changes, message",
    [
        ({"scope": "game"}, "`scope` must be"),
        ({"scope": "state"}, "`at` must give blocks"),
        ({"of": classmethod(lambda kind, run: [kind(run, "tree")])}, "the name tree is taken"),
        ({"whole": lambda explanation: ("words",)}, "its blocks"),
        ({"at": lambda explanation, rows: [AtState(action=2)] * len(rows)}, "an `action` must be"),
        ({"at": lambda explanation, rows: [AtState(action=0), AtState(action=1)]}, "whatever rows come with it"),
    ],
)
def test_the_check_names_what_is_wrong_with_an_explanation(cartpole, changes, message):
    sound = {"__module__": __name__, "kind": "motto", "scope": "policy", "guide": "Read it."}
    sound |= {"of": classmethod(lambda kind, run: [kind(run, "motto")]), "whole": lambda _: (Text(text="Lean."),)}
    silver_core.check_explanation(type("Motto", (Explanation,), sound), cartpole)
    with pytest.raises(SilverError, match=message):
        silver_core.check_explanation(type("Motto", (Explanation,), sound | changes), cartpole)


def test_a_task_about_whole_agents_with_advice_is_analysed_over_them(study):
    class Handover(Sound):
        name, subject, shuffles_options = "handover", "agent", True

        def trials(self, agent):
            sound = agent.run in ("pacman", "b")
            options = ["Let it go on", "Take over"]
            shown = [Text(text="The clip stops here.")]
            yield Trial(
                stimulus="clip",
                prompt="Now?",
                options=options,
                answer=options[not sound],
                advice=options[0],
                blocks=shown,
            )

    design = {"runs": with_runs(study, "b", "c", "d"), "run_design": "within", "trials": 0, "clips": False}
    design |= {"tasks": {"handover": {"trials": 1}}, "analysis": {"agents": "by-task"}}
    definition = study.version().definition.changed(**design)
    version = freeze(definition, study.materials, kinds={"handover": Handover})
    with study.store.transaction():
        study.store.put_version(2, version.digest, version.model_dump_json())
    assert len({scored(steps)[0].items[0].options for steps in plans(study, version, 6)[0]}) == 2
    trial = next(screen for screen in finish(study, join(study)[0]) if screen["screen"] == "trial")
    assert [panel["blocks"][0]["block"] for panel in trial["panels"]] == ["text", "flowchart"]

    fill(study, 11)
    results, trials = analyse(study, True, []).results, read_data(study, True).trials
    assert only(results.estimates, task="handover", measure="accuracy").stimuli == 4
    wrongly = only(results.estimates, measure="followed", phase="where it was wrong")
    assert wrongly.estimate == pytest.approx((trials[trials.answer == "Take over"].choice == "Let it go on").mean())
    with pytest.raises(SilverError, match="must name two conditions"):
        study.revise(definition.changed(analysis={"primary": [{"task": "handover", "a": "b", "b": "c"}]}))


def test_only_a_module_that_the_researcher_named_is_run(site, stocked, monkeypatch):
    monkeypatch.syspath_prepend(site)
    plugins.Plugins(modules=[MODULE]).save(stocked.root / "plugins.json")
    with pytest.raises(SilverError, match=f"no task called 'lookahead'.*silver trust {MODULE}"):
        silver_core.load_study("pilot").edit(tasks={"lookahead": {"trials": 4}})
    assert MODULE not in sys.modules and MODULE in silver("plugins")["problems"]
    assert silver("plugins", "--remove", MODULE) == {"plugins": {}, "problems": {}}
    with pytest.raises(SilverError, match="no subclass of Task"):
        silver_core.add_plugin("json")


def test_the_example_reaches_the_paper_where_it_is_not_installed(installed, site, pacman, tmp_path, monkeypatch):
    example = sys.modules[MODULE]
    silver_core.check_task(example.Lookahead, pacman, steps=5)
    silver_core.check_explanation(example.ActionShares, pacman)
    handle = silver_core.load_study("pilot")
    with pytest.raises(SilverError, match="settings of the task lookahead: steps"):
        handle.edit(**DESIGN | {"tasks": {"lookahead": {"trials": 4, "steps": 99}}})
    handle.edit(**DESIGN, analysis={"primary": [{"task": "lookahead", "a": "shares", "b": "control"}]})
    assert handle.definition()["tasks"] == {"lookahead": {"trials": 4, "steps": 3}}

    pack(installed, "study", "pilot", tmp_path / "study.zip")
    forget(monkeypatch, site)
    monkeypatch.setenv("SILVER_HOME", str(tmp_path / "server"))
    unpack(Workspace.default(), tmp_path / "study.zip")
    study = opened(Workspace.default(), "pilot")
    drawn = study.version().tasks
    assert silver_core.load_study("pilot").edit(quota=50) == 3 and study.version().tasks == drawn
    with pytest.raises(SilverError, match="silver plugins --add"):
        silver_core.load_study("pilot").edit(tasks={"lookahead": {"steps": 4}})

    study.set_status("open")
    sent = [screen for _ in CONDITIONS for screen in finish(study, join(study)[0]) if screen["screen"] == "trial"]
    assert Counter(bool(screen["panels"]) for screen in sent) == {True: 4, False: 4}
    assert all(screen["scene"] and screen["beside"][0]["text"].startswith("Now it takes") for screen in sent)
    assert not any(word in str(sent) for word in ("'answer'", "'key'", "state-"))
    simulate(study, 12)
    trials = read_data(study, include_simulated=True).trials
    rows = np.array([study.materials.states[state].row for state in trials.state])
    same = pacman.held_out.actions[rows] == pacman.held_out.actions[rows + 3]
    assert (trials.answer == "The same one").tolist() == same.tolist() and trials.stimulus.nunique() == 12
    assert set(trials.groupby("participant").answer.agg(lambda answers: (answers == "The same one").sum())) == {2}

    power = silver("study", "power", "pilot", "--accuracy", "shares=0.9", "--participants", 10)
    assert power["task"] == "lookahead" and "accuracy in the lookahead task" in power["summary"][0]
    write_bundle(study, tmp_path / "paper.zip", include_simulated=True)
    with zipfile.ZipFile(tmp_path / "paper.zip") as paper:
        assert "judged whether its action 3 steps later was the same." in paper.read("methods.md").decode()
        tables = {name: pd.read_csv(io.BytesIO(paper.read(f"results/{name}.csv"))) for name in ("tests", "flow")}
    assert tables["tests"].query("family == 'primary'").task.tolist() == ["lookahead"]
    assert tables["flow"].set_index("label")["count"]["Trials analysed"] == (trials.excluded == 0).sum()
    assert MODULE not in sys.modules


def test_the_example_in_the_builder_and_on_results(installed, browser):
    study = opened(installed, "pilot")
    study.revise(study.version().definition.changed(**DESIGN | {"predictions": 2, "tasks": {}}))
    with Server(installed) as server, signed_in(server, browser) as page:
        open_page(page, "Builder")
        expect(page.get_by_text("Table of actions")).to_be_visible()
        page.get_by_text("Ask the lookahead task").click()
        idle(page)
        type_in(page, "Steps ahead", "7")
        save(page, study.latest_number + 1)
        assert study.version().definition.model_dump()["tasks"] == {"lookahead": {"trials": 6, "steps": 7}}
        simulate(study, 10)
        open_page(page, "Results")
        page.get_by_text("Include 10 simulated participants").click()
        select(page, "Measure", "Accuracy in the lookahead task")
        expect(page.locator(".st-key-answer")).to_contain_text("accuracy in the lookahead task", timeout=120_000)
