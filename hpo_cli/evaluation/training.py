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
    """A candidate after its fit. `importances` and `predict` are for the whole table's features."""

    saved: bytes
    importances: list[float]
    transforms: Transforms  # as they were fitted
    predict: Callable[[Inputs], Floats]


@dataclass(frozen=True)
class _Stage:
    """The table after some transforms."""

    table: Table
    learned: Transforms = field(default_factory=dict)
    seconds: float = 0.0  # spent in fitting the learned transforms
    trainers: dict[str, Trainer] = field(default_factory=dict)  # by family; they hold its binned folds


class Trainers:
    def __init__(self, table: Table, threads: int) -> None:
        self.table = table
        self._threads = threads
        self._plain = _Stage(table)
        self._stages: dict[tuple[object, ...], _Stage] = {}  # the most recently used last

    def start(self, candidate: Candidate, fold: Fold) -> tuple[Learner, Transforms, float]:
        """Starts a candidate's learner on a fold.

        Gives the learner, the transforms that must undo its predictions, and the seconds that it takes to fit those
        transforms once."""
        stage = self._stage(candidate, fold)
        return (
            stage.trainers[candidate.family].start(candidate, fold),
            {**candidate.transforms, **stage.learned},
            stage.seconds,
        )

    def fit(self, candidate: Candidate) -> FittedCandidate:
        """Fits a candidate on all rows, or on a sample of its `most_rows`."""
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
        """Gives the table after the candidate's transforms, with a trainer of its family.

        Each stage on the way is cached under the transforms that led to it, and the fold that they learned from."""
        stage = self._plain
        key = tuple[object, ...]()
        fold_key = None if fold is None else (fold.repeat, fold.name)
        for name, step in candidate.transforms.items():
            if step.effect_on_training is None:
                continue
            learned_from = fold_key if step.learns else False
            key += (repr(step.effect_on_training), learned_from)
            stage = self._stages.pop(key) if key in self._stages else _after(stage, name, step, fold)
            self._stages[key] = stage
        self._evict_stages(key, has_mask="mask" in candidate.transforms)
        if candidate.family not in stage.trainers:
            stage.trainers[candidate.family] = family_named(candidate.family).trainer(stage.table, self._threads)
        return stage

    def _evict_stages(self, in_use: tuple[object, ...], has_mask: bool) -> None:
        """Drops the stages of other masks, and the least recently used while the cache is too large."""
        for key in list(self._stages):
            if key == in_use:
                continue
            is_stale = has_mask and key[0] != in_use[0]  # a mask seldom comes back
            cached_bytes = sum(stage.table.matrix.nbytes for stage in self._stages.values())
            if is_stale or cached_bytes > _KEPT_BYTES:
                del self._stages[key]


def _after(stage: _Stage, name: str, step: Transform, fold: Fold | None) -> _Stage:
    if not step.learns:
        return _Stage(transformed(stage.table, step), stage.learned, stage.seconds)
    started = time.perf_counter()
    step, of_training_rows = step.fitted(stage.table if fold is None else stage.table.take(fold.train))
    table = transformed(stage.table, step)
    if of_training_rows is not None:
        table.matrix[slice(None) if fold is None else fold.train] = of_training_rows
    return _Stage(table, {**stage.learned, name: step}, stage.seconds + time.perf_counter() - started)
