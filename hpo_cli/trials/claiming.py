"""Which trial a worker runs next, what that trial sees of the study, and whether it must wait for others."""

import os
import time

from hpo_cli.samplers import sampler_class
from hpo_cli.samplers.base import NoTrial
from hpo_cli.study.job import Job
from hpo_cli.study.queue import owner_name
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.stopping import may_lose_patience, stop_reason
from hpo_cli.study.study import Study
from hpo_cli.study.time_budget import TimeBudget
from hpo_cli.study.view import View

_MOST_PUT_OFF = 20  # slow trials in one worker; after so many, the rest would be too slow as well


class Claims:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._lag = study.settings.lag if job.keeps_lag else None
        self.view = View(study, waits=self._lag is not None and job.deadline is None)
        self._sampler = sampler_class(job.config, study.space)(job, self.view)
        self._owner = owner_name(job.token, os.getpid())
        self._inherited = study.trial_count
        self._too_slow: set[int] = set()

    def next(self) -> TrialRecord | None:
        """A running trial, for which `view` is set. None when this worker is done."""
        while (claimed := self._study.ledger.write(self._claim)) is NoTrial.YET:
            self.view.wait_for_news()
        return None if claimed is NoTrial.LEFT else claimed

    def is_mine(self, number: int) -> bool:
        trial = self._study.trial(number)
        return trial.state == "running" and trial.owner == self._owner

    def twin_of(self, trial: TrialRecord, others: list[TrialRecord]) -> TrialRecord | None:
        """An earlier trial whose score stands for this one's."""
        if not self._sampler.may_repeat:
            return None
        return next((other for other in others if other.number < trial.number and other.has(trial.point)), None)

    def goes_on_without(self, number: int) -> bool:
        """One slow trial must not hold up the rest, but near the end no other would fit either."""
        self._too_slow.add(number)
        is_early = time.time() < self._job.started + (self._job.config.timeout or 0) / 2
        return (is_early or number < self._inherited) and len(self._too_slow) <= _MOST_PUT_OFF

    def _claim(self) -> TrialRecord | NoTrial:
        """Counting, drawing and storing are one transaction, so no trial is run twice and the total is exact."""
        job, study = self._job, self._study
        for trial in study.trials("running"):
            if self.is_mine(trial.number):  # stored as the connection broke
                self.view.show(trial.seen, trial.number)
                return trial.copy()
        if stop_reason(job, study, counting_running=True):
            return NoTrial.LEFT
        seconds_left = TimeBudget(job, study).seconds_left()
        waiting = next((trial for trial in study.trials("waiting") if self._may_fit(trial, seconds_left)), None)
        number = study.trial_count if waiting is None else waiting.number
        seen, was_begun = self._seen_by(number), waiting is not None and bool(waiting.owner)
        if self.view.waits and (seen is None or (not was_begun and may_lose_patience(job, study, number))):
            return NoTrial.YET
        self.view.show(seen, number)
        proposed = waiting or self._sampler.propose(seconds_left)
        return proposed if isinstance(proposed, NoTrial) else self._start(proposed, seen)

    def _start(self, trial: TrialRecord, seen: int | None) -> TrialRecord | NoTrial:
        trial.start(self._owner)
        if trial.seen is not None or not trial.params:  # values that were drawn freely stay so
            trial.seen = seen
        drawn = self._sampler.draw(trial)
        if self.twin_of(drawn, self._study.trials("running")):
            drawn.put_back()
        self._study.save(drawn)
        return drawn.copy() if drawn.state == "running" else NoTrial.YET

    def _seen_by(self, number: int) -> int | None:
        """None without a lag, or if some of those trials have not ended."""
        if self._lag is None:
            return None
        seen = max(self._lag.seen_by(number), self._sampler.generation_start(number, self._study))
        return None if self._study.unfinished_before(seen) else seen

    def _may_fit(self, trial: TrialRecord, seconds_left: float) -> bool:
        if trial.number in self._too_slow:
            return False
        if trial.outlasted is None or self._job.deadline is None:
            return True
        return trial.token != self._job.token and 2 * trial.outlasted <= seconds_left
