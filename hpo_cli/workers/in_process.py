"""A pool whose one worker is the calling process. It starts at once, but cannot be stopped at a timeout, and a
library's crash takes the caller with it."""

import warnings
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from threadpoolctl import threadpool_limits

from hpo_cli.workers.pool import Pool

if TYPE_CHECKING:
    from hpo_cli.objectives.base import Job


class InProcess(Pool):
    def __init__(self) -> None:
        super().__init__(0)
        self._waiting: deque[Callable[[Job], object]] = deque()

    def __len__(self) -> int:
        return 1

    def assign(self, job: "Job | None") -> None:
        self._job = job

    def is_stopped(self, slot: int) -> bool:
        return False

    def submit(self, slot: int, call: Callable[["Job"], object]) -> None:
        self._waiting.append(call)

    def next_reply(self, seconds: float) -> tuple[int, Any] | None:
        if not self._waiting or self._job is None:
            return super().next_reply(seconds)
        with warnings.catch_warnings(action="ignore"), threadpool_limits(1, "blas"):  # as in a worker
            return 0, self._waiting.popleft()(self._job)
