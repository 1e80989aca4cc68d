from urllib.parse import quote, urlsplit

import psutil
import pytest
from playwright.sync_api import expect
from stable_baselines3 import A2C

from silver_core import jobs
from silver_core.runs.feature_names import name_features
from silver_core.runs.run import Run
from silver_core.schema.cards import AgentCard
from silver_core.study.export.tidy import read_data
from silver_core.study.simulate import simulate
from silver_core.ui import builder, results_views, run_views
from tests.researcher import NO_ANIMATIONS, choose, idle
from tests.support import ROOT, press, reach_first_trial, settled, wait_for

PAGES = sorted(path.stem for path in (ROOT / "pages" / "researcher").glob("*.py") if path.stem != "home")


@pytest.fixture
def visit(server, page):
    page.context.add_init_script(NO_ANIMATIONS)
    page.request.get(server.sign_in)

    def go(path):
        page.goto(f"{server.url}/{path}")
        settled(page)

    return go


def test_every_researcher_page_is_locked_without_the_secret(server, page):
    for name in ["", *PAGES]:
        page.goto(f"{server.url}/{name}")
        expect(page.get_by_text("This page is for the researcher")).to_be_visible()
        assert page.get_by_test_id("stSidebarNav").count() == 0 and "pilot" not in page.inner_text("body")


def test_every_view_draws_and_the_server_stays_light(server, served, page, visit):
    simulate(served, 8)
    requested = set()
    page.on("request", lambda request: requested.add(urlsplit(request.url).hostname))
    for path, views in (
        ("run?run=pacman", run_views.SECTIONS),
        ("compare", ["Sweeps", "Runs"]),
        ("agents", ["Train", "Import", "All agents"]),
        (f"builder?study={served.name}", builder.VIEWS),
    ):
        visit(path)
        for view in views:
            choose(page, view)
    visit(f"results?study={served.name}")
    page.get_by_text("Include 8 simulated participants").click()
    expect(page.get_by_text("With simulated participants, exploratory")).to_be_visible()
    for view in results_views.VIEWS:
        choose(page, view)
    assert requested - {None} == {"127.0.0.1"}
    if psutil.LINUX:
        loaded = " ".join(mapped.path for mapped in psutil.Process(server.process.pid).memory_maps())
        assert "pygraphviz" in loaded and "torch" not in loaded and "llvmlite" not in loaded


def test_every_released_address_of_a_run_leads_to_what_it_showed(page, visit):
    for view, tab, content in (
        ("Overview", "How it plays", "Did the method beat the alternatives?"),
        ("Replay", "Replay and what if", "The held-out episodes hold no failure"),
        ("What if", "Replay and what if", "Type values"),
        ("Shapley values", "SHAP plots", "Beeswarm"),
        ("Features", "SHAP plots", "Make the feature cards"),
        ("Surrogates", "Trees", "Confusion matrix"),
        ("Tree size", "Trees", "Picking the highest point flatters it"),
        ("Explanations", "Export and study", "Begin at the box marked Start"),
        ("Export", "Export and study", "Download the report"),
    ):
        visit(f"run?run=cartpole&view={quote(view)}")
        expect(page.get_by_role("radio", name=tab, exact=True)).to_be_checked()
        expect(page.get_by_text(content).first).to_be_visible()
    expect(page.get_by_role("radiogroup", name="View").get_by_role("radio")).to_have_count(6)


def test_a_leaf_shows_its_rule_and_frames_and_the_tree_folds_and_zooms(page, visit, pacman):
    visit("run?run=pacman&view=Surrogates")
    tree = pacman.surrogate("refined-tree")
    page.locator(f"#n{tree.leaves[0]}").click()
    expect(page.get_by_text(tree.rule(tree.leaves[0]))).to_be_visible()
    expect(page.locator(".node.lit")).to_have_count(len(tree.paths()[tree.leaves[0]]))
    expect(page.get_by_test_id("stImageContainer").first).to_be_visible()
    width = page.locator(".zoom svg").bounding_box()["width"]
    press(page.locator(".zoom"), "Zoom in")
    assert page.locator(".zoom svg").bounding_box()["width"] == pytest.approx(1.4 * width, rel=0.02)
    page.get_by_role("slider").press("Home")
    expect(page.locator(".zoom .node")).to_have_count(3)


def test_replay_jumps_to_the_next_disagreement(page, visit, pacman):
    visit("run?run=pacman&view=Replay")
    games = pacman.held_out
    step = 1 + (pacman.surrogate("refined-tree").predict(games.features) != games.actions)[1:].argmax()
    press(page, "Next disagreement")
    expect(page.get_by_text(f"The agent chooses {pacman.card.env.action_names[games.actions[step]]},")).to_contain_text(
        "Disagree"
    )
    expect(page.get_by_test_id("stSliderThumbValue")).to_have_text(f"step {step}")


