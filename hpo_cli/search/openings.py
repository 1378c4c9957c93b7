"""The default samplers' first trials. With few trials to learn from, a sampler can do little better than chance, so
the families' starting points go first, and then single changes to the best trial so far."""

from dataclasses import dataclass

from hpo_cli.config.joint_space import JointSpace
from hpo_cli.data.masks import Mask
from hpo_cli.families import NAMED_FAMILIES, REFERENCE_FAMILY, family_named
from hpo_cli.search.columns import Columns
from hpo_cli.search.individual import Individual
from hpo_cli.search.job import TableJob
from hpo_cli.search.points import nearest_point
from hpo_cli.search.standing import leaders
from hpo_cli.storage.study import Study

OPENING = "hpo:opening"
# The first openings differ in kind. Each gets the rate that it can afford, and its neighbours keep that rate.
KIND = "hpo:kind"
_KINDS_OF_FIRST_FAMILY = 2
# Openings that are skipped for one best trial could be new for the next, so they get only the first trials.
_OPENING_TRIALS = 40
_OTHER_RELEVANCES = (0.0, 1.4, 0.75, 2.2)


@dataclass(frozen=True)
class Opening:
    position: int
    individual: Individual
    is_kind: bool


def quickest_first(space: JointSpace) -> list[str]:
    """Families that a deadline can stop go before those that it cannot."""
    return sorted(space.families, key=lambda name: (name != REFERENCE_FAMILY, name not in NAMED_FAMILIES))


def untried_families(study: Study) -> list[str]:
    tried = {study.space.family_of(trial.params) for trial in study.ledger.trials}
    return [family for family in quickest_first(study.space) if family not in tried]


def next_opening(study: Study, job: TableJob, columns: Columns | None) -> Opening | None:
    """The first opening that has not been used and would be something new."""
    trials, space = study.ledger.trials, study.space
    if len(trials) >= _OPENING_TRIALS * (1 + space.is_mixed):
        return None
    kinds, others = _starting_points(space, job, None if columns is None else columns.above(1))
    # A change is judged fairly only at the same rate, so with no complete trial yet it goes from the first one drawn.
    best = next((Individual.of(trial) for trial in (*study.ranked, *trials) if trial.datetime_start), kinds[0])
    rival = next((each for each in leaders(study) if space.family_of(each.params) != space.family_of(best.genes)), None)
    openings = [
        *kinds,
        *others,
        *(Individual(best.genes, mask) for mask in _other_masks(columns, "n_features" in job.config.pareto)),
        *_neighbours(best, space, job),
        # The family that trails may only have started badly, and its best helps an ensemble.
        *(_neighbours(Individual(rival.params, best.mask), space, job) if rival else ()),
    ]
    start = 1 + max((trial.system_attrs.get(OPENING, -1) for trial in trials), default=-1)
    for position, individual in enumerate(openings[start:], start):
        if (individual.genes or individual.mask) and not any(map(individual.is_in, trials)):
            return Opening(position, individual, position < len(kinds))
    return None


def _neighbours(centre: Individual, space: JointSpace, job: TableJob) -> list[Individual]:
    family, values = space.unpack(centre.genes)
    points = family_named(family).neighbours(values, job.problem.narrowed(job.table.schema, centre.mask))
    return [Individual(nearest_point(point, space, family), centre.mask) for point in points]


def _starting_points(space: JointSpace, job: TableJob, mask: Mask | None) -> tuple[list[Individual], list[Individual]]:
    problem, kinds, others = job.problem.narrowed(job.table.schema, mask), list[Individual](), list[Individual]()
    for family in quickest_first(space):
        points = family_named(family).starting_points(problem)
        individuals = [Individual(nearest_point(point, space, family), mask) for point in points]
        count = 1 if kinds else _KINDS_OF_FIRST_FAMILY
        kinds, others = kinds + individuals[:count], others + individuals[count:]
    return kinds, others


def _other_masks(columns: Columns | None, spans_all_sizes: bool) -> list[Mask]:
    if columns is None:
        return []
    halves = [columns.strongest(len(columns) >> shift) for shift in range(1, len(columns).bit_length())]
    return [*map(columns.above, _OTHER_RELEVANCES), *(halves if spans_all_sizes else ())]
