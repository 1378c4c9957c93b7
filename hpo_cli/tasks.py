"""The kinds of thing that hpo predicts, and all that follows from the kind."""

from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Floats, Ints


@dataclass(frozen=True)
class Task:
    has_classes: bool  # and so probabilities as predictions, stratified folds, and the metrics for classes
    default_loss: str
    is_one_number: bool = True  # a row's prediction; of two classes, it is the positive one's probability

    def outputs(self, classes: int) -> int:
        """How many numbers are predicted for each row."""
        return 1 if self.is_one_number else classes

    def strata(self, y: Floats) -> Ints:
        """What folds share out evenly."""
        return y.astype(np.int64) if self.has_classes else np.zeros(len(y), np.int64)


TASKS = {
    "binary": Task(True, "logloss"),
    "multiclass": Task(True, "logloss", is_one_number=False),
    "regression": Task(False, "squared_error"),
}
