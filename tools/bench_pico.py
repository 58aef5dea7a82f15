"""One decision on the emulated Pico: GCNs, and trees that are walked in viper."""

import ast
from array import array
from collections.abc import Iterator, Sequence
from typing import Any

from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from noctule import PRETRAINED_MODEL
from noctule.emulation.image import fetch_image
from noctule.emulation.pico import EmulatedPico
from noctule.gcn.file import load_model, model_to_bytes
from noctule.learning.evolve import evolve_from_log
from noctule.link.export import EXPORTED_PACKAGE, exported_files
from tools.bench_wall import BYTES_PER_SPLIT
from tools.pico_repl import enter_raw_repl, execute, time_decisions, write_files
from tools.wall_data import COLUMNS, SEEDS, accuracy, evolved, split

_ROW_STRIDE = 70
_FOREST_SIZES = (3, 5, 9, 15, 25, 40)

# It takes its distances as `Network.classify` does, so both pay the same for their input.
_WALKER = """
from array import array
import micropython, time
@micropython.viper
def walk(nodes: ptr16, inputs: ptr16, votes: ptr8) -> int:
    for label in range(4):
        votes[label] = 0
    for tree in range(nodes[0]):
        at = nodes[1 + tree]
        while at < 0x8000:
            at = nodes[at + 3] if inputs[nodes[at]] > nodes[at + 1] else nodes[at + 2]
        votes[at & 15] += 1
    best = 0
    for label in range(4):
        if votes[label] > votes[best]:
            best = label
    return best
def decide(nodes, row, inputs=array('h', range(7)), votes=bytearray(4)):
    index, whole = 0, round
    for distance in row:
        inputs[index] = whole(distance) if distance and 0 < distance < 32767 else 32767
        index += 1
    return walk(nodes, inputs, votes)
def timed_trees(rows):
    nodes, slowest, answers = open('trees', 'rb').read(), 0, []
    for row in rows:
        started = time.ticks_us()
        answer = decide(nodes, row)
        slowest = max(slowest, time.ticks_diff(time.ticks_us(), started))
        answers.append(answer)
    return slowest, answers
"""


def decisions() -> Iterator[tuple[str, str]]:
    """The slowest of 20 test rows. Each GCN is the one of median accuracy among the seeds."""
    pico = EmulatedPico(fetch_image())
    enter_raw_repl(pico)
    write_files(pico, exported_files())
    execute(pico, _WALKER)
    rows = {columns: split(columns)[1].distances_mm[::_ROW_STRIDE] for columns in COLUMNS}

    def timed_model(model: Any, inputs: Any) -> str:  # noqa: ANN401
        write_files(pico, {"model.gcn": model_to_bytes(model)})
        slowest_us, answers = time_decisions(pico, EXPORTED_PACKAGE, "model.gcn", inputs.tolist())
        if answers != model.predict(inputs):
            raise RuntimeError("the board and the host disagree")
        return f"{slowest_us} µs, {model.architecture.table_bytes:,} B"

    for columns in COLUMNS:
        training, test = split(columns)
        scores = {seed: accuracy(columns, evolved(columns, seed).predict(test.distances_mm)) for seed in SEEDS}
        seed = sorted(scores, key=scores.__getitem__)[len(scores) // 2]
        yield f"Pico, `{columns}`: Noctule", f"{timed_model(evolved(columns, seed), rows[columns])}, {scores[seed]:.2%}"
        tree = DecisionTreeClassifier(random_state=0).fit(training.distances_mm, training.labels)
        for name, peer in (("decision tree", tree), _equal_forest(columns, scores[seed])):
            trees = getattr(peer, "estimators_", [peer])
            write_files(pico, {"trees": _packed(trees)})
            slowest_us, answers = ast.literal_eval(execute(pico, f"print(timed_trees({rows[columns].tolist()}))"))
            if peer.classes_[answers].tolist() != peer.predict(rows[columns]).tolist():
                raise RuntimeError("the board and scikit-learn disagree")
            size = BYTES_PER_SPLIT * sum(member.tree_.node_count // 2 for member in trees)
            score = accuracy(columns, peer.predict(test.distances_mm))
            yield f"Pico, `{columns}`: {name}", f"{slowest_us} µs, {size:,} B, {score:.2%}"
    yield "Pico, `fan`: a default evolve", timed_model(evolve_from_log(split("fan")[0]).model, rows["fan"])
    yield "Pico: the pretrained driver", timed_model(load_model(PRETRAINED_MODEL), rows["fan"] // 4)


def _equal_forest(columns: str, wanted: float) -> tuple[str, Any]:
    """The smallest that is as accurate on the test rows, which favours it; or else the largest tried."""
    training, test = split(columns)
    for size in _FOREST_SIZES:
        forest = RandomForestClassifier(size, random_state=0).fit(training.distances_mm, training.labels)
        if accuracy(columns, forest.predict(test.distances_mm)) >= wanted:
            break
    return f"forest of {size}", forest


def _packed(trees: Sequence[Any]) -> bytes:
    words = array("H", [len(trees)] + [0] * len(trees))

    def add(tree: Any, node: int) -> int:  # noqa: ANN401
        if tree.children_left[node] < 0:
            return 0x8000 | int(tree.value[node].argmax())
        children = add(tree, tree.children_left[node]), add(tree, tree.children_right[node])
        words.extend([int(tree.feature[node]), int(tree.threshold[node]), *children])
        return len(words) - 4

    for index, member in enumerate(trees, 1):
        words[index] = add(member.tree_, 0)
    return words.tobytes()
