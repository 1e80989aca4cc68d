"""Simulated participants who make the requests that the page makes, cheaply enough to share the server's cores."""

import asyncio
import gzip
import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.cookies import SimpleCookie

import h11

from tests.support import answer_to

MOST_TRIES = 600


@dataclass
class Tally:
    latencies: list[float] = field(default_factory=list)
    """Seconds from sending an answer to holding the next screen with all of its media."""
    confirmed: set[tuple[str, int]] = field(default_factory=set)
    misplaced: int = 0
    interrupted: int = 0
    refused: int = 0


class Browser:
    """One connection and one cookie. httpx would cost more processor time than the server that it measures."""

    def __init__(self, port: int, tally: Tally) -> None:
        self.port = port
        self.tally = tally
        self.headers = {"Host": "127.0.0.1", "Accept-Encoding": "gzip", "Content-Type": "application/json"}
        self.writer: asyncio.StreamWriter | None = None

    def close(self) -> None:
        if self.writer:
            self.writer.close()
        self.writer = None

    async def _event(self) -> h11.Event:
        while (event := self.http.next_event()) is h11.NEED_DATA:
            self.http.receive_data(await self.reader.read(2**18))
        return event

    async def _once(self, path: str, body: dict | None) -> tuple[int, bytes]:
        if self.writer is None or self.reader.at_eof():
            self.close()
            self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
            self.http = h11.Connection(h11.CLIENT)
        content = json.dumps(body).encode() if body else b""
        headers = [*self.headers.items(), ("Content-Length", str(len(content)))]
        request = h11.Request(method="POST" if body else "GET", target=path, headers=headers)
        self.writer.write(b"".join(map(self.http.send, (request, h11.Data(content), h11.EndOfMessage()))))
        response = await self._event()
        received = b""
        while isinstance(event := await self._event(), h11.Data):
            received += event.data
        if self.http.their_state is h11.DONE:
            self.http.start_next_cycle()
        else:
            self.close()
        fields = dict(response.headers)
        for cookie in SimpleCookie(fields.get(b"set-cookie", b"").decode()).values():
            self.headers["Cookie"] = f"{cookie.key}={cookie.value}"
        return response.status_code, gzip.decompress(received) if b"content-encoding" in fields else received

    async def ask(self, path: str, body: dict | None = None) -> tuple[bytes, bool]:
        """The reply, and whether it took more than one try."""
        for tries in range(MOST_TRIES):
            with suppress(OSError, h11.ProtocolError):
                status, content = await self._once(path, body)
                if status < 400 or status == 409:
                    return content, tries > 0
                self.tally.refused += 1
            self.close()
            await asyncio.sleep(random.uniform(0.3, 0.7))
        raise TimeoutError(f"the server never answered {path}")


def _media_of(screen: dict) -> list[str]:
    if screen["screen"] == "clips":
        return [f"clip/{item['id']}" for item in screen["items"]]
    return ["media/demonstration"] if screen["screen"] == "lesson" and screen.get("scene") else []


async def take_part(port: int, study: str, tally: Tally, seed: int, pause: tuple[float, float], until: float) -> None:
    """Answers after each `pause` in seconds, as far as the debrief or the time `until`."""
    rng = random.Random(seed)
    browser = Browser(port, tally)

    async def screen_after(route: str, body: dict | None = None) -> tuple[dict, bool]:
        content, interrupted = await browser.ask(f"/api/{study}/{route}", body)
        screen = json.loads(content)
        for medium in _media_of(screen):
            await browser.ask(f"/api/{study}/{medium}")
        return screen, interrupted

    await browser.ask(f"/join/{study}")
    page, _ = await browser.ask(f"/take-part?study={study}")
    version = json.loads(page.partition(b'id="data">')[2].partition(b"</script>")[0])["first"]["version"]
    screen, _ = await screen_after("consent", {"agreed": True, "version": version})
    browser.headers["Silver-Tab"] = f"participant={screen['participant']}"
    while "position" in screen and time.monotonic() < until:
        position = screen["position"]
        thinking = rng.uniform(*pause)
        await asyncio.sleep(thinking / 4)
        if screen["screen"] == "trial":
            await browser.ask(f"/api/{study}/seen", {"position": position})
        await asyncio.sleep(3 * thinking / 4)
        start = time.perf_counter()
        screen, interrupted = await screen_after("answer", answer_to(screen))
        tally.latencies.append(time.perf_counter() - start)
        tally.confirmed.add((screen["participant"], position))
        tally.interrupted += interrupted
        resumed = (await screen_after("step"))[0] if interrupted else screen
        tally.misplaced += resumed.get("position", position + 1) != position + 1
    browser.close()
