"""The scale on which a table's numbers and its target are fitted."""

from dataclasses import replace

import numpy as np

from hpo_cli.config.config import Config
from hpo_cli.data.table import Table
from hpo_cli.inspection.quick import out_of_fold, sample_of
from hpo_cli.io.cells import Cells
from hpo_cli.metrics import Conventions, weights_of
from hpo_cli.problem import Choices, Problem, define_problem
from hpo_cli.transforms.scaling import Affine, scalings_for

# Of the target's spread. Below it, errors count as squared, and a smaller one would make boosting crawl.
_HUBER_SHARE = 0.5
_DEVIATIONS_IN_A_MAD = 1.4826  # for normal data
_ROOT_SHORTFALL = 0.01  # half of what totals may miss by


def problem_under(config: Config, choices: Choices, cells: Cells, table: Table) -> Problem:
    problem = define_problem(config, cells, table)
    if (loss := problem.loss).name == "huber":
        loss = loss.model_copy(update={"alpha": loss.alpha or choices.huber_threshold})
    return replace(problem, loss=loss, choices=choices, may_rescale=problem.may_rescale and choices.allows_square_root)


def with_units(choices: Choices, config: Config, cells: Cells, table: Table) -> Choices:
    """The choices, with the scalings that the table's numbers need."""
    choices = replace(choices, conventions=Conventions(has_class_thresholds=True))
    problem = define_problem(config, cells, table)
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


def with_totals(choices: Choices, table: Table, problem: Problem) -> Choices:
    """The choices, with how predictions keep the targets' total. That depends on the folds."""
    # Later rows differ in total because things change, and a factor that is fitted to them would know the future.
    keeps_totals = choices.keeps_totals and table.splits.time is None
    allows_root = problem.may_rescale and _square_root_keeps_the_total(table, problem)
    return replace(choices, keeps_totals=keeps_totals, allows_square_root=allows_root)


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
