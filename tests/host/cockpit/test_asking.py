"""Nothing that a person made is lost unless they agree."""

import pytest
from playwright.sync_api import expect

from noctule_sim.rooms.world_file import read_world
from tests.support.cockpits import ask, painted, press, until
from tests.support.homes import changed

WOULD_ASK_TO_LEAVE = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def decline(page, button, words):
    press(page, button)
    expect(page.get_by_role("dialog")).to_contain_text(words)
    press(page, "Cancel")


def name_this_spot(page, name):
    press(page, "Name where it stands")
    page.get_by_role("textbox", name="Name").fill(name)


def choose_plan(page, name):
    painted(page)
    press(page, "Send a plan…")
    page.get_by_label("World file").select_option(name)


def test_places_are_moved_or_forgotten_only_after_a_question_that_names_them(cockpit, open_page):
    page, connection, home = open_page("go"), cockpit.backend.connection, cockpit.home
    name_this_spot(page, "<b>sofa")
    press(page, "Add the place")
    places = until(lambda: connection.map.where.marks and connection.map.where.places)
    name_this_spot(page, "KITCHEN")
    decline(page, "Add the place", "Move Kitchen?")
    press(page, "Explore…")
    for button in ("Set off", "Start anew…"):
        decline(page, button, "forgets where you put <b>sofa.")
    (cockpit.folder / "other.toml").write_text(changed(start=(1.2, 1.2)).text())
    until(lambda: len(cockpit.state("files")) == 2)
    choose_plan(page, "other.toml")
    decline(page, "Send to the robot", "<b>sofa")
    for request, arguments in (
        ("leave_virtual", {}),
        ("face_a_wall", {}),
        ("write_robot", {"board": "pico", "sonars": 3}),
    ):
        assert "<b>sofa" in ask(cockpit.address, request, **arguments)["error"]
    assert cockpit.stays_still() and cockpit.home is home and connection.map.where.places == places

    choose_plan(page, "flat.toml")
    press(page, "Send to the robot")  # the same start keeps the marks, so there is no question
    expect(page.locator(".notices")).to_contain_text("door, <b>sofa")
    name_this_spot(page, "KITCHEN")
    press(page, "Add the place")
    press(page, "Move it")
    expect(page.get_by_role("button", name="KITCHEN", exact=True)).to_be_visible()
    press(page, "Rename door")
    page.get_by_label("new name").fill("porch")
    press(page, "Rename")
    decline(page, "Delete porch", "The robot forgets it")
    assert set(read_world(cockpit.folder / "flat.toml").places) == {"Kitchen", "porch", "<b>sofa"}
    press(page, "Delete porch")
    press(page, "Delete")
    until(lambda: "porch" not in connection.map.where.places)
    assert "porch" not in read_world(cockpit.folder / "flat.toml").places
    press(page, "Start anew…")
    press(page, "Start anew")
    expect(page.get_by_role("button", name="Kitchen", exact=True)).to_be_visible()


def test_an_unsaved_drawing_is_replaced_or_left_only_after_a_question(cockpit, open_page):
    page = open_page("draw")
    press(page, "New")
    expect(page.get_by_role("heading", name="Untitled")).to_be_visible()
    assert not page.evaluate(WOULD_ASK_TO_LEAVE)
    page.get_by_role("button", name="Pole").press("Enter")
    assert page.evaluate(WOULD_ASK_TO_LEAVE)
    for button in ("New", "Copy the virtual home"):
        decline(page, button, "not saved")
    page.get_by_role("link", name="Files").click()
    decline(page, "Edit", "not saved")
    page.get_by_role("link", name="Draw").click()
    expect(page.get_by_label("Radius")).to_be_visible()
    press(page, "Open…")
    press(page, "Open")
    press(page, "Discard")
    expect(page.get_by_text("Saved", exact=True)).to_be_visible()
    assert not page.evaluate(WOULD_ASK_TO_LEAVE)
    (cockpit.folder / "flat.toml").unlink()
    expect(page.get_by_text("Not saved")).to_be_visible()


@pytest.mark.parametrize(("is_replaced", "name"), [(False, "drive-1.csv"), (True, "drive-2.csv")])
def test_a_log_that_is_removed_while_it_is_recorded_keeps_its_rows(cockpit, is_replaced, name):
    path, cockpit.is_patient = cockpit.folder / "drive-1.csv", False
    ask(cockpit.address, "record", name=path.name)
    cockpit.run_for(0.5)
    before = path.read_text()
    path.unlink()
    if is_replaced:
        path.write_text("another file")
    cockpit.run_for(0.5)
    ask(cockpit.address, "finish_recording")
    after = (cockpit.folder / name).read_text()
    assert after.startswith(before) and len(after) > len(before)
    assert (
        f"{len(after.splitlines()) - 1} rows were written anew to {name}"
        in cockpit.backend.state.sections["notice"]["text"]
    )
    assert not is_replaced or path.read_text() == "another file"


def test_a_recording_is_ended_only_after_a_question(cockpit, open_page):
    page = open_page("setup")
    ask(cockpit.address, "record", name="mine.csv")
    decline(page, "Flash", "ends the recording of mine.csv")
    for request in ("measure", "start_virtual", "leave_virtual", "face_a_wall", "restart", "report_on_board"):
        assert "mine.csv" in ask(cockpit.address, request)["error"]
    assert "being recorded" in ask(cockpit.address, "delete_file", name="mine.csv", force=True)["error"]
    assert cockpit.stays_still() and cockpit.backend.state.sections["recording"]
    press(page, "Flash")
    page.get_by_role("dialog").get_by_role("button", name="Flash").click()
    expect(page.locator(".indicator.recording")).to_be_hidden()
