"""How a table's columns become a matrix. It is stored with the study and with the model."""

import itertools
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats, Inputs
from hpo_cli.config.sections import DateOrder, FileOptions
from hpo_cli.data.column_reader import ColumnReader
from hpo_cli.data.columns import Column
from hpo_cli.data.novelty import Novelty
from hpo_cli.data.target import Target
from hpo_cli.data.text import counts_of
from hpo_cli.errors import InputError, listing
from hpo_cli.io.cells import Cells
from hpo_cli.space.masks import Mask, flags_of, mask_of


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    target: Target
    weight: str | None = None
    exposure: str | None = None
    missing: tuple[str, ...] = ()
    exposure_scale: float = 1.0
    # How the training file was written, for later files that are written alike but do not show it.
    delimiter: str | None = None
    decimal: str | None = None
    width: int | None = None  # if it had no header, so that columns go by their places
    query: str | None = None
    optional: str | None = None  # a column of groups that new rows may lack, and in which a new value is no surprise

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def features(self) -> list[str]:
        return [feature for column in self.columns for feature in column.features]

    @property
    def categorical(self) -> list[int]:
        kinds = [column.kind for column in self.columns for _ in column.features]
        return [position for position, kind in enumerate(kinds) if kind == "category"]

    @property
    def texts(self) -> list[str]:
        return [column.name for column in self.columns if column.kind == "text"]

    def narrowed(self, mask: Mask | None) -> "Schema":
        if mask is None:
            return self
        return replace(self, columns=tuple(itertools.compress(self.columns, flags_of(mask))))

    def without(self, names: Collection[str]) -> Mask:
        return mask_of(name not in names for name in self.names)

    def only(self, names: Collection[str]) -> Mask:
        return mask_of(name in names for name in self.names)

    def positions(self, mask: Mask | None) -> list[int]:
        """Where the features of the kept columns are in the matrix."""
        owners = (index for index, column in enumerate(self.columns) for _ in column.features)
        return [position for position, owner in enumerate(owners) if mask is None or mask[owner] == "1"]

    def encoding(self) -> dict[str, Any]:
        """What someone without hpo needs in order to build the same matrix."""
        described = {
            "categories": {column.name: list(column.levels) for column in self.columns if column.kind == "category"},
            "booleans": [column.name for column in self.columns if column.kind == "boolean"],
            "dates": {
                column.name: dict(zip(column.features, column.parts, strict=True))
                for column in self.columns
                if column.kind == "date"
            },
            "in_utc": [column.name for column in self.columns if column.zones == "offsets"],
            "in_seconds": [column.name for column in self.columns if column.kind == "time"],
            "word_counts": self.texts,
            "missing": list(self.missing),
            "weight": self.weight,
            "query": self.query,
            "exposure": self.exposure,
            "exposure_scale": self.exposure_scale if self.exposure_scale != 1 else None,
        }
        return {key: value for key, value in described.items() if value}


def matrix_of(columns: list[tuple[Column, Floats]], rows: int) -> Floats:
    matrix = np.empty((rows, sum(len(column.features) for column, _ in columns)), order="F")
    features = (feature for column, values in columns for feature in column.expand(values))
    # Most of the time goes on touching new memory, which threads share.
    with ThreadPoolExecutor(4 if matrix.size > 2_000_000 else 1) as threads:
        list(threads.map(np.copyto, matrix.T, features))
    return matrix


def read_amounts(reader: ColumnReader, name: str, role: str) -> Floats:
    """Reads a column of weights or exposures, and refuses a row that has no valid one."""
    values = reader.numbers(name)
    valid = np.isfinite(values) & (values > 0 if role == "exposure" else values >= 0)
    if not valid.all():
        least = "above 0" if role == "exposure" else "of 0 or more"
        problem = f"is no {role}, which must be a number {least}. Mend or remove the row."
        raise reader.cells.error_at(name, int(np.argmin(valid)), problem)
    return values


def read_texts(reader: ColumnReader, schema: Schema) -> dict[str, Any]:
    texts = [column for column in schema.columns if column.kind == "text"]
    return {column.name: counts_of(reader.words(reader.cells.find(column.name)), column.terms) for column in texts}


class Encoder:
    """Applies a schema to new rows, batch after batch, matching columns by name."""

    def __init__(self, schema: Schema, options: FileOptions) -> None:
        self.schema = schema
        header = False if schema.width and options.header is None else options.header
        self.options = options.model_copy(update={"missing": (*schema.missing, *options.missing), "header": header})
        self.novelty = Novelty(schema.optional)
        # What earlier batches showed holds for later ones.
        self._mark: str | None = None
        self._date_orders: dict[str, DateOrder] = {}

    def reader(self, cells: Cells) -> ColumnReader:
        alike = cells.delimiter == self.schema.delimiter
        schema = self.schema
        numeric = [
            schema.weight,
            schema.exposure,
            *(column.name for column in schema.columns if column.kind == "number"),
        ]
        used = {header for name in numeric if name and (header := cells.lookup(name))}
        reader = ColumnReader(cells, self.options, used, self._mark or (self.schema.decimal if alike else None))
        reader.novelty = self.novelty
        reader.date_orders = self._date_orders
        self._mark = reader.mark
        return reader

    def inputs(self, cells: Cells) -> Inputs:
        reader = self.reader(cells)
        return Inputs(np.ascontiguousarray(self.matrix(reader)), self.exposure(reader), read_texts(reader, self.schema))

    def matrix(self, reader: ColumnReader) -> Floats:
        cells = reader.cells
        names = [cells.lookup(column.name) for column in self.schema.columns]
        self._check_places(cells)
        needed = (column.name for column, name in zip(self.schema.columns, names, strict=True) if name is None)
        absent = [repr(name) for name in needed if name != self.schema.optional]
        if absent:
            raise InputError(f"{cells.source} lacks {listing(absent)}, which the model needs.")
        known = {column.name for column in self.schema.columns}
        columns = []
        for column, name in zip(self.schema.columns, names, strict=True):
            if name is None:
                columns.append((column, np.full(len(cells.rows), np.nan)))
                continue
            if not any(first == name and repeat in known for repeat, first in cells.repeats.items()):
                cells.refuse_if_ambiguous(name)
            if name in self._date_orders:
                column = replace(column, date_order=self._date_orders[name])
            columns.append((column, reader.read(column, name)))
        return matrix_of(columns, len(cells.rows))

    def _check_places(self, cells: Cells) -> None:
        width = self.schema.width
        given = len(cells.columns)
        lacks_the_target = given + 1 == width and self.schema.target.name == f"column_{width}"
        if width and self.options.header is False and cells.form and given != width and not lacks_the_target:
            raise InputError(
                f"{cells.source} has {given} columns and no header, and the training file had {width}, so they cannot "
                "be matched. Give the same columns, with any value for the target."
            )

    def exposure(self, reader: ColumnReader) -> Floats | None:
        name = self.schema.exposure
        if name is None:
            return None
        return read_amounts(reader, reader.cells.find(name), "exposure") * self.schema.exposure_scale

    @property
    def notices(self) -> list[str]:
        return self.novelty.notices
