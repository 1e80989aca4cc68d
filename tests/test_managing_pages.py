"""Questionnaires from the Builder to a participant, and managing agents and studies, in a browser."""

import json
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from silver_core import jobs
from silver_core.schema.cards import TrainingStatus
from silver_core.schema.settings import TrainSettings
from silver_core.study.design.scale_files import TEMPLATE
from silver_core.study.export.tidy import read_data
from tests.participants import edit
from tests.questions import EVERY_KIND
from tests.researcher import choose, idle, open_page, save, select, signed_in, type_in
from tests.support import new_page, press, wait_for


@pytest.fixture
def page(server, browser):
    with signed_in(server, browser) as tab:
        yield tab


def test_questions_are_built_imported_previewed_and_kept_by_version(served, page):
    open_page(page, "Builder")
    select(page, "Study", served.name)
    choose(page, "Questions")
    page.get_by_role("button", name="Add a question").last.click()
    expect(page.get_by_role("textbox", name="Id", exact=True)).to_have_value("question-1")
    press(page, "Save")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("question-1 › Question: cannot be empty")
    type_in(page, "Question", "Which one?")
    select(page, "Kind", "Several choices")
    page.get_by_label("Options, one a line").fill("A | B\nC")
    page.get_by_text("Import a scale from a CSV file").click()
    upload = {"name": "clarity.csv", "mimeType": "text/csv", "buffer": TEMPLATE.encode()}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_role("textbox", name="Name of the scale")).to_have_value("clarity")
    page.get_by_test_id("stCheckbox").filter(has_text="Reverse").first.locator("label").click()
    save(page, 2)
    definition = served.version().definition
    assert [(item.kind, item.options) for item in definition.items] == [("multiple", ("A | B", "C"))]
    assert [item.reverse for item in definition.after_each] == [True, True, False]

    page.get_by_label("Question", exact=True).first.fill("Reworded.")
    save(page, 3)
    choose(page, "Versions")
    expect(page.get_by_test_id("stCode").first).to_contain_text('+prompt = "Reworded."')
    select(page, "Version", "2")
    expect(page.get_by_test_id("stTable")).to_contain_text("I could see why the agent moved")

    page.get_by_role("button", name="Preview").click()
    select(page, "From", "About this part", exact=False)
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the preview").click()
    preview = opened.value
    for question in ("Reworded.", "by surprise", "teach a friend"):
        preview.get_by_role("group", name=question).get_by_label("Completely").check()
    press(preview, "Continue")
    expect(preview.get_by_label("A | B")).to_be_visible()
    assert read_data(served, include_simulated=True).participants.empty


@pytest.mark.parametrize("width", [1280, 360])
def test_every_kind_is_answered_by_keyboard_and_outlasts_a_reload(server, served, browser, width):
    edit(served, background=EVERY_KIND)
    page = new_page(browser, viewport={"width": width, "height": 720})

    def fits():
        assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
        assert Axe().run(page).violations_count == 0

    page.goto(f"{server.url}{served.join_path}")
    press(page, "I agree to take part")
    expect(page.get_by_text("Think of the part just ended.")).to_be_visible()
    fits()
    for key in ("Tab", "Space", "Tab", "Space", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    page.get_by_label("Does not fit").last.wait_for()
    expect(page.get_by_role("slider")).to_be_visible()
    fits()
    for key in ("Tab", "Space", *["ArrowRight"] * 5, "Tab", "Tab", "Space", "Tab", "Tab", "Space", "Tab"):
        page.keyboard.press(key)
    for key in ("4", "1", "Tab", *"2.50", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("slider")).to_be_focused()
    page.keyboard.press("ArrowRight")
    page.reload()
    expect(page.locator("output")).to_have_text("55")
    press(page, "Continue")
    expect(page.get_by_role("heading", name="About you")).to_have_count(0)
    page.context.close()
    data = read_data(served)
    assert data.ratings.value.fillna(99).tolist() == [-2, -1, 99, 55]
    assert data.participants[["q_games", "q_age", "q_hours"]].values.tolist() == [["Pong; Chess", 41, 2.5]]


def test_a_study_is_duplicated_and_deleted_with_a_backup(server, served, page):
    def more(study, action):
        name = page.get_by_text(study, exact=True)
        page.get_by_test_id("stHorizontalBlock").filter(has=name).get_by_role("button", name="More", exact=True).click()
        page.get_by_role("menuitem", name=action).click()

    open_page(page, "Studies")
    more(served.name, "Duplicate")
    page.get_by_label("Name of the copy").fill("copy")
    press(page, "Make the copy")
    expect(page.get_by_text("copy is a draft.")).to_be_visible()
    more("copy", "Delete")
    press(page, "Delete for good")
    expect(page.get_by_text("Nothing has been changed.")).to_be_visible()
    before = server.workspace.names("study")
    page.get_by_label("to confirm").fill("copy")
    page.get_by_role("button", name="Delete for good").dblclick(delay=120)
    expect(page.get_by_text("Deleted the study copy.")).to_be_visible()
    assert set(before) - set(server.workspace.names("study")) == {"copy"}
    assert len(list(server.workspace.root.glob("backups/copy-*.db"))) == 1


def test_signing_out_locks_the_pages_again(server, page):
    open_page(page, "Studies")
    page.get_by_role("link", name="Sign out").click()
    expect(page.get_by_text("This page is for the researcher")).to_be_visible()
    assert page.request.get(f"{server.url}/research/pilot/trials.csv").status == 403


def test_an_agent_is_evaluated_watched_and_deleted_and_a_training_resumed(server, page):
    workspace = server.workspace
    shutil.copytree(workspace.find("agent", "cartpole-ppo"), workspace.place("agent", "mine"))
    settings = TrainSettings(env="CartPole-v1", algo="ppo", steps=10**6, hidden=(8, 8), seed=3)
    TrainingStatus(settings=settings, steps=4096).save(workspace.training("halted") / "status.json")
    open_page(page, "Agents")
    select(page, "Agent", "mine")
    type_in(page, "Episodes", "2")
    press(page, "Evaluate")
    expect(page.get_by_text("over 2 episodes from seed 1")).to_contain_text("500.0", timeout=180_000)
    page.get_by_role("button", name="Watch").click()
    expect(page.locator("video")).to_be_visible(timeout=180_000)
    assert json.loads(jobs.list_jobs(workspace)[0].output())["return"] == 500
    page.get_by_role("button", name="Delete this agent").click()
    press(page, "Delete for good")
    wait_for(lambda: "mine" not in workspace.names("agent"))
    idle(page)

    expect(page.get_by_text("at 4,096 of 1,000,000 steps")).to_be_visible()
    press(page, "Resume")
    press(page, "Cancel")
    (job,) = jobs.list_jobs(workspace)
    assert {"--name=halted", "--hidden=8,8", "--seed=3", "--steps=1000000"} < set(job.record.arguments)
    press(page, "Discard")
    press(page, "Discard for good")
    wait_for(lambda: not workspace.training("halted").exists())
