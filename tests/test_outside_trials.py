"""`silver analyse`: trials from elsewhere, against plain counts, published figures and the scripts."""

import json
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from playwright.sync_api import expect
from scipy import stats
from typer.testing import CliRunner

import silver_core
from silver_core.cli import app
from silver_core.errors import SilverError
from silver_core.files.trial_tables import TrialColumns, parse_trials
from tests.researcher import choose, follow, idle, open_page, signed_in
from tests.support import SHARED, needs_shared
from tests.test_crossed_models import needs_r
from tests.test_docs import blocks
from tests.test_results_page import A_JOB, saved
from tests.test_study_paper import agrees, reproduce

COLUMNS = {"participant": "id", "stimulus": "state", "condition": "explanation", "correct": "correct"}
READ = TrialColumns(participant=["id"], stimulus=["state"], condition=["explanation"], correct="correct", seconds="rt")
TOWERS = SHARED / "studies" / "towers-2025-trials.csv"


def simulated(people=12, agents=("a", "b"), states=3):
    """Two conditions within participants. `tree` helps only with the first agent."""
    levels = [range(people), ("tree", "none"), agents, range(states)]
    trials = pd.MultiIndex.from_product(levels, names=["id", "explanation", "agent", "state"]).to_frame(index=False)
    rng = np.random.default_rng(0)
    chances = np.where((trials.explanation == "tree") & (trials.agent == "a"), 0.95, 0.3)
    trials["correct"] = 1 * (rng.random(len(trials)) < chances)
    return trials.assign(rt=rng.lognormal(2, 0.4, len(trials)).round(2), trust=rng.integers(1, 6, len(trials)))


@needs_shared
@pytest.mark.slow
def test_the_towers_study():
    options = "--participant participant --stimulus state --stimulus agent --condition explanation --correct correct"
    done = CliRunner().invoke(app, ["analyse", str(TOWERS), *options.split(), "--seconds", "seconds", "--json"])
    found = json.loads(done.stdout)
    accuracies = {row["condition"]: row["estimate"] for row in found["estimates"] if row["measure"] == "accuracy"}
    assert accuracies == pytest.approx(pd.read_csv(TOWERS).groupby("explanation").correct.mean().to_dict(), abs=0.005)
    pairs = {(test["a"], test["b"]): test for test in found["tests"] if test["measure"] == "accuracy"}
    assert len(pairs) == 6 and sum(test["verdict"] == "clear" for test in pairs.values()) == 4
    lead = pairs["DatasetSimilarity", "TemporalDecomposition"]
    assert [lead[name] for name in ("estimate", "low", "high")] == pytest.approx([0.18, 0.10, 0.26], abs=0.005)

    columns = {"participant": "participant", "condition": "explanation", "correct": "correct", "agent": "agent"}
    general = silver_core.analyse(TOWERS, **columns, agents="sample")
    assert set(general.tests.verdict) == {"not clear"} and "agents in general" in general.sentences["agents"][0]
    lead = general.tests.query("a == 'DatasetSimilarity' and b == 'TemporalDecomposition'")
    assert (lead.low.item(), lead.high.item()) == pytest.approx((-0.13, 0.50), abs=0.01)


@settings(max_examples=10)
@given(
    st.sampled_from([("1", "0"), ("TRUE", "false"), ("Yes", "No"), ("1.0", "0.0"), ("correct", "incorrect")]),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ",")]),
    st.sampled_from(["", "Study 1\n\n", "\ufeff"]),
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(outcomes, marks, opening):
    clean = simulated(people=2)
    spelt = clean.assign(correct=np.where(clean.correct, *outcomes)).rename(columns=str.upper)
    text = opening + spelt.to_csv(index=False, sep=marks[0], decimal=marks[1], lineterminator="\r\n")
    read = parse_trials(text.encode(), "trials.csv", READ).trials
    assert read.correct.tolist() == clean.correct.tolist()
    assert read.rt_ms.tolist() == pytest.approx((1000 * clean.rt).tolist())


@pytest.mark.parametrize(
    "row, complaint",
    [
        ("p2,s1,tree,2,3.5", "Row 3, column 'correct': '2' does not say"),
        ("p2,s1,tree,1,slow", "Row 3, column 'rt': 'slow' is not a number"),
        ("p2,s1,tree,1,-1", "Row 3, column 'rt': '-1' is not a time"),
        (",s1,tree,1,3.5", "Row 3, column 'id': the cell is empty"),
    ],
)
def test_a_bad_cell_is_named(row, complaint):
    with pytest.raises(SilverError, match=complaint):
        parse_trials(f"id,state,explanation,correct,rt\np1,s1,tree,1,2.5\n{row}\n".encode(), "trials.csv", READ)


def test_a_missing_outcome_loses_its_row_and_a_missing_time_only_the_time():
    content = b"id,state,explanation,correct,rt\np1,s1,None,1,2.5\np1,s2,None,NA,3\np1,s3,none,0,\np1,s4,None,1,0\n"
    table = parse_trials(content, "trials.csv", READ)
    assert table.trials.correct.to_dict() == {2: 1, 4: 0, 5: 1} and table.trials.rt_ms.dropna().tolist() == [2500]
    assert set(table.trials.explanation) == {"None"}
    assert "(row 3)" in table.omissions[0] and "(rows 4 and 5)" in table.omissions[1]


