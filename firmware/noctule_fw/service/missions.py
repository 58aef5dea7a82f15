"""A host's orders, and its questions about the map. Only a robot that navigates loads it."""

import struct

from noctule_fw.link import protocol
from noctule_fw.link.protocol import NO_PLAN, PLAN, Refusal
from noctule_fw.navigation.mission import put_down
from noctule_fw.navigation.navigator import Navigator

TYPE_CHECKING = False
if TYPE_CHECKING:
    from noctule_fw.service.holdings import Holdings


def take_order(holdings: "Holdings", order: int, x_mm: int, y_mm: int, number: int) -> None:
    """The wheels stand, and an ARM sets them going."""
    if holdings.navigator:
        holdings.navigator.keeps_pose = False
    if order == protocol.EXPLORE:
        navigator = holdings.navigator = holdings.navigator or Navigator()
        navigator.goals, navigator.explore_ms = [], 1000 * max(number, 0)
        return
    if order in (protocol.PUT_DOWN, protocol.RESUME):  # what it has added to its plan may be in the wrong places
        holdings.load(PLAN)
    navigator = _with_plan(holdings)
    if order == protocol.GO:
        navigator.goals, navigator.explore_ms = [(x_mm, y_mm)], 0
    elif order == protocol.KEEP_POSE:
        navigator.keeps_pose = True
    elif order == protocol.LOSE_POSE:
        navigator.lose_track(False)
    else:
        put_down(navigator.nav, x_mm, y_mm, number if number >= 0 else None, order == protocol.RESUME)


def read(holdings: "Holdings", item: int, at: int) -> bytes:
    navigator = _with_plan(holdings)
    if item == protocol.CELLS:
        return navigator.runs_from(at)
    if item == protocol.ROUTE:
        return b"".join([struct.pack("<H", cell) for cell in navigator.route()])
    return navigator.plan() if item == PLAN else navigator.summary()


def _with_plan(holdings: "Holdings") -> Navigator:
    if not (holdings.navigator and holdings.navigator.places):
        raise Refusal(NO_PLAN)
    return holdings.navigator
