"""robot.toml as a board stores it: JSON, with a checksum."""

import json

from noctule_fw.storage.store import unsealed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FORMAT = 1


def parse(data: "bytes | bytearray", chip: str) -> "dict[str, Any]":
    config = json.loads(unsealed(data))
    if not isinstance(config, dict) or config.get("format") != FORMAT:
        raise ValueError("has an unknown format")
    if chip not in (config.get("chip"), "virtual"):
        raise ValueError(f"is for an {config.get('chip')}, but this is an {chip}; correct its board type")
    if "reaction_ms" not in config["pilot"]:  # release 0.1 stored it, so it may be logged but not driven
        config["pilot"].update({"braking_mm": 0, "reaction_ms": 1, "lag_ms": 100, "radius_mm": 100})
        config["pilot"].update({"has_bumpers": 0, "has_gyro": 0, "tick_um": 0, "signed_ticks": 0})
        if config["motors"]:
            config["motors"]["measured"] = False
    return config


def motor_pins(config: "dict[str, Any]") -> list[int]:
    """The standby pin comes first."""
    motors = config["motors"]
    if not motors:
        return []
    pins = [motors["standby"]] + [motors[side][key] for key in ("pwm", "in1", "in2") for side in ("left", "right")]
    return [pin for pin in pins if pin is not None]
