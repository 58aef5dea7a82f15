"""Firefox as a distribution ships it, by WebDriver BiDi. Playwright needs commands that only its own build has."""

import json
import re
import subprocess
from contextlib import contextmanager
from itertools import count

from websockets.sync.client import connect

from tests.support.cockpits import PATIENCE_S


class Firefox:
    def __init__(self, socket):
        self.errors, self._socket, self._numbers = [], socket, count(1)
        self._send("session.new", capabilities={})
        self._send("session.subscribe", events=["log.entryAdded"])
        self._tab = self._send("browsingContext.getTree")["contexts"][0]["context"]

    def open(self, address):
        self._send("browsingContext.navigate", context=self._tab, url=address, wait="complete")

    def resize(self, width, height):
        self._send("browsingContext.setViewport", context=self._tab, viewport={"width": width, "height": height})

    def evaluate(self, function):
        """What the function returns, by way of JSON."""
        script = f"JSON.stringify((\n{function}\n)() ?? null)"
        answer = self._send("script.evaluate", expression=script, target={"context": self._tab}, awaitPromise=False)
        return json.loads(answer["result"]["value"])

    def click(self, x, y):
        steps = [{"type": "pointerMove", "x": round(x), "y": round(y)}]
        self._act("pointer", steps + [{"type": step, "button": 0} for step in ("pointerDown", "pointerUp")])

    def key(self, letter, *steps):
        self._act("key", [{"type": step, "value": letter} for step in steps or ("keyDown", "keyUp")])

    def _act(self, kind, steps):
        self._send("input.performActions", context=self._tab, actions=[{"type": kind, "id": kind, "actions": steps}])

    def _send(self, method, **values):
        self._socket.send(json.dumps({"id": (number := next(self._numbers)), "method": method, "params": values}))
        while (message := json.loads(self._socket.recv(PATIENCE_S))).get("id") != number:
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]


@contextmanager
def firefox(path, profile):
    command = [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(found[0] for line in process.stderr if (found := re.search(r"ws://127.0.0.1:\d+", line)))
            with connect(f"{address}/session", proxy=None, open_timeout=PATIENCE_S) as socket:
                yield Firefox(socket)
        finally:
            process.terminate()
