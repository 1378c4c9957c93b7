"""Metrics by name. Each is prepared once for a set of predictions, and then scored under any row weights,
which the verdict's resampling needs: that is 40 to 500 times faster than calling scikit-learn's each time.
The tests hold them to scikit-learn's."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Protocol, Self

import numpy as np

from hpo_cli import query_metrics
from hpo_cli.arrays import Floats, Ints, Truth
from hpo_cli.errors import listing


class LossOptions(Protocol):
    """What metrics read of the config's loss."""

    @property
    def name(self) -> str: ...

    @property
    def alpha(self) -> float | None: ...

    @property
    def at(self) -> int | None: ...

    @property
    def tweedie_power(self) -> float: ...

    def model_copy(self, *, update: Mapping[str, Any]) -> Self: ...


class UserCode(Protocol):
    """The user's function, with the reference and the digest that identify it."""

    @property
    def function(self) -> Callable[..., Any]: ...

    @property
    def reference(self) -> object: ...

    @property
    def digest(self) -> str: ...


Weighted = Callable[[Floats], float]
RowLoss = Callable[[Floats, Floats, LossOptions], Floats]
# How probabilities become a label. Two classes have one number, above which the positive one is predicted. Several may
# have one each, and the class whose probability is the largest multiple of its own is predicted. None: the likeliest.
Threshold = float | list[float] | None
Thresholds = Threshold | Floats  # one for all rows, or an array with each row's own
HUBER_THRESHOLD = 0.9  # LightGBM's, for studies that settled none
TARGET_RULES = {"of 0 or more": np.greater_equal, "above 0": np.greater, "other than 0": np.not_equal}
USUAL_THRESHOLD = 0.5
# Of the classes' shares. 0 names the likeliest class, and 1 is best for balanced accuracy on true probabilities.
_SHARE_POWERS = (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0)
_TINY = float(np.finfo(np.float64).eps)


def _logloss(y: Floats, p: Floats, _: LossOptions) -> Floats:
    chance = np.where(y == 1, p, 1 - p) if p.ndim == 1 else p[np.arange(len(y)), y.astype(np.int64)]
    return -np.log(np.maximum(chance, _TINY))


def _brier(y: Floats, p: Floats, _: LossOptions) -> Floats:
    return (y - p) ** 2 if p.ndim == 1 else np.asarray(((p - np.eye(p.shape[1])[y.astype(np.int64)]) ** 2).sum(axis=1))


def _pinball(y: Floats, p: Floats, loss: LossOptions) -> Floats:
    quantile = loss.alpha if loss.name == "quantile" and loss.alpha else 0.5
    return np.maximum(quantile * (y - p), (quantile - 1) * (y - p))


def _huber(y: Floats, p: Floats, loss: LossOptions) -> Floats:
    threshold = loss.alpha or HUBER_THRESHOLD
    error = np.abs(y - p)
    return np.where(error <= threshold, error**2 / 2, threshold * (error - threshold / 2))


def _poisson(y: Floats, p: Floats, _: LossOptions) -> Floats:
    p = np.maximum(p, _TINY)
    return np.asarray(2 * (y * np.log(np.maximum(y, _TINY) / p) - y + p))


def _gamma(y: Floats, p: Floats, _: LossOptions) -> Floats:
    ratio = y / np.maximum(p, _TINY)
    return np.asarray(2 * (ratio - np.log(ratio) - 1))


def _tweedie(y: Floats, p: Floats, loss: LossOptions) -> Floats:
    one = 1 - loss.tweedie_power
    two = 2 - loss.tweedie_power
    p = np.maximum(p, _TINY)
    return np.asarray(2 * (y**two / (one * two) - y * p**one / one + p**two / two))


def _squared(y: Floats, p: Floats, _: LossOptions) -> Floats:
    return (y - p) ** 2


def _absolute(y: Floats, p: Floats, _: LossOptions) -> Floats:
    return np.abs(y - p)


def _ratio(top: float, bottom: float) -> float:
    return float(top / bottom) if bottom > 0 else math.nan


def _mean(total: float, y: Floats, w: Floats) -> float:
    return _ratio(total, w.sum())


