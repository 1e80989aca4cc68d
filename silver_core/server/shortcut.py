"""A short way to the routes that a crowd calls."""

from collections.abc import Sequence

from starlette.middleware.gzip import GZipMiddleware
from starlette.routing import Match, Route
from starlette.types import ASGIApp, Receive, Scope, Send


class Shortcut:
    """Serves these routes ahead of Streamlit's sessions, router and slower compression, which they do not need.

    They must be the app's routes as well, since that is where a wrong method is refused.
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
