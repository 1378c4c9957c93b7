"""What is being learned and how it is judged: the config's wishes, checked against the table."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from hpo_cli.arrays import Flags, Truth
from hpo_cli.config.code import Reference, read_code
from hpo_cli.config.config import Config
from hpo_cli.config.sections import Loss
from hpo_cli.data.findings import Alternative, Finding
from hpo_cli.data.folds import Folds
from hpo_cli.data.guesses import Guesses
from hpo_cli.data.keys import group_keys
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.data.target import Expected
from hpo_cli.errors import InputError, Key, counted
from hpo_cli.io.cells import Cells
from hpo_cli.metrics import (
    METRIC_OF_LOSS,
    METRICS,
    TARGET_RULES,
    Conventions,
    Decision,
    Metric,
    OwnMetric,
    Scorer,
    weights_of,
)
from hpo_cli.space.masks import Mask
from hpo_cli.tasks import TASKS
from hpo_cli.transforms.base import Tolerance
from hpo_cli.transforms.scaling import Scaling

_NO_FOLDS = Folds("plain", (), "no folds")
_LOG_LINK_LOSSES = ("poisson", "gamma", "tweedie")


@dataclass(frozen=True)
class Choices:
    """What hpo decides for itself about a table. It is stored with the study, which goes on under it.

    The defaults choose nothing, as in a study of format 1 or 2. How columns are read is in the study's schema."""

    ids: tuple[str, ...] = ()
    keeps_copies_together: bool = False
    # As under `cv`, where the config leaves them open.
    group: str | None = None
    time: tuple[str, ...] = ()
    folds: int | None = None
    guesses: Guesses = field(default_factory=Guesses)
    scalings: dict[Tolerance, Scaling] = field(default_factory=dict)
    huber_threshold: float | None = None
    keeps_totals: bool = False  # whether predictions are brought to the targets' total where they miss it
    aims_at_mape: bool = False  # whether predictions are multiplied by the factor that gives the least mape
    loss: Loss | None = None  # chosen for the metric, where the config names none. None: the task's usual one
    undoes_reweighting: bool = False  # whether a model that reweights classes is brought back to true probabilities
    trains_to_depth: bool = False  # whether LambdaRank looks as deep into a query as the metric does
    allows_square_root: bool = True
    companions: tuple[str, ...] = ()
    all_trials_read_text: bool = False  # otherwise only companions do, and the export needs no more than LightGBM
    is_same_on_any_threads: bool = False  # at some cost in speed, where a table is large enough for threads
    findings: tuple[Finding, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    conventions: Conventions = field(default_factory=Conventions)


@dataclass(frozen=True, eq=False)
class Problem:
    """A table, how models are judged on it, and hpo's choices about it. All that is said of its shape is derived."""

    table: Table
    loss: Loss
    metric: str
    seed: int = 0
    own_metric: OwnMetric | None = None
    also_report: tuple[str, ...] = ()
    directions: Mapping[str, int] = field(default_factory=dict)  # of the monotone features
    # hpo may fit the target's root: the loss was left to it, and the target is of amounts or errors are absolute.
    may_rescale: bool = False
    selects_features: bool = False
    objectives: tuple[str, ...] = ()  # of a Pareto search
    decision: Decision = Decision()  # noqa: RUF009
    choices: Choices = field(default_factory=Choices)
    source: str = ""  # the table's file
    form: str = ""  # how that file is written

    # These are settled once the choices are made.
    folds: Folds = _NO_FOLDS
    keep: tuple[int, ...] = ()  # the columns that no mask drops
    test: Table | None = None  # the test file's rows, or those that the folds set aside
    seen: "Problem | None" = None  # for the second search, which tunes for the groups that the table has
    whole_test: Table | None = None  # beside that: the test file's rows, with the group's column

    # These give the shape that one trial has, without a copy of the table.
    mask: Mask | None = None
    sampled_rows: int | None = None

    @cached_property
    def schema(self) -> Schema:
        return self.table.schema.narrowed(self.mask)

    @property
    def task(self) -> str:
        return self.schema.target.task

    @property
    def classes(self) -> int:
        return len(self.schema.target.classes)

    @property
    def rows(self) -> int:
        return self.sampled_rows or len(self.table)

    @cached_property
    def features(self) -> int:
        return len(self.schema.features)

    @cached_property
    def categorical(self) -> tuple[int, ...]:
        return tuple(self.schema.categorical)

    @property
    def most_levels(self) -> int:
        return max(len(column.levels) for column in self.schema.columns)

    @property
    def monotone(self) -> tuple[int, ...]:
        """Each feature's direction. Empty without constraints."""
        by_feature = tuple(self.directions.get(name, 0) for name in self.schema.features) if self.directions else ()
        return by_feature if any(by_feature) else ()

    @property
    def has_exposure(self) -> bool:
        return self.table.exposure is not None

    @property
    def has_weights(self) -> bool:
        return self.table.truth.weight is not None

    @property
    def has_text(self) -> bool:
        """Whether the table has one, whichever columns a trial keeps."""
        return bool(self.table.texts)

    @property
    def scorer(self) -> Scorer:
        huber_threshold = self.choices.huber_threshold or Scorer.huber_threshold
        return Scorer(self.metric, self.loss, self.own_metric, huber_threshold, self.decision, self.choices.conventions)

    @property
    def has_classes(self) -> bool:
        return TASKS[self.task].has_classes

    @property
    def outputs(self) -> int:
        return TASKS[self.task].outputs(self.classes)

    @property
    def has_log_link(self) -> bool:
        return self.loss.name in _LOG_LINK_LOSSES

    def in_scaled_units(self, distance: float, tolerance: Tolerance) -> float:
        """A distance between targets, as a family of that tolerance sees it."""
        return distance / self.choices.scalings.get(tolerance, Scaling()).target.scale

    @cached_property
    def whole_table(self) -> Table:
        """The table with every column that the final model reads."""
        return self.table if self.seen is None else with_optional_group(self.seen.table, self.choices)

    @cached_property
    def is_seen_in_test(self) -> Flags:
        """For each row of `whole_test`, whether its group was trained on."""
        assert self.whole_test is not None
        group = str(self.choices.group)
        tested = group_keys(self.whole_test.inputs, self.whole_test.schema, group)
        return np.isin(tested, group_keys(self.whole_table.inputs, self.whole_table.schema, group))


def with_optional_group(table: Table, choices: Choices) -> Table:
    """The table, whose later rows need not name their group unless its column is a feature for new groups too."""
    optional = None if choices.guesses.group_is_a_feature else choices.group
    return replace(table, schema=replace(table.schema, optional=optional))


def expected_task(config: Config) -> Expected:
    """What the config says or implies about the task, before the target is seen."""
    if config.task is not None:
        return config.task
    if config.loss is not None:
        return "classes" if config.loss.name == "logloss" else "regression"
    if config.table.exposure is not None:
        return "regression"
    if isinstance(config.metric, str):
        return "classes" if METRICS[config.metric].of == "classes" else "regression"
    return "classes" if config.table.positive is not None or config.table.builtin == "digits" else None


def define_problem(config: Config, cells: Cells, table: Table, chosen: Loss | None = None) -> Problem:
    """Checks the config against the table. `chosen` is hpo's own loss, for a config that names none."""
    target = table.schema.target
    has_exposure = table.exposure is not None
    usual = TASKS[target.task].usual_loss(has_exposure)
    loss = config.loss or chosen or Loss.model_validate({"name": usual})
    kind = TASKS[target.task].of
    if METRICS[METRIC_OF_LOSS[loss.name]].of != kind:
        raise InputError(f"{loss.name} does not fit a {target.task} task. Remove it, or change the task.", ("loss",))
    if config.decision.cut is not None and target.task != "binary":
        message = f"this cuts between two classes, and the task is {target.task}. Remove it."
        raise InputError(message, ("costs" if config.costs else "threshold",))
    if has_exposure and loss.name not in _LOG_LINK_LOSSES:
        raise InputError("an exposure needs loss: poisson, gamma or tweedie.", ("data", "exposure"))
    _check_target_range(METRIC_OF_LOSS[loss.name], table.truth, ("loss",), loss.name)
    metric = str(config.metric or METRIC_OF_LOSS[loss.name])
    keys = (
        {metric: "metric"} | dict.fromkeys(config.also_report, "also_report") | dict.fromkeys(config.pareto, "pareto")
    )
    built_in = {name: key for name, key in keys.items() if name in METRICS}
    for name, key in built_in.items():
        if METRICS[name].of != kind:
            raise InputError(f"{name} does not fit a {target.task} task. Choose another, or change the task.", (key,))
        _check_target_range(name, table.truth, (key,))
    is_left_squared = config.loss is None and loss.name == "squared_error"
    return Problem(
        table=table,
        loss=loss,
        metric=metric,
        seed=config.seed,
        own_metric=_tried_own_metric(config, table),
        also_report=tuple(name for name in built_in if name != metric),
        directions=_directions(config, cells, table),
        may_rescale=is_left_squared and (chosen is not None or bool(table.truth.y.min() > 0)),
        selects_features=config.select_features,
        objectives=config.pareto,
        decision=config.decision,
        source=cells.source,
        form=cells.form,
    )


def own_metric_of(config: Config, weighted: bool, has_classes: bool) -> OwnMetric | None:
    if not isinstance(reference := config.metric, Reference):
        return None
    code = read_code(reference, ("metric",))
    if not code.takes(2, *(["sample_weight"] if weighted else [])):
        raise InputError(f"{reference} must take (y_true, y_pred{', sample_weight' if weighted else ''}).", ("metric",))
    metric = Metric(
        "classes" if has_classes else "numbers", "maximize" in config.direction, bounds=(-math.inf, math.inf)
    )
    return OwnMetric(code, metric, weighted)


def _tried_own_metric(config: Config, table: Table) -> OwnMetric | None:
    """Tried once on made-up predictions, so that a slip in it is not found by a hundred failed trials."""
    truth = table.truth
    classes = len(table.schema.target.classes)
    rng = np.random.default_rng(0)
    if (metric := own_metric_of(config, truth.weight is not None, bool(classes))) is None:
        return None
    guesses = rng.dirichlet(np.ones(classes), len(table)) if classes else (truth.y + truth.y.mean()) / 2
    try:
        metric.score(truth.y, guesses[:, 1] if classes == 2 else guesses, weights_of(truth))
    except Exception as error:  # the user's code may raise anything
        given = "class codes and probabilities" if classes else "targets and predictions"
        raise InputError(f"{config.metric} failed on {given}: {type(error).__name__}: {error}", ("metric",)) from None
    return metric


def check_scorable(problem: Problem, truth: Truth, where: str, key: Key) -> None:
    """Refuses rows on which the metric has no value."""
    _check_target_range(problem.metric, truth, key)
    y = truth.y[weights_of(truth) > 0]
    if not len(y):
        raise InputError(f"{where} has no row with a weight above 0.", key)
    metric = problem.scorer.metric
    if metric.queries is not None and y.any() and math.isnan(problem.scorer.score(truth, truth.y)):
        raise InputError(
            f"{problem.metric} has no value on {where}, where no query has rows that differ in relevance. "
            "Use fewer folds or more queries, and check that data.query names the lists.",
            key,
        )
    if not metric.has_a_value(y):
        raise InputError(
            f"{problem.metric} has no value on {where}, whose {counted(len(y), 'row')} all have the same target. "
            f"Use fewer folds, more rows, or {METRIC_OF_LOSS[problem.loss.name]} as the metric.",
            key,
        )


def check_folds(problem: Problem) -> None:
    """Refuses folds on which no model can be trained or scored."""
    table = problem.table
    folds = problem.folds
    classes = table.schema.target.classes
    y = table.truth.y
    for fold in (*folds.folds, *filter(None, [folds.holdout])):
        seen = np.bincount(y[fold.train].astype(np.int64), minlength=len(classes)) if classes else np.ones(1)
        if not seen.all():
            code = int(np.argmin(seen))
            raise InputError(
                f"fold {fold.name} would train without the class {classes[code]!r}, which has "
                f"{counted(int((y == code).sum()), 'row')}. Merge or remove the class, or change the folds.",
                ("cv",),
            )
        if problem.has_log_link and not y[fold.train].any():
            message = f"fold {fold.name} would train on targets that are all 0, which {problem.loss.name} cannot fit."
            raise InputError(f"{message} Change the folds.", ("cv",))
        check_scorable(
            problem,
            table.truth.take(fold.valid),
            "the rows set aside" if fold is folds.holdout else f"fold {fold.name}",
            ("cv",),
        )


def _check_target_range(metric: str, truth: Truth, key: Key, name: str | None = None) -> None:
    rule = METRICS[metric].targets if metric in METRICS else None
    if rule and (broken := ~TARGET_RULES[rule](truth.y, 0)).any():
        rows = counted(int(broken.sum()), "row")
        raise InputError(f"{name or metric} needs targets {rule}, unlike {rows}. Choose another, or mend them.", key)


def _directions(config: Config, cells: Cells, table: Table) -> dict[str, int]:
    schema = table.schema
    kinds = {column.name: column.kind for column in schema.columns}
    directions: dict[str, int] = {}
    for given, direction in config.monotone.items():
        key = ("monotone", given)
        name = cells.find(given, key)
        if name not in kinds:
            raise InputError(f"{name!r} is not a feature. Remove it here, or let the model see it.", key)
        if kinds[name] not in ("number", "boolean", "time"):
            raise InputError(f"only numbers can be monotone, and {name!r} is a {kinds[name]}. Remove it.", key)
        if schema.target.task == "multiclass":
            raise InputError("several classes have no one direction to constrain. Remove it.", key)
        directions[name] = direction
    return directions
