"""From a plan in the Builder to the download for a paper, by the app's own links."""

import zipfile

import pandas as pd
import pytest
from playwright.sync_api import expect

from silver_core import jobs
from silver_core.study.reporting import labels
from tests.participants import edit
from tests.researcher import choose, idle, open_page, select, signed_in, type_in
from tests.studies import CONDITIONS, PREDICTING, fill, only, results_of
from tests.support import press

A_JOB = 120_000


def saved(page, control):
    with page.expect_download() as download:
        control.click()
    return download.value.path()


def test_plan_power_results_and_downloads(server, served, browser):
    edit(served, **PREDICTING, conditions=CONDITIONS)
    with signed_in(server, browser) as page:
        open_page(page, "Builder")
        select(page, "Study", served.name)
        choose(page, "Plan and sample size")
        page.get_by_role("button", name="Add a primary contrast").click()
        type_in(page, "Bound, in points", "10")
        page.get_by_text("Did not finish").click()
        idle(page)
        type_in(page, "tree, % right", "90")
        press(page, "Simulate this design")
        expect(page.get_by_text("find a difference between tree (90%) and table (55%)")).to_be_visible(timeout=A_JOB)
        assert not served.version().definition.analysis.primary
        press(page, "Save")
        expect(page.get_by_text("Version 3 ·")).to_be_visible()
        plan = served.version().definition.analysis
        assert only(plan.primary, a="tree", b="table").bound == 0.1 and "unfinished" in plan.exclusions

        fill(served, 24, {"tree": 0.9})
        open_page(page, "Results")
        page.get_by_text("Include 24 simulated participants").click()
        expect(page.get_by_role("heading", name="Accuracy predicting the agent")).to_be_visible(timeout=A_JOB)
        choose(page, "Conditions")
        results = results_of(served)
        primary = only(results.tests, family="primary")
        expect(page.get_by_test_id("stTable").first).to_contain_text(labels.interval(primary))
        tests = pd.read_csv(saved(page, page.get_by_role("button", name="tests.csv")))
        assert tests.p_adjusted.tolist() == pytest.approx([test.p_adjusted for test in results.tests])
        choose(page, "Trust and ratings")
        assert not [job for job in jobs.list_jobs(server.workspace) if "results" in job.record.arguments]

        choose(page, "Export")
        workbook = saved(page, page.get_by_role("link", name="study.xlsx"))
        assert len(pd.read_excel(workbook, "participants", engine="openpyxl")) == 24
        page.get_by_role("button", name="Prepare the download").dblclick()
        paper = page.get_by_role("button", name=f"{served.name}-paper.zip")
        expect(paper).to_be_visible(timeout=A_JOB)
        with zipfile.ZipFile(saved(page, paper)) as archive:
            assert labels.amount(primary) in archive.read("tables/primary.tex").decode()

        served.erase(served.store.participants(include_simulated=True)[0].id)
        assert not (served.folder / "derived").exists()
        choose(page, "Conditions")
        expect(page.get_by_text("Analysing 23 of 23 participants")).to_be_visible(timeout=A_JOB)
