"""The learning rate that a trial can afford.

A lower rate is nearly always a little better and always slower, so a sampler that sees only scores drifts towards
trials that eat the budget. The default sampler therefore keeps the rate above a floor that depends on cost.
"""

import math
from statistics import median

from optuna.trial import FrozenTrial

from hpo_cli.config.space import Range, Values
from hpo_cli.families import family_named
from hpo_cli.search.job import Job
from hpo_cli.storage.study import Study, candidate_of

_TRIAL_SHARE = 0.07  # of a run's time
_LONG_RUN_SECONDS = 10  # beyond this, more time goes half to more trials and half to slower ones
_UNTIMED_TRIAL_SECONDS = 1.0  # estimated, never measured, so that the study is reproducible
# Below this rate a model gains little. Above it, it loses enough that cost is only half heeded.
_GOOD_RATE = 0.035
_LOWEST_USEFUL_RATE = 0.01
_TRIALS_BEFORE_SLOWING = 8  # until then, another setting is likely to gain more
_LEADERS = 3


class Pacer:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._family = family_named(study.settings.family)
        rate = self._family.paced_rate(study.space)
        self.name = rate.name if rate else None
        self._range = rate.domain if rate and isinstance(rate.domain, Range) else None
        self._fold_share = sum(len(fold.train) for fold in job.folds.folds) / len(job.table)

    def paced(self, values: Values) -> Values:
        """The values, with the rate raised if the trial would take too long."""
        if self._range is None or self.name not in values:
            return values
        cost, timeout = self._seconds_at_rate_one(values), self._job.config.timeout
        seconds = _UNTIMED_TRIAL_SECONDS
        if self._job.follows_the_clock and timeout is not None:
            seconds = _TRIAL_SHARE * min(timeout, math.sqrt(timeout * _LONG_RUN_SECONDS))
        floor = min(cost / seconds, math.sqrt(cost / seconds * _GOOD_RATE))
        return values | {self.name: self._range.nearest(max(values[self.name], float(f"{floor:.2g}")))}

    def slower_best(self, seconds_left: float) -> Values | None:
        """Near the end of a timed run: the best trial again, at the lowest rate that there is still time for."""
        ranked = self._study.ranked
        if self._range is None or self.name is None or not ranked or not self._job.follows_the_clock:
            return None
        best, name = ranked[0].params, self.name
        # The final fit slows down with it, and rounds grow a little faster than the rate falls.
        room = seconds_left / (1.3 * ranked[0].user_attrs["seconds"])
        rate = self._range.nearest(float(f"{max(_LOWEST_USEFUL_RATE, best[name] / min(3, max(1, room))):.2g}"))
        others = {key: value for key, value in best.items() if key != name}.items()
        tried = (
            trial.params[name] for trial in self._study.ledger.trials if trial.params and others <= trial.params.items()
        )
        is_time = room < 3.5 and len(self._study.finished) >= _TRIALS_BEFORE_SLOWING
        return best | {name: rate} if is_time and rate * 1.4 < min(tried) else None

    def _seconds_at_rate_one(self, values: Values) -> float:
        known = [trial for trial in self._study.ranked if not trial.user_attrs["cut_short"]][:_LEADERS]
        guess = self._job.problem.rows**0.2 * 2.5  # more rows support more rounds
        rounds = median(map(self._rounds_at_rate_one, known)) if known else guess
        return float(rounds * self._family.work(values, self._job.problem) * self._fold_share)

    def _rounds_at_rate_one(self, trial: FrozenTrial) -> float:
        """By the clock, a slow machine counts as needing more rounds."""
        candidate = candidate_of(trial)
        rounds = 1.2 * (candidate.rounds or 0)
        if self._job.follows_the_clock:
            round_seconds = self._family.work(candidate.params, self._job.problem) * self._fold_share
            rounds = trial.user_attrs["seconds"] / round_seconds
        return float(rounds * candidate.params["learning_rate"])
