"""What the tree libraries' trainers share."""

from collections.abc import Callable

import numpy as np

from hpo_cli.arrays import Floats

_SNAPSHOT_BYTES = 64 << 20
# Well inside single precision, since libraries add values and take midpoints.
_LARGEST = 1e37


def finite_singles(matrix: Floats) -> Floats:
    """Trees go by order alone, so an infinity can stand as a very large number. Missing values stay missing."""
    return np.clip(matrix, -_LARGEST, _LARGEST).astype(np.float32, order="C")


def unit_weights(weight: Floats | None) -> Floats | None:
    """With a mean of 1. A forest draws rows, and XGBoost sizes leaves, by sums of weights, whatever their unit."""
    return None if weight is None else weight / weight.mean()


class Snapshots:
    """A fold's predictions by round. On a large table the earliest, which are seldom wanted, are let go."""

    def __init__(self) -> None:
        self._kept: dict[int, Floats] = {}

    def keep(self, rounds: int, predictions: Floats) -> None:
        if len(self._kept) >= max(1, _SNAPSHOT_BYTES // predictions.nbytes):
            del self._kept[next(iter(self._kept))]
        self._kept[rounds] = predictions

    def at(self, rounds: int, compute: Callable[[int], Floats]) -> Floats:
        if rounds not in self._kept:
            self.keep(rounds, compute(rounds))
        return self._kept[rounds]
