"""One worker's share of a search: claim a trial, evaluate it, store it, and again."""

import time
from contextlib import suppress
from functools import partial

from hpo_cli.arrays import Floats
from hpo_cli.errors import HpoError
from hpo_cli.pruners import Pruner, make_pruner
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import worth_keeping
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.study import Study, open_study
from hpo_cli.study.time_budget import OutOfTime
from hpo_cli.study.view import OutOfTurn
from hpo_cli.trials.claiming import Claims


class _TakenOver(BaseException):
    """Others took this worker for dead, and its trial is theirs now."""


def search(job: Job) -> None:
    with open_study(job.address, job.config.name) as study:
        _TrialLoop(job, study).run()


class _TrialLoop:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._claims = Claims(job, study)

    def run(self) -> None:
        while claimed := self._claims.next():
            try:
                predictions = self._evaluate(trial := claimed.copy())
            except _TakenOver:
                continue
            except OutOfTurn:
                claimed.put_back()
                self._study.ledger.write(partial(self._store, claimed, None))
                continue
            except OutOfTime as late:
                trial, predictions = claimed, None
                trial.put_back()
                if late.needed is not None:
                    trial.needs_seconds = round(late.needed, 1)
            self._study.ledger.write(partial(self._store, trial, predictions))
            if trial.state == "waiting" and not self._claims.goes_on_without(trial.number):
                return

    def _evaluate(self, trial: TrialRecord) -> Floats | None:
        job, study, view = self._job, self._study, self._claims.view
        # A new pruner each time, since one may remember what a later trial's view showed it.
        report, started, predictions = partial(self._report, make_pruner(job, view), trial), time.perf_counter(), None
        try:
            if first := self._claims.twin_of(trial, study.finished):
                trial.repeat(first)
            else:
                predictions = job.objective.evaluate(job, view, trial, report)
        except HpoError:
            raise
        except Exception as error:  # whatever a library raises for these parameters fails this trial alone
            trial.fail(" ".join(str(error).split()) or type(error).__name__)
        trial.seconds = round(time.perf_counter() - started, 4)
        if trial.state == "complete":
            with suppress(Exception):  # what is only shown must not cost the trial
                job.objective.annotate(job, study, trial)
        return predictions

    def _report(self, pruner: Pruner, trial: TrialRecord, step: int, score: float) -> bool:
        """Reports stay in this process until the trial ends, since it is stored whole."""
        self._study.ledger.refresh()
        if not self._claims.is_mine(trial.number):
            raise _TakenOver
        trial.reports[step] = score
        return pruner.prunes(trial)

    def _store(self, trial: TrialRecord, predictions: Floats | None) -> None:
        if self._claims.is_mine(trial.number):
            self._study.save(trial)
            if predictions is not None:
                self._study.store_predictions(trial.number, predictions, worth_keeping(self._study))
