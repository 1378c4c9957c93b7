"""Each column's effect on each row's prediction. The effects and a baseline add up to the prediction."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from hpo_cli.arrays import Flags, Floats, Inputs, Ints, Predict, added_to
from hpo_cli.data.schema import Schema
from hpo_cli.errors import HpoError
from hpo_cli.families import family_named
from hpo_cli.families.base import Shap
from hpo_cli.families.links import unlinked
from hpo_cli.metrics import Threshold, predicted_codes
from hpo_cli.model.background import Background
from hpo_cli.model.member import Member
from hpo_cli.model.repeats import Repeats
from hpo_cli.transforms import Transforms, undone, with_schemas

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(12)
_MOST_LEFT = 0.02
_TINY_MOVE = 1e-7  # of a raw score. Below it, a secant is all rounding


@dataclass(frozen=True)
class Explanation:
    """Each row's baseline and column effects.

    They explain a number, or a probability: of two classes the positive one's, and of more the predicted one's."""

    baseline: Floats
    effects: Floats  # by row and column

    def columns(self, names: list[str]) -> dict[str, Floats]:
        return {"baseline": self.baseline} | {
            f"effect_{name}": effect for name, effect in zip(names, self.effects.T, strict=True)
        }


class LoadedMember(Protocol):
    """A member with its saved bytes, and the function that predicts with it."""

    @property
    def member(self) -> Member: ...

    @property
    def saved(self) -> bytes: ...

    @property
    def predict(self) -> Predict: ...


class Explainable(Protocol):
    """The parts of a model that explaining reads."""

    schema: Schema
    threshold: Threshold
    background: Background
    repeats: Repeats | None

    @property
    def trials(self) -> Sequence[tuple[Transforms, Sequence[LoadedMember]]]:
        """Each trial's transforms, and its members, which differ only by seed."""


class Explainer:
    def __init__(self, model: Explainable) -> None:
        self._model = model
        self._shaps = [
            [family_named(loaded.member.family).shap(loaded.saved) for loaded in seeds] for _, seeds in model.trials
        ]
        profile = model.background.profile
        self._typical = np.array([profile.typical if profile else [np.nan] * len(model.schema.features)])

    def explain(self, rows: Inputs, predictions: Floats) -> Explanation:
        if not len(predictions):
            return Explanation(np.empty(0), np.empty((0, len(self._model.schema.columns))))
        explanation = self.of_members(rows, predictions)
        if self._model.repeats is not None:  # what a row's copies say is owed to no one column
            kept, added = self._model.repeats.recalled(rows, self._model.schema)
            baseline = kept[:, 0] * explanation.baseline + _of_class(added, self._chosen(predictions))
            explanation = Explanation(baseline, kept * explanation.effects)
        # What is left is rounding, as some libraries count in 32 bits.
        left = (
            _of_class(predictions, self._chosen(predictions)) - explanation.baseline - explanation.effects.sum(axis=1)
        )
        sizes = np.abs(explanation.effects)
        total = sizes.sum(axis=1)
        if (np.abs(left) > _MOST_LEFT * (total + np.abs(explanation.baseline)) + _TINY_MOVE).any():
            raise HpoError("This model's effects do not add up to its predictions, so hpo cannot explain it.")
        spread = sizes * np.divide(left, total, out=np.zeros_like(left), where=total > 0)[:, None]
        return Explanation(explanation.baseline + np.where(total > 0, 0, left), explanation.effects + spread)

    def of_members(self, rows: Inputs, predictions: Floats) -> Explanation:
        baseline = np.zeros(len(predictions))
        effects = np.zeros(rows.matrix.shape)
        for (transforms, seeds), shaps in zip(self._model.trials, self._shaps, strict=True):
            explained = self._of_trial(transforms, seeds, shaps, rows, self._chosen(predictions))
            for loaded, explanation in zip(seeds, explained, strict=True):
                baseline += loaded.member.share * explanation.baseline
                effects += loaded.member.share * explanation.effects
        firsts = np.cumsum([0, *(len(column.features) for column in self._model.schema.columns[:-1])])
        return Explanation(baseline, np.add.reduceat(effects, firsts, axis=1))

    def _of_trial(
        self,
        transforms: Transforms,
        seeds: Sequence[LoadedMember],
        shaps: list[Shap | None],
        rows: Inputs,
        chosen: Ints,
    ) -> Iterator[Explanation]:
        steps = list(with_schemas(transforms, self._model.schema))
        of_start = None
        typical = Inputs(
            self._typical, None, {name: type(counts)((1, counts.shape[1])) for name, counts in rows.texts.items()}
        )
        for _, transform, given in steps:
            start_effects = transform.start_effects(rows)
            if start_effects is not None:
                of_start = start_effects
            rows = transform.inputs(rows, given)
            typical = transform.inputs(typical, given)
        for loaded, shap in zip(seeds, shaps, strict=True):
            if shap is None:
                predict = partial(_predicted, loaded.predict, transforms, self._model.schema, chosen)
                explanation = _by_steps(predict, rows, typical, of_start)
            else:
                explanation = _from_shap(shap, transforms, rows, of_start, chosen)
            effects = explanation.effects
            for _, transform, given in reversed(steps):
                effects = transform.to_sources(effects, given)
            yield Explanation(explanation.baseline, effects)

    def _chosen(self, predictions: Floats) -> Ints:
        """Gives the index of the output that is explained in each row."""
        if predictions.ndim == 1:
            return np.zeros(len(predictions), np.int64)
        return predicted_codes(predictions, self._model.threshold)


