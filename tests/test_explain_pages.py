"""An explained run in the app, reached and used as a researcher would."""

import re
import shutil

import psutil
import pytest
from playwright.sync_api import expect

from silver_core import jobs
from silver_core.account.account import account_of
from silver_core.account.summary import summary
from silver_core.agents.agent import Agent
from silver_core.files.workspace import Workspace
from silver_core.findings.headline import findings_of
from silver_core.findings.parts import Part
from silver_core.pipeline.episodes import begin_run
from silver_core.pipeline.parts import make_parts
from silver_core.runs.run import Run
from silver_core.schema.progress import no_progress
from silver_core.schema.settings import run_settings
from silver_core.ui.run_views import SECTIONS
from tests.diagnosed import diagnosis, failures, repair, with_diagnosis
from tests.researcher import box, choose, follow, idle, open_page, select, signed_in, type_in
from tests.support import SMALL, Server, press


@pytest.fixture(scope="module")
def app(explained, browser, tmp_path_factory):
    workspace = Workspace(shutil.copytree(explained.root, tmp_path_factory.mktemp("explained") / "home"))
    with Server(workspace) as server, signed_in(server, browser) as page:
        open_page(page, "Run")
        yield page, workspace


def opened(app, run, view):
    page, workspace = app
    select(page, "Run", run)
    choose(page, view)
    return page, account_of(Run(workspace.find("run", run)))


def button_of(page, agent):
    return page.locator(f'[class*="st-key-agent-{agent}-"] button')


def test_the_page_opens_with_the_headline_and_its_findings_and_goes_on_to_the_whole_account(app):
    page, account = opened(app, "pacman", "How it plays")
    findings = findings_of(account.run)
    expect(page.get_by_role("heading", name=findings.headline).first).to_be_in_viewport()
    expect(page.locator(".finding h3")).to_have_text([finding.claim for finding in findings.chosen])
    expect(page.locator(".finding img").first).to_be_in_viewport(ratio=0.5)
    expect(page.get_by_text(summary(account)[-1])).to_be_visible()
    expect(page.locator(".map").get_by_alt_text("usual move at each place")).to_be_visible()
    moments = page.locator(".rules").get_by_alt_text("an arrow for the agent's move")
    assert moments.count() == sum(rule.share > 0 for rule in account.rules)
    page.wait_for_function("document.querySelector('.opening video').readyState > 0")
    choose(page, "SHAP plots")
    expect(page.get_by_text(re.compile("Pure noise: \\d+%")).first).to_be_visible()


def test_replay_plays_and_shows_each_junction_with_its_rule_and_counterfactual(app):
    page, account = opened(app, "pacman", "Replay")
    press(page, "Next junction")
    row = account.held_out.rows[1]
    moment = page.get_by_role("slider", name="Moment")
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text(f"step {row}")
    expect(page.get_by_text(f"As it is, the agent chooses to {account.move_at(row).about}.")).to_be_visible()
    expect(page.get_by_text(f"The agent chooses to {account.move_at(row).about}, and the tree")).to_be_visible()
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_test_id("stSliderThumbValue")).not_to_have_text(re.compile(f"^step ({row}|{row + 1})$"))
    page.get_by_role("button", name="Pause").click()
    expect(moment).to_be_enabled()


def test_what_if_takes_typed_values_and_opens_the_leaf_that_they_reach(app):
    page, account = opened(app, "cartpole", "What if")
    page.get_by_text("Type values").click()
    idle(page)
    state = account.run.held_out.features[account.decisions_prepared[0]].copy()
    for value in (-2, 2):
        state[3] = value
        field = page.get_by_role("spinbutton", name="Pole angular velocity")
        field.fill(str(value))
        field.press("Enter")
        leaf = account.tree.path(state)[-1]
        expect(page.get_by_text(account.tree.rule(leaf))).to_be_visible()
    page.get_by_role("button", name="Open this leaf").click()
    expect(box(page, "Leaf")).to_have_value(re.compile(rf"node {leaf}\)"))
    choose(page, "What if")
    expect(page.get_by_role("spinbutton", name="Pole angular velocity")).to_have_value("2")


