"""Features made from the strongest columns. Trees cut along one column at a time, and need many cuts for a ratio.

Many are tried, as in AutoGluon's TabPrep, and those that a small LightGBM finds most use for are kept."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hpo_cli.arrays import Flags, Floats, Inputs
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.metrics import weights_of
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.learning import inner_folds, sampled, targets_of, with_numbers

# Pairs are tried among this many of the strongest numbers, and of the strongest categories.
_NUMBERS = 7
_CATEGORIES = 5
_FEWEST_VALUES = 7  # a number with fewer is treated as a category
_KEPT = 20  # made features; few, because each one slows every round
_COMBINED_AGAIN = 4  # the best arithmetic ones among those, which are paired with the numbers again
_KEPT_AGAIN = 8  # of the features that this second pass makes
_SMOOTHING = 10  # rows' worth of the overall mean in a level's mean
# These two bound the saved tables of means.
_MOST_LEVELS = 5000
_MOST_CLASSES = 4
# These two are enough to rank features, at a fraction of a trial's cost.
_SCREENING_ROWS = 4000
_SCREENING_TREES = 30
MISSING_KEY = -0.37  # stands for a missing level; no real level is likely to equal it
SECOND_KEY = 1_000_003  # multiplies a pair's second level; the first one's levels are unlikely to span it
_OPERATIONS = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}


@dataclass(frozen=True)
class Arithmetic:
    sources: tuple[int, int]
    operation: str

    def of(self, columns: Sequence[Floats]) -> Floats:
        with np.errstate(all="ignore"):
            values = _OPERATIONS[self.operation](columns[self.sources[0]], columns[self.sources[1]])
        return np.where(np.isfinite(values), values, np.nan)


@dataclass(frozen=True)
class LevelMeans:
    """A mean for each level of a category, or of a pair of them. It is the target's, unless it is of the number
    `against`, and then the feature is that number less its level's mean."""

    levels_of: tuple[int, ...]
    levels: list[float]
    means: list[float]  # and last, that of any other level
    against: int | None = None

    @property
    def sources(self) -> tuple[int, ...]:
        return self.levels_of if self.against is None else (*self.levels_of, self.against)

    @cached_property
    def _arrays(self) -> tuple[Floats, Floats]:
        return np.array([*self.levels, np.inf]), np.array(self.means)

    def of(self, columns: Sequence[Floats]) -> Floats:
        (levels, means) = self._arrays
        keys = _keys(columns, self.levels_of)
        places = np.searchsorted(levels, keys)
        row_means = means[np.where(levels[places] == keys, places, -1)]
        return row_means if self.against is None else columns[self.against] - row_means


def _keys(columns: Sequence[Floats], positions: tuple[int, ...]) -> Floats:
    """One number for each pair of levels, of which missing is one."""
    first, *second = (np.nan_to_num(columns[at], nan=MISSING_KEY, posinf=0, neginf=0) for at in positions)
    return first + SECOND_KEY * second[0] if second else first


def _level_means(
    columns: Sequence[Floats],
    positions: tuple[int, ...],
    values: Floats,
    weights: Floats,
    folds: Sequence[tuple[Flags, Flags]],
) -> tuple[LevelMeans, Floats]:
    """Gives the means of `values` by level, and each row's mean from only the rows that may teach it."""
    levels, codes, sizes = np.unique(_keys(columns, positions), return_inverse=True, return_counts=True)
    weights = weights * np.isfinite(values)
    values = np.nan_to_num(values, posinf=0, neginf=0)
    overall = float(weights @ values / (weights.sum() or 1))

    def means(taught_by: Floats) -> Floats:
        sums, totals = (np.bincount(codes, taught_by * term, len(levels)) for term in (values, 1))
        return np.asarray((sums + _SMOOTHING * overall) / (totals + _SMOOTHING))

    blind = np.empty(len(codes))
    for teaching, taught in folds:
        blind[taught] = means(weights * teaching)[codes[taught]]
    kept = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_LEVELS])
    return LevelMeans(positions, levels[kept].tolist(), [*means(weights)[kept].tolist(), overall]), blind


Made = Arithmetic | LevelMeans


