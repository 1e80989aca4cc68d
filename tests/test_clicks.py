"""A click acts on what the researcher saw: when it comes twice, from a stale tab, or straight after typing."""

import shutil
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from silver_core import jobs
from silver_core.errors import SilverError
from silver_core.files.stamps import FolderStamp
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.places import DraftRow
from tests.participants import edit
from tests.researcher import choose, idle, save, select, signed_in
from tests.support import press, settled, wait_for

CONDITIONS = [{"name": name, "surrogate": "refined-tree"} for name in "abcd"]
RATING = {"kind": "likert", "options": ["No", "Yes"]}


@pytest.fixture
def page(server, browser):
    with signed_in(server, browser) as tab:
        yield tab


def visit(page, server, path):
    page.goto(f"{server.url}/{path}")
    settled(page)
    idle(page)


def click_twice(page, button, redrawn):
    """The slowest double click: its second half comes when `redrawn()` has seen the page change under the pointer."""
    button.click()
    redrawn()
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    idle(page)


def downloaded(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.suggested_filename, Path(started.value.path()).read_text(encoding="utf-8")


def test_late_and_repeated_edits_reach_only_their_own_row(study):
    edit(study, conditions=CONDITIONS)
    draft, place = Draft(study), ("conditions",)
    a, b, c, d = draft.get(*place)
    new = DraftRow({"name": "e", "surrogate": "refined-tree"})
    for _ in range(2):
        draft.remove(place, [d.identity])
        draft.remove(place, [a.identity])
        draft.insert(place, [new])
        draft.insert(place, [b], after=c.identity)
    draft.put((*place, a.identity, "name"), "late")
    draft.put((*place, c.identity, "name"), "renamed")
    draft.save()
    assert [condition.name for condition in study.version().definition.conditions] == ["renamed", "b", "e"]
    assert [row.identity for row in draft.get(*place)] == [c.identity, b.identity, new.identity]


def test_a_double_click_removes_or_moves_one_row(server, served, page):
    scale = [RATING | {"id": f"s{number}", "prompt": f"Row {number}", "scale": "s"} for number in range(4)]
    scale[0]["intro"] = "Above."
    alone = [RATING | {"id": name, "prompt": f"Ask {name}"} for name in "xyz"]
    primary = [{"task": "inference", "measure": "accuracy", "a": name, "b": "chance"} for name in "bcd"]
    edit(served, conditions=CONDITIONS, background=scale, items=alone, analysis={"primary": primary})
    visit(page, server, f"builder?study={served.name}")
    removes = page.get_by_role("button", name="Remove", exact=True)
    click_twice(page, removes.first, lambda: expect(removes).to_have_count(3))
    choose(page, "Plan and sample size")
    removes.first.dblclick()
    expect(removes).to_have_count(2)
    choose(page, "Questions")
    crosses = page.locator("[class*=st-key-][class*=-drop] button:visible")
    click_twice(page, crosses.first, lambda: expect(crosses).to_have_count(3))
    press(page, "Ask x")
    expect(page.get_by_label("Question", exact=True).first).to_have_value("Ask x")
    press(page, "Later")
    expect(page.get_by_role("button", name="Earlier")).to_be_enabled()
    press(page, "Ask z")
    expect(page.get_by_label("Question", exact=True).first).to_have_value("Ask z")
    page.get_by_role("button", name="Remove").dblclick(delay=120)
    expect(page.get_by_text("Choose a question or a scale")).to_be_visible()
    save(page, 3)
    saved = served.version().definition
    assert [condition.name for condition in saved.conditions] == ["b", "c", "d"]
    assert [contrast.a for contrast in saved.analysis.primary] == ["c", "d"]
    assert [(item.id, item.intro) for item in saved.background] == [("s1", "Above."), ("s2", ""), ("s3", "")]
    assert [item.id for item in saved.items] == ["y", "x"]


def test_a_dialog_left_open_spares_a_newer_study_of_the_same_name(server, served, page):
    def more(tab, study, action):
        row = tab.get_by_test_id("stHorizontalBlock").filter(has=tab.get_by_text(study, exact=True))
        row.get_by_role("button", name="More", exact=True).click()
        tab.get_by_role("menuitem", name=action).click()

    served.close()
    second = page.context.new_page()
    for tab in (page, second):
        visit(tab, server, "studies")
        more(tab, served.name, "Delete")
        tab.get_by_label("to confirm").fill(served.name)
    press(second, "Delete for good")
    expect(second.get_by_role("dialog")).to_have_count(0)
    more(second, "pilot", "Duplicate")
    second.get_by_label("Name of the copy").fill(served.name)
    press(second, "Make the copy")
    expect(second.get_by_text(f"{served.name} is a draft.")).to_be_visible()
    press(page, "Delete for good")
    expect(page.get_by_role("dialog")).to_contain_text("deleted or made again")
    assert served.name in server.workspace.names("study")


def test_a_folder_stays_itself_while_it_grows_and_not_once_it_is_copied_back(tmp_path):
    folder = tmp_path / "run"
    folder.mkdir()
    (folder / "run.json").write_text("{}")
    stamp = FolderStamp(folder)
    (folder / "extras").mkdir()
    stamp.check()
    shutil.copytree(folder, tmp_path / "kept")
    shutil.rmtree(folder)
    with pytest.raises(SilverError, match="deleted or made again"):
        stamp.check()
    (tmp_path / "kept").rename(folder)
    with pytest.raises(SilverError, match="deleted or made again"):
        stamp.check()


def test_what_was_just_typed_is_downloaded_and_a_red_number_starts_nothing(server, served, page):
    visit(page, server, "agents?view=Write+rules&start=agent/mspacman-hunter")
    for text in ("# first\nleft\n", "# второй\nright\n"):
        page.get_by_role("textbox", name="Rules", exact=True).fill(text)
        assert downloaded(page, "Download the rules") == ("my-rules-1.rules", text)
    visit(page, server, f"builder?study={served.name}&view=Texts")
    page.get_by_role("textbox", name="Language code").fill("de")
    assert tomllib.loads(downloaded(page, "Download the words file")[1])["language"] == "de"

    visit(page, server, "distil?agent=cartpole-ppo")
    leaves = page.get_by_role("spinbutton", name="Most leaves")
    leaves.fill("300")
    press(page, "Start distilling")
    expect(leaves).to_be_focused()
    expect(page.get_by_text("Nothing was done. Most leaves")).to_contain_text("between 2 and 256")
    idle(page)
    assert not jobs.list_jobs(server.workspace, "distil")
    leaves.fill("30")
    press(page, "Start distilling")
    (job,) = wait_for(lambda: jobs.list_jobs(server.workspace, "distil"))
    job.cancel()
    assert tomllib.loads(job.file("settings.toml").read_text())["refine"]["leaves"] == 30


def test_a_file_that_is_not_unicode_is_shown_before_it_is_loaded(server, served, page):
    visit(page, server, f"builder?study={served.name}&view=Questions")
    page.get_by_text("Import a scale from").click()
    upload = {"name": "trust.csv", "mimeType": "text/csv", "buffer": "id,question\nq1,Я верю".encode("cp1251")}
    page.locator("input[type=file]").set_input_files(upload)
    expect(page.get_by_test_id("stCode")).to_have_text("q1,ß âåðþ")
    expect(page.get_by_text("No unsaved edits")).to_be_visible()
    select(page, "Encoding", "Cyrillic", exact=False)
    expect(page.get_by_test_id("stCode")).to_have_text("q1,Я верю")
    press(page, "This reads correctly")
    expect(page.get_by_text("Reverse-scored: none.")).to_be_visible()
    save(page, 2)
    assert [item.prompt for item in served.version().definition.after_each] == ["Я верю"]
