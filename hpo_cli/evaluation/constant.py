"""The best prediction that looks at no column."""

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.table import Table
from hpo_cli.metrics import Scorer, weights_of

_SAMPLE_ROWS = 20_000


def best_constant(table: Table, scorer: Scorer) -> Floats:
    """One row's prediction: the classes' shares, or a number, which under an exposure is a rate."""
    classes = len(table.schema.target.classes)
    if classes:
        shares = np.bincount(table.truth.y.astype(np.int64), weights_of(table.truth), classes)
        return np.asarray(shares[1] / shares.sum() if classes == 2 else shares / shares.sum())
    exposure = np.ones(len(table)) if table.exposure is None else table.exposure
    mean = weights_of(table.truth) @ table.truth.y / (weights_of(table.truth) @ exposure)
    rows = np.random.default_rng(0).permutation(len(table))[:_SAMPLE_ROWS]
    truth, exposure = table.truth.take(rows), exposure[rows]

    def loss(rate: float) -> float:
        return float(np.nan_to_num(scorer.sign * scorer.score(truth, rate * exposure), nan=np.inf))

    if scorer.name in ("rmse", "r2", "poisson_deviance"):
        return np.asarray(mean)
    # Any other metric, the user's own too, has its best near one of the quantiles.
    options = np.unique(np.quantile(truth.y / exposure, np.linspace(0, 1, 21), method="nearest"))
    at = int(np.argmin([loss(rate) for rate in options]))
    nearby = np.linspace(options[max(0, at - 1)], options[min(at + 1, len(options) - 1)], 21)
    return np.asarray(min([float(mean), float(options[at]), *nearby.tolist()], key=loss))


def predictions_of(constant: Floats, table: Table) -> Floats:
    repeated = np.broadcast_to(constant, (len(table), *constant.shape))
    return repeated if table.exposure is None else repeated * table.exposure
