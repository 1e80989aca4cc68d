"""A stock Firefox, driven through WebDriver BiDi. Playwright needs a build of its own."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
from websockets.sync.client import connect

from tests.support import free_port, listening, wait_for

PREFERENCES = {"network.dns.disabled": True, "network.proxy.type": 0}
"""So that it reaches nothing but the addresses that it is given."""
PRESSABLE = "main:not([aria-busy]) :is(button, label), header button"
STUDY = "[...document.querySelectorAll('body > div')].map(host => host.shadowRoot).find(Boolean)"


class Firefox:
    def __init__(self, socket):
        self.socket = socket
        self.numbers = count()
        self.call("session.new", capabilities={})
        self.tab = self.call("browsingContext.create", type="tab")["context"]
        self.call("browsingContext.setViewport", context=self.tab, viewport={"width": 1280, "height": 720})

    def call(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.numbers), "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=60))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, url):
        self.call("browsingContext.navigate", context=self.tab, url=url, wait="complete")

    def reload(self):
        self.call("browsingContext.reload", context=self.tab, wait="complete")

    def evaluate(self, expression):
        """The JSON value of an expression, in which `all(selector)` finds the study's elements."""
        script = f"(all => JSON.stringify({expression} ?? null))(query => [...{STUDY}?.querySelectorAll(query) ?? []])"
        reply = self.call("script.evaluate", expression=script, target={"context": self.tab}, awaitPromise=False)
        assert reply["type"] == "success", reply
        return json.loads(reply["result"]["value"])

    def wait_for_text(self, text):
        wait_for(lambda: text in (self.evaluate("all('main:not([aria-busy])')[0]?.innerText") or ""))

    def press(self, name, nth=0):
        """A real click on the button or option with this text, after scrolling to it."""
        found = f"all({PRESSABLE!r}).filter(element => element.innerText.trim().endsWith({name!r}))"
        wait_for(lambda: self.evaluate(f"{found}.length > {nth}"))
        self.evaluate(f"{found}[{nth}].scrollIntoView({{block: 'center'}})")
        box = self.evaluate(f"{found}[{nth}].getBoundingClientRect()")
        move = {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] / 2),
            "y": round(box["y"] + box["height"] / 2),
        }
        click = [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}]
        self.call(
            "input.performActions", context=self.tab, actions=[{"type": "pointer", "id": "mouse", "actions": click}]
        )


@contextmanager
def firefox(profile):
    path = shutil.which("firefox-esr") or shutil.which("firefox")
    if path is None:
        pytest.skip("there is no Firefox on PATH")
    profile.mkdir()
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    port = free_port()
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_for(lambda: listening(port) and (profile / "WebDriverBiDiServer.json").exists())
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None, close_timeout=1) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
