"""Leaving out the columns that a trial does not use."""

from dataclasses import dataclass, replace
from typing import Any, Self

from hpo_cli.arrays import Inputs
from hpo_cli.data.masks import Mask
from hpo_cli.data.schema import Schema
from hpo_cli.transforms.base import Request, Transform


@dataclass(frozen=True)
class ColumnMask(Transform):
    mask: Mask

    @classmethod
    def chosen(cls, problem: object, request: Request) -> Self | None:
        return None if request.mask is None else cls(request.mask)

    def schema_after(self, schema: Schema) -> Schema:
        return schema.narrowed(self.mask)

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        return replace(given, matrix=given.matrix[:, schema.positions(self.mask)]) if "0" in self.mask else given

    def importances_before(self, importances: list[float], schema: Schema) -> list[float]:
        kept = dict(zip(schema.positions(self.mask), importances, strict=True))
        return [kept.get(position, 0.0) for position in range(len(schema.features))]

    def stored(self) -> Mask:
        return self.mask

    @classmethod
    def from_stored(cls, stored: Any) -> Self:
        return cls(stored)
