"""Each transform as ONNX operators."""

from dataclasses import dataclass, replace
from functools import singledispatch

import numpy as np
from onnx import TensorProto

from hpo_cli.data.schema import Schema
from hpo_cli.errors import InputError
from hpo_cli.shipping.onnx.graph import Value
from hpo_cli.transforms import made_features, smooth_start
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.column_mask import ColumnMask
from hpo_cli.transforms.made_features import Arithmetic, MadeFeatures
from hpo_cli.transforms.scaling import Scaling
from hpo_cli.transforms.smooth_start import SmoothStart

_OPERATORS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div"}


@dataclass(frozen=True)
class Rows:
    features: list[Value]  # each of shape [N, 1]
    exposure: Value | None = None
    start: Value | None = None

    @property
    def matrix(self) -> Value:
        return self.features[0].graph.beside(self.features)


@singledispatch
def applied(transform: Transform, rows: Rows, schema: Schema) -> Rows:
    raise InputError(f"hpo cannot write {type(transform).__name__} as ONNX")


@applied.register
def _masked(transform: ColumnMask, rows: Rows, schema: Schema) -> Rows:
    return replace(rows, features=[rows.features[position] for position in schema.positions(transform.mask)])


@applied.register
def _scaled(transform: Scaling, rows: Rows, schema: Schema) -> Rows:
    features = [
        feature if (affine := transform.features.get(name)) is None else (feature - affine.offset) / affine.scale
        for name, feature in zip(schema.features, rows.features, strict=True)
    ]
    return replace(rows, features=features, exposure=rows.exposure and rows.exposure / transform.target.scale)


def undone(transform: Transform, predictions: Value) -> Value:
    if not isinstance(transform, Scaling):
        return predictions
    if transform.odds:
        scaled = predictions * np.array(transform.odds)
        is_binary = len(transform.odds) == 1
        return scaled / (scaled + 1 - predictions if is_binary else scaled.op("ReduceSum", np.array([1], np.int64)))
    predictions = predictions * transform.target.scale + transform.target.offset
    predictions = predictions.op("Exp") - 1 if transform.log1p else predictions
    predictions = predictions.op("Exp") if transform.log else predictions
    return (predictions.op("Max", 0) if transform.never_negative else predictions) * transform.factor


@applied.register
def _with_made_features(transform: MadeFeatures, rows: Rows, schema: Schema) -> Rows:
    columns = list(rows.features)
    for feature in transform.made:
        if isinstance(feature, Arithmetic):
            made = columns[feature.sources[0]].op(_OPERATORS[feature.operation], columns[feature.sources[1]])
            columns.append(made.unless(made.op("IsInf"), np.nan))
            continue
        sources = (columns[at] for at in feature.levels_of)
        first, *second = (source.unless(source.op("IsInf"), 0).filled(made_features.MISSING_KEY) for source in sources)
        keys = first + second[0] * made_features.SECOND_KEY if second else first
        means = keys.looked_up(np.array(feature.levels), np.array(feature.means[:-1]), feature.means[-1])
        columns.append(means if feature.against is None else columns[feature.against] - means)
    return replace(rows, features=columns)


@applied.register
def _with_a_start(transform: SmoothStart, rows: Rows, schema: Schema) -> Rows:
    basis = transform.basis
    matrix = rows.matrix
    weights = np.array(transform.weights).T
    terms = list[Value]()
    assert basis is not None
    if basis.ramps:
        positions, low, high, height, gap = np.array(basis.ramps).T
        terms.append(((matrix.columns(positions).filled(gap) - low) / (high - low)).op("Clip", 0, 1) * height)
    if basis.indicators:
        positions, levels = np.array(basis.indicators).T
        is_level = matrix.columns(positions).filled(smooth_start.MISSING).op("Equal", levels)
        terms.append(is_level.cast() * smooth_start.LEVEL_DISTANCE)
    if not terms:
        return replace(rows, start=rows.features[0].op("IsNaN").cast() * 0 + weights[-1])
    if basis.wavelength is not None:
        angles = matrix.graph.beside(terms).columns(basis.coordinates) @ basis.waves[0] + basis.waves[1]
        terms.append(angles.cast(TensorProto.FLOAT).op("Cos").cast() * smooth_start.WAVE_HEIGHT)
    return replace(rows, start=matrix.graph.beside(terms) @ weights[:-1] + weights[-1])
