"""What workers train for the final model and its verdict, and which of it there is time for."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.effects import Effect, effects_of
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.evaluation.importance import worth_of_features
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.model.member import Member
from hpo_cli.objectives.base import Job
from hpo_cli.problem import Problem
from hpo_cli.search.budget import ENSEMBLE_MODELS
from hpo_cli.search.forecast import Forecast
from hpo_cli.search.samplers.columns import Columns
from hpo_cli.space.masks import union_of
from hpo_cli.study.study import RELEVANCE, Study, open_study

# With one worker, the untuned model goes first, and must leave time for a tuned one.
_UNTUNED_SHARE_ALONE = 0.35
# A second model gains most. Further seeds are added only up to so many rounds in all, for prediction's sake.
_MOST_ROUNDS = 1500


@dataclass(frozen=True)
class FinalFit:
    member: Member
    saved: bytes
    importances: list[float]
    test_predictions: Floats | None
    effects: list[Effect]


@lru_cache(1)
def trainers_of(job: Job) -> Trainers:
    """The trainers of a worker, which keep its binned folds from one call to the next."""
    return Trainers(job.problem.table, job.threads)


def cost_of(candidate: Candidate) -> float:
    """What a prediction costs, in rounds. Transforms that learn take about as long as fifty."""
    return (candidate.rounds or 1) + 50 * sum(step.learns for step in candidate.transforms.values())


def untuned(problem: Problem) -> Candidate:
    return family_named(REFERENCE_FAMILY).candidate({"num_iterations": 100}, problem)


def fit_on_all_rows(member: Member, with_effects: bool, job: Job) -> FinalFit:
    """The fitted member. Rows that were set aside are predicted by a second model, which has not seen them."""
    problem = job.problem
    fitted, fit = member.fit(trainers_of(job))
    judged = fit
    if (holdout := problem.folds.holdout) is not None:
        judged = member.fit(Trainers(problem.table.take(holdout.train), job.threads))[1]
    predictions = None if problem.test is None else judged.predict(problem.test.inputs)
    effects = effects_of(fit.predict, problem.table, fit.importances) if with_effects else []
    return FinalFit(fitted, fit.saved, fit.importances, predictions, effects)


def predict_test_untuned(job: Job) -> Floats:
    """The untuned model's predictions for the test rows. It is told a row's group where the tuned model is."""
    problem = job.problem
    assert problem.test is not None
    holdout = problem.folds.holdout
    trainers = trainers_of(job) if holdout is None else Trainers(problem.table.take(holdout.train), job.threads)
    predictions = trainers.fit(untuned(problem)).predict(problem.test.inputs)
    if problem.seen is not None and problem.whole_test is not None:
        with_group = Trainers(problem.seen.table, job.threads).fit(untuned(problem.seen))
        is_seen = problem.is_seen_in_test
        predictions[is_seen] = with_group.predict(problem.whole_test.inputs)[is_seen]
    return predictions


def measure_worth(candidate: Candidate, job: Job) -> list[float]:
    problem = job.problem
    return worth_of_features(candidate, problem.table, problem.folds, problem.scorer, job.threads)


def cross_validate_untuned(job: Job) -> None:
    """Stores the out-of-fold predictions of LightGBM's defaults, if time allows."""
    problem = job.problem
    budget = job.budget
    share = _UNTUNED_SHARE_ALONE if budget.workers == 1 else 1
    end = budget.clock() + share * budget.seconds_to_closing

    def affordable(forecast: Forecast) -> bool:
        doubt = 1 if forecast.rounds >= 20 else 2 if forecast.rounds > 2 else 5  # early forecasts are rough
        return (forecast.seconds_to_the_end or 0) / doubt < budget.until(end)

    validation = CrossValidation(untuned(problem), trainers_of(job), problem.folds.folds, problem, affordable)
    if not any(validation.cut_short for _ in validation.steps("folds")):
        kept = kept_positions(problem.table, problem.folds)
        with open_study(job.address, job.config.name) as study:
            study.store_untuned_predictions(validation.finish().predictions[kept])


class FitSchedule:
    """Which trials and seeds there is time and room for in the ensemble."""

    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._trials = {trial.number: trial for trial in study.finished}
        self._best = study.contenders[0].number
        self._columns = study.ranked[0].mask
        # The best trial may lack a good column by luck, so an ensemble may also use those that beat shuffled ones.
        if (relevance := study.ledger.get(RELEVANCE)) is not None:
            self._columns = union_of([self._columns, Columns(relevance, job.problem.keep).above(1)])
        # The best trial is always tried, and others may as well use the workers that would wait for it.
        self._seconds = max(job.budget.seconds_to_closing, self._seconds_for([self._best]))
        self.is_rushed = False  # whether anything was refused for want of time

    def _candidate_of(self, number: int) -> Candidate:
        return Candidate.from_stored(self._trials[number].recipe)

    def _has_time_for(self, numbers: Iterable[int]) -> bool:
        has_time = self._seconds_for(numbers) <= self._seconds
        self.is_rushed |= not has_time
        return has_time

    def _seconds_for(self, numbers: Iterable[int]) -> float:
        return self._job.budget.fitting_seconds(self._trials[number].fit_seconds for number in numbers)

    def _length_of(self, number: int) -> float:
        """The order of the fits shapes the model, so measured times decide it only where the clock may."""
        if self._job.budget.follows_the_clock:
            return self._trials[number].fit_seconds
        return cost_of(self._candidate_of(number))

    def allows(self, numbers: set[int]) -> bool:
        if union_of([self._columns, *(self._trials[number].mask for number in numbers)]) != self._columns:
            return False
        return len(numbers) <= self._job.config.ensemble.trials and self._has_time_for(numbers)

    def seeded(self, shares: Mapping[int, float]) -> list[tuple[int, int]]:
        """Trial numbers and seed offsets, the least dispensable first."""
        numbers = sorted(shares, key=lambda number: (number != self._best, -self._length_of(number)))
        candidates = {number: self._candidate_of(number) for number in numbers}
        varying = [number for number, model in candidates.items() if family_named(model.family).is_random(model)]
        fits = [(number, 0) for number in numbers]
        seeds = self._job.config.ensemble.seeds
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
