"""The default sampler's first trials. With few trials to learn from, TPE can do little better than chance, so a
family's starting points go first, and then single changes to the best trial so far."""

from hpo_cli.config.space import Values
from hpo_cli.families import family_named
from hpo_cli.problem import Problem
from hpo_cli.search.points import nearest_point
from hpo_cli.storage.study import Study

OPENING = "hpo:opening"
# The first openings differ in kind. Each gets the rate that it can afford, and its neighbours keep that rate.
KINDS = 2


def next_opening(study: Study, problem: Problem) -> tuple[int, Values] | None:
    """The position and the values of the first opening that has not been used and would be something new."""
    family, trials = family_named(study.settings.family), study.ledger.trials
    start = 1 + max((trial.system_attrs.get(OPENING, -1) for trial in trials), default=-1)
    points = family.starting_points(problem)
    # A change is judged fairly only at the same rate, so with no complete trial yet it goes from the first one drawn.
    best = next((trial.params for trial in (*study.ranked, *trials) if trial.params), points[0])

    for position, values in enumerate([*points, *family.neighbours(best, problem)][start:], start):
        point = nearest_point(values, study.space, family)
        if point and not any(point.items() <= trial.params.items() for trial in trials):
            return position, point
    return None
