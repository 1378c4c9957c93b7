"""The arrays that pass between layers."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

THREADS_FROM_CELLS = 250_000  # of a table. On fewer, threads cost more than they save

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Flags = NDArray[np.bool_]
# From a matrix and its exposure to probabilities or numbers. Two classes give the positive one's alone.
Predict = Callable[[Floats, Floats | None], Floats]
# Well inside single precision, since libraries add values and take midpoints.
LARGEST = 1e37


@dataclass(frozen=True)
class Inputs:
    """All that a model may look at of some rows."""

    matrix: Floats
    exposure: Floats | None = None
    texts: Mapping[str, Any] = field(default_factory=dict)  # by column: sparse counts of words
    start: Floats | None = None  # raw scores for boosting to go on from: numbers, or for classes their log odds


@dataclass(frozen=True)
class Truth:
    """What predictions are scored against."""

    y: Floats
    weight: Floats | None = None
    query: Ints | None = None  # for ranking: a number that the rows of one query share

    def take(self, rows: Ints) -> Self:
        weight = None if self.weight is None else self.weight[rows]
        return type(self)(self.y[rows], weight, None if self.query is None else self.query[rows])


def finite_singles(matrix: Floats) -> Floats:
    """Gives the matrix in 32 bits, with infinities clipped.

    Trees go by order alone, so an infinity can stand as a very large number. Missing values stay missing."""
    return np.clip(matrix, -LARGEST, LARGEST).astype(np.float32, order="C")


def unit_weights(weight: Floats | None) -> Floats | None:
    """Scales the weights to a mean of 1.

    A forest draws rows, and XGBoost sizes leaves, by sums of weights, whatever their unit."""
    return None if weight is None else weight / weight.mean()


def with_odds(probabilities: Floats, odds: Floats) -> Floats:
    """The probabilities after each class's odds are multiplied by its factor. Two classes have one, the positive's."""
    scaled = probabilities * odds
    totals = scaled + 1 - probabilities if probabilities.ndim == 1 else scaled.sum(axis=1, keepdims=True)
    return np.asarray(scaled / totals)


def added_to(start: Floats | None, predictions: Floats, has_classes: bool) -> Floats:
    """Adds the starting raw scores to a model's predictions.

    LightGBM trains from a start, but does not save it, and so predicts without it."""
    if start is None:
        return predictions
    if not has_classes:
        return start + predictions
    if start.ndim == 1:
        return with_odds(predictions, np.exp(start.clip(-50, 50)))
    return with_odds(predictions, np.exp(start - start.max(axis=1, keepdims=True)))
