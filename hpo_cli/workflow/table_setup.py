"""Reading a config's table, and settling how candidates are judged on it."""

from dataclasses import dataclass

from hpo_cli.config.config import Config
from hpo_cli.data.cells import Cells
from hpo_cli.data.folds import Folds, make_folds
from hpo_cli.data.reading import read_builtin, read_file
from hpo_cli.data.table import Table, apply_schema, learn_table
from hpo_cli.errors import InputError
from hpo_cli.problem import Problem, check_folds, check_scorable, define_problem, expected_task


@dataclass(frozen=True)
class Setup:
    table: Table
    problem: Problem
    folds: Folds
    keep: tuple[int, ...]  # columns that no mask drops
    source: str
    form: str


def make_setup(config: Config, notices: list[str]) -> Setup:
    cells = _read_training_cells(config)
    table = learn_table(cells, config.table, config.cv, expected_task(config), notices)
    problem = define_problem(config, cells, table)
    folds = make_folds(table, config.cv, config.seed)
    check_folds(problem, table, folds)
    return Setup(table, problem, folds, _kept_columns(config, cells, table), cells.source, cells.form)


def _read_training_cells(config: Config) -> Cells:
    data = config.table
    try:
        return read_builtin(str(data.builtin)) if data.path is None else read_file(data.path, data)
    except InputError as error:
        raise InputError(str(error), ("data", "path")) from None


def _kept_columns(config: Config, cells: Cells, table: Table) -> tuple[int, ...]:
    features, names = table.schema.names, {cells.find(each, ("keep",)) for each in config.keep}
    if unseen := sorted(names.difference(features)):
        raise InputError(f"{unseen[0]!r} is not a feature. Remove it here, or let the model see it.", ("keep",))
    return tuple(index for index, name in enumerate(features) if name in names)


def rows_for_the_verdict(config: Config, setup: Setup, notices: list[str]) -> Table | None:
    """The test file's, or those that the folds set aside."""
    data, key = config.table, ("data", "test")
    if data.test is None:
        return None if setup.folds.holdout is None else setup.table.take(setup.folds.holdout.valid)
    try:
        test = apply_schema(read_file(data.test, data), setup.table.schema, data, config.cv, notices)
    except InputError as error:
        raise InputError(str(error), key) from None
    check_scorable(setup.problem, test.truth, "the test file", key)
    if test.matrix.shape == setup.table.matrix.shape and test.matrix.tobytes() == setup.table.matrix.tobytes():
        raise InputError("these are the training rows, on which any model looks good. Name other rows.", key)
    return test
