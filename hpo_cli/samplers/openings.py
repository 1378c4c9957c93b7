"""The first trials of a table. With few trials to learn from, TPE can do little better than chance, so these go
first: the families' starting points, and then single changes to the best trial so far."""

from dataclasses import replace

from hpo_cli.data.masks import Mask
from hpo_cli.families import family_named
from hpo_cli.inspection.setup import Setup
from hpo_cli.samplers.columns import Columns
from hpo_cli.space.joint import JointSpace
from hpo_cli.study.points import nearest_point
from hpo_cli.study.ranking import leaders, quickest_first
from hpo_cli.study.record import Point, TrialRecord
from hpo_cli.study.study import Study

# The first openings differ in kind. Each gets the rate that it can afford, and its neighbours keep that rate.
_KINDS_OF_FIRST_FAMILY = 2
# Openings that are skipped for one best trial could be new for the next, so they get only the first trials.
_OPENING_TRIALS = 40
_OTHER_RELEVANCES = (0.0, 1.4, 0.75, 2.2)  # all columns, and then cuts on either side of what luck reaches


def next_opening(study: Study, setup: Setup, columns: Columns | None) -> TrialRecord | None:
    """The first opening that has not been used and would be something new."""
    space = study.space
    if study.trial_count >= _OPENING_TRIALS * (2 if study.is_varied else 1):
        return None
    trials = [trial for trial in study.trials() if trial.companion is None]
    kinds, others = starting_points(space, setup, None if columns is None else columns.above(1))
    # A change is judged fairly only at the same rate, so with no complete trial yet it goes from the first one drawn.
    best = next((trial.point for trial in (*study.ranked, *trials) if trial.started), kinds[0])
    rivals = (trial for trial in leaders(study) if space.family_of(trial.params) != space.family_of(best.values))
    rival = next(rivals, None)
    spans_all_sizes = any(objective.name == "n_features" for objective in study.settings.objectives)
    openings = [
        *kinds,
        *others,
        *(Point(best.values, mask) for mask in _other_masks(columns, spans_all_sizes)),
        *neighbours(best, space, setup),
        # The family that trails may only have started badly, and its best helps an ensemble.
        *(neighbours(Point(rival.params, best.mask), space, setup) if rival else ()),
    ]
    return first_new(study, trials, openings, len(kinds))


def next_of_companion(study: Study, setup: Setup, companion: str) -> TrialRecord | None:
    """The best plain trial's values whenever those are new to it, and otherwise single changes to its own best."""
    trials = [trial for trial in study.trials() if trial.companion == companion]
    first = starting_points(study.space, setup, None)[0][0]
    borrowed = replace(study.ranked[0].point if study.ranked else first, companion=companion)
    if not any(trial.has(_without_rate(borrowed)) for trial in trials):
        opening = TrialRecord.waiting(study.trial_count, borrowed)
        opening.is_new_kind = True
        return opening
    best = next((trial.point for trial in (*study.ranked_as(companion), *trials) if trial.started), borrowed)
    return first_new(study, trials, neighbours(best, study.space, setup), kinds=0)


def _without_rate(point: Point) -> Point:
    return replace(point, values={name: value for name, value in point.values.items() if name != "learning_rate"})


def first_new(study: Study, trials: list[TrialRecord], openings: list[Point], kinds: int) -> TrialRecord | None:
    start = 1 + max((trial.opening for trial in trials), default=-1)
    for position, point in enumerate(openings[start:], start):
        if (point.values or point.mask or point.companion) and not any(trial.has(point) for trial in trials):
            opening = TrialRecord.waiting(study.trial_count, point)
            opening.opening = position
            if position < kinds:
                opening.is_new_kind = True
            return opening
    return None


def neighbours(centre: Point, space: JointSpace, setup: Setup) -> list[Point]:
    family, values = space.unpack(centre.values)
    changed = family_named(family).neighbours(values, setup.problem.narrowed(setup.table.schema, centre.mask))
    return [replace(centre, values=nearest_point(values, space, family)) for values in changed]


def starting_points(space: JointSpace, setup: Setup, mask: Mask | None) -> tuple[list[Point], list[Point]]:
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
