"""Wires a rig to the pins of an emulated Pico."""

from functools import partial

from rp2040py.gpio_pin import GPIOPinState

from noctule.emulation.pico import EmulatedPico
from noctule.emulation.rig import Rig

_PWM_FUNCTION = 4


def pin_level(pico: EmulatedPico, pin: int) -> float:
    """The mean level: a running PWM's duty, or else 0 or 1."""
    gpio, channel = pico.mcu.gpio[pin], pico.mcu.pwm.channels[pin // 2 % 8]
    if gpio.function_select == _PWM_FUNCTION and channel.en:
        return min(1, (channel.cc >> 16 * (pin % 2) & 0xFFFF) / (channel.top + 1))
    return float(gpio.value == GPIOPinState.HIGH)


def attach(pico: EmulatedPico, rig: Rig) -> None:
    def set_at(time_us: int, pin: int, is_high: bool) -> None:
        alarm = pico.clock.create_alarm(partial(pico.mcu.gpio[pin].set_input_value, is_high))
        alarm.schedule(time_us * 1000 - pico.clock.nanos)

    def on_trigger(pin: int, state: GPIOPinState, _: GPIOPinState) -> None:
        rig.advance(partial(pin_level, pico), pico.time_us)
        if pulse := rig.trigger(pin, state == GPIOPinState.HIGH, pico.time_us):
            set_at(pulse.rises_us, pulse.pin, True)
            set_at(pulse.falls_us, pulse.pin, False)

    for pin in rig.triggers:
        pico.mcu.gpio[pin].add_listener(partial(on_trigger, pin))
    for pin in rig.echo_pins.values():
        pico.mcu.gpio[pin].set_input_value(pin in rig.jammed_pins)
