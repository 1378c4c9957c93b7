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
from hpo_cli.families.base import Fitted, Learner, Trainer
from hpo_cli.families.sklearn.encoding import predictions, targets
from hpo_cli.families.sklearn.forest_arrays import Forest


def _imputer(candidate: Candidate) -> Any:
    """Gives an imputer under monotone constraints or absolute error, and else None.

    With other settings, trees find a side for missing values themselves."""
    needs_one = "monotonic_cst" in candidate.params or candidate.params["criterion"] == "absolute_error"
    return SimpleImputer(strategy="median", keep_empty_features=True) if needs_one else None


class ForestTrainer(Trainer):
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
        forest = self.forest(candidate).set_params(n_estimators=trees)
        imputer = _imputer(candidate)
        model = Pipeline([*([("impute", imputer)] if imputer else []), ("forest", forest)])
        data = self.table.data(rows)
        y, weight = targets(data, self.table.schema.target.has_classes)
        model.fit(finite_singles(data.matrix), y, forest__sample_weight=weight)
        forest.n_jobs = None  # threads would add the trees up in any order
        return model


class GrowingForest(Learner):
    """A random forest that grows on one fold.

    A warm start draws the same trees as one fit would. Each tree is let go once its predictions are added in."""

    def __init__(self, trainer: ForestTrainer, candidate: Candidate, fold: Fold) -> None:
        super().__init__()
        self._trainer = trainer
        self._candidate = candidate
        self._fold = fold
        train = trainer.table.data(fold.train)
        valid = trainer.table.data(fold.valid)
        self._train = finite_singles(train.matrix)
        self._valid = finite_singles(valid.matrix)
        if imputer := _imputer(candidate):
            self._train = imputer.fit_transform(self._train)
            self._valid = imputer.transform(self._valid)
        self._targets = targets(train, trainer.table.schema.target.has_classes)
        self._exposure = valid.exposure
        self._forest = trainer.forest(candidate).set_params(warm_start=True)
        self._sum: Floats = np.zeros(())

    def grow_to(self, rounds: int) -> None:
        self._forest.n_estimators = rounds
        with warnings.catch_warnings(), sklearn.config_context(skip_parameter_validation=True):
            warnings.filterwarnings("ignore", "class_weight presets")  # a risk only if the rows change between fits
            trees = self._forest.fit(self._train, *self._targets).estimators_
        for position in range(self.rounds, rounds):
            self._sum = self._sum + predictions(trees[position], self._valid, self._exposure)
            trees[position] = None
        self.rounds = rounds
        self.keep(rounds, self._sum / rounds)

    def compute(self, rounds: int) -> Floats:
        model = self._trainer.train(self._candidate, self._fold.train, rounds)
        return predictions(model, finite_singles(self._trainer.table.matrix[self._fold.valid]), self._exposure)
