"""Making the choices that a config leaves open, and applying them to its table."""

from dataclasses import replace

import numpy as np

from hpo_cli.arrays import THREADS_FROM_CELLS
from hpo_cli.config.config import Config
from hpo_cli.config.sections import Cv
from hpo_cli.data.findings import Finding
from hpo_cli.data.folds import Folds, make_folds
from hpo_cli.data.table import Table, with_splits
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.inspection.clocks import clock_candidates
from hpo_cli.inspection.companions import companions_for
from hpo_cli.inspection.copies import copies_in
from hpo_cli.inspection.dominance import dominant_column
from hpo_cli.inspection.flattery import choose_scheme
from hpo_cli.inspection.ids import id_columns
from hpo_cli.inspection.missing_codes import refuse_missing_codes
from hpo_cli.inspection.units import problem_under, with_totals, with_units
from hpo_cli.io.cells import Cells
from hpo_cli.problem import Choices, Problem, check_folds

_COPIES_WORTH_SAYING = 0.01


def cv_under(config: Config, choices: Choices) -> Cv:
    cv = config.cv
    if cv.has_scheme or not (choices.group or choices.time):
        return cv
    repeats = 1 if choices.time else cv.repeats
    chosen = {"group": choices.group, "time": choices.time, "folds": cv.folds or choices.folds, "repeats": repeats}
    return cv.model_copy(update=chosen)


def table_under(config: Config, choices: Choices, cells: Cells, table: Table) -> Table:
    """From the table as it was read."""
    ids = choices.ids if config.table.ids is None else [cells.find(name, ("data", "ids")) for name in config.table.ids]
    table = table.narrowed(table.schema.without(ids))
    if not table.schema.columns:
        raise InputError(f"{cells.source} has no column left to learn from.", ("data", "ids"))
    copies = copies_in(table) if choices.keeps_copies_together else None
    return _split_as_chosen(config, choices, cells, replace(table, splits=replace(table.splits, copies=copies)))


def _split_as_chosen(config: Config, choices: Choices, cells: Cells, table: Table) -> Table:
    if (cv := cv_under(config, choices)) is config.cv:
        return table
    if table.schema.names == [cv.group]:
        message = f"{cv.group!r} is the only column, and says nothing of new ones. For rows of the same ones, write"
        raise InputError(f"{message} cv: {{shuffle: true}}.", ("cv",))
    return with_splits(table, cells, config.table, cv).narrowed(table.schema.without({cv.group or ""}))


def choose(config: Config, cells: Cells, as_read: Table) -> tuple[Choices, Table]:
    """Gives the table under the choices too."""
    target, y = as_read.schema.target, as_read.truth.y
    if not target.has_classes:
        refuse_missing_codes(target.name, y, config.table.not_missing, ("data", "target"))
    needed = {cells.lookup(name) or name for name in (*config.monotone, *config.keep, *config.cv.time)}
    clocks = clock_candidates(as_read)
    choices = _ids(config, as_read, needed.union(*(clock.names for clock in clocks)))
    table = table_under(config, choices, cells, as_read)
    choices = replace(choices, findings=(*choices.findings, *_about_copies(table)))
    choices = with_units(choices, config, cells, table)
    if not (config.cv.has_scheme or config.cv.shuffle):
        clocks = [clock for clock in clocks if set(clock.names) <= set(table.schema.names)]
        scheme = choose_scheme(table, problem_under(config, choices, cells, table), clocks, needed)
        findings = (*scheme.findings, *choices.findings)
        choices = replace(
            choices, group=scheme.group, time=scheme.time, findings=findings, alternatives=scheme.alternatives
        )
        table = _split_as_chosen(config, choices, cells, table)
    problem = problem_under(config, choices, cells, table)
    if choices.group or choices.time:
        choices = replace(choices, folds=_feasible_count(config, choices, table, problem))
    if dominant := dominant_column(table, problem):
        choices = replace(
            choices, findings=(dominant[0], *choices.findings), alternatives=(*choices.alternatives, dominant[1])
        )
    companions = companions_for(config, problem)
    choices = replace(choices, companions=companions, all_trials_read_text=not companions)
    choices = replace(
        choices, is_same_on_any_threads=table.matrix.size >= THREADS_FROM_CELLS and config.keeps_lag_on(1)
    )
    return with_totals(choices, table, problem), table


def folds_under(config: Config, choices: Choices, table: Table, problem: Problem) -> Folds:
    folds = make_folds(table, cv_under(config, choices), config.seed)
    check_folds(problem, table, folds)
    return folds


def _feasible_count(config: Config, choices: Choices, table: Table, problem: Problem) -> int | None:
    """A short history or a rare class may allow fewer folds than usual."""
    for count in (None, 4, 3, 2):
        try:
            folds_under(config, replace(choices, folds=count), table, problem)
        except InputError as error:
            refusal = error
        else:
            return count
    raise InputError(f"{choices.findings[0].text} But {refusal}", ("cv",))


def _ids(config: Config, table: Table, needed: set[str]) -> Choices:
    ids = [] if config.table.ids is not None else [name for name in id_columns(table) if name not in needed]
    if not ids or len(ids) == len(table.schema.columns):
        return Choices(keeps_copies_together=True)
    text = (
        f"These have another value in nearly every row, like ids, so they are not used: {listing(map(repr, ids))}. "
        "To train on one, list only the others under data.ids."
    )
    return Choices(tuple(ids), keeps_copies_together=True, findings=(Finding("id", tuple(ids), text),))


def _about_copies(table: Table) -> list[Finding]:
    if (copies := table.splits.copies) is None or copies.max() + 1 > (1 - _COPIES_WORTH_SAYING) * len(table):
        return []
    text = f"{len(table) - int(copies.max()) - 1:,} of {counted(len(table), 'row')} are copies of others"
    if (fold := table.splits.fold) is None:
        return [Finding("copies", (), f"{text}. Each stays in one fold with its original.")]
    is_parted = len(np.unique(copies * len(fold.levels) + fold.values)) > copies.max() + 1
    text = f"{text}, and your folds put some on both sides, which flatters the score. Remove the copies."
    return [Finding("copies", fold.names, text)] if is_parted else []
