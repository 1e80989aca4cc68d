"""Simulated participants on the real routes, each with a Streamlit session:  python -m benchmarks.load STUDY

The study is copied, and the server listens on loopback. They answer every 1 to 4 seconds, faster than people do.
"""

import asyncio
import random
import sys
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import httpx
import numpy as np
import websockets
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg

from benchmarks.measure import empty_workspace, peak_memory, verdict
from silver_core import jobs
from silver_core.files.workspace import Workspace
from silver_core.pipeline.packing import pack, unpack
from silver_core.study.study import Study
from tests.support import Server, answer_to

MOST_TRIES = 600


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    confirmed: set[tuple[str, int]] = field(default_factory=set)
    misplaced: int = 0
    interrupted: int = 0


async def open_session(server: Server, stack: AsyncExitStack) -> None:
    socket = await stack.enter_async_context(
        websockets.connect(
            f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None, open_timeout=60, close_timeout=0.1
        )
    )
    request = BackMsg()
    request.rerun_script.page_name = "participate"
    await socket.send(request.SerializeToString())
    while ForwardMsg.FromString(await socket.recv(decode=False)).WhichOneof("type") != "script_finished":
        pass


async def participant(server: Server, tally: Tally, seed: int, arrived: asyncio.Barrier) -> None:
    rng = random.Random(seed)
    async with AsyncExitStack() as stack:
        client = await stack.enter_async_context(
            httpx.AsyncClient(base_url=server.url, trust_env=False, verify=False, timeout=60)
        )

        async def ask(route: str, body: dict | None = None) -> tuple[dict, bool]:
            for tries in range(MOST_TRIES):
                try:
                    return (
                        await client.request("POST" if body else "GET", f"/api/load/{route}", json=body)
                    ).json(), tries > 0
                except httpx.TransportError:
                    await asyncio.sleep(rng.uniform(0.3, 0.7))
            raise TimeoutError("the server did not come back")

        await client.get("/join/load")
        await open_session(server, stack)
        step = (await ask("consent", {"agreed": True, "version": (await ask("step"))[0]["version"]}))[0]
        await arrived.wait()
        while "position" in step:
            await asyncio.sleep(rng.uniform(1, 4))
            start, position = time.perf_counter(), step["position"]
            step, interrupted = await ask("answer", answer_to(step))
            tally.latencies.append(time.perf_counter() - start)
            tally.confirmed.add((step["participant"], position))
            resumed = (await ask("step"))[0] if interrupted else step
            tally.interrupted += interrupted
            tally.misplaced += resumed.get("position", position + 1) != position + 1


async def crowd(server: Server, people: int, kills: int) -> Tally:
    tally, arrived = Tally(), asyncio.Barrier(people + 1)

    async def killer() -> None:
        await arrived.wait()
        for _ in range(kills):
            await asyncio.sleep(random.uniform(0.3, 1))
            server.kill()
            await asyncio.to_thread(server.start)

    await asyncio.gather(killer(), *(participant(server, tally, seed, arrived) for seed in range(people)))
    return tally


def trial(title: str, people: int, most_ms: int | None = None, kills: int = 0, distilling: bool = False) -> None:
    print(title)
    with empty_workspace() as workspace:
        pack(Workspace.default(), "study", sys.argv[1], workspace.root / "study.zip")
        unpack(workspace, workspace.root / "study.zip", "load")
        study = Study(workspace.find("study", "load"))
        study.revise(study.version().definition.changed(quota=0, trials=16 if kills else 4))
        study.set_status("open")
        with Server(workspace) as server, peak_memory(server.process.pid) as peak:
            arguments = ["distill", "mspacman-dqn", "--name", "busy", "--preset", "paper"]
            job = jobs.start(workspace, "Distil", "distil", "busy", arguments) if distilling else None
            time.sleep(10 if job else 4)
            try:
                tally = asyncio.run(crowd(server, people, kills))
                assert job is None or job.status().state == "running"
            finally:
                if job:
                    job.cancel()
        rows = study.store.rows("SELECT participant, position FROM answers")
        own = {name for name, _ in tally.confirmed}
        stored = [(row["participant"], row["position"]) for row in rows if row["participant"] in own]
    verdict(f"  Lost, of {len(tally.confirmed):,} confirmed", len(tally.confirmed - set(stored)), "answers", most=0)
    verdict("  Doubled", len(stored) - len(set(stored)), "answers", most=0)
    verdict(f"  At the wrong step, with {tally.interrupted} answers interrupted", tally.misplaced, "times", most=0)
    if most_ms:
        verdict("  p95 of an answer", np.quantile(tally.latencies, 0.95) * 1000, "ms", most=most_ms)
        verdict("  Server's peak memory", peak[0], "GB", most=1)


if __name__ == "__main__":
    trial("200 participants at once", 200, most_ms=250)
    trial("The same while a distillation runs", 200, most_ms=1000, distilling=True)
    trial("The server killed 20 times", 40, kills=20)
