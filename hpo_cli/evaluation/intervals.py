"""Prediction intervals for numbers: conformal, on out-of-fold errors that are divided by their expected size
(Lei et al., 2018). A small model predicts that size, so an interval is wide where errors have been large."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hpo_cli.arrays import Floats, Inputs, Ints, Predict, Truth
from hpo_cli.config.sections import Loss
from hpo_cli.data.columns import Column
from hpo_cli.data.folds import Fold
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.data.target import Target
from hpo_cli.errors import InputError
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.evidence import Evidence
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.problem import Problem

_LEVELS = np.array([*np.arange(1, 100) / 100, 0.995, 0.999])
_MOST_ROWS, _MOST_ROUNDS, _SIZE_FOLDS = 8000, 50, 3  # these bound the time
_FEWEST_ROWS, _FEWEST_BLOCKS = 20, 4
_PARTS = 5  # each is covered by the others' errors, or by those before it
_LEAST_SIZE = 0.05  # of the mean error. Rows that were predicted exactly would otherwise get no room at all
_SIZE_MODEL = {"learning_rate": 0.15, "num_leaves": 6, "min_data_in_leaf": 40, "max_bin": 63, "lambda_l2": 5.0}


@dataclass(frozen=True)
class Intervals:
    """At each of `levels`, a row's interval runs from `lower` to `upper` times its expected error, about its
    prediction. `covered` is the share of the out-of-fold rows that it held, when it was set without them."""

    levels: list[float]
    lower: list[float]
    upper: list[float]
    covered: list[float]
    floor: float | None  # 0, if no target was below it
    unit: float  # of the expected error
    features: list[int]  # positions of those that its model sees, before the prediction and any exposure
    size_model: str  # LightGBM's text

    @cached_property
    def _size(self) -> Predict:
        return family_named(REFERENCE_FAMILY).load(self.size_model.encode())

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_size"}

    def coverage_at(self, level: float) -> float:
        if not 0 < level < 1:
            raise InputError(f"An interval is a share between 0 and 1, such as 0.9, and not {level:g}.")
        if not self.levels[0] <= level <= self.levels[-1]:
            raise InputError(
                f"This model's out-of-fold errors support an interval of {self.levels[0]:g} to {self.levels[-1]:g}, "
                f"and not of {level:g}."
            )
        return float(np.interp(level, self.levels, self.covered))

    def around(self, predictions: Floats, rows: Inputs, level: float) -> tuple[Floats, Floats]:
        if not len(predictions):
            return predictions, predictions
        size = self.unit * self._size(_clues(predictions, rows, self.features, self.unit), None)
        lower, upper = (predictions + size * np.interp(level, self.levels, end) for end in (self.lower, self.upper))
        return (lower, upper) if self.floor is None else (np.maximum(lower, self.floor), np.maximum(upper, self.floor))


def _clues(predictions: Floats, rows: Inputs | None, features: list[int], unit: float) -> Floats:
    if rows is None or not features:
        return predictions[:, None] / unit
    return np.column_stack(
        [rows.matrix[:, features], predictions / unit, *([] if rows.exposure is None else [rows.exposure])]
    )


def calibrate(
    evidence: Evidence,
    predictions: Floats,
    is_in_time: bool,
    table: Table | None = None,
    features: tuple[int, ...] = (),
) -> Intervals | None:
    """`table` has the evidence's rows. Without it, only the prediction tells of an error's size."""
    truth = evidence.truth
    rows = np.flatnonzero(np.ones(len(truth.y)) if truth.weight is None else truth.weight)
    if table is not None:  # repeated folds predict a row several times
        rows = rows[np.unique(table.positions[rows], return_index=True)[1]]
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    errors, blocks = (truth.y - predictions)[rows], np.unique(evidence.blocks[rows], return_inverse=True)[1]
    if len(rows) < _FEWEST_ROWS or (count := int(blocks.max()) + 1) < _FEWEST_BLOCKS:
        return None
    unit = float(np.abs(errors).mean()) or 1e-300
    clues = _clues(predictions[rows], table.take(rows).inputs if table else None, list(features), unit)
    categorical = [at for at, position in enumerate(features) if table and position in table.schema.categorical]
    parts = blocks * min(_PARTS, count) // count
    pairs = [(parts < at, parts == at) for at in range(1, int(parts.max()) + 1)]
    if not is_in_time:
        pairs = [(blocks % _SIZE_FOLDS != at, blocks % _SIZE_FOLDS == at) for at in range(_SIZE_FOLDS)]
    folds = [Fold(str(at), 0, np.flatnonzero(train), np.flatnonzero(valid)) for at, (train, valid) in enumerate(pairs)]
    model, sizes = _size_model(clues, categorical, np.abs(errors) / unit + _LEAST_SIZE, folds)
    scores = errors / (unit * sizes)
    levels = _LEVELS[(1 - _LEVELS) / 2 * (len(rows) + 1) >= 1]
    hits = []
    for part in range(int(is_in_time), int(parts.max()) + 1):
        others = parts < part if is_in_time else parts != part
        lower, upper = _ends(scores[others], parts[others] if is_in_time else None, levels)
        hits.append((lower <= scores[parts == part, None]) & (scores[parts == part, None] <= upper))
    ends = (end.tolist() for end in _ends(scores, parts if is_in_time else None, levels))
    covered, floor = np.concatenate(hits).mean(axis=0).round(4).tolist(), 0.0 if truth.y.min() >= 0 else None
    return Intervals(levels.tolist(), next(ends), next(ends), covered, floor, unit, list(features), model)


def _ends(scores: Floats, periods: Ints | None, levels: Floats) -> tuple[Floats, Floats]:
    """Half of what a level leaves out lies on each side. Errors may grow with time, so the last period can widen it."""
    ordered = np.sort(scores)
    outside = np.maximum(np.floor((1 - levels) / 2 * (len(scores) + 1) + 1e-9).astype(np.int64), 1)
    lower, upper = ordered[outside - 1], ordered[-outside]
    if periods is None:
        return lower, upper
    latest = scores[periods == periods.max()]
    held = ((lower <= latest[:, None]) & (latest[:, None] <= upper)).mean(axis=0)
    late_lower, late_upper = _ends(latest, None, levels)
    is_short = held < levels
    return np.where(is_short, np.minimum(lower, late_lower), lower), np.where(
        is_short, np.maximum(upper, late_upper), upper
    )


def _size_model(clues: Floats, categorical: list[int], sizes: Floats, folds: list[Fold]) -> tuple[str, Floats]:
    """With each row's expected size out of fold. The earliest in time are in no fold, and get their own mean."""
    columns = tuple(Column(str(at), "category" if at in categorical else "number") for at in range(clues.shape[1]))
    table = Table(Schema(columns, Target("error", "regression")), clues, Truth(sizes), None, np.arange(len(sizes)))
    problem = Problem(
        task="regression", classes=0, loss=Loss(name="gamma"), metric="gamma_deviance", own_metric=None,
        also_report=(), monotone=(), categorical=tuple(categorical), most_levels=0, has_exposure=False,
        rows=len(table), features=len(columns), seed=0,
    )  # fmt: skip
    trainers, candidate = Trainers(table, 1), family_named(REFERENCE_FAMILY).candidate(_SIZE_MODEL, problem)
    outcome = CrossValidation(candidate, trainers, folds, problem, lambda to: to.rounds <= _MOST_ROUNDS).finish()
    blind = np.full(len(sizes), sizes[folds[0].train].mean())
    blind[np.concatenate([fold.valid for fold in folds])] = outcome.predictions
    return trainers.fit(outcome.candidate).saved.decode(), blind
