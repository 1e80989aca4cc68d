"""A run whose parts are made on demand: each is whole by itself, and none depends on the order."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tomli_w

import silver_core
from silver_core.account.account import account_of
from silver_core.account.summary import UNTESTED
from silver_core.concepts import States, concepts_for
from silver_core.errors import SilverError
from silver_core.files.workspace import Workspace
from silver_core.findings.parts import Part, parts_of
from silver_core.packing import pack, unpack
from silver_core.pipeline.parts import make_parts
from silver_core.report.pages import report
from silver_core.runs.run import Run
from tests.commands import silver, silver_json
from tests.support import SMALL, wait_for

pytestmark = pytest.mark.slow
AS_DISTILLED = SMALL | {"preset": "quick"}


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    """The workspace of a run with a first account alone, and what the command printed."""
    folder = tmp_path_factory.mktemp("first")
    (folder / "small.toml").write_text(tomli_w.dumps(AS_DISTILLED))
    home = Workspace(folder / "home")
    options = "--name", "pole", "--only", "Account", "--config", folder / "small.toml"
    return home, silver_json(home, "explain", "cartpole-ppo", *options)


@pytest.fixture
def run(first, workspace):
    return Run(shutil.copytree(first[0].find("run", "pole"), workspace.place("run", "pole")))


def test_a_first_account_has_its_headline_map_tree_and_clip_and_claims_no_cause(first, run):
    told, account = first[1], account_of(run)
    assert told["parts"] == ["account"] and list(run.surrogates) == ["concept-tree"]
    assert account.found.policy_map.cells and account.clip()[4:8] == b"ftyp"
    assert told["reliance"] == [] and told["shapley"] is None and UNTESTED in told["summary"]
    assert "ablations" not in [finding["kind"] for finding in told["findings"]]
    assert not any(word in told["headline"] for word in ("relies", "reacts", "cannot see"))

    concepts, states = concepts_for(run.card.env), States.of(run.held_out)
    right = concepts.moves_made(states, account.tree.act(states)) == concepts.moves_made(states, run.held_out.actions)
    assert told["tree"]["decision_fidelity"] == pytest.approx(np.mean(right))
    assert told["tree"]["decision_fidelity"] > max(told["baselines"].values())
    assert told["tree"]["decision_fidelity_new"] and told["tree"]["decision_fidelity_off_route"]


def test_what_a_run_lacks_is_left_out_or_asked_for_by_name(run, workspace, tmp_path):
    page = report(run)
    assert "has not been tested yet" in page and "Boundary states" not in page
    assert "ablations" not in silver_core.run_account(run).names
    for needs_silver in (run.explanation, lambda: silver_core.plot(run, "baselines"), lambda: run.surrogate("tree")):
        with pytest.raises(SilverError, match="silver explain pole --only silver"):
            needs_silver()
    with pytest.raises(SilverError, match="come with its ablations"):
        silver_core.plot(run, "beeswarm", over="concepts")
    pack(workspace, "run", "pole", tmp_path / "pole.zip")
    unpack(workspace, tmp_path / "pole.zip", "copy")
    assert parts_of(silver_core.load_run("copy")) == ["account"]
    assert [one["surrogates"].keys() for one in silver_json(workspace, "runs")] == [{"concept-tree"}] * 2


def test_later_parts_give_what_distill_and_explain_do_while_the_first_account_stays_in_view(
    first, run, cartpole, explained_cartpole
):
    in_view, rivals, rivals_stages, testing = [], [], [], "Replaying the held-out episodes"

    def look(stage, _):
        in_view.append(account_of(run))
        if stage == testing and not rivals:
            rivals.append(pool.submit(make_parts, run, [Part.ABLATIONS], None, lambda at, _: rivals_stages.append(at)))
            wait_for(lambda: rivals_stages)

    with ThreadPoolExecutor() as pool:
        told = silver_core.explain("cartpole-ppo", name="pole", progress=look, **AS_DISTILLED)
    assert account_of(rivals[0].result()).is_tested
    assert rivals_stages[0].startswith("Waiting for another job") and testing not in rivals_stages
    assert all(in_view) and [in_view[0].is_tested, in_view[-1].is_tested] == [False, True]
    assert told["parts"] == ["account", "ablations", "silver"]

    whole, in_the_other_order = silver_core.load_run("pole"), account_of(explained_cartpole)
    assert whole.record.surrogates == cartpole.record.surrogates
    assert whole.record.comparison == cartpole.record.comparison
    assert account_of(whole).found.reliance == in_the_other_order.found.reliance
    assert account_of(whole).tree == in_the_other_order.tree
    assert silver_core.explain(whole, only="account") == told


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cartpole-ppo"], "is an agent, so its run needs a name"),
        (["cartpole-ppo", "--name", "pole"], "already taken"),
        (["cartpole-ppo", "--name", "other", "--only", "acount"], "acount"),
        (["cartpole-ppo", "--name", "../up"], "cannot name a folder"),
        (["pole", "--seed", 3], "keeps its settings"),
    ],
)
def test_a_wrong_request_is_refused_and_changes_nothing(run, workspace, arguments, cause):
    done = silver(workspace, "explain", *arguments)
    assert done.returncode and cause in done.stderr
    assert workspace.names("run") == ["pole"] and parts_of(run) == ["account"]
