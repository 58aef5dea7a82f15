"""A GCN as a scikit-learn classifier. docs/adapters.md describes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from noctule import __version__
from noctule.errors import BadInput
from noctule.gcn.model import Model, Sensor, whole_millimetres
from noctule.gcn.scale import check_rows
from noctule.learning.angles import sensors_at, steering_of
from noctule.learning.growth import GrowthLearner
from noctule.learning.habits import neglects_a_class
from noctule.learning.judge import Judge
from noctule.learning.labelling import Labelling
from noctule.learning.mirror import mirror_of
from noctule.learning.settings import LogSearch
from noctule.learning.training_set import TrainingSet
from noctule.logs.distances import UNIT_CURE
from noctule.logs.numbers import MM_PER_UNIT
from noctule.runs.loop import run_search
from noctule_fw.model.model_file import MAX_CLASSES, MAX_NAME_LENGTH, MAX_SENSORS
from noctule_sim.kernels.arrays import Floats
from noctule_sim.spec.settings import validated

MAX_FEATURES = 32_767  # a tap names its input in 16 bits
_MOST_LEVELS = 4096
_USUAL = LogSearch()


@dataclass(eq=False, repr=False, kw_only=True)
class GCNClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Evolves a network of lookup tables, as `noctule evolve` does from a log."""

    max_bytes: int = _USUAL.max_bytes
    """Of the tables."""
    generations: int = _USUAL.generations
    population: int = _USUAL.population
    unit: str | None = None
    """Says that the features are distances, which a board can take. NaN, zero or less is then no echo."""
    angles_deg: Sequence[float] | None = None
    """Each feature's sonar, with left positive."""
    steer_deg: Mapping[Any, float] | None = None
    """Each label's steering, with left positive."""
    mirror: bool = False
    """Also learn each row with left and right exchanged."""
    balanced: bool = False
    """Aim for mean recall, in which a rare class counts as much as a common one, and not for accuracy."""
    delay_rows: int = 0
    """The rows of `fit` are a drive, in which each label follows its cause by this many."""
    carry_shift: int = 0
    """Unless it is 0, all rows are a drive, in which a decision starts from the last one's totals shifted by this."""
    random_state: int | np.random.RandomState | None = None
    n_jobs: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        settings = self._settings()
        values, labels = validate_data(self, X, y, dtype=float, ensure_all_finite=not self.unit)
        check_classification_targets(labels)
        self.classes_, indices = np.unique(labels, return_inverse=True)
        count = len(self.classes_)
        _check_sizes(count, values.shape[1], MAX_SENSORS if self.unit else MAX_FEATURES)
        names = getattr(self, "feature_names_in_", [f"x{at}" for at in range(values.shape[1])])
        sensors = sensors_at(tuple(map(Sensor, names)), self.angles_deg)
        self._levels = None if self.unit else [_levels(feature) for feature in values.T]
        rows = np.arange(len(indices)) if self.carry_shift else _stratified(indices)
        labelling = Labelling(tuple(map(str, self.classes_)), indices[rows])
        steer_deg = None if self.steer_deg is None else {str(label): deg for label, deg in self.steer_deg.items()}
        classes = steering_of(labelling, steer_deg)
        mirror = mirror_of(sensors, {count: classes}) if self.mirror else None
        if self.mirror and not mirror:
            raise BadInput("`mirror` needs an opposite for every sensor and class; check `angles_deg` and `steer_deg`.")
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        inputs = self._inputs(values)[np.maximum(rows - self.delay_rows, 0)]
        training = TrainingSet(inputs, {count: labelling}, mirror, seed)
        training = replace(training, favours_rare=self.balanced and neglects_a_class(training))
        judge = Judge(training, (self.carry_shift,), float(self.balanced))
        learner = GrowthLearner(judge, settings, self.delay_rows)
        ranking, self.history_ = run_search(learner.search(), seed=seed, jobs=effective_n_jobs(self.n_jobs))
        architecture, scores, _, choices, self._logits_per_step = learner.finish(ranking[0].genome)
        notes = {"version": __version__, "settings": {"seed": seed, **settings.described()}, **choices}
        self._model = Model(sensors, classes, architecture, scores, notes=notes)
        self.model_bytes_ = architecture.model_bytes
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        winners = self._logits(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])

    def predict_proba(self, X: ArrayLike) -> Floats:
        return np.asarray(softmax(self._logits(X), axis=1))

    def decision_function(self, X: ArrayLike) -> Floats:
        """The tables' totals as logits. With two classes, the second's lead."""
        logits = self._logits(X)
        return logits[:, 1] - logits[:, 0] if len(self.classes_) == 2 else logits

    def to_model(self) -> Model:
        """For `save_model` and `flash`. It reads millimetres, and its classes are in the order of `classes_`."""
        check_is_fitted(self)
        if self._levels is not None:
            raise BadInput("A board reads distances, but these features have no unit; fit with `unit='mm'`.")
        names = [name for name, _ in (*self._model.sensors, *self._model.classes)]
        if odd := [name for name in names if not (0 < len(name) <= MAX_NAME_LENGTH and name.isprintable())]:
            raise BadInput(f"A board takes names of 1 to {MAX_NAME_LENGTH} printable letters; rename {odd[0]!r:.80}.")
        return self._model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = bool(self.unit)
        return tags

    def _settings(self) -> LogSearch:
        if self.unit is not None and self.unit not in MM_PER_UNIT:
            raise BadInput(f"`unit` cannot be {self.unit!r}; give one of {', '.join(MM_PER_UNIT)}.")
        given = {name: value for name, value in self.get_params().items() if name in LogSearch.model_fields}
        return validated(LogSearch, given, type(self).__name__)

    def _inputs(self, values: Floats) -> NDArray[np.int16]:
        """A tap only compares, so a feature with no unit can be its rank."""
        if self._levels is None:
            distances_mm = values * MM_PER_UNIT[str(self.unit)]
            check_rows(distances_mm, f"`X`, read in {self.unit},", UNIT_CURE)
            return whole_millimetres(distances_mm)
        return np.array(
            [own.searchsorted(feature) for own, feature in zip(self._levels, values.T, strict=True)], np.int16
        ).T

    def _logits(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, reset=False, dtype=float, ensure_all_finite=not self.unit)
        shift = self._model.architecture.carry_shift
        totals = np.concatenate(list(self._model.carried_totals(self._inputs(values))))
        return np.asarray(totals * (self._logits_per_step or 1) * (1 - 0.5**shift if shift else 1), float)


def _check_sizes(classes: int, features: int, most_features: int) -> None:
    if classes == 1:
        raise BadInput("`y` has only one class; give rows of two or more.")
    if classes > MAX_CLASSES:
        raise BadInput(f"`y` has {classes} classes, over the limit of {MAX_CLASSES}; use `OneVsRestClassifier`.")
    if features > most_features:
        raise BadInput(f"`X` has {features} features, over the limit of {most_features:,}; select some.")


def _levels(feature: Floats) -> Floats:
    """Halfway between neighbouring values."""
    values = np.unique(feature)
    return (values[:-1] / 2 + values[1:] / 2)[:: 1 + len(values) // _MOST_LEVELS]


def _stratified(labels: NDArray[np.intp]) -> NDArray[np.intp]:
    """An order that spreads each class evenly, since validation holds out blocks. Neighbours in a class stay so."""
    progress = np.empty(len(labels))
    for label, rows in enumerate(np.bincount(labels)):
        progress[labels == label] = (np.arange(rows) + 0.5) / rows
    return np.argsort(progress, kind="stable")
