"""The default sampler: scouts where trials are slow, then the openings and the companions, and then TPE."""

import optuna
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from hpo_cli.samplers.base import NoTrial, Sampler
from hpo_cli.samplers.companions import next_companion
from hpo_cli.samplers.from_optuna import by_family
from hpo_cli.samplers.openings import next_of_companion, next_opening
from hpo_cli.samplers.rate_floor import RateFloor
from hpo_cli.samplers.scouting import Scouting
from hpo_cli.study.job import Job
from hpo_cli.study.ranking import remembered
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

_STARTUP_TRIALS = 8  # fewer than Optuna's 10, since the openings are no random points


class Informed(Sampler):
    """On a table, it starts with the openings, and keeps the learning rate to what the budget affords."""

    def __init__(self, job: Job, study: Study, is_informed: bool = True) -> None:
        super().__init__(job, study)
        self._setup = job.setup if is_informed else None
        self._floor = None if self._setup is None else RateFloor(job, self._setup, study)

    def advised(self, seconds_left: float, companion: str | None = None) -> TrialRecord | None:
        if self._setup is None or self._floor is None:
            return None
        if slower := self._floor.slower_best(seconds_left):
            return self.trial_at(slower)
        if companion is not None:
            return next_of_companion(self.study, self._setup, companion)
        return next_opening(self.study, self._setup, self.columns)

    def affordable(self, point: Point) -> Point:
        return point if self._floor is None else self._floor.applied(point)

    def draw(self, trial: TrialRecord) -> TrialRecord:
        is_open = not trial.params and (trial.preset is None or trial.is_new_kind)
        drawn = super().draw(trial)
        if is_open:
            drawn.params.update(self.affordable(drawn.point).values)
        return drawn


class Auto(Informed):
    def __init__(self, job: Job, study: Study) -> None:
        super().__init__(job, study)
        self._scouting = self._setup and self._floor and Scouting(job, self._setup, study, self._floor)

    def propose(self, seconds_left: float) -> TrialRecord | NoTrial:
        if self._scouting and (trial := self._scouting.next_trial(seconds_left)):
            return trial
        companion = next_companion(self.job, self.study)
        if advised := self.advised(seconds_left, companion):
            return advised
        return super().propose(seconds_left) if companion is None else self.trial_at(Point({}, companion=companion))

    def optuna_sampler(self, seed: int) -> BaseSampler:
        return optuna.samplers.TPESampler(seed=seed, n_startup_trials=_STARTUP_TRIALS, **by_family(self.study))

    def shown_to_optuna(self, trials: list[FrozenTrial], companion: str | None) -> list[FrozenTrial]:
        return [trials[number] for number in remembered(self.study, companion)]
