"""Recorded against true response times, in Chromium:  python -m benchmarks.response_time STUDY

The truth comes from Chromium's own trace, not from the page's clock: from the commit of the frame that first
holds the trial, to the dispatch of the click that answers it.
"""

import json
import random

from benchmarks.measure import benchmark, copied_study, verdict
from silver_core.study.export.tidy import read_data
from tests.support import Server, chromium, new_page, press, reach_first_trial

TRIALS = 20


def main(name: str) -> None:
    with copied_study(name) as (workspace, study), chromium() as browser:
        study.revise(study.version().definition.changed(trials=TRIALS))
        with Server(workspace) as server:
            reach_first_trial(page := new_page(browser), server.url + study.join_path)
            page.wait_for_timeout(4_000)
            browser.start_tracing(page=page, categories=["devtools.timeline", "disabled-by-default-devtools.timeline"])
            for _ in range(TRIALS):
                press(page, "Start")
                page.wait_for_timeout(random.uniform(300, 1200))
                page.locator(".choice").first.click(delay=60)
            page.get_by_role("heading", name="Your trust").wait_for()
            events = json.loads(browser.stop_tracing())["traceEvents"]
        recorded = read_data(study).trials.rt_ms[-TRIALS:]

    clicks = sorted(
        (e for e in events if e["name"] == "EventDispatch" and e["args"]["data"]["type"] == "click"),
        key=lambda e: e["ts"],
    )
    commits = sorted(
        e["ts"] + e.get("dur", 0) for e in events if e["name"] == "Commit" and e["pid"] == clicks[0]["pid"]
    )
    true = [
        (answer["ts"] - next(t for t in commits if t > start["ts"])) / 1000
        for start, answer in zip(clicks[::2], clicks[1::2], strict=True)
    ]
    errors = recorded - true
    verdict(f"Mean error over {TRIALS} trials", errors.mean(), "ms")
    verdict("Largest error", errors.abs().max(), "ms", most=5)


if __name__ == "__main__":
    benchmark(main)
