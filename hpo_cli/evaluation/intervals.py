"""Prediction intervals for numbers: conformal, on out-of-fold errors that are divided by their expected size
(Lei et al., 2018). A small model predicts that size, so an interval is wide where errors have been large."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Self

import numpy as np

from hpo_cli.arrays import Flags, Floats, Inputs, Ints, Predict, Truth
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
# These three bound the time of fitting the model of the errors' sizes.
_MOST_ROWS = 8000
_MOST_ROUNDS = 50
_SIZE_FOLDS = 3
_FEWEST_ROWS = 20
_FEWEST_BLOCKS = 4
_PARTS = 5  # each is covered by the others' errors, or by those before it
_LEAST_SIZE = 0.05  # of the mean error. Rows that were predicted exactly would otherwise get no room at all
_MANY_GROUPS = 100  # with fewer, each end would cost a group of its own, so both are set by the errors' sizes
_BUNDLES = 1000  # so many blocks are random bundles of rows, or groups enough to count as rows
_LEAST_EXPECTED = 1e-3  # of the mean prediction
_LEAST_GROWTH = 0.25  # of its standard error
_SIZE_MODEL = {"learning_rate": 0.15, "num_leaves": 6, "min_data_in_leaf": 40, "max_bin": 63, "lambda_l2": 5.0}


@dataclass(frozen=True)
class ExposureLaw:
    """How errors grow with exposure, which trees cannot tell beyond the exposures that they saw. The variance from
    chance grows as the prediction does, and that from a wrong rate as its square. Below the mean prediction, all of it
    is taken for chance, which is the cautious side there."""

    mean: float  # of the predictions
    dispersion: float  # the variance over the prediction, at the mean
    growth: float  # of the dispersion, with the prediction
    longest: float  # of the usual exposures

    @classmethod
    def fitted(cls, errors: Floats, predictions: Floats, exposure: Floats) -> Self | None:
        mean = float(predictions.mean())
        if mean <= 0 or not errors.any():
            return None
        ratios = errors**2 / np.maximum(predictions, _LEAST_EXPECTED * mean)
        dispersion = float(ratios.mean())
        centred = predictions - mean
        spread = max(float(centred @ centred), (_LEAST_EXPECTED * mean) ** 2)
        slope = float(centred @ ratios) / spread
        slope_error = float(np.linalg.norm(centred * (ratios - dispersion - slope * centred))) / spread
        # Short exposures hardly show a wrong rate, yet no rate is exactly right.
        growth = min(max(slope, _LEAST_GROWTH * slope_error), dispersion / mean)
        return cls(mean, dispersion, growth, float(np.quantile(exposure, 0.99)))

    def deviation(self, predictions: Floats) -> Floats:
        expected = np.maximum(predictions, _LEAST_EXPECTED * self.mean)
        return np.asarray(np.sqrt(expected * (self.dispersion + self.growth * np.maximum(expected - self.mean, 0))))

    def beyond_the_longest(self, reach: Floats, share: float, predictions: Floats, exposure: Floats) -> Floats:
        """Adjusts `reach` for rows whose exposure is beyond the longest usual one.

        `reach` is the distance to the end below which a `share` of the errors lies. A row of n times the longest
        exposure is a sum of n rows, whose skew fades with the root of n, and leaves a normal distribution."""
        kept = np.sqrt(self.longest / np.maximum(exposure, self.longest))
        return np.asarray(kept * reach + (1 - kept) * NormalDist().inv_cdf(share) * self.deviation(predictions))


@dataclass(frozen=True)
class Intervals:
    """A model's calibrated prediction intervals.

    At each of `levels`, a row's interval runs from `lower` to `upper` times its expected error, about its prediction.
    `covered` is the share of the out-of-fold rows that the interval held, when it was set without them."""

    levels: list[float]
    lower: list[float]
    upper: list[float]
    covered: list[float]
    floor: float | None  # 0, if no target was below it
    unit: float  # of the expected error
    features: list[int]  # positions of those that its model sees, before the prediction and any exposure
    size_model: str  # LightGBM's text
    law: ExposureLaw | None = None  # with it, the model gives the expected error in the law's deviations
    groups: int | None = None  # the number of groups, if they are so few that they limit the levels
    # Whether an interval always holds its prediction, even one below the floor. An older model keeps its old intervals.
    holds_prediction: bool = False

    @cached_property
    def _size(self) -> Predict:
        return family_named(REFERENCE_FAMILY).load(self.size_model.encode())

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_size"}

    def coverage_at(self, level: float) -> float:
        if not 0 < level < 1:
            raise InputError(f"An interval is a share between 0 and 1, such as 0.9, and not {level:g}.")
        if not self.levels[0] <= level <= self.levels[-1]:
            why = (
                f" They come from only {self.groups} groups, and a new one may differ from all." if self.groups else ""
            )
            raise InputError(
                f"This model's out-of-fold errors support an interval of {self.levels[0]:g} to {self.levels[-1]:g}, "
                f"and not of {level:g}.{why}"
            )
        return float(np.interp(level, self.levels, self.covered))

    def around(self, predictions: Floats, rows: Inputs, level: float) -> tuple[Floats, Floats]:
        if not len(predictions):
            return predictions, predictions
        size = self._size(_clues(predictions, rows, self.features, self.unit), None)
        size = size * (self.unit if self.law is None else self.law.deviation(predictions))
        below: Floats = size * np.interp(level, self.levels, self.lower)
        above: Floats = size * np.interp(level, self.levels, self.upper)
        if self.law is not None and rows.exposure is not None:
            below = self.law.beyond_the_longest(below, (1 - level) / 2, predictions, rows.exposure)
            above = self.law.beyond_the_longest(above, (1 + level) / 2, predictions, rows.exposure)
        lower = predictions + below
        upper = predictions + above
        if self.floor is not None:
            lower = np.maximum(lower, self.floor)
            upper = np.maximum(upper, self.floor)
        if self.holds_prediction:
            return np.minimum(lower, predictions), np.maximum(upper, predictions)
        return lower, upper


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
    allows_negative: bool = False,
) -> Intervals | None:
    """Sets intervals from out-of-fold errors, or gives None if there are too few rows or blocks.

    `table` has the evidence's rows. Without it, only the prediction tells of an error's size."""
    truth = evidence.truth
    rows = np.flatnonzero(np.ones(len(truth.y)) if truth.weight is None else truth.weight)
    if table is not None:  # repeated folds predict a row several times
        rows = rows[np.unique(table.positions[rows], return_index=True)[1]]
    rows = np.sort(np.random.default_rng(0).permutation(rows)[:_MOST_ROWS])
    errors = (truth.y - predictions)[rows]
    blocks = np.unique(evidence.blocks[rows], return_inverse=True)[1]
    if len(rows) < _FEWEST_ROWS:
        return None
    count = int(blocks.max()) + 1
    if count < _FEWEST_BLOCKS:
        return None
    unit = float(np.abs(errors).mean()) or 1e-300
    clues = _clues(predictions[rows], table.take(rows).inputs if table else None, list(features), unit)
    categorical = [at for at, position in enumerate(features) if table and position in table.schema.categorical]
    parts = blocks * min(_PARTS, count) // count
    pairs = [(parts < at, parts == at) for at in range(1, int(parts.max()) + 1)]
    if not is_in_time:
        pairs = [(blocks % _SIZE_FOLDS != at, blocks % _SIZE_FOLDS == at) for at in range(_SIZE_FOLDS)]
    folds = [Fold(str(at), 0, np.flatnonzero(train), np.flatnonzero(valid)) for at, (train, valid) in enumerate(pairs)]
    exposure = None if table is None else table.exposure
    law = None if exposure is None else ExposureLaw.fitted(errors, predictions[rows], exposure[rows])
    scaled = errors / (unit if law is None else law.deviation(predictions[rows]))
    model, sizes = _size_model(clues, categorical, np.abs(scaled) + _LEAST_SIZE * (np.abs(scaled).mean() or 1), folds)
    scores = scaled / sizes
    # Rows of one group err together, so only whole groups are exchangeable with new ones.
    is_grouped = not is_in_time and count < min(len(rows), _BUNDLES)
    has_few_groups = is_grouped and count < _MANY_GROUPS
    if has_few_groups:
        levels = _LEVELS[_LEVELS * (count + 1) <= count + 1e-9]
    else:
        levels = _LEVELS[(1 - _LEVELS) / 2 * ((count if is_grouped else len(rows)) + 1) >= 1]

    def ends_from(chosen: Flags) -> tuple[Floats, Floats]:
        if is_grouped:
            lower, upper = _ends_for_groups(scores[chosen], blocks[chosen], levels, has_few_groups)
        else:
            lower, upper = _ends(scores[chosen], parts[chosen] if is_in_time else None, levels)
        return _about_zero(lower, upper, scores[chosen])

    hits = []
    for part in range(int(is_in_time), int(parts.max()) + 1):
        lower, upper = ends_from(parts < part if is_in_time else parts != part)
        hits.append((lower <= scores[parts == part, None]) & (scores[parts == part, None] <= upper))
    lower, upper = ends_from(np.ones(len(rows), bool))
    return Intervals(
        levels=levels.tolist(),
        lower=lower.tolist(),
        upper=upper.tolist(),
        covered=np.concatenate(hits).mean(axis=0).round(4).tolist(),
        floor=0.0 if truth.y.min() >= 0 and not allows_negative else None,
        unit=unit,
        features=list(features),
        size_model=model,
        law=law,
        holds_prediction=True,
        groups=count if has_few_groups else None,
    )


def _about_zero(lower: Floats, upper: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """Moves the ends out to the nearest error on each side of 0.

    An interval then holds its prediction, and keeps a width at the floor, unless no error was on that side."""
    below = scores[scores < 0]
    above = scores[scores > 0]
    return np.minimum(lower, below.max() if len(below) else 0), np.maximum(upper, above.min() if len(above) else 0)


def _ends_for_groups(scores: Floats, groups: Ints, levels: Floats, are_few: bool) -> tuple[Floats, Floats]:
    """Gives each level's ends, with room for one more group, whose errors may all be beyond those seen.

    They hold whether each group or each row counts alike."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    count = len(sizes)

    def above(values: Floats, shares: Floats) -> Floats:
        order = np.argsort(values)
        wanted = shares * (count + 1) / count
        by_group = np.searchsorted(np.cumsum(1 / sizes[codes[order]]) / count, wanted - 1e-9)
        by_row = np.ceil(wanted * len(values) - 1e-9).astype(np.int64) - 1
        return np.asarray(values[order][np.maximum(by_group, by_row).clip(0, len(values) - 1)])

    if are_few:
        reach = above(np.abs(scores), levels)
        return -reach, reach
    return -above(-scores, (1 + levels) / 2), above(scores, (1 + levels) / 2)


