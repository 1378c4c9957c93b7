"""The default sampler's first trials. With few trials to learn from, TPE can do little better than chance, so a
family's starting points go first, and then single changes to the best trial so far."""

from optuna.trial import FrozenTrial

from hpo_cli.config.space import Values
from hpo_cli.families import FAMILIES
from hpo_cli.problem import Problem
from hpo_cli.search.points import nearest_point
from hpo_cli.storage.study import Study

OPENING = "hpo:opening"


def next_opening(study: Study, problem: Problem) -> tuple[int, Values] | None:
    """The position and the values of the first opening that has not been used and would be something new."""
    family, trials = FAMILIES[study.settings.family], study.ledger.trials
    start = 1 + max((trial.system_attrs.get(OPENING, -1) for trial in trials), default=-1)
    points = family.starting_points(problem)
    # The defaults are a yardstick. Even where they lead at first, they are a poor place to go on from.
    best = next((trial.params for trial in study.ranked if trial.system_attrs.get(OPENING) != 0), points[1])

    def repeats(point: Values, trial: FrozenTrial) -> bool:
        # The rate is settled later, by what the trial can afford.
        return all(trial.params.get(name) == point[name] for name in point if family.canonical(name) != "learning_rate")

    for position, values in enumerate([*points, *family.neighbours(best)][start:], start):
        point = nearest_point(values, study.space, family)
        if point and not any(repeats(point, trial) for trial in trials):
            return position, point
    return None
