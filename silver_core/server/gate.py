"""Authenticating the researcher by their secret. An IP address is no proof: a proxy makes every request local."""

import hmac
from collections.abc import Mapping

import streamlit as st
from starlette.requests import HTTPConnection, Request
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from silver_core.files.frozen import digest
from silver_core.files.workspace import Workspace
from silver_core.server.sources import APP_FOLDER

COOKIE_SECONDS = 90 * 24 * 3600
HOW_TO_SIGN_IN = "Open the sign-in link that `silver app` or `make run` printed in the terminal."

_PUBLIC_PATHS = {
    *("/", "/signin", "/signout", "/take-part", "/favicon.png", "/manifest.json"),
    *("/_stcore/stream", "/_stcore/health", "/_stcore/host-config"),
    # These give only Streamlit's empty shell. Each page's script then calls `require_researcher`.
    *(f"/{page.stem}" for page in APP_FOLDER.glob("pages/*/*.py")),
}
_PUBLIC_FOLDERS = ("/join/", "/api/", "/static/")


def _cookie_name() -> str:
    """Browsers share cookies between ports, so each workspace's cookie has its own name."""
    return f"silver_researcher_{digest(str(Workspace.default().root))[:8]}"


def _is_secret(offered: str) -> bool:
    return bool(offered) and hmac.compare_digest(offered.encode(), Workspace.default().secret().encode())


def _signed_in(cookies: Mapping[str, str]) -> bool:
    return _is_secret(cookies.get(_cookie_name(), ""))


def is_researcher() -> bool:
    return _signed_in(st.context.cookies)


def require_researcher() -> Workspace:
    """Stop the page unless the researcher is signed in, and return the workspace. Their pages all call it first."""
    if not is_researcher():
        st.title("SILVER Lab")
        st.info(f"This page is for the researcher. {HOW_TO_SIGN_IN}", icon=":material/lock:")
        st.write("If you came to take part in a study, please use the link that you were sent.")
        st.stop()
    return Workspace.default()


def set_cookie(request: Request, response: Response, cookie: str, value: str) -> None:
    secure = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    response.set_cookie(cookie, value, COOKIE_SECONDS, httponly=True, secure=secure, samesite="lax")


def redirect(request: Request, target: str, cookie: str, value: str) -> Response:
    """Set a cookie and redirect. `target` must be relative, so that it works under a proxy's path prefix."""
    response = RedirectResponse(target, 303, {"Cache-Control": "no-store", "Referrer-Policy": "no-referrer"})
    set_cookie(request, response, cookie, value)
    return response


def sign_in(request: Request) -> Response:
    offered = request.query_params.get("secret", "")
    if not _is_secret(offered):
        return PlainTextResponse(f"That is not this workspace's secret. {HOW_TO_SIGN_IN}", 403)
    return redirect(request, "./", _cookie_name(), offered)


def sign_out(request: Request) -> Response:
    response = RedirectResponse("./", 303, {"Cache-Control": "no-store"})
    response.delete_cookie(_cookie_name(), httponly=True)
    return response


def _is_public(path: str) -> bool:
    return path in _PUBLIC_PATHS or path.startswith(_PUBLIC_FOLDERS)


class Gate:
    """Lets only the researcher reach a path that is not listed as public. That covers routes that Streamlit adds."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or _is_public(scope["path"]) or _signed_in(HTTPConnection(scope).cookies):
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            await JSONResponse({"error": f"This is for the researcher. {HOW_TO_SIGN_IN}"}, 403)(scope, receive, send)
