"""What each column is worth on unseen rows: how much the loss rises when its values are shuffled (Breiman, 2001).

A library's own importances are gains on the training rows, where a column of many random levels gains most."""

import math
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Folds
from hpo_cli.data.table import Table
from hpo_cli.evaluation.training import FittedCandidate, Trainers
from hpo_cli.metrics import Scorer, weights_of

# These bound the time, since every run pays for it.
_MOST_TRAINED = 10_000  # rows times outputs
_MOST_ROUNDS = 100
_MOST_RATE = 0.3
_MOST_COLUMNS = 40
_MOST_PREDICTED = 50_000  # rows times columns times outputs
_ENOUGH_ROWS = 400  # to score. A smaller table has more of its folds scored
_MOST_FOLDS = 3


def worth_of_features(candidate: Candidate, table: Table, folds: Folds, scorer: Scorer, threads: int) -> list[float]:
    """Each feature's share of the worth, by a small copy of the candidate. All are 0 if no column has any."""
    outputs = table.schema.target.outputs
    rises: list[list[Floats]] = [[] for _ in table.schema.columns]
    gains = np.zeros(table.matrix.shape[1])
    scored = 0
    for fold in folds.folds[::-1][:_MOST_FOLDS]:
        trained = _with_every_class(table, fold.train, max(2000, _MOST_TRAINED // outputs))
        fitted = Trainers(table.take(trained), threads).fit(_hurried(candidate))
        gains += fitted.importances
        columns = _most_used(table, fitted.importances)
        most = max(100, _MOST_PREDICTED // (outputs * max(10, len(columns))))
        unseen = table.take(fold.thinned(fold.name, most).valid)
        for column, rise in zip(columns, _rises(fitted, unseen, columns, scorer), strict=True):
            rises[column].append(rise)
        scored += len(fold.valid)
        if scored >= _ENOUGH_ROWS:
            break
    worth = np.array([_beyond_noise(np.concatenate(by_fold)) if by_fold else 0.0 for by_fold in rises])
    owners = _owners(table)
    by_feature = worth[owners] * gains / np.maximum(np.bincount(owners, gains), 1e-300)[owners]
    return list(map(float, by_feature / (by_feature.sum() or 1)))


def _owners(table: Table) -> Ints:
    """Gives the index of the column that each feature comes from."""
    return np.array([index for index, column in enumerate(table.schema.columns) for _ in column.features])


def _with_every_class(table: Table, rows: Ints, most: int) -> Ints:
    """Samples about `most` of the rows, with at least one of each class among them."""
    rows = np.random.default_rng(0).permutation(rows)
    firsts = np.unique(table.truth.y[rows], return_index=True)[1] if table.schema.target.has_classes else [0]
    return np.union1d(rows[:most], rows[firsts])


def _hurried(candidate: Candidate) -> Candidate:
    """Gives the candidate with fewer rounds, at a learning rate that makes up for them."""
    if candidate.rounds is None or candidate.rounds <= _MOST_ROUNDS:
        return replace(candidate, most_rows=None)
    params = dict(candidate.params)
    if (rate := params.get("learning_rate")) is not None:
        params["learning_rate"] = max(rate, min(_MOST_RATE, rate * candidate.rounds / _MOST_ROUNDS))
    return replace(candidate, params=params, rounds=_MOST_ROUNDS, most_rows=None)


def _most_used(table: Table, gains: list[float]) -> list[int]:
    by_column = np.bincount(_owners(table), gains)
    return [int(column) for column in np.argsort(-by_column, kind="stable")[:_MOST_COLUMNS] if by_column[column] > 0]


def _rises(fitted: FittedCandidate, unseen: Table, columns: list[int], scorer: Scorer) -> list[Floats]:
    """Gives, for each of the columns, the rise in each row's loss when that column is shuffled."""

    def losses(table: Table) -> Floats:
        return scorer.row_losses(unseen.truth, fitted.predict(table.inputs)) * weights_of(unseen.truth)

    before = losses(unseen)
    order = np.random.default_rng(0).permutation(len(unseen))
    rises: list[Floats] = []
    for column in columns:
        matrix = np.where(_owners(unseen) == column, unseen.matrix[order], unseen.matrix)
        name = unseen.schema.names[column]
        texts = {text: counts[order] if text == name else counts for text, counts in unseen.texts.items()}
        rises.append(losses(replace(unseen, matrix=matrix, texts=texts)) - before)
    return rises


def _beyond_noise(rises: Floats) -> float:
    """Gives the mean rise less its standard error, or 0 if that is not positive."""
    worth = float(rises.mean() - rises.std() / math.sqrt(len(rises)))
    return worth if worth > 0 else 0.0
