"""Training candidates of any family behind their transforms."""

from hpo_cli.candidate import Candidate
from hpo_cli.data.folds import Fold
from hpo_cli.data.table import Table
from hpo_cli.families import family_named
from hpo_cli.families.base import Fitted, Learner, Trainer
from hpo_cli.transforms import Transforms, around, transformed, with_schemas


class Trainers:
    """A family's trainer is kept until its transforms change, since it holds binned folds."""

    def __init__(self, table: Table, threads: int) -> None:
        self.table = table
        self._threads = threads
        self._effects: dict[str, list[object]] = {}
        self._kept: dict[tuple[str, object], tuple[Trainer, Transforms]] = {}

    def start(self, candidate: Candidate, fold: Fold) -> tuple[Learner, Transforms]:
        """The learner's predictions are still to be `undone` by those transforms."""
        trainer, transforms = self._prepared(candidate, fold)
        return trainer.start(candidate, fold), transforms

    def fit(self, candidate: Candidate) -> Fitted:
        """On all rows. Its `importances` and its `predict` are for the whole table's features."""
        (trainer, transforms), schema = self._prepared(candidate, None), self.table.schema
        fitted = trainer.fit(candidate)
        importances = fitted.importances
        for _, transform, given in reversed([*with_schemas(transforms, schema)]):
            importances = transform.importances_before(importances, given)
        return Fitted(fitted.saved, importances, around(fitted.predict, transforms, schema), transforms)

    def _prepared(self, candidate: Candidate, fold: Fold | None) -> tuple[Trainer, Transforms]:
        family, transforms = candidate.family, candidate.transforms
        effects = [effect for step in transforms.values() if (effect := step.effect_on_training) is not None]
        if self._effects.setdefault(family, effects) != effects:
            self._effects, self._kept = {family: effects}, {}
        by_fold = fold is not None and any(step.learns for step in transforms.values())
        key = (family, (fold.repeat, fold.name) if fold and by_fold else None)
        if key not in self._kept:
            table, learned = self.table, {}
            for name, step in transforms.items():
                if step.learns:
                    learned[name] = step = step.fitted(table if fold is None else table.take(fold.train))
                table = transformed(table, step)
            self._kept[key] = family_named(family).trainer(table, self._threads), learned
        trainer, fitted = self._kept[key]
        return trainer, {**transforms, **fitted}
