"""Small screens, a phone on the network, Firefox, and a board that runs MicroPython."""

import json
import shutil
import socket
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from noctule import PRETRAINED_MODEL
from noctule.cockpit import server
from noctule.cockpit.backend import Backend
from noctule.cockpit.folder import checksum_of
from noctule.cockpit.virtual import example_robot
from noctule.emulation.pico_rig import attach
from noctule.emulation.rig import Rig
from noctule.gcn.file import model_to_bytes
from noctule.link import bundle
from noctule.logs.log import read_logs
from noctule_fw.storage.store import sealed
from tests.conftest import present
from tests.support.cockpits import PATIENCE_S, ask, middle, painted, press, serving, socket_to, spot, until
from tests.support.firefox import firefox
from tests.support.models import rule_model
from tests.support.picos import installed_pico
from tests.support.robots import StillRoom, built, served

FAULTS = (Path(__file__).parents[2] / "support/faults_of_layout.js").read_text()
SIZES = ((1366, 650), (844, 390), (667, 375), (390, 720), (320, 568))
LONG_NOTICE = (
    """async () => (await import("./ui.js")).tell("This message is long enough to need two lines on a phone.", true)"""
)
IN_VIEW = """selectors => selectors.filter((selector) => {
    const element = document.querySelector(selector), { x, y, width, height } = element.getBoundingClientRect();
    return !element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
})"""


def test_at_each_size_all_can_be_read_and_pressed_and_nothing_is_covered(cockpit, open_page):
    cockpit.write("robot.toml", example_robot())
    cockpit.write("a long name for a program.py", "async def main(robot):\n    pass\n")
    cockpit.write(
        "drive.csv", "time_ms,front@0_mm,moving,overridden,steer_deg,turned_deg\n0,900,1,1,0,90\n30,800,1,0,0,0\n"
    )
    page, faults = open_page("drive", phone=True), []
    expect(page.locator(".fan")).to_be_visible()
    cockpit.is_paused = True  # there is then nothing to paint but each new size
    page.evaluate("frameMs = 20")

    def look(*at_once):
        """Those must show with no scrolling, on all but the smallest phone."""
        for width, height in SIZES:
            page.set_viewport_size({"width": width, "height": height})
            page.evaluate("document.querySelectorAll('main, .side').forEach((one) => one.scrollTo(0, 0))")
            painted(page)
            hidden = page.evaluate(IN_VIEW, [".stop", *at_once * (width > 320)])
            page.evaluate(LONG_NOTICE)
            painted(page)
            faults.extend((page.url.partition("#")[2], width, fault) for fault in hidden + page.evaluate(FAULTS))
            press(page, "Dismiss")

    def visit(screen):
        page.get_by_role("link", name=screen, exact=True).click()
        painted(page)

    page.get_by_text("Details").click()
    look(".floor > svg", ".guard", "[data-sonar=front] .value", ".stick")
    visit("Teach")
    look(".floor > svg", ".guard", "#advice", ".stick")
    visit("Go")
    page.touchscreen.tap(*spot(page, 3.5, 1.5))
    look(".floor > svg", "#picked button.primary", "#battery")
    visit("Draw")
    press(page, "Copy the virtual home")
    look(".floor > svg", "[aria-pressed] span")
    visit("Set up")
    look()
    visit("Files")
    for name in ("Replay", "Open"):
        press(page, name)
    expect(page.locator(".replay, .program")).to_have_count(2)
    look()
    press(page, "Delete drive.csv")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.set_viewport_size({"width": 667, "height": 375})
    assert faults + page.evaluate(FAULTS) == []


def test_a_pinch_zooms_and_draws_nothing(open_page):
    page = open_page("draw", phone=True)
    press(page, "New")
    press(page, "Wall")
    (x, y), touch = middle(page.locator(".floor > svg")), page.context.new_cdp_session(page)
    metre_px = spot(page, 4, 2)[0] - spot(page, 3, 2)[0]
    for kind, reaches in (("Start", [-20]), ("Move", [-30]), ("Start", [-30, 30]), ("Move", [-60, 60]), ("End", [])):
        points = [{"x": x + reach, "y": y, "id": finger} for finger, reach in enumerate(reaches)]
        touch.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    assert spot(page, 4, 2)[0] - spot(page, 3, 2)[0] == pytest.approx(2 * metre_px, rel=0.02)
    expect(page.locator(".floor .wall")).to_have_count(0)
    expect(page.get_by_role("button", name="Undo")).to_be_disabled()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux answers on all of the loopback addresses")
