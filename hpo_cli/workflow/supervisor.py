"""Keeps the workers busy, replaces those that die, and reports progress."""

import time
from collections import deque
from collections.abc import Sequence
from typing import Any

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.errors import HpoError
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.results.summary import count_states
from hpo_cli.search.job import Job
from hpo_cli.search.pool import Crash, Pool
from hpo_cli.search.queue import recover_from_crash
from hpo_cli.search.worker import FinalFit
from hpo_cli.storage.study import Study
from hpo_cli.workflow.listener import Listener, Progress

_POLL_SECONDS = 0.25
_CRASHES_OUTSIDE_TRIALS = 3


class Supervisor:
    def __init__(self, job: Job, study: Study, pool: Pool, listener: Listener, trial_budget: int | None) -> None:
        self._job = job
        self._study = study
        self._pool = pool
        self._listener = listener
        self._trial_budget = trial_budget
        self._began, self._finished_before = time.time(), len(study.finished)
        self._tasks: list[deque[tuple[Any, ...]]] = [deque() for _ in range(len(pool))]
        self._crashes = 0
        self.untuned_on_test: Floats | None = None

    def search(self) -> None:
        job, last = self._job, len(self._pool) - 1
        if job.test is not None:
            self._submit(last, "fit", family_named(REFERENCE_FAMILY).untuned(job.problem))
        # Where the metric tunes a threshold, the untuned model gets one of its own, from its own folds.
        if (job.test is None or job.problem.scorer.tunes_threshold) and self._study.untuned_predictions is None:
            self._submit(last, "cross_validate_untuned")
        for slot in range(len(self._pool)):
            self._submit(slot, "search")
        while any(self._tasks):
            done = self._wait("Searching", _POLL_SECONDS)
            if done and isinstance(done[1], FinalFit):
                self.untuned_on_test = done[1].test_predictions
        self._study.ledger.refresh()

    def fit(self, candidates: Sequence[Candidate], until: float | None) -> dict[int, FinalFit]:
        """Fits by position. The first is always waited for, the others only until the Unix time `until`."""
        waiting, running, fits = deque(range(len(candidates))), {}, dict[int, FinalFit]()
        while len(fits) < len(candidates) and not (0 in fits and until is not None and time.time() > until):
            for slot, tasks in enumerate(self._tasks):
                if waiting and not tasks:
                    running[slot] = waiting.popleft()
                    self._submit(slot, "fit", candidates[running[slot]])
            if done := self._wait("Fitting the final model", _POLL_SECONDS / 5):
                fits[running[done[0]]] = done[1]
        self._pool.close()
        return fits

    def _submit(self, slot: int, *task: Any) -> None:
        self._tasks[slot].append(task)
        self._pool.submit(slot, *task)

    def _wait(self, phase: str, seconds: float) -> tuple[int, Any] | None:
        self._listener.progress(self._progress(phase))
        reply = self._pool.next_reply(seconds)
        if reply is not None and isinstance(reply[1], Crash):
            self._recover(*reply)
            return None
        if reply is not None:
            self._tasks[reply[0]].popleft()
        return reply

    def _recover(self, slot: int, crash: Crash) -> None:
        if not recover_from_crash(self._study.ledger, crash.pid, crash.cause):
            self._crashes += 1
            if self._crashes >= _CRASHES_OUTSIDE_TRIALS:
                raise HpoError(f"Workers keep dying: {crash.cause}. Finished trials are kept.")
        self._listener.warning(f"A worker died ({crash.cause}). Another takes over.")
        self._pool.replace(slot)
        for task in self._tasks[slot]:
            self._pool.submit(slot, *task)

    def _progress(self, phase: str) -> Progress:
        study, job, now = self._study, self._job, time.time()
        study.ledger.refresh()
        finished, ranked = len(study.finished), study.ranked
        shares, waits = [0.0], []
        if job.deadline is not None:
            shares.append((now - job.started) / (job.deadline - job.started))
            waits.append(max(0.0, job.deadline - now))
        if self._trial_budget is not None:
            shares.append(finished / self._trial_budget)
            if finished > self._finished_before:
                pace = (now - self._began) / (finished - self._finished_before)
                waits.append(max(0, self._trial_budget - finished) * pace)
        best = ranked[0].value if ranked else None
        return Progress(
            phase, count_states(study), study.settings.metric, best, min(1, max(shares)), min(waits, default=None)
        )
