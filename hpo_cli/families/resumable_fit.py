"""A fit that can be paused between rounds.

Some fits cannot be continued without changing their random draws, and starting over would double the cost. So such a
fit runs in a thread, and waits inside a hook that the library calls after every round. The caller waits while the
thread runs, so only one of them ever works.
"""

import threading
import weakref
from collections.abc import Callable
from queue import SimpleQueue

from hpo_cli.arrays import Floats

_CLOSING_SECONDS = 2

# Called after each round, with a way to predict at that round.
AfterRound = Callable[[Callable[[], Floats]], None]
# Gives the final predictions, which then stand for all later rounds.
Fit = Callable[[AfterRound], Floats]


class _Abandoned(Exception):
    """Raised into the library, to end a fit that nobody waits for."""


class PausedFit:
    """A fit that runs in a thread, and waits between rounds.

    The thread ends when this object is let go, so `fit` must not refer to it or to its owner."""

    def __init__(self, fit: Fit) -> None:
        self._runner = _Runner(fit)
        weakref.finalize(self, self._runner.close)

    def at(self, rounds: int) -> Floats:
        """Trains on to more rounds than before, and gives the predictions there."""
        runner = self._runner
        if runner.ending is None:
            runner.orders.put(rounds)
            if (reply := runner.replies.get()) is not None:
                return reply
        assert runner.ending is not None
        if isinstance(runner.ending, str):
            # A new error each time: one that was kept would hold its traceback, and so every fold's paused thread.
            raise RuntimeError(runner.ending)
        return runner.ending


class _Runner:
    def __init__(self, fit: Fit) -> None:
        self.orders: SimpleQueue[int] = SimpleQueue()
        self.replies: SimpleQueue[Floats | None] = SimpleQueue()
        self.ending: Floats | str | None = None  # the final predictions, or what went wrong
        self._rounds = self._wanted = 0
        self._is_abandoned = False
        self._thread = threading.Thread(target=self._run, args=(fit,), daemon=True)
        self._thread.start()

    def _run(self, fit: Fit) -> None:
        try:
            self._await_order()
            self.ending = fit(self._after_round)
        except BaseException as error:  # the caller must never be left waiting
            self.ending = str(error) or type(error).__name__
        self.replies.put(None)

    def _after_round(self, predict: Callable[[], Floats]) -> None:
        self._rounds += 1
        if self._is_abandoned:
            raise _Abandoned
        if self._rounds == self._wanted:
            self.replies.put(predict())
            self._await_order()

    def _await_order(self) -> None:
        self._wanted = self.orders.get()
        if self._is_abandoned:
            raise _Abandoned

    def close(self) -> None:
        self._is_abandoned = True
        self.orders.put(0)
        # The garbage collector may call this on any thread, even one that holds a lock of the library's.
        if threading.current_thread() is not self._thread:
            self._thread.join(_CLOSING_SECONDS)
