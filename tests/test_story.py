"""From Atari pixels to exported answers, in two browsers, on an empty workspace."""

import sys

import pandas as pd
from playwright.sync_api import expect

from tests.researcher import signed_in
from tests.support import SMALL, Server, new_page, press, reach_first_trial, settled

SMALLER = SMALL | {"collect": {"games": 2, "states": 500}, "refine": {"rounds": 1, "games": 1}}
# The page gives its job every setting, so the job needs no such change.
WITH_A_SMALLER_PRESET = f"""
from silver_core.cli import main
from silver_core.schema.settings import RUN_PRESETS

RUN_PRESETS["quick"] = {SMALLER}
main()
"""


def open_page(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
    settled(page)


def test_the_whole_story(workspace, browser, all_cores):
    with (
        Server(workspace, [sys.executable, "-c", WITH_A_SMALLER_PRESET]) as server,
        signed_in(server, browser) as first_tab,
    ):
        open_page(first_tab, "Results")
        expect(first_tab.get_by_role("link", name="Create a study")).to_be_visible()
        for name in ("Run", "Compare", "Studies", "Builder"):
            open_page(first_tab, name)
            expect(first_tab.get_by_text("first.").or_(first_tab.get_by_text("first;"))).to_be_visible()
        open_page(first_tab, "Distil")
        expect(first_tab.get_by_label("Name of the run")).to_have_value("mspacman-dqn-1")
        first_tab.get_by_label("Evaluation episodes", exact=True).fill("3")
        press(first_tab, "Start distilling")
        expect(first_tab.get_by_text("Collecting episodes")).to_be_visible(timeout=120_000)
        page = first_tab.context.new_page()
        first_tab.close()

        page.goto(f"{server.url}/distil")
        page.get_by_role("link", name="Open the run").click(timeout=500_000)
        expect(page.get_by_text("refined-tree agrees with the agent in").first).to_contain_text("against the agent's")
        page.get_by_role("radio", name="SHAP plots").click()
        expect(page.locator(".js-plotly-plot", has_text="Mean absolute Shapley value")).to_contain_text("Feature 16")
        page.get_by_role("radio", name="Trees").click()
        expect(page.locator("svg .leaf")).to_have_count(16)

        open_page(page, "Studies")
        page.get_by_text("paper", exact=True).click()
        expect(page.get_by_text("Surrogate shown")).to_be_visible()
        press(page, "Create the study")
        expect(page.get_by_text("Plan the analysis")).to_be_visible(timeout=180_000)
        press(page, "Open the study")
        press(page, "Open it anyway")
        link = page.get_by_text(f"{server.url}/join/", exact=False).first.inner_text()

        participant, clicked = new_page(browser), ["UP", "DOWNLEFT", "RIGHT", "UP"]
        reach_first_trial(participant, link)
        assert participant.get_by_test_id("stSidebarNav").count() == 0
        for number, action in enumerate(clicked, 1):
            expect(participant.get_by_role("heading", name=f"Trial {number} of 4")).to_be_visible()
            press(participant, "Start")
            participant.wait_for_timeout(400 * number)
            press(participant, action)
        expect(participant.get_by_role("radio")).to_have_count(5)
        assert participant.locator("input:checked").count() == 0
        participant.get_by_label("High Trust: I am mostly").check()
        press(participant, "Continue")
        for side in "AB":
            press(participant, f"Play Agent {side}")
        participant.locator("video").evaluate_all("videos => videos.forEach(video => video.playbackRate = 8)")
        for side, rating in enumerate((2, 5)):
            participant.locator("fieldset").nth(side).get_by_role("radio").nth(rating - 1).check()
        press(participant, "Continue")
        expect(participant.get_by_role("heading", name="Thank you")).to_be_visible()

        open_page(page, "Results")
        expect(page.get_by_test_id("stMetric").first).to_contain_text("Finished1")
        expect(page.get_by_text("too few participants").first).to_be_visible()
        answered = page.get_by_test_id("stTable").inner_text()
        page.get_by_role("radio", name="Export").click()
        files = {}
        for name in ("participants", "trials", "ratings"):
            with page.expect_download() as download:
                page.get_by_role("link", name=f"{name}.csv").click()
            files[name] = pd.read_csv(download.value.path())

    trials, ratings = files["trials"], files["ratings"]
    assert trials.choice.tolist() == clicked and trials.trial.tolist() == [1, 2, 3, 4]
    assert (trials.correct == (trials.choice == trials.answer)).all() and trials.answer.nunique() == 4
    assert (trials.rt_ms > 300 * trials.trial).all() and f"{trials.rt_ms[3] / 1000:.1f}" in answered
    assert ratings.value.tolist() == [4, 2, 5] and ratings.side.tolist()[1:] == ["A", "B"]
    assert set(ratings["item"]) == {"trust", "clip_trust_agent", "clip_trust_surrogate"}
    assert files["participants"][["status", "q_education"]].values.tolist() == [["completed", "Doctorate"]]
