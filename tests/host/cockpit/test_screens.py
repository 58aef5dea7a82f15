"""Each thing that a person can do, in Chromium, against the virtual robot."""

import math
import multiprocessing
import re
import shutil

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from noctule import PRETRAINED_MODEL
from noctule.cockpit import jobs
from noctule.robot.describing.file import load_robot_file
from noctule_sim.rooms.world_file import read_world
from tests.support.cockpits import ask, evolve_briefly, painted, press, spot, until
from tests.support.homes import FLAT, FLAT_TEXT

MARKUP = "<img src=x onerror=alert(1)>"


def rebuild(cockpit, page, button):
    before = cockpit.home
    press(page, button)
    until(lambda: cockpit.home is not before and cockpit.backend.connection.is_connected)


def drag(page, start, end):
    page.mouse.move(*spot(page, *start))
    page.mouse.down()
    page.mouse.move(*spot(page, *end), steps=2)
    page.mouse.up()


def hold(page, cockpit, seconds, *keys):
    for key in keys:
        page.keyboard.down(key)
    cockpit.await_motion()
    cockpit.run_for(seconds)
    for key in keys:
        page.keyboard.up(key)


def test_watching_and_driving(cockpit, open_page):
    page = open_page()
    expect(page.locator("[data-sonar=front] .value")).to_have_text(re.compile(r"1\.3\d m"))  # the wall is at 2.35
    expect(page.locator("[data-sonar=left_90] .name")).to_have_text("left")
    expect(page.locator(".votes")).to_have_count(0)
    page.get_by_text("Details").click()
    expect(page.locator(".votes .chosen")).to_have_count(1)
    assert len(set(page.locator(".votes li").evaluate_all("bars => bars.map(bar => bar.title)"))) > 2
    expect(page.locator(".plot canvas")).to_be_visible()
    page.get_by_text("Details").click()
    expect(page.locator(".floor .wall")).to_have_count(len(FLAT.wall))
    page.keyboard.down("w")
    expect(page.locator(".guard.on")).to_contain_text(re.compile("front hears something|recent echo"))
    page.keyboard.up("w")
    assert math.dist(cockpit.home.pose()[:2], FLAT.start) > 0.3  # on a busy machine, it may be at a second wall by now
    page.keyboard.press("m")
    expect(page.locator("#status")).to_have_text("The model is driving")
    page.keyboard.down("ArrowRight")
    expect(page.locator("#status")).to_have_text("You are driving")
    cockpit.await_motion(lambda left, right: left > 0 > right)
    page.keyboard.up("ArrowRight")
    expect(page.locator("#status")).to_have_text("Ready")
    cockpit.run_for(1)
    assert cockpit.stays_still()  # the model does not take the robot back
    drawn = page.locator(".floor .robot:not(.belief)").get_attribute("transform")
    assert math.dist(map(float, re.findall(r"[\d.]+", drawn)[:2]), cockpit.home.pose()[:2]) < 0.01


def test_teaching(cockpit, open_page, monkeypatch):
    page = open_page("teach")
    press(page, "Record a drive")
    expect(page.locator(".indicator.recording")).to_be_visible()
    hold(page, cockpit, 5, "ArrowLeft")
    hold(page, cockpit, 2, "ArrowUp")
    cockpit.run_for(1)  # the counts are sent every few rows
    page.reload()
    expect(page.locator("#advice")).to_have_text(re.compile("more examples of left, .*right, and hard right"))

    others = set(multiprocessing.active_children())  # an earlier test's pool may still be alive
    press(page, "In the simulator instead")
    until(lambda: set(multiprocessing.active_children()) - others)
    page.keyboard.down("ArrowRight")
    with cockpit.stops_in_time():
        press(page, "STOP")
    page.keyboard.up("ArrowRight")
    press(page, "Cancel")
    until(lambda: set(multiprocessing.active_children()) <= others)

    monkeypatch.setattr(jobs, "evolve", evolve_briefly)
    page.get_by_label("The new model's name").fill("mine")
    cockpit.run_for(1)
    cockpit.is_paused = True
    painted(page)
    live = page.locator(".examples b").all_inner_texts()
    press(page, "Finish, and evolve from this drive")
    names = ["mine.gcn", "default On the board", "Hand-written rule", "Straight on, guard only"]
    expect(page.locator(".scores tbody th")).to_have_text(names)
    expect(page.locator(".scores td:not(:empty)")).to_have_count(12)
    cockpit.is_paused = False
    assert not cockpit.state("recording")
    expect(page.locator(".examples b")).to_have_text(live)
    press(page, "In the simulator instead")
    press(page, "Cancel")
    expect(page.get_by_role("button", name="Evolve from this drive")).to_be_visible()
    expect(page.locator(".scores tbody th")).to_have_text(names)
    press(page, "Flash mine.gcn")
    press(page, "Try it")
    cockpit.await_motion()
    assert [path.name for path in cockpit.folder.glob("*.gcn")] == ["mine.gcn"]
    assert (cockpit.folder / "mine.gcn").read_bytes() in cockpit.home.robot.hardware.files.contents.values()


