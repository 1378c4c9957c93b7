"""The one clock and the one cost model: what a run may spend, and what things take."""

import itertools
import math
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from statistics import median

from hpo_cli.search.forecast import Forecast
from hpo_cli.search.history import History
from hpo_cli.search.trial import Point, TrialRecord

ENSEMBLE_MODELS = 8  # what averaging gains falls as one over the models, so these have most of it
_ENSEMBLE_SHARE = 0.15  # of the timeout, at most; beyond that the search makes better use of the time
_CHEAPEST_ROUNDS = 50  # of a model that is worth having
_FEWEST_ROUNDS = 5  # of a first model; with fewer it would only stand in the way of a real one
_TRIAL_SHARE = 0.07  # of a short run's time, so that each worker has about as many trials as a family has openings
_LONG_RUN_SECONDS = 10  # beyond this, more time goes half to more trials and half to slower ones
_UNTIMED_TRIAL_SECONDS = 1.0  # estimated, never measured, so that the study is reproducible
_ROUNDS_BY_ROWS = 0.2  # the power by which more rows support more rounds
_LEADERS = 3  # the fewest trials whose median is not swayed by one odd one


class OutOfTime(BaseException):
    """The trial cannot end in time, and goes back to the queue. No `except Exception` in the user's code stops it."""

    def __init__(self, needed: float | None = None) -> None:
        self.needed = needed  # seconds, for the cheapest model worth having


def _unknown_seconds(point: Point, rows: int) -> float:
    return math.nan


@dataclass(frozen=True)
class FinalFits:
    """The fits that follow the search."""

    most_trials: int  # in the ensemble
    seeds: int | None  # for each of those, if the config says
    overhead: float  # a fit's whole time, over what its trial forecast
    restart_seconds: float  # for a new worker, where a trial can be stopped only with its own


@dataclass(frozen=True)
class Workload:
    """How much work there is. The defaults know nothing, as of the user's own code."""

    closing_seconds: float = 0.35  # for what follows any final fits: the verdict, the files and the report
    final_fits: FinalFits | None = None
    rows: int = 0
    fold_rows: tuple[int, ...] = ()  # that each fold trains on
    scout_rows: int | None = None  # that a scout would train on; None if a sample would save or say too little
    # Of one round of a point's model on so many rows, on an ordinary core.
    round_seconds: Callable[[Point, int], float] = _unknown_seconds


