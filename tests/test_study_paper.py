import subprocess
import sys
import tomllib
import zipfile

import pandas as pd
import pytest

from silver_core.study.design.definition import Definition
from silver_core.study.reporting.paper import write_bundle
from silver_core.study.reporting.paper.latex import latex
from silver_core.study.reporting.tables import Table
from tests.participants import edit
from tests.studies import CONDITIONS, CONTROL, PREDICTING, WORKLOAD, fill, results_of, with_runs
from tests.test_crossed_models import needs_r

NUMBERS = ["estimate", "low", "high", "df", "p", "p_adjusted", "p_equivalence"]


def planned(study):
    primary = [
        {"measure": "gain", "a": "tree", "b": "NA"},
        {"a": "table", "b": "NA", "bound": 0.25},
        {"a": "table", "b": "chance"},
        {"measure": "time", "a": "table", "b": "tree", "bound": 3},
        {"task": "rating", "measure": "load.mental", "a": "tree", "b": "NA"},
    ]
    design = {"pretest": True, "conditions": [*CONDITIONS, CONTROL | {"name": "NA"}], "after_each": WORKLOAD}
    edit(study, **PREDICTING, **design, attention_checks=2, completion_code="SECRET", analysis={"primary": primary})
    fill(study, 42, {"tree": 0.75}, {"table": 14})


def unplanned(study):
    runs = with_runs(study, "second")
    edit(study, conditions=CONDITIONS, design="within", runs=runs, run_design="within", predictions=3, states={})
    fill(study, 16, {"tree": 0.75})


def unpacked(study, folder):
    write_bundle(study, folder / "paper.zip", include_simulated=True)
    with zipfile.ZipFile(folder / "paper.zip") as archive:
        archive.extractall(folder / "a paper")
    return folder / "a paper"


def agrees(path, expected, tolerance):
    found = pd.read_csv(path)
    assert found.method.str.removeprefix("reduced ").tolist() == expected.method.str.removeprefix("reduced ").tolist()
    for column in NUMBERS:
        close = pytest.approx(expected[column].astype(float).tolist(), rel=tolerance, abs=tolerance / 10, nan_ok=True)
        assert found[column].tolist() == close, column


@pytest.mark.parametrize("language", ["python", pytest.param("r", marks=needs_r)])
@pytest.mark.parametrize("design", [planned, unplanned])
def test_the_scripts_reproduce_the_page_from_the_csv_files(study, tmp_path, design, language):
    design(study)
    tests = results_of(study).table("tests")
    expected = tests[tests.family == "primary"] if design is planned else tests
    assert len(set(expected.method)) >= 3
    folder = unpacked(study, tmp_path)
    for table in folder.glob("results/*"):
        table.unlink()
    command = (
        [sys.executable, folder / "scripts/reproduce.py"]
        if language == "python"
        else ["Rscript", folder / "scripts/reproduce.R"]
    )
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    agrees(folder / f"reproduced-{language}.csv", expected, 1e-6 if language == "python" else 0.01)
    assert not any("silver_core" in script.read_text() for script in folder.glob("scripts/*.*"))


def test_the_download_has_every_part_and_no_secret(study, tmp_path):
    planned(study)
    folder = unpacked(study, tmp_path)
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    assert {"data/codebook.csv", "results/flow.csv", "tables/primary.tex", "tables/scales.tex"} <= set(files)
    for figure in ("flow", "prediction-accuracy", "prediction-gain", "prediction-time", "rating-load"):
        assert files[f"figures/{figure}.pdf"].startswith(b"%PDF") and b"SIMULATED" in files[f"figures/{figure}.svg"]
    assert not any(b"SECRET" in content for content in files.values())
    frozen = files["design/version-2.toml"].decode()
    assert study.version().digest in frozen
    assert Definition.parse(tomllib.loads(frozen)) == study.version().definition.changed(completion_code="")
    people = pd.read_csv(folder / "data/participants.csv")
    methods = files["methods.md"].decode()
    for phrase in (
        "simulated participants",
        f"failed an attention check ({people.excluded.sum()})",
        f"That left {42 - people.excluded.sum()} participants",
        "between participants",
        "next action in 8 states",
        "the 4-item scale *load* after each condition",
        "*tree* against *NA* in gain in accuracy",
    ):
        assert phrase in methods


def test_names_stay_text_in_latex():
    cells = pd.DataFrame({"Contrast": [r"a_b-1 & \input{x}"], "Difference": ["-0.5"], "p": ["< 0.001"]})
    table = latex(Table(cells, ["(1) Few."]), "95% sure.", "t")
    assert r"a\_b-1 \& \textbackslash{}input\{x\} & $-$0.5 & $<$ 0.001 \\" in table
    assert r"\caption{95\% sure. (1) Few.}" in table


def test_a_study_that_nobody_has_joined_still_gives_its_design(study, tmp_path):
    files = write_bundle(study, tmp_path / "paper.zip", include_simulated=False)
    assert {"methods.md", "design/version-1.toml", "figures/flow.pdf"} <= set(files)
