"""What the transforms that learn from the target share."""

from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.data.columns import Column
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table

_INNER_FOLDS = 5  # a row is then taught by four fifths of the rows, nearly as new rows are


def targets_of(table: Table, most_classes: int = 1000) -> Floats:
    """Gives the target as columns of numbers: the target itself, or a flag for each of the most common classes."""
    y = table.truth.y[:, None]
    if table.schema.target.outputs == 1:
        return y if table.exposure is None else y / table.exposure[:, None]
    sizes = np.bincount(table.truth.y.astype(np.int64), minlength=table.schema.target.outputs)
    return np.asarray(y == np.sort(np.argsort(-sizes, kind="stable")[:most_classes]), np.float64)


def inner_folds(table: Table) -> list[tuple[Flags, Flags]]:
    """Gives the folds for cross-fitting, each as the rows that may teach and the rows that they teach.

    Every row is taught once, and by rows that stand to it as training rows do to new ones: not its copies, from other
    groups, and earlier.
    """
    units = table.splits.units()
    time = table.splits.time
    if units is None:
        units = np.arange(len(table)) if table.truth.query is None else table.truth.query
    hands = np.random.default_rng(0).permutation(int(units.max()) + 1)[units] % _INNER_FOLDS
    if time is None:
        return [(hands != hand, hands == hand) for hand in np.unique(hands)]
    periods = np.searchsorted(np.sort(time.values), time.values) * 2 * _INNER_FOLDS // len(table)
    if table.splits.group is None:
        return [(periods < period, periods == period) for period in np.unique(periods)]
    pairs = np.unique(np.column_stack([periods, hands % 2]), axis=0)
    return [((periods < at) & (hands % 2 != hand), (periods == at) & (hands % 2 == hand)) for at, hand in pairs]


def sampled(table: Table, most: int) -> Ints:
    return np.sort(np.random.default_rng(0).permutation(len(table))[:most])


def with_numbers(schema: Schema, count: int) -> Schema:
    added = (Column(f"made feature {len(schema.columns) + at}", "number") for at in range(count))
    return replace(schema, columns=(*schema.columns, *added))
