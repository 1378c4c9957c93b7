"""One worker's share of a search: claim a trial, evaluate it, store it, and again."""

import os
import time
from contextlib import suppress
from functools import partial

from hpo_cli.arrays import Floats
from hpo_cli.errors import HpoError
from hpo_cli.pruners import make_pruner
from hpo_cli.samplers import sampler_class
from hpo_cli.samplers.base import NoTrial
from hpo_cli.study.job import Job
from hpo_cli.study.queue import owner_name
from hpo_cli.study.ranking import worth_averaging
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.stopping import stop_reason
from hpo_cli.study.study import Study, open_study
from hpo_cli.study.time_budget import OutOfTime, TimeBudget

_MOST_PUT_OFF = 20  # slow trials in one worker; after so many, the rest would be too slow as well
_PAUSE_SECONDS = 0.05


class _TakenOver(BaseException):
    """Others took this worker for dead, and its trial is theirs now."""


def search(job: Job) -> None:
    with open_study(job.address, job.config.name) as study:
        _TrialLoop(job, study).run()


class _TrialLoop:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._sampler = sampler_class(job.config, study.space)(job, study)
        self._pruner = make_pruner(job, study)
        self._owner = owner_name(job.token, os.getpid())
        self._inherited = study.trial_count
        self._too_slow: set[int] = set()

    def run(self) -> None:
        while (claimed := self._study.ledger.write(self._claim)) is not NoTrial.LEFT:
            if isinstance(claimed, NoTrial):
                time.sleep(_PAUSE_SECONDS)
                continue
            try:
                predictions = self._evaluate(trial := claimed.copy())
            except _TakenOver:
                continue
            except OutOfTime as late:
                trial, predictions = claimed, None
                trial.put_back()
                if late.needed is not None:
                    trial.needs_seconds = round(late.needed, 1)
            self._study.ledger.write(partial(self._store, trial, predictions))
            if trial.state == "waiting" and not self._goes_on_without(trial.number):
                return

    def _claim(self) -> TrialRecord | NoTrial:
        """Counting, drawing and storing are one transaction, so no trial is run twice and the total is exact."""
        study = self._study
        if mine := next(filter(self._is_mine, study.trials("running")), None):  # stored as the connection broke
            return mine.copy()
        if stop_reason(self._job, study, counting_running=True):
            return NoTrial.LEFT
        seconds_left = TimeBudget(self._job, study).seconds_left()
        fitting = (trial for trial in study.trials("waiting") if self._may_fit(trial, seconds_left))
        trial = next(fitting, None) or self._sampler.propose(seconds_left)
        if isinstance(trial, NoTrial):
            return trial
        trial.start(self._owner)
        study.save(drawn := self._sampler.draw(trial))
        return drawn.copy()

    def _evaluate(self, trial: TrialRecord) -> Floats | None:
        job, study, started, predictions = self._job, self._study, time.perf_counter(), None
        earlier = (other for other in study.finished if other.has(trial.point))
        try:
            if self._sampler.may_repeat and (first := next(earlier, None)):
                trial.repeat(first)
            else:
                predictions = job.objective.evaluate(job, study, trial, partial(self._report, trial))
        except HpoError:
            raise
        except Exception as error:  # whatever a library raises for these parameters fails this trial alone
            trial.fail(" ".join(str(error).split()) or type(error).__name__)
        trial.seconds = round(time.perf_counter() - started, 4)
        if trial.state == "complete":
            with suppress(Exception):  # what is only shown must not cost the trial
                job.objective.annotate(job, study, trial)
        return predictions

    def _report(self, trial: TrialRecord, step: int, score: float) -> bool:
        """Reports stay in this process until the trial ends, since it is stored whole."""
        self._study.ledger.refresh()
        if not self._is_mine(self._study.trial(trial.number)):
            raise _TakenOver
        trial.reports[step] = score
        return self._pruner.prunes(trial)

    def _store(self, trial: TrialRecord, predictions: Floats | None) -> None:
        if self._is_mine(self._study.trial(trial.number)):
            self._study.save(trial)
            if predictions is not None:
                self._study.store_predictions(trial.number, predictions, worth_averaging(self._study))

    def _is_mine(self, trial: TrialRecord) -> bool:
        return trial.state == "running" and trial.owner == self._owner

    def _may_fit(self, trial: TrialRecord, seconds_left: float) -> bool:
        if trial.number in self._too_slow:
            return False
        return trial.outlasted is None or (trial.token != self._job.token and 2 * trial.outlasted <= seconds_left)

    def _goes_on_without(self, number: int) -> bool:
        """One slow trial must not hold up the rest, but near the end no other would fit either."""
        self._too_slow.add(number)
        is_early = time.time() < self._job.started + (self._job.config.timeout or 0) / 2
        return (is_early or number < self._inherited) and len(self._too_slow) <= _MOST_PUT_OFF
