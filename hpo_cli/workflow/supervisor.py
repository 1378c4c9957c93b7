"""Keeps one command's workers busy, replaces those that die, and picks up what other commands drop."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from optuna.trial import TrialState

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.errors import HpoError, listing
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.search.budget import is_out_of_patience
from hpo_cli.search.heartbeat import Heartbeat, dismiss
from hpo_cli.search.job import Job, TableJob
from hpo_cli.search.lateness import Lateness
from hpo_cli.search.pool import Crash, Pool
from hpo_cli.search.queue import CRASH, KILL, OWNER, owner_name, recover, requeue, token_of
from hpo_cli.search.trial_loop import is_failing
from hpo_cli.search.worker import FinalFit
from hpo_cli.storage.study import Study, in_state, open_study
from hpo_cli.workflow.listener import Listener
from hpo_cli.workflow.progress import Gauge

_POLL_SECONDS = 0.25
_SEARCH = ("search",)
_UNTUNED_SHARE = 0.35  # of the timeout


@contextmanager
def handing_back(job: Job, pool: Pool) -> Iterator[None]:
    """On Ctrl-C, the command's trials go back to the queue at once."""
    try:
        yield
    except KeyboardInterrupt:
        pool.close()
        with open_study(job.address, job.config.name) as study:
            dismiss(study.ledger, job.token)
        raise


