"""Keeping the server's connections within the system's limit on open files."""

import sys
from collections.abc import Callable
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

WANTED_OPEN_FILES = 10_240
"""The most that macOS grants."""
WINDOWS_SOCKETS = 512


def raise_file_limit() -> int:
    """Raise the limit on open files towards `WANTED_OPEN_FILES`, and return the resulting limit."""
    if sys.platform == "win32":
        return WINDOWS_SOCKETS
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = WANTED_OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, WANTED_OPEN_FILES)
    if soft == resource.RLIM_INFINITY or soft >= allowed:
        return allowed
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return resource.getrlimit(resource.RLIMIT_NOFILE)[0]


class CloseWhenCrowded:
    """Turns off keep-alive while the server is crowded, because each idle connection holds a file descriptor."""

    def __init__(self, app: ASGIApp, is_crowded: Callable[[], bool]) -> None:
        self.app = app
        self.is_crowded = is_crowded

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def closing(message: Message) -> None:
            if message["type"] == "http.response.start" and self.is_crowded():
                MutableHeaders(scope=message)["Connection"] = "close"
            await send(message)

        await self.app(scope, receive, closing)
