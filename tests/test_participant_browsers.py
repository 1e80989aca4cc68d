"""Older browsers, iOS and other keyboards, as far as Chromium can be made to act like them."""

import re

from playwright.sync_api import expect

from silver_core.study.delivery.plans import histories
from tests.participants import edit
from tests.support import new_page, press

ITEMS = [
    {"id": "effort", "kind": "slider", "prompt": "How hard?"},
    {"id": "hours", "kind": "number", "prompt": "Hours?", "decimals": True, "low": -5, "high": 2000},
    {"id": "age", "kind": "number", "prompt": "Age?", "low": 0},
]
# WebKit on iOS gives touches to the slider's handle alone, so a tap on the track fires these and no `input`.
IOS_TAP = """(track, share) => {
    const box = track.getBoundingClientRect(), clientX = box.left + share * box.width, clientY = box.top + 9;
    for (const type of ['pointerdown', 'pointerup'])
        track.dispatchEvent(new PointerEvent(type, { clientX, clientY, pointerType: 'touch', bubbles: true }));
    for (const type of ['mousedown', 'mouseup', 'click'])
        track.dispatchEvent(new MouseEvent(type, { clientX, clientY, detail: 1, bubbles: true }));
}"""
NO_FRAME_BEFORE_PLAY = "CanvasRenderingContext2D.prototype.drawImage = () => {}"
COMPLAINTS = {
    "Hours?": {"2,5": "", "-.5": "", "٢٫٥": "", "２．５": "", "1.250": "", "0,125": "", "-6": "lowest"}
    | {"1,250": "write 1250 or 1.250", "2 5": "give a number", "1e3": "give a number", " ": "give a number"},
    "Age?": {"30": "", "2,5": "whole number", "1.000": "whole number", "1,000": "whole number"},
}


def test_safari_15_on_a_phone_stores_what_was_tapped_and_typed(server, served, browser):
    edit(served, background=ITEMS, teach=True)
    page = new_page(browser, viewport={"width": 390, "height": 844}, has_touch=True)
    page.add_init_script("delete AbortSignal.timeout")
    page.goto(server.url + served.join_path)
    press(page, "I agree to take part")

    track, shown = page.get_by_role("slider"), page.locator(".slider output")
    track.evaluate("track => track.click()")
    expect(shown).to_have_text("Click on the line to answer.")
    for share, value in ((0.5, "50"), (0.01, "0"), (0.99, "100"), (0.8, "82")):
        track.evaluate(IOS_TAP, share)
        expect(shown).to_have_text(value)
    track.tap(position={"x": 0.2 * track.bounding_box()["width"], "y": 18})
    expect(shown).to_have_text("18")  # where Chromium's own slider puts it: the mirror image of 82
    track.evaluate(IOS_TAP, 0.8)

    for label, complaints in COMPLAINTS.items():
        box = page.get_by_label(label)
        for typed, complaint in complaints.items():
            box.fill(typed)
            message = box.evaluate("box => box.validationMessage")
            assert complaint in message and bool(message) == bool(complaint), typed
    for label, typed in (("Hours?", "2,5"), ("Age?", "۳۰")):
        page.get_by_label(label).clear()
        page.get_by_label(label).press_sequentially(typed)
    press(page, "Continue")

    expect(page.locator("video")).to_have_attribute("poster", re.compile("^data:image/png"))
    page.add_init_script(NO_FRAME_BEFORE_PLAY)
    page.reload()
    page.wait_for_function("video => video.readyState > 1", arg=page.locator("video").element_handle())
    expect(page.locator("video")).to_have_attribute("poster", re.compile("^data:image/svg"))
    (own,) = histories(served, include_simulated=False)
    assert own.walk.given["background"] == {"effort": 82, "hours": "2.5", "age": "30"}
    page.context.close()


def test_a_browser_that_is_too_old_is_told_so_in_place_of_consent(server, served, browser):
    old, scriptless = new_page(browser), new_page(browser, java_script_enabled=False)
    old.add_init_script("delete HTMLDialogElement.prototype.showModal")
    for page in (old, scriptless):
        page.goto(server.url + served.join_path)
        expect(page.get_by_role("alert")).to_contain_text("at least Safari 15.4")
        expect(page.get_by_role("button")).to_have_count(0)
        page.context.close()
