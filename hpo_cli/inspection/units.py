"""The loss by which a table is fitted, and the scale of its numbers and its target."""

from dataclasses import replace

import numpy as np

from hpo_cli.config.config import Config
from hpo_cli.config.sections import Loss
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError
from hpo_cli.families import family_named
from hpo_cli.inspection.quick import FEWEST_ROWS, out_of_fold, sample_of
from hpo_cli.io.cells import Cells
from hpo_cli.metrics import ABSOLUTE_METRICS, Conventions, weights_of
from hpo_cli.problem import Choices, Problem, define_problem
from hpo_cli.transforms.scaling import Affine, Scaling, scalings_for

# Of the target's spread. Below it, errors count as squared, and a smaller one would make boosting crawl.
_HUBER_SHARE = 0.5
_DEVIATIONS_IN_A_MAD = 1.4826  # for normal data
_ROOT_SHORTFALL = 0.01  # half of what totals may miss by
# By metric: its own loss, and then the nearest ones, for families that lack it.
_LOSSES_FOR_DEVIANCES = {
    "poisson_deviance": ("poisson",),
    "tweedie_deviance": ("tweedie", "poisson"),
    "gamma_deviance": ("gamma", "tweedie", "poisson"),
}
_ROBUST_LOSSES = ("huber", "absolute_error")  # the smooth one is faster, and mostly better


def problem_under(config: Config, choices: Choices, cells: Cells, table: Table) -> Problem:
    problem = define_problem(config, cells, table, choices.loss)
    loss = problem.loss
    if loss.name == "huber":
        loss = loss.model_copy(update={"alpha": loss.alpha or choices.huber_threshold})
    return replace(problem, loss=loss, choices=choices, may_rescale=problem.may_rescale and choices.allows_square_root)


def with_units(choices: Choices, config: Config, cells: Cells, table: Table) -> Choices:
    """The choices of a new study, with the loss that its metric calls for, and the scalings that its numbers need."""
    choices = replace(
        choices,
        conventions=Conventions(has_class_thresholds=True, skips_level_queries=True),
        undoes_reweighting=True,
        trains_to_depth=True,
    )
    choices = _with_scalings(choices, config, cells, table)
    if table.schema.target.task != "regression" or config.loss is not None:
        return choices
    loss = _loss_for_the_metric(choices, config, cells, table)
    return choices if loss is None else _with_scalings(replace(choices, loss=loss), config, cells, table)


def _with_scalings(choices: Choices, config: Config, cells: Cells, table: Table) -> Choices:
    problem = define_problem(config, cells, table, choices.loss)
    y = table.truth.y
    is_squared = problem.loss.name == "squared_error"
    is_rmsle = problem.metric == "rmsle"
    follows_the_metric = choices.loss is not None
    is_logged = follows_the_metric and _is_mape_of_amounts(problem, table)
    can_go_negative = problem.task == "regression" and not (problem.has_log_link or is_logged)
    plain = Scaling(
        log1p=is_rmsle and is_squared,
        log=is_logged,
        never_negative=is_rmsle or (can_go_negative and bool(y.min() >= 0) and not config.allow_negative),
    )
    scalings = scalings_for(table, problem.has_log_link, plain)
    if problem.has_classes:
        return replace(choices, scalings=scalings)
    spread = _DEVIATIONS_IN_A_MAD * float(np.median(np.abs(y - np.median(y)))) or float(y.std())
    return replace(
        choices,
        scalings=scalings,
        huber_threshold=float(f"{_HUBER_SHARE * spread:.3g}"),
        # Absolute errors are least at the median, which a factor for the total would move the predictions from.
        keeps_totals=is_squared and not (is_rmsle or follows_the_metric) and bool(y.min() >= 0),
        aims_at_mape=is_logged,
    )


def _is_mape_of_amounts(problem: Problem, table: Table) -> bool:
    return problem.metric == "mape" and bool(table.truth.y.min() > 0)


