"""A virtual robot in a home, within the server's own process."""

import time
from contextlib import suppress
from typing import Any

from noctule.emulation.hand import Hand
from noctule.emulation.rig import Rig
from noctule.emulation.stepped import SteppedPort
from noctule.emulation.virtual import VirtualRobot
from noctule.errors import BadInput
from noctule.gcn.file import model_from_bytes, ready_model
from noctule.link.board import connect
from noctule.link.flash import flash
from noctule.link.plan import send_plan
from noctule.robot.describing.file import RobotFile
from noctule.robot.describing.template import robot_toml
from noctule_sim.rooms.world_file import WorldFile

_MOST_LAG_S = 0.05
_EXAMPLE_HOME = 19  # wide, like a screen
BEFORE_A_WALL = WorldFile(size=(3.1, 3.0), start=(2.5, 1.3), heading_deg=0)
"""Where measuring the wheels is rehearsed."""


def example_robot() -> str:
    """It has the optional parts that help it to find its way, and measures its battery."""
    text = robot_toml(bumpers=True, encoders="slotted", gyro="mpu6050", battery=True, measured=True)
    return text.replace("[board.motors]\n", "[board.motors]\nvirtual = true\n")


def example_home() -> WorldFile:
    from noctule_sim.rooms.suites import SUITES, draw_room

    return WorldFile.of(draw_room(SUITES["home"], _EXAMPLE_HOME, seed=0))


def suits(model_file: bytes, built: RobotFile) -> bool:
    """Whether the robot has every sonar that the model listens to."""
    around = {angle_deg % 360 for angle_deg in built.robot.angles_deg}
    return {(angle_deg or 0) % 360 for _, angle_deg in model_from_bytes(model_file).sensors} <= around


class VirtualHome:
    """A `SteppedBoard` that keeps to `speed` times real time. It runs only while its port is read."""

    def __init__(
        self, name: str, world: WorldFile, built: RobotFile, model_file: bytes | None = None, speed: float = 1
    ) -> None:
        from noctule_sim.rooms.tracing import plan_of
        from noctule_sim.sonar.rover import Rover

        self.name, self.world, self.speed = name, world, speed
        self.shown = {"name": name, "world": world.model_dump(mode="json")}
        self._rover = Rover(world.checked_room(name or "This home", built.robot), built.robot, wander=True)
        self._rover.ping(0)  # compiles now, and not in the first slot
        self.robot = VirtualRobot(rig := Rig(built, self._rover))
        self.hand = Hand(self.robot, rig, self._rover)
        self._due_s = time.monotonic()
        if not (model_file and suits(model_file, built)):
            model_file = ready_model(built.robot.angles_deg).read_bytes()
        flash(self.robot.port(), model_file, self.config_of(built))
        if built.robot.parts.gyro:
            with suppress(BadInput):  # a world that is too big for a plan can still be driven in
                send_plan(connect(self.robot.port()), plan_of(world))

    @property
    def rehearses_measuring(self) -> bool:
        return self.world == BEFORE_A_WALL

    def config_of(self, built: RobotFile) -> dict[str, Any]:
        """Its wheels are just as the file says, so they count as measured, except where that is rehearsed."""
        config = built.firmware_config() | {"bluetooth": None}
        if config["motors"] and not self.rehearses_measuring:
            config["motors"] |= {"measured": True}
        return config

    def port(self) -> SteppedPort:
        return SteppedPort(self)

    def pose(self) -> list[float]:
        """The truth: x and y in metres, and the heading in degrees."""
        return [round(part, 3) for part in self._rover.pose]

    @property
    def time_us(self) -> int:
        return self.robot.time_us

    def run(self, duration_us: int) -> None:
        started_us = self.time_us
        self.robot.run(duration_us)
        now_s = time.monotonic()
        self._due_s = max(self._due_s + (self.time_us - started_us) / 1e6 / self.speed, now_s - _MOST_LAG_S)
        time.sleep(max(0, self._due_s - now_s))

    def send(self, data: bytes) -> None:
        self.robot.send(data)

    def receive(self) -> bytes:
        return self.robot.receive()
