"""The default sampler. With few trials to learn from, TPE can do little better than chance, so the openings go
first: the families' starting points, and then single changes to the best trial so far."""

from dataclasses import replace

import optuna
from optuna.samplers import BaseSampler
from optuna.trial import FrozenTrial

from hpo_cli.data.masks import Mask
from hpo_cli.families import family_named
from hpo_cli.inspection.setup import Setup
from hpo_cli.samplers.base import NoTrial, Sampler
from hpo_cli.samplers.columns import Columns
from hpo_cli.samplers.companions import next_companion
from hpo_cli.samplers.from_optuna import by_family
from hpo_cli.samplers.rate_floor import RateFloor
from hpo_cli.space.joint import JointSpace
from hpo_cli.study.job import Job
from hpo_cli.study.points import nearest_point
from hpo_cli.study.ranking import leaders, quickest_first, remembered
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

_STARTUP_TRIALS = 8  # fewer than Optuna's 10, since the openings are no random points
# The first openings differ in kind. Each gets the rate that it can afford, and its neighbours keep that rate.
_KINDS_OF_FIRST_FAMILY = 2
# Openings that are skipped for one best trial could be new for the next, so they get only the first trials.
_OPENING_TRIALS = 40
_OTHER_RELEVANCES = (0.0, 1.4, 0.75, 2.2)  # all columns, and then cuts on either side of what luck reaches


def _next_opening(study: Study, setup: Setup, columns: Columns | None) -> TrialRecord | None:
    """The first opening that has not been used and would be something new."""
    space = study.space
    if study.trial_count >= _OPENING_TRIALS * (2 if study.is_varied else 1):
        return None
    trials = [trial for trial in study.trials() if trial.companion is None]
    kinds, others = _starting_points(space, setup, None if columns is None else columns.above(1))
    # A change is judged fairly only at the same rate, so with no complete trial yet it goes from the first one drawn.
    best = next((trial.point for trial in (*study.ranked, *trials) if trial.started), kinds[0])
    rivals = (trial for trial in leaders(study) if space.family_of(trial.params) != space.family_of(best.values))
    rival = next(rivals, None)
    spans_all_sizes = any(objective.name == "n_features" for objective in study.settings.objectives)
    openings = [
        *kinds,
        *others,
        *(Point(best.values, mask) for mask in _other_masks(columns, spans_all_sizes)),
        *_neighbours(best, space, setup),
        # The family that trails may only have started badly, and its best helps an ensemble.
        *(_neighbours(Point(rival.params, best.mask), space, setup) if rival else ()),
    ]
    return _first_new(study, trials, openings, len(kinds))


def _next_of_companion(study: Study, setup: Setup, companion: str) -> TrialRecord | None:
    """The best plain trial's values whenever those are new to it, and otherwise single changes to its own best."""
    trials = [trial for trial in study.trials() if trial.companion == companion]
    first = _starting_points(study.space, setup, None)[0][0]
    borrowed = replace(study.ranked[0].point if study.ranked else first, companion=companion)
    if not any(trial.has(_without_rate(borrowed)) for trial in trials):
        opening = TrialRecord.waiting(study.trial_count, borrowed)
        opening.is_new_kind = True
        return opening
    best = next((trial.point for trial in (*study.ranked_as(companion), *trials) if trial.started), borrowed)
    return _first_new(study, trials, _neighbours(best, study.space, setup), kinds=0)


def _without_rate(point: Point) -> Point:
    return replace(point, values={name: value for name, value in point.values.items() if name != "learning_rate"})


def _first_new(study: Study, trials: list[TrialRecord], openings: list[Point], kinds: int) -> TrialRecord | None:
    start = 1 + max((trial.opening for trial in trials), default=-1)
    for position, point in enumerate(openings[start:], start):
        if (point.values or point.mask or point.companion) and not any(trial.has(point) for trial in trials):
            opening = TrialRecord.waiting(study.trial_count, point)
            opening.opening = position
            if position < kinds:
                opening.is_new_kind = True
            return opening
    return None


def _neighbours(centre: Point, space: JointSpace, setup: Setup) -> list[Point]:
    family, values = space.unpack(centre.values)
    changed = family_named(family).neighbours(values, setup.problem.narrowed(setup.table.schema, centre.mask))
    return [replace(centre, values=nearest_point(values, space, family)) for values in changed]


def _starting_points(space: JointSpace, setup: Setup, mask: Mask | None) -> tuple[list[Point], list[Point]]:
    problem, kinds, others = setup.problem.narrowed(setup.table.schema, mask), list[Point](), list[Point]()
    for family in quickest_first(space):
        settings = family_named(family).starting_points(problem)
        points = [Point(nearest_point(values, space, family), mask) for values in settings]
        count = 1 if kinds else _KINDS_OF_FIRST_FAMILY
        kinds, others = kinds + points[:count], others + points[count:]
    return kinds, others


def _other_masks(columns: Columns | None, spans_all_sizes: bool) -> list[Mask]:
    if columns is None:
        return []
    halves = [columns.strongest(len(columns) >> shift) for shift in range(1, len(columns).bit_length())]
    return [*map(columns.above, _OTHER_RELEVANCES), *(halves if spans_all_sizes else ())]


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
            return _next_of_companion(self.study, self._setup, companion)
        return _next_opening(self.study, self._setup, self.columns)

    def affordable(self, point: Point) -> Point:
        return point if self._floor is None else self._floor.applied(point)

    def draw(self, trial: TrialRecord) -> TrialRecord:
        is_open = not trial.params and (trial.preset is None or trial.is_new_kind)
        drawn = super().draw(trial)
        if is_open:
            drawn.params.update(self.affordable(drawn.point).values)
        return drawn


class Auto(Informed):
    def propose(self, seconds_left: float) -> TrialRecord | NoTrial:
        companion = next_companion(self.job, self.study)
        if advised := self.advised(seconds_left, companion):
            return advised
        return super().propose(seconds_left) if companion is None else self.trial_at(Point({}, companion=companion))

    def optuna_sampler(self, seed: int) -> BaseSampler:
        return optuna.samplers.TPESampler(seed=seed, n_startup_trials=_STARTUP_TRIALS, **by_family(self.study))

    def shown_to_optuna(self, trials: list[FrozenTrial], companion: str | None) -> list[FrozenTrial]:
        return [trials[number] for number in remembered(self.study, companion)]
