"""Where a timeout leaves room for few trials, the openings are first tried by scouts: trials on a sample of one fold,
at a high learning rate. The best are then promoted to all folds.

A scout is stored as pruned, since its score compares only with other scouts'."""

import math
from dataclasses import replace
from datetime import datetime

from hpo_cli.families import family_named
from hpo_cli.inspection.setup import Setup
from hpo_cli.samplers.openings import first_new, neighbours, starting_points
from hpo_cli.samplers.rate_floor import GOOD_RATE, ROUNDS_BY_ROWS, RateFloor
from hpo_cli.study.job import Job
from hpo_cli.study.points import nearest_point
from hpo_cli.study.record import SCOUT, Point, TrialRecord
from hpo_cli.study.study import Study

_RATE = 0.15  # four times as quick as a good rate, and settings still rank much as they do there
_SLOW = 0.25  # of the timeout, for one trial at a good rate
_SHARE = 0.2  # of the timeout, for the scouts
_PROMOTED = 2
_FINAL_ROWS = 5  # times those of a sampled fold: the final fit is what predicts, so it gets most of the time


class Scouting:
    def __init__(self, job: Job, setup: Setup, study: Study, floor: RateFloor) -> None:
        self._job = job
        self._setup = setup
        self._study = study
        self._floor = floor
        config = job.config
        # Scouts would use up a trial budget or a patience, and rank by one objective.
        is_free = job.deadline is not None and not (config.n_trials or config.patience or config.pareto)
        self._fold = setup.scouting_fold if is_free and not study.space.is_mixed else None
        if self._fold is not None:
            self._sample = replace(setup, problem=replace(setup.problem, rows=len(self._fold.train)))
            kinds, others = starting_points(study.space, self._sample, None)
            self._starts = [*kinds, *others]

    def next_trial(self, seconds_left: float) -> TrialRecord | None:
        if self._fold is None or not self._floor.holds(self._starts[0]):
            return None
        scouts = [trial for trial in self._study.trials() if trial.companion == SCOUT]
        ranked = sorted((scout for scout in scouts if scout.scores), key=self._study.loss_of)
        if self._goes_on(scouts, seconds_left):
            best = ranked[0].point if ranked else self._starts[0]
            openings = [*self._starts, *neighbours(best, self._study.space, self._sample)]
            points = [Point(point.values | {"learning_rate": _RATE}, companion=SCOUT) for point in openings]
            if scout := first_new(self._study, scouts, points, kinds=0):
                return scout
        return self._promotion(ranked, seconds_left)

    def _goes_on(self, scouts: list[TrialRecord], seconds_left: float) -> bool:
        job, timeout, now = self._job, self._job.config.timeout or math.inf, datetime.now()
        began = min((scout.started or now for scout in scouts if scout.token == job.token), default=now)
        start = starting_points(self._study.space, self._setup, None)[0][0]
        is_slow = self._floor.seconds_at_rate_one(start) / GOOD_RATE > _SLOW * timeout
        return is_slow and (now - began).total_seconds() < _SHARE * timeout and seconds_left > 2 * _SHARE * timeout

    def _promotion(self, ranked: list[TrialRecord], seconds_left: float) -> TrialRecord | None:
        study = self._study
        taken = {trial.promoted_from for trial in study.trials() if trial.token == self._job.token or not trial.sample}
        scout = next((scout for scout in ranked[:_PROMOTED] if scout.number not in taken), None)
        if scout is None:
            return None
        point, sample = self._affordable(scout, seconds_left)
        trial = TrialRecord.waiting(study.trial_count, point)
        trial.promoted_from, trial.sample = scout.number, sample
        trial.opening = len(self._starts) - 1  # the scouts have tried the starting points
        return trial

    def _affordable(self, scout: TrialRecord, seconds_left: float) -> tuple[Point, list[int]]:
        """On all rows, at the lowest useful rate that there is time for. Past the scouts' own rate, fewer rows lose
        less than fewer rounds would."""
        space, folds, whole, sample = self._study.space, self._setup.folds, self._setup.problem, self._sample.problem
        name, values = space.completed(scout.params)
        family, rows = family_named(name), whole.rows
        fold_rows, final_rows = folds.rows_trained, whole.rows
        while True:
            larger, problem = family.for_more_rows(values, rows / sample.rows), replace(whole, rows=rows)
            per_row = family.round_seconds(larger, problem) / family.round_seconds(values, sample) / rows
            seconds = (scout.seconds or 0) * (rows / sample.rows) ** ROUNDS_BY_ROWS * per_row * (fold_rows + final_rows)
            rate = _RATE * seconds / max(seconds_left, 1e-3)
            if rate <= _RATE or rows == sample.rows:
                break
            rows = max(sample.rows, int(float(f"{min(0.85 * rows, fold_rows / len(folds.folds)):.2g}")))
            fold_rows, final_rows = len(folds.folds) * rows, min(whole.rows, _FINAL_ROWS * rows)
        point = Point(nearest_point(larger | {"learning_rate": max(GOOD_RATE, float(f"{rate:.2g}"))}, space, name))
        return point, [rows, final_rows] if fold_rows < folds.rows_trained else []
