"""How fast pages draw in Chromium, and what they send:  python -m benchmarks.pages

The workspace needs one run, with its feature cards and replay, and one study with simulated participants.
A page counts as drawn when its script has ended and its plots, trees and findings are up.
"""

import statistics
from functools import partial

from playwright.sync_api import Locator, Page

from benchmarks.measure import benchmark, command, seconds, verdict
from silver_core.files.workspace import Workspace
from silver_core.ui.run_views import VIEWS
from tests.support import Server, chromium, new_page

DRAWN = """() => {
    const seen = query => [...document.querySelectorAll(query)].filter(part => !part.closest('.st-key-preload'));
    return seen('[data-test-script-state="notRunning"] h1').length
        && !seen('[data-testid="stSkeleton"], [data-stale="true"]').length
        && seen('[class*="st-key-run-"] [data-testid^="stBidiComponent"]').every(part => part.offsetHeight)
        && seen('[data-testid="stPlotlyChart"]').every(chart => chart.querySelector('.main-svg'));
}"""
TIMED_CLICK = f"""target => new Promise(resolve => {{
    const start = performance.now(), drawn = {DRAWN};
    const poll = () => drawn() ? resolve((performance.now() - start) / 1000) : requestAnimationFrame(poll);
    new MutationObserver((_, observer) => (observer.disconnect(), requestAnimationFrame(poll))).observe(
        document.querySelector('[data-testid="stApp"]'), {{ attributeFilter: ['data-test-script-state'] }});
    target.click();
}})"""


def click(page: Page, target: Locator) -> float:
    page.wait_for_timeout(700)
    return target.evaluate(TIMED_CLICK)


def main() -> None:
    workspace, sent = Workspace.default(), [0]
    verdict("silver --help", min(command(workspace, "--help")[0] for _ in range(3)), "s", most=0.5)
    with chromium() as browser:
        page, server = new_page(browser), Server(workspace)
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.on("Network.loadingFinished", lambda event: sent.append(event["encodedDataLength"]))
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(len(frame))))

        def report(what: str, took: float, most: float) -> None:
            verdict(what, took, "s", most=most)
            verdict(f"{what}, sent", sum(sent) / 1e6, "MB", most=5)
            sent.clear()

        try:
            cold = seconds(lambda: (server.start(), page.goto(server.sign_in), page.wait_for_function(DRAWN)))
            report("First page, from starting the server", cold, 4)
            page.wait_for_timeout(4_000)
            link = partial(page.get_by_test_id("stSidebarNav").get_by_role, "link")
            for visit in ("first", "second"):
                for name in ("Agents", "Distil", "Run", "Compare", "Regions", "Studies", "Builder", "Results", "Home"):
                    report(f"{name}, {visit} visit", click(page, link(name=name)), 1)
            click(page, link(name="Results"))
            report("Results with simulated participants", click(page, page.locator("input[type=checkbox]").first), 1)
            click(page, link(name="Run"))
            option = partial(page.get_by_role, "radio", exact=True)
            for view in reversed(VIEWS):  # the first is open already, and a click on it would draw nothing
                for name in (view, *list(VIEWS[view])[1:]):
                    report(f"Run: {name}", click(page, option(name=name)), 1.5)
            click(page, option(name="Replay and what if"))
            click(page, option(name="Replay"))
            steps = [click(page, page.get_by_role("button", name="Step", exact=True)) for _ in range(15)]
            verdict("A replay step, median of 15", statistics.median(steps) * 1000, "ms", most=200)
        finally:
            server.kill()


if __name__ == "__main__":
    benchmark(main)
