"""Columns that give the target away by themselves, as one does that is filled in after the event.

A column that is merely the main predictor is none: a warning that honest tables get is one that people ignore."""

import math
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.findings import Alternative, Finding
from hpo_cli.data.table import Table
from hpo_cli.errors import listing
from hpo_cli.evaluation.verdict import figure
from hpo_cli.inspection.quick import FEWEST_ROWS, out_of_fold, reading_texts, sample_of
from hpo_cli.problem import Problem
from hpo_cli.space.masks import mask_of

# The share of the target's variation that a leak leaves unexplained. For classes, that allows for 3% of odd rows.
# Honest measurements explain more of a number than of a class, as a stone's weight does of its price.
_LEFT_OF_CLASSES = 0.15
_LEFT_OF_NUMBERS = 0.01
_TWIN = 3  # beside a leak, a column that leaves up to so many times as much is named too
_STRICTER = 10  # for a text, which honestly says much, and for rows in time, in which all things rise together
_SAMPLE_ROWS = 10_000  # these three bound the time
_SAMPLE_CELLS = 500_000
_MOST_TEXTS = 3


def leaks_in(table: Table, problem: Problem) -> tuple[Finding, Alternative | None] | None:
    """One finding that names every leak, and a quick model's score without them."""
    if len(table) < FEWEST_ROWS:
        return None
    problem = reading_texts(problem)
    table = replace(table, splits=replace(table.splits, fold=None))
    most = _LEFT_OF_CLASSES if problem.has_classes else _LEFT_OF_NUMBERS
    most /= 1 if table.splits.time is None else _STRICTER
    left = _left_by_columns(table) | _left_by_texts(table, problem)
    if min(left.values(), default=1) > most:
        return None
    names = tuple(name for name in table.schema.names if left.get(name, 1) <= _TWIN * most)
    named = listing(map(repr, names))
    text = f"{named} each give the target away. Add any that is not known when you predict to data.drop."
    if len(names) == 1:
        text = f"{named} alone gives the target away. If it is not known when you predict, add it to data.drop."
    return Finding("leak", names, text), _without(names, table, problem)


def _left_by_columns(table: Table) -> dict[str, float]:
    splits = table.splits
    # A series' key explains its level, and a clock its trend.
    keys = {name for split in (splits.group, splits.time) if split for name in split.names}
    rng = np.random.default_rng(0)
    rows = rng.permutation(len(table))[: max(200, min(_SAMPLE_ROWS, _SAMPLE_CELLS // table.matrix.shape[1]))]
    if splits.copies is not None:
        rows = rng.permutation(rows[np.unique(splits.copies[rows], return_index=True)[1]])
    joined = splits.units()
    units = rows if joined is None else joined[rows]
    y = table.truth.y[rows]
    has_classes = table.schema.target.has_classes
    left = {}
    for column, values in table.by_column():
        is_a_series = column.kind == "category" and splits.time is not None and not has_classes
        if column.kind != "text" and column.name not in keys and not is_a_series:
            left[column.name] = _left_between_neighbours(values[rows], y, units, has_classes)
    return left


def _left_between_neighbours(values: Floats, y: Floats, units: np.ndarray, has_classes: bool) -> float:
    """How much the targets differ between rows that follow one another in this column, against any two rows.

    Rows of one group are alike in everything, so they are not compared."""
    order = np.argsort(values, kind="stable")
    are_apart = np.diff(units[order]) != 0
    if are_apart.sum() < FEWEST_ROWS / 2:
        return 1.0
    if has_classes:
        shares = np.bincount(y.astype(np.int64)) / len(y)
        gaps = np.diff(y[order]) != 0
        usual = 1 - shares @ shares
    else:
        ranks = np.searchsorted(np.sort(y), y)  # so that a long tail hides nothing
        gaps = np.diff(ranks[order]) ** 2
        usual = 2 * ranks.var()
    gaps = gaps[are_apart]
    most = gaps.mean() + 2 * gaps.std() / math.sqrt(len(gaps))  # a small table must show more
    return float(most / usual) if usual > 0 else 1.0


def _left_by_texts(table: Table, problem: Problem) -> dict[str, float]:
    """Gives the share of the target's variation that each text leaves unexplained.

    What a text says shows only to a model that reads it. A table of one column is not checked, since it has nothing to
    fall back on.
    """
    texts = tuple(table.texts)[:_MOST_TEXTS]
    if not texts or len(table.schema.columns) == 1:
        return {}
    sample = sample_of(table, always=texts)
    left = {}
    for name in texts:
        alone = out_of_fold(sample.narrowed(mask_of(other == name for other in sample.schema.names)), problem)
        if alone is not None:
            y = alone.truth.y
            actual = y if alone.values.ndim == 1 else np.eye(alone.values.shape[1])[y.astype(np.int64)]
            left[name] = _STRICTER * float(((actual - alone.values) ** 2).mean() / (actual.var(axis=0).mean() or 1))
    return left


def _without(names: tuple[str, ...], table: Table, problem: Problem) -> Alternative | None:
    if len(names) == len(table.schema.columns):
        return None
    fit = out_of_fold(sample_of(table.narrowed(table.schema.without(names))), problem)
    if fit is None:
        return None
    score = fit.score(problem.scorer)
    if not math.isfinite(score):
        return None
    text = f"Without {listing(map(repr, names))}, a quick model scores {problem.metric} {figure(score)}."
    return Alternative(f"without {', '.join(names)}", score, text)
