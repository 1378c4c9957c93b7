"""A fold's predictions by round, so that early stopping can go back to the best one."""

from collections.abc import Callable

from hpo_cli.arrays import Floats

_SNAPSHOT_BYTES = 64 << 20  # for each fold


class Snapshots:
    """On a large table the earliest, which are seldom wanted, are let go."""

    def __init__(self, share: float = 1.0) -> None:
        self._room = share * _SNAPSHOT_BYTES
        self._kept: dict[int, Floats] = {}

    def keep(self, rounds: int, predictions: Floats) -> None:
        if len(self._kept) >= max(1, self._room // predictions.nbytes):
            del self._kept[next(iter(self._kept))]
        self._kept[rounds] = predictions

    def at(self, rounds: int, compute: Callable[[int], Floats]) -> Floats:
        if rounds not in self._kept:
            self.keep(rounds, compute(rounds))
        return self._kept[rounds]
