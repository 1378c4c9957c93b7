"""Training and predicting with XGBoost."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xgboost as xgb

from hpo_cli.arrays import Floats, Ints, Predict, finite_singles, unit_weights
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families.base import Fitted
from hpo_cli.families.snapshots import Snapshots


def _data(matrix: Floats, exposure: Floats | None, types: Sequence[str], threads: int, **more: Any) -> Any:
    margin = None if exposure is None else np.log(exposure)
    return xgb.DMatrix(
        finite_singles(matrix),
        base_margin=margin,
        feature_types=types,
        enable_categorical=True,
        nthread=threads,
        **more,
    )


def _predictor(booster: Any, threads: int = -1) -> Predict:
    def predict(matrix: Floats, exposure: Floats | None) -> Floats:
        return np.asarray(booster.predict(_data(matrix, exposure, booster.feature_types, threads)), dtype=np.float64)

    return predict


def load(saved: bytes) -> Predict:
    return _predictor(xgb.Booster(model_file=bytearray(saved)))


class XgBoostTrainer:
    def __init__(self, table: Table, threads: int) -> None:
        self._table = table
        self._threads = threads
        categorical = set(table.schema.categorical)
        self._types = ["c" if position in categorical else "q" for position in range(table.matrix.shape[1])]

    def start(self, candidate: Candidate, fold: Fold) -> "GrowingBooster":
        train, valid = self._rows(fold.train), self._rows(fold.valid)
        return GrowingBooster(self._booster(candidate, train, valid), train, valid)

    def fit(self, candidate: Candidate) -> Fitted:
        assert candidate.rounds is not None
        train = self._rows(slice(None))
        booster = self._booster(candidate, train)
        for done in range(candidate.rounds):
            booster.update(train, done)
        gains = booster.get_score(importance_type="total_gain")
        importances = [float(gains.get(f"f{position}", 0)) for position in range(len(self._types))]
        return Fitted(bytes(booster.save_raw("ubj")), importances, _predictor(booster, self._threads))

    def _booster(self, candidate: Candidate, *cached: Any) -> Any:
        return xgb.Booster(candidate.params | {"nthread": self._threads, "verbosity": 0}, cached)

    def _rows(self, rows: Ints | slice) -> Any:
        table = self._table
        exposure, weight = (None if each is None else each[rows] for each in (table.exposure, table.truth.weight))
        truth = {"label": table.truth.y[rows], "weight": unit_weights(weight)}
        return _data(table.matrix[rows], exposure, self._types, self._threads, **truth)


class GrowingBooster:
    """XGBoost caches its predictions for the validation rows, so each call adds only the new trees."""

    def __init__(self, booster: Any, train: Any, valid: Any) -> None:
        self._booster = booster
        self._train = train
        self._valid = valid
        self._rounds = 0
        self._snapshots = Snapshots()
        # The first round includes binning, which must not count as the cost of every round.
        self.grow_to(1)

    def grow_to(self, rounds: int) -> None:
        for done in range(self._rounds, rounds):
            self._booster.update(self._train, done)
        self._rounds = rounds

    def predict(self, rounds: int) -> Floats:
        return self._snapshots.at(rounds, self._predict)

    def _predict(self, rounds: int) -> Floats:
        return np.asarray(self._booster.predict(self._valid, iteration_range=(0, rounds)), dtype=np.float64)
