"""What the study routes share: limits on size and rate, and one way to refuse."""

import asyncio
import json
import logging
import sqlite3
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
from silver_core.server.rates import RateLimit
from silver_core.server.sources import CANNOT_STORE, TOO_MANY
from silver_core.server.studies import already_open, open_study
from silver_core.study.store import StoreError

if TYPE_CHECKING:
    from silver_core.study.study import Study

MOST_BODY_BYTES = 256 * 1024
REQUESTS_EACH = RateLimit(600)
CONSENTS_EACH_STUDY = RateLimit(1_200)
UNCACHED = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

Handler = Callable[["Study", Request, dict[str, Any]], Response | dict[str, Any]]


def limit(rate: RateLimit, sender: str) -> None:
    if not rate.admits(sender):
        raise HTTPException(429, TOO_MANY)


async def _json_body(request: Request) -> dict[str, Any]:
    if request.method != "POST":
        return {}
    # Another site's page cannot send this type without asking first.
    if not request.headers.get("content-type", "").startswith("application/json"):
        raise HTTPException(415, "Send the answer as application/json.")
    content = bytearray()
    async for chunk in request.stream():
        content += chunk
        if len(content) > MOST_BODY_BYTES:
            raise HTTPException(413, f"The request is larger than {MOST_BODY_BYTES // 1024} kB. Shorten the answer.")
    try:
        body = json.loads(content)
        json.dumps(body, ensure_ascii=False).encode()  # half of a surrogate pair could be stored, but never exported
    except (ValueError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise HTTPException(400, "The request is not a JSON object. Reload the page.")
    return body


def _opened(name: str) -> "Study":
    if name not in Workspace.default().names("study"):
        raise HTTPException(404, "This link does not lead to a study. Please check it, or ask whoever sent it.")
    try:
        return open_study(name)
    except SilverError as damage:
        raise OSError(damage) from None  # its message names paths, which are for the researcher's log


def _handle(handler: Handler, study: "Study", request: Request, body: dict[str, Any]) -> Response:
    result = handler(study, request, body)
    return result if isinstance(result, Response) else JSONResponse(result, headers=UNCACHED)


def endpoint(handler: Handler, shares_commit: bool = False) -> Callable[[Request], Awaitable[Response]]:
    """A route for `handler`. With `shares_commit` it takes its turn on the study's one thread for writing.

    In a crowd, a thread for each request would spend the time on passing the interpreter and the database round.
    """

    async def respond(request: Request) -> Response:
        name = request.path_params["study"]
        try:
            body = await _json_body(request)
            study = already_open(name) or await to_thread.run_sync(_opened, name)
            job = partial(_handle, handler, study, request, body)
            return await (asyncio.wrap_future(study.store.soon(job)) if shares_commit else to_thread.run_sync(job))
        except HTTPException as refusal:
            status, message = refusal.status_code, refusal.detail
        except (sqlite3.Error, OSError, StoreError, NewerFormatError) as error:
            logging.getLogger("silver").error("The study %r cannot be read or written: %s", name, error)
            status, message = 503, CANNOT_STORE
        except (SilverError, ClientDisconnect) as error:
            status, message = 422, str(error)
        return JSONResponse({"error": message}, status, UNCACHED)

    return respond