def _root_mean(total: float, y: Floats, w: Floats) -> float:
    return math.sqrt(_mean(total, y, w))


def _r2(total: float, y: Floats, w: Floats) -> float:
    return 1 - _ratio(total, float(w @ (y - _ratio(float(w @ y), w.sum())) ** 2))


def auc(positives: Floats, negatives: Floats) -> float:
    return _ratio(negatives @ (positives.cumsum() - positives / 2), positives.sum() * negatives.sum())


def _ks(positives: Floats, negatives: Floats) -> float:
    true_positives = positives.cumsum()
    false_positives = negatives.cumsum()
    return _ratio(
        np.abs(true_positives * false_positives[-1] - false_positives * true_positives[-1]).max(),
        true_positives[-1] * false_positives[-1],
    )


def _average_precision(positives: Floats, negatives: Floats) -> float:
    precision = positives.cumsum() / np.maximum((positives + negatives).cumsum(), _TINY)
    return _ratio(float(positives @ precision), positives.sum())


def _balanced_accuracy(hits: Floats, actual: Floats, called: Floats) -> float:
    return _ratio((hits[actual > 0] / actual[actual > 0]).sum(), (actual > 0).sum())


def _f1(hits: Floats, actual: Floats, called: Floats) -> float:
    by_class = 2 * hits / np.maximum(actual + called, _TINY)
    return float(by_class[1]) if len(by_class) == 2 else _ratio(by_class.sum(), (actual + called > 0).sum())


@dataclass(frozen=True)
class Costs:
    """The costs of missing a positive row, and of acting on a negative one."""

    false_negative: float
    false_positive: float

    def per_row(self, hits: Floats, actual: Floats, called: Floats) -> float:
        return _ratio(float((actual - hits) @ [self.false_positive, self.false_negative]), actual.sum())


@dataclass(frozen=True)
class Decision:
    """What the config says of where to cut between two classes."""

    threshold: float | None = None
    costs: Costs | None = None

    @property
    def cut(self) -> float | None:
        """The threshold that the config sets or that its costs imply, or None.

        Under costs, acting on a row pays from this probability on (Elkan, 2001)."""
        if self.threshold is not None or self.costs is None:
            return self.threshold
        return self.costs.false_positive / (self.costs.false_positive + self.costs.false_negative)


@dataclass(frozen=True)
class Conventions:
    """How a study's metrics are defined.

    A study keeps its conventions, so that its scores compare. The defaults are the oldest definitions."""

    has_class_thresholds: bool = False  # whether f1 and balanced accuracy tune thresholds for several classes too
    skips_level_queries: bool = False  # whether queries that score the same in any order are left out


@dataclass(frozen=True)
class Metric:
    """How one metric is computed, and which targets it fits.

    One of `rows` (a loss for each row), `ranks` (weight at each score, highest first), `labels` or `queries` is set,
    except in the user's own metric."""

    of: Literal["classes", "numbers", "queries"]
    maximize: bool = False
    rows: RowLoss | None = None
    total: Callable[[float, Floats, Floats], float] = _mean
    ranks: Callable[[Floats, Floats], float] | None = None
    labels: Callable[[Floats, Floats, Floats], float] | None = None
    queries: query_metrics.Statistic | None = None
    bounds: tuple[float, float] = (0.0, math.inf)
    # A loss that follows the metric more closely than the model's own does, and with far less noise than the metric.
    proxy: RowLoss | None = None
    aliases: tuple[str, ...] = ()
    targets: str | None = None  # one of TARGET_RULES
    has_a_value: Callable[[Floats], object] = len  # whether the metric is defined for rows with these targets
    # For two classes: how good each threshold is, from the positives and negatives above it. None keeps 0.5.
    threshold_merit: Callable[[Floats, Floats], Floats] | None = None

    @property
    def ideal(self) -> float:
        return self.bounds[self.maximize]


def _vary(y: Floats) -> bool:
    return bool(y.min() < y.max())