@dataclass(frozen=True)
class MadeFeatures(Transform):
    """Appends made features after the table's own. Each may be made from one before it."""

    made: tuple[Made, ...] = ()
    learns = True

    def fitted(self, training_rows: Table) -> tuple[Self, Floats]:
        table = training_rows
        screen = _Screen(training_rows)
        columns = list(table.matrix.T)
        width = table.matrix.shape[1]
        strongest = screen.strongest(columns)
        is_level = {
            at: at in screen.categorical or len(np.unique(columns[at][screen.rows])) < _FEWEST_VALUES
            for at in strongest
        }
        numbers = [at for at in strongest if not is_level[at]][:_NUMBERS]
        categories = [at for at in strongest if is_level[at]][:_CATEGORIES]
        tried = _arithmetic(itertools.combinations(numbers, 2)) + _means(table, columns, categories, numbers)
        made = screen.best_of(tried, columns, _KEPT)
        sums = [width + at for at, feature in enumerate(made) if isinstance(feature, Arithmetic)][:_COMBINED_AGAIN]
        made += screen.best_of(_arithmetic(itertools.product(sums, numbers)), columns, _KEPT_AGAIN)
        return replace(self, made=tuple(made)), np.array(columns).T

    def schema_after(self, schema: Schema) -> Schema:
        return with_numbers(schema, len(self.made))

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        columns = list(given.matrix.T)
        for feature in self.made:
            columns.append(feature.of(columns))
        return replace(given, matrix=np.array(columns).T)

    def to_sources(self, amounts: Floats, schema: Schema) -> Floats:
        """A made feature's amount is shared equally among its sources."""
        before = amounts.copy()
        width = len(schema.features)
        for at, feature in reversed(list(enumerate(self.made, width))):
            for source in feature.sources:
                before[..., source] += before[..., at] / len(feature.sources)
        return before[..., :width]


# A feature, with its values on the training rows if those are not simply what it gives.
Tried = list[tuple[Made, Floats | None]]


def _arithmetic(pairs: Iterable[tuple[int, int]]) -> Tried:
    return [(Arithmetic(pair, operation), None) for pair in pairs for operation in _OPERATIONS]


def _means(table: Table, columns: list[Floats], categories: list[int], numbers: list[int]) -> Tried:
    weights = weights_of(table.truth)
    folds = inner_folds(table)
    targets = targets_of(table, _MOST_CLASSES)
    weights = weights / weights.mean()
    tried = Tried()
    for positions in (*((at,) for at in categories), *itertools.combinations(categories, 2)):
        tried += [_level_means(columns, positions, target, weights, folds) for target in targets.T]
    for category, number in itertools.product(categories[:3], numbers[:3]):
        tried.append(
            (replace(_level_means(columns, (category,), columns[number], weights, ())[0], against=number), None)
        )
    return tried


class _Screen:
    def __init__(self, table: Table) -> None:
        self.rows = sampled(table, _SCREENING_ROWS)
        self.categorical = table.schema.categorical
        self._targets = targets_of(table, _MOST_CLASSES)[self.rows]
        self._weights = weights_of(table.truth)[self.rows]

    def strongest(self, columns: Sequence[Floats], is_sampled: bool = False) -> list[int]:
        """Gives the positions of the columns that a small model's trees use, the highest gain first."""
        import lightgbm as lgb

        params = {
            "learning_rate": 0.2, "num_leaves": 12, "max_bin": 63, "min_data_in_leaf": 10, "feature_fraction": 0.6,
            "num_threads": 1, "force_col_wise": True, "verbosity": -1, "feature_pre_filter": False,
            "bin_construct_sample_cnt": 1000,
        }  # fmt: skip
        matrix = np.array(columns if is_sampled else [column[self.rows] for column in columns]).T
        weights = self._weights / (self._weights.mean() or 1)
        gains = np.zeros(len(columns))
        data = lgb.Dataset(matrix, weight=weights, categorical_feature=self.categorical, params=params)
        for target in self._targets.T:
            data.set_label((target - target.mean()) / (target.std() or 1))
            trees = _SCREENING_TREES // min(2, self._targets.shape[1])
            gains += lgb.train(params, data, trees, keep_training_booster=True).feature_importance("gain")
        return [int(at) for at in np.argsort(-gains, kind="stable") if gains[at] > 0]

    def best_of(self, tried: Tried, columns: list[Floats], most: int) -> list[Made]:
        """Gives up to `most` of the tried features, the strongest first, and appends their values to `columns`."""
        few = [column[self.rows] for column in columns]
        values = [feature.of(few) if blind is None else blind[self.rows] for feature, blind in tried]
        order = self.strongest([*few, *values], is_sampled=True) if tried else []
        best = [tried[at - len(few)] for at in order if at >= len(few)][:most]
        columns += [feature.of(columns) if blind is None else blind for feature, blind in best]
        return [feature for feature, _ in best]