class Supervisor:
    def __init__(self, job: Job, study: Study, pool: Pool, listener: Listener, trial_budget: int | None) -> None:
        self._job = job
        self._study = study
        self._pool = pool
        self._listener = listener
        self._gauge = Gauge(job, study, trial_budget)
        self._heartbeat = Heartbeat(study.ledger, job.token, job.config.takeover_after)
        self._tasks: list[deque[tuple[Any, ...]]] = [deque() for _ in range(len(pool))]
        self._idle_deaths = [(0, 0)] * len(pool)  # by slot: at which state of the study, and how many
        self._lateness = Lateness(job, study)
        self.untuned_on_test: Floats | None = None
        pool.assign(job)

    def score_untuned(self) -> None:
        """Starts the tasks that give the verdict its yardstick."""
        job, last = self._job, len(self._pool) - 1
        if not isinstance(job, TableJob) or (job.test is None and job.config.select_features):
            return
        family = family_named(REFERENCE_FAMILY)
        untuned = family.untuned(job.problem)
        # A fit cannot be cut short, and must not hold up the search.
        if family.work({}, job.problem) * (untuned.rounds or 0) > _UNTUNED_SHARE * (job.config.timeout or math.inf):
            return
        if job.test is not None:
            self._submit(last, "fit", untuned)
        # Where the metric tunes a threshold, the untuned model gets one of its own, from its own folds.
        if (job.test is None or job.problem.scorer.tunes_threshold) and self._study.untuned_predictions is None:
            self._submit(last, "cross_validate_untuned")

    def search(self, sponsor: str | None = None) -> bool:
        """True once the search has ended, and False if the command whose token is `sponsor` goes first.

        While another command runs a trial, this one stays, in case that trial needs a new worker."""
        offered: list[set[tuple[object, ...]] | None] = [None] * len(self._pool)
        self._watch()
        while sponsor is None or self._heartbeat.is_alive(sponsor):
            dropped = self._dropped_by_others()
            for slot, seen in enumerate(offered):
                if seen is None or (dropped - seen and not self._tasks[slot] and self._wants_more()):
                    offered[slot] = dropped
                    self._submit(slot, *_SEARCH)
            self._stop_stragglers()
            if not any(self._tasks) and not (self._others_are_running() and self._wants_more()):
                dismiss(self._study.ledger, self._job.token)
                return True
            self._wait_in_search()
        self._pool.close()
        dismiss(self._study.ledger, self._job.token)
        return False

    def follow(self, is_working: Callable[[], bool]) -> None:
        """Shows the progress of a search that runs elsewhere, and ends with it."""
        self._watch()
        while (self._wants_more() and is_working()) or any(self._tasks):
            self._wait_in_search()
        dismiss(self._study.ledger, self._job.token)

    def fit(self, candidates: Sequence[Candidate], closing_seconds: float) -> dict[int, FinalFit]:
        """Fits by position, those that end in time to leave `closing_seconds`. The first may take a little longer."""
        waiting, running, fits = deque(range(len(candidates))), {}, dict[int, FinalFit]()
        deadline = self._job.deadline or math.inf
        while len(fits) < len(candidates) and time.time() < (
            deadline - closing_seconds if 0 in fits else self._job.last_moment - closing_seconds / 2
        ):
            for slot in sorted(range(len(self._pool)), key=self._pool.is_stopped):
                if waiting and not self._tasks[slot]:
                    running[slot] = waiting.popleft()
                    self._submit(slot, "fit", candidates[running[slot]])
            if done := self._wait("Fitting the final model", _POLL_SECONDS / 5):
                fits[running[done[0]]] = done[1]
        self._pool.close()
        return fits

    def _dropped_by_others(self) -> set[tuple[object, ...]]:
        """Trials that leave room in the budget which this command's workers may not have seen."""
        loose = in_state(self._study.ledger.trials, TrialState.WAITING, TrialState.FAIL)
        return {
            (each.number, each.state, each.system_attrs.get(OWNER))
            for each in loose
            if token_of(each) != self._job.token
        }

    def _others_are_running(self) -> bool:
        return any(
            token_of(each) != self._job.token for each in in_state(self._study.ledger.trials, TrialState.RUNNING)
        )

    def _wants_more(self) -> bool:
        study, config = self._study, self._job.config
        has_all = config.trial_budget is not None and len(study.finished) >= config.trial_budget
        return not (
            has_all or self._lateness.is_late() or is_out_of_patience(study, config) or is_failing(study, self._job)
        )

    def _stop_stragglers(self) -> None:
        is_overdue, is_blocked = self._lateness.is_overdue(), self._lateness.is_blocked()
        for slot, tasks in enumerate(self._tasks):
            if (is_overdue and tasks) or (is_blocked and list(tasks) == [_SEARCH]):
                tasks.clear()
                requeue(self._study.ledger, owner_name(self._job.token, self._pool.stop(slot)), outlasted=True)
                if not is_overdue:
                    self._submit(slot, *_SEARCH)

    def _submit(self, slot: int, *task: Any) -> None:
        self._tasks[slot].append(task)
        self._pool.submit(slot, *task)

    def _watch(self) -> None:
        if taken := self._heartbeat.tick():
            self._listener.warning(f"A worker elsewhere has gone silent. Taking over trial {listing(taken)}.")
        self._study.ledger.refresh()

    def _wait_in_search(self) -> None:
        done = self._wait("Searching", _POLL_SECONDS)
        if done and isinstance(done[1], FinalFit):
            self.untuned_on_test = done[1].test_predictions
        self._watch()

    def _wait(self, phase: str, seconds: float) -> tuple[int, Any] | None:
        self._listener.progress(self._gauge.read(phase))
        reply = self._pool.next_reply(seconds)
        if reply is not None and isinstance(reply[1], Crash):
            self._recover(*reply)
            return None
        if reply is not None:
            self._tasks[reply[0]].popleft()
        return reply

    def _recover(self, slot: int, crash: Crash) -> None:
        ledger, death = self._study.ledger, KILL if crash.was_killed else CRASH
        self._pool.stop(slot)
        if not recover(ledger, owner_name(self._job.token, crash.pid), death, crash.cause) and self._tasks[slot]:
            version, count = self._idle_deaths[slot]
            self._idle_deaths[slot] = (ledger.version, count + 1 if version == ledger.version else 1)
            if self._idle_deaths[slot][1] > death.tries:
                raise HpoError(f"Workers keep dying: {crash.cause}. Finished trials are kept.")
        self._listener.warning(f"A worker died ({crash.cause}). Another takes over.")
        for task in self._tasks[slot]:
            self._pool.submit(slot, *task)
