import psutil
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from silver_core.study.design.presets import preset
from silver_core.study.export.tidy import read_data
from tests.support import press, reach_first_trial


def at(page, title):
    expect(page.get_by_role("heading", name=title)).to_be_visible()


def test_reload_back_second_tab_double_click_and_lost_network_each_give_one_flagged_answer(server, served, page):
    served.revise(served.version().definition.changed(trials=6))
    reach_first_trial(page, server.url + served.join_path)
    press(page, "Start")
    page.wait_for_timeout(300)
    page.reload()
    press(page, "Start")
    press(page, "UP")

    at(page, "Trial 2 of 6")
    press(page, "Start")
    page.go_back()
    page.go_forward()
    press(page, "Start")
    press(page, "DOWN")

    at(page, "Trial 3 of 6")
    press(page, "Start")
    second = page.context.new_page()
    second.goto(server.url + served.join_path)
    press(second, "Start")
    press(second, "LEFT")
    at(second, "Trial 4 of 6")
    second.close()
    press(page, "RIGHT")

    at(page, "Trial 4 of 6")
    press(page, "Start")
    page.get_by_role("button", name="NOOP").dblclick(delay=100)

    at(page, "Trial 5 of 6")
    press(page, "Start")
    page.context.set_offline(True)
    press(page, "UPLEFT")
    expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
    page.context.set_offline(False)

    at(page, "Trial 6 of 6")
    press(page, "Start")
    page.route("**/answer", lambda route: route.abort())
    press(page, "UPRIGHT")
    expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
    page.goto("about:blank")
    page.unroute("**/answer")
    page.goto(server.url + served.join_path)
    at(page, "Your trust")
    trials = read_data(served).trials
    assert trials.choice.tolist() == ["UP", "DOWN", "LEFT", "NOOP", "UPLEFT", "UPRIGHT"]
    assert trials.exposures.tolist() == [2, 2, 2, 1, 1, 1] and trials.earlier_ms[0] >= 250
    assert trials.repeats.tolist() == [0, 0, 1, 1, 0, 0] and trials.disconnections.tolist() == [0, 0, 0, 0, 1, 1]


def test_a_trial_on_the_streamlit_page_survives_the_server_being_killed(server, served, page):
    reach_first_trial(page, f"{server.url}/participate?study={served.name}")
    press(page, "Start")
    server.kill()
    try:
        assert server.sign_in in server.printed
        page.get_by_text("Connection error").wait_for(state="attached")  # Streamlit's notice must not block the click
        press(page, "LEFT")
        expect(page.get_by_text("Your answer is not saved yet")).to_be_visible()
    finally:
        server.start()
    at(page, "Trial 2 of 4")
    assert read_data(served).trials[["choice", "exposures", "disconnections"]].values.tolist() == [["LEFT", 1, 1]]


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs a limit on a running process's file sizes")
def test_a_full_disk_gives_a_message_and_a_retry(server, served, page):
    reach_first_trial(page, server.url + served.join_path)
    process = psutil.Process(server.process.pid)
    usual = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (1, usual[1]))
    press(page, "Start")
    press(page, "UP")
    expect(page.get_by_role("alert").filter(has_text="cannot store anything just now")).to_contain_text("Try now")
    process.rlimit(psutil.RLIMIT_FSIZE, usual)
    at(page, "Trial 2 of 4")


def test_a_trial_fits_the_screen_and_works_by_keyboard(server, served, page):
    reach_first_trial(page, server.url + served.join_path)
    start = page.get_by_role("button", name="Start").bounding_box()
    for key in ("Tab", "Enter"):
        page.keyboard.press(key)
    for part in page.locator(".frame, .sheet tr, .zoom, .choice").all():
        expect(part).to_be_in_viewport(ratio=0.99)
    assert page.locator(".choice").first.bounding_box()["y"] > start["y"] + 200
    for key in ("Enter", "Tab", "Tab", "Enter"):  # a second Enter answers nothing
        page.keyboard.press(key)
    at(page, "Trial 2 of 4")
    assert read_data(served).trials.choice.tolist() == ["UP"]


def test_every_screen_passes_axe_and_typed_text_stays_text(server, served, page):
    definition = preset("controlled", served.materials, "refined-tree")
    conditions = [*definition.conditions, {"name": "linear", "surrogate": "linear"}]
    texts = definition.texts.changed(consent="<img src=x onerror=alert(1)> **strong**")
    changes = {"trials": 1, "predictions": 1, "attention_checks": 1, "completion_code": "C0DE"}
    served.revise(definition.changed(design="within", conditions=conditions, texts=texts, **changes))
    page.goto(server.url + served.join_path + "?PROLIFIC_PID=abc&STUDY_ID=s&SESSION_ID=t")
    expect(page.get_by_text("<img src=x onerror=alert(1)> strong")).to_be_visible()
    checked = set()
    while True:
        screen = page.locator("dialog main:not([aria-busy]) > div").element_handle()
        kind = screen.evaluate(
            "s => s.className + ['video', 'textarea', 'fieldset', '.zoom', "
            "'a'].map(q => !!s.querySelector(q)) + s.querySelectorAll('thead th').length"
        )
        if kind not in checked:
            checked.add(kind)
            violations = Axe().run(page).response["violations"]
            assert [
                (v["id"], v["nodes"][0]["html"]) for v in violations if v["impact"] in ("serious", "critical")
            ] == []
        if page.get_by_role("link", name="Return to Prolific").count():
            break
        # A clip that is rated must be watched. The lesson's need not be.
        for video in page.locator("video").all() if page.locator("fieldset").count() else ():
            expect(page.get_by_role("button", name="Continue")).to_be_disabled()
            video.evaluate(
                "v => new Promise(done => { v.playbackRate = 16; v.addEventListener('ended', done); v.play() })"
            )
        for question in page.locator("fieldset").all():
            question.get_by_role("radio").first.check()
        page.locator("dialog main :is(.primary, .choice)").first.click()
        screen.wait_for_element_state("hidden")
    data = read_data(served)
    assert len(checked) >= 9 and served.completions == 1 and data.ratings.watched.dropna().tolist() == [1] * 6


def test_withdrawal_and_courteous_pages(server, served, page):
    reach_first_trial(page, server.url + served.join_path)
    press(page, "Withdraw")
    press(page, "Withdraw and erase my answers")
    at(page, "You have withdrawn")
    assert served.store.rows("SELECT * FROM answers") == []
    served.set_status("closed")
    page.goto(server.url + served.join_path)
    at(page, "This study has closed")
    page.goto(f"{server.url}/join/no-such-study")
    expect(page.get_by_text("This link does not lead to a study")).to_be_visible()
    page.goto(f"{server.url}/participate?study={served.name}&preview=0")
    expect(page.get_by_text("This is for the researcher")).to_be_visible()
