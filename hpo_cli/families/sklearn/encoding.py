"""What makes a table digestible to any estimator: no gaps, numbers on one scale, and a column for each level."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, StandardScaler
from sklearn.utils import get_tags

from hpo_cli.arrays import Floats

_MOST_LEVELS = 32


def without_infinities(matrix: Floats) -> Floats:
    return np.where(np.isfinite(matrix), matrix, np.nan)


def encoder_for(estimator: Any, features: int, categorical: Sequence[int]) -> Any:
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
            sources += [*positions, *(positions[each] for each in step[0].indicator_.features_)]
        elif name == "levels" and positions:
            for position, levels in zip(positions, step.categories_, strict=True):
                sources += [position] * min(len(levels), _MOST_LEVELS)
    return sources


def encoded_directions(directions: Sequence[int], categorical: Sequence[int], columns: int) -> list[int]:
    """Only a number's own column keeps its direction, and not the flag that says that it was missing."""
    own = [direction for position, direction in enumerate(directions) if position not in categorical]
    return own + [0] * (columns - len(own))
