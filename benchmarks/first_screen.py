"""A participant's wait for the first screen:  python -m benchmarks.first_screen STUDY

Chromium opens the study's link with an empty cache, on a link of 1.6 Mbit/s with 150 ms of latency. The same component
on the Streamlit page is the baseline. The time is the browser's own, to the frame after the consent form is drawn.
"""

import statistics
import time

from playwright.sync_api import Browser

from benchmarks.measure import benchmark, copied_study, verdict
from tests.support import Server, chromium, new_page

VISITS = 5
SLOW_LINK = {"offline": False, "latency": 150, "downloadThroughput": 1.6e6 / 8, "uploadThroughput": 750e3 / 8}
NOTE_THE_TIME = """
window.shown = new Promise(function look(done) {
    const hosts = [...document.querySelectorAll("body > div")];
    const drawn = hosts.some((host) => host.shadowRoot?.querySelector("main .primary"));
    requestAnimationFrame(() => (drawn ? done(performance.now()) : look(done)));
});
"""


def visit(browser: Browser, url: str) -> tuple[float, float]:
    """Seconds, and kilobytes received."""
    page = new_page(browser)
    page.add_init_script(NOTE_THE_TIME)
    received = []
    network = page.context.new_cdp_session(page)
    network.on("Network.loadingFinished", lambda event: received.append(event["encodedDataLength"]))
    network.send("Network.enable")
    network.send("Network.emulateNetworkConditions", SLOW_LINK)
    page.goto(url)
    milliseconds = page.evaluate("window.shown")
    page.context.close()
    return milliseconds / 1000, sum(received) / 1000


def main(name: str) -> None:
    with copied_study(name) as (workspace, study), Server(workspace) as server, chromium() as browser:
        time.sleep(6)  # the server is still loading the researcher's pages
        for title, path, most in (
            ("The study's link", study.join_path, 2),
            ("The Streamlit page", f"/participate?study={study.name}", None),
        ):
            seconds, kilobytes = zip(*(visit(browser, server.url + path) for _ in range(VISITS)), strict=True)
            verdict(f"{title}, median of {VISITS}", statistics.median(seconds), "s", most=most)
            verdict("  Received", statistics.median(kilobytes), "kB")


if __name__ == "__main__":
    benchmark(main)
