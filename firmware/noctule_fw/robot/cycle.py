"""The robot on its pins, one slot at a time: ping, recall, guard, wheels."""

import struct

from noctule_fw.control import guard
from noctule_fw.control.readings import NO_SONAR, REST_MS, STATUS_NAMES
from noctule_fw.control.state import AGE_MS, DISTANCE_MM, ESCAPE, STATUS, TRAPPED
from noctule_fw.control.wheel_law import SPIN_DEG
from noctule_fw.devices.motors import Motors
from noctule_fw.devices.sonars import BUSY, Sonars
from noctule_fw.link import protocol
from noctule_fw.link.protocol import BY_BUTTON, BY_DUTY, BY_MISSION, BY_MODEL, BY_PERSON, DISARMED, Refusal
from noctule_fw.link.telemetry import NONE, STALE, TelemetryFrame, unpack_command
from noctule_fw.robot import arming
from noctule_fw.robot.arming import Arming, Button
from noctule_fw.robot.pilot import CannotDrive, Pilot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from noctule_fw.interfaces import Hardware
    from noctule_fw.model.network import Network
    from noctule_fw.navigation.navigator import Navigator
    from noctule_fw.robot.parts import FittedParts
    from noctule_fw.storage.faults import Faults

_NO_CLASS = -1
_WANDER = {"bearing_deg": 0, "direction_deg": 0}
BLIND_MS = 1000  # a sonar that fails for longer has not just missed a ping
HANDLED_MDEG = 10_000  # more than a finger on the button turns it
_TRAPPED = "it is stuck and could not get free; move it by hand"


