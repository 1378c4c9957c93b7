"""The kinds of thing that hpo predicts, and all that follows from the kind."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from hpo_cli.arrays import Floats, Ints

Kind = Literal["classes", "numbers", "queries"]


@dataclass(frozen=True)
class Task:
    of: Kind  # which metrics and losses fit it
    default_loss: str
    usual_metrics: tuple[str, ...]  # which `hpo evaluate` always gives
    is_one_number: bool = True  # a row's prediction; of two classes, it is the positive one's probability

    @property
    def has_classes(self) -> bool:
        """Whether the target is a class, which means probabilities as predictions, and stratified folds."""
        return self.of == "classes"

    def usual_loss(self, has_exposure: bool) -> str:
        return "poisson" if has_exposure and not self.has_classes else self.default_loss

    def outputs(self, classes: int) -> int:
        """How many numbers are predicted for each row."""
        return 1 if self.is_one_number else classes

    def strata(self, y: Floats) -> Ints:
        """Gives each row's stratum, which folds share out evenly: its class, or 0 without classes."""
        return y.astype(np.int64) if self.has_classes else np.zeros(len(y), np.int64)


TASKS = {
    "binary": Task("classes", "logloss", ("auc", "accuracy")),
    "multiclass": Task("classes", "logloss", ("accuracy",), is_one_number=False),
    "regression": Task("numbers", "squared_error", ("rmse", "mae")),
    "ranking": Task("queries", "lambdarank", ("ndcg", "map")),
}