_ranking = partial(Metric, "classes", True, bounds=(0, 1), has_a_value=_vary)
_labelling = partial(Metric, "classes", True, bounds=(0, 1))
_numeric = partial(Metric, "numbers")
_of_queries = partial(Metric, "queries", True, bounds=(0, 1), has_a_value=np.any)
METRICS: dict[str, Metric] = {
    "logloss": Metric("classes", rows=_logloss, aliases=("binary_logloss", "multi_logloss")),
    "brier": Metric("classes", rows=_brier),
    "auc": _ranking(ranks=auc, aliases=("roc_auc",)),
    "gini": _ranking(ranks=lambda pos, neg: 2 * auc(pos, neg) - 1, bounds=(-1, 1)),
    "ks": _ranking(ranks=_ks),
    "average_precision": _ranking(ranks=_average_precision, aliases=("pr_auc",)),
    "accuracy": _labelling(labels=lambda hits, actual, _: _ratio(hits.sum(), actual.sum()), proxy=_brier),
    "balanced_accuracy": _labelling(
        labels=_balanced_accuracy, has_a_value=_vary, threshold_merit=lambda pos, neg: pos * neg[-1] - neg * pos[-1]
    ),
    "f1": _labelling(
        labels=_f1, has_a_value=_vary, threshold_merit=lambda pos, neg: pos / np.maximum(pos + neg + pos[-1], _TINY)
    ),
    "cost": Metric("classes", labels=Costs(1, 1).per_row, proxy=_logloss),
    "rmse": _numeric(rows=_squared, total=_root_mean),
    "mae": _numeric(rows=_absolute, aliases=("l1",)),
    "rmsle": _numeric(
        rows=lambda y, p, _: (np.log1p(y) - np.log1p(p.clip(0))) ** 2, total=_root_mean, targets="of 0 or more"
    ),
    "mape": _numeric(rows=lambda y, p, _: np.abs((y - p) / y), targets="other than 0"),
    "wape": _numeric(rows=_absolute, total=lambda total, y, w: _ratio(total, float(w @ np.abs(y))), has_a_value=np.any),
    "r2": _numeric(True, rows=_squared, total=_r2, bounds=(-math.inf, 1), has_a_value=_vary),
    "pinball": _numeric(rows=_pinball, aliases=("quantile",)),
    "huber": _numeric(rows=_huber),
    "poisson_deviance": _numeric(rows=_poisson, aliases=("poisson",), targets="of 0 or more"),
    "gamma_deviance": _numeric(rows=_gamma, aliases=("gamma",), targets="above 0"),
    "tweedie_deviance": _numeric(rows=_tweedie, aliases=("tweedie",), targets="of 0 or more"),
    "ndcg": _of_queries(queries=query_metrics.ndcg),
    "map": _of_queries(queries=query_metrics.average_precision),
}
ABSOLUTE_METRICS = ("mae", "wape", "mape", "pinball", "huber")  # a large error counts in proportion, and not squared
METRIC_OF_LOSS: dict[str, str] = {
    "logloss": "logloss",
    "squared_error": "rmse",
    "absolute_error": "mae",
    "huber": "huber",
    "quantile": "pinball",
    "poisson": "poisson_deviance",
    "gamma": "gamma_deviance",
    "tweedie": "tweedie_deviance",
    "lambdarank": "ndcg",
}


@dataclass(frozen=True)
class OwnMetric:
    """The user's function of the truth and the predictions, called as scikit-learn's metrics are."""

    code: UserCode
    metric: Metric
    takes_weights: bool

    def score(self, y: Floats, p: Floats, w: Floats) -> float:
        # Where the table has no weights, `w` counts how often a resample drew each row.
        rows = np.flatnonzero(w) if self.takes_weights else np.repeat(np.arange(len(y)), w.astype(np.int64))
        actual = y[rows].astype(np.int64) if self.metric.of == "classes" else y[rows]
        return float(self.code.function(actual, p[rows], **({"sample_weight": w[rows]} if self.takes_weights else {})))

    def score_or_nan(self, y: Floats, p: Floats, w: Floats) -> float:
        try:
            return self.score(y, p, w)
        except (ValueError, ZeroDivisionError):  # how metrics refuse rows that all have one class
            return math.nan