def test_going_places(cockpit, open_page):
    page = open_page("")
    expect(page.locator(".go .room")).to_have_count(2)
    page.mouse.click(*spot(page, 2.4, 1))
    press(page, "Go there")
    expect(page.locator("#outcome")).to_contain_text("inside or against a wall")
    page.mouse.click(*spot(page, 1.6, 1.8))
    press(page, "Name it")
    page.get_by_role("textbox", name="Name").press_sequentially(MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator(".pin text").filter(has_text=MARKUP)).to_have_count(1)
    for name, at in ((MARKUP, (1.6, 1.8)), ("home", FLAT.start)):
        page.mouse.click(*spot(page, at[0] - 0.2, at[1] - 0.3))
        press(page, f"Go to {name}")
        cockpit.await_motion()
        page.keyboard.press("Escape")
        press(page, "Go on")
        expect(page.locator(".route")).to_have_attribute("points", re.compile(r"\d"))
        expect(page.locator("#outcome")).to_contain_text(f"Arrived at {name}.")
        assert math.dist(cockpit.home.pose()[:2], at) < 0.5

    press(page, "Explore…")
    page.get_by_label("Minutes").fill("0.25")
    press(page, "Set off")
    press(page, "Forget, and explore")
    expect(page.locator(".cells .seen")).to_have_attribute("d", re.compile("M"))
    expect(page.locator("#outcome")).to_contain_text("home again")
    assert read_world(cockpit.folder / "home-1.toml").boxes().size
    press(page, "Send a plan…")
    page.get_by_label("World file").select_option("flat.toml")
    press(page, "Send to the robot")
    expect(page.get_by_role("button", name="Kitchen", exact=True)).to_be_visible()


def test_drawing_a_home(cockpit, open_page, tmp_path):
    page = open_page("draw")
    press(page, "New")
    press(page, "Wall")
    drag(page, (3, 0.5), (3, 2.5))
    press(page, "Box")
    drag(page, (4, 1), (5, 1.5))
    drag(page, (4.4, 1.2), (4.4, 3.2))
    drag(page, (0.5, 0.5), (3, 1))
    expect(page.locator("#trouble")).to_contain_text("start is inside or against a wall")
    page.keyboard.press("Control+z")
    page.get_by_role("button", name="Place").press("Enter")
    page.keyboard.press("Shift+ArrowLeft")
    page.get_by_label("Name").fill("desk")
    page.keyboard.press("Enter")
    page.reload()
    before = (cockpit.folder / "flat.toml").read_text()
    for name, answer in (("flat", "Cancel"), ("mine", None)):
        press(page, "Save…")
        page.get_by_role("textbox", name="File").fill(name)
        press(page, "Save")
        if answer:
            expect(page.get_by_text("Replace flat.toml?")).to_be_visible()
            press(page, answer)
    expect(page.get_by_text("Saved mine.toml.")).to_be_visible()
    world = read_world(cockpit.folder / "mine.toml")
    assert (cockpit.folder / "flat.toml").read_text() == before
    assert (world.start, world.places, world.wall[0].points) == ((0.5, 0.5), {"desk": (2.5, 2)}, [(3, 0.5), (3, 2.5)])
    assert (world.box[0].centre, world.box[0].size) == ((4.5, 3.25), (1, 0.5))
    press(page, "Try it on the virtual robot")
    expect(page.locator(".drive .scene")).to_contain_text("desk")
    assert cockpit.home.world == world

    plan = Image.new("L", (200, 150), "white")
    ImageDraw.Draw(plan).rectangle((10, 10, 189, 139), outline="black", width=5)
    plan.save(tmp_path / "plan.png")
    page.keyboard.press("4")
    press(page, "Import a plan…")
    page.get_by_label("Picture", exact=True).set_input_files(tmp_path / "plan.png")
    page.get_by_label("width").last.fill("8")
    press(page, "Import")
    expect(page.get_by_role("dialog")).to_contain_text("Are there any stairs")
    press(page, "There are none to mark")
    expect(page.get_by_label("Width, m", exact=True)).to_have_value("8")
    expect(page.locator(".underlay")).to_have_attribute("width", "8")
    press(page, "Undo")
    expect(page.get_by_role("heading", name="mine.toml")).to_be_visible()

    press(page, "Trace a picture…")
    page.get_by_label("Picture", exact=True).set_input_files(tmp_path / "plan.png")
    page.get_by_role("button", name="Trace", exact=True).click()
    expect(page.locator(".underlay")).to_have_attribute("width", "12")
    for x_m in (1, 10):
        page.mouse.click(*spot(page, x_m, 4))
    page.get_by_label("true distance").fill("6")
    press(page, "Set the scale")
    drag(page, (0.5, 0.5), (4, 5))
    press(page, "Door")
    page.mouse.click(*spot(page, 4.03, 2))
    press(page, "Room")
    drag(page, (4.06, 0.44), (7, 3))
    press(page, "Wall")
    drag(page, (0.55, 4), (2, 4.12))
    press(page, "Zone")
    drag(page, (6, 2), (7, 3))
    page.get_by_label("A drop").check()
    press(page, "Save…")
    press(page, "Save")
    world = until(lambda: (path := cockpit.folder / "home-1.toml").exists() and read_world(path))
    assert world.size == pytest.approx((8, 6), abs=0.05) and list(world.checked_room().places) == ["room1", "room2"]
    assert [wall.points for wall in world.wall if all(x_m == 4 for x_m, _ in wall.points)] == [
        [(4, 0.5), (4, 1.6)],
        [(4, 2.4), (4, 5)],
    ]
    assert world.wall[-1].points == [(0.5, 4), (2, 4)] and len(world.wall) == 9
    assert [(zone.centre, zone.drop) for zone in world.keep_out] == [((6.5, 2.5), True)]


