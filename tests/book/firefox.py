"""A stock Firefox, driven through WebDriver BiDi, behind a few of the methods of Playwright's page.

Playwright itself needs a Firefox of its own build, which is not the one that readers have.
"""

import json
import subprocess
import time
from contextlib import contextmanager
from types import SimpleNamespace

import websocket

NO_NETWORK = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
}
KEYS = {"Tab": "\ue004", "Enter": "\ue007", "End": "\ue010", "Home": "\ue011"}
KEYS |= {"ArrowRight": "\ue014"}
PATIENCE_S = 90


def _until(ready, what):
    deadline = time.monotonic() + PATIENCE_S
    while not ready():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.1)


@contextmanager
def firefox(program, profile):
    lines = [f'user_pref("{name}", {json.dumps(on)});' for name, on in NO_NETWORK.items()]
    (profile / "user.js").write_text("\n".join(lines))
    command = [program, "--headless", "--no-remote", "--profile", profile]
    command += ["--remote-debugging-port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        address = profile / "WebDriverBiDiServer.json"
        _until(lambda: address.exists() and address.stat().st_size, "Firefox to start")
        yield Session("ws://{ws_host}:{ws_port}/session".format(**json.loads(address.read_text())))
    finally:
        process.terminate()
        process.wait()


class Session:
    def __init__(self, url):
        self.socket = websocket.create_connection(url, timeout=PATIENCE_S, suppress_origin=True)
        self.errors = []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(self.socket.recv()))["type"] == "event":
            entry = message["params"]
            if (entry["type"], entry["level"]) == ("javascript", "error"):
                self.errors.append(entry["text"])
        assert message["type"] == "success", message
        return message["result"]


class Tab:
    def __init__(self, session):
        self.session = session
        self.context = session.send("browsingContext.create", type="tab")["context"]
        self.keyboard = SimpleNamespace(press=self._press)

    def _send(self, method, **params):
        return self.session.send(method, context=self.context, **params)

    def close(self):
        self._send("browsingContext.close")

    def set_viewport_size(self, size):
        self._send("browsingContext.setViewport", viewport=size)

    def goto(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete")

    def go_back(self):
        self._send("browsingContext.traverseHistory", delta=-1)

    def evaluate(self, expression):
        reply = self.session.send(
            "script.evaluate",
            expression=f"(async () => JSON.stringify((await ({expression})) ?? null))()",
            target={"context": self.context},
            awaitPromise=True,
        )
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        return json.loads(reply["result"]["value"])

    def wait_for_function(self, expression):
        _until(lambda: self.evaluate(f"Boolean({expression})"), expression)

    def click(self, selector):
        element = f"document.querySelector({json.dumps(selector)})"
        self.evaluate(f"{element}.scrollIntoView({{block: 'center', behavior: 'instant'}})")
        box = self.evaluate(f"{element}.getClientRects()[0]")
        middle = {"x": int(box["x"] + box["width"] / 2), "y": int(box["y"] + box["height"] / 2)}
        steps = [{"type": "pointerMove", **middle}]
        steps += [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")]
        self._send(
            "input.performActions", actions=[{"type": "pointer", "id": "m", "actions": steps}]
        )

    def _press(self, key):
        steps = [{"type": step, "value": KEYS[key]} for step in ("keyDown", "keyUp")]
        self._send("input.performActions", actions=[{"type": "key", "id": "k", "actions": steps}])
