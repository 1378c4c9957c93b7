"""Partial dependence: how the mean prediction moves as one feature changes, and all else stays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hpo_cli.arrays import Floats, Inputs
from hpo_cli.data.table import Table

# These three counts of rows are small, as every final fit pays for them.
_ROWS = 20  # averaged at each value of a feature
_POOL = 200  # from which those rows are chosen
_GRID_ROWS = 2000  # from which a feature's values are taken
_TRIED = 9
_SHOWN = 6
_QUANTILES = (0.02, 0.1, 0.25, 0.4, 0.6, 0.75, 0.9, 0.98)
_MOST_CLASSES = 5


@dataclass(frozen=True)
class Effect:
    feature: int
    values: list[float]
    changes: dict[int, list[float]]  # by output: the prediction at each value, less its mean over the values


def effects_of(predict: Callable[[Inputs], Floats], table: Table, importances: Sequence[float]) -> list[Effect]:
    """Gives the partial dependence of one model on each of its most important features."""
    sample = table.take(np.random.default_rng(0).choice(len(table), min(_GRID_ROWS, len(table)), replace=False))
    schema = table.schema
    outputs = [0]
    if schema.target.outputs > 1:
        outputs = sorted(np.argsort(-np.bincount(sample.truth.y.astype(np.int64)))[:_MOST_CLASSES].tolist())
    strongest = (at for at in np.argsort(importances)[::-1][:_TRIED].tolist() if importances[at] > 0)
    grids = {at: _grid(sample.matrix[:, at], at in schema.categorical) for at in strongest}
    grids = {at: grid for at, grid in grids.items() if len(grid) > 1 and schema.features[at] not in schema.texts}
    points = [(at, value) for at, grid in grids.items() for value in grid]
    if not points:
        return []
    pool = predict(sample.take(np.arange(_POOL) % len(sample)).inputs).reshape(_POOL, -1)
    # From low predictions to high, since a chance or a count moves in proportion to its level.
    spread = np.lexsort((pool.max(axis=1), pool.argmax(axis=1)))[_POOL // _ROWS // 2 :: _POOL // _ROWS]
    rows = sample.take(np.tile(spread % len(sample), len(points)))
    for point, (at, value) in enumerate(points):
        rows.matrix[point * _ROWS : (point + 1) * _ROWS, at] = value
    means = predict(rows.inputs).reshape(len(points), _ROWS, -1).mean(axis=1)
    curves = np.split(means, np.cumsum([len(grid) for grid in grids.values()])[:-1])
    return [
        Effect(at, grid, {output: (curve - curve.mean(axis=0))[:, output].tolist() for output in outputs})
        for (at, grid), curve in zip(grids.items(), curves, strict=True)
    ]


def _grid(values: Floats, is_category: bool) -> list[float]:
    known = values[np.isfinite(values)]
    distinct, sizes = np.unique(known, return_counts=True)
    if is_category or len(distinct) <= len(_QUANTILES):
        return sorted(distinct[np.argsort(-sizes, kind="stable")[: len(_QUANTILES)]].tolist())
    return sorted(set(np.quantile(known, _QUANTILES, method="nearest").tolist()))


def averaged(members: Sequence[tuple[float, list[Effect]]], importances: Sequence[float]) -> tuple[Effect, ...]:
    """Averages the members' effects by their shares, and gives those of the most important features.

    A member that makes little use of a feature counts as flat in it."""
    whole: dict[int, Effect] = {}
    for share, effects in members:
        for effect in effects:
            so_far = whole[effect.feature].changes if effect.feature in whole else {}
            changes = {
                at: (share * np.array(curve) + so_far.get(at, 0)).tolist() for at, curve in effect.changes.items()
            }
            whole[effect.feature] = replace(effect, changes=changes)
    worthy = (effect for effect in whole.values() if importances[effect.feature] > 0)
    return tuple(sorted(worthy, key=lambda effect: -importances[effect.feature])[:_SHOWN])
