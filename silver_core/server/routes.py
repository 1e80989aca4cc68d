"""Every route beside Streamlit's own."""

from collections.abc import Sequence

from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send

from silver_core.server import participant_routes as participant
from silver_core.server import researcher_routes as researcher
from silver_core.server.endpoints import endpoint
from silver_core.server.gate import Gate, sign_in, sign_out
from silver_core.server.participant_page import take_part


class FastPath:
    """Serves these routes ahead of Streamlit's sessions, router and slower compression, which they do not need.

    The app must list them too, because its router is what refuses a wrong HTTP method.
    """

    def __init__(self, app: ASGIApp, routes: Sequence[Route]) -> None:
        self.app = app
        self.routes = [(route, GZipMiddleware(route.handle, minimum_size=1_000, compresslevel=1)) for route in routes]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route, compressed in self.routes:
            match, found = route.matches(scope)
            if match is Match.FULL:
                await compressed({**scope, **found}, receive, send)
                return
        await self.app(scope, receive, send)


FOR_PARTICIPANTS = [
    Route("/api/{study}/answer", endpoint(participant.answer, group_commit=True), methods=["POST"]),
    Route("/api/{study}/seen", endpoint(participant.seen, group_commit=True), methods=["POST"]),
    Route("/api/{study}/consent", endpoint(participant.consent, group_commit=True), methods=["POST"]),
    Route("/api/{study}/step", endpoint(participant.step)),
    Route("/api/{study}/clip/{side}", endpoint(participant.clip)),
    Route("/api/{study}/media/{slot}", endpoint(participant.media)),
    Route("/api/{study}/withdraw", endpoint(participant.withdraw), methods=["POST"]),
    Route("/join/{study}", participant.join),
    Route("/take-part", take_part),
]
ROUTES = [
    Route("/signin", sign_in),
    Route("/signout", sign_out),
    *FOR_PARTICIPANTS,
    Route("/research/{study}/{table}.csv", endpoint(researcher.csv_file)),
    Route("/research/{study}/study.xlsx", endpoint(researcher.workbook)),
    Route("/research/{study}/preview", endpoint(researcher.preview), methods=["POST"]),
    Route("/research/{study}/clip/{side}", endpoint(researcher.preview_clip), methods=["POST"]),
    Route("/research/{study}/media/{slot}", endpoint(researcher.preview_media), methods=["POST"]),
]
MIDDLEWARE = [
    Middleware(Gate),
    Middleware(FastPath, FOR_PARTICIPANTS),
    # Streamlit sends its scripts uncompressed, and the one for plots alone is nearly 5 MB.
    Middleware(GZipMiddleware, minimum_size=100_000, compresslevel=1),
]
