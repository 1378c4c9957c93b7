"""Columns that name a row, from which a model could only learn the table's order."""

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.columns import Column
from hpo_cli.data.fingerprint import row_keys
from hpo_cli.data.table import Table
from hpo_cli.inspection.names import ID_WORDS, is_named_as_id, mentions, vocabulary

_FEWEST_IDS = 20  # fewer values may all differ by chance
# Names of measurements, which may run through their whole range by design.
_SCALES = vocabulary(
    "rank ranking position place percentile age area size length width height depth weight mass volume distance "
    "duration temperature temp pressure speed dose price cost amount income salary score level angle frequency"
)
_OWN_SHARE = 0.9  # some ids repeat after a careless join
# Measured values that are drawn from a range so narrow would repeat 7 times, and never repeat once in 1,000 tables.
_EXPECTED_REPEATS = 7


def id_columns(table: Table) -> list[str]:
    suspects = [(column, values) for column, values in table.by_column() if _may_be_an_id(column, values)]
    if not suspects:
        return []
    # A row that was copied with its id leaves it an id.
    rows = np.unique(row_keys(table.matrix.T, len(table)), return_index=True)[1]
    return [column.name for column, values in suspects if _is_an_id(column, values[rows])]


def is_whole(values: Floats) -> bool:
    return all(
        bool((np.isnan(part) | (np.isfinite(part) & (part == np.floor(part)))).all()) for part in (values[:100], values)
    )


def _may_be_an_id(column: Column, values: Floats) -> bool:
    """Quickly rules out columns with too few values to be ids.

    Even a table of ten copies of each row has a tenth as many ids as rows.
    """
    if column.kind == "category":
        return len(column.levels) >= max(_FEWEST_IDS, len(values) / 50)
    is_wide = column.span is not None and np.ptp(column.span) >= len(values) / 50
    return bool(is_wide and column.kind == "number" and is_whole(values))


def _is_an_id(column: Column, values: Floats) -> bool:
    known = values[~np.isnan(values)]
    distinct = len(np.unique(known))
    if distinct < max(_FEWEST_IDS, len(values) / 2):
        return False
    if column.kind == "number" and mentions(column.name, _SCALES) and not mentions(column.name, ID_WORDS):
        return False
    if column.kind == "category" or is_named_as_id(column.name):
        return distinct > _OWN_SHARE * len(known)
    is_a_scale = np.diff(np.unique(known)).min() > 1  # a counter goes by ones
    return not is_a_scale and distinct == len(values) and distinct**2 / (2 * float(np.ptp(known))) > _EXPECTED_REPEATS
