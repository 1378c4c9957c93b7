"""A small model on a sample, which answers a question about a table in a fraction of a second.

It never looks at the clock and has one thread, so a table gets the same answers on every machine."""

from dataclasses import dataclass, replace

import numpy as np

from hpo_cli.arrays import Floats, Ints, Truth
from hpo_cli.config.sections import Cv
from hpo_cli.data.folds import make_folds
from hpo_cli.data.splits import codes_of
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError
from hpo_cli.evaluation.cross_validation import CrossValidation
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import REFERENCE_FAMILY, family_named
from hpo_cli.metrics import Scorer, weights_of
from hpo_cli.problem import Problem
from hpo_cli.space.masks import mask_of

FOLDS = 3  # the fewest that train on most of the rows
FEWEST_ROWS = 40  # on fewer, no gap could be told from noise
# These four bound the time.
_MOST_ROWS = 4000
_MOST_COLUMNS = 30
_MOST_CLASSES = 5
_MOST_ROUNDS = 30
_FEWEST_UNITS = 200  # groups in a sample, so that large ones do not leave too few
_LOOKUP_CELLS = 1_000_000
_LOOKUP_BINS = 24
# Quick to learn, and as ready to memorise a level as a tuned model would be.
_SETTINGS = {
    "learning_rate": 0.25, "num_leaves": 20, "min_data_in_leaf": 5, "lambda_l2": 1.0, "max_bin": 127,
    "min_data_per_group": 3, "cat_smooth": 1.0, "cat_l2": 1.0, "max_cat_threshold": 256,
}  # fmt: skip


@dataclass(frozen=True)
class Predicted:
    """Out-of-fold predictions for some rows of a sample, in the sample's order."""

    rows: Ints
    truth: Truth
    values: Floats

    def only(self, rows: Ints) -> "Predicted":
        kept = np.flatnonzero(np.isin(self.rows, rows))
        return Predicted(self.rows[kept], self.truth.take(kept), self.values[kept])

    def losses(self, scorer: Scorer) -> Floats:
        return scorer.row_losses(self.truth, self.values) * weights_of(self.truth)

    def score(self, scorer: Scorer) -> float:
        return scorer.score(self.truth, self.values, scorer.threshold(self.truth, self.values))


def out_of_fold(sample: Table, problem: Problem, horizon: int | None = None, **settings: object) -> Predicted | None:
    """Gives a quick model's predictions, on folds of the kind that the sample's splits ask for.

    Gives None if the sample has too little for such folds.
    """
    try:
        folds = make_folds(sample, Cv.model_construct(folds=FOLDS, horizon=horizon), seed=0).folds
    except InputError:
        return None
    y = sample.truth.y
    weights = weights_of(sample.truth)
    needed = weights * y if problem.has_log_link else weights
    if not all(weights[fold.valid].any() and needed[fold.train].any() for fold in folds):
        return None
    problem = replace(problem, table=sample, directions={}, also_report=(), seed=0)
    candidate = family_named(REFERENCE_FAMILY).candidate(_SETTINGS | settings, problem)
    validation = CrossValidation(candidate, Trainers(sample, 1), folds, problem, lambda to: to.rounds <= _MOST_ROUNDS)
    rows = np.concatenate([fold.valid for fold in folds])
    order = np.argsort(rows)
    return Predicted(rows[order], sample.truth.take(rows[order]), validation.out_of_fold()[order])


def reading_texts(problem: Problem) -> Problem:
    """The problem for a quick model that reads what texts say, and not only how long they are."""
    return replace(problem, choices=replace(problem.choices, all_trials_read_text=True))


def sample_of(table: Table, always: tuple[str, ...] = ()) -> Table:
    """Samples a table for a quick model.

    It takes whole groups and sets of copies, the most common classes, and the strongest columns with those in `always`.
    """
    rng = np.random.default_rng(0)
    rows = np.arange(len(table))
    target = table.schema.target
    if target.has_classes:
        sizes = np.bincount(table.truth.y.astype(np.int64))
        common = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_CLASSES])
    else:
        common = rows[:0]
    if len(target.classes) > _MOST_CLASSES:
        rows = rows[np.isin(table.truth.y, common)]
    most = _MOST_ROWS // (2 if len(common) > 2 else 1)
    if len(rows) > most and (units := table.splits.units()) is not None:
        count = int(units.max()) + 1
        rows = rows[rng.permutation(count)[units[rows]] < max(_FEWEST_UNITS, count * most / len(rows))]
    sample = table.take(np.sort(rng.permutation(rows)[:most]))
    if len(target.classes) > _MOST_CLASSES:
        schema = replace(sample.schema, target=replace(target, classes=tuple(target.classes[code] for code in common)))
        y = np.searchsorted(common, sample.truth.y).astype(np.float64)
        sample = replace(sample, schema=schema, truth=replace(sample.truth, y=y))
    if len(sample.schema.columns) <= _MOST_COLUMNS:
        return sample
    kept = {*strongest_first(sample)[:_MOST_COLUMNS], *always}
    return sample.narrowed(mask_of(name in kept for name in sample.schema.names))


def strongest_first(sample: Table) -> list[str]:
    """Orders the column names by how much of the target their bins explain, less what as many bins would by chance."""
    sample = sample.take(
        np.arange(0, len(sample), max(1, min(len(sample) // 200, sample.matrix.size // _LOOKUP_CELLS)))
    )
    y = sample.truth.y
    rows = len(sample)
    targets = np.array(
        [y == code for code in np.unique(y)] if sample.schema.target.has_classes else [codes_of(y)], float
    )
    targets -= targets.mean(axis=1, keepdims=True)
    total = float((targets**2).sum()) or 1.0
    strength = {}
    for column, values in sample.by_column():
        bins = codes_of(np.nan_to_num(values, nan=-np.inf))
        if column.kind != "category":
            bins = bins * min(_LOOKUP_BINS, bins.max() + 1) // (bins.max() + 1)
        sizes = np.bincount(bins)
        explained = sum(float((np.bincount(bins, target) ** 2 / sizes).sum()) for target in targets) / total
        strength[column.name] = 1 - (1 - explained) * (rows - 1) / (rows - len(sizes)) if len(sizes) < rows else 0.0
    return sorted(strength, key=lambda name: -strength[name])
