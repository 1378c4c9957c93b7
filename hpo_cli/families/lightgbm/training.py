"""Training and predicting with LightGBM."""

from collections import OrderedDict
from typing import Any

import lightgbm as lgb
import numpy as np

from hpo_cli.arrays import Floats, Ints, Predict
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families.base import Fitted
from hpo_cli.families.lightgbm.parameters import BINNING
from hpo_cli.families.snapshots import Snapshots

_BINNINGS_KEPT = 4  # each holds every fold, binned
_QUIET = {"verbosity": -1, "metric": "none"}


def predictor(booster: lgb.Booster, threads: int = 0, rounds: int | None = None) -> Predict:
    def predict(matrix: Floats, exposure: Floats | None) -> Floats:
        values = np.asarray(booster.predict(matrix, num_iteration=rounds, num_threads=threads, verbosity=-1))
        # The offset is log(exposure) under a log link, and LightGBM does not save it.
        return values if exposure is None else values * exposure

    return predict


def load(saved: bytes) -> Predict:
    return predictor(lgb.Booster(model_str=saved.decode()))


class LightGbmTrainer:
    def __init__(self, table: Table, threads: int) -> None:
        self.table = table
        self.threads = threads
        self._binnings: OrderedDict[str, dict[object, tuple[lgb.Dataset, ...]]] = OrderedDict()

    def start(self, candidate: Candidate, fold: Fold) -> "GrowingBooster":
        params, binned = self._prepare(candidate)
        key = (fold.repeat, fold.name)
        if key not in binned:
            # Bins come from the fold's training rows alone.
            train = self._bin(params, fold.train)
            binned[key] = (train, self._bin(params, fold.valid, train))
        booster = lgb.Booster(params, binned[key][0])
        booster.add_valid(binned[key][1], "valid")
        return GrowingBooster(booster, self.table, fold, params["num_threads"])

    def fit(self, candidate: Candidate) -> Fitted:
        assert candidate.rounds is not None
        params, binned = self._prepare(candidate)
        if "all" not in binned:
            binned["all"] = (self._bin(params, slice(None)),)
        booster = lgb.Booster(params, binned["all"][0])
        for _ in range(candidate.rounds):
            booster.update()
        importances = booster.feature_importance("gain").tolist()
        return Fitted(booster.model_to_string().encode(), importances, predictor(booster, params["num_threads"]))

    def _prepare(self, candidate: Candidate) -> tuple[dict[str, Any], dict[object, tuple[lgb.Dataset, ...]]]:
        params = {"num_threads": self.threads} | candidate.params | _QUIET
        binning = repr([params.get(name) for name in BINNING])
        self._binnings[binning] = self._binnings.pop(binning, {})
        if len(self._binnings) > _BINNINGS_KEPT:
            self._binnings.popitem(last=False)
        return params, self._binnings[binning]

    def _bin(self, params: dict[str, Any], rows: Ints | slice, reference: lgb.Dataset | None = None) -> lgb.Dataset:
        table = self.table
        return lgb.Dataset(
            table.matrix[rows],
            table.truth.y[rows].astype(np.float32),
            weight=None if table.truth.weight is None else table.truth.weight[rows],
            init_score=None if table.exposure is None else np.log(table.exposure[rows]),
            reference=reference,
            params=params,
        ).construct()


class GrowingBooster:
    """LightGBM keeps validation predictions current as it trains, so a copy of them saves predicting later."""

    def __init__(self, booster: lgb.Booster, table: Table, fold: Fold, threads: int) -> None:
        self._booster = booster
        self._table = table
        self._threads = threads
        self._fold = fold
        self._rounds = 0
        self._snapshots = Snapshots(share=0.25)  # predicting again is cheap here
        self._iterations: dict[int, int] = {}  # a round that finds no split adds no tree

    def grow_to(self, rounds: int) -> None:
        for _ in range(rounds - self._rounds):
            self._booster.update()
        self._rounds = rounds
        self._iterations[rounds] = self._booster.current_iteration()
        self._booster.eval_valid(self._take_snapshot)

    def predict(self, rounds: int) -> Floats:
        return self._snapshots.at(rounds, self._predict)

    def _predict(self, rounds: int) -> Floats:
        table, rows = self._table, self._fold.valid
        predict = predictor(self._booster, self._threads, self._iterations[rounds])
        return predict(table.matrix[rows], None if table.exposure is None else table.exposure[rows])

    def _take_snapshot(self, predictions: np.ndarray, _: lgb.Dataset) -> list[Any]:
        self._snapshots.keep(self._rounds, predictions.copy())
        return []
