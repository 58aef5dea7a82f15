"""The cockpit's figures, in Chromium: `python -m tools.bench.cockpit [PART...]`. It wants Linux or macOS."""

import json
import os
import select
import shutil
import signal
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from queue import SimpleQueue
from threading import Thread

import numpy as np
import psutil
from playwright.sync_api import Page, sync_playwright
from websockets.sync.client import connect

from noctule.emulation.rig import Rig
from noctule.emulation.serve import PtyEndpoint, serve
from noctule.emulation.virtual import VirtualRobot
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule_fw.link import frames, protocol
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.rooms.world_file import WorldFile
from noctule_sim.sonar.rover import Rover

Rows = Iterator[tuple[str, str]]
_COMMAND = ("-m", "noctule", "cockpit", "--no-browser")
_PRESSES, _STOPS, _STARTS = 300, 40, 5
_WATCH_S = 30
_HOUR_SPEED, _WARM_UP_S = 20, 300
# The page's lease counts in the board's time, so it is stretched to stay as long in real time.
_FAST_COCKPIT = f"""
from pathlib import Path
from noctule.cockpit import backend, server, scheduler
scheduler.PAGE_LEASE_S *= {_HOUR_SPEED}
fast = server.CockpitServer(backend.Backend(Path.cwd(), virtual=True, speed={_HOUR_SPEED}))
print(fast.address, flush=True)
fast.run()
"""
_PROBES = """async () => {
    const link = await import("./link.js");
    window.probe = { state: link.state, call: link.call, readings: 0, lost: 0, redraws: 0 };
    for (const type of ["keydown", "keyup"]) {
        addEventListener(type, (event) => (probe.key_s = (performance.timeOrigin + event.timeStamp) / 1000), true);
    }
    link.on("frames", (frames) => {
        probe.readings += frames.length;
        probe.lost += frames.reduce((sum, frame) => sum + frame.lost, 0);
    });
    const clear = CanvasRenderingContext2D.prototype.clearRect;
    CanvasRenderingContext2D.prototype.clearRect = function (...box) {
        probe.redraws++;
        clear.apply(this, box);
    };
}"""
_TIMED_REQUEST = """async ([name, values]) => {
    const [link, began] = [await import("./link.js"), performance.now()];
    const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
    await link.call(name, values);
    // A busy robot refuses the next request.
    while (!link.isConnected() || (await link.call("locate", { place: "home" }).catch(() => true))) await pause(20);
    const seconds = (performance.now() - began) / 1000;
    await pause(1000);
    if (link.state.notice?.is_trouble) throw new Error(link.state.notice.text);
    return seconds;
}"""

_LONG_REQUEST = """async ([name, values]) => {
    const link = await import("./link.js");
    const pause = () => new Promise((resolve) => setTimeout(resolve, 400)); // time enough for the work to begin
    await (name.includes(".") ? fetch(name) : link.call(name, values));
    do await pause();
    while (!link.isConnected() || link.state.activity || link.state.job);
    if (link.state.outcome?.look === "trouble") throw new Error(link.state.outcome.text);
}"""


class _TappedPty(PtyEndpoint):
    """A thread reads at once, and notes when each STOP and each changed command came."""

    def __init__(self) -> None:
        super().__init__()
        self.commands, self.stops, self._bytes = SimpleQueue[float](), SimpleQueue[float](), SimpleQueue[bytes]()
        Thread(target=self._tap, daemon=True).start()

    def read(self) -> bytes:
        return b"" if self._bytes.empty() else self._bytes.get()

    def _tap(self) -> None:
        reader, command = frames.FrameReader(), b""
        while select.select([self._master], [], []):
            data, now_s = super().read(), time.time()
            self._bytes.put(data)
            for body in reader.feed(data):
                kind, payload = struct.unpack_from(protocol.HEAD, body)[0], bytes(body[protocol.HEAD_BYTES :])
                if kind == protocol.STOP:
                    self.stops.put(now_s)
                elif kind == protocol.ACKNOWLEDGE and payload != command:
                    self.commands.put(now_s)
                    command = payload


@contextmanager
def _cockpit(*arguments: str) -> Iterator[tuple[str, psutil.Process]]:
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(
            [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        ) as process,
    ):
        try:
            assert process.stdout
            yield process.stdout.readline().strip(), psutil.Process(process.pid)
        finally:
            process.send_signal(signal.SIGINT)


