"""One worker's share of a search: claim a trial, evaluate it, store it, and again."""

import copy
import os
import time
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial

import optuna
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.errors import HpoError
from hpo_cli.search.budget import OutOfTime, Timetable, has_trials_left
from hpo_cli.search.drawing import Drawer, NoTrial
from hpo_cli.search.ending import Ending, Evaluator
from hpo_cli.search.individual import Individual
from hpo_cli.search.job import Job
from hpo_cli.search.pruners import make_pruner
from hpo_cli.search.queue import OUTLASTED, OWNER, owner_name, put_back, token_of
from hpo_cli.search.standing import worth_averaging
from hpo_cli.search.table_trials import TableTrials
from hpo_cli.storage.optuna_tables import new_trial
from hpo_cli.storage.study import Study, in_state

FIRST_FAILURES = 5
FAILURES_IN_A_ROW = 30
_MOST_PUT_OFF = 20
_PAUSE_SECONDS = 0.05


class _TakenOver(BaseException):
    """Others took this worker for dead, and its trial is theirs now."""


def is_failing(study: Study, job: Job) -> bool:
    """Whether trials fail so steadily, since the command began, that more of them would be a waste."""
    trials, since = study.ledger.trials, datetime.fromtimestamp(job.started)
    failed = [trial for trial in in_state(trials, TrialState.FAIL) if (trial.datetime_complete or since) > since]
    if len(failed) < FIRST_FAILURES:
        return False
    finished = study.finished
    return not finished or sum(trial.number > finished[-1].number for trial in failed) >= FAILURES_IN_A_ROW


class TrialLoop:
    def __init__(self, job: Job, study: Study, drawer: Drawer, evaluator: Evaluator) -> None:
        self._job = job
        self._study = study
        self._ledger = study.ledger
        self._drawer = drawer
        self._evaluator = evaluator
        self._owner = owner_name(job.token, os.getpid())
        self._pruner = make_pruner(job, study)
        self._optuna = optuna.Study(study.name, study.ledger.mirror, optuna.samplers.RandomSampler(), self._pruner)
        self._inherited = len(study.ledger.trials)
        self._too_slow: set[int] = set()

    def run(self) -> None:
        while (claimed := self._ledger.write(self._claim)) is not NoTrial.LEFT:
            if isinstance(claimed, NoTrial):
                time.sleep(_PAUSE_SECONDS)
                continue
            try:
                ending = self._end(claimed)
            except _TakenOver:
                continue
            # Reports are kept in this process until the end, and must outlive a write that has to be tried again.
            reported = claimed if ending.state == TrialState.WAITING else self._ledger.trials[claimed.number]
            self._ledger.write(partial(self._store, reported, ending))
            if ending.state == TrialState.WAITING and not self._goes_on_without(claimed.number):
                return

    def _goes_on_without(self, number: int) -> bool:
        """One slow trial must not hold up the rest, but near the end no other would fit either."""
        self._too_slow.add(number)
        is_early = time.time() < self._job.started + (self._job.config.timeout or 0) / 2
        return (is_early or number < self._inherited) and len(self._too_slow) <= _MOST_PUT_OFF

    def _is_mine(self, trial: FrozenTrial) -> bool:
        return trial.state == TrialState.RUNNING and trial.system_attrs.get(OWNER) == self._owner

    def _claim(self) -> FrozenTrial | NoTrial:
        """Counting, drawing and storing are one transaction, so no trial is run twice and the total is exact."""
        study, trials = self._study, self._ledger.trials
        running = in_state(trials, TrialState.RUNNING)
        if mine := next(filter(self._is_mine, running), None):  # a claim that was stored as the connection broke
            return copy.deepcopy(mine)
        seconds_left = Timetable(self._job, study).seconds_left()
        if seconds_left <= 0 or not has_trials_left(study, self._job.config) or is_failing(study, self._job):
            return NoTrial.LEFT
        trial = next((each for each in in_state(trials, TrialState.WAITING) if self._may_fit(each, seconds_left)), None)
        if trial is None:
            if isinstance(attrs := self._drawer.next_attrs(seconds_left), NoTrial):
                return attrs
            trial = new_trial(len(trials), TrialState.WAITING)
            trial.system_attrs = attrs
        trial.state, trial.datetime_start = TrialState.RUNNING, datetime.now()
        trial.system_attrs[OWNER] = self._owner
        self._ledger.mirror.put(trial)
        self._drawer.draw(trial.number)
        self._ledger.save(trials[trial.number])
        return copy.deepcopy(trials[trial.number])

    def _may_fit(self, trial: FrozenTrial, seconds_left: float) -> bool:
        if trial.number in self._too_slow or OUTLASTED not in trial.system_attrs:
            return trial.number not in self._too_slow
        return token_of(trial) != self._job.token and 2 * trial.system_attrs[OUTLASTED] <= seconds_left

    def _end(self, trial: FrozenTrial) -> Ending:
        started = time.perf_counter()
        try:
            ending = self._repeat(trial) or self._evaluator.evaluate(trial, partial(self._report, trial.number))
        except OutOfTime as late:
            return Ending(TrialState.WAITING, attrs={} if late.needed is None else {"needs": round(late.needed, 1)})
        except HpoError:
            raise
        except Exception as error:  # whatever a library raises for these parameters fails this trial alone
            ending = Ending(TrialState.FAIL, attrs={"failure": " ".join(str(error).split()) or type(error).__name__})
        attrs = ending.attrs | {"seconds": round(time.perf_counter() - started, 4)}
        if ending.state == TrialState.COMPLETE and isinstance(self._evaluator, TableTrials):
            with suppress(Exception):  # a score that is only shown must not cost the trial
                attrs |= self._evaluator.test_attrs(trial.number, ending)
        return replace(ending, attrs=attrs)

    def _repeat(self, trial: FrozenTrial) -> Ending | None:
        """An individual that has been scored takes its place in a new generation without being trained again."""
        if self._drawer.evolution is None:
            return None
        first = next(filter(Individual.of(trial).is_in, self._study.finished), None)
        if first is None:
            return None
        self._ledger.trials[trial.number].intermediate_values = dict(first.intermediate_values)
        return Ending(first.state, first.values, first.user_attrs | {"repeat_of": first.number})

    def _report(self, number: int, step: int, score: float) -> bool:
        if number in self._ledger.refresh():
            raise _TakenOver
        self._ledger.mirror.set_trial_intermediate_value(number, step, score)
        return self._pruner.prune(self._optuna, self._ledger.trials[number])

    def _store(self, reported: FrozenTrial, ending: Ending) -> None:
        if not self._is_mine(self._ledger.trials[reported.number]):
            return
        trial = copy.copy(reported)
        trial.state, trial.values, trial.user_attrs = ending.state, ending.values, ending.attrs
        if ending.state == TrialState.WAITING:
            put_back(trial)
        else:
            trial.datetime_complete = datetime.now()
        self._ledger.save(trial)
        if ending.predictions is not None:
            self._study.store_predictions(trial.number, ending.predictions, worth_averaging(self._study))
