"""Reading a config's table, and settling how candidates are judged on it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hpo_cli.arrays import Ints, Truth
from hpo_cli.config.config import Config
from hpo_cli.data.findings import Finding
from hpo_cli.data.fingerprint import fingerprint_of_folds, fingerprint_of_table, row_keys
from hpo_cli.data.folds import Fold, Folds
from hpo_cli.data.schema import Schema
from hpo_cli.data.splits import Splits
from hpo_cli.data.table import Table, apply_schema, learn_table
from hpo_cli.data.text import stacked, text_keys
from hpo_cli.errors import InputError, counted
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.inspection.choosing import choose, cv_under, folds_under, table_under
from hpo_cli.inspection.copies import copies_in
from hpo_cli.inspection.missing_codes import refuse_missing_codes
from hpo_cli.inspection.units import problem_under
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_builtin, read_file, read_frame
from hpo_cli.metrics import METRICS, weights_of
from hpo_cli.problem import Choices, Problem, check_scorable, expected_task

_SCOUTED_VALUES, _LEAST_SCOUTED_ROWS = 50_000, 5000  # a scout then takes about a second
_LEAST_SAVING = 2  # in rows. On smaller tables, scouts did no better than as many seconds of real trials
_FEWEST_OF_A_CLASS = 20
_LEAST_SCORED_ROWS = 30_000


@dataclass(frozen=True)
class Setup:
    table: Table
    problem: Problem
    folds: Folds
    keep: tuple[int, ...]  # columns that no mask drops
    source: str
    form: str
    test: Table | None = None  # the test file's rows, or those that the folds set aside

    @cached_property
    def kept(self) -> Ints:
        """Which of a trial's out-of-fold predictions are stored."""
        return kept_positions(self.table, self.folds)

    @cached_property
    def scouting_fold(self) -> Fold | None:
        """A sample of the last fold, which in time has the most history. None if it would save or say too little."""
        fold = self.folds.folds[-1].thinned(
            "scouting", max(_LEAST_SCOUTED_ROWS, _SCOUTED_VALUES // self.problem.outputs)
        )
        if _LEAST_SAVING * len(fold.train) > len(self.folds.folds[-1].train) or self.table.schema.query:
            return None
        for truth in map(self.table.truth.take, (fold.train, fold.valid)):
            y = truth.y[weights_of(truth) > 0]
            sizes = np.unique(y, return_counts=True)[1]
            lacks_a_class = self.problem.has_classes and (sizes >= _FEWEST_OF_A_CLASS).sum() < self.problem.classes
            if len(sizes) < 2 or lacks_a_class:
                return None
        return fold

    def sampled_folds(self, most: int) -> tuple[tuple[Fold, ...], Ints]:
        """They train on at most so many rows, and score few beside those that are kept. With the places of those."""
        folds = self.folds.folds
        ends = np.cumsum([0, *(len(fold.valid) for fold in folds)])
        more = np.linspace(0, ends[-1] - 1, max(0, _LEAST_SCORED_ROWS - len(self.kept))).astype(np.int64)
        scored = np.unique(np.concatenate([self.kept, more, ends[:-1]]))
        by_fold = zip(folds, np.split(scored, np.searchsorted(scored, ends[1:-1])), ends[:-1], strict=True)
        thinned = [
            replace(fold.thinned(f"{fold.name} of {most}", most), valid=fold.valid[at - start])
            for fold, at, start in by_fold
        ]
        return tuple(thinned), np.searchsorted(scored, self.kept)

    @property
    def _ranks_by_labels(self) -> bool:
        return any(METRICS[name].labels for name in (self.problem.metric, *self.problem.objectives) if name in METRICS)

    def identity(self) -> dict[str, Any]:
        problem, schema = self.problem, self.table.schema
        return {
            "table": fingerprint_of_table(self.table),
            "task": problem.task,
            "positive": schema.target.classes[1].casefold() if problem.task == "binary" else None,
            "loss": problem.loss.model_dump(exclude_none=True),
            "metric": problem.metric,
            "monotone": {name: way for name, way in zip(schema.features, problem.monotone, strict=False) if way},
            # Other metrics do not depend on the cut, which is then free to change.
            "threshold": problem.decision.threshold if self._ranks_by_labels else None,
            "costs": vars(costs) if (costs := problem.decision.costs) and self._ranks_by_labels else None,
            "seed": problem.seed,
            "folds": {"kind": self.folds.description, "rows": fingerprint_of_folds(self.folds)},
        }


def make_setup(config: Config, notices: list[str], stored: tuple[Schema, Choices] | None = None) -> Setup:
    """Under a study's `stored` schema and choices, or else under new ones."""
    cells = _read_training_cells(config)
    notices.extend(cells.notices)
    table = learn_table(
        cells, config.table, config.cv, expected_task(config), notices, stored=stored[0] if stored else None
    )
    if stored is None:
        choices, table = choose(config, cells, table)
    else:
        choices = stored[1]
        table = table_under(config, choices, cells, table)
    problem = problem_under(config, choices, cells, table)
    folds = folds_under(config, choices, table, problem)
    return Setup(table, problem, folds, _kept_columns(config, cells, table), cells.source, cells.form)


def _read_training_cells(config: Config) -> Cells:
    data = config.table
    try:
        if data.frame is not None:
            return read_frame(data.frame.rows)
        return read_builtin(str(data.builtin)) if data.path is None else read_file(data.path, data)
    except InputError as error:
        raise InputError(str(error), ("data",) if data.frame else ("data", "path")) from None


def _kept_columns(config: Config, cells: Cells, table: Table) -> tuple[int, ...]:
    features, names = table.schema.names, {cells.find(name, ("keep",)) for name in config.keep}
    if unseen := sorted(names.difference(features)):
        raise InputError(f"{unseen[0]!r} is not a feature. Remove it here, or let the model see it.", ("keep",))
    return tuple(index for index, name in enumerate(features) if name in names)


def rows_for_the_verdict(config: Config, setup: Setup, notices: list[str], findings: list[Finding]) -> Table | None:
    """The test file's, or those that the folds set aside."""
    data, key, table = config.table, ("data", "test"), setup.table
    if data.test is None:
        return None if setup.folds.holdout is None else table.take(setup.folds.holdout.valid)
    try:
        test = apply_schema(
            read_file(data.test, data), table.schema, data, cv_under(config, setup.problem.choices), notices
        )
    except InputError as error:
        raise InputError(str(error), key) from None
    if not table.schema.target.has_classes:
        trained_on = test.truth.y[(table.truth.y.min() <= test.truth.y) & (test.truth.y <= table.truth.y.max())]
        refuse_missing_codes(table.schema.target.name, test.truth.y, {*data.not_missing, *trained_on.tolist()}, key)
    new = _new_rows(test, table)
    if not len(new):
        raise InputError("these are the training rows, on which any model looks good. Name other rows.", key)
    if len(new) < len(test):
        text = f"{len(test) - len(new):,} of the test file's {counted(len(test), 'row')} are copies of training rows"
        findings.append(Finding("test", (), f"{text}, and are left out of its score."))
        test = test.take(new)
    check_scorable(setup.problem, test.truth, "the test file", key)
    return replace(test, splits=replace(test.splits, copies=copies_in(test)))


def _by_query(keys: np.ndarray, queries: Ints) -> np.ndarray:
    """A hash of each query's rows, in any order."""
    np.add.at(sums := np.zeros(int(queries.max()) + 1, np.uint64), queries, keys)
    return sums


def _new_rows(test: Table, table: Table) -> np.ndarray:
    """Where rows are alike by nature, a match is no copy, unless the very same rows come in the same order."""
    matrix, y = np.concatenate([table.matrix, test.matrix]), np.concatenate([table.truth.y, test.truth.y])
    texts = {name: stacked(table.texts[name], counts) for name, counts in test.texts.items()}
    copies = copies_in(replace(table, matrix=matrix, truth=Truth(y), splits=Splits(), texts=texts))
    if copies is not None:
        return np.flatnonzero(~np.isin(copies[len(table) :], copies[: len(table)]))
    keys = row_keys([*matrix.T, *text_keys(texts), y], len(y))
    if table.truth.query is not None and test.truth.query is not None:
        known, given = (
            _by_query(*pair)
            for pair in ((keys[: len(table)], table.truth.query), (keys[len(table) :], test.truth.query))
        )
        return np.flatnonzero(~np.isin(given, known)[test.truth.query])
    is_a_stretch = len(test) >= 20 and keys[len(table) :].tobytes() in keys[: len(table)].tobytes()
    return np.arange(0 if is_a_stretch else len(test))
