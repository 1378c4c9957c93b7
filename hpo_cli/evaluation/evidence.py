"""The rows whose out-of-fold predictions are kept, and the blocks in which they are resampled."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Ints, Truth
from hpo_cli.data.columns import Column
from hpo_cli.data.folds import Folds
from hpo_cli.data.splits import codes_of
from hpo_cli.data.table import Table

# With the number of contenders, this bounds what the verdict stores at about 20 MB.
KEPT_VALUES = 100_000
_MOST_BLOCKS = 1000  # more would slow the resampling, and not narrow it
_TIME_BLOCKS = 20  # long enough to be nearly independent, and enough of them to resample


@dataclass(frozen=True)
class Evidence:
    """The truth of the kept rows, and each row's block.

    Rows in one block are resampled together: a group, a stretch of time, or the repeats of a row."""

    truth: Truth
    blocks: Ints

    def arrays(self) -> dict[str, np.ndarray]:
        truth = {name: values for name, values in vars(self.truth).items() if values is not None}
        return truth | {"blocks": self.blocks.astype(np.int16)}

    @classmethod
    def from_arrays(cls, arrays: dict[str, np.ndarray]) -> "Evidence":
        return cls(Truth(arrays["y"], arrays.get("weight"), arrays.get("query")), arrays["blocks"].astype(np.int64))


def kept_positions(table: Table, folds: Folds) -> Ints:
    """Gives the positions that are stored, among a trial's out-of-fold predictions laid end to end."""
    count = sum(len(fold.valid) for fold in folds.folds)
    most = KEPT_VALUES // table.schema.target.outputs
    if count > most and table.truth.query is not None:
        queries = codes_of(table.truth.query[np.concatenate([fold.valid for fold in folds.folds])])
        lots = np.random.default_rng(0).permutation(int(queries.max()) + 1)[queries]
        return np.flatnonzero(lots < np.sort(lots)[most])
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def kept_rows(table: Table, folds: Folds) -> Ints:
    return np.concatenate([fold.valid for fold in folds.folds])[kept_positions(table, folds)]


def evidence_of_rows(table: Table, rows: Ints) -> Evidence:
    time = table.splits.time
    units = table.splits.units()
    units = table.truth.query if units is None else units
    unit_of_row = rows if units is None else units[rows]
    place = codes_of(time.values[rows] if time else unit_of_row)
    count = int(place.max()) + 1
    if time:
        return Evidence(table.truth.take(rows), place * min(_TIME_BLOCKS, count) // count)
    # Independent units may as well be resampled in random bundles, which is quicker.
    blocks = np.random.default_rng(0).permutation(count)[place] % _MOST_BLOCKS
    return Evidence(table.truth.take(rows), blocks)


def period_names(table: Table, folds: Folds, evidence: Evidence) -> tuple[str, ...]:
    """Gives the time at which each block starts, as text. Empty unless the folds go by one column of time."""
    time = table.splits.time
    if time is None or len(time.names) > 1:
        return ()
    times = time.values[kept_rows(table, folds)]
    starts = [float(times[evidence.blocks == block].min()) for block in np.unique(evidence.blocks)]
    is_a_date = time.in_seconds and all(
        column.kind == "date" for column in table.schema.columns if column.name in time.names
    )
    return tuple(map(Column("", "date" if is_a_date else "number").spelled, starts))
