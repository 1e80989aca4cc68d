"""The tasks' screens in a browser: on a laptop and on a phone, and by keyboard alone."""

import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from silver_core.files.workspace import Workspace
from silver_core.study.building.create import complete_study
from silver_core.study.delivery.preview import Preview
from silver_core.study.design.review import reader_scores
from silver_core.study.export.tidy import read_data
from silver_core.study.managing import duplicate
from tests.designs import opened
from tests.participants import edit
from tests.researcher import choose, idle, open_page, select, signed_in, type_in
from tests.support import Server, new_page, press, wait_for

LAPTOP, PHONE = {"width": 1280, "height": 720}, {"width": 390, "height": 720}
BRIEF = {"background": [], "items": [], "comprehension_check": False, "attention_checks": 0}
SCREEN = "dialog main:not([aria-busy]) > div"


@pytest.fixture(scope="module")
def lab(designs, made, tmp_path_factory):
    workspace = Workspace(shutil.copytree(designs.root, tmp_path_factory.mktemp("screens") / "home"))
    shutil.copytree(made.find("study", "pilot"), workspace.place("study", "pilot"))
    with Server(workspace) as running:
        yield running


def check_all_is_in_view(page):
    """Only an explanation or a long list of measures may need scrolling, and never sideways."""
    size = page.viewport_size
    for part in page.locator(".state .frame, .sheet, .panel:visible, .trial h1, .choices button").all():
        box = part.bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= size["width"] + 1, part
        assert box["y"] >= 0 and box["y"] + box["height"] <= size["height"] + 1 and box["height"] > 15, part
    for part in page.locator("dialog main, .sheet, .panel").all():
        assert part.evaluate("part => part.scrollWidth <= part.clientWidth + 1"), part


def take_part(browser, url, viewport, on_screen=lambda page: None):
    """By keyboard alone. Returns the heading of each screen that had a stimulus."""
    page = new_page(browser, viewport=viewport)
    faults, headings = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.goto(url)
    while (title := (screen := page.locator(SCREEN).element_handle()).query_selector("h1").inner_text()) != "Thank you":
        if page.locator(".trial").count():
            check_all_is_in_view(page)
            headings.append(title)
        on_screen(page)
        onward = page.locator("dialog main :is(.primary, .choice)").first
        for _ in range(40):
            page.keyboard.press("Tab")
            if onward.evaluate("button => button.matches(':focus')"):
                break
        page.keyboard.press("Enter")
        screen.wait_for_element_state("hidden")
    page.context.close()
    assert not faults
    return headings


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_predicting_before_and_after_several_explanations(lab, browser, viewport):
    study = opened(lab.workspace, "maze")
    conditions = [{"name": "all", "explanations": ["route", "saliency", "highlights"]}]
    version = edit(study, conditions=conditions, predictions=1, examples=1, trials=1, practice=1, **BRIEF)
    seen = set()

    def look(page):
        seen.update(
            part for part in (".lesson video", ".outline .lit", ".marked", ".picture") if page.locator(part).count()
        )
        if page.locator(".lesson").count():
            expect(page.get_by_text("The agent controls Ms. Pac-Man")).to_be_visible()
        if page.locator(".chart").count():
            expect(page.locator(".outline" if viewport is PHONE else ".zoom")).to_be_in_viewport()

    headings = take_part(browser, lab.url + study.join_path, viewport, look)
    assert headings[:3] == ["Which move does the agent make next?", "Tree", "Highlights"]
    assert headings[3].startswith("The agent chose") and "the answer is “" in headings[5] and len(seen) == 4
    trials = read_data(study).trials.query(f"version == {version}").tail(4)
    assert trials.task.tolist() == ["prediction", "practice", "inference", "prediction"]
    assert (trials.rt_ms > 0).all() and (trials.exposures == 1).all()