def test_a_phone_on_the_network_drives_but_writes_no_program(request, monkeypatch):
    monkeypatch.setattr(server, "lan_addresses", lambda: ["127.0.0.2"])
    monkeypatch.setattr("tests.host.cockpit.conftest.OPTIONS", {"lan": True})
    cockpit = request.getfixturevalue("cockpit")
    (address,) = cockpit.server.lan_addresses
    page = request.getfixturevalue("open_page")(phone=True, address=address)
    press(page, "Model drives")
    with cockpit.stops_in_time():
        page.get_by_role("button", name="STOP").tap()
    elsewhere = socket.create_connection(("127.0.0.2", urlsplit(address).port), source_address=("127.0.0.3", 0))
    with socket_to(address, sock=elsewhere) as link:
        link.send(json.dumps([1, "save_program", {"name": "a.py", "text": "async def main(robot): pass"}]))
        assert "only on the computer" in until(lambda: json.loads(link.recv(PATIENCE_S))["answers"])[0]["error"]
    assert not (cockpit.folder / "a.py").exists()


def test_firefox_shows_each_screen_and_drives_and_stops(cockpit, tmp_path):
    path = present(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox on PATH")
    cockpit.write("robot.toml", example_robot())
    (tmp_path / "profile").mkdir()
    with firefox(path, tmp_path / "profile") as page:

        def find(selector, words=""):
            found = f"[...document.querySelectorAll({selector!r})].find((one) => one.textContent.includes({words!r}))"
            box = until(lambda: page.evaluate(f"() => {found}?.getBoundingClientRect()"))
            return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

        page.resize(1366, 650)
        page.open(cockpit.address)
        page.click(*find(".go .room"))
        find("#picked", "Go there")
        page.key("1")
        find(".drive .fan", " m")
        page.key("a", "keyDown")
        with cockpit.stops_in_time():
            page.key("a", "keyUp")
        page.click(*find("button", "Model drives"))
        with cockpit.stops_in_time():
            page.key(" ")
        assert cockpit.stays_still() and page.evaluate(FAULTS) == []
        cockpit.is_paused = True
        for key, selector, words, result in (
            ("2", "summary", "Details", ".uplot"),
            ("3", "#advice", "", ".examples"),
            ("4", "button", "Copy the virtual home", ".thing .wall"),
            ("5", "button", "Change an answer", "select[name=board]"),
            ("6", "button", "New program", "textarea"),
        ):
            page.key(key)
            find(selector, words)
            page.evaluate("() => document.querySelector('.side')?.scrollTo(0, 1e4 * (location.hash === '#go'))")
            page.click(*find(selector, words))
            find(result)
            assert page.evaluate(FAULTS) == []
    assert page.errors == []


def test_it_records_and_flashes_a_board_that_runs_micropython(pico_image, tmp_path):
    file, model = built(sonars=3), model_to_bytes(rule_model((45, 0, -45)))
    files = {"noctule/robot.0": sealed(json.dumps(file.firmware_config()).encode()), "main.py": bundle.main_file()}
    attach(pico := installed_pico(pico_image, files), Rig(file, StillRoom([700, 900, 1100])))
    (tmp_path / "mine.gcn").write_bytes(model)
    shutil.copy(PRETRAINED_MODEL, tmp_path / "other.gcn")
    with served(pico) as port, serving(backend := Backend(tmp_path, port)) as cockpit:
        robot = until(lambda: backend.state.sections.get("robot"))
        assert robot["is_current"] and robot["model"] is None
        assert "error" not in ask(cockpit.address, "record", name="a.csv")
        until(lambda: (tmp_path / "a.csv").read_text().count("\n") > 5)
        assert "error" not in ask(cockpit.address, "flash", name="mine.gcn", force=True)
        robot = until(lambda: (robot := backend.state.sections["robot"]) and robot["model"] and robot)
    assert (robot["model"], robot["cannot_drive"]) == (checksum_of(model), "")
    assert read_logs([tmp_path / "a.csv"], labelled=False).distances_mm[-1] == pytest.approx([700, 900, 1100], abs=15)
