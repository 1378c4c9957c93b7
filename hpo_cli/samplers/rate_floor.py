"""The learning rate that a trial can afford.

A lower rate is nearly always a little better and always slower, so a sampler that sees only scores drifts towards
trials that eat the budget. The default samplers therefore keep the rate above a floor that depends on cost.
"""

import itertools
import math
from dataclasses import replace
from statistics import median

from hpo_cli.data.masks import Mask
from hpo_cli.families import family_named
from hpo_cli.inspection.setup import Setup
from hpo_cli.space.parameters import Range, Values
from hpo_cli.study.job import Job
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

_TRIAL_SHARE = 0.07  # of a short run's time, so that each worker has about as many trials as a family has openings
_LONG_RUN_SECONDS = 10  # beyond this, more time goes half to more trials and half to slower ones
_UNTIMED_TRIAL_SECONDS = 1.0  # estimated, never measured, so that the study is reproducible
# Below this rate a model gains little. Above it, it loses enough that cost is only half heeded.
GOOD_RATE = 0.035
_LOWEST_USEFUL_RATE = 0.01  # below it, what is gained is lost in the noise of the folds
_TRIALS_BEFORE_SLOWING = 8  # until then, another setting is likely to gain more
ROUNDS_BY_ROWS = 0.2  # the power by which more rows support more rounds
_LEADERS = 3  # the fewest whose median is not swayed by one odd trial


def trial_seconds(job: Job) -> float:
    """What a trial may take."""
    timeout = job.config.timeout
    if not job.follows_the_clock or timeout is None:
        return _UNTIMED_TRIAL_SECONDS
    return _TRIAL_SHARE * min(timeout, math.sqrt(timeout * _LONG_RUN_SECONDS))


class RateFloor:
    def __init__(self, job: Job, setup: Setup, study: Study) -> None:
        self._job = job
        self._setup = setup
        self._study = study
        self._rates = {name: family_named(name).floored_rate(own) for name, own in study.space.families.items()}
        self._fold_share = setup.folds.rows_trained / len(setup.table)

    def _rate_in(self, point: Point) -> tuple[str, Range] | None:
        family = str(self._study.space.family_of(point.values))
        if (rate := self._rates.get(family)) is None or not isinstance(rate.domain, Range):
            return None
        name = self._study.space.flat_name(family, rate.name)
        return (name, rate.domain) if name in point.values else None

    def holds(self, point: Point) -> bool:
        """Whether the point's rate is hpo's to set."""
        return self._rate_in(point) is not None

    def applied(self, point: Point) -> Point:
        """With the rate raised if the trial would take too long."""
        if (rate := self._rate_in(point)) is None:
            return point
        (name, domain), values = rate, point.values
        share = self.seconds_at_rate_one(point) / trial_seconds(self._job)
        floor = min(share, math.sqrt(share * GOOD_RATE))
        return replace(point, values=values | {name: domain.nearest(max(values[name], float(f"{floor:.2g}")))})

    def slower_best(self, seconds_left: float) -> Point | None:
        """Near the end of a timed run: the best trial again, at the lowest rate that there is still time for."""
        study = self._study
        if not study.ranked or not self._job.follows_the_clock or len(study.finished) < _TRIALS_BEFORE_SLOWING:
            return None
        return self._slower(study.contenders[0], seconds_left) or self._slower(study.ranked[0], seconds_left)

    def _slower(self, trial: TrialRecord, seconds_left: float) -> Point | None:
        # The final fit slows down with it, and rounds grow a little faster than the rate falls.
        best, room = trial.point, seconds_left / (1.3 * (trial.seconds or math.inf))
        if (rate := self._rate_in(best)) is None or room >= 3.5:
            return None
        name, domain = rate
        slower = domain.nearest(float(f"{max(_LOWEST_USEFUL_RATE, best.values[name] / min(3, max(1, room))):.2g}"))
        rest = replace(best, values={key: value for key, value in best.values.items() if key != name})
        tried = (other.params[name] for other in self._study.trials() if name in other.params and other.has(rest))
        return replace(best, values=best.values | {name: slower}) if slower * 1.4 < min(tried) else None

    def _round_seconds(self, family: str, values: Values, mask: Mask | None) -> float:
        problem = self._setup.problem.narrowed(self._setup.table.schema, mask)
        return family_named(family).round_seconds(values, problem) * self._fold_share

    def seconds_at_rate_one(self, point: Point) -> float:
        space = self._study.space
        family, values = space.completed(point.values)
        ranked = self._study.ranked_as(point.companion) or self._study.ranked
        own = (trial for trial in ranked if space.family_of(trial.params) == family)
        known = list(itertools.islice((trial for trial in own if not trial.cut_short), _LEADERS))
        guess = self._setup.problem.rows**ROUNDS_BY_ROWS * 2.5
        rounds = median(map(self._rounds_at_rate_one, known)) if known else guess
        return float(rounds * self._round_seconds(family, values, point.mask))

    def _rounds_at_rate_one(self, trial: TrialRecord) -> float:
        """By the clock, a slow machine counts as needing more rounds."""
        candidate = trial.candidate
        rounds = 1.2 * (candidate.rounds or 0)  # early stopping trains past the best round
        if self._job.follows_the_clock:
            rounds = (trial.seconds or 0) / self._round_seconds(candidate.family, candidate.params, candidate.mask)
        return float(rounds * candidate.params["learning_rate"])