@pytest.mark.parametrize("viewport", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_goals_and_a_comparison(lab, browser, viewport):
    study = opened(lab.workspace, "agents")
    goals = {"clumsy": "Follow the lean of the pole, wherever that takes the cart", "cartpole": "Keep the pole up"}
    tasks = {"trials": 0, "trust": False, "examples": 2, "goal_question": True, "goals": goals, "comparisons": 1}
    edit(study, runs=list(goals), run_design="within", **tasks, **BRIEF)
    headings = take_part(browser, lab.url + study.join_path, viewport)
    assert headings == ["Which goal does this agent pursue?"] * 2 + ["Which agent scores more?"]


def test_scoring_tables_and_a_tree_fit_a_phone_and_feedback_shows_the_working(lab, browser):
    study = opened(lab.workspace, "pilot")
    conditions = [{"name": name, "surrogate": name} for name in ("logistic", "linear", "refined-tree")]
    edit(study, design="within", conditions=conditions, trials=1, practice=1, trust=False, clips=False, **BRIEF)
    marked = []

    def look(page):
        for row in page.locator(".plain .sheet tr").all():
            expect(row).to_be_in_viewport(ratio=0.95)
        if page.get_by_role("heading", name="the answer is").count():
            marked.append(page.locator(".marked").count())

    assert len(take_part(browser, lab.url + study.join_path, PHONE, look)) == 9
    assert len(marked) == 3 and all(marked)


def test_a_timed_trial_shows_the_whole_tree_and_map_without_scrolling(lab, explained, page):
    study = duplicate(lab.workspace, opened(lab.workspace, "maze"), "in-view")
    shown = {"tree": ["concept-tree"], "map": ["policy-map"], "all": ["summary", "policy-map", "concept-tree"]}
    conditions = [{"name": name, "explanations": names} for name, names in shown.items()]
    definition = study.version().definition.changed(conditions=conditions, trials=0, practice=0)
    complete_study(explained, study, definition=definition)
    study.revise(definition)
    page.context.request.get(lab.sign_in, max_redirects=0)
    parts = {"Tree": ".zoom:visible, .outline:visible", "Policy map": "figure.large img"}

    for arm, names in enumerate([["Tree"], ["Policy map"], ["Policy map", "Tree"]]):
        steps = Preview(arm=arm).walk(study).steps
        last_trial = max(index for index, step in enumerate(steps) if step.screen == "trial")
        page.goto(f"{lab.url}/take-part?study={study.name}&preview={arm}&step={last_trial}")
        press(page, "Start")
        for viewport in (LAPTOP, {"width": 390, "height": 844}):
            page.set_viewport_size(viewport)
            for name in names:
                if len(names) > 1 and viewport is not LAPTOP:
                    press(page, name)
                expect(page.locator(parts[name]).first).to_be_in_viewport(ratio=0.99)
                assert page.locator(parts[name]).first.bounding_box()["width"] > 250
            for row in page.locator(".sheet tr").all():
                expect(row).to_be_in_viewport(ratio=0.9)
    assert page.locator(".sheet table").count() == 1  # the summary's values are among the tree's


def test_a_reload_keeps_clips_that_were_watched(lab, page):
    study = opened(lab.workspace, "pilot")
    conditions = [{"name": "c", "surrogate": "refined-tree"}]
    edit(study, design="between", conditions=conditions, trials=1, practice=0, trust=False, clips=True, **BRIEF)
    page.goto(lab.url + study.join_path)
    while not page.locator(SCREEN).element_handle().query_selector(".pair"):
        screen = page.locator(SCREEN).element_handle()
        page.locator("dialog main :is(.primary, .choice)").first.click()
        screen.wait_for_element_state("hidden")
    onward = page.get_by_role("button", name="Continue")
    for side in "AB":
        expect(onward).to_be_disabled()
        page.get_by_label(f"Agent {side}", exact=True).evaluate("video => { video.playbackRate = 16; }")
        press(page, f"Play Agent {side}")
    expect(onward).to_be_enabled()
    page.reload()
    expect(onward).to_be_enabled()


def test_building_a_design_with_ones_own_material(lab, browser, tmp_path):
    study = duplicate(lab.workspace, opened(lab.workspace, "maze"), "mine")
    study.revise(opened(lab.workspace, "maze").version(1).definition)
    with zipfile.ZipFile(tmp_path / "mine.zip", "w") as archive:
        archive.writestr("policy.txt", "It *always* runs one route.")
    with signed_in(lab, browser) as page:
        open_page(page, "Studies")
        expect(page.get_by_role("radio", name="understanding")).to_be_checked()
        open_page(page, "Builder")
        select(page, "Study", "mine")
        choose(page, "Explanations")
        select(page, "Explanation", "Saliency map")
        expect(page.get_by_text("Yellow marks where the agent was looking")).to_be_visible()
        page.locator("input[type=file]").set_input_files(tmp_path / "mine.zip")
        type_in(page, "Name of the explanation", "note")
        press(page, "Add it")
        wait_for(lambda: "note" in study.reloaded_materials().explanations)
        page.reload()
        idle(page)
        select(page, "Explanation", "Your own: note")
        expect(page.get_by_text("It *always* runs one route.")).to_be_visible()

        choose(page, "Design")
        page.get_by_test_id("stMultiSelect").last.get_by_role("combobox").fill("Your own")
        page.get_by_role("option", name="Your own: note").click()
        page.keyboard.press("Escape")
        idle(page)
        choose(page, "Trials")
        (score,) = [score for score in reader_scores(study.version(), study.materials) if score.label == "tree"]
        expect(page.get_by_test_id("stTable")).to_contain_text(f"{score.reader:.0%}")
        press(page, "Save")
        wait_for(lambda: study.version().definition.conditions[-1].shows == ("note",))
