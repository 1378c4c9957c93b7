"""Making the choices that a config leaves open, and applying them to its table."""

from dataclasses import replace

import numpy as np

from hpo_cli.arrays import THREADS_FROM_CELLS
from hpo_cli.config.code import Reference
from hpo_cli.config.config import Config
from hpo_cli.config.sections import Cv
from hpo_cli.data.findings import Finding
from hpo_cli.data.folds import make_folds
from hpo_cli.data.guesses import LIKENESSES, Guesses
from hpo_cli.data.splits import Split
from hpo_cli.data.table import Table, with_splits
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.inspection.clocks import clock_candidates
from hpo_cli.inspection.copies import with_copies
from hpo_cli.inspection.flattery import choose_scheme
from hpo_cli.inspection.ids import id_columns
from hpo_cli.inspection.leaks import leaks_in
from hpo_cli.inspection.missing_codes import refuse_missing_codes
from hpo_cli.inspection.units import problem_under, with_totals, with_units
from hpo_cli.io.cells import Cells
from hpo_cli.problem import Choices, Problem, check_folds
from hpo_cli.tracks import companions_for

_COPIES_WORTH_SAYING = 0.01


def cv_under(config: Config, choices: Choices) -> Cv:
    cv = config.cv
    if cv.has_scheme or not (choices.group or choices.time):
        return cv
    repeats = 1 if choices.time else cv.repeats
    chosen = {"group": choices.group, "time": choices.time, "folds": cv.folds or choices.folds, "repeats": repeats}
    return cv.model_copy(update=chosen)


def table_under(config: Config, choices: Choices, cells: Cells, as_read: Table) -> tuple[Table, Guesses]:
    """The table without its ids and with its copies marked, and the guesses with only the likenesses that it has."""
    ids = choices.ids if config.table.ids is None else [cells.find(name, ("data", "ids")) for name in config.table.ids]
    table = as_read.narrowed(as_read.schema.without(ids))
    if not table.schema.columns:
        raise InputError(f"{cells.source} has no column left to learn from.", ("data", "ids"))
    if not choices.keeps_copies_together:
        return table, choices.guesses
    table, likenesses = with_copies(table, choices.guesses.likenesses)
    return table, replace(choices.guesses, likenesses=likenesses)


def split_as_chosen(config: Config, choices: Choices, cells: Cells, table: Table) -> Table:
    """The table with any group or time that hpo chose, and without a group that says nothing of new ones."""
    if (cv := cv_under(config, choices)) is config.cv:
        return table
    table = with_splits(table, cells, config.table, cv)
    return table if choices.guesses.group_is_a_feature else table.narrowed(table.schema.without({cv.group or ""}))


def choose(config: Config, cells: Cells, as_read: Table) -> tuple[Choices, Table]:
    """The choices for a new study, and the table as `table_under` gives it."""
    target = as_read.schema.target
    if not target.has_classes:
        refuse_missing_codes(target.name, as_read.truth.y, config.table.not_missing, ("data", "target"))
    needed = {cells.lookup(name) or name for name in (*config.monotone, *config.keep, *config.cv.time)}
    clocks = clock_candidates(as_read)
    choices = _ids(config, as_read, needed.union(*(clock.names for clock in clocks)))
    whole, guesses = table_under(config, replace(choices, guesses=Guesses(LIKENESSES)), cells, as_read)
    findings = (*choices.findings, *_about_interpolation(as_read, whole), *_about_copies(whole, guesses))
    choices = with_units(replace(choices, guesses=guesses, findings=findings), config, cells, whole)
    # The quick models that follow run none of the user's code, so they are scored by the loss in its place.
    by_loss = config.model_copy(update={"metric": None}) if isinstance(config.metric, Reference) else config
    if not config.cv.has_scheme:
        kept = np.searchsorted(as_read.positions, whole.positions)
        clocks = [clock.take(kept) for clock in clocks if set(clock.names) <= set(whole.schema.names)]
        choices = _with_scheme(by_loss, choices, cells, whole, clocks, needed)
    table = split_as_chosen(config, choices, cells, whole)
    problem = problem_under(by_loss, choices, cells, table)
    if choices.group or choices.time:
        choices = replace(choices, folds=_feasible_count(config, problem))
    if leaks := leaks_in(table, problem):
        finding, without = leaks
        alternatives = (*choices.alternatives, *filter(None, [without]))
        choices = replace(choices, findings=(finding, *choices.findings), alternatives=alternatives)
    companions = companions_for(config, problem)
    choices = replace(
        choices,
        companions=companions,
        all_trials_read_text=not companions or len(config.space) > 1,  # no companion would read it for another family
        is_same_on_any_threads=table.matrix.size >= THREADS_FROM_CELLS and config.keeps_lag_on(1),
    )
    return with_totals(choices, table, problem), whole


