"""What a page shows is so now, whatever has changed since."""

import math
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from noctule import PRETRAINED_MODEL
from noctule.cockpit import jobs
from noctule.cockpit.folder import checksum_of
from noctule.cockpit.virtual import example_robot
from noctule.gcn.file import model_to_bytes
from noctule.robot.describing.template import robot_toml
from noctule_fw import codes
from noctule_sim.rooms.world_file import read_world
from tests.support.cockpits import HIDE, ask, press, spot, until
from tests.support.homes import FLAT, changed
from tests.support.models import rule_model

WALL_AT = """([x, y]) => {
    const walls = document.querySelector(".cells .walls"), floor = walls.closest("svg").firstElementChild;
    return walls.isPointInFill(new DOMPoint(x, y).matrixTransform(walls.getCTM().inverse().multiply(floor.getCTM())));
}"""


def ticks(page):
    return expect(page.locator(".step:has(.done) h2"))


def test_the_ticks_of_set_up_follow_the_file_the_board_and_its_cable(cockpit, open_page):
    page, path = open_page("setup"), cockpit.folder / "robot.toml"
    ticks(page).to_have_count(0)  # a board answers, but nothing has been flashed
    path.write_text(robot_toml(sonars=5))
    ticks(page).to_have_text(["Describe it"])
    expect(page.get_by_role("button", name="Check", exact=True)).to_be_disabled()
    assert "press Flash" in ask(cockpit.address, "check")["error"]
    press(page, "Flash")
    expect(page.locator(".notices")).to_contain_text("now has the ready one")
    assert not cockpit.state("robot")["cannot_drive"]
    press(page, "Check")
    page.reload()
    ticks(page).to_have_text(["Describe it", "Wire it", "Flash it", "Check the wiring"])

    path.write_text(path.read_text().replace("trigger = 0, echo = 1", "trigger = 1, echo = 0"))
    ticks(page).to_have_text(["Describe it"])
    expect(page.get_by_text("No fault was found")).to_be_hidden()
    press(page, "Flash")
    ticks(page).to_have_text(["Describe it", "Flash it"])

    rig = cockpit.home.robot.hardware.rig
    rig.quirks = replace(rig.quirks, unplugged=["front"])
    press(page, "Check")
    expect(page.locator(".findings .bad")).to_contain_text("front is silent")
    expect(page.locator(".sonar.fault")).to_have_text(re.compile(r"dead\s*front"))
    rig.quirks = replace(rig.quirks, unplugged=[])
    expect(page.get_by_text("front answers now")).to_be_visible()
    expect(page.locator(".sonar.fault, .findings .bad")).to_have_count(0)
    cockpit.is_plugged = False
    ticks(page).to_have_text(["Describe it"])
    cockpit.is_plugged = True
    ticks(page).to_have_text(["Describe it", "Flash it"])
    expect(page.get_by_text("front answers now")).to_be_hidden()


def test_a_failed_measurement_takes_the_ticks_away_and_a_fault_shows_until_it_is_cleared(cockpit, open_page):
    (cockpit.folder / "robot.toml").write_text(
        robot_toml(sonars=3, measured=True).replace("driver =", "virtual = true\ndriver =")
    )
    page, home = open_page("setup"), cockpit.home
    press(page, "Put the virtual robot there")
    until(lambda: cockpit.home is not home and cockpit.backend.connection.is_connected)
    press(page, "Check")
    ticks(page).to_have_count(5)
    rig = cockpit.home.robot.hardware.rig
    rig.quirks = replace(rig.quirks, unplugged=["left_motor", "right_motor"])
    press(page, "Measure…")
    press(page, "Start")
    expect(page.get_by_label("Measure the wheels").locator(".bad")).to_be_visible()
    ticks(page).to_have_text(["Describe it", "Flash it"])

    cockpit.home.robot.loop.server.faults.latch(codes.WATCHDOG)
    expect(page.locator("#status")).to_have_text("Fault latched")
    page.keyboard.press("1")
    press(page, "Model drives")
    expect(page.locator("#outcome")).to_contain_text("a fault is latched; press “Clear the fault” in Set up")
    page.get_by_role("link", name="Open Set up").click()
    press(page, "Clear the fault")
    expect(page.locator("#status")).to_have_text("Ready")


