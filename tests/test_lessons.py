"""Each lesson's commands run in order, on a virtual robot, and print what the lesson says that they will."""

import cmath
import math
import re
import shlex
from contextlib import nullcontext
from pathlib import Path

import pytest

from noctule.robot.describing.file import load_robot_file
from noctule_sim.rooms.world_file import load_world
from noctule_sim.sonar.rover import Rover
from tests.support.homes import changed
from tests.support.robots import built, virtual_robot

DOCS = Path(__file__).parent.parent / "docs"
HOME = changed(start=[1.2, 0.6], heading_deg=-90)


class Pupil:
    """Builds whatever robot.toml describes, puts it before a bare wall, and steers away from what is near."""

    def __init__(self):
        self.robot, self.teaches, self.set_out_from = None, False, None

    def port(self, port):
        if port is None and self.robot is None:
            file = load_robot_file("robot.toml") if Path("robot.toml").exists() else built()
            self.robot = virtual_robot(Rover(HOME.room(), file.robot, wander=True), file=file)
        return port or self.robot.port()

    def kitchen(self):
        """Where it is on the explored map, whose corner depends on what the robot happened to hear."""
        (x_m, y_m, heading_deg), drawn = self.set_out_from, load_world("home.toml")
        way = complex(*HOME.places["Kitchen"]) - complex(x_m, y_m)
        spot = complex(*drawn.start) + way * cmath.rect(1, math.radians(drawn.heading_deg - heading_deg))
        return f"{spot.real:.1f},{spot.imag:.1f}"

    def keys(self):
        if not self.teaches:
            return []
        distances_mm = list(self.robot.loop.server.robot.pilot.distances_mm)
        if len(distances_mm) == 1:
            return ["up", "left"]
        side = "left" if min(distances_mm[:3]) > min(distances_mm[4:]) else "right"
        return ["up", *[side] * sum(min(distances_mm[2:5]) < mm for mm in (600, 400, 250))]


@pytest.fixture
def follow(noctule, tmp_path, monkeypatch):
    pupil = Pupil()
    monkeypatch.chdir(tmp_path)
    for module in ("board", "flash"):
        monkeypatch.setattr(f"noctule.link.{module}.open_port", pupil.port)
    monkeypatch.setattr("noctule.link.flash.refuse_bootloader", lambda port: None)
    monkeypatch.setattr("noctule.robot.running.keyboard.keyboard", lambda: nullcontext(pupil.keys))

    def follow(lesson):
        printed = ""
        for kind, block in re.findall(r"(?ms)^```(sh|text|python|toml)\n(.*?)^```", (DOCS / lesson).read_text("utf-8")):
            if kind in ("python", "toml"):  # its first line names it
                if named := re.match(r"# (\S+\.(py|toml))\n", block):
                    Path(named[1]).write_text(block, "utf-8")
                continue
            for line in block.splitlines():
                if kind == "text":
                    assert re.search(r"[\d.,]+".join(map(re.escape, re.split(r"\d[\d.,]*", line))), printed), printed
                    continue
                _, *words = shlex.split(line)
                if words[0] == "explore":
                    pupil.set_out_from = pupil.robot.hardware.rig.chassis.pose
                words = [pupil.kitchen() if word == "3.5,1.5" else word for word in words]
                pupil.teaches = words[0] == "drive" and "--auto" not in words
                pupil.robot = None if words[0] == "init" else pupil.robot
                outcome = noctule(*words, *["--yes"] * ("--wheels" in words))
                printed = outcome.out + outcome.err
                assert outcome.code == 0, line + "\n" + printed

    return follow


def test_ten_minutes_with_no_hardware(follow):
    follow("lesson-1.md")


def test_a_first_drive_then_teaching_it_and_sending_it_to_the_kitchen(follow):
    follow("lesson-2.md")
    follow("lesson-3.md")


def test_an_errand_and_a_patrol_with_no_hardware(follow):
    follow("lesson-4.md")


def test_every_link_in_the_manual_leads_somewhere():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
        return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]

    broken = []
    for page in [*DOCS.glob("*.md"), *DOCS.parent.glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