def _with_scheme(
    config: Config, choices: Choices, cells: Cells, table: Table, clocks: list[Split], needed: set[str]
) -> Choices:
    if config.cv.shuffle:  # the same patients and the same period, but even then new rows have new texts
        clocks = []
        needed = needed | (set(table.schema.names) - set(table.texts))
        if not table.texts:
            return choices
    scheme = choose_scheme(table, problem_under(config, choices, cells, table), clocks, needed)
    guesses = replace(
        choices.guesses,
        serves_seen_groups=scheme.group is not None,
        group_is_a_feature=scheme.group_is_a_feature or table.schema.names == [scheme.group],
    )
    return replace(
        choices,
        group=scheme.group,
        time=scheme.time,
        guesses=guesses,
        findings=(*scheme.findings, *choices.findings),
        alternatives=scheme.alternatives,
    )


def with_folds(config: Config, problem: Problem) -> Problem:
    """The problem on the folds that its config and its choices ask for."""
    problem = replace(problem, folds=make_folds(problem.table, cv_under(config, problem.choices), config.seed))
    check_folds(problem)
    return problem


def _feasible_count(config: Config, problem: Problem) -> int | None:
    """Gives the number of folds where a short history or a rare class allows fewer than usual, and otherwise None."""
    for count in (None, 4, 3, 2):
        try:
            with_folds(config, replace(problem, choices=replace(problem.choices, folds=count)))
        except InputError as error:
            refusal = error
        else:
            return count
    raise InputError(f"{problem.choices.findings[0].text} But {refusal}", ("cv",))


def _ids(config: Config, table: Table, needed: set[str]) -> Choices:
    ids = [] if config.table.ids is not None else [name for name in id_columns(table) if name not in needed]
    if not ids or len(ids) == len(table.schema.columns):
        return Choices(keeps_copies_together=True)
    text = (
        f"These have another value in nearly every row, like ids, so they are not used: {listing(map(repr, ids))}. "
        "To train on one, list only the others under data.ids."
    )
    return Choices(tuple(ids), keeps_copies_together=True, findings=(Finding("id", tuple(ids), text),))


def _about_interpolation(as_read: Table, table: Table) -> list[Finding]:
    if len(table) == len(as_read):
        return []
    text = (
        f"{len(as_read) - len(table):,} of {counted(len(as_read), 'row')} lie on lines between two others of their "
        "class, as SMOTE makes them. They add nothing and would flatter any score, so they are left out. "
        "To flag more of a rare class, set costs or threshold."
    )
    return [Finding("interpolated", (), text)]


def _about_copies(table: Table, guesses: Guesses) -> list[Finding]:
    copies = table.splits.copies
    if copies is None or copies.max() + 1 > (1 - _COPIES_WORTH_SAYING) * len(table):
        return []
    kind = "copies or near copies" if {"text", "jitter"} & set(guesses.likenesses) else "copies"
    text = f"{len(table) - int(copies.max()) - 1:,} of {counted(len(table), 'row')} are {kind} of others"
    if (fold := table.splits.fold) is None:
        return [Finding("copies", (), f"{text}. Each stays in one fold with its original.")]
    is_parted = len(np.unique(copies * len(fold.levels) + fold.values)) > copies.max() + 1
    text = f"{text}, and your folds put some on both sides, which flatters the score. Remove the copies."
    return [Finding("copies", fold.names, text)] if is_parted else []
