"""Training candidates of any family, each on its own columns. Families know nothing of masks."""

from dataclasses import replace

import numpy as np

from hpo_cli.candidate import Candidate
from hpo_cli.config.space import Values
from hpo_cli.data.masks import Mask
from hpo_cli.data.table import Table
from hpo_cli.families import family_named
from hpo_cli.families.protocol import Fitted, Trainer
from hpo_cli.problem import Problem


def candidate_for(family: str, values: Values, mask: Mask | None, table: Table, problem: Problem) -> Candidate:
    return replace(family_named(family).candidate(values, problem.narrowed(table.schema, mask)), mask=mask)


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
        if candidate.family not in self._trainers:
            self._trainers[candidate.family] = family_named(candidate.family).trainer(self._narrowed, self._threads)
        return self._trainers[candidate.family]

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
