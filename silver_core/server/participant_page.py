"""The participant's component as a plain page. One response holds its script, its styles and its first screen."""

import base64
import hashlib
import json
import sqlite3
from functools import cache
from html import escape
from string import Template
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from silver_core.errors import SilverError
from silver_core.server.endpoints import UNCACHED
from silver_core.server.gate import set_cookie
from silver_core.server.participant_routes import cookie_name, sent, token_for, visitor_from_link
from silver_core.server.sources import CANNOT_RUN, STUDY_SCRIPTS, STUDY_STYLES, joined
from silver_core.server.studies import open_study
from silver_core.study.delivery import flow, screens
from silver_core.study.study import Study


@cache
def _script() -> str:
    return joined(*STUDY_SCRIPTS) + '\nstart({ data: JSON.parse(document.getElementById("data").textContent) });'


@cache
def _headers() -> dict[str, str]:
    """The page may run only its own script and reach no other site. It sends no referrer: its URL has Prolific IDs."""
    fingerprint = base64.b64encode(hashlib.sha256(_script().encode()).digest()).decode()
    policy = f"default-src 'self' data: blob:; style-src 'unsafe-inline'; script-src 'sha256-{fingerprint}'"
    return UNCACHED | {"Content-Security-Policy": policy, "Referrer-Policy": "no-referrer"}


def _page(first: dict[str, Any] | None) -> Response:
    data = json.dumps({"css": joined(*STUDY_STYLES), "first": first}).replace("<", "\\u003c")
    language = first["language"] if first else "en"
    cannot_run = escape((first or {}).get("words", {}).get(CANNOT_RUN, CANNOT_RUN))
    page = Template(joined("study.html"))
    html = page.substitute(language=language, data=data, script=_script(), cannot_run=cannot_run)
    return HTMLResponse(html, headers=_headers())


def _first_screen(study: Study, token: str, request: Request) -> dict[str, Any]:
    try:
        visitor = visitor_from_link(token, request)
    except HTTPException:
        return sent(screens.notice(study.version(), "unfilled"))
    return sent(flow.current(study, visitor))


def take_part(request: Request) -> Response:
    """The page with its first screen. If that cannot be made, the page's script asks for it and shows the error."""
    if "preview" in request.query_params:
        return _page(None)
    try:
        study = open_study(request.query_params.get("study", ""))
        token = token_for(study, request)
        response = _page(_first_screen(study, token, request))
    except (SilverError, sqlite3.Error, OSError):
        return _page(None)
    set_cookie(request, response, cookie_name(study), token)
    return response
