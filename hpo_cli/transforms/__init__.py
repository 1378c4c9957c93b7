"""What is done to a table before a family sees it, and undone in the family's predictions."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from hpo_cli.arrays import Floats, Inputs, Predict, added_to
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.column_mask import ColumnMask
from hpo_cli.transforms.made_features import MadeFeatures
from hpo_cli.transforms.scaling import Scaling
from hpo_cli.transforms.smooth_start import SmoothStart
from hpo_cli.transforms.text_scores import TextScores

# By the name under which each is stored, in the order in which they are applied.
TRANSFORMS: dict[str, type[Transform]] = {
    "mask": ColumnMask,
    "scaling": Scaling,
    "text": TextScores,
    "made_features": MadeFeatures,
    "smooth": SmoothStart,
}
Transforms = Mapping[str, Transform]


def stored_transforms(transforms: Transforms) -> dict[str, Any]:
    return {name: transform.stored() for name, transform in transforms.items()}


def transforms_in(stored: Mapping[str, Any]) -> Transforms:
    return {name: kind.from_stored(stored[name]) for name, kind in TRANSFORMS.items() if stored.get(name) is not None}


def transformed(table: Table, transform: Transform) -> Table:
    schema = transform.schema_after(table.schema)
    truth = transform.truth(table.truth)
    return replace(table, schema=schema, truth=truth, **vars(transform.inputs(table.inputs, table.schema)))


def with_schemas(transforms: Transforms, schema: Schema) -> Iterator[tuple[str, Transform, Schema]]:
    """Each transform, with the schema of what it is given."""
    for name, transform in transforms.items():
        yield name, transform, schema
        schema = transform.schema_after(schema)


def undone(predictions: Floats, transforms: Transforms) -> Floats:
    for transform in reversed(list(transforms.values())):
        predictions = transform.undone(predictions)
    return predictions


def around(models: Sequence[Predict], transforms: Transforms, schema: Schema) -> Callable[[Inputs], list[Floats]]:
    """Wraps models of the same transformed data, to take all the schema's features and predict in the user's units."""
    steps = list(with_schemas(transforms, schema))
    has_classes = schema.target.has_classes

    def predict(rows: Inputs) -> list[Floats]:
        for _, transform, given in steps:
            rows = transform.inputs(rows, given)
        return [
            undone(added_to(rows.start, model(rows.matrix, rows.exposure), has_classes), transforms) for model in models
        ]

    return predict
