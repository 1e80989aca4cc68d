"""The researcher's own material and models."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.tree import DecisionTreeClassifier

import silver_core
from silver_core import SilverError
from silver_core.agents.pictures import revisit
from silver_core.concepts import States
from silver_core.study.building.edit import add_to_study
from silver_core.study.own_material import states_archive
from tests.designs import opened
from tests.participants import edit, finish, join
from tests.support import contents


def picture(file_format="PNG", **options):
    Image.new("RGB", (30, 20), "red").save(saved := io.BytesIO(), file_format, **options)
    return saved.getvalue()


def zipped(path, files):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture
def maze(designed):
    return opened(designed, "maze")


def test_exported_states_come_back_explained_and_are_shown_on_their_own_examples(maze, workspace, tmp_path):
    archive = zipfile.ZipFile(io.BytesIO(states_archive(maze)))
    manifest = pd.read_csv(archive.open("manifest.csv"))
    run, first = silver_core.load_run("pacman"), manifest.iloc[0]
    ((_, frame, observation),) = revisit(run.card.env, run.record.settings.protocol, run.held_out, [first.held_out_row])
    assert (np.load(archive.open(first.observation)) == observation).all()
    assert np.abs(np.array(Image.open(archive.open(first.frame)).convert("RGB")) - frame.astype(int)).max() < 20
    assert first.action == run.card.env.action_names[run.held_out.actions[first.held_out_row]]

    # As it comes back: inside a folder, zipped by Finder, beside the exported files, from Notepad.
    files = {f"mine/{name}": archive.read(name) for name in archive.namelist()}
    files |= {
        f"mine/{row.name.upper()}.TXT": f"Ünder {row.state}\r\n".encode("utf-16") for row in manifest.itertuples()
    }
    files |= {
        f"mine/{first['name']} copy.jpg": picture("JPEG", comment=b"secret"),
        "__MACOSX/mine/._x": b"",
        ".DS_Store": b"",
    }
    add_to_study(workspace, maze, zipped(tmp_path / "mine.zip", files), "mine", "Read the note.")
    edit(maze, conditions=[{"name": "own", "explanations": ["mine"]}], examples=len(manifest))

    screens = finish(maze, join(maze)[0])
    examples = [screen["panels"][0]["blocks"] for screen in screens if screen["screen"] == "review"]
    assert sorted(blocks[0]["text"] for blocks in examples) == sorted(f"Ünder {state}" for state in manifest.state)
    assert [blocks[0]["text"] for blocks in examples if len(blocks) > 1] == [f"Ünder {first.state}"]
    assert any("Read the note." in screen["text"] for screen in screens)
    assert not any(screen["panels"] for screen in screens if screen["screen"] == "trial")


def test_a_folder_for_the_whole_policy_with_a_clip_and_a_drawing(maze, workspace, tmp_path):
    (folder := tmp_path / "mine").mkdir()
    (folder / "policy-1.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    frames = [Image.new("RGB", (33, 21), colour) for colour in ("red", "blue")]
    frames[0].save(folder / "policy-2.gif", save_all=True, append_images=frames[1:], duration=200)
    digest = maze.version().digest
    add_to_study(workspace, maze, folder, "mine")
    (row,) = opened(workspace, "maze").materials.explanation("mine").whole(maze.folder)
    assert [block.block for block in row.blocks] == ["picture", "clip"] and b"avc1" in row.blocks[1].content
    assert maze.version().digest == digest


def test_bad_material_is_named_and_changes_nothing(maze, workspace, tmp_path):
    first, *others = (f"state-{state}" for state in maze.materials.examples)
    rest = {f"{name}.png": picture() for name in others}
    cases = [
        (rest, "mine", f"no file for {first}\\."),
        (rest | {f"{first}.png": picture()[:40]}, "mine", f"{first}.png cannot be read"),
        ({"policy.mp4": b"#EXTM3U\nother.ts"}, "mine", "policy.mp4 cannot be read: it is not a whole clip"),
        ({"policy.svg": b"<html/>"}, "mine", "policy.svg cannot be read"),
        ({"policy.txt": b" "}, "mine", "policy.txt cannot be read"),
        ({"policy.pdf": b"%PDF"}, "mine", "policy.pdf cannot be shown"),
        ({"state-9999.png": picture()}, "mine", "state-9999.png belongs to nothing"),
        (rest | {"policy.txt": b"Both"}, "mine", "for the policy and for states"),
        ({"policy.txt": b"Fine"}, "highlights", "already has an explanation"),
        ({"policy.txt": b"Fine"}, "../up", "small letters"),
    ]
    before = contents(maze.folder / "media"), (maze.folder / "materials.json").read_bytes()
    for files, name, message in cases:
        with pytest.raises(SilverError, match=message):
            add_to_study(workspace, maze, zipped(tmp_path / "bad.zip", files), name)
    assert (contents(maze.folder / "media"), (maze.folder / "materials.json").read_bytes()) == before


def test_a_scikit_learn_tree_is_evaluated_like_any_surrogate(designed):
    run = silver_core.load_run("cartpole")
    table = silver_core.run_states(run)
    columns = ["pole angular velocity", "pole angle"]
    model = DecisionTreeClassifier(max_leaf_nodes=6, random_state=0).fit(table[columns], table.action)
    figures = silver_core.add_surrogate(run, "mine", model)

    run = silver_core.load_run("cartpole")
    held_out = pd.DataFrame(run.held_out.features, columns=run.feature_names)
    taken = np.array(run.card.env.action_names)[run.held_out.actions]
    assert figures["fidelity"] == pytest.approx(model.score(held_out[columns], taken))
    assert run.summary()["surrogates"]["mine"] == figures and figures["return_mean"] > 0

    unfitted, wide = DecisionTreeClassifier(), DecisionTreeClassifier().fit(np.eye(7), np.arange(7) % 2)
    strange = DecisionTreeClassifier().fit(np.eye(4), ["LEFT", "JUMP"] * 2)
    for name, bad, message in [
        ("mine", model, "is taken"),
        ("other", unfitted, "a fitted DecisionTreeClassifier"),
        ("other", wide, "cannot be matched"),
        ("other", strange, "predicts 'JUMP'"),
    ]:
        with pytest.raises(SilverError, match=message):
            silver_core.add_surrogate(run, name, bad)


def test_a_tree_over_concepts_reads_them_by_name(designed):
    from silver_core.pipeline.own_surrogate import from_scikit_learn

    run = silver_core.load_run("pacman")
    table = silver_core.run_states(run, "concepts")
    columns = ["dots eaten", "she can go up", "row"]
    model = DecisionTreeClassifier(max_leaf_nodes=8, random_state=0).fit(table[columns], table.action)
    tree = from_scikit_learn(run, model)
    assert not tree.needs_network
    assert (np.array(tree.labels.actions)[tree.act(States.of(run.rollouts))] == model.predict(table[columns])).all()


def test_a_rule_file_joins_a_study_that_already_exists(designed):
    study = opened(designed, "agents")
    with pytest.raises(SilverError, match="pole angle"):
        add_to_study(designed, study, designed.root / "clumsy.rules", "lean")
    assert "lean" not in silver_core.load_run("clumsy").surrogates

    study.keep_materials(study.materials.changed(others=study.materials.others[:1]))
    add_to_study(designed, study, designed.root / "clumsy.rules", "lean")
    assert study.materials.of("clumsy").fidelities["lean"] == 1 > study.materials.of("cartpole").fidelities["lean"]
    assert {"lean", "lean-rules"} <= set(study.materials.offered)
