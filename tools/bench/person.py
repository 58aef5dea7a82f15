"""Learning from a real person's steering, and from a script that is late and lapses, beside forests and a tree."""

import os
import tempfile
from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score, recall_score
from sklearn.tree import DecisionTreeClassifier

from noctule.cli.trial_drive import trial_drive
from noctule.emulation.rig import Rig
from noctule.emulation.virtual import VirtualRobot
from noctule.learning.evolve import LogSearch, evolve_from_log
from noctule.learning.rows import rows_before
from noctule.logs.log import Log, LogFormat, read_logs
from noctule.robot.describing.template import parse_robot_toml, robot_toml
from noctule.robot.running.recording import Recording
from noctule.robot.running.session import Session
from noctule_sim.rooms.suites import SUITES, draw_room
from noctule_sim.sonar.rover import Rover
from noctule_sim.spec.robot import Robot
from tools.bench.wall import carried
from tools.wall_data import SEEDS, part

_DRIVES = 5
_ROOMS_A_DRIVE = 4
_SECONDS_A_ROOM = 60
_LATE_SLOTS = 10  # 300 ms
_LAPSES_A_SLOT = 0.01
_LAPSE_SLOTS = (5, 25)
_NEAR_MM = 450
_FAR_MM = 1500
_LIKING_FOR_LEFT_MM = 700


def real_steering() -> Iterator[tuple[str, str]]:
    """The first three quarters of the log train. Each fifth of those is also held out in turn, for more test rows."""
    log = read_logs([os.environ["NOCTULE_PIBOT_TRACK"]], LogFormat(["3", "4", "5", "6"], "1", "cm", keep=["2>0"]))
    rows = len(log.labels) * 3 // 4
    early, fifths = part(log, slice(rows)), np.arange(rows) * 5 // rows
    cases = {
        "the last quarter": [(early, part(log, slice(rows, None)))],
        "held-out fifths": [(part(early, fifths != held), part(early, fifths == held)) for held in range(5)],
    }

    def gcn(settings: LogSearch, training: Log, test: Log, seed: int) -> Any:  # noqa: ANN401
        return np.array(evolve_from_log(training, settings, seed=seed, jobs=1).model.predict(test.distances_mm), int)

    def forest(weights: str | None, training: Log, test: Log, seed: int) -> Any:  # noqa: ANN401
        peer = RandomForestClassifier(min_samples_leaf=10, class_weight=weights, random_state=seed)
        return peer.fit(training.distances_mm, training.labels.astype(int)).predict(test.distances_mm)

    learners = {
        "Noctule": partial(gcn, LogSearch()),
        "forest with class weights": partial(forest, "balanced"),
        "Noctule, `balanced=false`": partial(gcn, LogSearch(balanced=False)),
        "plain forest": partial(forest, None),
    }
    for case, splits in cases.items():
        labels = np.concatenate([test.labels for _, test in splits]).astype(int)
        for name, learn in learners.items():
            runs = [np.concatenate([learn(*split, seed) for split in splits]) for seed in SEEDS]
            recalls = np.array([recall_score(labels, answers, average=None) for answers in runs])
            means, accuracy = recalls.mean(axis=1), fmean(accuracy_score(labels, answers) for answers in runs)
            figures = f"mean recall {means.mean():.1%} ({means.min():.1%} to {means.max():.1%})"
            yield (
                f"Pi-bot, {case}: {name}",
                f"{figures}, rare turn {recalls[:, -1].mean():.1%}, accuracy {accuracy:.1%}",
            )


def meant_deg(distances_mm: NDArray[np.integer], angles_deg: Sequence[int]) -> NDArray[np.int64]:
    """What the person means to steer in each row: away from what is near ahead, and seldom to the right."""
    near_mm, angles = np.minimum(distances_mm, _FAR_MM), np.array(angles_deg)
    is_blocked = near_mm[:, np.abs(angles) <= 30].min(axis=1) < _NEAR_MM
    return np.where(is_blocked, np.where(near_mm @ np.sign(angles) > -_LIKING_FOR_LEFT_MM, 60, -60), 0)


