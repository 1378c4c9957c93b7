"""What is done to the data before a library sees it, and undone in its predictions, so that units make no difference.

Trees get ordinary numbers as they are, which keeps the export's steps few."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats, Inputs, Truth, unit_weights, with_odds
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError
from hpo_cli.transforms.base import Tolerance, Transform

# XGBoost makes no split that gains under 1e-6, and squares must fit in 32 bits.
_TARGET_SPREADS = (0.05, 1e6)
# Under a log link the target's mean is the Hessian, to which leaf sizes and penalties are compared.
_TARGET_MEANS = (0.02, 20.0)
# scikit-learn's trees take values within 1e-7 of each other for equal.
_FEATURE_SPREADS = (1e-3, 1e15)
_LEAST_DOUBLE = 1e-25  # LightGBM takes what is under 1e-35 for 0
_FARTHEST_CENTRE = 100  # in spreads; 32 bits then still hold five digits of the spread
_SAMPLE_ROWS = 5000  # enough for quartiles


@dataclass(frozen=True)
class Affine:
    offset: float = 0.0
    scale: float = 1.0

    def of(self, values: Floats) -> Floats:
        return (values - self.offset) / self.scale

    def formula(self, name: str) -> str:
        shifted = f"({name} {'-' if self.offset > 0 else '+'} {abs(self.offset)!r})" if self.offset else name
        return shifted if self.scale == 1 else f"{shifted} / {self.scale!r}"


@dataclass(frozen=True)
class Scaling(Transform):
    unit_weights: bool = False
    log1p: bool = False
    target: Affine = Affine()
    features: dict[str, Affine] = field(default_factory=dict)
    factor: float = 1.0  # brings the predictions to the targets' total, or to their least mape
    never_negative: bool = False
    log: bool = False
    odds: tuple[float, ...] = ()  # factors that undo a reweighting: one for each class, or of two for the positive one

    @property
    def effect_on_training(self) -> object:
        rest = replace(self, factor=1.0, never_negative=False, odds=())
        return None if rest == Scaling() else rest

    def truth(self, truth: Truth) -> Truth:
        weight = unit_weights(truth.weight) if self.unit_weights else truth.weight
        return Truth(self.target.of(self.logged(truth.y)), weight, truth.query)

    def logged(self, y: Floats) -> Floats:
        """The targets on the log scale, if they are fitted on one."""
        if self.log and (y <= 0).any():
            raise InputError("This model is fitted to the target's logarithm, which needs targets above 0. Mend them.")
        if self.log:
            return np.log(y)
        return np.log1p(y) if self.log1p else y

    def undone(self, predictions: Floats) -> Floats:
        if self.odds:
            return with_odds(predictions, np.array(self.odds))
        if self.target != Affine():
            predictions = predictions * self.target.scale + self.target.offset
        if self.log1p:
            predictions = np.expm1(predictions)
        if self.log:
            predictions = np.exp(predictions)
        if self.never_negative:
            predictions = np.maximum(predictions, 0)
        return predictions if self.factor == 1 else predictions * self.factor

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        matrix = given.matrix
        exposure = given.exposure
        if self.features and not self.features.keys().isdisjoint(schema.features):
            matrix = matrix.copy(order="K")
            for position, name in enumerate(schema.features):
                if name in self.features:
                    matrix[:, position] = self.features[name].of(matrix[:, position])
        # The exposure follows the target, so that the rate stays as it is.
        return replace(given, matrix=matrix, exposure=None if exposure is None else exposure / self.target.scale)

    def exported(self, schema: Schema) -> dict[str, Any]:
        """Describes the scaling for someone who trains the plain library: its numbers, and the same steps in words."""
        kept = {name: affine for name, affine in self.features.items() if name in schema.features}
        steps = ["Divide the weights by their mean."] if self.unit_weights else []
        steps += [f"Replace the feature {name!r} by {affine.formula('x')}." for name, affine in kept.items()]
        logged = "log1p(y)" if self.log1p else "y"
        target = self.target.formula("log(y)" if self.log else logged)
        if target != "y":
            steps.append(f"Train on {target} in place of the target y.")
        if schema.exposure is not None and self.target.scale != 1:
            steps.append(f"Divide the exposure by {self.target.scale!r}.")
        if (prediction := self._prediction_formula()) != "p":
            steps.append(f"Turn each prediction p into {prediction}.")
        if len(self.odds) > 1:
            steps.append(f"Multiply each row's probabilities by {list(self.odds)}, and divide them by their sum.")
        numbers = {"target": vars(self.target), "features": {name: vars(affine) for name, affine in kept.items()}}
        fields = {name: value for name, value in vars(self).items() if value or name not in ("log", "odds")}
        return fields | numbers | {"steps": steps} if steps else {}

    def _prediction_formula(self) -> str:
        if len(self.odds) == 1:
            return f"p * {self.odds[0]!r} / (p * {self.odds[0]!r} + 1 - p)"
        formula = "p" if self.target.scale == 1 else f"p * {self.target.scale!r}"
        formula = f"{formula} + {self.target.offset!r}" if self.target.offset else formula
        formula = f"expm1({formula})" if self.log1p else formula
        formula = f"exp({formula})" if self.log else formula
        formula = f"max(0, {formula})" if self.never_negative else formula
        return formula if self.factor == 1 else f"({formula}) * {self.factor!r}"


def scalings_for(table: Table, has_log_link: bool, plain: Scaling) -> dict[Tolerance, Scaling]:
    """The `plain` scaling, with what the table's units need for a family of each tolerance."""
    plain = replace(plain, unit_weights=table.truth.weight is not None)
    features = _feature_scalings(table)
    vanishing = {name: affine for name, affine in features.items() if affine.scale < _LEAST_DOUBLE}
    if table.schema.target.task != "regression":
        for_trees = standard = Affine()
    elif has_log_link:
        mean = float(table.truth.y.mean())
        standard = Affine(scale=mean)
        for_trees = Affine() if _TARGET_MEANS[0] <= mean <= _TARGET_MEANS[1] else Affine(scale=_power_of_ten(mean))
    else:
        y = plain.logged(table.truth.y)
        standard = Affine(float(y.mean()), float(y.std()))
        for_trees = _within(standard, _TARGET_SPREADS, abs(standard.offset) > _FARTHEST_CENTRE * standard.scale)
    return {
        "doubles": replace(plain, target=for_trees, features=vanishing),
        "singles": replace(plain, target=for_trees, features=features),
        "standard": replace(plain, target=standard, features=features),
    }


