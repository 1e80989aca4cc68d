"""An edit changes what it names, and undoes no other."""

import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import silver_core
from silver_core.study import study as study_module
from silver_core.study.building.edit import edit_study
from silver_core.study.delivery.word_list import words_file
from silver_core.study.design.scale_files import TEMPLATE
from silver_core.study.managing import duplicate
from silver_core.study.study import Study
from silver_core.ui.builder.draft import Draft


def test_edits_at_once_all_last(study, workspace, tmp_path, monkeypatch):
    freeze = study_module.freeze

    def slowly(*arguments):
        time.sleep(0.1)  # Every edit has started before any is stored.
        return freeze(*arguments)

    def from_a_file():
        with closing(Study(study.folder)) as own:
            edit_study(workspace, own, {"completion_code": "C1"}, Path("code.toml"))

    monkeypatch.setattr(study_module, "freeze", slowly)
    (tmp_path / "clarity.csv").write_text(TEMPLATE)
    handle, draft = silver_core.load_study("pilot"), Draft(study)
    draft.put(("title",), "From the Builder")
    edits = [from_a_file, draft.save, lambda: handle.edit(quota=60), lambda: handle.add_scale(tmp_path / "clarity.csv")]
    with ThreadPoolExecutor(len(edits)) as pool:
        list(pool.map(lambda edit: edit(), edits))
    latest = study.version().definition
    assert (latest.completion_code, latest.title, latest.quota) == ("C1", "From the Builder", 60)
    assert len(latest.after_each) == 3 and study.latest_number == 5


def test_an_old_words_file_changes_only_what_was_changed_in_it(study, workspace):
    first = study.version().definition
    file = tomllib.loads(words_file(first, ["Continue"], study.name))
    file["words"]["Continue"], file["texts"]["debrief"] = "Weiter", "Danke."
    silver_core.load_study("pilot").edit(title="Approved", language="de", texts={"consent": "Approval 7."})
    edit_study(workspace, study, file, Path("words.toml"))
    latest = study.version().definition
    assert (latest.title, latest.language, latest.texts.consent) == ("Approved", "de", "Approval 7.")
    assert (latest.words, latest.texts.debrief) == ({"Continue": "Weiter"}, "Danke.")

    with closing(duplicate(workspace, study, "other")) as other:
        silver_core.load_study("other").edit(**file)
        taken = other.version().definition
    assert (taken.title, taken.language, taken.texts.consent) == (first.title, "en", first.texts.consent)
