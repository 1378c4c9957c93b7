"""A CatBoost fit that can be paused between rounds.

A fit cannot be continued without changing its random draws, and starting over would double the cost. So it runs in a
thread, and waits inside a custom metric, which is shown the validation predictions after every round. The caller
waits while the thread runs, so only one of them ever works.
"""

import threading
from collections.abc import Callable, Sequence
from queue import SimpleQueue
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats

_CLOSING_SECONDS = 2


class _Abandoned(Exception):
    """Raised into CatBoost, to end a fit that nobody waits for."""


class PausedFit:
    """`fit` is given the metric to train with. `rows` tells the validation rows apart from the training rows."""

    def __init__(self, fit: Callable[[object], object], rows: int) -> None:
        self._metric = _Metric(rows)
        self._thread = threading.Thread(target=self._run, args=(fit,), daemon=True)
        self._thread.start()

    def _run(self, fit: Callable[[object], object]) -> None:
        try:
            if self._metric.await_order():
                fit(self._metric)
            self._metric.replies.put(RuntimeError("CatBoost stopped training early, perhaps as its loss diverged."))
        except Exception as error:
            self._metric.replies.put(error.with_traceback(None))

    def raw_at(self, rounds: int) -> Floats:
        """Trains on, and gives the raw predictions, a column for each output."""
        self._metric.orders.put(rounds)
        reply = self._metric.replies.get()
        if isinstance(reply, Exception):
            self._metric.replies.put(reply)  # the thread has ended, and a later call must not wait for it
            raise reply
        return reply

    def close(self) -> None:
        self._metric.abandoned = True
        self._metric.orders.put(0)
        # The garbage collector may call this on any thread, even one that holds a lock of CatBoost's.
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSING_SECONDS)


class _Metric:
    def __init__(self, rows: int) -> None:
        self.orders: SimpleQueue[int] = SimpleQueue()
        self.replies: SimpleQueue[Floats | Exception] = SimpleQueue()
        self.abandoned = False
        self._rows = rows
        self._rounds = self._wanted = 0

    def __deepcopy__(self, memo: object) -> "_Metric":
        return self  # CatBoost copies its parameters

    def await_order(self) -> bool:
        self._wanted = self.orders.get()
        return not self.abandoned

    def evaluate(self, approxes: Sequence[Any], target: Sequence[float], weight: object) -> tuple[float, float]:
        if len(target) == self._rows and not self.abandoned:
            self._rounds += 1
            if self._rounds == self._wanted:
                self.replies.put(np.column_stack(approxes))
                self.await_order()
        if self.abandoned:
            raise _Abandoned
        return 0.0, 1.0

    def is_max_optimal(self) -> bool:
        return False

    def get_final_error(self, error: float, weight: float) -> float:
        return error
