"""Training and predicting with CatBoost."""

import re
import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from hpo_cli.arrays import Floats, Predict, finite_singles
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import FoldData
from hpo_cli.families.base import Fitted, Learner, Shap, Trainer
from hpo_cli.families.links import Link, unlinked
from hpo_cli.families.resumable_fit import AfterRound, PausedFit

_LINKS: dict[str, Link] = {"MultiClass": "softmax", "Logloss": "logit", "Poisson": "log", "Tweedie": "log"}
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


def _link_of(loss_function: str) -> Link:
    return _LINKS.get(loss_function.partition(":")[0], "identity")


def _predictor(model: Any, threads: int = -1) -> Predict:
    categorical = model.get_cat_feature_indices()
    link = _link_of(model.get_all_params()["loss_function"])

    def predict(matrix: Floats, exposure: Floats | None) -> Floats:
        pool = catboost.Pool(_features(matrix, categorical), cat_features=categorical, thread_count=threads)
        values = unlinked(model.predict(pool, prediction_type="RawFormulaVal", thread_count=threads), link)
        return values if exposure is None else values * exposure

    return predict


def load(saved: bytes) -> Predict:
    try:
        return _predictor(catboost.CatBoost().load_model(blob=saved))
    except catboost.CatBoostError as error:
        raise ValueError(str(error)) from None


def shap(saved: bytes) -> Shap | None:
    """Gives CatBoost's SHAP values, or None for trees that are not symmetric, whose values do not add up."""
    model = catboost.CatBoost().load_model(blob=saved)
    if model.get_all_params()["grow_policy"] != "SymmetricTree":
        return None
    categorical = model.get_cat_feature_indices()

    def values(matrix: Floats, exposure: Floats | None) -> Floats:
        pool = catboost.Pool(_features(matrix, categorical), cat_features=categorical)
        contributions = np.asarray(model.get_feature_importance(pool, type="ShapValues"))
        return contributions.reshape(len(matrix), -1, matrix.shape[1] + 1)

    return Shap(_link_of(model.get_all_params()["loss_function"]), values)


def _starting_value(candidate: Candidate, data: FoldData) -> float | None:
    """Gives the raw score to start from under the Poisson, Tweedie and Huber losses, and else None.

    With these losses CatBoost would start from 0, and never reach a target that is far from there."""
    loss_function = candidate.params["loss_function"]
    mean = np.average(data.y, weights=data.weight)
    if loss_function.startswith(("Poisson", "Tweedie")):
        return float(np.log(mean / (1.0 if data.exposure is None else np.average(data.exposure, weights=data.weight))))
    return float(mean) if loss_function.startswith("Huber") else None


class CatBoostTrainer(Trainer):
    def start(self, candidate: Candidate, fold: Fold) -> "GrowingModel":
        return GrowingModel(self, candidate, fold)

    def fit(self, candidate: Candidate) -> Fitted:
        model = self.model(candidate, self.table.data())
        importances = np.nan_to_num(
            model.get_feature_importance(type="PredictionValuesChange", thread_count=self.threads)
        )
        metadata = model.get_metadata()
        for name in set(_INCIDENTAL) & set(metadata.keys()):
            del metadata[name]
        metadata["params"] = re.sub(r'"thread_count":\d+', '"thread_count":1', metadata["params"])
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.cbm")
            model.save_model(str(path))
            return Fitted(path.read_bytes(), importances.tolist(), _predictor(model, self.threads))

    def model(self, candidate: Candidate, data: FoldData) -> Any:
        start = _starting_value(candidate, data)
        model = self.train(candidate, self.pool(candidate, data, start))
        if start is not None:
            model.set_scale_and_bias(1.0, start)  # a baseline is not saved
        return model

    def pool(self, candidate: Candidate, data: FoldData, start: float | None) -> Any:
        categorical = candidate.params.get("cat_features", [])
        y = data.y.astype(np.int64) if candidate.params["loss_function"] == "MultiClass" else data.y
        offset = np.zeros(len(y)) if data.exposure is None else np.log(data.exposure)
        features = _features(data.matrix, categorical)
        baseline = None if start is None else start + offset
        return catboost.Pool(features, y, categorical, weight=data.weight, baseline=baseline, thread_count=self.threads)

    def train(self, candidate: Candidate, pool: Any, valid: Any = None, **more: object) -> Any:
        quiet = {"logging_level": "Silent", "allow_writing_files": False, "thread_count": self.threads}
        model = catboost.CatBoost(candidate.params | quiet | {"iterations": candidate.rounds} | more)
        return model.fit(pool, eval_set=valid)


class _Watcher:
    """Passes on the raw validation predictions after every round.

    It poses as a custom metric, since CatBoost shows them to nothing else."""

    def __init__(self, after_round: AfterRound, rows: int) -> None:
        self._after_round = after_round
        self._rows = rows

    def __deepcopy__(self, memo: object) -> "_Watcher":
        return self  # CatBoost copies its parameters

    def evaluate(self, approxes: Sequence[Any], target: Sequence[float], weight: object) -> tuple[float, float]:
        if len(target) == self._rows:
            self._after_round(lambda: np.column_stack(approxes))
        return 0.0, 1.0

    def is_max_optimal(self) -> bool:
        return False

    def get_final_error(self, error: float, weight: float) -> float:
        return error


class GrowingModel(Learner):
    def __init__(self, trainer: CatBoostTrainer, candidate: Candidate, fold: Fold) -> None:
        super().__init__()
        self._trainer = trainer
        self._candidate = candidate
        self._fold = fold
        # The two sets are told apart by their lengths.
        valid = np.append(fold.valid, fold.valid[0]) if len(fold.valid) == len(fold.train) else fold.valid
        train = trainer.table.data(fold.train)
        start = _starting_value(candidate, train)
        pools = trainer.pool(candidate, train, start), trainer.pool(candidate, trainer.table.data(valid), start)
        endless = replace(candidate, rounds=candidate.rounds or _ENOUGH_ROUNDS)

        def fit(after_round: AfterRound) -> Floats:
            trainer.train(endless, *pools, eval_metric=_Watcher(after_round, len(valid)), use_best_model=False)
            raise RuntimeError("CatBoost stopped training early, perhaps as its loss diverged.")

        self._fit = PausedFit(fit)
        # The first round includes binning, which must not count as the cost of every round.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*(numba|optimi?ze)")  # the metric is not meant to be compiled
            self.grow_to(1)

    def grow_to(self, rounds: int) -> None:
        if rounds > self.rounds:
            raw = self._fit.at(rounds)[: len(self._fold.valid)]
            self.keep(rounds, unlinked(raw, _link_of(self._candidate.params["loss_function"])))
            self.rounds = rounds

    def compute(self, rounds: int) -> Floats:
        trainer = self._trainer
        valid = self._trainer.table.data(self._fold.valid)
        model = trainer.model(replace(self._candidate, rounds=rounds), trainer.table.data(self._fold.train))
        return _predictor(model, trainer.threads)(valid.matrix, valid.exposure)
