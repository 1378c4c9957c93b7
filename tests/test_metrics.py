"""Every metric against scikit-learn or SciPy, with and without weights."""

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sk

from hpo_cli.arrays import Truth
from hpo_cli.config.sections import Loss
from hpo_cli.metrics import METRICS, Scorer


def ks(y, p, **weight):
    wrong, found, _ = sk.roc_curve(y, p, **weight)
    return np.abs(found - wrong).max()


def each_against_the_rest(score):
    return lambda y, p, **w: (
        score(y, p, **w) if p.ndim == 1 else np.mean([score(y == code, p[:, code], **w) for code in range(p.shape[1])])
    )


def on_labels(score):
    return lambda y, p, **w: score(y, p > 0.5 if p.ndim == 1 else p.argmax(axis=1), **w)


ORACLES = {
    "logloss": sk.log_loss,
    "brier": sk.brier_score_loss,
    "auc": each_against_the_rest(sk.roc_auc_score),
    "gini": each_against_the_rest(lambda y, p, **w: 2 * sk.roc_auc_score(y, p, **w) - 1),
    "ks": each_against_the_rest(ks),
    "average_precision": each_against_the_rest(sk.average_precision_score),
    "accuracy": on_labels(sk.accuracy_score),
    "balanced_accuracy": on_labels(sk.balanced_accuracy_score),
    "f1": on_labels(lambda y, p, **w: sk.f1_score(y, p, average="macro" if y.max() > 1 else "binary", **w)),
    "cost": on_labels(sk.zero_one_loss),  # with costs of 1; others are in test_decisions.py
    "rmse": sk.root_mean_squared_error,
    "mae": sk.mean_absolute_error,
    "rmsle": sk.root_mean_squared_log_error,
    "mape": sk.mean_absolute_percentage_error,
    "wape": lambda y, p, **w: sk.mean_absolute_error(y, p, **w) / sk.mean_absolute_error(y, 0 * y, **w),
    "r2": sk.r2_score,
    "pinball": lambda y, p, **w: sk.mean_pinball_loss(y, p, alpha=0.9, **w),
    "huber": lambda y, p, sample_weight: np.average(special.huber(0.5, y - p), weights=sample_weight),
    "poisson_deviance": sk.mean_poisson_deviance,
    "gamma_deviance": sk.mean_gamma_deviance,
    "tweedie_deviance": lambda y, p, **w: sk.mean_tweedie_deviance(y, p, power=1.3, **w),
}
LOSSES = {
    "pinball": Loss(name="quantile", alpha=0.9),
    "huber": Loss(name="huber", alpha=0.5),
    "tweedie_deviance": Loss(name="tweedie", power=1.3),
}


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if metric.of != "queries"])
def test_metric_agrees_with_its_oracle(name):
    rng = np.random.default_rng(1)
    if METRICS[name].of == "classes":
        tied = rng.uniform(0.06, 0.94, 200).round(1)
        cases = [(rng.integers(2, size=200), tied), (rng.integers(3, size=200), rng.dirichlet([1, 1, 1], 200))]
    else:
        has_zeros = name in ("poisson_deviance", "tweedie_deviance")
        cases = [(rng.poisson(2, 200) + (not has_zeros), rng.gamma(2, 1, 200))]
    cases = cases[:1] if name == "cost" else cases
    scorer = Scorer(name, LOSSES.get(name, Loss(name="squared_error")))
    for y, p in cases:
        for weight in (None, rng.uniform(0, 3, 200)):
            expected = ORACLES[name](y, p, sample_weight=weight)
            assert scorer.score(Truth(y.astype(float), weight), p) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("name", "oracle"), [("f1", sk.f1_score), ("balanced_accuracy", sk.balanced_accuracy_score)])
def test_the_threshold_is_the_best_there_is(name, oracle):
    rng = np.random.default_rng(2)
    p = rng.beta(1, 8, 150).round(2)
    y = (rng.random(150) < p).astype(float)
    threshold = Scorer(name, Loss(name="logloss")).threshold(Truth(y), p)
    assert oracle(y, p > threshold) == pytest.approx(max(oracle(y, p >= cut) for cut in np.unique(p)))


@pytest.mark.parametrize("name", [name for name, metric in METRICS.items() if metric.of != "queries"])
def test_a_metric_prefers_better_predictions_and_takes_a_weight_for_a_repeat(name):
    rng, metric, scorer = np.random.default_rng(0), METRICS[name], Scorer(name, Loss(name="squared_error"))
    y = rng.integers(2, size=200).astype(float) if metric.of == "classes" else rng.uniform(1, 2, 200)
    noise = rng.uniform(y.min(), y.max(), 200)
    good, bad = 0.8 * y + 0.2 * noise, 0.2 * y + 0.8 * noise
    assert scorer.sign * scorer.score(Truth(y), good) < scorer.sign * scorer.score(Truth(y), bad)
    assert metric.bounds[0] <= scorer.score(Truth(y), bad) <= metric.bounds[1]
    weight = rng.integers(1, 4, 200)
    repeated = scorer.score(Truth(y.repeat(weight)), bad.repeat(weight))
    assert scorer.score(Truth(y, weight.astype(float)), bad) == pytest.approx(repeated)
