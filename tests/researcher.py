"""Using the researcher's pages as a person does: by the sidebar, the links and the boxes."""

from contextlib import contextmanager
from urllib.parse import urlsplit

from playwright.sync_api import expect

from silver_core.ui.run_views import FORMER_NAMES, VIEWS
from tests.support import new_page, settled

NO_ANIMATIONS = """{
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(`*, ::before, ::after {
        animation-duration: 0s !important;
        animation-iteration-count: 1 !important;
        transition-duration: 0s !important;
        caret-color: transparent !important;
    }`);
    document.adoptedStyleSheets.push(sheet);
}"""
"""With no GPU, a progress bar that glides keeps a core busy for as long as a test waits for its job."""


@contextmanager
def signed_in(server, browser):
    page = new_page(browser)
    page.context.add_init_script(NO_ANIMATIONS)
    page.goto(server.sign_in)
    settled(page)
    yield page
    page.context.close()


def idle(page):
    """Wait for the run that the last action began."""
    page.wait_for_timeout(300)
    settled(page)


def _arrive(page, title):
    expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
    idle(page)


def open_page(page, name):
    page.get_by_test_id("stSidebarNav").get_by_role("link", name=name).click()
    _arrive(page, "SILVER Lab" if name == "Home" else name)


def follow(page, link, title):
    page.get_by_test_id("stMain").get_by_role("link", name=link).click()
    _arrive(page, title)


def choose(page, view):
    """Open a view. On the Run page it may be a section, which is reached through its view."""
    names = [view]
    if urlsplit(page.url).path.endswith("/run"):
        section = FORMER_NAMES.get(view, view)
        names = dict.fromkeys([*(name for name, sections in VIEWS.items() if section in sections), section])
    for name in names:
        if not (option := page.get_by_role("radio", name=name, exact=True)).is_checked():
            option.click()
        idle(page)
    assert page.get_by_test_id("stAlertContentError").count() == 0


def box(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def select(page, label, option, exact=True):
    box(page, label).click()
    box(page, label).fill(option)
    page.get_by_role("option", name=option, exact=exact).click()
    idle(page)


def type_in(page, label, text):
    field = page.get_by_label(label, exact=True)
    field.fill(text)
    field.press("Enter")
    idle(page)


def save(page, version):
    """Save the Builder's edits to a study that has opened."""
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text(f"Version {version} ·")).to_be_visible()
    idle(page)
