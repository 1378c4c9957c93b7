"""Training and predicting with any scikit-learn estimator, behind an encoder that is fitted on the same rows."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.pipeline import Pipeline
from threadpoolctl import ThreadpoolController

from hpo_cli.arrays import Floats, Ints, Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.families.base import Fitted, Learner, OtherVersionError, Trainer
from hpo_cli.families.sklearn import saving
from hpo_cli.families.sklearn.encoding import (
    Targets,
    encoded_directions,
    encoder_for,
    predictions,
    sources_of,
    targets,
    without_infinities,
)
from hpo_cli.families.sklearn.lookup import estimator_class
from hpo_cli.families.sklearn.rounds import rounds_name, with_rounds
from hpo_cli.families.sklearn.stepping import Steps, steps_of

_THREADS = ThreadpoolController()  # finding the libraries takes milliseconds
_INTERRUPTED = "Training interrupted by user"


@contextmanager
def quietly(threads: int | None) -> Iterator[None]:
    with _THREADS.limit(limits=threads), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a search tries settings that do not converge, and their scores say so
        # A network swallows Ctrl-C with this warning, and half a fit would pass for a whole one.
        warnings.filterwarnings("error", _INTERRUPTED)
        try:
            yield
        except UserWarning as warning:
            if str(warning).startswith(_INTERRUPTED):
                raise KeyboardInterrupt from None
            raise


class Training:
    """An estimator with its encoded rows."""

    def __init__(
        self, candidate: Candidate, matrix: Floats, categorical: Sequence[int], truth: Targets, threads: int = 1
    ) -> None:
        self.estimator = estimator_class(candidate.family)(**with_rounds(candidate))
        self.encoder = encoder_for(self.estimator, matrix.shape[1], categorical)
        self._rows = self.encoder.fit_transform(without_infinities(matrix))
        self._y, self._weight = truth
        self._threads = threads
        if directions := candidate.params.get("monotonic_cst"):
            self.estimator.monotonic_cst = encoded_directions(directions, categorical, self._rows.shape[1])

    def fit(self) -> None:
        # Other estimators' jobs are processes, which would outlive a worker that is killed.
        is_forest = type(self.estimator).__name__.startswith(("RandomForest", "ExtraTrees"))
        if is_forest:
            self.estimator.n_jobs = self._threads
        self.estimator.fit(self._rows, self._y, **({} if self._weight is None else {"sample_weight": self._weight}))
        if is_forest:
            self.estimator.n_jobs = None  # threads would add the trees up in any order

    def model(self) -> Any:
        self.fit()
        vars(self.estimator).pop("_optimizer", None)  # twice a network's size, and of no use in predicting
        return Pipeline([("encode", self.encoder), ("model", self.estimator)])

    def importances(self) -> list[float]:
        """Gives each feature's importance. All are 0 for an estimator that has neither importances nor coefficients."""
        by_column = getattr(self.estimator, "feature_importances_", np.zeros(self._rows.shape[1]))
        if hasattr(self.estimator, "coef_"):
            # The variance that a column adds, so that many rare levels do not outweigh one strong number.
            by_column = (np.atleast_2d(self.estimator.coef_) ** 2).mean(axis=0) * self._rows.var(axis=0)
        totals = np.bincount(sources_of(self.encoder), np.nan_to_num(by_column), self.encoder.n_features_in_)
        return [float(total) for total in totals]


def predictor(model: Any, threads: int | None = None) -> Predict:
    def predict(matrix: Floats, exposure: Floats | None) -> Floats:
        with quietly(threads):
            return predictions(model, without_infinities(matrix), exposure)

    return predict


def load(name: str, saved: bytes) -> Predict:
    then = saving.version_of(saved)
    now = sklearn.__version__
    try:
        with quietly(None):
            model = saving.loads(saved, estimator_class(name))
        if then != now:  # what has changed between two versions mostly shows only in use
            predictor(model)(np.zeros((1, model.n_features_in_)), None)
    except Exception as error:  # an estimator of another version may raise anything
        if then in (now, None):
            raise
        raise OtherVersionError(f"scikit-learn {then} saved it, and this is {now}.") from error
    return predictor(model)


class EstimatorTrainer(Trainer):
    def start(self, candidate: Candidate, fold: Fold) -> "GrowingEstimator":
        return GrowingEstimator(self, candidate, fold)

    def fit(self, candidate: Candidate) -> Fitted:
        with quietly(self.threads):
            training = self._training(candidate, slice(None))
            model = training.model()
            importances = training.importances()
        return Fitted(saving.dumps(model), importances, predictor(model, self.threads))

    def steps(self, candidate: Candidate, fold: Fold) -> Steps:
        matrix, _, _, exposure = self.table.data(fold.valid)
        with quietly(self.threads):
            training = self._training(candidate, fold.train)
            valid = training.encoder.transform(without_infinities(matrix))
        name = rounds_name(candidate.family, candidate.params)
        return steps_of(training.estimator, name, training.fit, lambda model: predictions(model, valid, exposure))

    def _training(self, candidate: Candidate, rows: Ints | slice) -> Training:
        data = self.table.data(rows)
        schema = self.table.schema
        return Training(
            candidate, data.matrix, schema.categorical, targets(data, schema.target.has_classes), self.threads
        )


class GrowingEstimator(Learner):
    def __init__(self, trainer: EstimatorTrainer, candidate: Candidate, fold: Fold) -> None:
        super().__init__()
        self._trainer = trainer
        self._candidate = candidate
        self._fold = fold
        self._steps: Steps | None = trainer.steps(candidate, fold)

    def grow_to(self, rounds: int) -> None:
        if self._steps is None or rounds <= self.rounds:
            return
        with quietly(self._trainer.threads):
            self.keep(rounds, self._steps(rounds))
            self.rounds = rounds
            if rounds == self._candidate.rounds:
                self._steps = None  # so that only one fold's model takes memory

    def compute(self, rounds: int) -> Floats:
        with quietly(self._trainer.threads):
            return self._trainer.steps(replace(self._candidate, rounds=rounds), self._fold)(rounds)
