"""Folds of fewer rows, for trials that cannot afford all of them."""

from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Ints
from hpo_cli.data.folds import Fold
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.metrics import weights_of
from hpo_cli.problem import Problem

_SCOUTED_VALUES = 50_000  # a scout then takes about a second
_LEAST_SCOUTED_ROWS = 5000
_LEAST_SAVING = 2  # in rows. On smaller tables, scouts did no better than as many seconds of real trials
_FEWEST_OF_A_CLASS = 20
_LEAST_SCORED_ROWS = 30_000


def scouting_fold(problem: Problem) -> Fold | None:
    """Gives a sample of the last fold for scouts, or None if a sample would save or say too little.

    Of folds in time, the last has the most history."""
    last = problem.folds.folds[-1]
    most = max(_LEAST_SCOUTED_ROWS, _SCOUTED_VALUES // problem.outputs)
    if _LEAST_SAVING * most > len(last.train) or problem.schema.query:
        return None
    fold = last.thinned("scouting", most)
    for truth in map(problem.table.truth.take, (fold.train, fold.valid)):
        sizes = np.unique(truth.y[weights_of(truth) > 0], return_counts=True)[1]
        lacks_a_class = problem.has_classes and (sizes >= _FEWEST_OF_A_CLASS).sum() < problem.classes
        if len(sizes) < 2 or lacks_a_class:
            return None
    return fold


def sampled_folds(problem: Problem, most: int) -> tuple[tuple[Fold, ...], Ints]:
    """Gives folds that train on at most `most` rows, and the places of the stored predictions among theirs.

    The folds score few rows beside the stored ones."""
    folds = problem.folds.folds
    kept = kept_positions(problem.table, problem.folds)
    ends = np.cumsum([0, *(len(fold.valid) for fold in folds)])
    more = np.linspace(0, ends[-1] - 1, max(0, _LEAST_SCORED_ROWS - len(kept))).astype(np.int64)
    scored = np.unique(np.concatenate([kept, more, ends[:-1]]))
    by_fold = zip(folds, np.split(scored, np.searchsorted(scored, ends[1:-1])), ends[:-1], strict=True)
    thinned = [
        replace(fold.thinned(f"{fold.name} of {most}", most), valid=fold.valid[places - start])
        for fold, places, start in by_fold
    ]
    return tuple(thinned), np.searchsorted(scored, kept)
