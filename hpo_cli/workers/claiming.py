"""Which trial a worker runs next, what that trial sees of the study, and whether it must wait for others."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

from hpo_cli.objectives.base import Job
from hpo_cli.search.history import History
from hpo_cli.search.lag import Lag
from hpo_cli.search.mirror import StoredTrial
from hpo_cli.search.samplers.base import NoTrial
from hpo_cli.search.scheduler import Scheduler
from hpo_cli.search.stopping import may_lose_patience, stop_reason
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.pace import seconds_running
from hpo_cli.study.queue import owner_name
from hpo_cli.study.study import Study

_MOST_PUT_OFF = 20  # slow trials in one worker; after so many, the rest would be too slow as well
_MOST_LOST = 2  # places in a row. Then a worker draws under the lock, or a slow machine would never get a trial
# Between looks at storage. Most waits are short, and a long one should cost the database little.
_PAUSES = tuple(0.002 * 1.4**look for look in range(12))


class OutOfTurn(BaseException):
    """The trial needs an earlier one that has lost its worker, so it goes back to the queue behind that one."""


@dataclass(frozen=True)
class _Turn:
    """The place that a worker is about to take."""

    number: int
    seen: int | None  # the trials that it sees; None for all, from moment to moment
    last_owner: str | None  # of the trial that waits there; None for a new one


class Claims:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._terms = job.terms(study)
        self._lag = Lag(study.parallelism) if job.keeps_lag else None
        self._waits = self._lag is not None and job.budget.timeout is None  # for the trials that its own is to see
        self.scheduler = Scheduler(self._terms, job.objective.sampler(self._terms, job.objective.columns(job, study)))
        self._owner = owner_name(job.token, os.getpid())
        study.ledger.refresh()  # screening the columns may have taken a while
        self._inherited = study.trial_count
        self._too_slow: set[int] = set()

    def next(self) -> TrialRecord | None:
        """A trial that is stored as running, and as this worker's. None when this worker is done.

        The draw holds no lock. If another worker takes the place meanwhile, this one draws again for the next."""
        lost = 0
        while True:
            outcome = self._attempt() if lost < _MOST_LOST else self._study.ledger.write(self._attempt_alone)
            if isinstance(outcome, TrialRecord):
                return outcome
            if outcome is NoTrial.LEFT:
                return None
            if outcome is NoTrial.YET:
                self._wait_for_news()
            else:
                lost += 1

    def _attempt(self) -> TrialRecord | NoTrial | None:
        """Draws a trial and claims its place. Gives None if another worker was quicker."""
        turn = self._turn()
        if isinstance(turn, NoTrial):
            return turn
        drawn = self._drawn(turn)
        return drawn if isinstance(drawn, NoTrial) else self._study.ledger.write(partial(self._claim, turn, drawn))

    def _attempt_alone(self) -> TrialRecord | NoTrial | None:
        """Makes an attempt while others wait. It may be repeated if the connection broke as it was stored."""
        stored = next((trial for trial in self._study.trials("running") if trial.owner == self._owner), None)
        return self._attempt() if stored is None else stored.copy()

    def history_for(self, trial: TrialRecord) -> History:
        return self._history(trial.seen, trial.number)

    def _history(self, seen: int | None, number: int) -> History:
        return self._study if seen is None else self._study.as_of(seen, number)

    def is_mine(self, number: int) -> bool:
        trial = self._study.trial(number)
        return trial.state == "running" and trial.owner == self._owner

    def twin_of(self, trial: TrialRecord, others: list[TrialRecord]) -> TrialRecord | None:
        """An earlier trial whose score stands for this one's."""
        if not self.scheduler.sampler.may_repeat:
            return None
        return next((other for other in others if other.number < trial.number and other.has(trial.point)), None)

    def goes_on_without(self, number: int) -> bool:
        """Puts a slow trial off, and says whether to take another. Near the end, no other would fit either."""
        self._too_slow.add(number)
        is_early = self._job.budget.elapsed < self._job.budget.share(0.5)
        return (is_early or number < self._inherited) and len(self._too_slow) <= _MOST_PUT_OFF

    def without_lag(self, trial: TrialRecord, shown: list[StoredTrial]) -> list[StoredTrial]:
        """What a lone worker would see. Code that skips repeats or saves the best model would go wrong with less."""
        number = trial.number
        if self._waits and self._study.unfinished_before(number):
            with self._off_the_clock(trial):
                while unfinished := self._study.unfinished_before(number):
                    if any(self._study.trial(earlier).state == "waiting" for earlier in unfinished):
                        raise OutOfTurn
                    self._wait_for_news()
        return [*self._study.snapshot.trials[:number], *shown[number:]]

    @contextmanager
    def _off_the_clock(self, trial: TrialRecord) -> Iterator[None]:
        """A trial that waits for others is not slow. Meanwhile it has no start, and afterwards a later one."""
        spent = timedelta(seconds=seconds_running(trial))
        trial.stored.datetime_start = None
        self.keep(trial)
        yield
        trial.stored.datetime_start = datetime.now() - spent
        self.keep(trial)

    def keep(self, trial: TrialRecord) -> None:
        """Stores a running trial's values. Its reports are left out, since one that is run again reports anew."""
        kept = trial.copy()
        kept.reports.clear()

        def store() -> None:
            if self.is_mine(trial.number):
                self._study.save(kept)

        self._study.ledger.write(store)

    def _wait_for_news(self) -> None:
        """Waits by reading alone, which holds up no worker that has a trial to store."""
        before = dict(self._study.snapshot.unfinished)
        for pause in _PAUSES:
            time.sleep(pause)
            self._study.ledger.refresh()
            if self._study.snapshot.unfinished != before:
                return

    def _turn(self) -> _Turn | NoTrial:
        study = self._study
        if stop_reason(self._terms, study, counting_running=True):
            return NoTrial.LEFT
        seconds_left = self._job.budget.seconds_left(study)
        waiting = next((trial for trial in study.trials("waiting") if self._may_fit(trial, seconds_left)), None)
        number = study.trial_count if waiting is None else waiting.number
        seen = self._seen_by(number)
        was_begun = waiting is not None and bool(waiting.owner)
        if self._waits and (seen is None or (not was_begun and may_lose_patience(self._terms, study, number))):
            return NoTrial.YET
        return _Turn(number, seen, None if waiting is None else waiting.owner)

    def _drawn(self, turn: _Turn) -> TrialRecord | NoTrial:
        history = self._history(turn.seen, turn.number)
        if turn.last_owner is not None:
            trial = self._study.trial(turn.number).copy()
        else:
            proposal = self.scheduler.propose(history, self._job.budget.seconds_left(self._study))
            if isinstance(proposal, NoTrial):
                return proposal
            trial = TrialRecord.waiting(turn.number, proposal)
        trial.start(self._owner)
        if history.space.is_open and trial.seen is not None and trial.seen == turn.seen:
            trial.forget_values()  # it draws them again, and the sampler must take the same steps to the rest
        if trial.seen is not None or not trial.params:  # values that were drawn freely stay so
            trial.seen = turn.seen
        drawn = self.scheduler.drawn(history, trial)
        if self.twin_of(drawn, self._study.trials("running")):
            drawn.put_back()
            if turn.last_owner is not None:  # it is stored as waiting already
                return NoTrial.YET
        return drawn

    def _claim(self, turn: _Turn, drawn: TrialRecord) -> TrialRecord | None:
        """Counting and storing are one transaction, so no trial is run twice and the total is exact."""
        if drawn.number < self._study.trial_count and self.is_mine(drawn.number):  # stored as the connection broke
            return drawn.copy()
        if self._turn() != turn:
            return None
        self._study.save(drawn)
        return drawn.copy() if drawn.state == "running" else None

    def _seen_by(self, number: int) -> int | None:
        """How many trials this one sees. None without a lag, or if some of those have not ended."""
        if self._lag is None:
            return None
        seen = max(self._lag.seen_by(number), self.scheduler.sampler.generation_start(number, self._study))
        return None if self._study.unfinished_before(seen) else seen

    def _may_fit(self, trial: TrialRecord, seconds_left: float) -> bool:
        if trial.number in self._too_slow:
            return False
        if trial.outlasted is None or self._job.budget.timeout is None:
            return True
        return trial.token != self._job.token and 2 * trial.outlasted <= seconds_left
