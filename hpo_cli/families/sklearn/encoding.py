"""Rows and targets as any scikit-learn estimator can take them, and its predictions as hpo does."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.utils import get_tags

from hpo_cli.arrays import Floats, Ints, unit_weights
from hpo_cli.data.table import FoldData

Targets = tuple[Floats | Ints, Floats | None]  # with weights
_MOST_LEVELS = 32  # rarer ones share a column, which keeps the matrix narrow


def without_infinities(matrix: Floats) -> Floats:
    return np.where(np.isfinite(matrix), matrix, np.nan)


def encoder_for(estimator: Any, features: int, categorical: Sequence[int]) -> Any:
    """Builds an encoder that fills gaps, puts numbers on one scale, and makes a column for each level."""
    numeric = sorted(set(range(features)) - set(categorical))
    scaler = MinMaxScaler(clip=True) if get_tags(estimator).input_tags.positive_only else StandardScaler()
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True), scaler)
    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=_MOST_LEVELS, sparse_output=False)
    return ColumnTransformer([("numbers", numbers, numeric), ("levels", levels, list(categorical))])


def sources_of(encoder: Any) -> list[int]:
    """The feature that each encoded column came from."""
    sources: list[int] = []
    for name, step, positions in encoder.transformers_:
        if name == "numbers" and positions:
            sources += [*positions, *(positions[gap] for gap in step[0].indicator_.features_)]
        elif name == "levels" and positions:
            for position, levels in zip(positions, step.categories_, strict=True):
                sources += [position] * min(len(levels), _MOST_LEVELS)
    return sources


def encoded_directions(directions: Sequence[int], categorical: Sequence[int], columns: int) -> list[int]:
    """Gives the monotone direction of each encoded column.

    Only a number's own column keeps its direction, and not the flag that says that it was missing."""
    of_numbers = [direction for position, direction in enumerate(directions) if position not in categorical]
    return of_numbers + [0] * (columns - len(of_numbers))


def targets(data: FoldData, has_classes: bool) -> Targets:
    """Gives the targets and weights to fit on.

    With an exposure, the targets are rates. Under the Poisson loss, rates weighted by exposure give the same fit as a
    log offset."""
    _, y, weight, exposure = data
    if exposure is not None:
        y = y / exposure
        weight = exposure if weight is None else weight * exposure
    return y.astype(np.int64) if has_classes else y, unit_weights(weight)


def predictions(model: Any, features: Floats, exposure: Floats | None) -> Floats:
    if is_classifier(model):
        probabilities = np.asarray(model.predict_proba(features), dtype=np.float64)
        return probabilities[:, 1].copy() if probabilities.shape[1] == 2 else probabilities
    values = np.asarray(model.predict(features), dtype=np.float64).ravel()
    return values if exposure is None else values * exposure
