"""Two agents on the Compare page, and a forced move in Replay, used as a researcher would."""

import shutil

from playwright.sync_api import expect

from silver_core.diagnosis.held_out_failures import HeldOutFailures
from silver_core.files.workspace import Workspace
from tests.researcher import choose, idle, open_page, select, signed_in
from tests.support import Server, press


def test_comparing_forcing_a_move_and_asking_the_agent(made, pacman, browser, tmp_path):
    workspace = Workspace(tmp_path / "home")
    shutil.copytree(made.root / "runs", workspace.root / "runs")
    with Server(workspace) as server, signed_in(server, browser) as page:
        open_page(page, "Compare")
        choose(page, "Two agents")
        select(page, "Run", "cartpole")
        select(page, "Beside", "pacman")
        expect(page.get_by_text("Choose two runs of one environment")).to_be_visible()
        select(page, "Beside", "cartpole")
        press(page, "Compare the agents")
        expect(page.get_by_text("choose alike at all")).to_be_visible(timeout=120_000)

        open_page(page, "Run")
        select(page, "Run", "cartpole")
        choose(page, "What if")
        page.get_by_text("Type values").click()
        idle(page)
        card = page.get_by_text("The agent itself:")
        for value, action in (("3", "RIGHT"), ("-3", "LEFT")):
            field = page.get_by_role("spinbutton", name="Pole angular velocity")
            field.fill(value)
            field.press("Enter")
            expect(card.locator("strong")).to_have_text(action, timeout=120_000)

        select(page, "Run", "pacman")
        choose(page, "Replay")
        for failure in HeldOutFailures(pacman).failures[:2]:
            page.get_by_role("button", name="Next failure").click()
            expect(page.get_by_text(f"at step {failure.step} of held-out episode {failure.episode}")).to_be_visible()
            idle(page)
        press(page, "Watch what follows")
        expect(page.get_by_text(f"At step {failure.step - 6} of episode")).to_be_visible(timeout=120_000)
        page.wait_for_function("document.querySelector('video')?.readyState > 0")
