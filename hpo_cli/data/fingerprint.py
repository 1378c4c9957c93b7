"""Short digests of a table's values, which do not depend on how its file was saved."""

import hashlib
from typing import Any

import numpy as np

from hpo_cli.data.folds import Folds
from hpo_cli.data.table import Table
from hpo_cli.data.text import text_keys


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
        columns |= {name: digest(keys)} if name in columns else {}
    roles = {"target": table.truth.y, "weight": table.truth.weight, "exposure": table.exposure}
    return {"rows": len(table), "features": columns} | {
        role: digest(values) for role, values in roles.items() if values is not None
    }


def fingerprint_of_folds(folds: Folds) -> str:
    hashed = hashlib.sha256()
    for fold in folds.folds:
        hashed.update(fold.train.astype("<i4").tobytes() + b"|" + fold.valid.astype("<i4").tobytes() + b"|")
    return hashed.hexdigest()[:16]
