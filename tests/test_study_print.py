"""The paper's tables and figures, with long and foreign names."""

import re
import shutil
import subprocess
import warnings

import pandas as pd
import pytest

from silver_core.figures import study_print
from silver_core.figures.study import Dot, PlotAxis
from silver_core.files.names import is_plain
from silver_core.study.reporting.paper import bundle
from silver_core.study.reporting.paper.latex import latex
from silver_core.study.reporting.tables import TextTable
from tests.participants import edit
from tests.studies import CONDITIONS, WORKLOAD, fill, results_of

needs_latex = pytest.mark.skipif(
    not (shutil.which("lualatex") and shutil.which("pdftotext")),
    reason="LaTeX is not installed (Debian: texlive-luatex texlive-latex-recommended poppler-utils)",
)
NAMES = ["Умственная нагрузка", "精神负荷", "עומס נפשי", "Tải trí óc 🧠", r"Größe_1 & 50% \input{x} #$~^"]


def contrasts(count):
    """With every column, each as wide as it can be."""
    row = {"Difference": "-12.3 points", "95% interval": "-100.0 to +100.0", "df": "1999", "p": "< 0.001"}
    row |= {"Holm p": "< 0.001", "Bound": "12.5 points", "Equivalence p": "< 0.001"}
    row |= {"Verdict": "clear but within the bound", "Method": "reduced mixed model (1)"}
    rows = [
        {"Measure": f"Load: {NAMES[n * len(NAMES) // count]}", "Contrast": f"{'Wm' * 20} less r{n}x", **row}
        for n in range(count)
    ]
    return TextTable(pd.DataFrame(rows), ["(1) Singular fit."])


def test_names_stay_text_in_latex():
    cells = pd.DataFrame({"Contrast": [r"a_b-1 & \input{x}"], "Difference": ["-0.5"], "p": ["< 0.001"]})
    table = latex(TextTable(cells, ["(1) Few."]), "95% sure.", "t")
    assert r"a\_b-1 \& \textbackslash{}input\{x\} & $-$0.5 & $<$0.001 \\" in table
    assert r"\caption{95\% sure. (1) Few.}" in table


@needs_latex
@pytest.mark.slow
@pytest.mark.parametrize("engine, name", [("pdflatex", "Umstvennaya"), ("lualatex", "Умственная")])
def test_tables_compile_break_across_pages_and_stay_within_them(tmp_path, engine, name):
    scales = pd.DataFrame({"Scale": [f"load: {part}" for part in [*NAMES, "负荷" * 60]], "Items": "2"})
    tables = {"short": contrasts(5), "long": contrasts(15), "scales": TextTable(scales, [])}
    for label, table in tables.items():
        (tmp_path / f"{label}.tex").write_text(latex(table, "A caption.", label), "utf-8")
    (tmp_path / "tables.tex").write_text(bundle.rendered("tables.tex", names=list(tables)), "utf-8")
    command = [engine, "-interaction=nonstopmode", "-halt-on-error", "tables"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False)
    assert done.returncode == 0, done.stdout[-2000:]
    assert not re.findall(
        "Overfull.*|Float too large.*|Missing character.*", (tmp_path / "tables.log").read_text("latin-1")
    )
    text = subprocess.run(
        ["pdftotext", "tables.pdf", "-"], cwd=tmp_path, capture_output=True, check=True
    ).stdout.decode()
    assert name in text and all(f"r{n}x" in text for n in range(15))
    assert sum("Verdict" in page for page in text.split("\f")) > 2


@pytest.mark.slow
def test_a_figure_has_a_glyph_for_every_character_of_its_title():
    for name in NAMES:
        with warnings.catch_warnings():
            warnings.filterwarnings("error", "Glyph")
            svg = study_print.dots([([Dot("tree", 3, 2, 4)], PlotAxis("Rating", (1, 5)))], "", name)["svg"].decode()
        assert name in svg or name != NAMES[0]


def test_no_subscale_goes_raw_into_a_file_name(study, monkeypatch):
    parts = ["../../a/b: c?", "Нагрузка", "x" * 300, "X" * 300]
    items = [item.changed(subscale=part) for item, part in zip(WORKLOAD, parts, strict=True)]
    edit(study, conditions=CONDITIONS[:1], after_each=items, clips=False, trust=False)
    fill(study, 5)
    monkeypatch.setattr(study_print, "dots", lambda *_: {"pdf": b""})
    names = [name.removeprefix("figures/") for name, _ in bundle._figures(results_of(study)) if "rating-load" in name]
    assert len({name.lower() for name in names}) == 5 and all(map(is_plain, names))
    assert "rating-load.Nagruzka.pdf" in names