def test_an_exploration_pauses_with_the_robot_and_a_chosen_spot_where_they_really_are(cockpit, open_page):
    page, connection = open_page("go"), cockpit.backend.connection
    robot = page.locator(".floor .robot")

    def from_home(point):
        """In the flat, if the point is on a map whose home is the flat's start."""
        home = connection.map.where.places["home"]
        turned = (complex(*point[:2]) - complex(*home[:2])) / 1j ** (home.heading_deg / 90) + complex(*FLAT.start)
        return turned.real, turned.imag

    for name in ("Explore…", "Set off", "Forget, and explore"):
        press(page, name)
    cockpit.await_motion()
    cockpit.run_for(12)
    expect(page.locator(".progress small")).to_have_text(re.compile(r"about [5-7]:\d\d left"))
    cockpit.is_paused = True
    page.mouse.click(*spot(page, *(part + 0.5 for part in connection.map.home)))
    press(page, "Name it")
    page.get_by_role("textbox", name="Name").fill("rug")
    press(page, "Add the place")
    cockpit.is_paused = False
    expect(page.get_by_role("button", name="rug", exact=True)).to_be_visible()
    assert math.dist(from_home(connection.map.where.places["rug"]), (1.4, 1.3)) < 0.1
    expect(page.locator("#paused")).to_contain_text("The exploration is paused, because you took over.")

    for interrupt, reason in (
        (lambda: page.keyboard.press("ArrowDown"), "you took over"),
        (lambda: (page.evaluate(HIDE, True), page.evaluate(HIDE, False)), "its page was hidden"),
    ):
        press(page, "Go on")
        cockpit.await_motion()
        cockpit.run_for(5)
        with cockpit.stops_in_time():
            interrupt()
        expect(page.locator("#paused")).to_contain_text(reason)
        drawn = [float(part) for part in re.findall(r"[-\d.]+", robot.get_attribute("transform"))]
        assert math.dist(from_home(drawn), cockpit.home.pose()[:2]) < 0.4
    assert "rug" in read_world(cockpit.folder / "home-1.toml").places and cockpit.stays_still()

    press(page, "Old map")
    press(page, "Go back")
    expect(page.get_by_role("button", name="Kitchen", exact=True)).to_be_visible()
    expect(page.locator("#paused")).to_be_hidden()
    assert math.dist(connection.map.where.pose[:2], cockpit.home.pose()[:2]) < 0.4
    ask(cockpit.address, "mark", name="old", at=[1, 1], home=[7, 7])
    expect(page.locator(".notices")).to_contain_text("has another map")


def test_go_shows_the_plan_that_the_board_has_and_an_arrival_only_while_it_is_there(cockpit, open_page):
    page = open_page("go")
    press(page, "door")
    expect(page.locator("#outcome")).to_have_text("Arrived at door.")
    page.keyboard.down("ArrowUp")
    expect(page.locator("#outcome")).to_be_hidden()
    page.keyboard.up("ArrowUp")

    press(page, "home")
    expect(page.locator("#outcome")).to_have_text("Arrived at home.")
    press(page, "Carry it")
    page.mouse.click(*spot(page, 3.5, 1.5))
    cockpit.run_for(3)
    expect(page.locator("#certainty")).to_have_text("Does not know where it is")
    expect(page.locator("#outcome")).to_be_hidden()
    press(page, "Kitchen")
    expect(page.locator("#certainty")).to_have_text("Searching for where it is")
    until(lambda: min((math.dist(at, cockpit.home.pose()[:2]) for at in cockpit.state("guesses")), default=9) < 0.7)
    cockpit.is_paused = True
    expect(page.locator(".guess").first).to_be_visible()
    cockpit.is_paused = False
    press(page, "STOP")

    walls = [{"points": [[1.3, 1.2], [1.3, 3.2]]}]  # it has the same start, and only another wall
    (cockpit.folder / "other.toml").write_text(changed(wall=walls).text())
    assert [page.evaluate(WALL_AT, [x_m, 1.5]) for x_m in (1.3, 2.4)] == [False, True]
    until(lambda: len(cockpit.state("files")) == 2)
    ask(cockpit.address, "send_world", name="other.toml")
    until(lambda: [page.evaluate(WALL_AT, [x_m, 1.5]) for x_m in (1.3, 2.4)] == [True, False])


def test_a_spot_on_a_map_that_the_button_began_is_not_used_on_the_old_plan(cockpit):
    cockpit.is_patient, connection = False, cockpit.backend.connection
    cockpit.write("robot.toml", example_robot().replace('# mission = "explore"', 'mission = "explore"'))
    ask(cockpit.address, "flash", name=None)
    until(lambda: cockpit.state("notice"))
    cockpit.home.hand.button()
    cockpit.run_for(6)
    assert cockpit.state("plan")["is_learned"]
    ask(cockpit.address, "mark", name="rug", at=[1.5, 1])
    until(lambda: "has another map" in cockpit.state("notice")["text"])
    assert not cockpit.state("plan")["is_learned"] and "rug" not in connection.map.where.places


