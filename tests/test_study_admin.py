"""Making, copying and deleting studies, from Python and from the command line."""

import subprocess
import sys

import pytest

import silver_core
from silver_core.errors import SilverError
from silver_core.study.backups import restore
from silver_core.study.delivery.preview import Preview
from silver_core.study.design.scale_files import TEMPLATE
from tests.commands import silver, silver_json
from tests.participants import edit, finish, join


@pytest.mark.usefixtures("few_pictures")
def test_a_study_is_made_edited_and_copied_from_python(stocked, tmp_path):
    study = silver_core.make_study("cartpole", "mine", surrogate="refined-tree", draft=True, trials=2, quota=9)
    (tmp_path / "clarity.csv").write_text(TEMPLATE)
    assert study.add_scale(tmp_path / "clarity.csv") == 1 and study.status == "draft"
    study.open()
    assert study.edit(texts={"consent": "Agree?"}, completion_code="C0DE") == 2
    now, first = silver_core.load_study("mine").definition(), study.definition(1)
    assert now == first | {"completion_code": "C0DE", "texts": first["texts"] | {"consent": "Agree?"}}
    assert (now["trials"], now["quota"], len(now["after_each"])) == (2, 9, 3)
    with pytest.raises(SilverError, match="quotaa"):
        study.edit(quotaa=3)
    copy = study.duplicate("main")
    assert (copy.status, copy.version, copy.definition()) == ("draft", 1, now | {"completion_code": ""})
    with pytest.raises(SilverError, match="Nothing has been deleted"):
        copy.delete(confirm="mine", backup=None)
    copy.delete(confirm="main", backup=None)
    assert stocked.names("study") == ["mine", "pilot"]


def test_a_copy_holds_no_trace_of_the_participants(study, workspace):
    finish(study, join(study, prolific_pid="SOMEONE123")[0])
    assert silver_json(workspace, "study", "duplicate", "pilot", "--name", "main")["status"] == "draft"
    files = [path for path in workspace.find("study", "main").rglob("*") if path.is_file()]
    assert not any(b"SOMEONE123" in path.read_bytes() for path in files)
    copy = type(study)(workspace.find("study", "main"))
    assert copy.version().trials == study.version().trials and copy.store.signing_key != study.store.signing_key
    copy.set_status("open")
    assert finish(copy, join(copy)[0])[-1]["screen"] == "end"


def test_deleting_asks_for_the_name_and_offers_a_backup_that_restores(study, workspace):
    finish(study, join(study)[0])
    study.close()
    for typed in ("", "pilo\n"):
        assert silver(workspace, "study", "delete", "pilot", input=typed).returncode == 1
    with pytest.raises(SilverError, match="own folder"):
        silver_core.load_study("pilot").delete(confirm="pilot", backup=study.folder / "media" / "kept.db")
    assert workspace.names("study") == ["pilot"]
    done = silver(workspace, "study", "delete", "pilot", input="pilot\n\n")
    assert "1 who finished" in done.stderr and workspace.names("study") == []
    (backup,) = workspace.root.glob("backups/*.db")
    restore(workspace, backup, "pilot")
    assert silver_core.load_study("pilot").data().participants.status.tolist() == ["completed"]


def test_a_preview_starts_at_any_step_and_goes_on_from_it(study):
    edit(study, practice=1, comprehension_check=True)
    steps = Preview().walk(study).steps
    fidelity = study.materials.offered["refined-tree"].rpartition(" in ")[2]  # it is for researchers alone
    assert fidelity.endswith("% of new states")
    for start, step in enumerate(steps):
        screen = Preview(consented=True, start=start).screen(study)
        assert screen.title == step.title
        assert fidelity not in screen.model_dump_json()
        following = Preview(consented=True, start=start, answers=[step.key]).walk(study).current
        assert following == next(iter(steps[start + 1 :]), None)


def test_a_run_that_a_command_is_using_cannot_be_deleted(stocked):
    code = "from silver_core.cli.common import open_run; open_run('cartpole'); print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        command.stdout.readline()
        with pytest.raises(SilverError, match="A command is using the run"):
            stocked.delete("run", "cartpole")
        command.kill()
    stocked.delete("run", "cartpole")
    assert [path.name for path in stocked.root.glob("runs/*")] == ["pacman"]
