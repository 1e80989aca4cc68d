"""Simulated participants on the real routes:  python -m benchmarks.load STUDY [TRIAL...]

The study is copied, and the server listens on loopback with the usual soft limit of 1,024 open files. People arrive
over 30 seconds, and answer every 4 to 8 seconds for two minutes more. An answer's time includes the next screen's
media.
"""

import asyncio
import random
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import numpy as np
import psutil

from benchmarks.crowd import Tally, take_part
from benchmarks.measure import benchmark, copied_study, peak_memory, verdict
from silver_core import jobs
from silver_core.server.connections import raise_file_limit
from silver_core.study.delivery.plans import histories
from silver_core.study.simulate import simulate
from tests.support import SILVER, Server, chromium, new_page, settled


@dataclass(frozen=True)
class Trial:
    title: str
    people: int
    most_ms: tuple[int, ...] = ()
    """Targets for the 95th percentile of an answer's time."""
    pause: tuple[float, float] = (4, 8)
    arriving: float = 30
    seconds: float = 120
    kills: int = 0
    distilling: bool = False
    stored_and_watched: int = 0
    may_open_more_files: bool = True

    @property
    def command(self) -> list[str]:
        limit = "-Sn" if self.may_open_more_files else "-n"
        return ["sh", "-c", f'ulimit {limit} 1024 && exec "$@"', "sh", *SILVER]


TRIALS = {
    "few": Trial("20 participants, as the baseline", 20, (100,), arriving=5, seconds=60),
    "1000": Trial("1,000 participants at once", 1_000, (100,)),
    "2000": Trial("2,000 participants at once", 2_000, (100,)),
    # Unlike those above, these stay under a study's limit of 1,200 consents a minute.
    "2000-slowly": Trial("2,000 participants who arrive over 105 s", 2_000, (100,), arriving=105, seconds=45),
    "few-files": Trial("1,000 under a hard limit of 1,024 open files", 1_000, (100, 1_000), may_open_more_files=False),
    "progress": Trial("200 beside an open Progress view, with 3,000 stored", 200, (100,), stored_and_watched=3_000),
    "distilling": Trial("200 while a distillation runs", 200, (1_000,), seconds=60, distilling=True),
    "kills": Trial("The server killed 20 times", 40, pause=(1, 4), arriving=2, seconds=600, kills=20),
}


async def crowd(server: Server, study: str, trial: Trial) -> Tally:
    tally = Tally()
    until = time.monotonic() + trial.arriving + trial.seconds

    async def participant(seed: int) -> None:
        await asyncio.sleep(trial.arriving * seed / trial.people)
        await take_part(server.port, study, tally, seed, trial.pause, until)

    async def killer() -> None:
        await asyncio.sleep(trial.arriving)
        for _ in range(trial.kills):
            await asyncio.sleep(random.uniform(0.3, 1))
            server.kill()
            await asyncio.to_thread(server.start)

    await asyncio.gather(killer(), *map(participant, range(trial.people)))
    return tally


@contextmanager
def watching_progress(server: Server, study: str) -> Iterator[None]:
    with chromium() as browser:
        page = new_page(browser)
        page.goto(server.sign_in)
        page.goto(f"{server.url}/results?study={study}&view=Progress")
        page.get_by_text("simulated participants").first.click()
        settled(page)
        yield


@contextmanager
def distilling(server: Server) -> Iterator[None]:
    arguments = ["distill", "mspacman-dqn", "--name", "busy", "--preset", "paper"]
    job = jobs.start(server.workspace, "Distil", "distil", "busy", arguments)
    try:
        time.sleep(10)
        yield
        assert job.status().state == "running"
    finally:
        job.cancel()


def run(source: str, trial: Trial) -> None:
    print(trial.title)
    with copied_study(source) as (workspace, study), ExitStack() as stack:
        if trial.stored_and_watched:
            simulate(study, trial.stored_and_watched)
        server = stack.enter_context(Server(workspace, trial.command))
        peak = stack.enter_context(peak_memory(server.process.pid))
        time.sleep(6)  # the server is still loading the researcher's pages
        if trial.stored_and_watched:
            stack.enter_context(watching_progress(server, study.name))
        if trial.distilling:
            stack.enter_context(distilling(server))
        used_before = sum(psutil.Process(server.process.pid).cpu_times()[:2])
        # Playwright keeps an event loop of its own in this thread.
        tally = (
            stack.enter_context(ThreadPoolExecutor(1)).submit(asyncio.run, crowd(server, study.name, trial)).result()
        )
        used = sum(psutil.Process(server.process.pid).cpu_times()[:2]) - used_before
        stored = [
            (answer.participant, answer.position) for own in histories(study, False) for answer in own.answers.values()
        ]
    verdict(f"  Lost, of {len(tally.confirmed):,} confirmed", len(tally.confirmed - set(stored)), "answers", most=0)
    verdict("  Doubled", len(stored) - len(set(stored)), "answers", most=0)
    verdict(f"  At the wrong step, with {tally.interrupted} answers interrupted", tally.misplaced, "times", most=0)
    verdict("  Refused", tally.refused, "requests", most=0)
    if trial.most_ms:
        verdict("  Median of an answer", np.median(tally.latencies) * 1000, "ms")
        for most in trial.most_ms:
            verdict("  p95 of an answer", np.quantile(tally.latencies, 0.95) * 1000, "ms", most=most)
        later = tally.latencies[len(tally.latencies) // 2 :]
        verdict("  p95 of the later half, when all have arrived", np.quantile(later, 0.95) * 1000, "ms")
        verdict("  Server's processor time, arrivals included", used / len(tally.confirmed) * 1000, "ms an answer")
        verdict("  Server's peak memory", peak[0], "GB", most=1)


def main(study: str, *trials: str) -> None:
    raise_file_limit()
    for name in trials or TRIALS:
        run(study, TRIALS[name])


if __name__ == "__main__":
    benchmark(main)
