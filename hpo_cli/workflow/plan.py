"""Everything that can be settled and checked before a study is touched."""

from dataclasses import dataclass

from hpo_cli.config.load import load_config
from hpo_cli.config.sections import Config
from hpo_cli.config.space import Space, Values
from hpo_cli.config.strategies import Axis
from hpo_cli.data.advice import Advice, advise
from hpo_cli.data.cells import Cells
from hpo_cli.data.folds import Folds, make_folds
from hpo_cli.data.reading import read_builtin, read_file
from hpo_cli.data.table import Table, apply_schema, learn_table
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.families import family_named
from hpo_cli.families.protocol import Family
from hpo_cli.problem import Problem, check_folds, check_scorable, define_problem, expected_task
from hpo_cli.search.points import enqueued_points, point_if_it_fits
from hpo_cli.search.pruners import axis_of
from hpo_cli.search.samplers import grid_of, notices_about
from hpo_cli.storage.study import candidate_of, open_study

_TRIALS_TO_START_FROM = 10


@dataclass(frozen=True)
class Setup:
    """The table, and how candidates are judged on it."""

    table: Table
    problem: Problem
    folds: Folds
    source: str
    form: str


@dataclass(frozen=True)
class Plan:
    config: Config
    setup: Setup
    test: Table | None
    family: Family
    space: Space
    grid_size: int | None
    axis: Axis
    enqueued: list[Values]
    advice: list[Advice]

    @property
    def trial_budget(self) -> int | None:
        limits = [self.config.trial_budget, self.grid_size]
        return min((limit for limit in limits if limit is not None), default=None)


def read_training_cells(config: Config) -> Cells:
    data = config.data
    try:
        return read_builtin(str(data.builtin)) if data.path is None else read_file(data.path, data)
    except InputError as error:
        raise InputError(str(error), ("data", "path")) from None


def make_setup(config: Config, notices: list[str]) -> Setup:
    cells = read_training_cells(config)
    table = learn_table(cells, config.data, config.cv, expected_task(config), notices)
    problem = define_problem(config, cells, table)
    folds = make_folds(table, config.cv, config.seed)
    check_folds(problem, table, folds)
    return Setup(table, problem, folds, cells.source, cells.form)


def make_plan(config: Config, notices: list[str]) -> Plan:
    family = family_of(config)
    setup = make_setup(config, notices)
    space = family.settle_space(config.space[family.name], setup.problem, notices)
    grid = grid_of(config.sampler, space)
    notices.extend(notices_about(config.sampler, space))
    if grid and len(grid) > (config.trial_budget or len(grid)):
        notices.append(
            f"The grid has {len(grid):,} points, of which {config.trial_budget} are tried. Raise n_trials for all."
        )
    return Plan(
        config=config,
        setup=setup,
        test=_read_test(config, setup, notices),
        family=family,
        space=space,
        grid_size=(grid and len(grid)) or None,
        axis=axis_of(config.pruner, len(setup.folds.folds)),
        enqueued=enqueued_points(config.enqueue, space, family),
        advice=advise(setup.table, has_own_scheme=setup.table.split_column is not None),
    )


def family_of(config: Config) -> Family:
    if not config.space:
        raise InputError("the space is empty. Name a model family, as in space: {lightgbm: auto}.", ("space",))
    return [family_named(name) for name in config.space][0]


def _read_test(config: Config, setup: Setup, notices: list[str]) -> Table | None:
    if config.data.test is None:
        return None
    key = ("data", "test")
    try:
        test = apply_schema(
            read_file(config.data.test, config.data), setup.table.schema, config.data, config.cv, notices
        )
    except InputError as error:
        raise InputError(str(error), key) from None
    check_scorable(setup.problem, test.truth, "the test file", key)
    if test.matrix.shape == setup.table.matrix.shape and test.matrix.tobytes() == setup.table.matrix.tobytes():
        raise InputError("these are the training rows, on which any model looks good. Name other rows.", key)
    return test


def points_to_start_from(plan: Plan, notices: list[str]) -> list[Values]:
    if plan.config.start_from is None:
        return []
    try:
        other = load_config(plan.config.start_from)
        with other.document.locating_errors(), open_study(other.database, other.config.name) as study:
            best = [(candidate_of(trial), trial.params) for trial in study.ranked]
    except InputError as error:
        raise InputError(str(error), ("start_from",)) from None
    family = plan.family
    values = (
        family.export(candidate) | {family.canonical(name): value for name, value in drawn.items()}
        for candidate, drawn in best
        if candidate.family == family.name
    )
    points = [point for each in values if (point := point_if_it_fits(each, plan.space, plan.family))]
    points = points[:_TRIALS_TO_START_FROM]
    name = other.config.name
    notices.append(f"Starting from {counted(len(points), 'trial')} of {name!r}: its best that fit this space.")
    return points


def describe_plan(plan: Plan, workers: int, threads: int) -> list[str]:
    config, setup, problem = plan.config, plan.setup, plan.setup.problem
    target = setup.table.schema.target
    task = f"Task: {target.task}{'' if config.task else ' (inferred)'}, predicting {target.name!r}"
    if target.task == "binary":
        task += f"; the positive class is {target.classes[1]!r}{'' if config.data.positive else ', the rarer'}"
    elif target.classes:
        task += f"; the classes are {listing(map(repr, target.classes))}"
    elif expected_task(config) is None and len(set(setup.table.truth.y[:10_000].tolist())) <= 20:
        task += "; if its few values are classes, write task: multiclass"
    limits = [
        *([counted(plan.trial_budget, "trial")] if plan.trial_budget else []),
        *([f"{config.timeout:g} s"] if config.timeout else []),
        *([f"{counted(config.patience, 'trial')} with no gain"] if config.patience else []),
    ]
    better = "higher" if problem.scorer.metric.maximize else "lower"
    pruner = config.pruner.name + (f" (by {plan.axis})" if hasattr(config.pruner, "by") else "")
    return [
        f"Data: {counted(problem.rows, 'row')} and {counted(problem.features, 'feature')} from {setup.source}.",
        f"{task}.",
        f"Score: {problem.metric} ({better} is better) over {setup.folds.description}; loss: {problem.loss.name}.",
        f"Search: {counted(len(plan.space.searched), 'parameter')}, sampler {config.sampler.name}, pruner {pruner}, "
        f"until {' or '.join(limits)}, on {counted(workers, 'worker')} of {counted(threads, 'thread')}.",
    ]