def predicted_codes(probabilities: Floats, threshold: Thresholds) -> Ints:
    if probabilities.ndim == 1:
        return (probabilities > (USUAL_THRESHOLD if threshold is None else threshold)).astype(np.int64)
    multiples = probabilities if threshold is None else probabilities / np.array(threshold)
    return np.asarray(multiples.argmax(axis=1))


def binary_cut(threshold: Threshold) -> float:
    """The probability above which the positive one of two classes is predicted."""
    assert not isinstance(threshold, list)
    return USUAL_THRESHOLD if threshold is None else threshold


def rule_in_words(threshold: float | list[float], classes: Sequence[str]) -> str:
    """What the threshold predicts, as a noun phrase."""
    if not isinstance(threshold, list):
        return f"{classes[1]!r} above a probability of {threshold:.4g}"
    by_class = (f"{name!r} {cut:.3g}" for name, cut in zip(classes, threshold, strict=True))
    return f"the class whose probability is the largest multiple of its threshold ({listing(list(by_class))})"


def weights_of(truth: Truth) -> Floats:
    return np.ones(len(truth.y)) if truth.weight is None else truth.weight


def weight_by_score(is_positive: np.ndarray, p: Floats) -> tuple[Floats, Callable[[Floats], tuple[Floats, Floats]]]:
    """The distinct scores from the highest down, and a function that sums positives' and negatives' weight at each."""
    negated, place = np.unique(-p, return_inverse=True)
    slot = 2 * place + is_positive

    def sums(w: Floats) -> tuple[Floats, Floats]:
        both = np.bincount(slot, w, 2 * len(negated)).astype(np.float64, copy=False)
        return both[1::2], both[::2]

    return -negated, sums


