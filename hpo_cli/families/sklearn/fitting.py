"""Targets into a scikit-learn model, and predictions out of it."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier

from hpo_cli.arrays import Floats, Ints, unit_weights
from hpo_cli.data.table import Table


def targets(table: Table, rows: Ints | slice) -> tuple[Floats | Ints, Floats | None]:
    """With weights. Under the Poisson loss, rates weighted by exposure give the same fit as a log offset."""
    y, weight = table.truth.y[rows], None if table.truth.weight is None else table.truth.weight[rows]
    if table.exposure is not None:
        exposure = table.exposure[rows]
        y, weight = y / exposure, exposure if weight is None else weight * exposure
    return y.astype(np.int64) if table.schema.target.has_classes else y, unit_weights(weight)


def predictions(model: Any, features: Floats, exposure: Floats | None) -> Floats:
    if is_classifier(model):
        probabilities = np.asarray(model.predict_proba(features), dtype=np.float64)
        return probabilities[:, 1].copy() if probabilities.shape[1] == 2 else probabilities
    values = np.asarray(model.predict(features), dtype=np.float64).ravel()
    return values if exposure is None else values * exposure
