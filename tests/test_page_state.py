"""What a page shows is what it acts on. Every case arrives by the app's own links, and repeats what it does."""

import re
import shutil

import pytest
from playwright.sync_api import expect

from silver_core import jobs
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard
from silver_core.study.simulate import simulate
from tests.researcher import box, choose, follow, idle, open_page, save, select, signed_in, type_in
from tests.support import press, wait_for


@pytest.fixture
def page(server, browser):
    with signed_in(server, browser) as tab:
        yield tab


def copy_run(server, name):
    return Run(shutil.copytree(server.workspace.find("run", "cartpole"), server.workspace.place("run", name)))


def test_links_and_reloads_keep_the_subject(server, page):
    open_page(page, "Distil")
    type_in(page, "Name of the run", "typed")
    for agent in ("mountaincar-dqn", "cartpole-ppo", "cartpole-ppo"):
        open_page(page, "Agents")
        select(page, "Agent", agent)
        follow(page, "Distil it", "Distil")
        expect(box(page, "Agent")).to_have_value(agent)
        expect(page.get_by_label("Name of the run")).to_have_value("typed")
    press(page, "Start distilling")
    (job,) = wait_for(lambda: jobs.list_jobs(server.workspace, "distil"))
    job.cancel()
    assert job.record.arguments[:4] == ("distill", "cartpole-ppo", "--name", "typed")
    open_page(page, "Agents")
    follow(page, "Count its linear regions", "Regions")
    expect(box(page, "Agent")).to_have_value("cartpole-ppo")
    for run in ("pacman", "cartpole"):
        open_page(page, "Run")
        select(page, "Run", run)
        follow(page, "Create a study from this run", "Studies")
        expect(box(page, "Run")).to_have_value(run)
    open_page(page, "Run")
    copy_run(server, "newer").folder.touch()
    page.reload()
    expect(box(page, "Run")).to_have_value("cartpole")
    select(page, "Run", "pacman")
    page.go_back()
    expect(box(page, "Run")).to_have_value("cartpole")
    page.goto(f"{server.url}/builder?study=pilott")
    expect(page.get_by_text("There is no study called 'pilott'")).to_be_visible()
    assert page.get_by_role("button", name="Save").count() == 0


def test_a_run_whose_agent_was_deleted_leads_to_no_other_agent(server, page):
    card = copy_run(server, "orphan").folder / "agent" / "card.json"
    AgentCard.load(card).changed(name="gone").save(card)
    open_page(page, "Run")
    select(page, "Run", "orphan")
    choose(page, "Tree size")
    follow(page, "Make a run with this size", "Distil")
    expect(page.get_by_text("There is no agent called 'gone'")).to_be_visible()
    assert page.get_by_role("button", name="Start distilling").count() == 0


