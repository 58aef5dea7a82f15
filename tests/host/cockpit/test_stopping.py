"""Whatever a page started stops within 600 ms of the board's time, and nothing starts again by itself."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from noctule.cockpit.virtual import example_robot
from tests.support.cockpits import HIDE, Network, middle, press, slow_timers, tap_twice, until

AT_REST = re.compile("Ready|Paused")
GAMEPAD = """() => {
    window.pad = { connected: true, axes: [0, 0], buttons: Array.from({ length: 16 }, () => ({ pressed: false })) };
    window.reads = 0;
    navigator.getGamepads = () => (reads++, [null, pad]);
    dispatchEvent(new Event("gamepadconnected"));
}"""
SWING = """steps => new Promise((done) => {
    navigator.getGamepads = () => {
        reads++;
        const [right, down, button] = steps.shift() ?? (done(), [0, 0]);
        Object.assign(pad, { axes: [right, down] }).buttons[1].pressed = Boolean(button);
        return [pad];
    };
})"""
PUT_AT = """(button, { x, y, width, height }) => {
    button.style = `position: fixed; z-index: 1; left: ${x}px; top: ${y}px; width: ${width}px; height: ${height}px`;
}"""


def start(page, what):
    if what == "key":
        page.keyboard.up("ArrowLeft")
        page.keyboard.down("ArrowLeft")
    else:
        page.get_by_role("link", name="Go" if what == "trip" else "Drive").click()
        page.get_by_role("button", name="Kitchen" if what == "trip" else "Model drives", exact=True).click()


def status(page):
    return expect(page.locator("#status"))


def test_it_stops_when_a_key_is_let_go_or_the_window_loses_the_keyboard(cockpit, open_page):
    page = open_page()
    for let_go in (lambda: page.keyboard.up("ArrowLeft"), lambda: page.evaluate("dispatchEvent(new Event('blur'))")):
        start(page, "key")
        with cockpit.stops_in_time():
            let_go()
        assert cockpit.stays_still()


def test_a_key_that_is_held_through_a_stop_starts_nothing(cockpit, open_page):
    page = open_page()
    for stop in (lambda: page.get_by_role("button", name="STOP").click(), lambda: page.keyboard.press("Escape")):
        start(page, "key")
        with cockpit.stops_in_time():
            stop()
        page.keyboard.down("ArrowLeft")  # it is down already, so this is the keyboard's repeat
        assert cockpit.stays_still()


def test_space_does_not_press_the_button_that_started_the_drive(cockpit, open_page):
    page = open_page()
    start(page, "trip")
    status(page).to_have_text("On its way")
    with cockpit.stops_in_time():
        page.keyboard.press("Space")
    assert cockpit.stays_still()


def test_no_key_after_a_stop_presses_the_button_that_started_the_drive(cockpit, open_page):
    page = open_page()
    for what in ("model", "trip"):
        start(page, what)
        with cockpit.stops_in_time():
            page.keyboard.press("Escape")
        status(page).to_have_text(AT_REST)
        for key in ("Enter", "Space"):
            page.keyboard.press(key)
            assert cockpit.stays_still()
    page.get_by_role("button", name="Kitchen", exact=True).press("Space")
    assert cockpit.stays_still()
    press(page, "Explore…")
    press(page, "Set off")
    page.get_by_role("button", name="Forget, and explore").press("Space")
    assert cockpit.stays_still()
    page.keyboard.press("Enter")
    cockpit.await_motion()


def test_a_double_press_counts_once_and_a_near_miss_starts_nothing(cockpit, open_page):
    page = open_page(phone=True)
    model, finish = (page.get_by_role("button", name=name) for name in ("Model drives", "Finish"))
    tap_twice(page, page.get_by_role("button", name="Record"), finish.is_visible)
    assert cockpit.stays_still() and finish.is_visible()
    with slow_timers(page):
        page.keyboard.press("r")
        expect(finish).to_be_hidden()
        page.keyboard.press("r")
    assert cockpit.stays_still() and [path.name for path in cockpit.folder.glob("*.csv")] == ["drive-1.csv"]

    model.tap()
    expect(model).to_be_disabled()  # it never turns into a stop, which could turn back under the finger
    cockpit.await_motion()
    tap_twice(page, page.locator(".stop"), model.is_enabled)
    cockpit.run_for(1)
    assert cockpit.stays_still()

    page.get_by_role("link", name="Go").tap()
    press(page, "It was moved…")
    cancel, kitchen = (page.get_by_role("button", name=name, exact=True) for name in ("Cancel", "Kitchen"))
    kitchen.evaluate(PUT_AT, cancel.bounding_box() | {"x": 20, "y": 480})  # beside the dialog
    page.touchscreen.tap(*middle(kitchen))
    assert cockpit.stays_still()
    kitchen.evaluate(PUT_AT, cancel.bounding_box())
    tap_twice(page, cancel, cancel.is_hidden)
    assert cockpit.stays_still()
    box = page.locator(".stop").bounding_box()
    kitchen.evaluate(PUT_AT, box | {"y": box["y"] - 50})
    page.touchscreen.tap(box["x"] + 30, box["y"] - 6)
    assert cockpit.stays_still()


@pytest.mark.parametrize("mishap", ["hidden", "frozen", "network"])
def test_each_kind_of_drive_stops_for_good_when_its_page_is_away(cockpit, open_page, mishap):
    with closing(Network(cockpit.address)) as network:
        page = open_page(address=network.address)
        debugger = page.context.new_cdp_session(page)
        debugger.send("Debugger.enable")
        leave, come_back = {
            "hidden": (lambda: page.evaluate(HIDE, True), lambda: page.evaluate(HIDE, False)),
            "frozen": (lambda: debugger.send("Debugger.pause"), lambda: debugger.send("Debugger.resume")),
            "network": (network.is_up.clear, network.is_up.set),
        }[mishap]
        for what in ("key", "trip", "model"):
            start(page, what)
            with cockpit.stops_in_time():
                leave()
            come_back()
            assert cockpit.stays_still()
            status(page).to_have_text(AT_REST)


def test_a_press_that_the_network_held_up_starts_nothing(cockpit, open_page):
    with closing(Network(cockpit.address)) as network:
        page = open_page(address=network.address)
        status(page).to_have_text(AT_REST)
        network.is_up.clear()
        page.keyboard.down("ArrowLeft")
        cockpit.is_patient = False
        cockpit.run_for(1)
        cockpit.is_patient = True
        network.is_up.set()
        assert cockpit.stays_still()


def test_one_page_steers_any_stops_and_closing_or_reloading_ends_the_drive(cockpit, open_page):
    first, second = open_page(), open_page("files")
    start(first, "model")
    status(second).to_have_text("Another page is steering")
    with cockpit.stops_in_time():
        second.get_by_role("button", name="STOP").click()
    assert cockpit.stays_still()  # meanwhile the pages catch up; one that lags may start nothing
    start(first, "key")
    cockpit.await_motion()
    start(second, "model")
    expect(second.locator(".notices")).to_contain_text("Another page is steering")
    status(first).to_have_text("You are driving")
    first.keyboard.up("ArrowLeft")
    status(second).to_have_text("Ready")
    assert cockpit.backend.connection.session.mode  # it is still armed for the first page
    start(first, "key")
    with cockpit.stops_in_time():
        first.close()
    assert cockpit.stays_still()
    start(second, "model")
    with cockpit.stops_in_time():
        second.reload()
    status(second).to_have_text(AT_REST)
    assert cockpit.stays_still()


def test_a_replugged_robot_is_shown_and_stays_disarmed(cockpit, open_page):
    page = open_page()
    start(page, "key")
    cockpit.await_motion()
    cockpit.is_plugged = False
    expect(page.get_by_text("No robot is connected")).to_be_visible()
    cockpit.is_plugged = True
    status(page).to_have_text(AT_REST)
    assert cockpit.stays_still()
    start(page, "key")
    cockpit.await_motion()


def test_a_gamepad_drives_and_must_be_centred_after_a_stop(cockpit, open_page):
    page = open_page()
    page.evaluate(GAMEPAD)
    until(lambda: page.evaluate("reads"))
    page.evaluate("pad.axes = [0.7, -0.7]")
    cockpit.await_motion(lambda left, right: left > right > 0)
    with cockpit.stops_in_time():
        reads = page.evaluate("pad.buttons[1].pressed = true, reads")
        until(lambda: page.evaluate("reads") > reads)
    page.evaluate("pad.buttons[1].pressed = false")
    assert cockpit.stays_still()
    reads = page.evaluate("pad.axes = [0, 0], reads")
    until(lambda: page.evaluate("reads") > reads)
    page.evaluate("pad.axes = [-1, 0]")
    with cockpit.stops_in_time():
        reads = page.evaluate("pad.connected = false, reads")
        until(lambda: page.evaluate("reads") > reads)


def test_a_gamepads_stick_that_springs_back_past_its_centre_starts_nothing(cockpit, open_page):
    page = open_page()
    page.evaluate(GAMEPAD)
    page.evaluate("performance.now = () => 10 * reads")
    for swing in ([[0, 1], [0, 0], [0, -0.5]], [[-1, 0, "B"], [-1, 0], [0, 0], [0.5, 0]]):
        page.evaluate(SWING, [*[[0, 0]] * 20, *swing, [0, 0]])
        status(page).to_have_text(AT_REST)
        assert cockpit.stays_still() and not cockpit.backend.connection.scheduler.running


def test_a_thumb_drives_until_it_is_lifted(cockpit, open_page):
    page = open_page(phone=True)
    box, touch = page.locator(".stick").bounding_box(), page.context.new_cdp_session(page)
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": "touchMove", "touchPoints": [{"x": x - 30, "y": y - 30}]})
    cockpit.await_motion(lambda left, right: right > left > 0)
    with cockpit.stops_in_time():
        touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_exploring_a_program_the_button_and_measuring_stop_when_the_page_freezes(cockpit, open_page):
    (cockpit.folder / "robot.toml").write_text(example_robot())
    page = open_page("go")
    debugger = page.context.new_cdp_session(page)
    debugger.send("Debugger.enable")

    def freeze_after(*names):
        for name in names:
            page.get_by_role("button", name=name, exact=True).click()
        with cockpit.stops_in_time():
            debugger.send("Debugger.pause")
        debugger.send("Debugger.resume")
        assert cockpit.stays_still()

    freeze_after("Explore…", "Set off", "Forget, and explore")
    freeze_after("Go on")
    freeze_after("Hold its button")
    page.get_by_role("link", name="Files").click()
    freeze_after("New program", "Run")
    page.get_by_role("link", name="Set up").click()
    page.get_by_role("button", name="Put the virtual robot there").click()
    until(lambda: cockpit.home.name == "A bare room" and cockpit.backend.connection.is_connected)
    freeze_after("Measure…", "Start")


def test_a_stick_that_leaves_the_screen_while_it_is_held_lets_go(cockpit, open_page):
    page = open_page()
    for screen in ("Teach", "Go"):
        box = page.locator(".stick").bounding_box()
        page.mouse.move(box["x"] + 10, box["y"] + box["height"] / 2)
        page.mouse.down()
        cockpit.await_motion()
        page.evaluate("name => { location.hash = name }", screen.lower())
        expect(page.get_by_role("link", name=screen, exact=True)).to_have_attribute("aria-current", "page")
        page.mouse.up()
        cockpit.run_for(1)
        assert cockpit.stays_still()


def test_it_stops_when_the_browser_opens_something_that_would_hide_a_keys_release(cockpit, open_page):
    page = open_page("teach")
    for opens in (
        "document.body.dispatchEvent(new Event('contextmenu', { bubbles: true }))",
        "document.querySelector('nav a').dispatchEvent(new Event('dragstart', { bubbles: true }))",
        "document.querySelector('input[type=text]').focus()",
    ):
        start(page, "key")
        with cockpit.stops_in_time():
            page.evaluate(opens)
        assert cockpit.stays_still()
