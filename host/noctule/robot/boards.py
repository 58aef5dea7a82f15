"""The boards that Noctule knows, and what each pin can do."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class BoardType:
    chip: str
    prefix: str
    """As the board's pinout writes a pin."""
    pins: tuple[int, ...]
    """Free for anything, in the order in which `init` hands them out."""
    input_only: tuple[int, ...] = ()
    """These have no pull-up either."""
    restless: tuple[int, ...] = ()
    """These can toggle while the board boots, so no motor may be on one."""
    dipping: tuple[int, ...] = ()
    """Inputs that drop low for a moment now and then while the radio is on."""
    has_radio: bool = False
    led: int | str = "LED"

    def pwm_channel(self, pin: int) -> int:
        """Pins with the same channel must have the same duty."""
        return pin % 16 if self.chip.startswith("rp") else pin


_PICO = BoardType("rp2040", "GP", (*range(23), 26, 27, 28))
BOARD_TYPES = {
    "pico": _PICO,
    "pico-w": replace(_PICO, has_radio=True),
    "pico2": replace(_PICO, chip="rp2350"),
    "pico2-w": replace(_PICO, chip="rp2350", has_radio=True),
    # Left out: 0, 2, 5, 12 and 15 set the boot mode, 1 and 3 are the console, and 6 to 11 the flash.
    # 16 and 17 come last, since a module with PSRAM needs them.
    "esp32": BoardType(
        "esp32",
        "GPIO",
        (14, 4, 13, 18, 19, 21, 22, 23, 25, 26, 27, 32, 33, 16, 17),
        input_only=(34, 35, 36, 39),
        restless=(14,),
        dipping=(36, 39),
        has_radio=True,
        led=2,  # where most boards have one, and harmless once the board has booted
    ),
}
