"""The tasks that a worker process can be given."""

import time
from dataclasses import dataclass
from importlib import import_module

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.evaluation.cross_validation import CrossValidation, Forecast
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.evaluation.screening import relevance_of_columns
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.search.budget import closing_seconds
from hpo_cli.search.columns import RELEVANCE, Columns
from hpo_cli.search.drawing import Drawer, is_guided
from hpo_cli.search.ending import Evaluator
from hpo_cli.search.function_trials import FunctionTrials
from hpo_cli.search.job import FunctionJob, Job, TableJob
from hpo_cli.search.table_trials import TableTrials
from hpo_cli.search.trial_loop import TrialLoop
from hpo_cli.storage.study import Study, open_study

# With one worker, the untuned model goes first, and must leave time for a tuned one.
_UNTUNED_SHARE_ALONE = 0.35
_SCREENING_SHARE = 0.15


@dataclass(frozen=True)
class FinalFit:
    saved: bytes
    importances: list[float]
    test_predictions: Floats | None


def worker_for(job: Job) -> "FunctionWorker | TableWorker":
    if job.config.sampler.name == "gp":  # not later, while this worker holds the study's lock
        import_module("torch")
    if isinstance(job, TableJob):
        return TableWorker(job)
    assert isinstance(job, FunctionJob)
    return FunctionWorker(job)


def _search(job: Job, study: Study, evaluator: Evaluator, columns: Columns | None = None) -> None:
    TrialLoop(job, study, Drawer(job, study, columns), evaluator).run()


class FunctionWorker:
    def __init__(self, job: FunctionJob) -> None:
        self._job = job

    def search(self) -> None:
        with open_study(self._job.address, self._job.config.name) as study:
            _search(self._job, study, FunctionTrials(self._job, study))


class TableWorker:
    def __init__(self, job: TableJob) -> None:
        self._job = job
        self._trainers = Trainers(job.table, job.threads)

    def search(self) -> None:
        with open_study(self._job.address, self._job.config.name) as study:
            _search(self._job, study, TableTrials(self._job, study, self._trainers), self._columns(study))

    def _columns(self, study: Study) -> Columns | None:
        job = self._job
        if not job.config.select_features:
            return None
        if job.config.sampler.name in ("random", "evolution") and not is_guided(job):  # these start from no belief
            return Columns([1.0] * len(job.table.schema.columns), job.keep)
        if (relevance := study.ledger.get(RELEVANCE)) is None:
            until = time.time() + _SCREENING_SHARE * (job.config.timeout or 0) if job.follows_the_clock else None
            found = relevance_of_columns(job.table, job.folds, job.problem, job.threads, until)
            relevance = study.ledger.settle(RELEVANCE, found)
        return Columns(relevance, job.keep)

    def cross_validate_untuned(self) -> None:
        """Stores the out-of-fold predictions of LightGBM's defaults, if time allows."""
        job = self._job
        candidate = family_named(REFERENCE_FAMILY).untuned(job.problem)
        share, now = _UNTUNED_SHARE_ALONE if job.workers == 1 else 1, time.time()
        end = None if job.deadline is None else now + share * (job.deadline - closing_seconds(job) - now)

        def affordable(forecast: Forecast) -> bool:
            doubt = 1 if forecast.rounds >= 20 else 2 if forecast.rounds > 2 else 5  # early forecasts are rough
            return end is None or time.time() + (forecast.seconds_to_the_end or 0) / doubt < end

        trainer = self._trainers.of(candidate)
        validation = CrossValidation(candidate, trainer, job.table, job.folds.folds, job.problem, affordable)
        if any(validation.cut_short for _ in validation.steps("folds")):
            return
        with open_study(job.address, job.config.name) as study:
            study.store_untuned_predictions(validation.finish().predictions[kept_positions(job.table, job.folds)])

    def fit(self, candidate: Candidate) -> FinalFit:
        """On all rows. Those that were set aside are predicted by a second model, which has not seen them."""
        job = self._job
        fitted = judged = self._trainers.fit(candidate)
        if job.folds.holdout is not None:
            judged = Trainers(job.table.take(job.folds.holdout.train), job.threads).fit(candidate)
        predictions = None if job.test is None else judged.predict(job.test.matrix, job.test.exposure)
        return FinalFit(fitted.saved, fitted.importances, predictions)
