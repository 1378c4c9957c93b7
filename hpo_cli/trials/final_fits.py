"""What workers train for the final model and its verdict, and which of it there is time for."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.data.masks import union_of
from hpo_cli.evaluation.cross_validation import CrossValidation, Forecast
from hpo_cli.evaluation.effects import Effect, effects_of
from hpo_cli.evaluation.importance import worth_of_features
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.inspection.setup import Setup
from hpo_cli.problem import Problem
from hpo_cli.samplers.columns import Columns
from hpo_cli.study.job import Job
from hpo_cli.study.study import RELEVANCE, Study, open_study
from hpo_cli.study.time_budget import ENSEMBLE_MODELS, closing_seconds, fitting_seconds
from hpo_cli.transforms import Transforms

# With one worker, the untuned model goes first, and must leave time for a tuned one.
_UNTUNED_SHARE_ALONE = 0.35
# A second model gains most. Further seeds are added only up to so many rounds in all, for prediction's sake.
_MOST_ROUNDS = 1500


@dataclass(frozen=True)
class FinalFit:
    saved: bytes
    importances: list[float]
    transforms: Transforms
    test_predictions: Floats | None
    effects: list[Effect]


@lru_cache(1)
def trainers_of(job: Job) -> Trainers:
    """A worker's own, which keep its binned folds from one call to the next."""
    assert job.setup is not None
    return Trainers(job.setup.table, job.threads)


def cost_of(candidate: Candidate) -> float:
    """Of a prediction, in rounds. Transforms that learn take about as long as fifty."""
    return (candidate.rounds or 1) + 50 * sum(step.learns for step in candidate.transforms.values())


def untuned(problem: Problem) -> Candidate:
    return family_named(REFERENCE_FAMILY).candidate({"num_iterations": 100}, problem)


def fit_on_all_rows(candidate: Candidate, with_effects: bool, job: Job) -> FinalFit:
    """Rows that were set aside are predicted by a second model, which has not seen them."""
    assert job.setup is not None
    table, holdout, test = job.setup.table, job.setup.folds.holdout, job.setup.test
    fitted = judged = trainers_of(job).fit(candidate)
    if holdout is not None:
        judged = Trainers(table.take(holdout.train), job.threads).fit(candidate)
    predictions = None if test is None else judged.predict(test.inputs)
    effects = effects_of(fitted.predict, table, fitted.importances) if with_effects else []
    return FinalFit(fitted.saved, fitted.importances, fitted.transforms, predictions, effects)


def fit_untuned(job: Job) -> FinalFit:
    """For the verdict on test rows. Where the tuned model knows a row's group, this one is told of it too."""
    assert job.setup is not None
    setup = job.setup
    fit = fit_on_all_rows(untuned(setup.problem), False, job)
    if setup.seen is None or setup.whole_test is None or fit.test_predictions is None:
        return fit
    with_group = Trainers(setup.seen.table, job.threads).fit(untuned(setup.seen.problem))
    fit.test_predictions[setup.is_seen_in_test] = with_group.predict(setup.whole_test.inputs)[setup.is_seen_in_test]
    return fit


def measure_worth(candidate: Candidate, job: Job) -> list[float]:
    assert job.setup is not None
    return worth_of_features(candidate, job.setup.table, job.setup.folds, job.setup.problem.scorer, job.threads)


def cross_validate_untuned(job: Job) -> None:
    """Stores the out-of-fold predictions of LightGBM's defaults, if time allows."""
    assert job.setup is not None
    setup, share, now = job.setup, _UNTUNED_SHARE_ALONE if job.workers == 1 else 1, time.time()
    end = math.inf if job.deadline is None else now + share * (job.deadline - closing_seconds(job) - now)

    def affordable(forecast: Forecast) -> bool:
        doubt = 1 if forecast.rounds >= 20 else 2 if forecast.rounds > 2 else 5  # early forecasts are rough
        return time.time() + (forecast.seconds_to_the_end or 0) / doubt < end

    candidate, folds = untuned(setup.problem), setup.folds.folds
    validation = CrossValidation(candidate, trainers_of(job), folds, setup.problem, affordable)
    if not any(validation.cut_short for _ in validation.steps("folds")):
        with open_study(job.address, job.config.name) as study:
            study.store_untuned_predictions(validation.finish().predictions[setup.kept])


class FitSchedule:
    def __init__(self, job: Job, setup: Setup, study: Study) -> None:
        self._job = job
        self._trials = {trial.number: trial for trial in study.finished}
        self._best = study.contenders[0].number
        # The best trial may lack a good column by luck, so an ensemble may also use those that beat shuffled ones.
        relevance, self._columns = study.ledger.get(RELEVANCE), study.ranked[0].mask
        if relevance is not None:
            self._columns = union_of([self._columns, Columns(relevance, setup.keep).above(1)])
        left = math.inf if job.deadline is None else job.deadline - closing_seconds(job) - time.time()
        # The best trial is always tried, and others may as well use the workers that would wait for it.
        self._seconds = max(left, self._seconds_for([self._best]))
        self.is_rushed = False  # whether anything was refused for want of time

    def _has_time_for(self, numbers: Iterable[int]) -> bool:
        has_time = self._seconds_for(numbers) <= self._seconds
        self.is_rushed |= not has_time
        return has_time

    def _seconds_for(self, numbers: Iterable[int]) -> float:
        return fitting_seconds(self._job, (self._trials[number].fit_seconds for number in numbers))

    def _length_of(self, number: int) -> float:
        """The order of the fits shapes the model, so measured times decide it only where the clock may."""
        trial = self._trials[number]
        return trial.fit_seconds if self._job.follows_the_clock else cost_of(trial.candidate)

    def allows(self, numbers: set[int]) -> bool:
        if union_of([self._columns, *(self._trials[number].mask for number in numbers)]) != self._columns:
            return False
        return len(numbers) <= self._job.config.ensemble.trials and self._has_time_for(numbers)

    def seeded(self, shares: Mapping[int, float]) -> list[tuple[int, int]]:
        """Trial numbers and seed offsets, the least dispensable first."""
        numbers = sorted(shares, key=lambda number: (number != self._best, -self._length_of(number)))
        candidates = {number: self._trials[number].candidate for number in numbers}
        varying = [number for number, model in candidates.items() if family_named(model.family).is_random(model)]
        fits, seeds = [(number, 0) for number in numbers], self._job.config.ensemble.seeds
        if seeds is not None:
            return fits + [(number, offset) for offset in range(1, seeds) for number in varying]
        counts = Counter(numbers)
        while len(fits) < ENSEMBLE_MODELS:
            room = _MOST_ROUNDS - sum(candidates[number].rounds or 1 for number in counts.elements())
            cheap = [number for number in varying if len(fits) == 1 or (candidates[number].rounds or 1) <= room]
            options = [option for option in cheap if self._has_time_for([*counts.elements(), option])]
            if not options:
                break
            number = max(options, key=lambda option: shares[option] / counts[option])
            fits.append((number, counts[number]))
            counts[number] += 1
        return fits
