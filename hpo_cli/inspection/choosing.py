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
from hpo_cli.inspection.quick import out_of_fold, sample_of
from hpo_cli.io.cells import Cells
from hpo_cli.metrics import weights_of
from hpo_cli.problem import Choices, Problem, check_folds, define_problem
from hpo_cli.transforms.scaling import Affine, scalings_for

# Of the target's spread. Below it, errors count as squared, and a smaller one would make boosting crawl.
_HUBER_SHARE = 0.5
_DEVIATIONS_IN_A_MAD = 1.4826  # for normal data
_ROOT_SHORTFALL = 0.01  # half of what totals may miss by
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


def problem_under(config: Config, choices: Choices, cells: Cells, table: Table) -> Problem:
    problem = define_problem(config, cells, table)
    if (loss := problem.loss).name == "huber":
        loss = loss.model_copy(update={"alpha": loss.alpha or choices.huber_threshold})
    return replace(problem, loss=loss, choices=choices, may_rescale=problem.may_rescale and choices.allows_square_root)


def choose(config: Config, cells: Cells, as_read: Table) -> tuple[Choices, Table]:
    """Gives the table under the choices too."""
    target, y = as_read.schema.target, as_read.truth.y
    if not target.has_classes:
        refuse_missing_codes(target.name, y, config.table.not_missing, ("data", "target"))
    needed = {cells.lookup(name) or name for name in (*config.monotone, *config.keep, *config.cv.time)}
    clocks = clock_candidates(as_read)
    choices = _ids(config, as_read, needed.union(*(clock.names for clock in clocks)))
    table = table_under(config, choices, cells, as_read)
    choices = _units(
        replace(choices, findings=(*choices.findings, *_about_copies(table))),
        table,
        define_problem(config, cells, table),
    )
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
    # Later rows differ in total because things change, and a factor that is fitted to them would know the future.
    keeps_totals = choices.keeps_totals and table.splits.time is None
    allows_root = problem.may_rescale and _square_root_keeps_the_total(table, problem)
    companions = companions_for(config, problem)
    choices = replace(choices, companions=companions, all_trials_read_text=not companions)
    choices = replace(
        choices, is_same_on_any_threads=table.matrix.size >= THREADS_FROM_CELLS and config.keeps_lag_on(1)
    )
    return replace(choices, keeps_totals=keeps_totals, allows_square_root=allows_root), table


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


def _units(choices: Choices, table: Table, problem: Problem) -> Choices:
    y, is_squared, is_rmsle = table.truth.y, problem.loss.name == "squared_error", problem.metric == "rmsle"
    scalings = scalings_for(table, problem.has_log_link, log1p=is_rmsle and is_squared, never_negative=is_rmsle)
    if problem.has_classes:
        return replace(choices, scalings=scalings)
    spread = _DEVIATIONS_IN_A_MAD * float(np.median(np.abs(y - np.median(y)))) or float(y.std())
    return replace(
        choices,
        scalings=scalings,
        huber_threshold=float(f"{_HUBER_SHARE * spread:.3g}"),
        keeps_totals=is_squared and not is_rmsle and bool(y.min() >= 0),
    )


def _square_root_keeps_the_total(table: Table, problem: Problem) -> bool:
    """A fit to the target's root falls short by the variance of its errors, which only some tables can afford."""
    scaling = problem.choices.scalings["doubles"]
    if scaling.log1p or scaling.target != Affine(scale=scaling.target.scale):
        return False
    sample = sample_of(replace(table, splits=replace(table.splits, fold=None)))
    if (fit := out_of_fold(sample, problem, reg_sqrt=True)) is None:
        return False
    weights, errors = weights_of(fit.truth), np.sqrt(fit.truth.y) - np.sqrt(np.maximum(fit.values, 0))
    return bool(weights @ errors**2 < _ROOT_SHORTFALL * (weights @ fit.truth.y))
