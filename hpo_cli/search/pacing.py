"""The learning rate that a trial can afford.

A lower rate is nearly always a little better and always slower, so a sampler that sees only scores drifts towards
trials that eat the budget. The default sampler therefore keeps the rate above a floor that depends on cost.
"""

from statistics import median

from optuna.trial import FrozenTrial

from hpo_cli.config.space import Range, Values
from hpo_cli.families import FAMILIES
from hpo_cli.search.job import Job
from hpo_cli.storage.study import Study, candidate_of

_TRIAL_SHARE = 0.12  # of a run's time
_UNTIMED_TRIAL_SECONDS = 3.0  # estimated, never measured, so that the study is reproducible
_HIGHEST_FLOOR = 0.15
_GUESSED_ROUNDS_AT_RATE_ONE = 20.0
_RECENT = 9


class Pacer:
    def __init__(self, job: Job, study: Study) -> None:
        self._job = job
        self._study = study
        self._family = FAMILIES[study.settings.family]
        names = {self._family.canonical(parameter.name): parameter for parameter in study.space.parameters}
        rate = names.get("learning_rate")
        # With the rounds given, the rate changes the model and not the cost.
        usable = rate is not None and not rate.when and "num_iterations" not in names
        self.name = rate.name if rate and usable else None
        self._range = rate.domain if rate and usable and isinstance(rate.domain, Range) else None
        self._fold_share = sum(len(fold.train) for fold in job.folds.folds) / len(job.table)

    def paced(self, values: Values, seconds_left: float) -> Values:
        """The values, with the rate raised if the trial would take too long."""
        if self._range is None or self.name not in values:
            return values
        job = self._job
        seconds = _UNTIMED_TRIAL_SECONDS
        if job.follows_the_clock and job.config.timeout is not None:
            seconds = max(1e-3, min(_TRIAL_SHARE * job.config.timeout, seconds_left))
        floor = min(_HIGHEST_FLOOR, self._seconds_at_rate_one(values) / seconds)
        return values | {self.name: self._range.nearest(max(values[self.name], float(f"{floor:.2g}")))}

    def _seconds_at_rate_one(self, values: Values) -> float:
        known = [trial for trial in self._study.ranked if not trial.user_attrs.get("cut_short")][:_RECENT]
        rounds = median(map(self._rounds_at_rate_one, known)) if known else _GUESSED_ROUNDS_AT_RATE_ONE
        return rounds * self._family.work(values, self._job.problem) * self._fold_share

    def _rounds_at_rate_one(self, trial: FrozenTrial) -> float:
        """By the clock, a slow machine counts as needing more rounds."""
        candidate = candidate_of(trial)
        rounds = 1.2 * (candidate.rounds or 0)
        if self._job.follows_the_clock:
            round_seconds = self._family.work(candidate.params, self._job.problem) * self._fold_share
            rounds = trial.user_attrs["seconds"] / round_seconds
        return float(rounds * candidate.params["learning_rate"])
