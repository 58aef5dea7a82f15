"""bumble's virtual link, with bleak backends at one end and the firmware on real MicroPython at the other."""

import asyncio
import shutil
import threading
from itertools import count
from pathlib import Path

from bleak.backends.characteristic import BleakGATTCharacteristic
from bleak.backends.client import BaseBleakClient
from bleak.backends.scanner import AdvertisementData, BaseBleakScanner
from bleak.backends.service import BleakGATTService, BleakGATTServiceCollection
from bleak.exc import BleakError
from bumble import core, gatt
from bumble.att import ATT_PDU
from bumble.controller import Controller
from bumble.device import Device, Peer
from bumble.hci import Address, HCI_Packet
from bumble.link import LocalLink

from tests.support.robots import write_firmware

# bumble spells out every packet for its debug log, even while that is off.
HCI_Packet.__format__ = ATT_PDU.__format__ = lambda packet, spec: type(packet).__name__


class Air:
    def __init__(self):
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.link, self.robots, self.mtu = LocalLink(), [], 23
        self._numbers = count(1)
        self.central = self.do(self.new_device())

    def do(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result(20)

    async def elsewhere(self, work):
        """From bleak's event loop."""
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self.loop))

    async def new_device(self):
        address = f"F0:F0:F0:F0:F0:{next(self._numbers):02X}"
        controller = Controller(address, link=self.link)
        device = Device.with_hci(address, Address(address), controller, controller)
        await device.power_on()
        return device

    def close(self):
        for robot in self.robots:
            self.do(robot.power_off())
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


class AirRobot:
    def __init__(self, air, micropython, folder, stored_files):
        self.air, self.folder, self.connection, self.motors_on, self.packets = air, folder, None, False, []
        self.is_advertising = threading.Event()
        shutil.copytree(Path(__file__).with_name("on_air"), write_firmware(folder), dirs_exist_ok=True)
        (folder / "noctule").mkdir()
        for name, data in stored_files.items():
            (folder / "noctule" / name).write_bytes(data)
        air.robots.append(self)
        air.do(self._power_on(micropython))
        assert self.is_advertising.wait(20)

    async def _power_on(self, micropython):
        self.device = await self.air.new_device()
        self.device.on("connection", self._on_connection)
        pipes = {"stdin": asyncio.subprocess.PIPE, "stdout": asyncio.subprocess.PIPE}
        self.process = await asyncio.create_subprocess_exec(micropython, "robot.py", cwd=self.folder, **pipes)
        self._listener = asyncio.create_task(self._listen())

    async def power_off(self):
        self.process.kill()
        await self.process.wait()
        await self._listener

    async def cut(self):
        connection, self.connection = self.connection, None
        if connection:
            await connection.disconnect()

    def _say(self, line):
        self.process.stdin.write(f"{line}\n".encode())

    def _on_connection(self, connection):
        def on_disconnection(reason):
            self.connection = None
            self._say("disconnect")

        self.connection = connection
        self.is_advertising.clear()
        connection.on("disconnection", on_disconnection)
        connection.on("connection_att_mtu_update", lambda: self._say(f"mtu {connection.att_mtu}"))
        self._say("connect")

    async def _listen(self):
        async for line in self.process.stdout:
            word, *parts = line.decode().split()
            await getattr(self, f"_{word}")(*map(bytes.fromhex, parts))

    async def _services(self, service, notified, written, mtu):
        properties = gatt.Characteristic.Properties
        inbox = gatt.CharacteristicValue(write=lambda connection, value: self._say(f"write {value.hex()}"))
        self._outbox = gatt.Characteristic(core.UUID.from_bytes(notified), properties.NOTIFY, "READABLE", b"")
        writable = gatt.Characteristic(
            core.UUID.from_bytes(written), properties.WRITE_WITHOUT_RESPONSE, "WRITEABLE", inbox
        )
        self.device.add_service(gatt.Service(core.UUID.from_bytes(service), [self._outbox, writable]))
        self.device.gatt_server.max_mtu = mtu[0]

    async def _advertise(self, advertisement, scan_response):
        self.scan_response = scan_response
        intervals = {"advertising_interval_min": 20, "advertising_interval_max": 20}
        await self.device.start_advertising(
            advertising_data=advertisement, scan_response_data=scan_response, **intervals
        )
        self.is_advertising.set()

    async def _notify(self, data):
        self.packets.append(len(data))
        if self.connection:
            await self.device.notify_subscriber(self.connection, self._outbox, data, force=True)

    async def _hang_up(self):
        await self.cut()

    async def _motors(self, level):
        self.motors_on = level == b"\1"


def scanner_backend(air):
    class Scanner(BaseBleakScanner):
        def __init__(self, callback, service_uuids, *arguments, **options):
            super().__init__(callback, service_uuids)

        def _on_advertisement(self, heard):
            # bumble's virtual controller does not pass on scan responses, so this fetches the robot's own.
            robot = next(robot for robot in air.robots if robot.device.random_address == heard.address)
            name = core.AdvertisingData.from_bytes(robot.scan_response).get(core.AdvertisingData.COMPLETE_LOCAL_NAME)
            listed = heard.data.get(core.AdvertisingData.COMPLETE_LIST_OF_128_BIT_SERVICE_CLASS_UUIDS) or []
            uuids = [uuid.to_hex_str("-").lower() for uuid in listed]
            if self.is_allowed_uuid(uuids):
                advertised = AdvertisementData(name, {}, {}, uuids, None, heard.rssi, ())
                self.create_or_update_device(str(heard.address), str(heard.address), name, None, advertised)

        async def start(self):
            air.central.on("advertisement", self._on_advertisement)
            await air.elsewhere(air.central.start_scanning())

        async def stop(self):
            await air.elsewhere(air.central.stop_scanning())
            air.central.remove_listener("advertisement", self._on_advertisement)

    return Scanner


def client_backend(air):
    class Client(BaseBleakClient):
        is_connected = False
        mtu_size = 23
        pair = unpair = read_gatt_char = read_gatt_descriptor = write_gatt_descriptor = stop_notify = None

        async def connect(self, pair, **options):
            await air.elsewhere(self._connect())

        async def _connect(self):
            self._connection = await air.central.connect(Address(self.address))
            self._connection.on("disconnection", self._on_disconnection)
            self.is_connected, peer = True, Peer(self._connection)
            if air.mtu > 23:
                self.mtu_size = await peer.request_mtu(air.mtu)
            self.services = BleakGATTServiceCollection()
            for found in await peer.discover_services():
                service = BleakGATTService(found, found.handle, found.uuid.to_hex_str("-").lower())
                self.services.add_service(service)
                for proxy in await found.discover_characteristics():
                    described = proxy.handle, proxy.uuid.to_hex_str("-").lower(), [], lambda: self.mtu_size - 3
                    self.services.add_characteristic(BleakGATTCharacteristic(proxy, *described, service))

        def _on_disconnection(self, reason):
            self.is_connected = False
            self._disconnected_callback()

        async def disconnect(self):
            if self.is_connected:
                await air.elsewhere(self._connection.disconnect())

        async def start_notify(self, characteristic, callback, **options):
            await air.elsewhere(characteristic.obj.subscribe(callback))

        async def write_gatt_char(self, characteristic, data, response):
            if not self.is_connected:
                raise BleakError("Not connected")
            assert len(data) <= self.mtu_size - 3
            await air.elsewhere(characteristic.obj.write_value(bytes(data), with_response=response))

    return Client
