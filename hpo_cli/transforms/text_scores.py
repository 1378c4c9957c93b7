"""Free text as a feature: what a ridge regression on its TF-IDF predicts of the target."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from hpo_cli.arrays import Flags, Floats, Inputs, Ints
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.metrics import weights_of
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.learning import inner_folds, targets_of, with_numbers

_PENALTY = 2.0  # rows have length 1, so one penalty suits long and short texts
_FEWEST_ROWS = 2  # for a term; one that a single row has can only be memorised
_MOST_WEIGHTS = 200_000  # terms times outputs, which bounds the saved model
_MOST_CLASSES = 20  # the most common get a score; each takes a regression of its own


@dataclass(frozen=True)
class TextModel:
    column: str
    terms: list[int]
    idf: list[float]
    weights: list[list[float]]  # by output

    @cached_property
    def _arrays(self) -> tuple[Ints, Floats, Floats]:
        return np.array(self.terms, np.int64), np.array(self.idf), np.array(self.weights).T

    def scores(self, counts: Any) -> Floats:
        terms, idf, weights = self._arrays
        return np.asarray(_tf_idf(counts[:, terms], idf) @ weights)


def _tf_idf(counts: Any, idf: Floats) -> Any:
    """Weighs counts as scikit-learn's TF-IDF does with `sublinear_tf`.

    That class is not used, because its fitted state would not load under another version.
    """
    weighted = counts.copy()
    weighted.data = (1 + np.log(weighted.data)) * idf[weighted.indices]
    lengths = np.sqrt(np.asarray(weighted.power(2).sum(axis=1)).ravel())
    weighted.data /= np.repeat(lengths, np.diff(weighted.indptr))
    return weighted


@dataclass(frozen=True)
class TextScores(Transform):
    """Replaces each text's number of words by its first score. With several classes, the other scores go last."""

    models: tuple[TextModel, ...] = ()
    learns = True

    def fitted(self, training_rows: Table) -> tuple[Self, Floats]:
        from sklearn.linear_model import Ridge

        table = training_rows
        targets = targets_of(training_rows, _MOST_CLASSES)
        weights = weights_of(training_rows.truth)
        targets = targets - np.average(targets, axis=0, weights=weights)
        weights = weights / weights.mean()
        targets /= np.sqrt(np.average(targets**2, axis=0, weights=weights).mean()) or 1
        models: list[TextModel] = []
        scores: list[Floats] = []
        for name in table.schema.texts:
            rows_with = np.bincount(table.texts[name].indices, minlength=1)
            common = np.flatnonzero(rows_with >= _FEWEST_ROWS)
            terms = np.sort(common[np.argsort(-rows_with[common], kind="stable")][: _MOST_WEIGHTS // targets.shape[1]])
            idf = (1 + np.log((1 + len(table)) / (1 + rows_with[terms]))).round(4)
            tf_idf = _tf_idf(table.texts[name][:, terms], idf)

            def coefficients(rows: Flags, tf_idf: Any = tf_idf) -> Floats:
                if not tf_idf.shape[1] or not weights[rows].any():
                    return np.zeros((targets.shape[1], tf_idf.shape[1]))
                ridge = Ridge(_PENALTY, fit_intercept=False, tol=1e-3).fit(tf_idf[rows], targets[rows], weights[rows])
                return np.asarray(ridge.coef_).reshape(targets.shape[1], -1).round(5)

            scores.append(np.empty(targets.shape))
            for teaching, taught in inner_folds(table):
                scores[-1][taught] = tf_idf[taught] @ coefficients(teaching).T
            whole = coefficients(np.ones(len(table), np.bool_))
            models.append(TextModel(name, terms.tolist(), idf.tolist(), whole.tolist()))
        fitted = replace(self, models=tuple(models))
        return fitted, fitted._placed(scores, table.matrix, table.schema)

    def _placed(self, scores: list[Floats], matrix: Floats, schema: Schema) -> Floats:
        matrix = np.hstack([matrix, *(score[:, 1:] for score in scores)])
        for model, score in zip(self.models, scores, strict=True):
            matrix[:, schema.features.index(model.column)] = score[:, 0]
        return matrix

    def schema_after(self, schema: Schema) -> Schema:
        return with_numbers(schema, sum(len(model.weights) - 1 for model in self.models))

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        scores = [model.scores(given.texts[model.column]) for model in self.models]
        return replace(given, matrix=self._placed(scores, given.matrix, schema))

    def to_sources(self, amounts: Floats, schema: Schema) -> Floats:
        before, others = np.split(amounts.copy(), [len(schema.features)], axis=-1)
        for model in self.models:
            of_text, others = np.split(others, [len(model.weights) - 1], axis=-1)
            before[..., schema.features.index(model.column)] += of_text.sum(axis=-1)
        return before

    def exported(self, schema: Schema) -> dict[str, Any]:
        step = "Replace the text {!r} by the out-of-fold predictions of a ridge regression on its TF-IDF."
        return {"steps": [step.format(name) for name in schema.texts]} if schema.texts else {}
