"""Training and predicting with scikit-learn's random forest."""

import warnings
from typing import Any

import numpy as np
import sklearn
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline

from hpo_cli.arrays import Floats, Ints, finite_singles
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families.base import Fitted
from hpo_cli.families.sklearn.fitting import predictions, targets
from hpo_cli.families.sklearn.forest_arrays import Forest
from hpo_cli.families.snapshots import Snapshots


def _imputer(candidate: Candidate) -> Any:
    """Trees find a side for missing values themselves, except with these settings."""
    needs_one = "monotonic_cst" in candidate.params or candidate.params["criterion"] == "absolute_error"
    return SimpleImputer(strategy="median", keep_empty_features=True) if needs_one else None


class ForestTrainer:
    def __init__(self, table: Table, threads: int) -> None:
        self.table = table
        self.threads = threads

    def start(self, candidate: Candidate, fold: Fold) -> "GrowingForest":
        return GrowingForest(self, candidate, fold)

    def fit(self, candidate: Candidate) -> Fitted:
        assert candidate.rounds is not None
        model = self.train(candidate, slice(None), candidate.rounds)
        trees = [(tree.tree_.__getstate__()["nodes"], tree.tree_.value) for tree in model[-1].estimators_]
        forest = Forest.of(trees, model[0].statistics_ if len(model) > 1 else None)
        return Fitted(forest.dumps(), model[-1].feature_importances_.tolist(), forest.predict)

    def forest(self, candidate: Candidate) -> Any:
        kind = RandomForestClassifier if self.table.schema.target.has_classes else RandomForestRegressor
        return kind(**candidate.params, n_jobs=self.threads)

    def train(self, candidate: Candidate, rows: Ints | slice, trees: int) -> Any:
        forest, imputer = self.forest(candidate).set_params(n_estimators=trees), _imputer(candidate)
        model = Pipeline([*([("impute", imputer)] if imputer else []), ("forest", forest)])
        y, weight = targets(self.table, rows)
        model.fit(finite_singles(self.table.matrix[rows]), y, forest__sample_weight=weight)
        forest.n_jobs = None  # threads would add the trees up in any order
        return model


class GrowingForest:
    """A warm start draws the same trees as one fit would. Each is let go once its predictions are added in."""

    def __init__(self, trainer: ForestTrainer, candidate: Candidate, fold: Fold) -> None:
        self._trainer = trainer
        self._candidate = candidate
        self._fold = fold
        table = trainer.table
        self._train, self._valid = finite_singles(table.matrix[fold.train]), finite_singles(table.matrix[fold.valid])
        if imputer := _imputer(candidate):
            self._train, self._valid = imputer.fit_transform(self._train), imputer.transform(self._valid)
        self._targets = targets(table, fold.train)
        self._exposure = None if table.exposure is None else table.exposure[fold.valid]
        self._forest = trainer.forest(candidate).set_params(warm_start=True)
        self._sum: Floats = np.zeros(())
        self._trees = 0
        self._snapshots = Snapshots()

    def grow_to(self, rounds: int) -> None:
        self._forest.n_estimators = rounds
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.filterwarnings("ignore", "class_weight presets")  # a risk only if the rows change between fits
            trees = self._forest.fit(self._train, *self._targets).estimators_
        for position in range(self._trees, rounds):
            self._sum = self._sum + predictions(trees[position], self._valid, self._exposure)
            trees[position] = None
        self._trees = rounds
        self._snapshots.keep(rounds, self._sum / rounds)

    def predict(self, rounds: int) -> Floats:
        return self._snapshots.at(rounds, self._train_again)

    def _train_again(self, rounds: int) -> Floats:
        model = self._trainer.train(self._candidate, self._fold.train, rounds)
        return predictions(model, finite_singles(self._trainer.table.matrix[self._fold.valid]), self._exposure)
