"""Markdown in a study's texts, and replacing every word that a participant sees."""

import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from silver_core import SilverError
from silver_core.server.sources import STUDY_SCRIPTS, joined, page_phrases
from silver_core.study.delivery import flow
from silver_core.study.delivery.texts import as_html
from silver_core.study.delivery.word_list import phrases, without_unedited, words_file
from silver_core.study.design.presets import preset
from silver_core.study.design.wording import Wording
from silver_core.study.export.tidy import read_data
from tests.participants import edit, newcomer
from tests.support import ROOT, go_through

EVERY_KIND = [
    {"id": "a", "kind": "likert", "prompt": "Was 1 enough?", "options": ["No", "", "Yes"], "missing": "Unsure"},
    {"id": "b", "kind": "slider", "prompt": "How hard?", "options": ["Easy", "Hard"]},
    {"id": "c", "kind": "multiple", "prompt": "Which AI helped?", "options": ["Tree", "Table"]},
    {"id": "d", "kind": "number", "prompt": "Age?"},
    {"id": "e", "kind": "text", "prompt": "More?", "required": False},
]
# Text in a drawing, text for screen readers, and what a field says when it is left empty.
ALL_WORDS = """screen => {
    const dialog = screen.closest('dialog'), all = query => [...dialog.querySelectorAll(query)];
    const drawn = all('img[src^="data:image/svg+xml,"]').map(image => new DOMParser()
        .parseFromString(decodeURIComponent(image.src.slice(19)), 'image/svg+xml').querySelectorAll('text'));
    all('form').forEach(form => form.checkValidity());
    return [document.title, dialog.textContent, ...drawn.flatMap(texts => [...texts].map(text => text.textContent)),
        ...all('*').flatMap(part => [part.ariaLabel, part.alt, part.willValidate && part.validationMessage])]
        .filter(Boolean).join('\\n')
}"""


def in_hebrew_letters(text):
    def swapped(found):
        return found[0] if found[0].startswith("{") else chr(ord("א") + ord(found[0].lower()) - ord("a"))

    return re.sub(r"\{\w+\}|[A-Za-z]", swapped, text)


def translate(study):
    """As a researcher would: fill in the words file, and load it."""
    definition = study.version().definition
    file = tomllib.loads(words_file(definition, phrases(study, study.version(), page_phrases()), study.name))
    file["words"] = {phrase: in_hebrew_letters(phrase) for phrase in file["words"]}
    file["texts"] |= {name: in_hebrew_letters(file["texts"][name]) for name in ("consent", "instructions", "debrief")}
    file |= {"language": "he", "title": in_hebrew_letters(file["title"])}
    study.revise(definition.overlaid(without_unedited(file, study.name), Path("words.toml")))


def english_met(page, url):
    """Through the whole study, then a withdrawal."""
    seen = []
    page.goto(url)
    go_through(page, lambda screen: seen.append(screen.evaluate(ALL_WORDS)))
    for button in ("header button", "main button:not(.primary)"):
        screen = page.locator("dialog main:not([aria-busy]) > div").element_handle()
        page.locator(f"dialog {button}").click()
        screen.wait_for_element_state("hidden")
        seen.append(page.locator("dialog main:not([aria-busy]) > div").evaluate(ALL_WORDS))
    return set(re.findall(r"[A-Za-z][A-Za-z ]+", re.sub(r"p-[0-9a-f]{10}", "", "\n".join(seen))))


def test_one_file_replaces_every_word_and_the_page_runs_from_right_to_left(server, served, page):
    conditions = [{"name": name, "surrogate": name} for name in ("refined-tree", "linear")]
    counts = {"trials": 1, "predictions": 1, "attention_checks": 1}
    controlled = preset("controlled", served.materials, "refined-tree")
    served.revise(controlled.changed(design="within", conditions=conditions, items=EVERY_KIND, **counts))
    edit(served, completion_code="1234")
    translate(served)
    exported = []
    page.route("**/withdraw", lambda route: (exported.append(read_data(served)), route.continue_()))
    assert english_met(page, f"{server.url}{served.join_path}?PROLIFIC_PID=1") == set()
    assert page.locator("dialog").evaluate("dialog => [dialog.lang, getComputedStyle(dialog).direction]") == [
        "he",
        "rtl",
    ]
    assert set(exported[0].trials.choice) == {"NOOP"} and exported[0].participants.q_education[0] == "School"


