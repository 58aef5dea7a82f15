"""The default method on a log: evolution chooses a plan, and a network grows by it."""

from dataclasses import dataclass, replace
from math import inf, log2
from typing import Self

import numpy as np
from numpy.typing import NDArray

from noctule.errors import BadInput
from noctule.gcn.architecture import Architecture
from noctule.gcn.cost import DECISION_LIMIT_US, decision_us
from noctule.gcn.plan import GrowthPlan, PlanBreeder
from noctule.gcn.search import ArchitectureSearch
from noctule.learning.habits import likeliest_delay_rows, mirror_helps, neglects_a_class
from noctule.learning.judge import Judge
from noctule.learning.labelling import Labelling
from noctule.learning.learner import Learned, describe, verdict
from noctule.learning.mirror import Mirror
from noctule.learning.replay import row_ms
from noctule.learning.rows import is_drive, rows_before
from noctule.learning.settings import LogSearch
from noctule.learning.training_set import BALANCE_BY_WEIGHTS, TrainingSet
from noctule.logs.log import Log
from noctule.runs.folder import Figures
from noctule_fw.model.model_file import MAX_SENSORS

_CARRY_SHIFTS = (0, 3, 2, 1)
_COST_PER_DOUBLING = 0.00005  # of the model's bytes, in the units of an error rate
_COST_PER_BIN = 0.02  # as a share of the loss, so that jitter is not split into classes
# Taps cost bytes and time that `max_bytes` does not count, so a small budget also means few of them.
_BUDGET_BYTES_A_TAP = 8
_TAPS_IN_ANY_BUDGET = 20
_LEAST_TAPS_CHARGED = 4
_FOUNDERS = ((24, 4, 4, 3.0), (24, 4, 4, 1.0), (64, 4, 2, 30.0), (64, 4, 2, 10.0), (48, 3, 4, 100.0), (8, 4, 4, 3.0))
"""Neurons, taps, bits and ridge, for exact labels and for noisy ones. The first is tried with each class count."""
_CAUTIOUS_FOUNDER = (48, 2, 4, 100.0)  # for labels that are doubtful


@dataclass(frozen=True, eq=False)
class GrowthLearner:
    """A `Learner`."""

    judge: Judge
    settings: LogSearch
    delay_rows: int = 0
    """The judge's training set has it already."""
    row_ms: int = 0

    @classmethod
    def of_log(
        cls,
        log: Log,
        labellings: dict[int, Labelling],
        steering: NDArray[np.float64] | None,
        mirror: Mirror | None,
        settings: LogSearch,
        seed: int,
    ) -> Self:
        """The delay, the mirror and the balance are settled first, as no plan changes which are right."""
        if settings.mirror and not mirror:
            raise BadInput(
                "A mirror needs an opposite for every sensor and class; check `angles_deg` and `steer_deg`, "
                "or leave `settings={'mirror': 'true'}` out."
            )
        in_order = is_drive(log)
        training = TrainingSet(log.distances_mm, labellings, None, seed)
        delay_rows = settings.delay_rows or 0
        if settings.delay_rows is None and in_order:
            delay_rows = likeliest_delay_rows(log, training)
        training = replace(training, distances_mm=log.distances_mm[rows_before(log, delay_rows)])
        if mirror and (mirror_helps(training, mirror) if settings.mirror is None else settings.mirror):
            training = replace(training, mirror=mirror)
        is_fixed = settings.carry_shift is not None or not in_order
        carry_shifts = (settings.carry_shift or 0,) if is_fixed else _CARRY_SHIFTS
        # A person mostly drives straight on, but it is their turns that matter.
        may_balance = len(labellings) == 1 if settings.balanced is None else settings.balanced
        training = replace(training, favours_rare=may_balance and neglects_a_class(training))
        balanced = may_balance and any((settings.balanced, training.favours_rare, log.labels_are_degrees, delay_rows))
        judge = Judge(training, carry_shifts, float(balanced), steering if len(labellings) > 1 else None)
        return cls(judge, settings, delay_rows, row_ms(log))

    @property
    def _training(self) -> TrainingSet:
        return self.judge.training

    def search(self) -> ArchitectureSearch[GrowthPlan]:
        counts = tuple(self._training.labellings)
        breeder, balance, shapes = PlanBreeder(self._fits, counts), self.judge.balance, list(_FOUNDERS)
        if self._training.favours_rare:
            breeder, balance = replace(breeder, balances=(BALANCE_BY_WEIGHTS,)), BALANCE_BY_WEIGHTS
            shapes[0] = _CAUTIOUS_FOUNDER
        first, *others = (
            GrowthPlan(self._training.usual_classes, *shape, balance=balance or index % 2 / 2)
            for index, shape in enumerate(shapes)
        )
        founders = [*(replace(first, classes=count) for count in counts), *others]
        search = self.settings.search(breeder, self._verdict, describe, parent_share=0.3)
        return replace(search, founders=founders)

    def finish(self, genome: GrowthPlan) -> Learned:
        _, carry_shift, validation = self.judge.validate(genome)
        grown = self._training.grown_on_all(genome)
        # Validation cannot vouch for a class that lies in one block.
        for balance in np.arange(genome.balance + 0.25, 1.01, 0.25).tolist():
            if not self._training.knows_every_class(genome, grown):
                weighted = self._training.grown_on_all(replace(genome, balance=balance))
                grown = weighted if self._training.knows_every_class(genome, weighted) else grown
        carry = carry_shift, self.row_ms if carry_shift else 0
        architecture = Architecture.grown(grown.neurons, genome.classes, genome.bits, *carry)
        notes = {"delay_rows": self.delay_rows, "mirrored": self._training.mirror is not None}
        notes["balanced"] = bool(self.judge.balance)
        validation = replace(validation, delay_rows=self.delay_rows)
        return Learned(architecture, grown.scores, validation, notes, grown.logits_per_step)

    def _fits(self, plan: GrowthPlan) -> bool:
        outline, max_bytes, limit_us = plan.outline, self.settings.max_bytes, self.settings.max_decision_us
        most_taps = inf if limit_us else max(_TAPS_IN_ANY_BUDGET, max_bytes / _BUDGET_BYTES_A_TAP)
        sensors = min(self._training.distances_mm.shape[1], MAX_SENSORS)  # a model of more runs on no board
        return (
            outline.table_bytes <= max_bytes
            and plan.neurons * max(plan.taps, _LEAST_TAPS_CHARGED) <= most_taps
            and decision_us(outline, sensors) <= (limit_us or DECISION_LIMIT_US)
        )

    def _verdict(self, plan: GrowthPlan) -> Figures:
        loss, carry_shift, score = self.judge.validate(plan)
        genes = {gene: value for gene, value in vars(plan).items() if gene != "classes"} | {"carry_shift": carry_shift}
        loss *= 1 + _optimism(plan) + _COST_PER_BIN * (plan.classes - min(self._training.labellings))
        fitness = loss + _COST_PER_DOUBLING * log2(plan.outline.model_bytes)
        return verdict(fitness, score, plan.outline) | genes


def _optimism(plan: GrowthPlan) -> float:
    """Blocks share their lap with the training rows, and so flatter a network that remembers places. Many neurons with
    few taps and a firm ridge do better on a new lap than validation shows, by about this share of the loss.
    """
    shortfalls = 64 / plan.neurons, 128 / (plan.neurons * plan.bits), 10 / plan.ridge
    return 0.025 * max(0, plan.taps - 4) + 0.015 * sum(max(0, log2(shortfall)) for shortfall in shortfalls)
