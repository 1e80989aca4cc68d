import os
import signal
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from silver_core.study.design.definition import Item
from silver_core.study.export.tidy import export, read_data
from silver_core.study.simulate import simulate
from tests.participants import edit, finish, join

EASY = Item(id="effort", kind="likert", prompt="It was easy.", options=("Disagree", "Agree"))
HARD = EASY.changed(prompt="It was hard.", options=("Agree", "Disagree"))
SHIFT = Item(id="shift", kind="choice", prompt="How far?", options=("-2", "+2", "007", "1/2"))
REMARK = Item(id="remark", kind="text", prompt="Anything else?")


def test_every_versions_wording_is_exported(study):
    edit(study, items=[EASY, SHIFT])
    edit(study, items=[HARD, SHIFT.changed(prompt="How much?")], quota=9)
    texts = study.version().definition.texts.changed(debrief="Thanks.")
    edit(study, texts=texts, conditions=[{"name": "refined-tree", "surrogate": "logistic"}], completion_code="SECRET")
    data = read_data(study)
    effort = data.items[data.items["item"] == "effort"]
    assert effort.prompt.tolist() == ["It was easy.", "It was hard.", "It was hard."]
    changed = data.versions[data.versions.changed == 1]
    assert changed[["version", "part", "name", "value"]].to_numpy().tolist() == [
        [3, "setting", "quota", "9"],
        [4, "text", "debrief", "Thanks."],
        [4, "condition", "refined-tree", "logistic"],
        [4, "setting", "states", changed.value.iloc[-1]],
    ]
    assert "SECRET" not in data.versions.to_csv()


def test_the_workbook_gives_back_every_cell_as_it_was(study, tmp_path):
    edit(study, items=[SHIFT, REMARK], clips=False)
    remarks = ["=1+1", "{=A1}", "Grüße, 你好\nsecond line", "http://example.org"]
    for shift, remark in zip(SHIFT.options, remarks, strict=True):
        finish(study, join(study)[0], shift=shift, remark=remark)
    assert export(study, tmp_path, excel=True)["study.xlsx"] > 0
    book = openpyxl.load_workbook(tmp_path / "study.xlsx")
    assert book.sheetnames == ["participants", "trials", "ratings", "items", "versions", "codebook"]
    columns = {cells[0].value: cells[1:] for cells in book["participants"].columns}
    assert [cell.value for cell in columns["q_shift"]] == list(SHIFT.options)
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in columns["q_remark"]] == [
        (remark, "s", None) for remark in remarks
    ]
    sheet = pd.read_excel(tmp_path / "study.xlsx", "trials")
    pd.testing.assert_frame_equal(sheet, pd.read_csv(tmp_path / "trials.csv"), check_dtype=False)


def export_killed_at(study, folder, moment):
    """In a child process that is killed at the given change to a file. Returns whether it was."""
    if child := os.fork():
        return os.waitpid(child, 0)[1] != 0
    changes = iter(range(moment, -1, -1))

    def dying(change):
        return lambda *given, **options: (
            change(*given, **options) if next(changes) else os.kill(os.getpid(), signal.SIGKILL)
        )

    Path.replace = dying(Path.replace)
    export(study, folder, include_simulated=True)
    return os._exit(0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_export_never_leaves_new_files_beside_old_ones(study, tmp_path):
    simulate(study, 1)
    for moment in range(20):
        for name in ("participants", "trials", "ratings", "items", "versions", "codebook"):
            (tmp_path / f"{name}.csv").write_text("old")
        killed = export_killed_at(study, tmp_path, moment)
        assert len({path.read_text() == "old" for path in tmp_path.glob("*.csv")}) <= 1
        if not killed:
            break
    assert moment >= 10 and not killed and not list(tmp_path.glob(".*"))