def test_without_stimuli_a_difference_in_ratings_is_the_paired_t_test():
    trials = simulated()
    found = silver_core.analyse(trials, **COLUMNS | {"stimulus": ()}, rating="trust", scale=(1, 5))
    means = trials.pivot_table("trust", "id", "explanation")
    assert found.tests.query("task == 'rating'").p.item() == pytest.approx(
        stats.ttest_rel(means.none, means.tree).pvalue
    )
    assert "only for the stimuli that were used" in found.sentences["cautions"][0]


def test_between_participants_at_the_ceiling_and_the_floor_no_interval_passes_100_points():
    trials = simulated(people=5, agents=("a",), states=2)
    trials = trials.assign(correct=trials.explanation == "tree")
    found = silver_core.analyse(trials, **COLUMNS | {"participant": ["explanation", "id"]})
    assert "The 2 conditions varied between participants." in found.sentences["data"]
    assert found.tests[["estimate", "low"]].to_numpy().tolist() == [[-1, -1]] and found.tests.high.item() > -1


@pytest.mark.parametrize("states, caution", [(1, "for that stimulus alone"), (2, "the luck of their choice")])
def test_few_stimuli_are_told_from_a_single_one(states, caution):
    (said,) = silver_core.analyse(simulated(agents=("a",), states=states), **COLUMNS).sentences["cautions"]
    assert caution in said


def test_agents_that_each_have_their_own_condition_are_refused_as_a_factor():
    trials = simulated().assign(agent=lambda own: own.agent + own.explanation)
    with pytest.raises(SilverError, match="No agent was met in two conditions"):
        silver_core.analyse(trials, **COLUMNS, agent="agent")


@pytest.mark.slow
def test_the_documented_example_replaces_only_its_own_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    simulated().to_csv("trials.csv")
    exec(blocks("docs/outside-trials.md", "python")[0], found := {"silver_core": silver_core})
    assert (tmp_path / "analysis/figures/trials-accuracy.pdf").read_bytes().startswith(b"%PDF")
    (tmp_path / "README.md").write_text("Mine")
    with pytest.raises(SilverError, match="would be lost"):
        found["results"].save(tmp_path)
    assert (tmp_path / "README.md").read_text() == "Mine"


@pytest.fixture(scope="module")
def crossed_analysis(tmp_path_factory):
    folder = tmp_path_factory.mktemp("analysis")
    more = {"agent": "agent", "seconds": "rt", "rating": "trust", "scale": (1, 5)}
    found = silver_core.analyse(simulated(states=10), **COLUMNS, **more)
    found.save(folder)
    return found, folder


@pytest.mark.slow
@pytest.mark.parametrize("language", ["python", pytest.param("r", marks=needs_r)])
def test_the_scripts_reproduce_the_contrasts_and_the_interactions(crossed_analysis, language):
    found, folder = crossed_analysis
    assert found.interactions.verdict.tolist() == ["clear", "not clear", "not clear"]
    assert all("mixed model" in method for method in found.tests.query("measure == 'time'").method)
    reproduce(folder, language)
    tolerance = 1e-6 if language == "python" else 0.01
    agrees(folder / f"reproduced-{language}.csv", found.tests, tolerance)
    again = pd.read_csv(folder / f"reproduced-interactions-{language}.csv")
    for column in ("f", "df1", "df2", "p_adjusted"):
        assert again[column].tolist() == pytest.approx(found.interactions[column].tolist(), rel=tolerance, abs=1e-4)


def test_an_upload_on_results(server, browser, tmp_path):
    trials = simulated()
    trials.to_csv(tmp_path / "good.csv", sep=";", decimal=",", index=False)
    trials.assign(correct=trials.correct.mask(trials.index == 4, 7)).to_csv(tmp_path / "bad.csv", index=False)
    with signed_in(server, browser) as page:
        open_page(page, "Results")
        follow(page, "Analyse a file of trials", "Results")
        for name, outcome in (("bad.csv", "Row 6, column 'correct'"), ("good.csv", "gives 144 trials by 12")):
            page.locator("input[type=file]").set_input_files(tmp_path / name)
            expect(page.get_by_text(name)).to_be_visible()
            idle(page)
            page.get_by_role("button", name="Analyse", exact=True).dblclick()
            expect(page.get_by_text(outcome)).to_be_visible(timeout=A_JOB)
        page.reload()
        accuracy = trials.groupby("explanation").correct.mean()
        expect(page.locator(".st-key-answer")).to_contain_text(
            f"{100 * (accuracy['none'] - accuracy.tree):+.1f} points"
        )
        choose(page, "Conditions")
        expect(page.get_by_test_id("stTable").first).to_contain_text("none less tree")
        with zipfile.ZipFile(saved(page, page.get_by_role("button", name="Tables, figures and scripts"))) as archive:
            estimates = pd.read_csv(archive.open("results/estimates.csv"))
        assert estimates.observed.tolist() == pytest.approx(trials.groupby("explanation").correct.mean().tolist())
        page.get_by_role("button", name="Remove", exact=True).click()
        expect(page.get_by_text("gives 144 trials by 12")).to_be_hidden()
