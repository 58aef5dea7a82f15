"""The virtual robot waits for a slow browser, so no test depends on how busy the machine is."""

import os
import shutil
import time
from contextlib import ExitStack, contextmanager

import pytest
from playwright.sync_api import expect

from noctule.cockpit.actions import Actions
from noctule.cockpit.backend import Backend
from noctule.cockpit.scheduler import Scheduler
from noctule.cockpit.virtual import VirtualHome
from noctule.link.port import Disconnected
from tests.conftest import present
from tests.support.cockpits import PATIENCE_S, chromium, serving, until
from tests.support.homes import FLAT_TEXT

SPEED, IDLE_SPEED = 20, 0.3
AHEAD_S = 0.2  # of the last stamp that each page has answered
OPTIONS = {}
# Painting is most of these tests' cost, so it is rare while the robot's readings keep coming.
FEWER_FRAMES = "frameMs = 120; requestAnimationFrame = (draw) => setTimeout(draw, frameMs)"


class Cockpit:
    """It notes when the wheels last turned, in the board's own time."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.turned_at_s, self.speeds_mm_s = folder, -1.0, (0, 0)
        self.is_patient, self.is_paused, self.is_plugged = True, False, True
        self._stamps_s, self._hurry_until_s = {}, 0
        run, greet, heartbeat, leave = VirtualHome.run, Actions.__init__, Scheduler.heartbeat, Scheduler.leave

        def run_and_watch(home, duration_us):
            while self.is_paused or self._is_ahead(home):
                time.sleep(0.002)
            if not self.is_plugged:
                raise Disconnected("The cable is out.")
            is_idle = self.backend.connection.is_connected and not self.backend.connection.scheduler.running
            home.speed = IDLE_SPEED if is_idle and home.time_us / 1e6 > self._hurry_until_s else SPEED
            run(home, duration_us)
            hardware = home.robot.hardware
            self.speeds_mm_s = hardware.rig.wheel_speeds_mm_s(hardware.levels.__getitem__)
            self.turned_at_s = home.time_us / 1e6 if any(self.speeds_mm_s) else self.turned_at_s

        def note_page(actions, backend, **options):
            greet(actions, backend, **options)
            self._stamps_s = self._stamps_s | {actions.page: backend.connection.time_s()}

        def note_heartbeat(scheduler, page, stamp_s, steer_deg):
            heartbeat(scheduler, page, stamp_s, steer_deg)
            self._stamps_s = self._stamps_s | {page: stamp_s}

        def note_leave(scheduler, page, reason):
            leave(scheduler, page, reason)
            self._stamps_s = {other: stamp_s for other, stamp_s in self._stamps_s.items() if other != page}

        monkeypatch.setattr(VirtualHome, "run", run_and_watch)
        monkeypatch.setattr(Actions, "__init__", note_page)
        monkeypatch.setattr(Scheduler, "heartbeat", note_heartbeat)
        monkeypatch.setattr(Scheduler, "leave", note_leave)
        (folder / "flat.toml").write_text(FLAT_TEXT)
        self.backend = Backend(folder, virtual=True, world=folder / "flat.toml")

    def _is_ahead(self, home):
        is_ahead = any(home.time_us / 1e6 > stamp_s + AHEAD_S for stamp_s in self._stamps_s.values())
        return is_ahead and self.is_patient and self.backend.connection.is_connected

    @property
    def home(self):
        return self.backend.connection.virtual

    @property
    def time_s(self):
        return self.home.time_us / 1e6

    def state(self, section):
        return self.backend.state.sections.get(section)

    def write(self, name, data, age_s=0):
        (path := self.folder / name).write_bytes(data.encode() if isinstance(data, str) else data)
        os.utime(path, (time.time() - age_s,) * 2)

    def run_for(self, seconds):
        self._hurry_until_s = end_s = self.time_s + seconds
        until(lambda: self.time_s >= end_s)

    def await_motion(self, is_wanted=lambda left, right: left or right):
        until(lambda: is_wanted(*self.speeds_mm_s))

    @contextmanager
    def stops_in_time(self):
        """What is done within takes none of the board's time. The board then waits for no page."""
        self.await_motion()
        self.is_paused = True
        try:
            until(lambda: min(self._stamps_s.values()) > self.time_s - 0.06)  # the worst case: a lease just renewed
            yield
            self.is_patient, asked_at_s = False, self.time_s
        finally:
            self.is_paused = False
        self.run_for(1.5)
        assert self.turned_at_s - asked_at_s <= 0.6
        self.is_patient = True

    def stays_still(self):
        turned_at_s = self.turned_at_s
        self.run_for(2)  # longer than it takes to arm and zero the gyro
        return self.turned_at_s == turned_at_s


@pytest.fixture
def cockpit(tmp_path, monkeypatch):
    (folder := tmp_path / "work").mkdir()
    cockpit = Cockpit(folder, monkeypatch)
    with serving(cockpit.backend, **OPTIONS) as server:
        cockpit.server, cockpit.address = server, server.address
        until(lambda: cockpit.backend.state.sections.get("link", {}).get("state") == "connected")
        yield cockpit
        cockpit.is_patient = cockpit.is_paused = False


@pytest.fixture(scope="module")  # Playwright's event loop must be gone before another module wants its own
def browser():
    expect.set_options(timeout=1000 * PATIENCE_S)
    with chromium(present(shutil.which("chromium"), "Chromium on PATH")) as browser:
        yield browser


@pytest.fixture
def open_page(browser, cockpit):
    """An error in a page, or a breach of its content policy, fails the test."""
    errors = []

    def open_page(screen="drive", *, phone=False, address=None):
        size = {"width": 360, "height": 700} if phone else {"width": 1000, "height": 640}
        context = stack.enter_context(browser.new_context(viewport=size, has_touch=phone, is_mobile=phone))
        context.set_default_timeout(1000 * PATIENCE_S)
        context.add_init_script(FEWER_FRAMES)
        page = context.new_page()
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda message: "Content Security" in message.text and errors.append(message.text))
        page.goto(f"{address or cockpit.address}#{screen}")
        expect(page.locator("main > *").first).to_be_visible()
        return page

    with ExitStack() as stack:
        yield open_page
    assert not errors