def driven(rooms: range) -> Log:
    """A minute in each room on the virtual robot. In a lapse, the person holds the last key."""
    built = parse_robot_toml(robot_toml(measured=True))
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{room}.csv") for room in rooms]
        for room, path in zip(rooms, paths, strict=True):
            robot = VirtualRobot(Rig(built, Rover(draw_room(SUITES["clutter"], room), run=room, wander=True)))
            rng, wishes_deg, lapse_slots, steer_deg = np.random.default_rng(room), deque([0] * _LATE_SLOTS), 0, 0
            with Session(robot.port()) as session, Recording(path, session.sonars) as recording:
                session.arm()
                for reading in session.readings(_SECONDS_A_ROOM):
                    recording.add(reading)
                    seen_mm = np.array([[distance_mm or _FAR_MM for distance_mm in reading.distances_mm]])
                    wishes_deg.append(int(meant_deg(seen_mm, built.robot.angles_deg)[0]))
                    wish_deg = wishes_deg.popleft()
                    lapse_slots = int(rng.integers(*_LAPSE_SLOTS)) if rng.random() < _LAPSES_A_SLOT else lapse_slots - 1
                    steer_deg = steer_deg if lapse_slots > 0 else wish_deg
                    session.steer(steer_deg)
        return read_logs(paths)


def _recalls(answers_deg: NDArray[np.int64], test: Log, delay_rows: int) -> list[float]:
    """Of what was meant, of the keys after the learner's delay, and of the keys in the same row."""
    keys_deg = test.labels.astype(int)
    return [
        balanced_accuracy_score(meant_deg(test.distances_mm, Robot().angles_deg), answers_deg),
        balanced_accuracy_score(keys_deg, answers_deg[rows_before(test, delay_rows)]),
        balanced_accuracy_score(keys_deg, answers_deg),
    ]


def noisy_steering() -> Iterator[tuple[str, str]]:
    """Each drive trains once, and tests the next one's learners. The peers get the GCN's delay and carry."""
    logs = [driven(range(drive * _ROOMS_A_DRIVE, (drive + 1) * _ROOMS_A_DRIVE)) for drive in range(_DRIVES)]
    peers: dict[str, Any] = {
        "forest of 100": RandomForestClassifier(class_weight="balanced", random_state=0),
        "tree of 32 leaves": DecisionTreeClassifier(class_weight="balanced", max_leaf_nodes=32, random_state=0),
    }
    for case, settings in {"delay chosen": LogSearch(), "no delay": LogSearch(delay_rows=0)}.items():
        recalls: dict[str, list[list[float]]] = {name: [] for name in ("Noctule", *peers)}
        drives = []
        for seed, (training, test) in enumerate(zip(logs, [logs[-1], *logs], strict=False)):
            model = evolve_from_log(training, settings, seed=seed).model
            delay_rows, shift = model.notes["delay_rows"], model.architecture.carry_shift
            recalls["Noctule"].append(_recalls(np.array(model.predict(test.distances_mm), int), test, delay_rows))
            drives.append(trial_drive(model, None, 0, None) or {})
            for name, peer in peers.items():
                peer.fit(training.distances_mm[rows_before(training, delay_rows)], training.labels.astype(int))
                answers = carried(peer.predict_proba(test.distances_mm), shift).argmax(axis=1)
                recalls[name].append(_recalls(peer.classes_[answers], test, delay_rows))
        for name, own in recalls.items():
            figures = "{:.1%} of what was meant, {:.1%} of the keys, {:.1%} row for row".format(*np.mean(own, axis=0))
            yield f"A person, {case}: {name}", figures
        cells, straight = fmean(drive["cells_visited"] for drive in drives), drives[0]["baselines"]["straight"]
        wins = sum(drive["beats_straight"] for drive in drives)
        figures = f"{cells:.1f} cells against {straight['cells_visited']:.1f}; {wins} of {_DRIVES} models win"
        collisions = fmean(drive["collision_rate"] for drive in drives)
        figures += f"; {collisions:.1%} collisions against {straight['collision_rate']:.1%}"
        yield f"A person, {case}: driving beside `straight`", figures
