"""The search for a driver's wiring: students of several shapes are pruned and regrown, and the worst drops out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from noctule.driving.drivers.examples import watch
from noctule.driving.drivers.layout import CLASSES, sources_of
from noctule.driving.drivers.model_driver import model_driver
from noctule.driving.settings import DriverSearch
from noctule.driving.training.growth import Demonstration, levels_of, randomly_wired
from noctule.driving.training.practice import Practice
from noctule.driving.training.student import Student
from noctule.driving.training.sway import SWAY_TAPS, sways
from noctule.driving.training.teacher import Teacher
from noctule.driving.training.training_rooms import TrainingRooms
from noctule.errors import BadInput
from noctule.gcn.cost import decision_us
from noctule.runs.folder import Arrays, Figures, pack_json, unpack_json
from noctule_fw.model.model_file import MAX_GROWN_NEURONS
from noctule_sim.kernels.arrays import Integers
from noctule_sim.sonar.observations import Controller
from noctule_sim.sonar.runs import Trial, rates
from noctule_sim.spec.robot import Robot

_TAP_COUNTS = (2, 3, 4)  # a board's quickest recall takes up to four
_FEWEST_NEURONS = 4
_EXAMPLES_A_RUN = 250
_SWEEPS = 2
_SLOTS_A_CHOICE = 4  # far quicker to simulate than 1, and it drives much the same
# Fitness counts in runs that miss their goal, as a share of all runs.
_COLLISION = 2.0
_SECOND = 0.002
_NAT = 1.0  # a few hundred runs are a noisy measure, and the divergence from the teacher steadies it
_MILLISECOND = 0.3


def blank_students(settings: DriverSearch, robot: Robot) -> list[Student]:
    """For each count of taps, as many neurons as the budget of bytes and time allows."""
    students = []
    for taps in (taps for taps in _TAP_COUNTS if taps >= SWAY_TAPS * sways(robot)):
        most = min(2 * settings.max_bytes // (2**taps * CLASSES), MAX_GROWN_NEURONS - sways(robot))
        largest_first = (Student.blank(neurons, taps) for neurons in range(most, _FEWEST_NEURONS - 1, -1))
        for student in largest_first:
            built = student.model(robot).architecture
            is_quick = decision_us(built, len(robot.sonar)) <= settings.max_decision_us
            if is_quick and built.table_bytes <= settings.max_bytes:
                students.append(student)
                break
    if not students:
        raise BadInput("Not even the smallest network fits the budget; raise `max_bytes` or max_decision_us.")
    return students


class Ranked(NamedTuple):
    student: Student
    verdict: Figures
    """Empty until it has been grown."""


@dataclass(frozen=True, eq=False)
class WiringSearch:
    """A `Search` for `run_search`. Its state is the students that are left, best first."""

    teacher: Teacher
    rooms: TrainingRooms
    trial: Trial
    """In validation rooms."""
    settings: DriverSearch
    seed: int

    @property
    def generations(self) -> int:
        return self.settings.generations

    @cached_property
    def _shown(self) -> Integers:
        return self._visited(self.teacher, np.random.default_rng(self.seed))

    @cached_property
    def _levels(self) -> Integers:
        return levels_of(self._shown, len(self.rooms.robot.sonar))

    def start(self, rng: Generator) -> list[Ranked]:
        students = blank_students(self.settings, self.rooms.robot)
        if self.settings.wiring == "random":
            students = [randomly_wired(student, self._levels, rng) for student in students]
        return [Ranked(student, {}) for student in students]

    def ask(self, state: list[Ranked], rng: Generator) -> list[tuple[Ranked, Integers, int]]:
        kept = state[: max(len(state) - 1, 1)] if state[0].verdict else state
        return [(ranked, self._shown, int(rng.integers(1 << 62))) for ranked in kept]

    def evaluate(self, candidate: tuple[Ranked, Integers, int]) -> Ranked:
        """A student learns where its teacher drove, and where its own mistakes have taken it."""
        (student, verdict), inputs, seed = candidate
        if verdict:
            inputs = np.vstack([inputs, self._visited(self._driver(student), np.random.default_rng(seed))])
        demonstration = Demonstration.of(self.teacher, inputs, self._levels)
        for _ in range(_SWEEPS):
            student = demonstration.regrown(student, rewires=self.settings.wiring == "evolved")
        return Ranked(student, self._judge(student, demonstration.divergence(student)))

    def tell(self, state: list[Ranked], candidates: Sequence[object], results: Sequence[Ranked]) -> list[Ranked]:
        return sorted(results, key=lambda ranked: ranked.verdict["fitness"])

    def figures(self, state: list[Ranked]) -> Figures:
        best = {f"best_{name}": value for name, value in state[0].verdict.items()}
        return {**best, "mean_fitness": fmean(verdict["fitness"] for _, verdict in state)}

    def status(self, state: list[Ranked]) -> str:
        return "best {goal_rate:.1%} goals in {table_bytes:,.0f} B".format(**state[0].verdict)

    def pack(self, state: list[Ranked]) -> Arrays:
        taps = {f"taps_{at}": student.taps for at, (student, _) in enumerate(state)}
        tables = {f"tables_{at}": student.weights[0] for at, (student, _) in enumerate(state)}
        return {**taps, **tables, "verdicts": pack_json([verdict for _, verdict in state])}

    def unpack(self, arrays: Arrays) -> list[Ranked]:
        verdicts = enumerate(unpack_json(arrays["verdicts"]))
        return [Ranked(Student(arrays[f"taps_{at}"], [arrays[f"tables_{at}"]]), verdict) for at, verdict in verdicts]

    def _driver(self, student: Student) -> Controller:
        """With no carry, since it holds each choice here."""
        model = student.model(self.rooms.robot)
        return model_driver(replace(model, architecture=replace(model.architecture, carry_shift=0)), self.rooms.robot)

    def _visited(self, driver: Controller, rng: Generator) -> Integers:
        """Half of the examples' inputs, from training runs."""
        rooms, examples = self.rooms, self.settings.examples // 2
        runs = rooms.draw_runs(1 + examples // _EXAMPLES_A_RUN, self.settings.training, rng)
        seen = watch(Practice(rooms, runs), driver, driver, examples)
        return seen.states.take(sources_of(rooms.robot), axis=1)

    def _judge(self, student: Student, divergence: float) -> Figures:
        drove = rates(self.trial.run(self._driver(student), slots=_SLOTS_A_CHOICE))
        built = student.model(self.rooms.robot).architecture
        time_us = decision_us(built, len(self.rooms.robot.sonar))
        driving = 1 - drove["goal_rate"] + _COLLISION * drove["collision_rate"] + _SECOND * drove["seconds"]
        return {
            "fitness": driving + _NAT * divergence + _MILLISECOND * time_us / 1000,
            "goal_rate": drove["goal_rate"],
            "collision_rate": drove["collision_rate"],
            "divergence": divergence,
            "table_bytes": built.table_bytes,
            "decision_us": time_us,
            "neurons": built.neurons,
            "taps": student.taps.shape[1],
        }
