"""How a timeout is divided between the search, the final fits and the files."""

import math
import time
from collections.abc import Iterable

from hpo_cli.evaluation.cross_validation import Forecast
from hpo_cli.evaluation.evidence import KEPT_VALUES
from hpo_cli.families import family_named
from hpo_cli.study.job import Job
from hpo_cli.study.study import Study

# A final fit also writes its model out and sends it over.
_FIT_OVERHEAD = 1.15
# Training on fewer rows is hardly quicker, unlike predicting them.
_ROWS_OF_FIXED_COST = 10_000
_ENSEMBLE_SHARE = 0.15  # of the timeout, at most; beyond that the search makes better use of the time
ENSEMBLE_MODELS = 8  # what averaging gains falls as one over the models, so these have most of it
_CHEAPEST_ROUNDS = 50  # of a model that is worth having
_FEWEST_ROUNDS = 5  # of a first model; with fewer it would only stand in the way of a real one
# A model that is fitted in one go can be stopped only with its worker, and the final fit then needs a new one.
_RESTART_SECONDS = 1.5


class OutOfTime(BaseException):
    """The trial cannot end in time, and goes back to the queue. No `except Exception` in the user's code stops it."""

    def __init__(self, needed: float | None = None) -> None:
        self.needed = needed  # seconds, for the cheapest model worth having


def closing_seconds(job: Job) -> float:
    """For what follows the final fit: the files and the report, and a verdict whose cost grows with its rows."""
    if job.setup is None or not job.has_final_fit:
        return 0.35
    intervals = 0.0 if job.setup.problem.has_classes else 0.15
    return 0.45 + intervals + 1.0 * min(1, len(job.setup.table) * max(1, job.setup.problem.classes - 1) / KEPT_VALUES)


def fitting_seconds(job: Job, fit_seconds: Iterable[float]) -> float:
    """The wall time of some trials' final fits, shared among the workers."""
    assert job.setup is not None
    rows, test, holdout = len(job.setup.table), job.setup.test, job.setup.folds.holdout
    share = _FIT_OVERHEAD + (0 if test is None else len(test) / max(rows, _ROWS_OF_FIXED_COST))
    if holdout is not None:  # the verdict needs a model that has not seen those rows
        share += len(holdout.train) / rows
    loads = [0.0] * job.workers
    for seconds in sorted(list(fit_seconds) * (job.config.ensemble.seeds or 1), reverse=True):
        loads[loads.index(min(loads))] += seconds * share
    return max(loads)


class TimeBudget:
    """How a run's time is divided, as the study stands when a trial starts."""

    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._leaders = study.contenders[: job.config.ensemble.trials] if study.ranked else []
        in_one_go = study.has_table and not all(family_named(name).rounds_name for name in study.space.families)
        self._restart = _RESTART_SECONDS if in_one_go else 0.0

    def seconds_left(self, own_fit_seconds: float = 0.0) -> float:
        """For searching, after setting aside the final fits, which may include the running trial's own."""
        job = self._job
        if job.deadline is None or job.config.timeout is None:
            return math.inf
        left = (job.deadline if self._leaders else job.last_moment) - time.time() - closing_seconds(job)
        if job.setup is None or not job.has_final_fit:
            return left
        leaders = [trial.fit_seconds for trial in self._leaders]
        winner = fitting_seconds(job, [max([own_fit_seconds, *leaders[:1]])])
        fits = leaders if job.config.ensemble.seeds else (leaders * ENSEMBLE_MODELS)[:ENSEMBLE_MODELS]
        ensemble = min(fitting_seconds(job, fits), _ENSEMBLE_SHARE * job.config.timeout)
        return left - max(winner + (self._restart if leaders else 0.0), ensemble)

    def affords(self, forecast: Forecast) -> bool:
        """Whether a trial may train on. One that is cut short still gets the true score of the rounds that it had."""
        left = self.seconds_left(forecast.fit_seconds)
        if not self._leaders:
            # The forecast rests on the rounds so far, and the very first is often slow.
            if (
                forecast.seconds > left
                and forecast.rounds <= _FEWEST_ROUNDS
                and (forecast.rounds != 2 or forecast.seconds > 2 * left)
            ):
                rounds = 1 if forecast.rounds == 1 else _CHEAPEST_ROUNDS / forecast.rounds
                raise OutOfTime(forecast.whole_seconds * rounds)
            return forecast.seconds <= left or forecast.rounds == 2
        if not self._job.follows_the_clock:
            needed = 0.0
        elif forecast.seconds_to_the_end is None and forecast.rounds > _CHEAPEST_ROUNDS:
            return forecast.seconds <= left
        else:  # estimates from the first few rounds are too rough to give up on
            needed = (forecast.seconds_to_the_end or forecast.seconds) if forecast.rounds > 10 else 0.0
        if needed > left:
            raise OutOfTime
        return True
