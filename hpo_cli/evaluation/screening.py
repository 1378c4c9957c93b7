"""A first look at which columns matter: their importance beside shuffled copies, which cannot matter.

The idea is Boruta's (Kursa and Rudnicki, 2010), cut down to one pass.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.problem import Problem

_FITS = 10
_LEAST_FITS = 2  # one for each of _KINDS
_ROW_SHARE = 0.8  # so that the fits differ, and a column's luck averages out
_TEXT_RELEVANCE = 3.0  # well above luck
_MOST_CELLS = 250_000  # of one fit, so that screening stays short on any table
_LEAST_ROWS = 1000  # that one fit may take, however wide the table is
_SHARED = {"learning_rate": 0.15, "min_data_in_leaf": 5, "max_bin": 31}
# Greedy trees single out strong columns, and random ones find those that matter only together.
_KINDS = (
    _SHARED | {"num_leaves": 16, "feature_fraction": 0.6, "num_iterations": 60},
    _SHARED | {"num_leaves": 31, "feature_fraction": 0.8, "num_iterations": 100, "extra_trees": True},
)


def relevance_of_columns(problem: Problem, threads: int, is_late: Callable[[], bool]) -> list[float]:
    """Gives each column's importance, where 1 is what a shuffled copy exceeds one time in twenty.

    Rows that are set aside for the verdict take no part. Once `is_late` is true, fewer fits are made."""
    table = problem.table
    rng = np.random.default_rng(problem.seed)
    family = family_named(REFERENCE_FAMILY)
    searched = np.unique(np.concatenate([rows for fold in problem.folds.folds for rows in (fold.train, fold.valid)]))
    most_rows = max(_LEAST_ROWS, _MOST_CELLS // (problem.features * max(1, problem.classes - 1)))
    schema = replace(table.schema, columns=table.schema.columns * 2)
    doubled = replace(problem, table=replace(table, schema=schema, texts={}), directions={})
    owners = [index for index, column in enumerate(schema.columns) for _ in column.features]
    shares = []
    for fit in range(_FITS):
        if fit >= _LEAST_FITS and is_late():
            break
        rows = rng.choice(searched, min(most_rows, round(_ROW_SHARE * len(searched))), replace=False)
        sample = table.take(rows)
        sample = replace(sample, schema=schema, matrix=np.hstack([sample.matrix, rng.permutation(sample.matrix)]))
        candidate = family.reseeded(family.candidate(_KINDS[fit % len(_KINDS)], doubled), fit)
        gains = np.bincount(owners, Trainers(sample, threads).fit(candidate).importances)
        shares.append(gains / (gains.sum() or 1))
    real, shuffled = np.hsplit(np.array(shares), 2)
    # A text stands here as its number of words, which says nothing of what its words are worth.
    least = [_TEXT_RELEVANCE if column.kind == "text" else 0 for column in table.schema.columns]
    return [round(float(ratio), 3) for ratio in np.maximum(least, _against_luck(real, shuffled))]


def _against_luck(real: Floats, shuffled: Floats) -> Floats:
    # A column with many distinct values gains more by luck than a flag does, so each is held to its own copy too.
    usual = (shuffled.mean(axis=0) + shuffled.mean()) / 2 + 1e-6
    return np.asarray(real.mean(axis=0) / usual / max(1.0, float(np.quantile(shuffled / usual, 0.95))))
