"""Fitting a scikit-learn estimator in steps, each giving the model that one fit of as many rounds would."""

import copy
from collections.abc import Callable
from typing import Any

from sklearn.neural_network import MLPClassifier, MLPRegressor

from hpo_cli.arrays import Floats
from hpo_cli.families.resumable_fit import AfterRound, PausedFit

# From a number of rounds, higher at each call, to the predictions there.
Steps = Callable[[int], Floats]
Apply = Callable[[Any], Floats]


def steps_of(estimator: Any, rounds_name: str | None, fit: Callable[[], None], predict: Apply) -> Steps:
    """Gives a function that fits the estimator up to a number of rounds, and predicts there.

    `fit` fits the estimator as it then stands, and `predict` applies an estimator to the validation rows."""
    if isinstance(estimator, MLPClassifier | MLPRegressor) and rounds_name:
        return PausedFit(lambda after_round: _fit_network(estimator, fit, predict, after_round)).at

    def step(rounds: int) -> Floats:
        if rounds_name:
            estimator.set_params(**{rounds_name: rounds, "warm_start": True})
        if not _has_stopped_itself(estimator):
            fit()
        return predict(estimator)

    return step


def _has_stopped_itself(estimator: Any) -> bool:
    """Whether histogram boosting's own early stopping has ended the fit.

    A warm start would add a round before it looked."""
    if not getattr(estimator, "do_early_stopping_", False):
        return False
    scores = estimator.validation_score_ if len(estimator.validation_score_) else estimator.train_score_
    recent = estimator.n_iter_no_change
    return len(scores) > recent and not (scores[-recent:] > scores[-recent - 1] + estimator.tol).any()


def _fit_network(network: Any, fit: Callable[[], None], predict: Apply, after_round: AfterRound) -> Floats:
    """Fits a network, calling `after_round` after each epoch, and gives its final predictions.

    A warm start resets the optimiser and `partial_fit` repeats the shuffle, so this hooks a private method."""
    end_epoch = network._update_no_improvement_count

    def predict_now() -> Floats:
        ended = copy.copy(network)
        if network.early_stopping:
            ended.coefs_ = network._best_coefs
            ended.intercepts_ = network._best_intercepts
        return predict(ended)

    def end_epoch_and_pause(*arguments: Any, **keywords: Any) -> None:
        end_epoch(*arguments, **keywords)
        after_round(predict_now)

    network._update_no_improvement_count = end_epoch_and_pause
    try:
        fit()
    finally:
        del network._update_no_improvement_count
    return predict(network)