def test_setting_up(cockpit, open_page):
    page, path = open_page("setup"), cockpit.folder / "robot.toml"
    page.get_by_label("Board or kit").select_option("xrp")
    expect(page.locator("#kit")).to_contain_text("encoders (quadrature), gyro (lsm6dso)")
    page.get_by_label("Board or kit").select_option("pico")
    expect(page.locator("#kit")).to_be_hidden()
    page.get_by_label("Sonars", exact=True).fill("3")
    page.get_by_label("Gyro").select_option("lsm6dso")
    page.get_by_label("Bumpers").check()
    rebuild(cockpit, page, "Write robot.toml")
    parts = cockpit.backend.robot().parts
    assert (parts.gyro, parts.bumpers, parts.encoders) == ("lsm6dso", True, None)
    expect(page.locator(".wiring")).to_contain_text("sonar left 45° Trig")
    page.locator(".picture img").scroll_into_view_if_needed()
    until(lambda: page.locator(".picture img").evaluate("picture => picture.naturalWidth"))
    page.get_by_label("farthest edge").fill("95")
    rebuild(cockpit, page, "Save the sizes")
    press(page, "Change an answer")
    page.get_by_label("Gyro").select_option("")
    press(page, "Write robot.toml")
    rebuild(cockpit, page, "Change it")
    robot = cockpit.backend.robot()
    assert (robot.parts.gyro, robot.parts.bumpers, robot.body.radius_mm) == (None, True, 95)
    assert cockpit.state("robot")["measured"]  # the virtual robot drives at once
    press(page, "Measure…")
    press(page, "Start")
    expect(page.get_by_text("needs no measuring")).to_be_visible()

    rebuild(cockpit, page, "Put the virtual robot there")
    assert not cockpit.state("robot")["measured"]
    press(page, "Test the board")
    expect(page.get_by_text("Wiring, passed")).to_be_visible()
    press(page, "Measure…")
    press(page, "Start")
    with cockpit.stops_in_time():
        press(page, "STOP")
    assert not load_robot_file(path).wiring.is_measured
    press(page, "Measure…")
    press(page, "Start")
    page.keyboard.press("6")  # this screen does not draw each reading
    until(lambda: cockpit.state("results").get("measurement"))
    page.keyboard.press("5")
    expect(page.get_by_text("Left wheel: as wired")).to_be_visible()
    expect(page.get_by_label("Measure the wheels").locator(".done")).to_be_visible()
    rebuild(cockpit, page, "Back to the example home")
    expect(page.get_by_text("the left wheel starts at")).to_be_visible()
    assert cockpit.home.world.place and load_robot_file(path).wiring.is_measured


