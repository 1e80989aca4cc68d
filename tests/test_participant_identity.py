"""In a real browser: every tab acts for the person whom it shows, whoever else uses that browser."""

import sqlite3
import subprocess
from contextlib import closing

from playwright.sync_api import expect

from silver_core.study.delivery.plans import histories
from silver_core.study.export.tidy import read_data
from tests.participants import edit, finish, join
from tests.support import new_page, press, reach_first_trial, wait_for


def at(page, title):
    expect(page.get_by_role("heading", name=title)).to_be_visible()


def link(server, study, pid):
    return f"{server.url}{study.join_path}?PROLIFIC_PID={pid}&STUDY_ID=study&SESSION_ID=of-{pid}"


def answer_trial(page, action):
    press(page, "Start")
    press(page, action)


def withdraw(page):
    press(page, "Withdraw")
    press(page, "Withdraw and erase my answers")
    at(page, "You have withdrawn")


def choices(study):
    return {
        own.participant.prolific_pid: [given["choice"] for given in own.walk.given.values() if "choice" in given]
        for own in histories(study, include_simulated=False)
    }


def test_three_people_in_one_browser_each_answer_and_withdraw_for_themselves(server, served, page):
    plain, x, y = page, page.context.new_page(), page.context.new_page()
    reach_first_trial(plain, server.url + served.join_path)
    reach_first_trial(x, link(server, served, "X"))
    reach_first_trial(y, link(server, served, "Y"))
    for tab, action in ((x, "UP"), (plain, "LEFT"), (y, "DOWN")):
        tab.reload()
        answer_trial(tab, action)
        at(tab, "Trial 2 of 4")
    assert choices(served) == {None: ["LEFT"], "X": ["UP"], "Y": ["DOWN"]}
    assert [person.shared_browser for person in served.store.participants(False)] == [False, True, True]

    stale = page.context.new_page()
    stale.goto(link(server, served, "X"))
    at(stale, "Trial 2 of 4")
    withdraw(x)
    expect(x.get_by_text("return your submission")).to_be_visible()
    answer_trial(stale, "UP")
    x.reload()
    for tab in (x, stale):
        at(tab, "You have withdrawn")
    assert choices(served) == {None: ["LEFT"], "Y": ["DOWN"]} and served.headcount().withdrawn == 1

    x.goto(link(server, served, "X"))
    press(x, "I agree to take part")
    at(x, "About you")
    assert served.find_participant("X").rejoined


def test_back_never_leads_into_the_session_of_whoever_used_the_tab_before(server, served, page):
    page.goto(link(server, served, "FIRST"))
    press(page, "I agree to take part")
    at(page, "About you")
    page.goto(f"{server.url}{served.join_path}?prolific_pid=SECOND&Study_Id=study&session_id=of-SECOND")
    for title in (served.version().definition.title, "About you"):  # before their consent, and after it
        at(page, title)
        page.go_back()
        for _ in range(2):
            expect(page.get_by_text("This page is from an earlier session in this tab")).to_be_visible()
            expect(page.get_by_role("button", name="Withdraw")).to_be_hidden()
            page.reload()
        page.go_forward()
        if title != "About you":
            press(page, "I agree to take part")
    assert served.find_participant("SECOND").prolific_session == "of-SECOND"
    withdraw(page)
    page.goto(link(server, served, "FIRST"))
    at(page, "About you")
    served.erase("FIRST")
    page.reload()
    at(page, "Your answers have been erased")


def test_a_prolific_id_gets_no_code_for_what_someone_else_did(server, served, page):
    edit(served, completion_code="C0DE")
    visitor = join(served)[0]
    finish(served, visitor)
    page.context.add_cookies([{"name": f"silver_study_{served.name}", "value": visitor.token, "url": server.url}])
    page.goto(server.url + served.join_path)
    expect(page.get_by_text("C0DE")).to_be_visible()
    finish(served, join(served, prolific_pid="AGAIN", prolific_study="earlier")[0])
    page.goto(link(server, served, "AGAIN"))
    at(page, "You have already taken part in this study")
    expect(page.get_by_text("C0DE")).to_be_hidden()
    page.goto(link(server, served, "Z"))
    for _ in range(2):
        press(page, "I do not agree")
        expect(page.get_by_text("return your submission")).to_be_visible()
        page.reload()
    assert served.headcount().declined == 1
    page.goto(link(server, served, "{{%PROLIFIC_PID%}}"))
    at(page, "This link is incomplete")


def test_a_second_browser_resumes_a_closed_study_and_counts_the_trial_seen_in_the_first(server, served, browser, page):
    reach_first_trial(page, link(server, served, "X"))
    with page.expect_response("**/seen"):
        press(page, "Start")
    served.set_status("closed")
    other = new_page(browser, viewport={"width": 1000, "height": 700})
    other.goto(page.url)
    answer_trial(other, "UP")
    at(other, "Trial 2 of 4")
    press(page, "DOWN")
    at(page, "Trial 2 of 4")
    (own,) = histories(served, include_simulated=False)
    trial = own.answers[own.walk.done[-1].id]
    assert (trial.given["choice"], trial.exposures, trial.repeats) == ("UP", 2, 1)
    assert (own.participant.window_width, trial.window_width, trial.window_height) == (1280, 1000, 700)


def test_withdrawing_while_an_answer_waits_and_another_program_reads(server, served, page):
    reach_first_trial(page, link(server, served, "LEAVER"))
    page.route("**/answer", lambda route: route.abort())
    answer_trial(page, "UP")
    expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
    press(page, "Withdraw")
    at(page, "Withdraw from the study?")
    page.unroute("**/answer")
    press(page, "Go back to the study")
    at(page, "Trial 2 of 4")
    assert read_data(served).trials.choice.tolist() == ["UP"]

    def is_on_disk():
        return subprocess.run(["grep", "-q", "LEAVER", *served.folder.glob("study.db*")]).returncode == 0

    page.route("**/answer", lambda route: route.abort())
    answer_trial(page, "UP")
    with closing(sqlite3.connect(served.store.path, isolation_level=None)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM participants").fetchall()
        withdraw(page)
        assert is_on_disk()
    assert served.headcount().stored == 0 and page.evaluate("localStorage.length") == 0
    wait_for(lambda: not is_on_disk())


def test_a_reload_keeps_what_was_typed_and_a_small_window_must_grow(server, served, page):
    remark = {"id": "remark", "kind": "text", "prompt": "Anything else?"}
    effort = {"id": "effort", "kind": "slider", "prompt": "How hard?", "required": False}
    edit(served, background=[served.version().definition.background[0], remark, effort], min_width=900)
    page.set_viewport_size({"width": 390, "height": 720})
    page.goto(server.url + served.join_path)
    at(page, "This window is too small")
    expect(page.get_by_role("button", name="I agree to take part")).to_be_hidden()
    page.set_viewport_size({"width": 900, "height": 720})
    press(page, "I agree to take part")
    page.get_by_label("School").check()
    page.get_by_label("Doctorate").check()
    page.get_by_label("Anything else?").fill("A long thought")
    page.reload()
    expect(page.get_by_label("Anything else?")).to_have_value("A long thought")
    press(page, "Continue")
    at(page, "Instructions")
    (own,) = histories(served, include_simulated=False)
    assert own.walk.given["background"] == {"education": "Doctorate", "remark": "A long thought"}
