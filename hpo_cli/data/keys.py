"""Numbers by which a model knows a group or a row that it has seen."""

import numpy as np

from hpo_cli.arrays import Floats, Inputs
from hpo_cli.data.fingerprint import row_keys
from hpo_cli.data.schema import Schema

_SPARE_BITS = np.uint64(24)  # of a term's hash, so that a sum of 8,000 is exact as a double, in any order


def feature_keys(rows: Inputs, schema: Schema, position: int) -> Floats:
    """A feature's values, where a text stands as a number that only the same terms give. NaN is a gap."""
    name = schema.features[position]
    values = rows.matrix[:, position]
    if name not in schema.texts:
        return values
    hashed = rows.texts[name].tocsr(copy=True)
    hashed.data = hashed.data * (row_keys([hashed.indices + 1.0], hashed.nnz) >> _SPARE_BITS)
    return np.where(np.isnan(values), np.nan, np.asarray(hashed.sum(axis=1)).ravel())


def group_keys(rows: Inputs, schema: Schema, group: str) -> Floats:
    return feature_keys(rows, schema, schema.features.index(group))
