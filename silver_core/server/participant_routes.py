"""The routes that a participant's browser calls.

An opaque HttpOnly cookie identifies the browser. The header Silver-Tab identifies the person in the tab. It is a
query string with `participant`, which is empty before consent, and the IDs of their Prolific link. A request without
that header is from whoever last consented, or opened their Prolific link, in that browser.
"""

import mimetypes
from contextlib import suppress
from sqlite3 import Error as DatabaseError
from typing import Any
from urllib.parse import urlencode

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response

from silver_core.errors import SilverError
from silver_core.server.endpoints import CONSENTS_PER_STUDY, REQUESTS_PER_BROWSER, UNCACHED, limit
from silver_core.server.gate import redirect
from silver_core.server.sources import NO_COOKIE, NOT_TAKING_PART, page_phrases
from silver_core.server.studies import open_study
from silver_core.study.delivery import flow, identity
from silver_core.study.delivery.identity import Visitor
from silver_core.study.delivery.messages import Answer, Consent, Recruitment, Sighting
from silver_core.study.delivery.plans import walk_of
from silver_core.study.delivery.screens import NOTICES, Screen
from silver_core.study.delivery.steps import Step
from silver_core.study.store import Participant
from silver_core.study.study import Study

PROLIFIC_PARAMETERS = {"PROLIFIC_PID": "prolific_pid", "STUDY_ID": "prolific_study", "SESSION_ID": "prolific_session"}


def cookie_name(study: Study) -> str:
    return f"silver_study_{study.name}"


def _prolific_ids(query: QueryParams) -> dict[str, str]:
    """By their names in capitals. A researcher who types the link may use any letter case."""
    return {name.upper(): value for name, value in query.multi_items() if value and name.upper() in PROLIFIC_PARAMETERS}


def _link(query: QueryParams) -> Recruitment:
    try:
        return Recruitment.parse({PROLIFIC_PARAMETERS[name]: value for name, value in _prolific_ids(query).items()})
    except SilverError:
        raise HTTPException(422, NOTICES["unfilled"][1]) from None


def sent(screen: Screen) -> dict[str, Any]:
    return screen.sent(page_phrases())


def visitor_from_link(token: str, request: Request) -> Visitor:
    return Visitor(token, "", _link(request.query_params))


def token_for(study: Study, request: Request) -> str:
    """The browser's token, or a new one if it has none."""
    token = request.cookies.get(cookie_name(study), "")
    return token if identity.is_genuine(study, token) else identity.new_token(study)


def _visitor(study: Study, request: Request) -> Visitor:
    token = request.cookies.get(cookie_name(study), "")
    if not identity.is_genuine(study, token):
        raise HTTPException(403, NO_COOKIE)
    limit(REQUESTS_PER_BROWSER, token)
    tab = QueryParams(request.headers.get("silver-tab", ""))
    return Visitor(token, tab.get("participant"), _link(tab))


def _enrolled(study: Study, visitor: Visitor) -> Participant:
    if participant := identity.recognise(study, visitor):
        return participant
    raise HTTPException(403, NOT_TAKING_PART)


def _enrolled_unless_erased(study: Study, visitor: Visitor) -> Participant | None:
    """None if the tab shows someone who has since withdrawn, or been erased."""
    participant = identity.recognise(study, visitor)
    if participant or (visitor.participant and not identity.claimed(study, visitor)):
        return participant
    raise HTTPException(403, NOT_TAKING_PART)


def join(request: Request) -> Response:
    """Set the cookie and redirect to the study. A newcomer's Prolific IDs stay in the URL, unstored, until consent."""
    name = request.path_params["study"]
    passed_on = {key: value[:64] for key, value in _prolific_ids(request.query_params).items()}
    target = "../take-part?" + urlencode({"study": name[:64], **passed_on})
    # On any error, redirect all the same: the study's page reports it.
    with suppress(SilverError, DatabaseError, OSError):
        study = open_study(name)
        token = token_for(study, request)
        with suppress(HTTPException):
            identity.follow_link(study, visitor_from_link(token, request))
        return redirect(request, target, cookie_name(study), token)
    return RedirectResponse(target, 303)


def step(study: Study, request: Request, body: dict[str, Any]) -> dict[str, Any]:
    return sent(flow.current(study, _visitor(study, request)))


def consent(study: Study, request: Request, body: dict[str, Any]) -> dict[str, Any]:
    visitor = _visitor(study, request)
    limit(CONSENTS_PER_STUDY, study.name)
    return sent(flow.give_consent(study, visitor, Consent.parse(body, "your study link")))


def seen(study: Study, request: Request, body: dict[str, Any]) -> dict[str, Any]:
    visitor = _visitor(study, request)
    flow.note_sighting(study, _enrolled(study, visitor), Sighting.parse(body, "the request"), visitor.browser)
    return {}


def answer(study: Study, request: Request, body: dict[str, Any]) -> Response:
    """200 once the answer is on disk; 409 when it is not for the current step. Both carry the current screen."""
    visitor = _visitor(study, request)
    participant = _enrolled_unless_erased(study, visitor)
    if participant is None:
        return JSONResponse(sent(flow.current(study, visitor)), 409, UNCACHED)
    walk = flow.record(study, participant, Answer.parse(body, "the answer"), visitor.browser)
    return JSONResponse(sent(flow.screen_for(study, participant, walk)), 200 if walk else 409, UNCACHED)


def withdraw(study: Study, request: Request, body: dict[str, Any]) -> dict[str, Any]:
    visitor = _visitor(study, request)
    participant = _enrolled_unless_erased(study, visitor)
    return sent(flow.withdraw(study, participant) if participant else flow.current(study, visitor))


def clip_of(study: Study, step: Step | None, side: str) -> Response:
    """A step's clip, without the file's name or date, which would tell the agent's clip from the surrogate's."""
    if step is None or side not in step.clips:
        raise HTTPException(404, "There is no such clip.")
    if side in step.media:
        return media_of(study, step, side)
    return Response(study.clip(step.clips[side]), media_type="video/mp4", headers=UNCACHED)


def media_of(study: Study, step: Step | None, slot: str) -> Response:
    """A step's picture or clip, also without its name. The path is checked: the plan may be from a stranger's pack."""
    folder = (study.folder / "media").resolve()
    path = (folder / step.media[slot]).resolve() if step and slot in step.media else None
    if path is None or not path.is_relative_to(folder):
        raise HTTPException(404, "There is no such picture or clip.")
    headers = UNCACHED | {"Content-Security-Policy": "sandbox"}
    return Response(path.read_bytes(), media_type=mimetypes.guess_type(path)[0], headers=headers)


def _current_step(study: Study, request: Request) -> Step | None:
    return walk_of(study, _enrolled(study, _visitor(study, request))).current


def clip(study: Study, request: Request, body: dict[str, Any]) -> Response:
    return clip_of(study, _current_step(study, request), request.path_params["side"])


def media(study: Study, request: Request, body: dict[str, Any]) -> Response:
    return media_of(study, _current_step(study, request), request.path_params["slot"])