def test_a_features_name_reaches_the_plots_as_text(server, page, visit):
    name = "<b>$x$</b> *a* :red[b]"
    visit("run?run=pacman&view=Features")
    page.get_by_role("textbox", name="Your name for it").fill(name)
    press(page, "Rename")
    expect(page.get_by_text(f"{name} tracks")).to_be_visible()
    visit(f"run?run=pacman&view={quote('Shapley values')}")
    expect(page.locator(".js-plotly-plot").first).to_contain_text(name)
    name_features(Run(server.workspace.find("run", "pacman")), [""] * 16)


def test_the_builder_saves_versions_and_its_preview_stores_nothing(server, served, page, visit):
    visit(f"builder?study={served.name}")
    page.get_by_role("spinbutton", name="Inference trials").fill("2")
    press(page, "Save")
    expect(page.get_by_text("Version 2 ·")).to_be_visible()
    choose(page, "Questions")
    press(page, "Save")
    choose(page, "Trials")
    page.get_by_role("button", name="Replace").first.click()
    expect(page.get_by_text("Not saved")).to_be_visible()
    press(page, "Save")
    expect(page.get_by_text("Version 3 ·")).to_be_visible()
    undrawn = {"states": {}, "drawn_for": {}}
    assert served.version().definition.changed(**undrawn) == served.version(1).definition.changed(trials=2, **undrawn)
    press(page, "Close the study")
    press(page, "Close it")
    wait_for(lambda: served.status == "closed")
    reach_first_trial(page, f"{server.url}/participate?study={served.name}&preview=0")
    press(page, "Start")
    press(page, "UP")
    expect(page.get_by_role("heading", name="Trial 2 of 2")).to_be_visible()
    assert read_data(served, include_simulated=True).participants.empty


def test_a_training_shows_its_curve_and_can_be_killed_run_again_and_cancelled(server, page, visit):
    visit("agents?view=Train")
    page.get_by_role("textbox", name="Name", exact=True).fill("../up")
    press(page, "Start training")
    expect(page.get_by_text("cannot name a folder")).to_contain_text("Name: ")
    page.get_by_role("textbox", name="Name", exact=True).fill("slow")
    page.get_by_text("More settings").click()
    page.get_by_role("textbox", name="Hidden widths").fill("64,wide")
    press(page, "Start training")
    expect(page.get_by_text("Hidden widths: must be a whole number")).to_be_in_viewport()
    page.get_by_role("textbox", name="Hidden widths").fill("")
    page.get_by_role("spinbutton", name="Steps").fill("1000000")
    press(page, "Start training")
    expect(page.get_by_text("Mean of recent training episodes")).to_be_visible(timeout=180_000)
    psutil.Process(jobs.list_jobs(server.workspace, "agents")[0].record.pid).kill()
    expect(page.get_by_text("The job was stopped before it finished")).to_be_in_viewport()
    press(page, "Resume")
    press(page, "Cancel")
    expect(page.get_by_text("Cancelled")).to_be_visible()
    assert "slow" not in server.workspace.names("agent")


def test_an_uploaded_model_becomes_an_agent(server, page, visit, tmp_path):
    A2C("MlpPolicy", "CartPole-v1").save(tmp_path / "model.zip")
    visit("agents?view=Import")
    page.get_by_role("region", name="The model, or a zip").locator("input[type=file]").set_input_files(
        tmp_path / "model.zip"
    )
    expect(page.get_by_text("model.zip")).to_be_visible()
    page.wait_for_timeout(500)
    press(page, "Import")
    expect(page.get_by_role("link", name="See its card")).to_be_visible(timeout=180_000)
    assert AgentCard.named(server.workspace, "imported-1").algo == "a2c"


def test_regions_are_counted_on_demand_and_overlaid_with_the_tree(page, visit):
    visit("regions?agent=cartpole-ppo")
    press(page, "Count the regions")
    expect(page.locator(".js-plotly-plot")).to_contain_text("Tree's boundaries", timeout=240_000)
    widths = []
    for scale in ("Close up", "Whole plane"):
        page.get_by_text(scale, exact=True).click()
        idle(page)
        axis = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
        widths.append(page.locator(".js-plotly-plot").evaluate(axis))
    assert widths[0] < widths[1]
    choose(page, "Over training")
    expect(page.locator(".js-plotly-plot").first).to_contain_text("Depth 2 (1 agent)")
