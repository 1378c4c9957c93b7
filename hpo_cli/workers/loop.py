"""One worker's share of a search: claim a trial, evaluate it, store it, and again."""

import time
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import partial

from hpo_cli.arrays import Floats
from hpo_cli.errors import HpoError
from hpo_cli.objectives.base import Attempt, Job
from hpo_cli.search.budget import OutOfTime
from hpo_cli.search.history import History
from hpo_cli.search.ranking import worth_keeping
from hpo_cli.search.trial import TrialRecord
from hpo_cli.study.study import Study, open_study
from hpo_cli.trial_files import log_of, logging_to
from hpo_cli.workers import process
from hpo_cli.workers.claiming import Claims, OutOfTurn


class _TakenOver(BaseException):
    """Others took this worker for dead, and its trial is theirs now."""


def search(job: Job) -> None:
    with open_study(job.address, job.config.name) as study:
        _TrialLoop(job, study).run()


class _TrialLoop:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._folder = job.config.folder.absolute()
        job.objective.prepare(job, study)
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
                trial = claimed
                predictions = None
                trial.put_back()
                if late.needed is not None:
                    trial.needs_seconds = round(late.needed, 1)
            process.wait_if_ending()
            self._study.ledger.write(partial(self._store, trial, predictions))
            if trial.state == "waiting" and not self._claims.goes_on_without(trial.number):
                return

    def _evaluate(self, trial: TrialRecord) -> Floats | None:
        job = self._job
        claims = self._claims
        started = time.perf_counter()
        history = claims.history_for(trial)
        report = partial(self._report, history, trial)
        without_lag = partial(claims.without_lag, trial)
        keep = partial(claims.keep, trial)
        predictions = None
        try:
            if first := claims.twin_of(trial, self._study.finished):
                trial.repeat(first)
            else:
                attempt = Attempt(trial, history, self._study, claims.scheduler.sampler, report, without_lag, keep)
                with self._logging(trial):
                    predictions = job.objective.evaluate(job, attempt)
        except HpoError:
            raise
        except Exception as error:  # whatever a library raises for these parameters fails this trial alone
            trial.fail(" ".join(str(error).split()) or type(error).__name__)
        trial.seconds = round(time.perf_counter() - started, 4)
        if trial.state == "complete":
            with suppress(Exception):  # what is only shown must not cost the trial
                job.objective.annotate(job, self._study, trial)
        return predictions

    def _logging(self, trial: TrialRecord) -> AbstractContextManager[None]:
        is_kept = self._job.config.own_kind and process.is_a_worker()
        return logging_to(log_of(self._folder, trial.number)) if is_kept else nullcontext()

    def _report(self, history: History, trial: TrialRecord, step: int, score: float) -> bool:
        """Whether to prune. Reports stay in this process until the trial ends, since it is stored whole."""
        self._study.ledger.refresh()
        if not self._claims.is_mine(trial.number):
            raise _TakenOver
        trial.reports[step] = score
        return self._claims.scheduler.prunes(history, trial)

    def _store(self, trial: TrialRecord, predictions: Floats | None) -> None:
        if self._claims.is_mine(trial.number):
            self._study.save(trial)
            if predictions is not None:
                self._study.store_predictions(trial.number, predictions, worth_keeping(self._study))
