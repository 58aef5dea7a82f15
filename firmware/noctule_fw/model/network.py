"""A model that is ready to answer: `load(path).predict(distances_mm)`."""

from array import array

from noctule_fw.control.state import NO_ECHO_MM
from noctule_fw.model.memory import Memory
from noctule_fw.model.model_file import TABLES_AT, Header, ModelError
from noctule_fw.storage.folder import read_file

try:
    from noctule_fw.model import recall_viper as recall
except (ImportError, SyntaxError):  # CPython, or a port built without viper
    from noctule_fw.model import recall  # type: ignore[no-redef, unused-ignore]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence


class Network:
    """Holds every buffer that recall needs, so that a decision allocates nothing."""

    def __init__(self, data: "bytes | bytearray", header: Header) -> None:
        self.sensors = header.sensors
        self.signals = header.signals
        self.classes = header.classes
        self.inputs = array("h", [0] * (len(header.sensors) + len(header.signals)))
        self.totals = array("i", [0] * 50)  # the classes' totals, then the kernels' scratch space
        self._main_totals = array("i", self.totals)
        self._data = data
        self._carry_shift = header.carry_shift
        self._carried = [0] * len(header.classes)
        self._votes = header.votes
        self._passes = header.passes if header.main else 0
        self._positions = header.positions
        self._cells = header.cells
        self._symbols = bytearray(2 * self._positions)
        main_bit = 8 * TABLES_AT + header.group_bits(header.pre, 2)
        self._pre = _plan(header, header.pre, 2, 8 * TABLES_AT)
        self._main = _plan(header, header.main, len(header.classes), main_bit)
        self._memory = Memory(header.sensors, header.signals) if header.signals else None

    def predict(self, distances_mm: "Sequence[float | None]", bearing_deg: int = 0, elapsed_ms: int = 30) -> str:
        """The name of the class for one distance a sensor. None, zero or less means no echo.

        A model from the simulator also reads the goal's bearing, where 0 wanders, and keeps averages of its
        own choices. For those it needs the time since the last call.
        """
        memory = self._memory
        if memory is None:
            return self.classes[self.classify(distances_mm)][0]
        self._take(distances_mm)
        memory.fill(self.inputs, bearing_deg, elapsed_ms)
        name, steer_deg = self.classes[self.decide()]
        memory.steered(steer_deg or 0)
        return name

    def classify(self, distances_mm: "Sequence[float | None]") -> int:
        """The index in `classes`, with every signal at zero, so that no answer depends on an earlier one."""
        self._take(distances_mm)
        if self.signals:
            for index in range(len(distances_mm), len(self.inputs)):
                self.inputs[index] = 0
        return self.decide()

    def _take(self, distances_mm: "Sequence[float | None]") -> None:
        if len(distances_mm) != len(self.sensors):
            raise ValueError(f"the model needs {len(self.sensors)} distances")
        inputs, whole = self.inputs, round  # a global costs a search each time
        index = 0
        for distance in distances_mm:
            inputs[index] = whole(distance) if distance and 0 < distance < NO_ECHO_MM else NO_ECHO_MM
            index += 1  # noqa: SIM113 (enumerate allocates)

    def decide(self) -> int:
        """The index of the class for whatever `inputs` holds."""
        symbols, totals, classes = self._symbols, self.totals, len(self.classes)
        recall.encode(self._cells, self.inputs, symbols, self._positions)
        recall.run_group(self._pre, self._data, symbols, totals)
        if self._passes:
            for _ in range(self._passes):
                if not recall.run_group(self._main, self._data, symbols, self._main_totals):
                    break
            for label in range(classes):
                totals[label] = self._main_totals[label] + (0 if self._votes else totals[label])
        if self._carry_shift:
            for label in range(classes):
                totals[label] += self._carried[label] >> self._carry_shift
                self._carried[label] = totals[label]
        winner: int = recall.best(totals, 0, classes)
        return winner

    def decide_for(self, inputs: "Sequence[int]") -> int:
        """As `decide`, for other inputs than its own."""
        kept, self.inputs = self.inputs, array("h", inputs)
        winner = self.decide()
        self.inputs = kept
        return winner

    def totals_for(self, inputs: "Sequence[int]") -> list[int]:
        """Each class's total, which is what a test vector records."""
        self._carried = [0] * len(self.classes)
        self.decide_for(inputs)
        self._carried = [0] * len(self.classes)
        return list(self.totals[: len(self.classes)])


def from_bytes(data: "bytes | bytearray") -> Network:
    """Check a whole model file and replay its test vectors, or raise ModelError."""
    header = Header(data)
    network = Network(data, header)
    for inputs, totals in header.vectors:
        if network.totals_for(inputs) != totals:
            raise ModelError("fails its test vectors")
    return network


def load(path: str) -> Network:
    return from_bytes(read_file(path))


def _plan(header: Header, layers: list[list[list[int]]], base: int, table_bit: int) -> "array[int]":
    """Eight settings, then each neuron's count of addresses, count of taps, and tapped positions."""
    positions = len(header.live_positions())
    # Sums that no Main group reads need no merge at each position, and one merge of all is much quicker.
    merges = positions if header.votes or header.main else 1
    neurons = len(layers) * positions // merges
    settings = (merges, neurons, base, len(header.classes), header.bits, int(header.votes))
    # Made at its full size, since a growing array fragments a small heap.
    plan = array("H", range(8 + positions * sum(2 + len(layer) for layer in layers)))
    for at, number in enumerate(settings + (table_bit & 0x7FFF, table_bit >> 15)):
        plan[at] = number
    for at, number in enumerate(_neurons(header, layers, base), 8):
        plan[at] = number
    return plan


def _neurons(header: Header, layers: list[list[list[int]]], base: int) -> "Iterator[int]":
    for taps in header.neurons(layers):
        yield base ** len(taps)
        yield len(taps)
        yield from taps
