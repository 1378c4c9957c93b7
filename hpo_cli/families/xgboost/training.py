"""Training and predicting with XGBoost."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xgboost as xgb

from hpo_cli.arrays import Floats, Ints, Predict, finite_singles, unit_weights
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.families.base import Fitted, Learner, Shap, Trainer
from hpo_cli.families.links import Link

_LINKS: dict[str, Link] = {
    "binary:logistic": "logit", "multi:softprob": "softmax", "count:poisson": "log", "reg:gamma": "log",
    "reg:tweedie": "log",
}  # fmt: skip


def _data(matrix: Floats, exposure: Floats | None, types: Sequence[str], threads: int, **more: Any) -> Any:
    more["base_margin"] = None if exposure is None else np.log(exposure)
    return xgb.DMatrix(finite_singles(matrix), feature_types=types, enable_categorical=True, nthread=threads, **more)


def _predictor(booster: Any, threads: int = -1) -> Predict:
    def predict(matrix: Floats, exposure: Floats | None) -> Floats:
        return np.asarray(booster.predict(_data(matrix, exposure, booster.feature_types, threads)), dtype=np.float64)

    return predict


def load(saved: bytes) -> Predict:
    return _predictor(xgb.Booster(model_file=bytearray(saved)))


def shap(saved: bytes) -> Shap:
    booster = xgb.Booster(model_file=bytearray(saved))

    def values(matrix: Floats, exposure: Floats | None) -> Floats:
        contributions = booster.predict(
            _data(matrix, None if exposure is None else np.ones(len(matrix)), booster.feature_types, -1),
            pred_contribs=True,
        )
        return np.asarray(contributions, np.float64).reshape(len(matrix), -1, matrix.shape[1] + 1)

    return Shap(_LINKS.get(json.loads(booster.save_config())["learner"]["objective"]["name"], "identity"), values)


class XgBoostTrainer(Trainer):
    @cached_property
    def _types(self) -> list[str]:
        categorical = set(self.table.schema.categorical)
        return ["c" if position in categorical else "q" for position in range(self.table.matrix.shape[1])]

    def start(self, candidate: Candidate, fold: Fold) -> "GrowingBooster":
        train = self._rows(fold.train)
        valid = self._rows(fold.valid)
        return GrowingBooster(self._booster(candidate, train, valid), train, valid)

    def fit(self, candidate: Candidate) -> Fitted:
        assert candidate.rounds is not None
        train = self._rows(slice(None))
        booster = self._booster(candidate, train)
        for done in range(candidate.rounds):
            booster.update(train, done)
        gains = booster.get_score(importance_type="total_gain")
        importances = [float(gains.get(f"f{position}", 0)) for position in range(len(self._types))]
        return Fitted(bytes(booster.save_raw("ubj")), importances, _predictor(booster, self.threads))

    def _booster(self, candidate: Candidate, *cached: Any) -> Any:
        return xgb.Booster(candidate.params | {"nthread": self.threads, "verbosity": 0}, cached)

    def _rows(self, rows: Ints | slice) -> Any:
        matrix, y, weight, exposure = self.table.data(rows)
        return _data(matrix, exposure, self._types, self.threads, label=y, weight=unit_weights(weight))


class GrowingBooster(Learner):
    """An XGBoost model that grows on one fold.

    XGBoost caches its predictions for the validation rows, so each call adds only the new trees."""

    def __init__(self, booster: Any, train: Any, valid: Any) -> None:
        super().__init__()
        self._booster = booster
        self._train = train
        self._valid = valid
        # The first round includes binning, which must not count as the cost of every round.
        self.grow_to(1)

    def grow_to(self, rounds: int) -> None:
        for done in range(self.rounds, rounds):
            self._booster.update(self._train, done)
        self.rounds = rounds

    def compute(self, rounds: int) -> Floats:
        return np.asarray(self._booster.predict(self._valid, iteration_range=(0, rounds)), dtype=np.float64)
