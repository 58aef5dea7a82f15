"""The two ways from rooms to a model. Each stage runs on the shared loop, and so can be resumed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from noctule.driving.drivers.examples import Examples, watch
from noctule.driving.drivers.layout import CLASS_COUNTS, architecture_of, driving_model, matrix_shapes
from noctule.driving.drivers.tracking import can_track
from noctule.driving.environments import Environments
from noctule.driving.settings import DriverSearch
from noctule.driving.training.distillation import Demonstration
from noctule.driving.training.judge import DrivingJudge
from noctule.driving.training.paper import PAPER_SIGNALS, PaperJudge, Scans, paper_architecture, paper_shape
from noctule.driving.training.policy import Policy
from noctule.driving.training.reinforcement import RewardTraining
from noctule.driving.training.training_rooms import TrainingRooms
from noctule.gcn.cost import decision_us
from noctule.gcn.genome import FineBreeder, Genome, PaperBreeder
from noctule.gcn.model import Model
from noctule.progress import Report
from noctule.runs.folder import Figures, RunFolder
from noctule.runs.loop import run_search
from noctule_sim.rooms.suites import Split
from noctule_sim.sonar.rule import Rule
from noctule_sim.spec.robot import Robot

REWARD_STAGES = ("teacher", "final")
"""The stages of reward training, each with a folder inside the run's."""
_TEACHER_LAYERS = 8
_EXAMPLES_A_ROOM = 200
_RANDOM_DRAWS = 30
_FINAL_COPY_EFFORT = 5


def breeder_for(settings: DriverSearch, robot: Robot) -> PaperBreeder:
    fits = partial(_fits, settings, robot)
    if settings.method == "paper":
        return PaperBreeder(fits, CLASS_COUNTS, [paper_shape(len(robot.sonar))])
    # Reward training needs sums that it can differentiate, so there is no Main group.
    return FineBreeder(fits, CLASS_COUNTS, matrix_shapes(robot), bits=(4,), most_layers=9, main_share=0)


def _fits(settings: DriverSearch, robot: Robot, genome: Genome) -> bool:
    if settings.method == "paper":
        return paper_architecture(genome, len(robot.sonar)).table_bytes <= settings.max_bytes
    architecture = architecture_of(genome, robot)
    is_quick = decision_us(architecture, len(robot.sonar)) <= settings.max_decision_us
    return is_quick and architecture.table_bytes <= settings.max_bytes and can_track(architecture)


@dataclass(frozen=True)
class Recipe:
    settings: DriverSearch
    robot: Robot
    seed: int
    jobs: int | None
    folder: RunFolder | None
    report: Report

    @property
    def environments(self) -> Environments:
        return Environments(self.settings, self.robot, self.seed)

    def by_reward(self) -> tuple[Model, list[Figures]]:
        """Train a roomy teacher on reward, evolve candidates that copy it, and finish the winner on reward."""
        settings, environments = self.settings, self.environments
        rng = np.random.default_rng([self.seed, 0])
        self._report(0)(0, 1, "drawing rooms and compiling")
        rooms = TrainingRooms.of(environments.training_rooms(settings.training_rooms), self.robot, settings)
        blank = Policy.blank(self.robot, architecture_of(self._teacher_genome(rng), self.robot))
        teacher = self._reinforce("teacher", blank, rooms, settings.teacher_rounds, 0)
        driver, trials = teacher.driver(), environments.demonstration_trials(1 + settings.examples // _EXAMPLES_A_ROOM)
        seen = Examples.joined([watch(trial, driver, driver, settings.examples) for trial in trials])
        judge = DrivingJudge(
            Demonstration.of(teacher, seen, rng),
            environments.trial(Split.VALIDATION, range(settings.judging_rooms)),
            settings.copy_updates,
        )
        genome, history = self._search(judge, "{goal_rate:.1%} goals", settings.teacher_rounds)
        student, _ = judge.student(genome, _FINAL_COPY_EFFORT)
        done = settings.teacher_rounds + settings.generations
        return self._reinforce("final", student, rooms, settings.final_rounds, done).model(), history

    def by_paper(self) -> tuple[Model, list[Figures]]:
        """Set cells that learn, in one shot, what the hand-written rule does."""
        settings, sonars = self.settings, len(self.robot.sonar)

        def scans(split: Split, rooms: int) -> Scans:
            seen = watch(self.environments.trial(split, range(rooms)), Rule(), Rule(), settings.examples)
            return Scans.of(self.robot, seen.states, seen.steer_deg)

        training = scans(Split.TRAINING, settings.training_rooms)
        judge = PaperJudge(sonars, training, scans(Split.VALIDATION, settings.judging_rooms))
        genome, history = self._search(judge, "{error:.1%} error", 0)
        architecture = paper_architecture(genome, sonars)
        return driving_model(self.robot, architecture, training.teach(architecture), PAPER_SIGNALS), history

    def _teacher_genome(self, rng: np.random.Generator) -> Genome:
        rows, columns = shape = matrix_shapes(self.robot)[-1]
        others = rng.integers((1, 0), (rows, columns), (_TEACHER_LAYERS, 2, 2)).tolist()
        return Genome(tuple(((0, 0), tuple(first), tuple(second)) for first, second in others), (), 7, shape, 4)

    def _reinforce(self, stage: str, policy: Policy, rooms: TrainingRooms, rounds: int, done: int) -> Policy:
        search = RewardTraining(policy, rooms, self.settings.training, rounds)
        folder = self.folder and self.folder.stage(stage)
        seed, report = self.seed + (1 + REWARD_STAGES.index(stage) << 32), self._report(done, f"{stage} training: ")
        return search.finished(run_search(search, seed=seed, jobs=self.jobs, folder=folder, report=report)[0])

    def _search(self, judge: Callable[[Genome], Figures], best: str, done: int) -> tuple[Genome, list[Figures]]:
        settings, breeder = self.settings, breeder_for(self.settings, self.robot)
        if settings.wiring == "random":
            rng = np.random.default_rng([self.seed, 1])
            genomes = [breeder.trimmed(breeder.random(rng), rng) for _ in range(_RANDOM_DRAWS)]
            return max(genomes, key=lambda genome: architecture_of(genome, self.robot).table_bytes), []
        search = settings.search(
            breeder,
            judge,
            lambda verdict: f"best {best.format(**verdict)} in {verdict['table_bytes']:,.0f} B",
            parent_share=0.25,
        )
        report = self._report(done, "search: ")
        population, history = run_search(search, seed=self.seed, jobs=self.jobs, folder=self.folder, report=report)
        return population[0].genome, history

    def _report(self, before: int, label: str = "") -> Report:
        """All the stages share one bar."""
        settings = self.settings
        rounds = 0 if settings.method == "paper" else settings.teacher_rounds + settings.final_rounds
        return lambda done, _, status: self.report(before + done, settings.generations + rounds, label + status)
