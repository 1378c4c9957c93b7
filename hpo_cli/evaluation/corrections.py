"""Factors that are fitted to a model's out-of-fold predictions, and undo a bias of the way in which it was trained."""

import numpy as np

from hpo_cli.arrays import Floats, Truth, with_odds
from hpo_cli.metrics import weights_of

_TOTAL_TOLERANCE = 0.0195  # a little inside the 2% that the docs promise
_PENALTY = 0.1  # on log odds, in rows. It keeps them finite where a class is absent
_MOST_STEPS = 30
_SMALLEST_STEP = 1e-4  # of log odds


def factor_for_the_total(truth: Truth, predictions: Floats) -> float:
    """The factor that brings the predictions to the targets' total, or 1 if they are near it.

    A model that is fitted on another scale, or by a loss of its own, predicts something else than the mean."""
    actual = float(weights_of(truth) @ truth.y)
    predicted = float(weights_of(truth) @ predictions)
    is_off = predicted > 0 and abs(predicted - actual) > _TOTAL_TOLERANCE * actual
    return _rounded(actual / predicted) if is_off else 1.0


def factor_for_mape(truth: Truth, predictions: Floats) -> float:
    """The factor that gives positive predictions their least mape: a weighted median of the ratios.

    It is mostly below 1, since too low a prediction errs by at most 100%, and too high a one without limit."""
    ratios = truth.y / predictions
    order = np.argsort(ratios)
    weights = np.cumsum((weights_of(truth) / ratios)[order])
    return _rounded(ratios[order[np.searchsorted(weights, weights[-1] / 2)]]) if weights[-1] > 0 else 1.0


def odds_for_the_shares(truth: Truth, probabilities: Floats) -> tuple[float, ...]:
    """The factors on the classes' odds that give the least log loss, and so the classes' true shares. Two have one.

    The weights that a model was given would not do: it takes up only part of them if it stops early or overfits."""
    is_binary = probabilities.ndim == 1
    chances = np.column_stack([1 - probabilities, probabilities]) if is_binary else probabilities
    classes = chances.shape[1]
    weights = weights_of(truth) / (weights_of(truth).mean() or 1)
    actual = np.bincount(truth.y.astype(np.int64), weights, classes)
    logs = np.zeros(classes)
    for _ in range(_MOST_STEPS if np.isfinite(chances).all() else 0):  # Newton's method
        shifted = with_odds(chances, np.exp(logs))
        predicted = weights @ shifted
        curvature = np.diag(predicted + _PENALTY) - (shifted.T * weights) @ shifted
        step = np.linalg.solve(curvature, actual - predicted - _PENALTY * logs)
        logs += step / max(1, np.abs(step).max())
        if np.abs(step).max() < _SMALLEST_STEP:
            break
    return tuple(map(_rounded, np.exp(np.diff(logs) if is_binary else logs)))


def _rounded(factor: float) -> float:
    return float(f"{factor:.5g}")