class Cycle:
    def __init__(self, hardware: "Hardware", config: "dict[str, Any]", faults: "Faults") -> None:
        self.motors = Motors(hardware, config["motors"]) if config["motors"] else None  # first: it lowers the pins
        self.pilot = Pilot(config["pilot"])
        self.sonars = Sonars(hardware, config)
        self.parts: FittedParts | None = None
        if config.get("parts"):
            from noctule_fw.robot import parts

            self.parts = parts.FittedParts(hardware, config["parts"])
        self.navigator: Navigator | None = None
        self.arming = Arming(hardware.clock, config["run_limit_ms"])
        self.report = TelemetryFrame(len(self.pilot.names))
        self.model_problem = ""
        self._hardware = hardware
        self._faults = faults
        self._stale_ms: int = config["pilot"]["stale_ms"]
        self._button = Button(hardware.clock)
        self._button_pin = None if config["button"] is None else hardware.input(config["button"], True)
        self._led = None if config["led"] is None else hardware.output(config["led"])
        self._looks_forward = any(sonar["stop_mm"] for sonar in config["pilot"]["sonars"])
        self._button_mission: str | list[str] | None = config.get("mission")
        self._run_limit_ms: int = config["run_limit_ms"]
        self._guide: Navigator | None = None  # the navigator, while it is what points the model
        self._blind_ms = 0
        self._is_lit = False
        self._command: dict[str, int] | None = None  # with none, the wheels stand
        self.use(None)

    def use(self, network: "Network | None") -> None:
        try:
            self.pilot.use(network)
            self.model_problem = "" if network else "is missing; flash one"
        except CannotDrive as error:
            self.model_problem = str(error)

    def follow(self, navigator: "Navigator | None") -> None:
        """From now on it keeps track of the robot, whatever steers."""
        self.navigator = navigator
        if navigator:
            navigator.attach(self.pilot.state, self.pilot.config)
        self.report.pose = []

    def arm(self, mode: int) -> None:
        if self._faults.reason:
            raise Refusal("a fault is latched; `noctule check` shows and clears it")
        if self.motors is None:
            raise Refusal("its robot.toml has no motors")
        if not self._looks_forward:
            raise Refusal("no sonar in its robot.toml looks forward")
        if mode != BY_DUTY and not self.motors.are_measured:  # one wired backward would drive where no sonar looks
            raise Refusal(protocol.UNMEASURED)
        if blindness := self._blindness():
            raise Refusal(blindness)
        if self.arming.is_uploading():
            raise Refusal("an upload is running")
        if mode in (BY_MODEL, BY_BUTTON, BY_MISSION) and self.model_problem:
            raise Refusal("its model " + self.model_problem)
        if self.arming.mode == DISARMED:
            self._hardware.collect()  # the first after an import is slow, and would cost the drive a slot
        if self.parts and self.arming.mode in (DISARMED, mode):  # one who takes over should not have to wait
            self.parts.zero()
        self.stop("")
        if mode == BY_MISSION or (mode == BY_BUTTON and self._button_mission):
            self._set_out(self._button_mission if mode == BY_BUTTON else None)
        self.pilot.bearing_to(0)
        self._blind_ms = 0
        self._command = _WANDER if mode == BY_BUTTON else None
        self._hardware.watchdog.start()
        self.arming.arm(mode)
        self.motors.on()

    def stop(self, reason: str) -> None:
        if self.motors:
            self.motors.off()
        self.arming.disarm(reason)
        if self._guide:  # however its round has ended, the rest of it is off
            self._guide.goals = []
        self._command = self._guide = None
        self.pilot.halt()
        if self.navigator:
            self.navigator.call_off()
        self._hardware.watchdog.rest()

    def steer(self, payload: bytes, asked_at_ms: int | None) -> None:
        """With no time, the command changes but the lease is not renewed."""
        if self.arming.mode != BY_BUTTON:  # a host may only watch such a run, or stop it
            if asked_at_ms is not None:
                self.arming.renew(asked_at_ms)
            self._command = unpack_command(self.arming.mode, payload)

    def watch(self) -> None:
        """The lease, the time limit and the button. Called whenever the loop is not waiting for an echo."""
        if expiry := self.arming.expiry():
            self.stop(expiry)
        event = self._button.update(not self._button_pin.value()) if self._button_pin else arming.NOTHING
        if event == arming.PRESSED:
            self.stop("the button was pressed")
            if self.arming.has_just_stopped():
                self._button.ignore_press()
        elif event == arming.HELD:
            self._start_by_button()

    def run_slot(self, number: int, elapsed_ms: int, is_watched: bool) -> None:
        """Sonars rest while the robot is neither armed nor watched. If it is watched, this fills `report`."""
        pilot = self.pilot
        now_ms = self._hardware.clock.ticks_ms()
        sonar = pilot.begin_slot(elapsed_ms)
        if self.parts:
            self._feel(self.parts, elapsed_ms)
        is_awake = is_watched or self.arming.mode != DISARMED
        status = self.sonars.ping(sonar, sonar) if is_awake and sonar != NO_SONAR else BUSY
        if status == BUSY:
            sonar = NO_SONAR
        else:
            pilot.record(sonar, status, self.sonars.distance_mm)
        if self.navigator and self.parts:
            self._navigate(self.navigator, self.parts, sonar)
        if is_awake:
            self.watch()
            self._decide()
            self._report(number, now_ms, sonar)
            is_blind = not self.report.values["moving"] and pilot.faulty_sonar() != NO_SONAR
            self._blind_ms = min(self._blind_ms + elapsed_ms, BLIND_MS) if is_blind else 0
            if self._blind_ms == BLIND_MS and self.arming.mode != DISARMED:
                self.stop(self._blindness())
            elif pilot.state[TRAPPED]:
                self.stop(_TRAPPED)
        self._show(now_ms)

    def probe(self, trigger: int, echo: int) -> bytes:
        """One ping into a quiet room."""
        if max(trigger, echo) >= len(self.pilot.names):
            raise Refusal("there is no such sonar")
        self.stop("the sonars were probed")
        self._hardware.clock.sleep_us(REST_MS * 1000)
        status = self.sonars.ping(trigger, echo)
        return struct.pack("<bh", status, self.sonars.distance_mm)

    def _feel(self, parts: "FittedParts", elapsed_ms: int) -> None:
        """Also while disarmed, so that the pilot's state shows a robot that is turned or pushed by hand."""
        is_armed = self.arming.mode != DISARMED
        parts.read(elapsed_ms, is_armed and bool(self.report.values["moving"]))
        self.pilot.feel(parts.left_ticks, parts.right_ticks, parts.yaw_mdeg_s, parts.bumpers)
        if parts.trouble and is_armed:
            if self.navigator and self.report.values["moving"]:  # it may have turned unfelt
                self.navigator.lose_track(False)
            self.stop(parts.trouble)

    def _set_out(self, mission: "str | list[str] | None") -> None:
        """On the button's mission, or else on the orders that a host has left."""
        navigator = self.navigator
        if not (navigator and (navigator.places or navigator.explore_ms or mission == "explore")):
            raise Refusal(protocol.NO_PLAN)
        if reason := (mission and navigator.take_mission(mission, self._run_limit_ms)) or navigator.start():
            raise Refusal(reason)
        self._guide = navigator

    def _navigate(self, navigator: "Navigator", parts: "FittedParts", sonar: int) -> None:
        # More at once is only a pause to write a file. And one that has yet to look round may be put in its place.
        if HANDLED_MDEG < parts.handled_mdeg < 10 * HANDLED_MDEG and navigator.knows_heading():
            navigator.lose_track(True)
        if parts.handled_mdeg > HANDLED_MDEG or self.report.values["moving"]:
            parts.handled_mdeg = 0
        navigator.step(sonar, bool(self._command) and not parts.is_zeroing)
        self.report.pose = navigator.pose()
        if self._guide and not navigator.is_under_way():
            self.stop(navigator.ending())

    def _blindness(self) -> str:
        pilot, sonar = self.pilot, self.pilot.faulty_sonar()
        if sonar == NO_SONAR:
            return ""
        status = STATUS_NAMES[pilot.statuses[sonar]]
        return f"sonar {pilot.names[sonar]} has failed ({status}); `noctule check` tells which wire to look at"

    def _start_by_button(self) -> None:
        try:
            self.arm(BY_BUTTON)
        except Refusal as refusal:
            self.arming.stop_reason = "the button could not start it: " + str(refusal)

    def _decide(self) -> None:
        """A command has only the fields of its own mode."""
        pilot, values, command = self.pilot, self.report.values, self._command or {}
        bearing_deg = command.get("bearing_deg", 0) + pilot.bearing_to(command.get("direction_deg", 0))
        guide = self._guide
        if guide:
            bearing_deg = guide.bearing_deg
        steer_deg = pilot.choose(bearing_deg) if pilot.network else 0
        if self.arming.mode == BY_PERSON:
            steer_deg = command.get("steer_deg", 0)
        elif guide and guide.steer_deg:
            steer_deg = guide.steer_deg
        values["bearing_deg"], values["steer_deg"] = bearing_deg, steer_deg
        values["decision"] = pilot.label if pilot.network else _NO_CLASS
        values["moving"], values["overridden"], values["turned_deg"] = self._move(command, steer_deg)

    def _move(self, command: dict[str, int], steer_deg: int) -> tuple[bool, bool, int]:
        """Whether the wheels turn, whether the guard overrode the command, and the angle that they turn by."""
        pilot, motors, parts = self.pilot, self.motors, self.parts
        if not (command and motors) or (parts and parts.is_zeroing):
            pilot.halt()  # or a robot that stands would seem to its model ever more stuck
            if motors:
                motors.set_duties(0, 0)
            return False, False, NONE
        if self.arming.mode == BY_DUTY:  # which way is forward is not yet known, so a blocked path stops all motion
            is_clear = guard.look_ahead(pilot.state, pilot.config) == guard.CLEAR and not (parts and parts.bumpers)
            motors.set_duties(command["left_duty"] * is_clear, command["right_duty"] * is_clear)
            return is_clear, not is_clear, NONE
        overrode = pilot.drive(steer_deg, self.arming.mode == BY_PERSON)
        motors.set_speeds(pilot.left_mm_s, pilot.right_mm_s)
        return bool(pilot.left_mm_s or pilot.right_mm_s), overrode, pilot.state[ESCAPE] * SPIN_DEG or steer_deg

    def _report(self, number: int, now_ms: int, sonar: int) -> None:
        pilot, values = self.pilot, self.report.values
        values["slot"], values["time_ms"] = number, now_ms & protocol.COUNTER_MASK
        values["mode"], values["pinged"] = self.arming.mode, sonar
        state, distances, stale_ms = pilot.state, self.report.distances, self._stale_ms
        for at in range(len(distances)):
            distances[at] = -STALE if state[AGE_MS + at] > stale_ms else -state[STATUS + at] or state[DISTANCE_MM + at]

    def _show(self, now_ms: int) -> None:
        """A fault flashes fast, an armed robot is lit, and an idle one winks every two seconds."""
        is_lit = self.arming.mode != DISARMED or now_ms & 2047 < 128
        if self._faults.reason:
            is_lit = now_ms & 255 < 128
        if self._led and is_lit != self._is_lit:  # a Pico W's LED is behind a slow bus
            self._led.value(is_lit)
        self._is_lit = is_lit