def _power_of_ten(value: float) -> float:
    return float(f"1e{round(math.log10(value))}")


def _within(standard: Affine, spreads: tuple[float, float], is_off_centre: bool) -> Affine:
    """Gives a scaling by round numbers, with an offset only if off centre and a scale only if outside `spreads`."""
    offset = round(standard.offset, -math.floor(math.log10(standard.scale))) if is_off_centre else 0.0
    return Affine(offset, 1.0 if spreads[0] <= standard.scale <= spreads[1] else _power_of_ten(standard.scale))


def _feature_scalings(table: Table) -> dict[str, Affine]:
    scalings = {}
    categorical = set(table.schema.categorical)
    sample = table.matrix[:: math.ceil(len(table) / _SAMPLE_ROWS)]
    for position, name in enumerate(table.schema.features):
        values = sample[:, position]
        distinct = np.unique(values[np.isfinite(values)])
        if position in categorical or len(distinct) < 2:
            continue
        low, centre, high = distinct[[len(distinct) // 4, len(distinct) // 2, 3 * len(distinct) // 4]].tolist()
        spread = high - low
        # 32 bits hold 7 digits, and the libraries split halfway between two values.
        merges_values = float(np.median(np.diff(distinct))) < abs(centre) * 2.0**-21
        if (affine := _within(Affine(centre, spread), _FEATURE_SPREADS, merges_values)) != Affine():
            scalings[name] = affine
    return scalings
