"""Short digests of a table's values, which do not depend on how its file was saved."""

import hashlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hpo_cli.arrays import Floats, Ints
from hpo_cli.data.folds import Folds
from hpo_cli.data.table import Table
from hpo_cli.data.text import text_keys

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def row_keys(columns: Iterable[Floats], rows: int) -> NDArray[np.uint64]:
    """A hash of each row. Among ten million rows, two that differ share one about once in 400,000 tables."""
    keys = np.zeros(rows, np.uint64)
    for values in columns:
        # NaN has many bit patterns and zero has two.
        keys ^= np.where(np.isnan(values), np.nan, values + 0.0).view(np.uint64)
        keys ^= keys >> np.uint64(32)
        keys *= _MIXER
        keys ^= keys >> np.uint64(29)
    return keys


def query_keys(keys: NDArray[np.uint64], queries: Ints) -> NDArray[np.uint64]:
    """Gives a hash of each query from the hashes of its rows, whatever their order."""
    sums = np.zeros(int(queries.max()) + 1, np.uint64)
    np.add.at(sums, queries, keys)
    return sums


def digest(*arrays: np.ndarray) -> str:
    hashed = hashlib.sha256()
    for array in arrays:
        # NaN has many bit patterns and zero has two.
        hashed.update(np.where(np.isnan(array), np.nan, array + 0.0).astype("<f8", copy=False).data)
    return hashed.hexdigest()[:16]


def fingerprint_of_table(table: Table) -> dict[str, Any]:
    schema = table.schema
    columns = {name: digest(table.matrix[:, position]) for position, name in enumerate(schema.features)}
    for column in schema.columns:
        if column.levels:
            levels = "\0".join(map(column.key_of, column.levels)).encode()
            columns[column.name] += hashlib.sha256(levels).hexdigest()[:8]
    for name, keys in zip(table.texts, text_keys(table.texts), strict=True):
        if name in columns:
            columns[name] = digest(keys)
    roles = {
        "target": table.truth.y,
        "weight": table.truth.weight,
        "exposure": table.exposure,
        "query": table.truth.query,
    }
    return {"rows": len(table), "features": columns} | {
        role: digest(values) for role, values in roles.items() if values is not None
    }


def fingerprint_of_folds(folds: Folds) -> str:
    hashed = hashlib.sha256()
    for fold in folds.folds:
        hashed.update(fold.train.astype("<i4").tobytes() + b"|" + fold.valid.astype("<i4").tobytes() + b"|")
    return hashed.hexdigest()[:16]