def test_files_are_listed_replayed_renamed_and_deleted(cockpit, open_page):
    page, name = open_page("files"), f"{MARKUP} #1.csv"
    expect(page.get_by_text("No logs yet")).to_be_visible()
    ends = {10: "1,1,30,0,-90,left_30 hears something too near", 20: "0,1,30,,30,a bumper is pressed"}
    rows = [f"{30 * row},{2000 - 10 * row},ok,{ends.get(row, '1,0,0,30,30,')}" for row in range(101)]
    header = "time_ms,front@0_mm,front_status,moving,overridden,decision,steer_deg,turned_deg,guard"
    cockpit.write(name, "\n".join([header, *rows, ""]))
    shutil.copy(PRETRAINED_MODEL, cockpit.folder / "copy.gcn")
    expect(page.locator(".listing b")).to_have_text([name, "copy.gcn", "default", "flat.toml"])
    expect(page.get_by_text("Lasts 0:03")).to_be_visible()
    press(page, "Replay")
    for row, words in (
        (10, "You chose straight on. The guard steered 90° right: left 30° hears something too near."),
        (20, "The model chose 30° left. The guard held it back: a bumper is pressed."),
        (70, "You chose 30° left. It steered 30° left."),
    ):
        page.get_by_role("slider").fill(str(row))
        expect(page.locator(".replay .guard")).to_have_text(words)
    expect(page.locator(".replay .value")).to_have_text("1.30 m")
    press(page, "Play")
    expect(page.locator(".replay .value")).to_have_text("1.00 m")
    with page.expect_download() as download:
        page.get_by_label("Download copy.gcn").click()
    assert download.value.path().read_bytes() == PRETRAINED_MODEL.read_bytes()
    press(page, "Rename copy.gcn")
    page.get_by_label("new name").fill("mine")
    press(page, "Rename")
    press(page, f"Delete {name}")
    press(page, "Delete")
    until(lambda: sorted(path.name for path in cockpit.folder.iterdir()) == ["flat.toml", "mine.gcn"])


def test_a_program_is_edited_run_and_flashed_with_its_output_beside_it(cockpit, open_page):
    page = open_page("files")
    press(page, "New program")
    text, output = page.get_by_role("textbox", name="Program"), expect(page.get_by_role("log"))
    text.fill("async def main(robot):")
    text.press("Enter")
    text.press_sequentially("print( 1 / 0)")  # Space types here, and stops nothing
    press(page, "Run")
    expect(page.locator("#outcome")).to_contain_text("program-1.py, line 2: ZeroDivisionError")
    source = f"async def main(robot):\n    print({MARKUP!r}, 'call `flash`')\n    await robot.turn(45)\n"
    text.fill(source)
    page.reload()
    press(page, "Run")
    expect(page.locator("#outcome")).to_have_text("program-1.py has ended.")
    output.to_have_text(f"{MARKUP} call `flash`")
    assert cockpit.home.pose()[2] == pytest.approx(45, abs=8)
    cockpit.write("program-1.py", source := source.replace("call", "then"))
    expect(text).to_have_value(source)
    page.locator(".program").get_by_role("button", name="Flash").click()
    expect(page.get_by_text("button starts program-1.py")).to_be_visible()
    board = cockpit.home.robot.loop
    ask(cockpit.address, "restart")
    until(lambda: cockpit.home.robot.loop is not board and cockpit.backend.connection.is_connected)
    cockpit.run_for(2)
    press(page, "Hold its button")
    until(lambda: cockpit.home.pose()[2] > 75 and not cockpit.state("activity"))
    press(page, "Take it off the board")
    expect(page.get_by_text("button starts")).to_be_hidden()


def test_a_small_robot_is_sent_a_place_where_the_default_one_would_not_fit(cockpit):
    (cockpit.folder / "robot.toml").write_text("[body]\nradius_mm = 60\nsonar_mount_mm = 50\n")
    (cockpit.folder / "tight.toml").write_text(FLAT_TEXT.replace("[3.6, 0.9]", "[3.6, 0.08]"))
    state, cockpit.is_patient = cockpit.backend.state, False
    until(lambda: not state.sections["activity"])
    ask(cockpit.address, "send_world", name="tight.toml")
    assert "The board has the plan" in until(lambda: state.sections.get("notice"))["text"]
