"""Reading a config's table, and settling how candidates are judged on it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.config.config import Config
from hpo_cli.data.folds import Fold
from hpo_cli.data.guesses import Guesses
from hpo_cli.data.keys import group_keys
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table, learn_table
from hpo_cli.errors import InputError
from hpo_cli.inspection.choosing import choose, split_as_chosen, table_under, with_folds
from hpo_cli.inspection.units import problem_under
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_builtin, read_file, read_frame
from hpo_cli.problem import Choices, Problem, check_folds, expected_task

_FEWEST_SEEN_ROWS = 200  # that the second search scores, if it is to score only those of groups that a fold has seen


def read_problem(config: Config, notices: list[str], stored: tuple[Schema, Choices] | None = None) -> Problem:
    """The config's problem, under a study's `stored` schema and choices, or else under new ones."""
    cells = _read_training_cells(config)
    notices.extend(cells.notices)
    table = learn_table(
        cells, config.table, config.cv, expected_task(config), notices, stored=stored[0] if stored else None
    )
    if stored is None:
        choices, table = choose(config, cells, table)
    else:
        choices = stored[1]
        table = table_under(config, choices, cells, table)[0]
    problem = _problem_on_folds(config, choices, cells, table)
    if config.cv.has_scheme or not choices.guesses.serves_seen_groups:
        return problem
    return replace(problem, seen=_for_seen_groups(config, choices, cells, table))


def _problem_on_folds(config: Config, choices: Choices, cells: Cells, table: Table) -> Problem:
    table = split_as_chosen(config, choices, cells, table)
    problem = with_folds(config, problem_under(config, choices, cells, table))
    return replace(problem, keep=_kept_columns(config, cells, table))


def _for_seen_groups(config: Config, choices: Choices, cells: Cells, table: Table) -> Problem:
    """The table with the group's column, on folds that score the groups that they train on."""
    assert choices.group is not None
    keys = group_keys(table.inputs, table.schema, choices.group)
    guesses = Guesses(choices.guesses.likenesses)
    in_time = replace(choices, group=None, guesses=guesses, findings=(), alternatives=())
    shuffled = replace(in_time, time=())
    for ungrouped in (in_time, shuffled) if choices.time else (shuffled,):
        with suppress(InputError):  # the rows of groups that a fold has seen may lack a class
            problem = _problem_on_folds(config, ungrouped, cells, table)
            scored = tuple(_scoring_only_seen(fold, keys) for fold in problem.folds.folds)
            problem = replace(problem, folds=replace(problem.folds, folds=scored))
            check_folds(problem)
            if sum(len(fold.valid) for fold in scored) >= _FEWEST_SEEN_ROWS:
                return problem
    return _problem_on_folds(config, shuffled, cells, table)


def _scoring_only_seen(fold: Fold, keys: Floats) -> Fold:
    return replace(fold, valid=fold.valid[np.isin(keys[fold.valid], keys[fold.train])])


def _read_training_cells(config: Config) -> Cells:
    data = config.table
    try:
        if data.frame is not None:
            return read_frame(data.frame.rows)
        return read_builtin(str(data.builtin)) if data.path is None else read_file(data.path, data)
    except InputError as error:
        raise InputError(str(error), ("data",) if data.frame else ("data", "path")) from None


def _kept_columns(config: Config, cells: Cells, table: Table) -> tuple[int, ...]:
    features = table.schema.names
    names = {cells.find(name, ("keep",)) for name in config.keep}
    if unseen := sorted(names.difference(features)):
        raise InputError(f"{unseen[0]!r} is not a feature. Remove it here, or let the model see it.", ("keep",))
    return tuple(index for index, name in enumerate(features) if name in names)
