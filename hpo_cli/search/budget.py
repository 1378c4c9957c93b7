"""When a search must stop: by trials, by patience, or in time for the final fit."""

import math
import time
from collections.abc import Iterable

from optuna.trial import FrozenTrial, TrialState

from hpo_cli.config.config import Config
from hpo_cli.evaluation.cross_validation import Forecast
from hpo_cli.evaluation.evidence import KEPT_VALUES
from hpo_cli.search.job import Job, TableJob
from hpo_cli.storage.study import Study, in_state

# A final fit also writes its model out and sends it over.
_FIT_OVERHEAD = 1.15
# Training on fewer rows is hardly quicker, unlike predicting them.
_ROWS_OF_FIXED_COST = 10_000
_ENSEMBLE_SHARE = 0.15
ENSEMBLE_MODELS = 8
_CHEAPEST_ROUNDS = 50
_FEWEST_ROUNDS = 5  # of a first model; with fewer it would only stand in the way of a real one
# A scikit-learn estimator can be stopped only with its worker, and the final fit then needs a new one.
_RESTART_SECONDS = 1.5


class OutOfTime(BaseException):
    """The trial cannot end in time, and goes back to the queue. No `except Exception` in the user's code stops it."""

    def __init__(self, needed: float | None = None) -> None:
        self.needed = needed  # seconds, for the cheapest model worth having


def has_trials_left(study: Study, config: Config) -> bool:
    taken = [*study.finished, *in_state(study.ledger.trials, TrialState.RUNNING)]
    return len(taken) < (config.trial_budget or math.inf) and not is_out_of_patience(study, config)


def is_out_of_patience(study: Study, config: Config) -> bool:
    if config.patience is None or not study.ranked:
        return False
    best = study.ranked[0].number
    return sum(trial.number > best for trial in study.finished) >= config.patience


def closing_seconds(job: Job) -> float:
    """For what follows the final fit: the verdict, the files and the report."""
    if not isinstance(job, TableJob) or not job.has_final_fit:
        return 0.35
    return 0.45 + 1.0 * min(1, len(job.table) * max(1, job.problem.classes - 1) / KEPT_VALUES)


def fitting_seconds(job: TableJob, fit_seconds: Iterable[float]) -> float:
    """The wall time of some trials' final fits, shared among the workers."""
    share = _FIT_OVERHEAD + (0 if job.test is None else len(job.test) / max(len(job.table), _ROWS_OF_FIXED_COST))
    if job.folds.holdout is not None:  # the verdict needs a model that has not seen those rows
        share += len(job.folds.holdout.train) / len(job.table)
    loads = [0.0] * job.workers
    for seconds in sorted(list(fit_seconds) * (job.config.ensemble.seeds or 1), reverse=True):
        loads[loads.index(min(loads))] += seconds * share
    return max(loads)


def fit_seconds_of(trial: FrozenTrial) -> float:
    return float(trial.user_attrs["fit_seconds"])


class Timetable:
    """How a run's time is divided, as the study stands when a trial starts."""

    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._leaders = study.ranked[: job.config.ensemble.trials]
        self._restart = _RESTART_SECONDS * any("." in family for family in study.space.families)

    def seconds_left(self, own_fit_seconds: float = 0.0) -> float:
        """For searching, after setting aside the final fits, which may include the running trial's own."""
        job = self._job
        if job.deadline is None or job.config.timeout is None:
            return math.inf
        left = (job.deadline if self._leaders else job.last_moment) - time.time() - closing_seconds(job)
        if not isinstance(job, TableJob) or not job.has_final_fit:
            return left
        leaders = [fit_seconds_of(trial) for trial in self._leaders]
        winner = fitting_seconds(job, [max([own_fit_seconds, *leaders[:1]])])
        fits = leaders if job.config.ensemble.seeds else (leaders * ENSEMBLE_MODELS)[:ENSEMBLE_MODELS]
        ensemble = min(fitting_seconds(job, fits), _ENSEMBLE_SHARE * job.config.timeout)
        return left - max(winner + self._restart * bool(leaders), ensemble)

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