@dataclass(frozen=True)
class Budget:
    trials: int | None = None  # that the study is to have in all
    counts_trials: bool = False  # whether the config itself names that number
    timeout: float | None = None
    started: float = 0.0  # by the clock, when the command began
    workers: int = 1
    workload: Workload = field(default_factory=Workload)
    clock: Callable[[], float] = time.time

    @property
    def deadline(self) -> float:
        return self.started + (self.timeout or math.inf)

    @property
    def last_moment(self) -> float:
        """The deadline for a first model. It has half of the 10% or 1 s by which a command may overrun."""
        return self.deadline + max(1.0, 0.1 * (self.timeout or 0)) / 2

    @property
    def follows_the_clock(self) -> bool:
        """Whether measured times may steer. A trial budget on one worker promises the same trials every time."""
        return self.timeout is not None and (not self.counts_trials or self.workers > 1)

    @property
    def elapsed(self) -> float:
        return self.clock() - self.started

    def until(self, moment: float) -> float:
        """The seconds from now to that moment."""
        return moment - self.clock()

    def share(self, share: float) -> float:
        """The seconds in that share of the timeout. Without one, there is no end to them."""
        return math.inf if self.timeout is None else share * self.timeout

    def alarm(self, seconds: float) -> Callable[[], bool]:
        """A function that says whether so many seconds have passed from now."""
        moment = self.clock() + seconds
        return lambda: self.clock() > moment

    @property
    def seconds_to_closing(self) -> float:
        """The time until the last fit must have ended."""
        return self.until(self.deadline) - self.workload.closing_seconds

    def fitting_seconds(self, fit_seconds: Iterable[float]) -> float:
        """The wall time of some trials' final fits, shared among the workers."""
        fits = self.workload.final_fits
        if fits is None:
            return 0.0
        loads = [0.0] * self.workers
        for seconds in sorted(list(fit_seconds) * (fits.seeds or 1), reverse=True):
            loads[loads.index(min(loads))] += seconds * fits.overhead
        return max(loads)

    def allowance(self, history: History) -> "Allowance":
        fits = self.workload.final_fits
        leaders = history.contenders[: 1 if fits is None else fits.most_trials] if history.ranked else []
        return Allowance(self, [trial.fit_seconds for trial in leaders])

    def seconds_left(self, history: History) -> float:
        """The time for searching."""
        return math.inf if self.timeout is None else self.allowance(history).seconds_left()

    @property
    def trial_seconds(self) -> float:
        """What a trial may take."""
        if not self.follows_the_clock or self.timeout is None:
            return _UNTIMED_TRIAL_SECONDS
        return _TRIAL_SHARE * min(self.timeout, math.sqrt(self.timeout * _LONG_RUN_SECONDS))

    def seconds_at_rate_one(self, point: Point, rate_name: str, history: History) -> float:
        """What a trial of the point would take at a learning rate of 1, by the leaders of its track and family."""
        ranked = history.ranked_as(point.track) or history.ranked
        family = history.family_of(point)
        alike = (trial for trial in ranked if history.family_of(trial) == family and rate_name in trial.params)
        known = list(itertools.islice((trial for trial in alike if not trial.cut_short), _LEADERS))
        rounds = self.workload.rows**_ROUNDS_BY_ROWS * 2.5
        if known:
            rounds = median(self._rounds_of(trial) * trial.params[rate_name] for trial in known)
        return float(rounds * self._round_seconds_of_all_folds(point))

    def _rounds_of(self, trial: TrialRecord) -> float:
        """The rounds that a trial trained. By the clock, a slow machine counts as needing more."""
        if self.follows_the_clock:
            return (trial.seconds or 0) / self._round_seconds_of_all_folds(trial.point)
        return 1.2 * (trial.rounds or 0)  # early stopping trains past the best round

    def _round_seconds_of_all_folds(self, point: Point) -> float:
        workload = self.workload
        return workload.round_seconds(point, workload.rows) * (sum(workload.fold_rows) / workload.rows)

    def seconds_per_row(self, scout: TrialRecord, point: Point, rows: int) -> float:
        """For each row trained on, what a point would take on a table of `rows` at a scout's learning rate."""
        workload = self.workload
        assert workload.scout_rows is not None
        slower = workload.round_seconds(point, rows) / workload.round_seconds(scout.point, workload.scout_rows)
        return float((scout.seconds or 0) * (rows / workload.scout_rows) ** _ROUNDS_BY_ROWS * slower / rows)


@dataclass(frozen=True)
class Allowance:
    """The time of a search whose best trials' final fits take `fit_seconds`. With none, there is no model yet."""

    budget: Budget
    fit_seconds: list[float]

    def seconds_left(self, own_fit_seconds: float = 0.0) -> float:
        """The time for searching, after that for the final fits, which may include the running trial's own."""
        budget = self.budget
        leaders = self.fit_seconds
        left = budget.until(budget.deadline if leaders else budget.last_moment) - budget.workload.closing_seconds
        if (fits := budget.workload.final_fits) is None or budget.timeout is None:
            return left
        winner = budget.fitting_seconds([max([own_fit_seconds, *leaders[:1]])])
        members = leaders if fits.seeds else (leaders * ENSEMBLE_MODELS)[:ENSEMBLE_MODELS]
        ensemble = min(budget.fitting_seconds(members), budget.share(_ENSEMBLE_SHARE))
        return left - max(winner + (fits.restart_seconds if leaders else 0.0), ensemble)

    def affords(self, forecast: Forecast) -> bool:
        """Whether a trial may train on. One that is cut short still gets the true score of the rounds that it had.

        Raises `OutOfTime` for one that could not get far enough."""
        left = self.seconds_left(forecast.fit_seconds)
        if not self.fit_seconds:
            return _affords_a_first_model(forecast, left)
        needed = 0.0
        if self.budget.follows_the_clock:
            if forecast.seconds_to_the_end is None and forecast.rounds > _CHEAPEST_ROUNDS:
                return forecast.seconds <= left
            if forecast.rounds > 10:  # estimates from the first few rounds are too rough to give up on
                needed = forecast.seconds_to_the_end or forecast.seconds
        if needed > left:
            raise OutOfTime
        return True


def _affords_a_first_model(forecast: Forecast, left: float) -> bool:
    # The forecast for the second round rests on the very first, which is often slow.
    is_in_doubt = forecast.rounds == 2
    is_too_slow = forecast.seconds > (max(left, 2 * left) if is_in_doubt else left)
    if is_too_slow and forecast.rounds <= _FEWEST_ROUNDS:
        times_as_many = 1 if forecast.rounds == 1 else _CHEAPEST_ROUNDS / forecast.rounds
        raise OutOfTime(forecast.whole_seconds * times_as_many)
    return forecast.seconds <= left or is_in_doubt
