"""Leaving out the columns that a trial does not use."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from hpo_cli.arrays import Floats, Inputs
from hpo_cli.data.schema import Schema
from hpo_cli.space.masks import Mask
from hpo_cli.transforms.base import Transform


@dataclass(frozen=True)
class ColumnMask(Transform):
    mask: Mask

    def schema_after(self, schema: Schema) -> Schema:
        return schema.narrowed(self.mask)

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        return replace(given, matrix=given.matrix[:, schema.positions(self.mask)]) if "0" in self.mask else given

    def to_sources(self, amounts: Floats, schema: Schema) -> Floats:
        before = np.zeros((*amounts.shape[:-1], len(schema.features)))
        before[..., schema.positions(self.mask)] = amounts
        return before

    def stored(self) -> Mask:
        return self.mask

    @classmethod
    def from_stored(cls, stored: Any) -> Self:
        return cls(stored)