def _of_class(values: Floats, chosen: Ints) -> Floats:
    return values if values.ndim == 1 else values[np.arange(len(values)), chosen]


def _from_shap(shap: Shap, transforms: Transforms, rows: Inputs, of_start: Floats | None, chosen: Ints) -> Explanation:
    """Turns a library's SHAP values into effects on the prediction.

    SHAP values are on the raw scale. They are scaled by the mean slope between the baseline and the row."""
    values = shap.values(rows.matrix, rows.exposure)
    parts = values[:, :, :-1]
    origin = values[:, :, -1]
    if of_start is not None and rows.start is not None:
        parts = parts + of_start
        origin = origin + rows.start.reshape(origin.shape) - of_start.sum(axis=2)

    def finished(raw: Floats) -> Floats:
        linked = unlinked(raw, shap.link)
        return undone(linked if rows.exposure is None else linked * rows.exposure, transforms)

    move = parts.sum(axis=2)
    baseline = _of_class(finished(origin), chosen)
    if shap.link == "softmax":
        slopes = np.zeros_like(origin)
        for node, weight in zip((_NODES + 1) / 2, _NODE_WEIGHTS / 2, strict=True):
            chances = finished(origin + node * move)
            is_chosen = np.arange(origin.shape[1]) == chosen[:, None]
            slopes += weight * _of_class(chances, chosen)[:, None] * (is_chosen - chances)
    else:
        least = _TINY_MOVE * np.maximum(1, np.abs(origin))
        move = np.where(np.abs(move) < least, least, move)
        slopes = (finished(origin + move) - baseline)[:, None] / move
    return Explanation(baseline, np.einsum("rof,ro->rf", parts, slopes))


def _predicted(predict: Predict, transforms: Transforms, schema: Schema, chosen: Ints, rows: Inputs) -> Floats:
    predictions = added_to(rows.start, predict(rows.matrix, rows.exposure), schema.target.has_classes)
    return _of_class(undone(predictions, transforms), chosen)


def _by_steps(
    predict: Callable[[Inputs], Floats], rows: Inputs, typical: Inputs, of_start: Floats | None
) -> Explanation:
    """Gives the effects for a model that has no SHAP values of its own.

    A typical row is turned into each row one feature at a time, once in each direction. That gives the Shapley values
    against the typical row, exactly so where features act alone or in pairs."""

    def with_own(is_own: Flags) -> Floats:
        start = rows.start
        if start is not None and of_start is not None:
            start = start - (of_start @ ~is_own).reshape(start.shape)
        return predict(replace(rows, matrix=np.where(is_own, rows.matrix, typical.matrix), start=start))

    features = np.arange(rows.matrix.shape[1])
    forward = np.column_stack([with_own(features < count) for count in range(len(features) + 1)])
    backward = np.column_stack([with_own(features >= count) for count in range(len(features) + 1)])
    return Explanation(forward[:, 0], (np.diff(forward) - np.diff(backward)) / 2)
