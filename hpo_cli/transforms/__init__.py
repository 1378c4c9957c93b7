"""What is done to a table before a family sees it, and undone in the family's predictions."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from hpo_cli.arrays import Floats, Predict
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table
from hpo_cli.transforms.base import Transform
from hpo_cli.transforms.column_mask import ColumnMask
from hpo_cli.transforms.scaling import Scaling

# By the name under which each is stored, in the order in which they are applied.
TRANSFORMS: dict[str, type[Transform]] = {
    "mask": ColumnMask,
    "scaling": Scaling,
}
Transforms = Mapping[str, Transform]


def stored_transforms(transforms: Transforms) -> dict[str, Any]:
    return {name: transform.stored() for name, transform in transforms.items()}


def transforms_in(stored: Mapping[str, Any]) -> Transforms:
    return {name: kind.from_stored(stored[name]) for name, kind in TRANSFORMS.items() if stored.get(name) is not None}


def transformed(table: Table, transform: Transform) -> Table:
    matrix, exposure = transform.inputs(table.matrix, table.exposure, table.schema)
    schema, truth = transform.schema_after(table.schema), transform.truth(table.truth)
    return replace(table, schema=schema, matrix=matrix, truth=truth, exposure=exposure)


def with_schemas(transforms: Transforms, schema: Schema) -> Iterator[tuple[str, Transform, Schema]]:
    """Each transform, with the schema of what it is given."""
    for name, transform in transforms.items():
        yield name, transform, schema
        schema = transform.schema_after(schema)


def undone(predictions: Floats, transforms: Transforms) -> Floats:
    for transform in reversed(list(transforms.values())):
        predictions = transform.undone(predictions)
    return predictions


def around(predict: Predict, transforms: Transforms, schema: Schema) -> Predict:
    """A model of transformed data, as a model of all the schema's features in the user's units."""
    steps = list(with_schemas(transforms, schema))

    def predict_from_the_table(matrix: Floats, exposure: Floats | None) -> Floats:
        for _, transform, given in steps:
            matrix, exposure = transform.inputs(matrix, exposure, given)
        return undone(predict(matrix, exposure), transforms)

    return predict_from_the_table