def _loss_for_the_metric(choices: Choices, config: Config, cells: Cells, table: Table) -> Loss | None:
    """The loss to use where the config names none. None if the task's usual one is right."""

    def under(name: str) -> Problem:
        chosen = replace(choices, loss=Loss.model_validate({"name": name}))
        return problem_under(config, _with_scalings(chosen, config, cells, table), cells, table)

    def first_allowed(names: tuple[str, ...]) -> Problem | None:
        return next((problem for problem in map(under, names) if _searched(config, problem) is not None), None)

    usual = define_problem(config, cells, table)
    if usual.metric in _LOSSES_FOR_DEVIANCES:
        allowed = first_allowed(_LOSSES_FOR_DEVIANCES[usual.metric])
        return None if allowed is None else allowed.choices.loss
    if usual.metric not in ABSOLUTE_METRICS or usual.has_exposure:
        return None
    squared = under("squared_error")
    robust = None if _is_mape_of_amounts(usual, table) else first_allowed(_ROBUST_LOSSES)
    has_root = "reg_sqrt" in (_searched(config, squared) or ())
    is_better = robust is not None and _beats_squared_error(robust, squared, has_root, table)
    return (robust if robust and is_better else squared).choices.loss


def _searched(config: Config, problem: Problem) -> set[str] | None:
    """The parameters of the config's space. None if a family, a constraint or a parameter cannot go with the loss."""
    try:
        families = [(family_named(name), declared) for name, declared in config.space.items()]
        if any(problem.loss.name in family.slow_losses for family, _ in families):
            return None
        spaces = [family.settle_space(declared, problem, []) for family, declared in families]
    except InputError:
        return None
    names = {parameter.name for space in spaces for parameter in space.parameters}
    # The built-in space has this under squared error alone.
    lacks_the_root = "reg_sqrt" not in names and any("reg_sqrt" in values for values in config.enqueue)
    return None if lacks_the_root else names


def _beats_squared_error(robust: Problem, squared: Problem, has_root: bool, table: Table) -> bool:
    """Whether a quick model scores better by the robust loss than by squared error.

    On most tables, a fit to the target's root does as well in fewer rounds, but not where errors have long tails.
    """
    if len(table) < FEWEST_ROWS:
        return False
    sample = sample_of(replace(table, splits=replace(table.splits, fold=None)))
    fits = [out_of_fold(sample, robust), out_of_fold(sample, squared)]
    if has_root:
        fits.append(out_of_fold(sample, squared, reg_sqrt=True))
    scores = [fit.score(squared.scorer) for fit in fits if fit is not None]
    return len(scores) == len(fits) and scores[0] < min(scores[1:])


def with_totals(choices: Choices, table: Table, problem: Problem) -> Choices:
    """Gives the choices with how predictions are to keep the targets' total, which depends on the folds."""
    # Later rows differ in total because things change, and a factor that is fitted to them would know the future.
    is_timeless = table.splits.time is None
    return replace(
        choices,
        keeps_totals=choices.keeps_totals and is_timeless,
        aims_at_mape=choices.aims_at_mape and is_timeless,
        allows_square_root=problem.may_rescale and _square_root_suits(table, problem),
    )


def _square_root_suits(table: Table, problem: Problem) -> bool:
    """Whether the model may be fitted to the target's square root.

    Such a fit falls short of the total by the variance of its errors, which only some tables can afford. Under a metric
    of absolute errors, that brings it nearer to the median.
    """
    scaling = problem.choices.scalings["doubles"]
    if scaling.log1p or scaling.log or scaling.target != Affine(scale=scaling.target.scale):
        return False
    if problem.choices.loss is not None:
        return True
    sample = sample_of(replace(table, splits=replace(table.splits, fold=None)))
    if (fit := out_of_fold(sample, problem, reg_sqrt=True)) is None:
        return False
    weights = weights_of(fit.truth)
    errors = np.sqrt(fit.truth.y) - np.sqrt(np.maximum(fit.values, 0))
    return bool(weights @ errors**2 < _ROOT_SHORTFALL * (weights @ fit.truth.y))
