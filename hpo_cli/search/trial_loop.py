"""One worker's share of a search: claim a trial, evaluate it, store it, and again."""

import copy
import math
import os
import time
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.candidate import Candidate
from hpo_cli.errors import HpoError
from hpo_cli.evaluation.cross_validation import CrossValidation, Outcome
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.families import family_named
from hpo_cli.families.protocol import Trainer
from hpo_cli.search.budget import OutOfTime, Timetable, has_trials_left
from hpo_cli.search.job import Job
from hpo_cli.search.pruners import axis_of, make_pruner
from hpo_cli.search.queue import OWNER
from hpo_cli.search.samplers import Drawer
from hpo_cli.storage.optuna_tables import new_trial
from hpo_cli.storage.study import Study, in_state

FIRST_FAILURES = 5
FAILURES_IN_A_ROW = 30
_MOST_PUT_OFF = 20
_NOT_FINITE = "the score is not a finite number"


@dataclass
class _Ending:
    state: TrialState
    value: float | None = None
    attrs: dict[str, Any] = field(default_factory=dict)
    outcome: Outcome | None = None


def is_failing(study: Study, since: datetime) -> bool:
    """Whether trials fail so steadily, in this run, that more of them would be a waste."""
    trials = study.ledger.trials
    failed = [trial for trial in in_state(trials, TrialState.FAIL) if (trial.datetime_complete or since) > since]
    if len(failed) < FIRST_FAILURES:
        return False
    finished = study.finished
    return not finished or sum(trial.number > finished[-1].number for trial in failed) >= FAILURES_IN_A_ROW


class TrialLoop:
    def __init__(self, job: Job, study: Study, trainer: Trainer) -> None:
        self._job = job
        self._study = study
        self._ledger = study.ledger
        self._trainer = trainer
        self._family = family_named(study.settings.family)
        self._drawer = Drawer(job, study)
        self._axis = axis_of(job.config.pruner, len(job.folds.folds))
        self._pruner = make_pruner(job.config.pruner, job.folds, study)
        self._optuna = optuna.Study(study.name, study.ledger.mirror, optuna.samplers.RandomSampler(), self._pruner)
        self._inherited = len(study.ledger.trials)
        self._too_slow: set[int] = set()
        self._kept = kept_positions(job.table, job.folds)

    def run(self) -> None:
        while claim := self._claim():
            trial, candidate = claim
            started = time.perf_counter()
            ending = self._evaluate(trial.number, candidate)
            self._store(trial, ending, time.perf_counter() - started)
            if ending.state == TrialState.WAITING:
                # One slow trial must not hold up the rest, but near the end no other would fit either.
                self._too_slow.add(trial.number)
                is_early = time.time() < self._job.started + (self._job.config.timeout or 0) / 2
                if not (is_early or trial.number < self._inherited) or len(self._too_slow) > _MOST_PUT_OFF:
                    return

    def _claim(self) -> tuple[FrozenTrial, Candidate] | None:
        """Counting, drawing and storing are one transaction, so no trial is run twice and the total is exact."""
        with self._ledger.writing():
            study, trials = self._study, self._ledger.trials
            if not has_trials_left(study, self._job.config) or is_failing(
                study, datetime.fromtimestamp(self._job.started)
            ):
                return None
            seconds_left = Timetable(self._job, study).seconds_left()
            if seconds_left <= 0 and (study.finished or in_state(trials, TrialState.RUNNING)):
                return None
            trial = next((t for t in in_state(trials, TrialState.WAITING) if t.number not in self._too_slow), None)
            if trial is None:
                if (presets := self._drawer.presets(seconds_left)) is None:
                    return None
                trial = new_trial(len(trials), TrialState.WAITING)
                trial.system_attrs = presets
            trial.state, trial.datetime_start = TrialState.RUNNING, datetime.now()
            trial.system_attrs[OWNER] = os.getpid()
            self._ledger.mirror.put(trial)
            values = self._drawer.draw(trial.number)
            self._ledger.save(trials[trial.number])
            return copy.copy(trials[trial.number]), self._family.candidate(values, self._job.problem)

    def _evaluate(self, number: int, candidate: Candidate) -> _Ending:
        job, affords = self._job, Timetable(self._job, self._study).affords
        validation = CrossValidation(candidate, self._trainer, job.table, job.folds.folds, job.problem, affords)
        try:
            for step, score in validation.steps(self._axis):
                if not math.isfinite(score):
                    return _Ending(TrialState.FAIL, attrs={"failure": _NOT_FINITE})
                if self._should_prune(number, step, score):
                    if validation.cut_short:  # it lost for want of time, which says nothing of its parameters
                        raise OutOfTime
                    return _Ending(TrialState.PRUNED, score, {"curve": validation.first_fold_curve()})
            return _completed(validation)
        except OutOfTime:
            return _Ending(TrialState.WAITING)
        except HpoError:
            raise
        except Exception as error:  # whatever a library raises for these parameters fails this trial alone
            return _Ending(TrialState.FAIL, attrs={"failure": " ".join(str(error).split()) or type(error).__name__})

    def _should_prune(self, number: int, step: int, score: float) -> bool:
        self._ledger.mirror.set_trial_intermediate_value(number, step, score)
        if self._axis == "folds" and step == len(self._job.folds.folds):
            return False  # all the work is done
        if number in self._ledger.refresh():
            raise OutOfTime  # a later run has taken the trial over
        return self._pruner.prune(self._optuna, self._ledger.trials[number])

    def _store(self, claimed: FrozenTrial, ending: _Ending, seconds: float) -> None:
        with self._ledger.writing():
            trial = self._ledger.trials[claimed.number]
            if (trial.state, trial.datetime_start) != (TrialState.RUNNING, claimed.datetime_start):
                return  # no longer this worker's
            if ending.state == TrialState.WAITING:
                trial, trial.datetime_start = claimed, None
            else:
                trial.datetime_complete = datetime.now()
                trial.user_attrs = ending.attrs | {"seconds": round(seconds, 4)}
            trial.state, trial.value = ending.state, ending.value
            self._ledger.save(trial)
            if ending.outcome is not None:
                self._study.store_predictions(trial.number, ending.outcome.predictions[self._kept])


def _completed(validation: CrossValidation) -> _Ending:
    outcome = validation.finish()
    if not math.isfinite(outcome.score):
        return _Ending(TrialState.FAIL, attrs={"failure": _NOT_FINITE})
    attrs = {
        "candidate": asdict(outcome.candidate),
        "fold_scores": outcome.fold_scores,
        "also_report": outcome.other_scores,
        "threshold": outcome.threshold,
        "fit_seconds": round(outcome.fit_seconds, 4),
        "curve": validation.first_fold_curve(),
        "cut_short": validation.cut_short,
    }
    return _Ending(TrialState.COMPLETE, outcome.score, attrs, outcome)