@contextmanager
def _page(address: str) -> Iterator[Page]:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(f"{address}#drive")
        page.wait_for_selector(".fan", timeout=0)
        page.evaluate(_PROBES)
        yield page


def _delay_ms(page: Page, act: Callable[[str], None], key: str, arrivals: SimpleQueue[float]) -> float:
    time.sleep(np.random.uniform(0.04, 0.1))  # at any moment of a slot
    act(key)
    key_s = page.evaluate("probe.key_s")
    while (arrived_s := arrivals.get(timeout=10)) < key_s:
        pass
    return float(1000 * (arrived_s - key_s))


def _cpu_s(server: psutil.Process) -> float:
    """With its jobs that have ended."""
    return float(sum(server.cpu_times()[:4]))


def _spread(delays_ms: list[float]) -> str:
    median, high, most = np.percentile(delays_ms, [50, 95, 100])
    return f"median {median:.0f} ms, 95th percentile {high:.0f} ms, most {most:.0f} ms, of {len(delays_ms)}"


def keys() -> Rows:
    """From the browser's own time of the key, to the bytes at the far end of a serial port."""
    room, wire = WorldFile(size=(4, 4), start=(2, 2)).room(), _TappedPty()
    (rover := Rover(room, wander=True)).ping(0)
    rover.move(0, 0, 1)
    robot = VirtualRobot(Rig(parse_robot_toml(robot_toml(measured=True)), rover))
    Thread(target=serve, args=(robot, wire), daemon=True).start()
    with _cockpit(*_COMMAND, "--port", wire.name) as (address, _), _page(address) as page:
        press, release = page.keyboard.down, page.keyboard.up

        def stop_ms() -> float:
            _delay_ms(page, press, "ArrowLeft", wire.commands)
            delay_ms = _delay_ms(page, press, "Escape", wire.stops)
            release("Escape")
            release("ArrowLeft")
            return delay_ms

        def delays_ms(count: int) -> list[float]:
            return [_delay_ms(page, act, "ArrowLeft", wire.commands) for act in (press, release) * (count // 2)]

        yield "Cockpit: from the first key, which arms, to its command", f"{delays_ms(2)[0]:.0f} ms"
        yield "From any later key to its command on the wire", _spread(delays_ms(_PRESSES))
        yield "From Esc to STOP on the wire", _spread([stop_ms() for _ in range(_STOPS)])
        page.evaluate("probe.call('evolve', { logs: [], name: 'a.gcn' })")
        while not page.evaluate("probe.state.job?.done"):
            time.sleep(0.5)
        delays = [stop_ms() for _ in range(_STOPS)]
        assert page.evaluate("probe.state.job"), "the evolution ended too soon"
        yield "The same while a model evolves", _spread(delays)


def drawing() -> Rows:
    """Each redraw of the chart has every reading that has come."""
    with _cockpit(*_COMMAND, "--virtual") as (address, _), _page(address) as page:
        page.get_by_text("Details").click()
        page.keyboard.press("m")
        counts = "[performance.now() / 1000, probe.readings, probe.lost, probe.redraws]"
        before = page.evaluate(counts)
        time.sleep(_WATCH_S)
        seconds, readings, lost, redraws = np.subtract(page.evaluate(counts), before)
    figures = f"{readings / seconds:.1f} a second, in {redraws / seconds:.1f} redraws; {lost:.0f} lost"
    yield "Readings drawn while the model drives", figures


def start() -> Rows:
    def ready_s() -> tuple[float, float]:
        started_s = time.monotonic()
        with (
            _cockpit(*_COMMAND, "--virtual") as (address, process),
            connect(address.replace("http", "ws", 1) + "socket", proxy=None) as socket,
        ):
            while json.loads(socket.recv())["sections"].get("link", {}).get("state") != "connected":
                pass
            return time.monotonic() - started_s, sum(process.cpu_times()[:2])

    wall_s, cpu_s = min(ready_s() for _ in range(_STARTS))
    yield "From `cockpit --virtual` to a robot that can be driven", f"{wall_s:.1f} s, with {cpu_s:.1f} s of CPU time"


def actions() -> Rows:
    """From a button's request until the robot takes another. Each is made twice."""
    small = WorldFile.of(draw_room(SUITES["home"], 0)).model_dump(mode="json")
    legs = [{"centre": [2 + x / 2, 2 + y / 2], "radius": 0.02} for x in range(44) for y in range(44)]
    large = {"size": [24, 24], "start": [1, 1], "heading_deg": 0, "pole": legs}
    requests: list[tuple[str, str, dict[str, object]]] = [("flash", "", {"name": "default"})]
    for size, world in ((", a flat", small), (f", {len(legs):,} poles", large)):
        named = {"name": "timed.toml"}
        requests += [
            ("check_world", size, {"world": world}),
            ("save_world", size, named | {"world": world, "force": True}),
            ("open_world", size, {**named}),
            ("start_virtual", size, {"world": world, "force": True}),
            ("send_world", size, named | {"force": True}),
            ("mark", size, {"name": "here", "at": None, "force": True}),
        ]
    with _cockpit(*_COMMAND, "--virtual") as (address, server), _page(address) as page:
        for name, size, values in requests:
            used_s = _cpu_s(server)
            first_s, second_s = (page.evaluate(_TIMED_REQUEST, [name, values]) for _ in range(2))
            each = f"{(_cpu_s(server) - used_s) / 2:.1f} s of CPU time each"
            yield f"The page's `{name}`{size}", f"{first_s:.1f} s, then {second_s:.1f} s, with {each}"


def waits() -> Rows:
    """The buttons that show the time left, with the virtual robot in real time, and the server's CPU time for each."""
    with _cockpit(*_COMMAND, "--virtual") as (address, server), _page(address) as page:

        def timed(title: str, name: str, /, **values: object) -> tuple[str, str]:
            started_s, used_s = time.monotonic(), _cpu_s(server)
            page.evaluate(_LONG_REQUEST, [name, values])
            return (
                title,
                f"{time.monotonic() - started_s:.1f} s, with {_cpu_s(server) - used_s:.1f} s of CPU time",
            )

        page.evaluate("probe.call('record', { name: 'a.csv' })")
        for keys in [("w",), ("a",), ("w", "a"), ("w",), ("d",), ("w", "d")] * 2:
            for key in keys:
                page.keyboard.down(key)
            time.sleep(_WATCH_S / 6)
            for key in keys:
                page.keyboard.up(key)
        page.keyboard.press("Escape")
        yield timed("Evolving from a drive of a minute, and comparing", "evolve", logs=["a.csv"], name="a.gcn")
        yield timed("Comparing a model", "compare", name="a.gcn")
        page.evaluate("probe.call('explore', { seconds: 480, name: 'a.toml', force: true })")
        time.sleep(2 * _WATCH_S)
        yield timed("Pausing an exploration after a minute", "stop")
        yield timed("Writing robot.toml", "write_robot", board="pico", sonars=7, force=True)
        yield timed("Drawing its wiring", "wiring.png")
        yield timed("Checking the wiring", "check")
        yield timed("The first power-on report", "report_on_board")
        page.evaluate(_LONG_REQUEST, ["face_a_wall", {"force": True}])
        yield timed("Measuring the wheels", "measure")


def memory() -> Rows:
    """The model drives and a log is recorded, for an hour of the board's time."""
    with _cockpit("-c", _FAST_COCKPIT) as (address, server), _page(address) as page:
        tools = page.context.new_cdp_session(page)

        def megabytes_at(board_s: float) -> list[float]:
            while page.evaluate("probe.state.frames.at(-1).time_ms") < 1000 * board_s:
                if not page.evaluate("probe.state.activity"):  # it may get stuck, and give up
                    page.keyboard.press("m")
                time.sleep(1)
            tools.send("HeapProfiler.collectGarbage")
            children = psutil.Process(os.getpid()).children(recursive=True)
            renderers = [child for child in children if "--type=renderer" in " ".join(child.cmdline())]
            heap = tools.send("Runtime.getHeapUsage")["usedSize"]
            return [
                size / 1e6 for size in (server.memory_info().rss, heap, sum(r.memory_info().rss for r in renderers))
            ]

        page.get_by_text("Details").click()
        page.keyboard.press("r")
        before, started_s = megabytes_at(_WARM_UP_S), time.monotonic()
        growth = np.subtract(megabytes_at(_WARM_UP_S + 3600), before)
    figures = "server {:+.1f} MB, page's heap {:+.1f} MB, page's process {:+.1f} MB".format(*growth)
    yield f"Growth in an hour of driving, at {3600 / (time.monotonic() - started_s):.0f} times real time", figures


# The robot of `keys` runs on, so it is last.
PARTS = {part.__name__: part for part in (start, drawing, actions, waits, memory, keys)}


def figures() -> Rows:
    for part in PARTS.values():
        yield from part()


if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        for row in PARTS[name]():
            print("| {} | {} |".format(*row), flush=True)
