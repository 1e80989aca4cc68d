"""Scales, tables and pictures as researchers' own programs save them."""

import csv
import io
import warnings
import zipfile
from pathlib import PurePosixPath

import numpy as np
import pytest
import xlsxwriter
from PIL import Image

from silver_core import SilverError
from silver_core.files.state_tables import parse_states
from silver_core.files.text import AssumedEncodingWarning, decode, parse_toml
from silver_core.study.design.scale_files import TEMPLATE, described, read_scale
from silver_core.study.export.tidy import read_data
from silver_core.study.own_material import _piece
from silver_core.study.simulate import simulate
from tests.participants import edit

KEYED = "id,question,reverse,option 1,option 2,option 3,value 1,value 2,value 3\n"
RUSSIAN = "id,question\r\nq1,Агент мне понятен\r\n"


def scale(text):
    return read_scale(text.encode(), "x.csv")


def workbook(**sheets):
    """Written by another library than the one that reads it."""
    with xlsxwriter.Workbook(content := io.BytesIO(), {"in_memory": True}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return content.getvalue()


@pytest.mark.parametrize(
    ("rows", "scores"),
    [
        (["a,A,,No,So,Yes,1,2,3", "b,B,,No,So,Yes,3,2,1"], ["123", "321"]),
        (["a,A,,No,So,Yes,1,2,3", "b,B,,,,,3,2,1", "c,C,,,,,,,"], ["123", "321", "123"]),
        (["a,A,,No,So,Yes,,,", "b,B,,,,,3,2,1", "c,C,yes,,,,,,", "d,D,,,,,,,"], ["123", "321", "321", "123"]),
        (["a,A,,Yes,So,No,2,1,0", "b,B,,,,,,,", "c,C,yes,,,,,,"], ["210", "210", "012"]),
    ],
)
def test_participants_see_rising_values_and_answers_score_as_written(rows, scores):
    items = scale(KEYED + "\n".join(rows))
    assert all(list(item.points) == sorted(item.points) for item in items)
    assert ["".join(str(item.scored(item.value(option))) for option in (1, 2, 3)) for item in items] == scores


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (["a,A,,No,So,Yes,1,2,3", "b,B,yes,,,,3,2,1"], "row 3 of x.csv: it is reversed twice"),
        (["a,A,,No,So,Yes,1,2,3", "b,B,,No,So,Yes,3,2,1", "c,C,,,,,,,"], "row 4 of x.csv: it has no values"),
        (["a,A,,No,So,Yes,9,2,1"], "uneven steps"),
        (["a,A,,No,So,Yes,,,", "a,B,,,,,,,"], "row 3 of x.csv: its id, 'a', is that of row 2"),
    ],
)
def test_a_scale_that_could_mean_two_things_is_refused(rows, cause):
    with pytest.raises(SilverError, match=cause):
        scale(KEYED + "\n".join(rows))


def test_ids_in_any_script_stay_apart_as_far_as_the_export(study):
    items = read_scale("id,question,reverse\nשלום1,A,\nתודה1,B,yes\na b,C,\na.b,D,".encode(), "ברכות.csv")
    assert [item.id for item in items] == ["שלום1", "תודה1", "a_b", "a_b_2"]
    assert described(items) == "The scale ברכות has 4 items. Reverse-scored: תודה1."
    edit(study, items=items)
    simulate(study, 1)
    ratings = read_data(study, include_simulated=True).ratings
    assert ratings[ratings["item"].isin([item.id for item in items])]["item"].nunique() == 4


def test_an_assumed_encoding_is_named_and_shown_and_another_can_be_given():
    content = RUSSIAN.encode("cp1251")
    with pytest.warns(AssumedEncodingWarning, match="x.csv.*Windows-1252.*q1,Àãåíò ìíå ïîíÿòåí.*--encoding"):
        read_scale(content, "x.csv")
    with warnings.catch_warnings(action="error"):
        assert read_scale(content, "x.csv", encoding="windows-1251") == scale(RUSSIAN)
        assert parse_toml('title = "研究"'.encode("cp932"), "x.toml", "cp932") == {"title": "研究"}
        assert decode("é".encode("utf-8-sig"), "x", "utf-8") == "é"
    for encoding, cause in (("utf-8", "not a text file in utf-8"), ("russian", "no encoding"), ("hex", "no encoding")):
        with pytest.raises(SilverError, match=cause):
            decode(content, "x", encoding)


def test_a_workbook_reads_as_its_csv_does():
    rows = [["Our scale"], [], *csv.reader(io.StringIO(TEMPLATE))]
    assert read_scale(workbook(about=[["Notes"]], items=rows), "x.xlsx") == scale(TEMPLATE)
    table = parse_states(workbook(one=[["x", "y", "Action"], [1.234, -2e-7, 0], [1000, 0.5, 1]]), "x.xlsx", "action")
    assert table.states.tolist() == [[1.234, -2e-7], [1000, 0.5]] and table.actions.tolist() == [0, 1]
    with xlsxwriter.Workbook(typed := io.BytesIO(), {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["question", "reverse", "option 1", "option 2"])
        sheet.write_row(1, 0, ["How sure,\nnow?", True, 0, 0.07], book.add_format({"num_format": "0%"}))
    (item,) = read_scale(typed.getvalue(), "x.xlsx")
    assert (item.prompt, item.reverse, item.options) == ("How sure,\nnow?", True, ("0%", "7%"))


def test_an_unfit_workbook_names_the_cause():
    rows = [["id", "question"], ["a", "A"]]
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("content.xml", "")
    for content, cause in (
        (workbook(trust=rows, effort=rows), r"several sheets \(trust, effort\)"),
        (workbook(one=rows * 500), "too many rows"),
        (workbook(one=[["id", "prompt"]]), "no column called 'question'"),
        (workbook(one=rows)[:-200], "not a whole zip"),
        (other.getvalue(), "not a whole Excel workbook"),
    ):
        with pytest.raises(SilverError, match=cause):
            read_scale(content, "x.xlsx")


@pytest.mark.parametrize(
    ("mode", "ending"),
    [*((mode, "png") for mode in ("I;16", "L", "LA", "P", "RGB")), ("CMYK", "jpg"), ("L", "jpg"), ("RGBA", "webp")],
)
def test_a_picture_keeps_its_shades_in_every_mode(mode, ending):
    shades = np.tile(np.repeat([0, 51, 153, 255], 8), (8, 1))
    deep = Image.fromarray((shades * 257).astype(np.uint16))
    image = deep if mode == "I;16" else Image.fromarray(shades.astype(np.uint8)).convert(mode)
    image.save(saved := io.BytesIO(), Image.registered_extensions()[f".{ending}"], quality=100, lossless=True)
    shown = np.asarray(Image.open(io.BytesIO(_piece(PurePosixPath(f"policy.{ending}"), saved.getvalue()).content)))
    assert np.abs(shown[..., :3] - shades[..., None]).max() <= 2 and (shown[..., 3] == 255).all()