def test_the_scripts_write_each_of_their_phrases_where_the_words_file_finds_it():
    code = re.sub(r"/\*.*?\*/|^\s*//.*?$", "", joined(*STUDY_SCRIPTS), flags=re.DOTALL | re.MULTILINE)
    sentences = set(re.findall(r'"([A-Z(][a-z]+[ )][^"\n]*)"', code))
    assert len(sentences) > 30 and sentences <= set(page_phrases())


def test_a_phrase_is_looked_up_whole_and_then_by_its_pattern():
    words = {"Trial {1} of {2}": "Von {2}: Nr. {1}", "Trial 4 of 4": "Zuletzt", "UP": "Hoch", "It is {1}.": "{1}!"}
    say = Wording("de", words | {"speed": "Tempo", "Feature {1}": "Merkmal {1}"})
    assert [say(text) for text in ("Trial 3 of 4", "Trial 4 of 4", "It is UP.", "It is −0.5.", "Not {1} UP")] == [
        "Von 4: Nr. 3",
        "Zuletzt",
        "Hoch!",
        "−0.5!",
        "Not {1} Hoch",
    ]
    assert say("speed + Feature 2") == "Tempo + Merkmal 2"


@given(st.text("ab AB“”{}12.−+%"))
def test_a_text_without_a_replacement_stays_as_it_is(text):
    assert Wording("de", {"other": "andere"})(text) == text


def test_words_that_lose_a_number_are_refused(study):
    with pytest.raises(SilverError, match=r"Trial \{1\} of \{2\}” need the same parts in braces"):
        edit(study, words={"Trial {1} of {2}": "Versuch {1}"})


@pytest.mark.parametrize(
    "typed",
    [
        "<script>alert(1)</script>",
        "<img src=x onerror=alert(1)>",
        "[a](javascript:alert(1))",
        "[a](data:text/html,x)",
        "<javascript:alert(1)>",
        "```<b>\n<b>\n```",
    ],
)
def test_markdown_lets_no_html_or_script_through(typed):
    assert set(re.findall(r"<(\w+)", as_html(typed))) <= {"p", "pre", "code"}


def test_markdown_is_drawn_in_new_studies_and_stored_texts_stay_plain(server, served, page):
    consent = "# Your rights\n\n- **Stop** at any time\n- [Ethics](https://example.org/e) ![x](https://example.org/x)"
    edit(served, texts=served.version().definition.texts.changed(consent=consent, markdown=False))
    assert "html" not in flow.current(served, newcomer(served)).sent()
    page.goto(server.url + served.join_path)
    expect(page.get_by_text("# Your rights")).to_be_visible()
    edit(served, texts=preset("paper", served.materials, "refined-tree").texts.changed(consent=consent))
    page.reload()
    expect(page.get_by_role("heading", level=2)).to_have_text("Your rights")
    expect(page.get_by_role("listitem").first).to_have_text("Stop at any time")
    expect(page.get_by_role("link", name="Ethics")).to_have_attribute("target", "_blank")
    assert page.locator("img").count() == 0


def test_the_documented_words_are_phrases_of_a_study(study):
    example = re.search(
        r"```toml\n(.*?)```", (ROOT / "docs" / "participants.md").read_text(encoding="utf-8"), re.DOTALL
    )
    controlled = preset("controlled", study.materials, "refined-tree")
    study.revise(controlled.overlaid(tomllib.loads(example[1]), Path("example")))
    assert set(study.version().definition.words) <= set(phrases(study, study.version(), page_phrases()))
