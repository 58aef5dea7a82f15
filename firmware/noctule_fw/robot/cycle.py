"""The robot on its pins, one slot at a time: ping, recall, guard, wheels."""

import struct

from noctule_fw.control import guard
from noctule_fw.control.readings import NO_SONAR, REST_MS, STATUS_NAMES
from noctule_fw.control.state import ESCAPE
from noctule_fw.devices.motors import Motors
from noctule_fw.devices.sonars import BUSY, Sonars
from noctule_fw.link import protocol
from noctule_fw.link.protocol import BY_BUTTON, BY_DUTY, BY_MODEL, BY_PERSON, DISARMED, Refusal
from noctule_fw.robot import arming
from noctule_fw.robot.arming import Arming, Button
from noctule_fw.robot.pilot import CannotDrive, Pilot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from noctule_fw.interfaces import Hardware
    from noctule_fw.model.network import Network
    from noctule_fw.storage.faults import Faults

_HEAD_BYTES = struct.calcsize(protocol.TELEMETRY_HEAD)
_NO_CLASS = -1
BLIND_MS = 1000  # a sonar that fails for longer has not just missed a ping
_ESCAPE_FLAGS = (0, protocol.ESCAPES_LEFT, protocol.ESCAPES_RIGHT)  # for an escape of 0, 1 and -1


class Robot:
    def __init__(self, hardware: "Hardware", config: "dict[str, Any]", faults: "Faults") -> None:
        self.motors = Motors(hardware, config["motors"]) if config["motors"] else None  # first: it lowers the pins
        self.pilot = Pilot(config["pilot"])
        self.sonars = Sonars(hardware, config)
        self.arming = Arming(hardware.clock, config["run_limit_ms"])
        self.telemetry = bytearray(_HEAD_BYTES + 2 * len(self.pilot.names))
        self.model_problem = ""
        self._hardware = hardware
        self._faults = faults
        self._stale_ms: int = config["pilot"]["stale_ms"]
        self._button = Button(hardware.clock)
        self._button_pin = None if config["button"] is None else hardware.input(config["button"], True)
        self._led = None if config["led"] is None else hardware.output(config["led"])
        self._looks_forward = any(sonar["stop_mm"] for sonar in config["pilot"]["sonars"])
        self._blind_ms = 0
        self._is_lit = False
        self._first = self._second = 0  # what the host last asked for: see the modes in protocol.py
        self.use(None)

    def use(self, network: "Network | None") -> None:
        try:
            self.pilot.use(network)
            self.model_problem = "" if network else "is missing; flash one"
        except CannotDrive as error:
            self.model_problem = str(error)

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
        if mode in (BY_MODEL, BY_BUTTON) and self.model_problem:
            raise Refusal("its model " + self.model_problem)
        self.stop("")
        self.pilot.bearing_to(0)
        self._blind_ms = 0
        self._first, self._second = 0, int(mode == BY_BUTTON)
        self._hardware.watchdog.start()
        self.arming.arm(mode)
        self.motors.on()

    def stop(self, reason: str) -> None:
        if self.motors:
            self.motors.off()
        self.arming.disarm(reason)
        self.pilot.halt()
        self._hardware.watchdog.rest()

    def steer(self, first: int, second: int, asked_at_ms: int) -> None:
        if self.arming.mode != BY_BUTTON:  # a host may only watch such a run, or stop it
            self.arming.renew(asked_at_ms)
            self._first, self._second = first, second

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
        """Sonars rest while the robot is neither armed nor watched. If it is watched, this fills `telemetry`."""
        pilot = self.pilot
        now_ms = self._hardware.clock.ticks_ms()
        sonar = pilot.begin_slot(elapsed_ms)
        if is_watched or self.arming.mode != DISARMED:
            if sonar != NO_SONAR:
                status = self.sonars.ping(sonar, sonar)
                if status == BUSY:
                    sonar = NO_SONAR
                else:
                    pilot.record(sonar, status, self.sonars.distance_mm)
            self.watch()
            flags = self._decide(number, now_ms, sonar)
            is_blind = not flags & protocol.MOVING and pilot.faulty_sonar() != NO_SONAR
            self._blind_ms = min(self._blind_ms + elapsed_ms, BLIND_MS) if is_blind else 0
            if self._blind_ms == BLIND_MS and self.arming.mode != DISARMED:
                self.stop(self._blindness())
        self._show(now_ms)

    def probe(self, trigger: int, echo: int) -> bytes:
        """One ping into a quiet room."""
        if max(trigger, echo) >= len(self.pilot.names):
            raise Refusal("there is no such sonar")
        self.stop("the sonars were probed")
        self._hardware.clock.sleep_us(REST_MS * 1000)
        status = self.sonars.ping(trigger, echo)
        return struct.pack("<bh", status, self.sonars.distance_mm)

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

    def _decide(self, number: int, now_ms: int, sonar: int) -> int:
        pilot, mode = self.pilot, self.arming.mode
        asked_deg = self._first if mode == BY_MODEL else 0
        keeps_to = self._second == protocol.KEEPS_TO
        counted_deg = pilot.bearing_to(asked_deg if keeps_to else 0)
        bearing_deg = counted_deg if keeps_to else asked_deg
        steer_deg, label = 0, _NO_CLASS
        if pilot.network:
            steer_deg = pilot.choose(bearing_deg)
            label = pilot.label
        if mode == BY_PERSON:
            steer_deg = self._first
        flags = self._move(mode, steer_deg)
        self._report(number, now_ms & protocol.COUNTER_MASK, mode, flags, sonar, label, bearing_deg, steer_deg)
        return flags

    def _report(self, *head: int) -> None:
        pilot, frame = self.pilot, self.telemetry
        struct.pack_into(protocol.TELEMETRY_HEAD, frame, 0, *head)
        for index in range(len(pilot.names)):
            status = protocol.STALE if pilot.ages_ms[index] > self._stale_ms else pilot.statuses[index]
            struct.pack_into("<h", frame, _HEAD_BYTES + 2 * index, -status or pilot.distances_mm[index])

    def _move(self, mode: int, steer_deg: int) -> int:
        """Returns the telemetry's flags."""
        pilot, motors = self.pilot, self.motors
        if mode == DISARMED or motors is None:
            pilot.halt()  # or a robot that is only watched would seem to its model ever more stuck
            return 0
        if mode == BY_DUTY:  # which way is forward is not yet known, so a blocked path stops all motion
            is_clear = guard.look_ahead(pilot.state, pilot.config) == guard.CLEAR
            motors.set_duties(self._first if is_clear else 0, self._second if is_clear else 0)
            return protocol.MOVING if is_clear else protocol.OVERRIDDEN
        if not self._second:
            pilot.halt()
            motors.set_duties(0, 0)
            return 0
        overrode = pilot.drive(steer_deg)
        motors.set_speeds(pilot.left_mm_s, pilot.right_mm_s)
        is_moving = pilot.left_mm_s or pilot.right_mm_s
        flags = (protocol.MOVING if is_moving else 0) | (protocol.OVERRIDDEN if overrode else 0)
        return flags | _ESCAPE_FLAGS[pilot.state[ESCAPE]]

    def _show(self, now_ms: int) -> None:
        """A fault flashes fast, an armed robot is lit, and an idle one winks every two seconds."""
        is_lit = self.arming.mode != DISARMED or now_ms & 2047 < 128
        if self._faults.reason:
            is_lit = now_ms & 255 < 128
        if self._led and is_lit != self._is_lit:  # a Pico W's LED is behind a slow bus
            self._led.value(is_lit)
        self._is_lit = is_lit