def _ends(scores: Floats, periods: Ints | None, levels: Floats) -> tuple[Floats, Floats]:
    """Gives each level's lower and upper end of the scores.

    Half of what a level leaves out lies on each side. Errors may grow with time, so the last period can widen the
    ends."""
    ordered = np.sort(scores)
    outside = np.maximum(np.floor((1 - levels) / 2 * (len(scores) + 1) + 1e-9).astype(np.int64), 1)
    lower = ordered[outside - 1]
    upper = ordered[-outside]
    if periods is None:
        return lower, upper
    latest = scores[periods == periods.max()]
    held = ((lower <= latest[:, None]) & (latest[:, None] <= upper)).mean(axis=0)
    late_lower, late_upper = _ends(latest, None, levels)
    is_short = held < levels
    lower = np.where(is_short, np.minimum(lower, late_lower), lower)
    upper = np.where(is_short, np.maximum(upper, late_upper), upper)
    return lower, upper


def _size_model(clues: Floats, categorical: list[int], sizes: Floats, folds: list[Fold]) -> tuple[str, Floats]:
    """Fits the model of the errors' sizes, and gives its text and each row's expected size out of fold.

    The earliest rows in time are in no fold, and get their own mean."""
    columns = tuple(Column(str(at), "category" if at in categorical else "number") for at in range(clues.shape[1]))
    table = Table(Schema(columns, Target("error", "regression")), clues, Truth(sizes), None, np.arange(len(sizes)))
    problem = Problem(table, Loss(name="gamma"), "gamma_deviance")
    trainers = Trainers(table, 1)
    candidate = family_named(REFERENCE_FAMILY).candidate(_SIZE_MODEL, problem)
    outcome = CrossValidation(candidate, trainers, folds, problem, lambda to: to.rounds <= _MOST_ROUNDS).finish()
    blind = np.full(len(sizes), sizes[folds[0].train].mean())
    blind[np.concatenate([fold.valid for fold in folds])] = outcome.predictions
    return trainers.fit(outcome.candidate).saved.decode(), blind
