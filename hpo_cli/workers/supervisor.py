"""Keeps one command's workers busy, replaces those that die, and picks up what other commands drop."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, TypeVar

from hpo_cli.errors import HpoError, listing
from hpo_cli.listener import Listener
from hpo_cli.objectives.base import Job
from hpo_cli.search.scheduler import untried_families
from hpo_cli.search.stopping import stop_reason
from hpo_cli.search.trial import State, TrialRecord
from hpo_cli.study.pace import seconds_running
from hpo_cli.study.queue import fail_slow, owner_name, recover, requeue, tries
from hpo_cli.study.study import Study, open_study
from hpo_cli.workers.heartbeat import Heartbeat, dismiss
from hpo_cli.workers.pool import Crash, Pool
from hpo_cli.workers.progress import Alerts, ProgressMeter

T = TypeVar("T")
Call = Callable[[Job], T]
_POLL_SECONDS = 0.25
# How long workers get to stop by themselves once the search's time is up: a share of the timeout, and the least.
_GRACE_SHARE = 0.02
_LEAST_GRACE_SECONDS = 0.25


@contextmanager
def handing_back(job: Job, pool: Pool) -> Iterator[None]:
    """Puts the command's trials back in the queue at once on Ctrl-C."""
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
        self._terms = job.terms(study)
        self._budget = job.budget
        self._pool = pool
        self._listener = listener
        self._meter = ProgressMeter(job.budget, self._terms.most_trials, study)
        self._alerts = Alerts(study, listener)
        self._heartbeat = Heartbeat(study, job.token, job.config.takeover_after)
        self._is_past_grace: Callable[[], bool] | None = None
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
            self._enforce_trial_timeout()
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
        budget = self._budget
        results: list[Future[T]] = []
        while len(results) < len(calls) or any(self._calls):
            seconds_for_a_first = budget.until(budget.last_moment) - budget.workload.closing_seconds / 2
            if (budget.seconds_to_closing if results and results[0].done() else seconds_for_a_first) <= 0:
                break
            for slot in sorted(range(len(self._pool)), key=self._pool.is_stopped):
                if len(results) < len(calls) and not self._calls[slot]:
                    results.append(self.submit(calls[len(results)], slot))
            self._wait("Fitting the final model", _POLL_SECONDS / 5)
        self._pool.close()
        return {position: result.result() for position, result in enumerate(results) if result.done()}

    def _goes_on(self) -> bool:
        return stop_reason(self._terms, self._study) is None

    def _of_others(self, *states: State) -> list[TrialRecord]:
        return [trial for trial in self._study.trials(*states) if trial.token != self._job.token]

    def _stop_stragglers(self, search: Call[None]) -> None:
        """An estimator or a user's function may never look at the clock."""
        is_overdue = self._is_overdue()
        is_blocked = self._is_blocked()
        for slot, calls in enumerate(self._calls):
            if (is_overdue and calls) or (is_blocked and [call for call, _ in calls] == [search]):
                calls.clear()
                requeue(self._study, owner_name(self._job.token, self._pool.stop(slot)), outlasted=True)
                if not is_overdue:
                    self.submit(search, slot)

    def _enforce_trial_timeout(self) -> None:
        if (limit := self._job.config.trial_timeout) is None:
            return
        slots = {owner_name(self._job.token, self._pool.pid(slot)): slot for slot in range(len(self._pool))}
        for trial in self._study.trials("running"):
            if trial.owner in slots and seconds_running(trial) > limit:
                slot = slots[trial.owner]
                self._pool.stop(slot)
                fail_slow(self._study, trial.owner, trial.number, limit)
                self._resubmit(slot)

    def _resubmit(self, slot: int) -> None:
        for call, _ in self._calls[slot]:
            self._pool.submit(slot, call)

    def _is_overdue(self) -> bool:
        budget = self._budget
        if budget.seconds_left(self._study) > 0:
            self._is_past_grace = None
            return False
        if self._is_past_grace is None:
            self._is_past_grace = budget.alarm(max(_LEAST_GRACE_SECONDS, budget.share(_GRACE_SHARE)))
        return self._is_past_grace()

    def _is_blocked(self) -> bool:
        """Whether slow estimators hold this command's workers, while another family might give a model in time.

        Each family's fair share is an equal part of the timeout, and an estimator gets half of that."""
        study = self._study
        budget = self._budget
        if budget.timeout is None or study.ranked or not untried_families(study, self._terms):
            return False
        running = [trial for trial in study.trials("running") if trial.token == self._job.token]
        too_long_ago = budget.clock() - budget.share(1 / (2 * len(study.space.families)))
        return bool(running) and all(
            not self._terms.guide.can_be_cut_short(str(study.family_of(trial))) and not trial.began_after(too_long_ago)
            for trial in running
        )

    def _watch(self) -> None:
        if taken := self._heartbeat.tick():
            self._listener.warning(f"A worker elsewhere has gone silent. Taking over trial {listing(taken)}.")
        self._study.ledger.refresh()
        if self._job.config.own_kind:
            self._alerts.look()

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
            (then, count) = self._idle_deaths[slot]
            now = len(self._study.snapshot.ended)
            self._idle_deaths[slot] = (now, count + 1 if then == now else 1)
            if self._idle_deaths[slot][1] > tries(crash.was_killed):
                raise HpoError(f"Workers keep dying: {crash.cause}. Finished trials are kept.")
        self._listener.warning(f"A worker died ({crash.cause}). Another takes over.")
        self._resubmit(slot)
