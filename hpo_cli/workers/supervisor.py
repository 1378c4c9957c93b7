"""Keeps one command's workers busy, replaces those that die, and picks up what other commands drop."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypeVar

from hpo_cli.errors import HpoError, listing
from hpo_cli.families import family_named
from hpo_cli.listener import Listener
from hpo_cli.study.job import Job
from hpo_cli.study.queue import owner_name, recover, requeue, tries
from hpo_cli.study.ranking import untried_families
from hpo_cli.study.record import State, TrialRecord
from hpo_cli.study.stopping import stop_reason
from hpo_cli.study.study import Study, open_study
from hpo_cli.study.time_budget import TimeBudget, closing_seconds
from hpo_cli.workers.heartbeat import Heartbeat, dismiss
from hpo_cli.workers.pool import Crash, Pool
from hpo_cli.workers.progress import ProgressMeter

T = TypeVar("T")
Call = Callable[[Job], T]
_POLL_SECONDS = 0.25
# How long workers get to stop by themselves once the search's time is up: a share of the timeout, and the least.
_GRACE_SHARE, _LEAST_GRACE_SECONDS = 0.02, 0.25


@contextmanager
def handing_back(job: Job, pool: Pool) -> Iterator[None]:
    """On Ctrl-C, the command's trials go back to the queue at once."""
    try:
        yield
    except KeyboardInterrupt:
        pool.close()
        with open_study(job.address, job.config.name) as study:
            dismiss(study, job.token)
        raise


class Supervisor:
    def __init__(self, job: Job, study: Study, pool: Pool, listener: Listener) -> None:
        self._job = job
        self._study = study
        self._pool = pool
        self._listener = listener
        self._meter = ProgressMeter(job, study)
        self._heartbeat = Heartbeat(study, job.token, job.config.takeover_after)
        self._late_since: float | None = None
        self._calls: list[deque[tuple[Call[Any], Future[Any]]]] = [deque() for _ in range(len(pool))]
        self._idle_deaths = [(0, 0)] * len(pool)  # by slot: at which state of the study, and how many
        pool.assign(job)

    def submit(self, call: Call[T], slot: int = -1) -> Future[T]:
        """The result comes while this waits for its workers, and never if the timeout ends the call."""
        self._calls[slot].append((call, result := Future[T]()))
        self._pool.submit(slot % len(self._pool), call)
        return result

    def search(self, search: Call[None], parent_token: str | None = None) -> bool:
        """Has every worker call `search`. True once that has ended, and False if the parent command goes first.

        While another command runs a trial, this one stays, in case that trial needs a new worker."""
        offered: list[set[tuple[object, ...]] | None] = [None] * len(self._pool)
        self._watch()
        while parent_token is None or self._heartbeat.is_alive(parent_token):
            # These leave room in the budget which this command's workers may not have seen.
            dropped: set[tuple[object, ...]] = {
                (trial.number, trial.state, trial.owner) for trial in self._of_others("waiting", "failed")
            }
            for slot, seen in enumerate(offered):
                if seen is None or (dropped - seen and not self._calls[slot] and self._goes_on()):
                    offered[slot] = dropped
                    self.submit(search, slot)
            self._stop_stragglers(search)
            if not any(self._calls) and not (self._of_others("running") and self._goes_on()):
                dismiss(self._study, self._job.token)
                return True
            self._wait("Searching", _POLL_SECONDS)
            self._watch()
        self._pool.close()
        dismiss(self._study, self._job.token)
        return False

    def follow(self, is_working: Callable[[], bool]) -> None:
        """Shows the progress of a search that runs elsewhere, and ends with it."""
        self._watch()
        while (self._goes_on() and is_working()) or any(self._calls):
            self._wait("Searching", _POLL_SECONDS)
            self._watch()
        dismiss(self._study, self._job.token)

    def fit(self, calls: Sequence[Call[T]]) -> dict[int, T]:
        """Results by position, of those that end in time for the run to close. The first may take a little longer."""
        job, results, closing = self._job, list[Future[T]](), closing_seconds(self._job)
        while len(results) < len(calls) or any(self._calls):
            has_one = bool(results) and results[0].done()
            if time.time() >= ((job.deadline or math.inf) - closing if has_one else job.last_moment - closing / 2):
                break
            for slot in sorted(range(len(self._pool)), key=self._pool.is_stopped):
                if len(results) < len(calls) and not self._calls[slot]:
                    results.append(self.submit(calls[len(results)], slot))
            self._wait("Fitting the final model", _POLL_SECONDS / 5)
        self._pool.close()
        return {position: result.result() for position, result in enumerate(results) if result.done()}

    def _goes_on(self) -> bool:
        return stop_reason(self._job, self._study) is None

    def _of_others(self, *states: State) -> list[TrialRecord]:
        return [trial for trial in self._study.trials(*states) if trial.token != self._job.token]

    def _stop_stragglers(self, search: Call[None]) -> None:
        """An estimator or a user's function may never look at the clock."""
        is_overdue, is_blocked = self._is_overdue(), self._is_blocked()
        for slot, calls in enumerate(self._calls):
            if (is_overdue and calls) or (is_blocked and [call for call, _ in calls] == [search]):
                calls.clear()
                requeue(self._study, owner_name(self._job.token, self._pool.stop(slot)), outlasted=True)
                if not is_overdue:
                    self.submit(search, slot)

    def _is_overdue(self) -> bool:
        is_late = TimeBudget(self._job, self._study).seconds_left() <= 0
        self._late_since = (self._late_since or time.time()) if is_late else None
        grace = max(_LEAST_GRACE_SECONDS, _GRACE_SHARE * (self._job.config.timeout or 0))
        return self._late_since is not None and time.time() > self._late_since + grace

    def _is_blocked(self) -> bool:
        """Whether slow estimators hold this command's workers, while another family might give a model in time.

        Each family's fair share is an equal part of the timeout, and an estimator gets half of that."""
        study, timeout = self._study, self._job.config.timeout
        if timeout is None or not study.has_table or study.ranked or not untried_families(study):
            return False
        own = [trial for trial in study.trials("running") if trial.token == self._job.token]
        share, now = timeout / (2 * len(study.space.families)), datetime.now()
        return bool(own) and all(
            not family_named(str(study.space.family_of(trial.params))).rounds_name
            and (now - (trial.started or now)).total_seconds() > share
            for trial in own
        )

    def _watch(self) -> None:
        if taken := self._heartbeat.tick():
            self._listener.warning(f"A worker elsewhere has gone silent. Taking over trial {listing(taken)}.")
        self._study.ledger.refresh()

    def _wait(self, phase: str, seconds: float) -> None:
        self._listener.progress(self._meter.read(phase))
        match self._pool.next_reply(seconds):
            case (slot, Crash() as crash):
                self._recover(slot, crash)
            case (slot, reply):
                self._calls[slot].popleft()[1].set_result(reply)

    def _recover(self, slot: int, crash: Crash) -> None:
        self._pool.stop(slot)
        orphans = recover(self._study, owner_name(self._job.token, crash.pid), crash.cause, crash.was_killed)
        if not orphans and self._calls[slot]:
            (then, count), now = self._idle_deaths[slot], len(self._study.snapshot.ended)
            self._idle_deaths[slot] = (now, count + 1 if then == now else 1)
            if self._idle_deaths[slot][1] > tries(crash.was_killed):
                raise HpoError(f"Workers keep dying: {crash.cause}. Finished trials are kept.")
        self._listener.warning(f"A worker died ({crash.cause}). Another takes over.")
        for call, _ in self._calls[slot]:
            self._pool.submit(slot, call)
