"""Training candidates of any family, each on its own columns and scale. Families know of neither."""

from dataclasses import dataclass, replace

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.candidate import Candidate
from hpo_cli.config.space import Values
from hpo_cli.data.folds import Fold
from hpo_cli.data.masks import Mask
from hpo_cli.data.scaling import Scaling
from hpo_cli.data.table import Table
from hpo_cli.families import family_named
from hpo_cli.families.protocol import Fitted, Learner, Trainer
from hpo_cli.problem import Problem


def candidate_for(family: str, values: Values, mask: Mask | None, table: Table, problem: Problem) -> Candidate:
    return replace(family_named(family).candidate(values, problem.narrowed(table.schema, mask)), mask=mask)


@dataclass(frozen=True)
class _ScaledLearner:
    learner: Learner
    scaling: Scaling

    def grow_to(self, rounds: int) -> None:
        self.learner.grow_to(rounds)

    def predict(self, rounds: int) -> Floats:
        return self.scaling.undone(self.learner.predict(rounds))


@dataclass(frozen=True)
class _ScaledTrainer:
    """A trainer on scaled data, whose models take and give the user's own units."""

    trainer: Trainer
    scaling: Scaling
    features: list[str]

    def start(self, candidate: Candidate, fold: Fold) -> Learner:
        return _ScaledLearner(self.trainer.start(candidate, fold), self.scaling)

    def fit(self, candidate: Candidate) -> Fitted:
        fitted = self.trainer.fit(candidate)
        return replace(fitted, predict=self.scaling.around(fitted.predict, self.features))


class Trainers:
    """Keeps each family's trainer until the columns change, since a trainer holds the binned folds."""

    def __init__(self, table: Table, threads: int) -> None:
        self._table = table
        self._threads = threads
        self._mask: Mask | None = None
        self._narrowed = table
        self._trainers: dict[str, Trainer] = {}

    def of(self, candidate: Candidate) -> Trainer:
        if candidate.mask != self._mask:
            self._mask, self._narrowed, self._trainers = candidate.mask, self._table.narrowed(candidate.mask), {}
        scaling = candidate.scaling
        # In one study, a family's scalings differ only in what they do to predictions.
        if candidate.family not in self._trainers:
            table = self._narrowed if scaling is None else scaling.applied_to(self._narrowed)
            self._trainers[candidate.family] = family_named(candidate.family).trainer(table, self._threads)
        trainer = self._trainers[candidate.family]
        return trainer if scaling is None else _ScaledTrainer(trainer, scaling, self._narrowed.schema.features)

    def fit(self, candidate: Candidate) -> Fitted:
        """On all rows. Its `importances` and its `predict` are for the whole table's features."""
        fitted = self.of(candidate).fit(candidate)
        if candidate.mask is None:
            return fitted
        positions = self._table.schema.positions(candidate.mask)
        importances = np.zeros(self._table.matrix.shape[1])
        importances[positions] = fitted.importances
        return Fitted(
            fitted.saved, importances.tolist(), lambda matrix, exposure: fitted.predict(matrix[:, positions], exposure)
        )