def test_a_double_click_deletes_one_run_and_stops_its_job(server, page):
    doomed = copy_run(server, "doomed")
    (doomed.folder / "extras" / "sizes.json").unlink()
    others = set(server.workspace.names("run")) - {"doomed"}
    open_page(page, "Run")
    select(page, "Run", "doomed")
    choose(page, "Tree size")
    press(page, "Try other sizes")
    job = wait_for(lambda: [job for job in jobs.list_jobs(server.workspace) if "doomed" in job.record.arguments])[0]
    choose(page, "Export")
    press(page, "Delete this run")
    page.get_by_role("button", name="Delete for good").dblclick(delay=120)
    expect(page.get_by_text("Deleted the run doomed.")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert set(server.workspace.names("run")) == others and job._process() is None


def test_a_damaged_run_breaks_no_page_and_can_be_deleted(server, page):
    (server.workspace.place("run", "broken") / "extras").mkdir(parents=True)
    for name in ("Run", "Compare", "Regions", "Studies"):
        open_page(page, name)
        assert page.get_by_test_id("stAlertContentError").count() == 0
    expect(page.get_by_role("button", name="Create the study")).to_be_visible()
    follow(page, "The run broken cannot be opened", "Run")
    press(page, "Delete this run")
    press(page, "Delete for good")
    wait_for(lambda: "broken" not in server.workspace.names("run"))


def test_a_runs_choices_outlast_other_views_and_stay_its_own(server, page):
    open_page(page, "Run")
    select(page, "Run", "pacman")
    choose(page, "Features")
    select(page, "Feature", "Feature 3")
    for name in ("first", "second", "third"):
        type_in(page, "Your name for it", name)
        press(page, "Rename")
        expect(page.get_by_text(f"{name} tracks")).to_be_visible()
    names = Run(server.workspace.find("run", "pacman")).feature_names
    assert names[:4] == ("Feature 1", "Feature 2", "third", "Feature 4")
    choose(page, "Surrogates")
    select(page, "Surrogate", "Refined tree over features", exact=False)
    page.locator(".zoom .leaf").first.click()
    expect(box(page, "Leaf")).to_have_value(re.compile("node"))
    leaf = box(page, "Leaf").input_value()
    choose(page, "Export")
    select(page, "Run", "cartpole")
    choose(page, "Surrogates")
    expect(box(page, "Leaf")).to_have_value("")
    open_page(page, "Home")
    open_page(page, "Run")
    select(page, "Run", "pacman")
    choose(page, "Surrogates")
    expect(box(page, "Leaf")).to_have_value(leaf)


def test_edits_belong_to_their_study_and_outlast_views_and_pages(server, served, page):
    open_page(page, "Builder")
    select(page, "Study", served.name)
    choose(page, "Recruitment")
    type_in(page, "Quota", "77")
    select(page, "Study", "pilot")
    expect(page.get_by_role("spinbutton", name="Quota")).to_have_value("0")
    expect(page.get_by_text("No unsaved edits")).to_be_visible()
    select(page, "Study", served.name)
    expect(page.get_by_role("spinbutton", name="Quota")).to_have_value("77")
    choose(page, "Texts")
    page.get_by_role("textbox", name="Consent").fill("New consent.")
    open_page(page, "Studies")
    open_page(page, "Builder")
    choose(page, "Texts")
    expect(page.get_by_role("textbox", name="Consent")).to_have_value("New consent.")

    press(page, "Close the study")
    press(page, "Close it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    press(page, "Open the study")
    press(page, "Save and open")
    expect(page.get_by_text("is open, at version 2")).to_be_visible()
    assert served.version().definition.texts.consent == "New consent." and served.version().definition.quota == 77

    press(page, "Close the study")
    press(page, "Close it")
    expect(page.get_by_role("dialog")).to_have_count(0)
    page.get_by_role("button", name="Open the study").click()
    page.get_by_role("button", name="Close the study").wait_for()
    page.mouse.down()
    page.mouse.up()
    idle(page)
    assert served.status == "open"


def test_edits_in_two_tabs_are_merged_or_put_side_by_side(server, served, page):
    open_page(page, "Builder")
    select(page, "Study", served.name)
    choose(page, "Texts")
    type_in(page, "Title", "Mine")
    before = served.version().definition
    served.revise(before.changed(title="Theirs", quota=5))
    press(page, "Save")
    expect(page.get_by_text("was changed elsewhere while you were editing it")).to_be_visible()
    assert served.version().definition.title == "Theirs"
    press(page, "Keep mine")
    expect(page.get_by_role("button", name="Keep mine")).to_have_count(0)
    press(page, "Save")
    expect(page.get_by_text("Version 3 ·")).to_be_visible()
    assert served.version().definition == before.changed(title="Mine", quota=5)


def test_a_new_condition_is_saved_or_refused_but_never_dropped(served, page):
    open_page(page, "Builder")
    select(page, "Study", served.name)
    page.get_by_role("button", name="Add a condition").click()
    expect(page.get_by_text("Not saved")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_test_id("stAlertContentError")).to_contain_text("condition")
    assert served.latest_number == 1
    type_in(page, "Prediction trials", "2")
    save(page, 2)
    assert [condition.name for condition in served.version().definition.conditions] == ["refined-tree", "condition-1"]


def test_exclusions_outlast_other_views_and_erasing_asks_first(server, served, page):
    simulate(served, 4)
    open_page(page, "Results")
    select(page, "Study", served.name)
    page.get_by_text("Include 4 simulated participants").click()
    page.get_by_role("button", name="Exclusion rules").click()
    rules = page.get_by_test_id("stPopoverBody").get_by_role("checkbox")
    for index in (1, 2):
        page.get_by_test_id("stPopoverBody").get_by_test_id("stCheckbox").nth(index).locator("label").click()
        idle(page)
    ticked = [rule.is_checked() for rule in rules.all()]
    fitting = [job for job in jobs.list_jobs(server.workspace) if "results" in job.record.arguments]
    assert sum(job.status().state == "running" for job in fitting) <= 1
    page.keyboard.press("Escape")
    choose(page, "Progress")
    choose(page, "Trust and ratings")
    page.get_by_role("button", name="Exclusion rules").click()
    expect(rules).to_have_count(len(ticked))
    assert [rule.is_checked() for rule in rules.all()] == ticked
    page.keyboard.press("Escape")

    choose(page, "Export")
    who = served.store.rows("SELECT id FROM participants")[0]["id"]
    type_in(page, "Pseudonym or Prolific ID", who)
    expect(page.get_by_role("dialog")).to_contain_text(f"Erase {who}?")
    assert served.headcount(True).stored == 4
    page.get_by_role("button", name="Erase for good").dblclick(delay=120)
    expect(page.get_by_text(f"Erased {who}")).to_be_visible()
    assert served.headcount(True).stored == 3
