"""Training and predicting with CatBoost."""

import tempfile
import warnings
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from hpo_cli.arrays import Floats, Ints
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families.catboost.pausing import PausedFit
from hpo_cli.families.growing import Snapshots, finite_singles
from hpo_cli.families.protocol import Fitted, Predict

_MISSING_LEVEL = -1
_ENOUGH_ROUNDS = 10_000
# These would make the files of two equal models differ.
_INCIDENTAL = ("model_guid", "train_finish_time", "training")


def _features(matrix: Floats, categorical: Sequence[int]) -> Any:
    singles = finite_singles(matrix)
    if not len(categorical):
        return singles
    columns: dict[int, Any] = dict(enumerate(singles.T))
    for position in categorical:
        columns[position] = pd.Categorical(np.nan_to_num(matrix[:, position], nan=_MISSING_LEVEL).astype(np.int64))
    return pd.DataFrame(columns)


def _linked(raw: Floats, loss_function: str) -> Floats:
    if loss_function == "MultiClass":
        odds = np.exp(raw - raw.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))
    raw = raw.ravel()
    if loss_function == "Logloss":
        return np.asarray(np.exp(-np.logaddexp(0, -raw)))
    return np.exp(raw) if loss_function.startswith(("Poisson", "Tweedie")) else raw


def _predictor(model: Any, threads: int = -1) -> Predict:
    categorical, loss_function = model.get_cat_feature_indices(), model.get_all_params()["loss_function"]

    def predict(matrix: Floats, exposure: Floats | None) -> Floats:
        pool = catboost.Pool(_features(matrix, categorical), cat_features=categorical, thread_count=threads)
        values = _linked(model.predict(pool, prediction_type="RawFormulaVal", thread_count=threads), loss_function)
        return values if exposure is None else values * exposure

    return predict


def load(saved: bytes) -> Predict:
    try:
        return _predictor(catboost.CatBoost().load_model(blob=saved))
    except catboost.CatBoostError as error:
        raise ValueError(str(error)) from None


class CatBoostTrainer:
    def __init__(self, table: Table, threads: int) -> None:
        self.table = table
        self.threads = threads

    def start(self, candidate: Candidate, fold: Fold) -> "GrowingModel":
        return GrowingModel(self, candidate, fold)

    def fit(self, candidate: Candidate) -> Fitted:
        model = self.train(candidate, self.pool(candidate, slice(None)))
        importances = np.nan_to_num(
            model.get_feature_importance(type="PredictionValuesChange", thread_count=self.threads)
        )
        metadata = model.get_metadata()
        for name in set(_INCIDENTAL) & set(metadata.keys()):
            del metadata[name]
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.cbm")
            model.save_model(str(path))
            return Fitted(path.read_bytes(), importances.tolist(), _predictor(model, self.threads))

    def pool(self, candidate: Candidate, rows: Ints | slice) -> Any:
        table, categorical = self.table, candidate.params.get("cat_features", [])
        y, is_multiclass = table.truth.y[rows], candidate.params["loss_function"] == "MultiClass"
        return catboost.Pool(
            _features(table.matrix[rows], categorical),
            y.astype(np.int64) if is_multiclass else y,
            cat_features=categorical,
            weight=None if table.truth.weight is None else table.truth.weight[rows],
            baseline=None if table.exposure is None else np.log(table.exposure[rows]),
            thread_count=self.threads,
        )

    def train(self, candidate: Candidate, pool: Any, valid: Any = None, **more: object) -> Any:
        quiet = {"logging_level": "Silent", "allow_writing_files": False, "thread_count": self.threads}
        model = catboost.CatBoost(candidate.params | quiet | {"iterations": candidate.rounds} | more)
        return model.fit(pool, eval_set=valid)


class GrowingModel:
    def __init__(self, trainer: CatBoostTrainer, candidate: Candidate, fold: Fold) -> None:
        self._trainer = trainer
        self._candidate = candidate
        self._fold = fold
        self._snapshots = Snapshots()
        # The two sets are told apart by their lengths.
        valid = np.append(fold.valid, fold.valid[0]) if len(fold.valid) == len(fold.train) else fold.valid
        pools = trainer.pool(candidate, fold.train), trainer.pool(candidate, valid)
        endless = replace(candidate, rounds=candidate.rounds or _ENOUGH_ROUNDS)
        self._fit = PausedFit(
            lambda metric: trainer.train(endless, *pools, eval_metric=metric, use_best_model=False), len(valid)
        )
        weakref.finalize(self, self._fit.close)
        self._rounds = 0
        # The first round includes binning, which must not count as the cost of every round.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(numba|optimi?ze)")  # the metric is not meant to be compiled
            self.grow_to(1)

    def grow_to(self, rounds: int) -> None:
        if rounds > self._rounds:
            raw = self._fit.raw_at(rounds)[: len(self._fold.valid)]
            self._snapshots.keep(rounds, _linked(raw, self._candidate.params["loss_function"]))
            self._rounds = rounds

    def predict(self, rounds: int) -> Floats:
        return self._snapshots.at(rounds, self._train_again)

    def _train_again(self, rounds: int) -> Floats:
        trainer, table, valid = self._trainer, self._trainer.table, self._fold.valid
        model = trainer.train(replace(self._candidate, rounds=rounds), trainer.pool(self._candidate, self._fold.train))
        exposure = None if table.exposure is None else table.exposure[valid]
        return _predictor(model, trainer.threads)(table.matrix[valid], exposure)
