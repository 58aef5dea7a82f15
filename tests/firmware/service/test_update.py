"""Whatever goes wrong in an update, the board has the old model or the new one, whole."""

import random
from contextlib import suppress
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st

from noctule.emulation.stepped import SteppedPort
from noctule.emulation.virtual import VirtualRobot
from noctule.emulation.virtual_hardware import MemoryFiles
from noctule.gcn.file import model_to_bytes
from noctule.link.board import connect
from noctule.link.link import Refused
from noctule_fw.link import frames, protocol
from noctule_fw.storage.store import sealed
from tests.support.models import grown_model, random_model, random_rows
from tests.support.robots import is_powered, virtual_robot

MODELS = [random_model(seed) for seed in (1, 2)]
OLD, NEW = map(model_to_bytes, MODELS)
ROWS = random_rows(MODELS[0], 40)


class PowerCut(BaseException):
    pass


class FailingFiles(MemoryFiles):
    """Harsher than littlefs, as FAT is: writes land at once, a cut one lands in part, and a rename has steps."""

    steps_left = float("inf")

    def step(self):
        self.steps_left -= 1
        if self.steps_left < 0:
            raise PowerCut

    def create(self, name):
        files = self
        self.step()
        self.contents[name] = b""

        class File:
            def write(self, data):
                for half in (data[: len(data) // 2], data[len(data) // 2 :]):
                    files.step()
                    files.contents[name] += half

            def close(self):
                files.step()

        return File()

    def rename(self, old, new):
        self.step()
        self.contents[new] = b""
        self.step()
        self.contents[new] = self.contents[old]
        self.remove(old)

    def remove(self, name):
        self.step()
        super().remove(name)


def with_old_model(files=None):
    robot = VirtualRobot(files=files or MemoryFiles())
    connect(robot.port()).upload(protocol.MODEL, OLD)
    return robot


def model_after_boot(files):
    answers = connect(VirtualRobot(files=files).port()).decide(ROWS)
    return [model.classify(ROWS).tolist() for model in MODELS].index(answers)


def test_a_power_cut_at_every_write():
    outcomes = []
    for steps in count():
        files = FailingFiles()
        board = connect(with_old_model(files).port())
        files.steps_left = steps
        with suppress(PowerCut):
            board.upload(protocol.MODEL, NEW)
        finished, files.steps_left = files.steps_left >= 0, float("inf")
        outcomes.append(model_after_boot(files))
        connect(VirtualRobot(files=files).port()).upload(protocol.MODEL, NEW)
        assert model_after_boot(files) == 1 and len(files.names()) == 1
        if finished:
            break
    assert outcomes == sorted(outcomes) and outcomes.count(0) > 15 and outcomes.count(1) >= 2


class NoisyPort(SteppedPort):
    """Drops, repeats and corrupts frames, both ways."""

    def __init__(self, board, seed):
        super().__init__(board)
        self.random = random.Random(seed)

    def spoil(self, data):
        luck = self.random.random()
        if not data or luck > 0.4:
            return data
        at = self.random.randrange(len(data))
        return (
            b""
            if luck < 0.1
            else data * 2
            if luck < 0.2
            else data[:at] + (b"" if luck < 0.3 else b"~" + data[at + 1 :])
        )

    def write(self, data):
        super().write(self.spoil(data))

    def read(self, timeout_s):
        return self.spoil(super().read(timeout_s))


@pytest.mark.parametrize("seed", range(12))
def test_an_update_and_its_answers_get_through_a_bad_link(seed):
    robot = with_old_model()
    board = connect(NoisyPort(robot, seed))
    board.upload(protocol.MODEL, NEW)
    assert board.decide(ROWS) == MODELS[1].classify(ROWS).tolist()
    assert board.status()["skipped"] + board.link.reader.skipped > 0
    assert list(robot.hardware.files.contents.values()) == [NEW]


def test_a_host_that_leaves_at_any_frame_leaves_the_old_model():
    for last in range(1, len(NEW) // 120 + 1):
        robot = with_old_model()

        def leave(sent, total, unit, last=last):
            if sent >= 120 * last:
                raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            connect(robot.port()).upload(protocol.MODEL, NEW, leave)
        assert connect(robot.port()).holds("model", OLD) and model_after_boot(robot.hardware.files) == 0


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (NEW[:-1] + b"?", "checksum"),
        (NEW[:99], "cut short"),
        (sealed(NEW[:20] + bytes(99) + NEW[119:-4]), "test vectors"),
    ],
    ids=["corrupt", "cut", "wrong tables"],
)
def test_a_bad_model_is_refused_and_the_old_one_stays(data, cause):
    robot = with_old_model()
    board = connect(robot.port())
    with pytest.raises(Refused, match=cause):
        board.upload(protocol.MODEL, data)
    assert board.decide(ROWS) == MODELS[0].classify(ROWS).tolist() and model_after_boot(robot.hardware.files) == 0


def test_a_full_flash_is_a_refusal_and_no_fault():
    robot = with_old_model()

    def full(name):
        raise OSError(28)

    robot.hardware.files.create = full
    board = connect(robot.port())
    with pytest.raises(Refused, match="file system"):
        board.upload(protocol.MODEL, NEW)
    assert board.holds("model", OLD) and not board.status()["fault"]


@pytest.mark.parametrize("item", ["model", "robot"])
def test_a_corrupt_file_leaves_the_board_idle_and_able_to_say_why(item):
    robot = virtual_robot(model=MODELS[0])
    robot.hardware.files.contents[f"{item}.0"] += b"!"
    robot.reset()
    assert connect(robot.port()).status()["problems"][item] == "fails its checksum"
    assert not is_powered(robot)


@given(st.lists(st.tuples(st.integers(0, 15), st.binary(max_size=7)), max_size=12), st.binary(max_size=30))
def test_no_request_causes_a_fault_or_loses_the_model(requests, noise):
    robot = virtual_robot(model=MODELS[0])
    for sequence, (kind, payload) in enumerate(requests):
        robot.send(noise + frames.encode(bytes([kind, sequence, 0, 0]) + payload))
        robot.run(1000)
    robot.receive()
    board = connect(robot.port())
    assert board.holds("model", OLD) and not board.status()["fault"] and not is_powered(robot)


def test_a_model_is_read_back_whatever_its_size_and_with_no_room_for_a_copy():
    data = model_to_bytes(grown_model(neurons=600, taps=6, classes=7))
    robot = VirtualRobot()
    board = connect(robot.port())
    board.upload(protocol.MODEL, data)
    assert len(data) > 1 << 16 and board.stored_model() == data

    def too_big(name):
        raise MemoryError

    robot.hardware.files.read = too_big
    assert board.stored_model() == data and not board.status()["fault"]
