"""The tasks that a worker process can be given."""

import time
from dataclasses import dataclass

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.evaluation.cross_validation import CrossValidation, Forecast
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.families.protocol import Trainer
from hpo_cli.search.budget import closing_seconds
from hpo_cli.search.job import Job
from hpo_cli.search.trial_loop import TrialLoop
from hpo_cli.storage.study import open_study

# With one worker, the untuned model goes first, and must leave time for a tuned one.
_UNTUNED_SHARE_ALONE = 0.35


@dataclass(frozen=True)
class FinalFit:
    saved: bytes
    importances: list[float]
    test_predictions: Floats | None


class Worker:
    def __init__(self, job: Job) -> None:
        self._job = job
        self._trainers: dict[str, Trainer] = {}

    def _trainer(self, family: str) -> Trainer:
        if family not in self._trainers:
            self._trainers[family] = family_named(family).trainer(self._job.table, self._job.threads)
        return self._trainers[family]

    def search(self) -> None:
        with open_study(self._job.database, self._job.config.name) as study:
            TrialLoop(self._job, study, self._trainer(study.settings.family)).run()

    def cross_validate_untuned(self) -> None:
        """Stores the out-of-fold predictions of LightGBM's defaults, if time allows."""
        job = self._job
        candidate = family_named(REFERENCE_FAMILY).untuned(job.problem)
        share, now = _UNTUNED_SHARE_ALONE if job.workers == 1 else 1, time.time()
        end = None if job.deadline is None else now + share * (job.deadline - closing_seconds(job) - now)

        def affordable(forecast: Forecast) -> bool:
            return end is None or forecast.rounds < 20 or time.time() + (forecast.seconds_to_the_end or 0) < end

        trainer = self._trainer(candidate.family)
        validation = CrossValidation(candidate, trainer, job.table, job.folds.folds, job.problem, affordable)
        if any(validation.cut_short for _ in validation.steps("folds")):
            return
        with open_study(job.database, job.config.name) as study:
            study.store_untuned_predictions(validation.finish().predictions[kept_positions(job.table, job.folds)])

    def fit(self, candidate: Candidate) -> FinalFit:
        fitted, test = self._trainer(candidate.family).fit(candidate), self._job.test
        return FinalFit(
            fitted.saved, fitted.importances, None if test is None else fitted.predict(test.matrix, test.exposure)
        )
