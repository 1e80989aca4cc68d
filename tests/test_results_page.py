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


def answer(page):
    return page.locator(".st-key-answer")


def choices_stay_with_their_study(page):
    select(page, "Measure", "Overall trust")
    expect(answer(page)).to_contain_text("With simulated participants, exploratory: overall trust was")
    said, address = answer(page).inner_text(), page.url
    select(page, "Study", "pilot")
    assert page.url.endswith("?study=pilot")
    page.go_back()
    expect(answer(page)).to_have_text(said)
    open_page(page, "Studies")
    open_page(page, "Results")
    assert page.url == address

    page.goto(f"{address}&exclude=rushed,tired")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("There is no exclusion rule called 'tired'")
    press(page, "Leave it out of the address")
    expect(answer(page)).to_have_text(said)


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
        results = results_of(served)
        primary = only(results.tests, family="primary")
        expect(answer(page)).to_have_text(results.sentences["answer"][0], timeout=A_JOB)
        for plot in (page.locator(".js-plotly-plot").first, page.locator(".js-plotly-plot").last):
            expect(plot).to_be_in_viewport(ratio=1)
        drawn = plot.evaluate("plot => plot.data.at(-1).x")
        assert drawn == pytest.approx([100 * primary.estimate])
        choices_stay_with_their_study(page)
        choose(page, "Conditions")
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
