"""The lists that a ranking task orders. No fold and no resample may split one."""

from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Ints
from hpo_cli.config.sections import Cv
from hpo_cli.data.column_reader import ColumnReader
from hpo_cli.data.splits import Splits, codes_of, read_splits
from hpo_cli.errors import InputError

_MOST_ROWS = 10_000  # of one query, for LightGBM
_KEY = ("data", "query")


def read_queries(reader: ColumnReader, name: str, splits: Splits) -> tuple[Ints, Splits]:
    """Each row's query, and the splits with all of a query at the time of its first row."""
    read = read_splits(reader, Cv().model_copy(update={"group": name}), ()).group
    assert read is not None
    queries = codes_of(read.values)
    sizes = np.bincount(queries)
    first = np.unique(queries, return_index=True)[1]
    if sizes.max() > _MOST_ROWS:
        raise InputError(f"{name!r} has a query of {sizes.max():,} rows, and the limit is {_MOST_ROWS:,}.", _KEY)
    if sizes.max() == 1:
        raise InputError(f"{name!r} has another value in every row, so there is no list to order.", _KEY)
    for key, split in (("group", splits.group), ("fold", splits.fold)):
        if split and not np.array_equal(split.values, split.values[first][queries], equal_nan=True):
            raise InputError(f"{split} differs within a query, which folds must keep whole. Name another.", ("cv", key))
    if splits.time is None:
        return queries, splits
    earliest = np.full(len(sizes), np.nan)
    np.fmin.at(earliest, queries, splits.time.values)
    return queries, replace(splits, time=replace(splits.time, values=earliest[queries]))
