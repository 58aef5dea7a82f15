"""A cockpit in this process, and Chromium to look at it."""

import json
import socket
import time
from contextlib import contextmanager, suppress
from functools import partial
from threading import Event, Thread
from urllib.parse import urlsplit

from websockets.sync.client import connect

from noctule.cockpit import jobs
from noctule.cockpit.server import CockpitServer

PATIENCE_S = 180  # the kernels may have to be compiled, on a busy machine
# The first are hidden pages of Chromium's own, which cost more than ours. This list replaces Playwright's, so the rest
# repeat those of it that keep the browser off the network, and its frames fresh.
_UNUSED = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIReloadButton,InitialWebUI,PreloadTopChromeWebUI,"
    "SpareRendererForSitePerProcess,AimEnabled,DialMediaRouteProvider,HttpsUpgrades,LensOverlay,MediaRouter,"
    "NetworkTimeServiceQuerying,OptimizationHints,Translate,PaintHolding,AvoidUnnecessaryBeforeUnloadCheckSync"
)
HIDE = """hidden => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""
_ON_SCREEN = """([x, y]) => {
    const point = new DOMPoint(x, -y).matrixTransform(document.querySelector(".floor > svg").getScreenCTM());
    return [point.x, point.y];
}"""


@contextmanager
def chromium(path):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", f"--disable-features={_UNUSED}"])


@contextmanager
def serving(backend, **options):
    server = CockpitServer(backend, **options)
    thread = Thread(target=server.run)
    thread.start()
    try:
        yield server
    finally:
        server.close()
        thread.join()


def evolve_briefly(*arguments):
    """`jobs.evolve` with a small search. It runs in the job's own process, so it changes nothing here."""
    from noctule.driving import trial_drive
    from noctule.learning import evolve

    evolve.LogSearch, trial_drive.ROOMS = partial(evolve.LogSearch, generations=1, population=4, elites=1), 10
    return jobs.evolve(*arguments)


def until(condition):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, "it never happened"
        time.sleep(0.01)
    return value


def socket_to(address, **options):
    return connect(address.replace("http", "ws", 1) + "socket", proxy=None, open_timeout=PATIENCE_S, **options)


def ask(address, request, **arguments):
    with socket_to(address) as link:
        link.send(json.dumps([1, request, arguments]))
        return until(lambda: json.loads(link.recv(PATIENCE_S))["answers"])[0]


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def painted(page):
    """A new size takes one frame to be noticed, and another to be drawn."""
    page.evaluate("async () => { for (const _ of [1, 2, 3]) await new Promise(requestAnimationFrame) }")


def spot(page, x_m, y_m):
    painted(page)
    return page.evaluate(_ON_SCREEN, [x_m, y_m])


def middle(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@contextmanager
def slow_timers(page):
    """The half second of a double press lasts until the block ends, however busy the machine is."""
    page.evaluate("""() => {
        const real = setTimeout, held = [];
        window.setTimeout = (act, ms) => (ms === 500 ? void held.push(act) : real(act, ms));
        window.catchUp = () => [(window.setTimeout = real), held.map((act) => act())].length;
    }""")
    yield
    page.evaluate("catchUp()")


def tap_twice(page, button, has_changed):
    """The second tap comes once the page has changed under the finger."""
    until(lambda: button.is_enabled() and not page.locator(".cover").count())
    at = middle(button)
    with slow_timers(page):
        page.touchscreen.tap(*at)
        until(has_changed)
        page.touchscreen.tap(*at)


class Network:
    """A relay on loopback. While `is_up` is clear it holds every byte back, and closes nothing."""

    def __init__(self, address):
        self.is_up = Event()
        self.is_up.set()
        self._port = urlsplit(address).port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = address.replace(f":{self._port}/", f":{self._listener.getsockname()[1]}/")
        Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.is_up.set()
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._listener.accept()[0], socket.create_connection(("127.0.0.1", self._port))
                for source, sink in (ends, ends[::-1]):
                    sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                    Thread(target=self._pass, args=(source, sink), daemon=True).start()

    def _pass(self, source, sink):
        with suppress(OSError):
            while (data := source.recv(65536)) and self.is_up.wait():
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)
