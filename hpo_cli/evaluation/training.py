"""Training candidates of any family behind their transforms."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from hpo_cli.arrays import Floats, Inputs
from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families import family_named
from hpo_cli.families.base import Learner, Trainer
from hpo_cli.transforms import Transforms, around, transformed, with_schemas
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.learning import sampled

_KEPT_BYTES = 300 << 20  # of transformed tables. Beyond that, those used longest ago are made again when needed


@dataclass(frozen=True)
class FittedCandidate:
    """Its `importances` and its `predict` are for the whole table's features."""

    saved: bytes
    importances: list[float]
    transforms: Transforms  # as they were fitted
    predict: Callable[[Inputs], Floats]


@dataclass(frozen=True)
class _Stage:
    """The table after some transforms."""

    table: Table
    learned: Transforms = field(default_factory=dict)
    seconds: float = 0.0  # that learning took
    trainers: dict[str, Trainer] = field(default_factory=dict)  # by family; they hold its binned folds


class Trainers:
    def __init__(self, table: Table, threads: int) -> None:
        self.table = table
        self._threads = threads
        self._plain = _Stage(table)
        self._stages: dict[tuple[object, ...], _Stage] = {}  # the latest last

    def start(self, candidate: Candidate, fold: Fold) -> tuple[Learner, Transforms, float]:
        """With the transforms that must undo its predictions, and the seconds that fitting those once takes."""
        stage = self._stage(candidate, fold)
        return (
            stage.trainers[candidate.family].start(candidate, fold),
            {**candidate.transforms, **stage.learned},
            stage.seconds,
        )

    def fit(self, candidate: Candidate) -> FittedCandidate:
        """On all rows, or on as many as the candidate says."""
        if candidate.most_rows is not None and candidate.most_rows < len(self.table):
            return Trainers(self.table.take(sampled(self.table, candidate.most_rows)), self._threads).fit(candidate)
        stage = self._stage(candidate, None)
        schema = self.table.schema
        fitted = stage.trainers[candidate.family].fit(candidate)
        transforms = {**candidate.transforms, **stage.learned}
        importances = fitted.importances
        predict = around([fitted.predict], transforms, schema)
        for _, transform, given in reversed([*with_schemas(transforms, schema)]):
            importances = transform.importances_before(importances, given)
        return FittedCandidate(fitted.saved, importances, transforms, lambda rows: predict(rows)[0])

    def _stage(self, candidate: Candidate, fold: Fold | None) -> _Stage:
        stage = self._plain
        key = tuple[object, ...]()
        for name, step in candidate.transforms.items():
            if step.effect_on_training is not None:
                key += (repr(step.effect_on_training), step.learns and fold and (fold.repeat, fold.name))
                stage = self._stages.pop(key) if key in self._stages else _after(stage, name, step, fold)
                self._stages[key] = stage
        for old in list(self._stages):
            is_stale = "mask" in candidate.transforms and old[0] != key[0]  # a mask seldom comes back
            if old != key and (
                is_stale or sum(kept.table.matrix.nbytes for kept in self._stages.values()) > _KEPT_BYTES
            ):
                del self._stages[old]
        if candidate.family not in stage.trainers:
            stage.trainers[candidate.family] = family_named(candidate.family).trainer(stage.table, self._threads)
        return stage


def _after(stage: _Stage, name: str, step: Transform, fold: Fold | None) -> _Stage:
    if not step.learns:
        return _Stage(transformed(stage.table, step), stage.learned, stage.seconds)
    started = time.perf_counter()
    step, of_training_rows = step.fitted(stage.table if fold is None else stage.table.take(fold.train))
    table = transformed(stage.table, step)
    if of_training_rows is not None:
        table.matrix[slice(None) if fold is None else fold.train] = of_training_rows
    return _Stage(table, {**stage.learned, name: step}, stage.seconds + time.perf_counter() - started)
