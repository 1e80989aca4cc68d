"""Starting the web app with safe options."""

import importlib
import runpy
import socket
import threading

import uvicorn
from streamlit.web.bootstrap import load_config_options

from silver_core.errors import SilverError
from silver_core.files.workspace import PACKAGE, Workspace

MOST_UPLOAD_MEGABYTES = 200
SECONDS_BEFORE_WARMING = 2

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
    # A collection after every script run stalls the server when many participants arrive together.
    "runner.postScriptGC": False,
    "runner.magicEnabled": False,
    "theme.baseFontSize": 15,
    "theme.headingFontSizes": ["1.9rem", "1.4rem", "1.15rem"],
    "theme.light.primaryColor": "#0068A3",
    "theme.dark.primaryColor": "#2B8CC9",
}


def _warm_up() -> None:
    """Load what later pages need while the researcher is still reading the first."""
    for module in ("web.run_views", "study.analysis.findings", "figures.study", "figures.regions"):
        importlib.import_module(f"silver_core.{module}")
    from silver_core.figures.performance import learning_curve

    learning_curve([(0, 0)]).to_json()


def serve(host: str, port: int) -> None:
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
    load_config_options(OPTIONS | {"server.address": host, "server.port": port})
    # A wheel carries the app inside the package; a checkout has it beside the package.
    script = next(path for path in (PACKAGE / "_app" / "app.py", PACKAGE.parent / "app.py") if path.exists())
    app = runpy.run_path(str(script))["app"]
    warming = threading.Timer(SECONDS_BEFORE_WARMING, _warm_up)
    warming.daemon = True
    warming.start()
    # Not app.run(): its socket leaves Nagle's algorithm on, which delays every small reply by 40 ms.
    # No access log, since that would hold participants' addresses.
    uvicorn.run(app, host=host, port=port, access_log=False, log_level="warning", timeout_graceful_shutdown=2)
