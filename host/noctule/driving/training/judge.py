"""A candidate architecture's fitness: it copies the teacher, and then drives in the validation rooms."""

from dataclasses import dataclass

from noctule.driving.drivers.layout import architecture_of
from noctule.driving.training.distillation import Demonstration
from noctule.driving.training.policy import Policy
from noctule.gcn.cost import decision_us
from noctule.gcn.genome import Genome
from noctule.runs.folder import Figures
from noctule_sim.sonar.runs import Trial, rates

_SLOTS_A_CHOICE = 4  # far quicker to simulate than 1, and it drives much the same
# Fitness counts in runs that miss their goal, as a share of all runs.
_COLLISION = 2.0
_SECOND = 0.002
_DEGREE_OFF = 0.015  # a few hundred runs are a noisy measure, and the steering error steadies it
_KIB = 0.0002
_MILLISECOND = 0.002


@dataclass(frozen=True, eq=False)
class DrivingJudge:
    demonstration: Demonstration
    trial: Trial
    copy_updates: int

    def student(self, genome: Genome, effort: int = 1) -> tuple[Policy, float]:
        return self.demonstration.distil(architecture_of(genome, self.trial.robot), effort * self.copy_updates)

    def __call__(self, genome: Genome) -> Figures:
        student, error_deg = self.student(genome)
        drove = rates(self.trial.run(student.driver(), slots=_SLOTS_A_CHOICE))
        table_bytes = student.architecture.table_bytes
        time_us = decision_us(student.architecture, len(self.trial.robot.sonar))
        driving = 1 - drove["goal_rate"] + _COLLISION * drove["collision_rate"] + _SECOND * drove["seconds"]
        cost = _KIB * table_bytes / 1024 + _MILLISECOND * time_us / 1000
        return {
            "fitness": driving + _DEGREE_OFF * error_deg + cost,
            "goal_rate": drove["goal_rate"],
            "collision_rate": drove["collision_rate"],
            "steering_error_deg": error_deg,
            "table_bytes": table_bytes,
            "decision_us": time_us,
        }
