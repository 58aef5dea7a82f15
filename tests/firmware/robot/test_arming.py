"""Each branch of arming, at its boundary."""

import pytest

from noctule.emulation.virtual_hardware import VirtualClock
from noctule_fw.link.protocol import BY_BUTTON, BY_MODEL, DISARMED
from noctule_fw.robot.arming import HELD, NOTHING, PRESSED, Arming, Button

WRAP_MS = 1 << 30


@pytest.fixture(params=[0, WRAP_MS - 200], ids=["early", "across the wrap"])
def clock(request):
    return VirtualClock(1000 * request.param)


def wait(clock, duration_ms):
    clock.sleep_us(1000 * duration_ms)


@pytest.mark.parametrize(("mode", "limit_ms", "reason"), [(BY_MODEL, 500, "silent"), (BY_BUTTON, 9000, "time limit")])
def test_arming_expires_to_the_millisecond(clock, mode, limit_ms, reason):
    arming = Arming(clock, 9000)
    wait(clock, 10_000)
    assert arming.mode == DISARMED and not arming.expiry()
    arming.arm(mode)
    assert not arming.expiry()
    wait(clock, limit_ms - 1)
    assert not arming.expiry()
    wait(clock, 1)
    assert reason in arming.expiry()
    wait(clock, WRAP_MS // 2)
    assert reason in arming.expiry()


def test_a_lease_counts_from_the_latest_acknowledgement(clock):
    arming = Arming(clock, 9000)
    arming.arm(BY_MODEL)
    early_ms = clock.ticks_ms()
    wait(clock, 1)
    arming.renew(clock.ticks_ms())
    arming.renew(early_ms)
    wait(clock, 499)
    assert not arming.expiry()
    wait(clock, 1)
    assert arming.expiry()


def test_a_late_acknowledgement_revives_nothing(clock):
    arming = Arming(clock, 9000)
    arming.arm(BY_MODEL)
    wait(clock, 500)
    arming.renew(clock.ticks_ms())
    assert arming.expiry()


def test_the_first_reason_for_a_stop_is_kept(clock):
    arming = Arming(clock, 9000)
    arming.arm(BY_MODEL)
    arming.disarm("first")
    arming.disarm("second")
    assert (arming.mode, arming.stop_reason) == (DISARMED, "first")


def test_a_stop_is_recent_for_two_seconds(clock):
    arming = Arming(clock, 9000)
    arming.disarm("nothing was armed")
    assert not arming.has_just_stopped()
    arming.arm(BY_MODEL)
    arming.disarm("stop")
    wait(clock, 1999)
    assert arming.has_just_stopped()
    wait(clock, 1)
    assert not arming.has_just_stopped()


def test_an_upload_blocks_until_it_ends_or_is_abandoned(clock):
    arming = Arming(clock, 9000)
    assert not arming.is_uploading()
    arming.note_upload(True)
    assert arming.is_uploading()
    wait(clock, 4999)
    assert arming.is_uploading()
    wait(clock, 1)
    assert not arming.is_uploading()
    wait(clock, WRAP_MS // 2)
    assert not arming.is_uploading()
    arming.note_upload(True)
    arming.note_upload(False)
    assert not arming.is_uploading()


def events(clock, button, *spans):
    """Samples each millisecond of (is_down, duration_ms) spans, and gives each event with its time."""
    seen = []
    for time_ms, is_down in enumerate(level for level, duration_ms in spans for _ in range(duration_ms)):
        if (event := button.update(is_down)) != NOTHING:
            seen.append((time_ms, event))
        wait(clock, 1)
    return seen


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(False, 100), (True, 1000), (False, 500)], [(100, PRESSED)]),
        ([(False, 100), (True, 5000)], [(100, PRESSED), (1100, HELD)]),
        ([(True, 5000)], []),
        ([(True, 10), (False, 49), (True, 2000)], []),
        ([(True, 10), (False, 50), (True, 10)], [(60, PRESSED)]),
        ([(False, 100), (True, 600), (False, 50), (True, 600)], [(100, PRESSED), (750, PRESSED)]),
        ([(False, 100), (True, 1100), (False, 5), (True, 5), (False, 100)], [(100, PRESSED), (1100, HELD)]),
    ],
    ids=["too short", "held", "down at boot", "barely released", "released", "two presses", "bounce on release"],
)
def test_the_button(clock, spans, expected):
    assert events(clock, Button(clock), *spans) == expected
