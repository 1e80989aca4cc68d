"""From a draft to an open study by the checklist, and undoing edits on the way."""

from contextlib import closing

import pytest
from playwright.sync_api import expect

from silver_core.study.checklist import checklist, note_preview, set_without_prolific
from silver_core.study.managing import duplicate
from silver_core.ui.builder.draft import Draft
from silver_core.ui.builder.places import DraftRow
from tests.participants import edit
from tests.researcher import choose, follow, idle, open_page, signed_in, type_in
from tests.support import new_page, press


def ticked(study):
    return [check.name for check in checklist(study) if check.is_done]


def write_consent(study, text):
    edit(study, texts=study.version().definition.texts.changed(consent=text))


@pytest.mark.parametrize(
    "text, is_contact",
    [
        ("Write to [Ada](mailto:a.l@uni.example).", True),
        ("Call +44 (0)20 7946 0000.", True),
        ("Approval 2024-0012345, from @ethics. A bonus of +5.", False),
    ],
)
def test_contact_details_are_told_from_other_numbers(study, text, is_contact):
    write_consent(study, text)
    assert ("contact" in ticked(study)) == is_contact


def test_a_preview_counts_until_what_participants_see_changes(study, workspace):
    with closing(duplicate(workspace, study, "draft")) as draft:
        assert ticked(draft) == []
        note_preview(draft, 0)
        primary = [{"task": "inference", "a": "refined-tree", "b": "chance"}]
        edit(draft, completion_code="C1", quota=9, analysis={"primary": primary})
        assert ticked(draft) == ["preview", "plan", "code"]
        edit(draft, trials=2, completion_code="")
        assert ticked(draft) == ["plan"]
        set_without_prolific(draft, True)
        assert ticked(draft) == ["plan", "code"]


def test_undoing_goes_back_past_saving_and_spares_what_another_tab_saved(study):
    draft, first = Draft(study), study.version().definition
    draft.put(("title",), "Mine")
    draft.save()
    edit(study, quota=7)
    draft.insert(("conditions",), [DraftRow({"name": "b", "surrogate": "refined-tree"})])
    draft.save()
    draft.put(("trials",), 2)
    draft.discard()
    assert draft.undo() == [("trials",)] and draft.get("trials") == 2
    for _ in range(3):
        draft.undo()
    assert draft.undo() == []
    draft.save()
    assert study.version().definition == first.changed(quota=7)
    assert draft.redo() == [("title",)] and draft.get("title") == "Mine"
    draft.save()
    edit(study, title="Theirs")
    draft.save()
    assert draft.undo() == [] and draft.get("title") == "Theirs"


def test_the_checklist_leads_from_a_draft_to_the_link(server, served, browser):
    study = duplicate(server.workspace, served, "first")
    with closing(study), signed_in(server, browser) as page:

        def button(name):
            return page.get_by_role("button", name=name)

        open_page(page, "Studies")
        press(page, "Open the study")
        expect(page.get_by_role("dialog")).to_contain_text("Plan the analysis")
        button("Edit the consent").click()
        expect(page.get_by_role("textbox", name="Consent")).to_be_focused()
        page.keyboard.type("\n\n**Ask** <i>ada@uni.example</i>")
        press(page, "Save")
        expect(page.locator(".sheet strong")).to_have_text("Ask")
        drawn = page.locator(".sheet .prose").first.inner_html()

        choose(page, "Questions")
        button("Remove").click()
        button("Add a question").nth(1).click()
        expect(page.get_by_role("textbox", name="Id", exact=True)).to_have_value("question-1")
        choose(page, "Design")
        press(page, "Save")
        button("Show me").click()
        expect(page.get_by_role("textbox", name="Question", exact=True)).to_be_focused()
        for _ in range(2):
            button("Undo").click()
            idle(page)
        expect(page.get_by_role("textbox", name="Id", exact=True)).to_have_value("education")

        button("Checklist: 1 of 4 done").click()
        with page.expect_popup() as opened:
            page.get_by_role("link", name="Preview it").click()
        assert opened.value.locator(".prose").inner_html() == drawn
        opened.value.close()
        expect(page.get_by_text("You have opened its preview.")).to_be_visible()
        button("Edit the plan").click()
        button("Add a primary contrast").click()
        choose(page, "Checklist")
        expect(page.get_by_text("Your edit will tick this")).to_be_visible()
        button("Enter the code").click()
        expect(page.get_by_role("textbox", name="Completion code")).to_be_focused()
        type_in(page, "Completion code", "C0DE")
        press(page, "Save")
        expect(page.get_by_text("Saved.")).to_be_in_viewport()
        assert study.status == "draft"

        page.goto(f"{server.url}/studies")
        follow(page, "Checklist: 4 of 4 done", "Builder")
        press(page, "Open the study")
        expect(page.get_by_text(server.url + study.join_path, exact=True)).to_be_visible()
        expect(page.get_by_text("cloudflared tunnel")).to_have_text(f"cloudflared tunnel --url {server.url}")
        assert study.status == "open" and study.latest_number == 1
        assert study.version().definition.questions == served.version().definition.questions


def test_the_consent_buttons_are_in_sight_under_every_added_paragraph(server, served, browser):
    edit(served, bonus=0.05, record_signals=True, screening=[{"id": "education", "accept": ["School"]}])
    page = new_page(browser)
    page.goto(server.url + served.join_path)
    expect(page.get_by_role("button", name="I do not agree")).to_be_in_viewport(ratio=1)
    page.context.close()
