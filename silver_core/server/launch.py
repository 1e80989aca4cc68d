"""Starting the web app with safe options."""

import gc
import importlib
import runpy
import socket
import sys
import threading
from contextlib import suppress
from urllib.parse import quote

import streamlit.config
import uvicorn
from starlette.responses import RedirectResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from streamlit.web.bootstrap import load_config_options

from silver_core.errors import SilverError
from silver_core.files.disks import network_warning
from silver_core.files.workspace import Workspace
from silver_core.server.connections import CloseWhenCrowded, raise_file_limit
from silver_core.server.sources import APP_FOLDER
from silver_core.server.studies import keep_scrubbing

MOST_UPLOAD_MEGABYTES = 200
SECONDS_BEFORE_WARMING = 2
KEEP_ALIVE_SECONDS = 30
GIL_SWITCH_SECONDS = 0.0005

OPTIONS = {
    "server.headless": True,
    "server.fileWatcherType": "none",
    "server.maxUploadSize": MOST_UPLOAD_MEGABYTES,
    "server.maxWidgetStateSize": 1,
    "browser.gatherUsageStats": False,
    "client.showErrorDetails": "none",
    "client.showErrorLinks": False,
    "client.toolbarMode": "viewer",
    "logger.level": "warning",
    # A garbage collection after every script run stalls the server when many participants arrive together.
    "runner.postScriptGC": False,
    "runner.magicEnabled": False,
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.9rem", "1.4rem", "1.15rem"],
    "theme.light.primaryColor": "#0068A3",
    "theme.dark.primaryColor": "#2B8CC9",
}


def _warm_up() -> None:
    """Load what later pages need while the researcher is still reading the first."""
    for module in ("ui.run_views", "study.models.findings", "figures.study", "figures.regions"):
        importlib.import_module(f"silver_core.{module}")
    from silver_core.figures.performance import learning_curve

    learning_curve([(0, 0)]).to_json()
    # Exempt these modules' objects from garbage collection, which would scan them while participants wait.
    gc.freeze()


def _with_prefix(prefix: str, app: ASGIApp) -> ASGIApp:
    """Serve the app under a path prefix too, which is removed before the gate or any route sees the path."""

    async def unprefixed(scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "")
        if path == prefix and scope["type"] == "http":
            await RedirectResponse(f"{prefix}/")(scope, receive, send)
            return
        if path.startswith(f"{prefix}/"):
            scope = {**scope, "path": path.removeprefix(prefix), "raw_path": quote(path.removeprefix(prefix)).encode()}
        await app(scope, receive, send)

    return unprefixed


def _load_app(host: str, port: int) -> ASGIApp:
    """Apply `server.baseUrlPath` to the whole app. Streamlit would apply it only to its own routes."""
    load_config_options(OPTIONS | {"server.address": host, "server.port": port})
    prefix = streamlit.config.get_option("server.baseUrlPath").strip("/")
    streamlit.config.set_option("server.baseUrlPath", "")
    app = runpy.run_path(str(APP_FOLDER / "app.py"))["app"]
    return _with_prefix(f"/{prefix}", app) if prefix else app


def _run(app: ASGIApp, host: str, port: int) -> None:
    """Not `app.run()`: its socket leaves Nagle's algorithm on, which delays every small reply by 40 ms."""
    # Each query releases the GIL. While a page is busy, getting it back would take the default 5 ms every time.
    sys.setswitchinterval(GIL_SWITCH_SECONDS)
    most_idle = raise_file_limit() // 2

    def is_crowded() -> bool:
        return len(server.server_state.connections) > most_idle

    config = uvicorn.Config(
        CloseWhenCrowded(app, is_crowded),
        host,
        port,
        access_log=False,  # it would hold participants' addresses
        log_level="warning",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=2,
    )
    server: uvicorn.Server = uvicorn.Server(config)
    with suppress(KeyboardInterrupt):
        server.run()


def serve(host: str, port: int) -> None:
    """Print the sign-in link, and run the app on this address and port until it is interrupted."""
    try:
        socket.create_server((host, port), family=socket.getaddrinfo(host, port)[0][0]).close()
    except OSError as error:
        raise SilverError(
            f"Cannot listen on {host}, port {port} ({error.strerror}). Try another --port or --host."
        ) from None
    workspace = Workspace.default()
    address = {"0.0.0.0": "localhost", "::": "localhost"}.get(host, f"[{host}]" if ":" in host else host)
    print(f"SILVER Lab keeps its data in {workspace.root}")
    print("Open this link to sign in, and keep it from participants:")
    print(f"\n    http://{address}:{port}/signin?secret={workspace.secret()}\n", flush=True)
    if warning := network_warning(workspace.root):
        print(f"Warning: {warning}", file=sys.stderr, flush=True)
    app = _load_app(host, port)
    warming = threading.Timer(SECONDS_BEFORE_WARMING, _warm_up)
    warming.daemon = True
    warming.start()
    threading.Thread(target=keep_scrubbing, daemon=True).start()
    _run(app, host, port)