def test_home_starts_one_job_however_often_it_is_asked_and_leads_to_runs(app):
    page, workspace = app
    open_page(page, "Home")
    expect(page.get_by_text(findings_of(Run(workspace.find("run", "pacman"))).headline)).to_be_visible()
    expect(page.get_by_alt_text("A moment of Pong")).to_be_in_viewport()
    stale = page.context.new_page()
    stale.goto(page.url)
    expect(button_of(stale, "pong-dqn")).to_contain_text("Explain it")

    button_of(page, "pong-dqn").dblclick(delay=100)
    expect(page.get_by_text("pong-dqn is playing its episodes")).to_be_in_viewport()
    [job] = jobs.list_jobs(workspace)
    psutil.Process(job.record.pid).suspend()  # so that it costs nothing meanwhile
    assert job.record.arguments == ("explain", "pong-dqn", "--name", "pong-dqn-1", "--diagnose")
    button_of(stale, "pong-dqn").click()
    expect(stale).to_have_url(page.url)
    stale.close()
    page.reload()
    expect(page.get_by_text("Account: under way")).to_be_visible()
    assert jobs.list_jobs(workspace) == [job]

    press(page, "Cancel")
    expect(page.get_by_role("button", name="Start again")).to_be_visible()
    press(page, "Dismiss")
    button_of(page, "mspacman-dqn").click()
    expect(box(page, "Run")).to_have_value("pacman")
    assert not jobs.list_jobs(workspace)


def test_a_run_of_episodes_alone_fills_in_under_its_reader(app, few_pictures):
    page, workspace = app
    begin_run(workspace, Agent.named(workspace, "cartpole-ppo"), "bare", run_settings(SMALL), no_progress)
    page.reload()
    select(page, "Run", "bare")
    for section in reversed(SECTIONS):
        choose(page, section)
    press(page, "Explain this agent")
    page.get_by_role("button", name="Cancel").last.click()
    button = page.get_by_role("button", name="Explain this agent")
    assert abs(page.get_by_text("Cancelled").bounding_box()["y"] - button.bounding_box()["y"]) < 20
    button.click()
    expect(page.get_by_text("The agent controls the cart").first).to_be_visible(timeout=300_000)
    expect(page.get_by_text("Ablations: not made")).to_be_visible()

    run = Run(workspace.use("run", "bare"))  # as a command in a terminal does
    for section in reversed(SECTIONS):
        choose(page, section)
    type_in(page, "Most rules", "7")
    clip = page.locator(".film video").element_handle()
    clip.evaluate("clip => { clip.scrollIntoView({ block: 'center' }); clip.loop = true; return clip.play(); }")
    top = clip.bounding_box()["y"]
    make_parts(run, [Part.SILVER, Part.ABLATIONS])
    expect(page.locator(".tests table")).to_be_visible()
    idle(page)
    assert clip.evaluate("clip => clip.isConnected && !clip.paused")
    assert clip.bounding_box()["y"] == pytest.approx(top, abs=60)
    expect(page.get_by_role("spinbutton", name="Most rules")).to_have_value("7")


def test_a_diagnosis_starts_from_the_page_and_its_repair_becomes_an_agent_to_edit(app):
    page, account = opened(app, "cartpole", "Where it fails")
    press(page, "Diagnose this agent")
    expect(page.get_by_text("Diagnosis: under way")).to_be_visible()
    page.get_by_role("button", name="Cancel").first.click()
    expect(page.get_by_role("button", name="Diagnose this agent")).to_be_enabled()

    rules = "if pole angle > 0.1: right\nask the agent\n"
    found = diagnosis(failures(5, concept="pole angle"), repairs=[repair(600, rules)])
    with_diagnosis(account.run, app[1].place("run", "mended"), found)
    page.reload()
    opened(app, "mended", "Where it fails")
    expect(page.get_by_alt_text("with its failures marked")).to_be_visible()
    page.locator(".diagnosis video").scroll_into_view_if_needed()
    page.wait_for_function("document.querySelector('.diagnosis video').currentTime > 0")
    press(page, "Keep it as an agent")
    expect(page.get_by_role("link", name="Edit its rules")).to_be_visible(timeout=300_000)
    follow(page, "Edit its rules", "Agents")
    expect(page.get_by_role("textbox", name="Rules", exact=True)).to_have_value(rules)
    open_page(page, "Run")
