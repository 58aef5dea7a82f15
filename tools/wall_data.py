"""The wall-following data, split as every benchmark splits it."""

import os
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import NDArray

from noctule.gcn.model import Model
from noctule.learning.evolve import LogSearch, evolve_from_log
from noctule.logs.log import Log, LogFormat, read_logs

TRAINING_ROWS = 4092
SEEDS = range(5)
COLUMNS = {"front": "12,13,14,15,18,19,20", "fan": "7,9,11,13,15,17,19"}
MAX_BYTES = {"front": 160, "fan": 640}
SEVEN_SETS = {
    "fan": COLUMNS["fan"],
    "even": "8,10,12,14,16,18,20",
    "ring": "1,4,8,11,15,18,22",
    "five": "7,10,13,16,19",
    "side": "13,14,15,16,17,18,19",
    "wide": "4,7,10,13,16,19,22",
    "three": "10,13,19",
}
SEVEN_SETS_MAX_BYTES = 2048


def wall_path() -> str:
    return os.environ["NOCTULE_WALL_FOLLOWING"]


@cache
def split(columns: str) -> tuple[Log, Log]:
    """The training rows and the test rows."""
    log = read_logs([wall_path()], LogFormat((COLUMNS | SEVEN_SETS)[columns].split(","), "25", "m"))
    return part(log, slice(TRAINING_ROWS)), part(log, slice(TRAINING_ROWS, None))


def part(log: Log, rows: slice | NDArray[np.bool_]) -> Log:
    return replace(log, distances_mm=log.distances_mm[rows], labels=log.labels[rows], origins=log.origins[rows])


@cache
def evolved(columns: str, seed: int) -> Model:
    return evolve_from_log(split(columns)[0], LogSearch(max_bytes=MAX_BYTES[columns]), seed=seed).model


def accuracy(columns: str, answers: NDArray[np.object_] | list[str]) -> float:
    return float(np.mean(split(columns)[1].labels == np.array(answers, object)))


def flipped(log: Log, share: float, seed: int) -> Log:
    """With exactly this share of the labels changed to another class."""
    rng, labels = np.random.default_rng(seed), log.labels.copy()
    for row in rng.choice(len(labels), round(share * len(labels)), replace=False):
        labels[row] = rng.choice(sorted(set(log.labels) - {labels[row]}))
    return replace(log, labels=labels)
