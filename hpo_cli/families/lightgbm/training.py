"""Training and predicting with LightGBM."""

from dataclasses import dataclass, field
from typing import Any

import lightgbm as lgb
import numpy as np

from hpo_cli.arrays import Floats, Ints, Predict, added_to
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families.base import Fitted, Learner, Trainer
from hpo_cli.families.lightgbm.parameters import BINNING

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


@dataclass
class LightGbmTrainer(Trainer):
    _binnings: dict[str, dict[object, tuple[lgb.Dataset, ...]]] = field(default_factory=dict)  # the latest last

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
        # The file must not tell how many workers there were, or its checksum would differ for the same trees.
        saved = booster.model_to_string().replace(f"[num_threads: {params['num_threads']}]", "[num_threads: 1]")
        return Fitted(saved.encode(), importances, predictor(booster, params["num_threads"]))

    def _prepare(self, candidate: Candidate) -> tuple[dict[str, Any], dict[object, tuple[lgb.Dataset, ...]]]:
        params = {"num_threads": self.threads} | candidate.params | _QUIET
        binning = repr([params.get(name) for name in BINNING])
        self._binnings[binning] = self._binnings.pop(binning, {})
        if len(self._binnings) > _BINNINGS_KEPT:
            del self._binnings[next(iter(self._binnings))]
        return params, self._binnings[binning]

    def _bin(self, params: dict[str, Any], rows: Ints | slice, reference: lgb.Dataset | None = None) -> lgb.Dataset:
        queries = self.table.truth.query
        sizes = None
        if queries is not None and reference is None:  # LightGBM trains on a query's rows side by side
            rows = np.arange(len(queries))[rows][np.argsort(queries[rows], kind="stable")]
            sizes = np.unique(queries[rows], return_counts=True)[1]
        matrix, y, weight, exposure = self.table.data(rows)
        offset = None if exposure is None else np.log(exposure)
        if self.table.start is not None:
            offset = self.table.start[rows]
        return lgb.Dataset(
            matrix, y.astype(np.float32), reference, weight, sizes, init_score=offset, params=params
        ).construct()


class GrowingBooster(Learner):
    """A LightGBM model that grows on one fold.

    LightGBM keeps validation predictions current as it trains, so a copy of them saves predicting later."""

    snapshot_share = 0.25  # predicting again is cheap here

    def __init__(self, booster: lgb.Booster, table: Table, fold: Fold, threads: int) -> None:
        super().__init__()
        self._booster = booster
        self._table = table
        self._threads = threads
        self._fold = fold
        self._iterations: dict[int, int] = {}  # a round that finds no split adds no tree

    def grow_to(self, rounds: int) -> None:
        for _ in range(rounds - self.rounds):
            self._booster.update()
        self.rounds = rounds
        self._iterations[rounds] = self._booster.current_iteration()
        self._booster.eval_valid(self._take_snapshot)

    def compute(self, rounds: int) -> Floats:
        valid = self._table.take(self._fold.valid)
        predictions = predictor(self._booster, self._threads, self._iterations[rounds])(valid.matrix, valid.exposure)
        return added_to(valid.start, predictions, valid.schema.target.has_classes)

    def _take_snapshot(self, predictions: np.ndarray, _: lgb.Dataset) -> list[Any]:
        self.keep(self.rounds, predictions.copy())
        return []
