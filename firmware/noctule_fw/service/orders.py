"""A host's orders, and its questions about the map. Only a robot that navigates loads it."""

import json
import struct

from noctule_fw import codes
from noctule_fw.interfaces import Files
from noctule_fw.link import protocol
from noctule_fw.navigation.finding import layout as find
from noctule_fw.navigation.finding.finder import guess_mm, guesses_left
from noctule_fw.navigation.map import layout as chart
from noctule_fw.navigation.map import plan_file
from noctule_fw.navigation.map.grid import cell_at
from noctule_fw.navigation.map.runs import runs_from
from noctule_fw.navigation.navigator import Navigator
from noctule_fw.navigation.pose import layout as pose
from noctule_fw.navigation.tasks import layout as task
from noctule_fw.navigation.tasks import queue
from noctule_fw.storage import store

_ROUTE_POINTS = 20
_PART_BYTES = 512


def take_order(navigator: Navigator, order: int, x_mm: int, y_mm: int, number: int) -> None:
    """The wheels stand, and an ARM sets them going."""
    legs, navigator.orders = navigator.orders, []
    if order == protocol.EXPLORE and number > 0:
        navigator.orders = queue.exploring_legs(1000 * number)
    elif not navigator.file_name:
        raise codes.Refusal(codes.NO_PLAN)
    elif order == protocol.EXPLORE_ON and number > 0:
        navigator.orders = queue.exploring_legs(1000 * number, x_mm, y_mm)
    elif order == protocol.GO and number in (0, len(legs) // task.LEG_SIZE) and number < protocol.MAX_LEGS:
        navigator.orders = (legs if number else []) + queue.leg_to(x_mm, y_mm)
    elif order in (protocol.PUT_DOWN, protocol.RESUME):
        navigator.load(navigator.file_name)  # what it has added to its plan may be in the wrong places
        navigator.put_down(x_mm, y_mm, number if number >= 0 else None, order == protocol.RESUME)
    elif order == protocol.LOSE_POSE:
        navigator.lose(codes.LOST)
    else:
        raise codes.Refusal(codes.BAD_REQUEST)


def adopt_places(navigator: Navigator, files: Files) -> None:
    """From the upload, which must leave home where it is."""
    if not navigator.file_name:
        raise codes.Refusal(codes.NO_PLAN)
    with files.open(store.check_seal(files, store.UPLOAD)) as file:
        if (plan_file.HOME, navigator.home) not in plan_file.places(file):
            raise codes.Refusal(codes.UNKNOWN_FORMAT)
        starts = range(0, file.seek(0, 2), _PART_BYTES)
    navigator.save_plan(store.part(files, store.UPLOAD, at, _PART_BYTES) for at in starts)


def read(navigator: Navigator, files: Files, item: int, at: int) -> bytes:
    nav = navigator.nav
    if not navigator.home:
        raise codes.Refusal(codes.NO_PLAN)
    if item == protocol.CELLS:
        return runs_from(navigator.cells, at)
    if item == protocol.HAZARDS:
        return bytes(navigator.hazards)[at : at + protocol.MAX_PAYLOAD_BYTES]
    if item == protocol.GUESSES:
        cells = [cell_at(nav, guess_mm(nav, at, 0), guess_mm(nav, at, 1)) for at in range(guesses_left(nav))]
        return b"".join([struct.pack("<H", cell) for cell in cells + [nav[find.NEXT_CELL]]])
    if item == protocol.ROUTE:
        left = nav[chart.ROUTE_CELLS]
        count = min(left, chart.MAX_ROUTE)
        steps = range(0, count, count // _ROUTE_POINTS + 1)
        return b"".join([struct.pack("<H", nav[chart.ROUTE + (left - 1 - step) % chart.MAX_ROUTE]) for step in steps])
    if item == protocol.PLACES:
        if navigator.is_drawing:
            return json.dumps({plan_file.HOME: navigator.home}).encode()[at:]
        return store.part(files, navigator.file_name, navigator.places_at + at, protocol.MAX_PAYLOAD_BYTES)
    where = [navigator.report(), nav[pose.FACES_ANYWHERE], navigator.explored_to, navigator.is_guessing()]
    return json.dumps([nav[chart.CELL_MM], nav[pose.IS_LEARNED]] + where).encode()
