"""What the study routes share: limits on a request's size and rate, and turning errors into JSON replies."""

import asyncio
import json
import logging
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from anyio import to_thread
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from silver_core.errors import SilverError
from silver_core.files.versions import NewerFormatError
from silver_core.files.workspace import Workspace
from silver_core.server.sources import CANNOT_STORE, TOO_MANY
from silver_core.server.studies import already_open, open_study
from silver_core.study.store import StoreError

if TYPE_CHECKING:
    from silver_core.study.study import Study

MOST_BODY_BYTES = 256 * 1024
MINUTE = 60
UNCACHED = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

Handler = Callable[["Study", Request, dict[str, Any]], Response | dict[str, Any]]


class RateLimit:
    """A fixed-window rate limit. A sender's window lasts a minute, from their first request.

    The `limits` library would start a thread for most requests, and fails when two arrive at once.
    """

    def __init__(self, most_a_minute: int) -> None:
        self.most = most_a_minute
        self._counts: OrderedDict[str, tuple[float, int]] = OrderedDict()
        """By sender, the oldest first: when their minute began, and their requests since."""
        self._lock = threading.Lock()

    def admits(self, sender: str) -> bool:
        with self._lock:
            now = time.monotonic()
            while self._counts and next(iter(self._counts.values()))[0] <= now - MINUTE:
                self._counts.popitem(last=False)
            began, count = self._counts.get(sender, (now, 0))
            self._counts[sender] = began, count + 1
            return count < self.most


REQUESTS_PER_BROWSER = RateLimit(600)
CONSENTS_PER_STUDY = RateLimit(1_200)


def limit(rate: RateLimit, sender: str) -> None:
    if not rate.admits(sender):
        raise HTTPException(429, TOO_MANY)


async def _json_body(request: Request) -> dict[str, Any]:
    if request.method != "POST":
        return {}
    # A guard against cross-site requests: browsers send this type to another origin only after a CORS preflight.
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise HTTPException(415, "Send the answer as application/json.")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MOST_BODY_BYTES:
            raise HTTPException(413, f"The request is larger than {MOST_BODY_BYTES // 1024} kB. Shorten the answer.")
    try:
        body = json.loads(content)
        json.dumps(body, ensure_ascii=False).encode()  # refuses a lone surrogate, which would break exports
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise HTTPException(400, "The request is not a JSON object. Reload the page.")
    return body


def _open_or_refuse(name: str) -> "Study":
    if name not in Workspace.default().names("study"):
        raise HTTPException(404, "This link does not lead to a study. Please check it, or ask whoever sent it.")
    try:
        return open_study(name)
    except SilverError as damage:
        raise OSError(damage) from None  # as an OSError it is logged, and participants never see its paths


def _handle(handler: Handler, study: "Study", request: Request, body: dict[str, Any]) -> Response:
    result = handler(study, request, body)
    return result if isinstance(result, Response) else JSONResponse(result, headers=UNCACHED)


def endpoint(handler: Handler, group_commit: bool = False) -> Callable[[Request], Awaitable[Response]]:
    """Wrap a handler as a route that finds its study, reads the JSON body and reports errors as JSON.

    Args:
        handler: Takes the study, the request and its body, and returns a response or JSON values.
        group_commit: Run it on the study's writer thread, where queued requests share one commit. Under load, a thread
            for each request would spend most of its time waiting for the GIL and the database's lock.

    Returns:
        A Starlette endpoint.
    """

    async def respond(request: Request) -> Response:
        name = request.path_params["study"]
        try:
            body = await _json_body(request)
            study = already_open(name) or await to_thread.run_sync(_open_or_refuse, name)
            job = partial(_handle, handler, study, request, body)
            return await (asyncio.wrap_future(study.store.submit(job)) if group_commit else to_thread.run_sync(job))
        except HTTPException as refusal:
            status, message = refusal.status_code, refusal.detail
        except (sqlite3.Error, OSError, StoreError, NewerFormatError) as error:
            logging.getLogger("silver").error("The study %r cannot be read or written: %s", name, error)
            status, message = 503, CANNOT_STORE
        except (SilverError, ClientDisconnect) as error:
            status, message = 422, str(error)
        return JSONResponse({"error": message}, status, UNCACHED)

    return respond
