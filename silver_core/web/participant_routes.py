"""The routes that a participant's browser calls. An opaque HttpOnly cookie is all that identifies it."""

from contextlib import suppress
from sqlite3 import Error as DatabaseError
from typing import Any
from urllib.parse import urlencode

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from silver_core.errors import SilverError
from silver_core.study.delivery import flow
from silver_core.study.delivery.screens import Screen
from silver_core.study.study import Study
from silver_core.web.endpoints import CONSENTS_EACH_STUDY, REQUESTS_EACH, UNCACHED, limit
from silver_core.web.gate import redirect
from silver_core.web.studies import open_study

PROLIFIC_PARAMETERS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")


def _cookie_name(study: Study) -> str:
    return f"silver_study_{study.name}"


def _token(study: Study, request: Request, enrolled: bool = True) -> str:
    token = request.cookies.get(_cookie_name(study), "")
    if flow.is_genuine(study, token):
        limit(REQUESTS_EACH, token)
        if not enrolled or flow.participant_of(study, token):
            return token
    raise HTTPException(403, "Please open your study link again, and allow cookies: they keep your place.")


def join(request: Request) -> Response:
    """Stores nothing. Prolific's IDs travel on in the address, until the participant consents."""
    name, query = request.path_params["study"], request.query_params
    passed_on = {key: query[key][:64] for key in PROLIFIC_PARAMETERS if query.get(key)}
    target = "../participate?" + urlencode({"study": name[:64], **passed_on})
    with suppress(SilverError, DatabaseError):
        study = open_study(name)
        token = request.cookies.get(_cookie_name(study), "")
        known = (flow.participant_of(study, token) or {"prolific_pid": None})["prolific_pid"]
        someone_else = known is not None and passed_on.get("PROLIFIC_PID", known) != known
        if someone_else or not flow.is_genuine(study, token):
            token = flow.new_token(study)
        return redirect(request, target, _cookie_name(study), token)
    return RedirectResponse(target, 303)


def step(study: Study, request: Request, body: dict[str, Any]) -> Screen:
    return flow.current(study, _token(study, request, enrolled=False))


def consent(study: Study, request: Request, body: dict[str, Any]) -> Screen:
    token = _token(study, request, enrolled=False)
    limit(CONSENTS_EACH_STUDY, study.name)
    return flow.give_consent(study, token, flow.Consent.parse(body, "your study link"))


def answer(study: Study, request: Request, body: dict[str, Any]) -> Response:
    """200 once the answer is on disk; 409 when it is not for the current step. Both carry the current step."""
    token = _token(study, request)
    stored = flow.record(study, token, flow.Answer.parse(body, "the answer"))
    return JSONResponse(flow.current(study, token), 200 if stored else 409, UNCACHED)


def withdraw(study: Study, request: Request, body: dict[str, Any]) -> Screen:
    return flow.withdraw(study, _token(study, request))


def video(study: Study, policy: str | None) -> Response:
    """Without the file's name or date, which would tell the agent's clip from the surrogate's."""
    if policy is None:
        raise HTTPException(404, "There is no such clip.")
    return Response(study.clip(policy), media_type="video/mp4", headers=UNCACHED)


def clip(study: Study, request: Request, body: dict[str, Any]) -> Response:
    return video(study, flow.current_clip(flow.session_for(study, _token(study, request)), request.path_params["side"]))
