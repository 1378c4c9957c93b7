"""What is being learned and how it is judged: the config's wishes, checked against the table."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.config.sections import Config, Loss, LossName, MetricName, Task
from hpo_cli.data.cells import Cells
from hpo_cli.data.folds import Folds
from hpo_cli.data.table import Table, Truth
from hpo_cli.data.target import Expected
from hpo_cli.errors import InputError, Key, counted
from hpo_cli.metrics import METRICS, Scorer, weights_of

_METRIC_OF_LOSS: dict[LossName, MetricName] = {
    "logloss": "logloss",
    "squared_error": "rmse",
    "absolute_error": "mae",
    "huber": "huber",
    "quantile": "pinball",
    "poisson": "poisson_deviance",
    "gamma": "gamma_deviance",
    "tweedie": "tweedie_deviance",
}
_LOG_LINK_LOSSES = ("poisson", "gamma", "tweedie")
_NEED_NO_NEGATIVES = ("poisson", "tweedie", "poisson_deviance", "tweedie_deviance", "rmsle")


@dataclass(frozen=True)
class Problem:
    task: Task
    classes: int
    loss: Loss
    metric: MetricName
    also_report: tuple[MetricName, ...]
    monotone: tuple[int, ...]  # by feature; empty without constraints
    categorical: tuple[int, ...]
    most_levels: int
    has_exposure: bool
    rows: int
    features: int
    seed: int
    # True for a target of amounts whose loss was left to hpo, which may then fit it on another scale.
    may_rescale: bool = False
    has_weights: bool = False

    @property
    def scorer(self) -> Scorer:
        return Scorer(self.metric, self.loss)


def expected_task(config: Config) -> Expected:
    """What the config says or implies about the task, before the target is seen."""
    if config.task is not None:
        return config.task
    if config.loss is not None:
        return "classes" if config.loss.name == "logloss" else "regression"
    if config.data.exposure is not None:
        return "regression"
    if config.metric is not None:
        return "classes" if METRICS[config.metric].of == "classes" else "regression"
    return "classes" if config.data.positive is not None or config.data.builtin == "digits" else None


def define_problem(config: Config, cells: Cells, table: Table) -> Problem:
    target, has_exposure = table.schema.target, table.exposure is not None
    usual: LossName = "logloss" if target.classes else "poisson" if has_exposure else "squared_error"
    loss = config.loss or Loss(name=usual)
    if (loss.name == "logloss") != bool(target.classes):
        raise InputError(f"{loss.name} does not fit a {target.task} task. Remove it, or change the task.", ("loss",))
    if has_exposure and loss.name not in _LOG_LINK_LOSSES:
        raise InputError("an exposure needs loss: poisson, gamma or tweedie.", ("data", "exposure"))
    _check_target_range(loss.name, table.truth, ("loss",))
    metric = config.metric or _METRIC_OF_LOSS[loss.name]
    for name, key in [(metric, "metric"), *((name, "also_report") for name in config.also_report)]:
        if (METRICS[name].of == "classes") != bool(target.classes):
            raise InputError(f"{name} does not fit a {target.task} task. Choose another, or change the task.", (key,))
        _check_target_range(name, table.truth, (key,))
    return Problem(
        task=target.task,
        classes=len(target.classes),
        loss=loss,
        metric=metric,
        also_report=tuple(name for name in dict.fromkeys(config.also_report) if name != metric),
        monotone=_monotone(config, cells, table),
        categorical=tuple(table.schema.categorical),
        most_levels=max(len(column.levels) for column in table.schema.columns),
        has_exposure=has_exposure,
        rows=len(table),
        features=table.matrix.shape[1],
        seed=config.seed,
        may_rescale=config.loss is None and usual == "squared_error" and bool(table.truth.y.min() > 0),
        has_weights=table.truth.weight is not None,
    )


def check_scorable(problem: Problem, truth: Truth, where: str, key: Key) -> None:
    """Refuses rows on which the metric has no value."""
    _check_target_range(problem.metric, truth, key)
    y = truth.y[weights_of(truth) > 0]
    if not len(y):
        raise InputError(f"{where} has no row with a weight above 0.", key)
    metric = METRICS[problem.metric]
    needs_variety = metric.ranks is not None or problem.metric in ("r2", "f1", "balanced_accuracy")
    if (needs_variety and y.min() == y.max()) or (problem.metric == "wape" and not y.any()):
        raise InputError(
            f"{problem.metric} has no value on {where}, whose {counted(len(y), 'row')} all have the same target. "
            f"Use fewer folds, more rows, or {_METRIC_OF_LOSS[problem.loss.name]} as the metric.",
            key,
        )


def check_folds(problem: Problem, table: Table, folds: Folds) -> None:
    classes, y = table.schema.target.classes, table.truth.y
    for fold in folds.folds:
        seen = np.bincount(y[fold.train].astype(np.int64), minlength=len(classes)) if classes else np.ones(1)
        if not seen.all():
            code = int(np.argmin(seen))
            raise InputError(
                f"fold {fold.name} would train without the class {classes[code]!r}, which has "
                f"{counted(int((y == code).sum()), 'row')}. Merge or remove the class, or change the folds.",
                ("cv",),
            )
        if problem.loss.name in _LOG_LINK_LOSSES and not y[fold.train].any():
            message = f"fold {fold.name} would train on targets that are all 0, which {problem.loss.name} cannot fit."
            raise InputError(f"{message} Change the folds.", ("cv",))
        check_scorable(problem, table.truth.take(fold.valid), f"fold {fold.name}", ("cv",))


def _check_target_range(name: str, truth: Truth, key: Key) -> None:
    y = truth.y
    if name in _NEED_NO_NEGATIVES:
        rule, broken = "of 0 or more", y < 0
    elif name in ("gamma", "gamma_deviance"):
        rule, broken = "above 0", y <= 0
    elif name == "mape":
        rule, broken = "other than 0", y == 0
    else:
        return
    if broken.any():
        rows = counted(int(broken.sum()), "row")
        raise InputError(f"{name} needs targets {rule}, unlike {rows}. Choose another, or mend them.", key)


def _monotone(config: Config, cells: Cells, table: Table) -> tuple[int, ...]:
    schema = table.schema
    kinds = {column.name: column.kind for column in schema.columns}
    directions = dict.fromkeys(schema.features, 0)
    for given, direction in config.monotone.items():
        key = ("monotone", given)
        name = cells.find(given, key)
        if name not in kinds:
            raise InputError(f"{name!r} is not a feature. Remove it here, or let the model see it.", key)
        if kinds[name] not in ("number", "boolean"):
            raise InputError(f"only numbers can be monotone, and {name!r} is a {kinds[name]}. Remove it.", key)
        if schema.target.task == "multiclass":
            raise InputError("several classes have no one direction to constrain. Remove it.", key)
        directions[name] = direction
    return tuple(directions.values()) if any(directions.values()) else ()
