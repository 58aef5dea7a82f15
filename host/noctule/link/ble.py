"""The Nordic UART Service as a port. bleak runs in an event loop of its own, on a thread."""

import asyncio
import queue
import threading
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from bleak import BleakClient, BleakScanner
from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.device import BLEDevice
from bleak.exc import BleakError

from noctule.errors import BadInput
from noctule.link.port import Disconnected

SERVICE = "6e400001-b5a3-f393-e0a9-e50e24dcca9e"
TO_ROBOT = "6e400002-b5a3-f393-e0a9-e50e24dcca9e"
FROM_ROBOT = "6e400003-b5a3-f393-e0a9-e50e24dcca9e"
SCAN_S = 2.0  # twenty advertisements: long enough to notice a second robot of the same name
_CALL_TIMEOUT_S = 10.0
_CONNECT_TIMEOUT_S = 60.0

Result = TypeVar("Result")


def robots_in_range() -> list[tuple[str, str]]:
    """The name and address of each."""
    return [(name, device.address) for name, device in asyncio.run(_scan())]


async def _scan() -> list[tuple[str, BLEDevice]]:
    try:
        found = await BleakScanner.discover(SCAN_S, return_adv=True, service_uuids=[SERVICE])
    except (BleakError, OSError) as error:
        reason = error.args[0] if isinstance(error, BleakError) else error.strerror
        raise BadInput(f"Bluetooth is not available ({reason}); turn it on, or plug in an adapter.") from None
    named = ((advertised.local_name, device) for device, advertised in found.values())
    return [(name, device) for name, device in named if name and name.isprintable()]


class BlePort:
    needs_key = True

    def __init__(self, robot_name: str) -> None:
        self.name = f"ble:{robot_name}"
        self._received: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._client: BleakClient | None = None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        try:
            self._client, self._to_robot = self._call(self._connect(robot_name), _CONNECT_TIMEOUT_S)
        except BaseException:
            self.close()
            raise

    def read(self, timeout_s: float) -> bytes:
        try:
            data = self._received.get(timeout=timeout_s)
        except queue.Empty:
            return b""
        if data is None:
            self._received.put(None)
            raise self._gone()
        return data

    def write(self, data: bytes) -> None:
        if self._loop.is_closed():
            raise self._gone()
        self._call(self._write(data))

    def close(self) -> None:
        if self._loop.is_closed():
            return
        if self._client:
            with suppress(Disconnected):
                self._call(self._client.disconnect())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def time_s(self) -> float:
        return time.monotonic()

    async def _connect(self, robot_name: str) -> tuple[BleakClient, BleakGATTCharacteristic]:
        in_range = await _scan()
        devices = [device for name, device in in_range if name == robot_name]
        if len(devices) > 1:
            raise BadInput(f"{len(devices)} robots are named {robot_name}; switch one off, or rename it in robot.toml.")
        if not devices:
            others = f" (found {', '.join(name for name, _ in in_range)})" if in_range else ""
            raise BadInput(
                f"No robot named {robot_name} is in range{others}; switch it on, close any other connection to it, "
                "and check bluetooth in its robot.toml."
            )
        self._client = client = BleakClient(devices[0], lambda _: self._received.put(None))
        await client.connect()
        await client.start_notify(FROM_ROBOT, lambda _, data: self._received.put(bytes(data)))
        to_robot = client.services.get_characteristic(TO_ROBOT)
        if to_robot is None:
            raise self._gone()
        return client, to_robot

    async def _write(self, data: bytes) -> None:
        size = self._to_robot.max_write_without_response_size  # it may read 20 at first, and grow later
        for start in range(0, len(data), size):
            if self._client:
                await self._client.write_gatt_char(self._to_robot, data[start : start + size], response=False)

    def _call(self, work: Coroutine[Any, Any, Result], timeout_s: float = _CALL_TIMEOUT_S) -> Result:
        try:
            return asyncio.run_coroutine_threadsafe(asyncio.wait_for(work, timeout_s), self._loop).result()
        except (BleakError, OSError, EOFError):
            raise self._gone() from None

    def _gone(self) -> Disconnected:
        return Disconnected(f"The connection to {self.name} was lost; bring the robot nearer, and check its battery.")
