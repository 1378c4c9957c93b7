"""Reading a config's table, and settling how candidates are judged on it."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.config.config import Config
from hpo_cli.data.fingerprint import fingerprint_of_folds, fingerprint_of_table
from hpo_cli.data.folds import Fold, Folds
from hpo_cli.data.guesses import Guesses
from hpo_cli.data.keys import group_keys
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table, learn_table
from hpo_cli.errors import InputError
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.inspection.choosing import choose, folds_under, split_as_chosen, table_under
from hpo_cli.inspection.units import problem_under
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_builtin, read_file, read_frame
from hpo_cli.metrics import METRICS, weights_of
from hpo_cli.problem import Choices, Problem, check_folds, expected_task

_SCOUTED_VALUES, _LEAST_SCOUTED_ROWS = 50_000, 5000  # a scout then takes about a second
_LEAST_SAVING = 2  # in rows. On smaller tables, scouts did no better than as many seconds of real trials
_FEWEST_OF_A_CLASS = 20
_LEAST_SCORED_ROWS = 30_000
_FEWEST_SEEN_ROWS = 200  # that the second search scores, if it is to score only those of groups that a fold has seen


@dataclass(frozen=True)
class Setup:
    table: Table
    problem: Problem
    folds: Folds
    keep: tuple[int, ...]  # columns that no mask drops
    source: str
    form: str
    test: Table | None = None  # the test file's rows, or those that the folds set aside
    seen: "Setup | None" = None  # for the second search, which tunes for the groups that the table has
    whole_test: Table | None = None  # beside that: the test file's rows, with the group's column

    @cached_property
    def whole_table(self) -> Table:
        """With every column that the final model reads."""
        return self.table if self.seen is None else with_optional_group(self.seen.table, self.problem.choices)

    @cached_property
    def is_seen_in_test(self) -> Flags:
        """For each row of `whole_test`, whether its group was trained on."""
        assert self.whole_test is not None
        group = str(self.problem.choices.group)
        tested, trained = (group_keys(own.inputs, own.schema, group) for own in (self.whole_test, self.whole_table))
        return np.isin(tested, trained)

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
        choices = problem.choices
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
            "the second search's group": self.seen and fingerprint_of_table(self.seen.table)["features"][choices.group],
            "folds": {"kind": self.folds.description, "rows": fingerprint_of_folds(self.folds)},
        }


def with_optional_group(table: Table, choices: Choices) -> Table:
    """Rows need not name their group, unless its column is a feature for new groups too."""
    optional = None if choices.guesses.group_is_a_feature else choices.group
    return replace(table, schema=replace(table.schema, optional=optional))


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
        table = table_under(config, choices, cells, table)[0]
    setup = _setup_under(config, choices, cells, table)
    if config.cv.has_scheme or not choices.guesses.serves_seen_groups:
        return setup
    return replace(setup, seen=_setup_for_seen_groups(config, choices, cells, table))


def _setup_under(config: Config, choices: Choices, cells: Cells, table: Table) -> Setup:
    table = split_as_chosen(config, choices, cells, table)
    problem = problem_under(config, choices, cells, table)
    folds = folds_under(config, choices, table, problem)
    return Setup(table, problem, folds, _kept_columns(config, cells, table), cells.source, cells.form)


def _setup_for_seen_groups(config: Config, choices: Choices, cells: Cells, table: Table) -> Setup:
    """The table with the group's column, on folds that score the groups that they train on."""
    assert choices.group is not None
    keys = group_keys(table.inputs, table.schema, choices.group)
    guesses = Guesses(choices.guesses.likenesses)
    in_time = replace(choices, group=None, guesses=guesses, findings=(), alternatives=())
    shuffled = replace(in_time, time=())
    for ungrouped in (in_time, shuffled) if choices.time else (shuffled,):
        with suppress(InputError):  # the rows of groups that a fold has seen may lack a class
            setup = _setup_under(config, ungrouped, cells, table)
            scored = tuple(_scoring_only_seen(fold, keys) for fold in setup.folds.folds)
            folds = replace(setup.folds, folds=scored)
            check_folds(setup.problem, setup.table, folds)
            if sum(len(fold.valid) for fold in scored) >= _FEWEST_SEEN_ROWS:
                return replace(setup, folds=folds)
    return _setup_under(config, shuffled, cells, table)


def _scoring_only_seen(fold: Fold, keys: Floats) -> Fold:
    return replace(fold, valid=fold.valid[np.isin(keys[fold.valid], keys[fold.train])])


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