@dataclass(frozen=True)
class Scorer:
    """A metric, with the options that it takes from the loss."""

    name: str
    loss: LossOptions
    own: OwnMetric | None = None
    huber_threshold: float = HUBER_THRESHOLD
    decision: Decision = Decision()
    conventions: Conventions = Conventions()
    class_thresholds: list[float] | None = None  # if they are given, and not to be tuned

    @property
    def metric(self) -> Metric:
        if self.name == "cost" and self.decision.costs is not None:
            return replace(METRICS["cost"], labels=self.decision.costs.per_row)
        return METRICS[self.name] if self.own is None or self.name in METRICS else self.own.metric

    @property
    def sign(self) -> int:
        """The factor, 1 or -1, that turns a score into a loss, for which lower is better."""
        return -1 if self.metric.maximize else 1

    @property
    def tunes_threshold(self) -> bool:
        return self.metric.threshold_merit is not None and self.decision.cut is None

    def held_at(self, threshold: Threshold) -> Scorer:
        """Gives a scorer of the same metric that labels rows by this threshold, and does not tune it."""
        if isinstance(threshold, float):
            return replace(self, decision=replace(self.decision, threshold=threshold))
        conventions = replace(self.conventions, has_class_thresholds=False)
        return replace(self, conventions=conventions, class_thresholds=threshold)

    def row_losses(self, truth: Truth, p: Floats) -> Floats:
        """Gives each row's loss, as a smooth stand-in for the metric.

        A metric that is no sum over rows uses its proxy, or the model's own loss."""
        metric = self.metric
        loss = self.loss
        y = truth.y
        if metric.queries is not None:
            # The first places alone move in jumps, and stopping on them would mostly find luck.
            depth = max(loss.at or 0, query_metrics.TRAINED_DEPTH)
            values, shares = self._by_query(query_metrics.ndcg, truth, p, depth)
            return np.asarray((1 - values) * shares / (shares.mean() or 1))
        if self.name == "huber" and loss.name != "huber":
            loss = loss.model_copy(update={"name": "huber", "alpha": self.huber_threshold})
        row_loss = metric.rows or metric.proxy or METRICS[METRIC_OF_LOSS[loss.name]].rows or _logloss
        return row_loss(y, p, loss)

    def score(self, truth: Truth, p: Floats, threshold: Thresholds = None) -> float:
        return self.prepare(truth, p, threshold)(weights_of(truth))

    def prepare(self, truth: Truth, p: Floats, threshold: Thresholds = None) -> Weighted:
        metric = self.metric
        y = truth.y
        if not np.isfinite(p).all():
            return lambda w: math.nan
        if self.own is not None and metric is self.own.metric:
            return partial(self.own.score_or_nan, y, p)
        if metric.ranks is not None:
            return _prepare_ranks(metric.ranks, y, p)
        if metric.labels is not None:
            return _prepare_labels(metric.labels, y, p, self.decision.cut if threshold is None else threshold)
        if metric.queries is not None:
            values, shares = self._by_query(metric.queries, truth, p, self.loss.at or query_metrics.USUAL_DEPTH)
            return lambda w: _ratio(float(w @ (values * shares)), float(w @ shares))
        losses = self.row_losses(truth, p)
        return lambda w: metric.total(float(w @ losses), y, w)

    def threshold(self, truth: Truth, p: Floats) -> Threshold:
        """Gives the threshold by which rows get their labels.

        Unless the config sets it, f1 and balanced accuracy get the one that scores best."""
        if self.metric.of != "classes":
            return None
        if p.ndim > 1:
            is_tuned = self.tunes_threshold and self.conventions.has_class_thresholds and np.isfinite(p).all()
            return self._best_class_thresholds(truth, p) if is_tuned else self.class_thresholds
        if self.decision.cut is not None or self.metric.threshold_merit is None:
            return self.decision.cut or USUAL_THRESHOLD
        scores, sums = weight_by_score(truth.y == 1, p)
        true_positives, false_positives = (weight.cumsum() for weight in sums(weights_of(truth)))
        best = np.argmax(self.metric.threshold_merit(true_positives, false_positives))
        return float((scores[best] + np.append(scores, 0)[best + 1]) / 2)

    def _by_query(self, statistic: query_metrics.Statistic, truth: Truth, p: Floats, at: int) -> tuple[Floats, Floats]:
        assert truth.query is not None
        return query_metrics.by_row(statistic, truth.y, truth.query, p, at, self.conventions.skips_level_queries)

    def _best_class_thresholds(self, truth: Truth, p: Floats) -> list[float]:
        """Gives a threshold for each class: its predicted share, to the power that scores best.

        A free threshold for each class would fit the noise in the rare ones."""
        rows = np.flatnonzero(weights_of(truth))
        counted = truth.take(rows)
        p = p[rows]
        shares = np.maximum(weights_of(counted) @ p, _TINY)
        options = [_as_thresholds(shares**power) for power in _SHARE_POWERS]
        scores = np.array([self.score(counted, p, option) for option in options])
        # A score moves in jumps, so each is averaged with its neighbours.
        smoothed = np.convolve(np.pad(scores, 1, mode="edge"), [1, 2, 1], mode="valid")
        return options[int(np.argmax(smoothed))]


def _as_thresholds(sizes: Floats) -> list[float]:
    """The sizes as shares of 1, in few digits."""
    return [float(f"{share:.4g}") for share in sizes / sizes.sum()]


def _prepare_ranks(statistic: Callable[[Floats, Floats], float], y: Floats, p: Floats) -> Weighted:
    """Prepares a statistic of ranks for scoring under any row weights.

    With several classes, the score is the mean of each class against the rest."""
    if p.ndim == 1:
        sums = weight_by_score(y == 1, p)[1]
        return lambda w: statistic(*sums(w))
    by_class = [weight_by_score(y == code, p[:, code])[1] for code in np.unique(y).astype(np.int64)]

    def mean_over_classes(w: Floats) -> float:
        known = [score for sums in by_class if not math.isnan(score := statistic(*sums(w)))]
        return _ratio(sum(known), len(known))

    return mean_over_classes


def _prepare_labels(
    statistic: Callable[[Floats, Floats, Floats], float], y: Floats, p: Floats, threshold: Thresholds
) -> Weighted:
    actual = y.astype(np.int64)
    called = predicted_codes(p, threshold)
    count = 2 if p.ndim == 1 else p.shape[1]

    def by_class(codes: Ints, w: Floats) -> Floats:
        return np.bincount(codes, w, count).astype(np.float64, copy=False)

    return lambda w: statistic(by_class(actual, w * (actual == called)), by_class(actual, w), by_class(called, w))
