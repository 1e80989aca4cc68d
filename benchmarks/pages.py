"""How fast pages draw in Chromium, and what they send:  python -m benchmarks.pages RUN STUDY

The run needs its feature cards and replay. A page counts as drawn when its script has ended and its plots are up.
"""

import statistics
import sys
from functools import partial

from playwright.sync_api import Locator, Page

from benchmarks.measure import command, seconds, verdict
from silver_core.web.run_views import VIEWS
from silver_core.workspace import Workspace
from tests.support import Server, chromium, new_page

DRAWN = """() => document.querySelector('[data-test-script-state="notRunning"] h1')
    && !document.querySelector('[data-testid="stSkeleton"], [data-stale="true"]')
    && [...document.querySelectorAll('[data-testid="stPlotlyChart"]')]
        .every(chart => chart.querySelector('.main-svg'))"""
STARTED = """() => { window.began = new Promise(resolve => new MutationObserver(resolve).observe(
    document.querySelector('[data-testid="stApp"]'), { attributeFilter: ['data-test-script-state'] })) }"""


def click(page: Page, target: Locator) -> float:
    def work() -> None:
        target.dispatch_event("click")
        page.evaluate("window.began.then(() => 0)")
        page.wait_for_function(DRAWN)

    page.wait_for_timeout(700)
    page.evaluate(STARTED)
    return seconds(work)


def main(run: str, study: str) -> None:
    workspace, sent = Workspace.default(), [0]
    verdict("silver --help", min(command(workspace, "--help")[0] for _ in range(3)), "s", most=0.5)
    with chromium() as browser:
        page, server = new_page(browser), Server(workspace)
        network = page.context.new_cdp_session(page)
        network.send("Network.enable")
        network.on("Network.loadingFinished", lambda event: sent.append(event["encodedDataLength"]))
        page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: sent.append(len(frame))))

        def report(what: str, took: float, most: float) -> None:
            verdict(f"{what} ({sum(sent) / 1e6:.1f} MB{', OVER 5 MB' * (sum(sent) > 5e6)})", took, "s", most=most)
            sent.clear()

        try:
            cold = seconds(lambda: (server.start(), page.goto(server.sign_in), page.wait_for_function(DRAWN)))
            report("First page, from starting the server", cold, 4)
            page.wait_for_timeout(4_000)
            link = partial(page.get_by_test_id("stSidebarNav").get_by_role, "link")
            for visit in ("first", "second"):
                for name in ("Agents", "Distil", "Run", "Compare", "Regions", "Studies", "Builder", "Results", "Home"):
                    report(f"{name}, {visit} visit", click(page, link(name=name)), 1)
            page.goto(f"{server.url}/results?study={study}")
            page.wait_for_function(DRAWN)
            sent.clear()
            report("Results with simulated participants", click(page, page.get_by_text("simulated participants")), 1)
            page.goto(f"{server.url}/run?run={run}&view=Export")
            page.wait_for_function(DRAWN)
            sent.clear()
            for view in list(VIEWS)[:-1]:
                report(f"Run: {view}", click(page, page.get_by_role("radio", name=view)), 1.5)
            steps = [click(page, page.get_by_role("button", name="Step")) for _ in range(15)]
            verdict("A replay step, median of 15", statistics.median(steps) * 1000, "ms", most=200)
        finally:
            server.kill()


if __name__ == "__main__":
    main(*sys.argv[1:])