@pytest.fixture
def fake_jobs(cockpit, monkeypatch):
    """They write the hand-written rule as their model, score it badly, and end once they are let."""
    data, rooms = model_to_bytes(rule_model()), {"collision_rate": 0, "blocked_share": 0, "rooms": 100}
    cells = {checksum_of(data): 11, cockpit.state("robot")["model"]: 44, "rule": 33, "straight": 22}
    scores = {
        str(key): rooms | {"cells_visited": count, "shortcomings": ["covers no more floor"] * (count < 23)}
        for key, count in cells.items()
    }
    fake = type("Fake", (), {"may_end": False, "logs": None})

    def run(work, report, cancel):
        logs, out, *_ = work.args
        out.write_bytes(data)
        out.with_name(f"{out.name}.run").mkdir()
        fake.logs = [log.name for log in logs]
        until(lambda: fake.may_end or cancel.is_set())
        if cancel.is_set():
            raise jobs.Cancelled
        return {"checksum": checksum_of(data), "validation": None, "notes": [], "scores": scores}

    monkeypatch.setattr(jobs, "run_in_process", run)
    return fake


def test_teach_counts_what_it_evolves_from_and_scores_the_model_that_the_board_has(cockpit, open_page, fake_jobs):
    for name, sonar, age_s in (("a", "left_90@90", 3), ("b", "left_90@90", 2), ("old", "side@90", 9)):
        rows = [f"{30 * row},{500 + 70 * (row % 7)},ok,{30 * (row % 2)},1,0,1" for row in range(20 * age_s)]
        header = f"time_ms,{sonar}_mm,{sonar.partition('@')[0]}_status,steer_deg,moving,overridden,train"
        cockpit.write(f"{name}.csv", "\n".join([header, *rows, ""]), age_s)
    page = open_page("teach")
    bars = expect(page.locator(".examples b"))
    bars.to_have_text(["0", "50", "50", "0", "0"])
    expect(page.locator(".ticks")).to_contain_text(re.compile(r"old.csv\s*other sonars"))
    page.get_by_label("b.csv").click()
    bars.to_have_text(["0", "30", "30", "0", "0"])
    page.reload()
    bars.to_have_text(["0", "30", "30", "0", "0"])

    press(page, "Evolve from this drive")
    assert until(lambda: fake_jobs.logs) == ["a.csv"]
    press(page, "Cancel")  # the model has been written by now
    expect(page.locator(".notices")).to_contain_text("Cancelled")
    assert sorted(path.suffix for path in cockpit.folder.iterdir()) == [".csv", ".csv", ".csv", ".toml"]
    fake_jobs.may_end = True
    press(page, "Evolve from this drive")
    expect(page.locator(".notices")).to_contain_text("model-1.gcn does no better than going straight on")
    expect(page.locator(".findings .bad")).to_contain_text("covers no more floor")
    assert "finished already" in ask(cockpit.address, "cancel")["error"]
    on_board = expect(page.locator(".scores tr:has(.tag)"))
    on_board.to_have_text(re.compile(r"default\s*On the board\s*44"))

    for name, age_s in (("older.gcn", 9), ("newer.gcn", -9)):
        cockpit.write(name, (cockpit.folder / "model-1.gcn").read_bytes(), age_s)
    press(page, "Flash model-1.gcn")
    on_board.to_have_text(re.compile(r"model-1.gcn\s*On the board\s*11"))
    ticks(page).to_have_count(0)
    page.keyboard.press("6")
    expect(page.locator("li:has(.tag:text-is('On the board'))")).to_have_text(
        re.compile("model-1.gcn.*Visits 11", re.S)
    )
    shutil.copy(PRETRAINED_MODEL, cockpit.folder / "model-1.gcn")
    expect(page.locator("li:has(.tag:text-is('On the board')) b")).to_have_text("older.gcn")


def test_draw_and_send_refuse_a_home_that_the_robot_could_not_get_about_in(cockpit):
    sealed = changed(wall=[{"points": [[2.4, 0], [2.4, 3.2]]}])
    for world, words in ((sealed, "'Kitchen' cannot be reached"), (changed(size=(40, 4)), "a board holds 25 m")):
        assert words in ask(cockpit.address, "check_world", world=world.model_dump(mode="json"))["error"]
    (cockpit.folder / "sealed.toml").write_text(sealed.text())
    ask(cockpit.address, "send_world", name="sealed.toml")
    assert "cannot be reached" in until(lambda: cockpit.state("notice"))["text"]
