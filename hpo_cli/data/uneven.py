"""Rows of another width than the header: those that differ by trailing separators are kept, the rest refused."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from hpo_cli.arrays import Ints
from hpo_cli.data.cells import is_blank
from hpo_cli.data.layout import Layout
from hpo_cli.errors import InputError, counted


class UnevenRows:
    """Arrow's parser can only skip such a row or stop, so the row is skipped and then put back in its place."""

    def __init__(self, path: Path, layout: Layout) -> None:
        self.path = path
        self.layout = layout
        self.refusal: InputError | None = None
        self._width = len(layout.header)
        self._last_named = max((place for place, name in enumerate(layout.header) if name.strip()), default=0)
        self._aside: deque[tuple[int, list[str]]] = deque()
        self._next_row = layout.rows_above_data + 1
        self._first_longer: tuple[int, int] | None = None
        self._ends_in_blanks = False

    def set_aside(self, row: pyarrow.csv.InvalidRow) -> str:
        values = []
        if row.text.replace(self.layout.delimiter, "").strip(" \t\x1a"):
            values = next(csv.reader(io.StringIO(row.text, newline=""), delimiter=self.layout.delimiter))
            if len(values) <= self._last_named or any(value.strip() for value in values[self._last_named + 1 :]):
                self.refusal = self.refusal or self._ragged(row.number, row.actual_columns)
                return "error"
        self._aside.append((row.number, values))
        return "skip"

    def put_back(self, reader: pyarrow.csv.CSVStreamingReader) -> Iterator[tuple[pa.Table, Ints]]:
        """Each batch with every row in the file's order, and the rows' numbers."""
        for batch in reader:
            yield self._completed(pa.Table.from_batches([batch]))
        if self._aside:
            yield self._completed(reader.schema.empty_table())

    def _completed(self, table: pa.Table) -> tuple[pa.Table, Ints]:
        # The parser reads ahead, so some of the rows set aside may belong to a later batch.
        added: dict[int, list[str]] = {}
        while self._aside and self._aside[0][0] <= self._next_row + table.num_rows + len(added):
            number, values = self._aside.popleft()
            added[number] = values
            if len(values) > self._width:
                self._first_longer = self._first_longer or (number, len(values))
        rows = np.arange(table.num_rows + len(added)) + self._next_row
        self._next_row += len(rows)
        self._refuse_if_shifted(table)
        if added:
            padded = (values + [""] * (self._width - len(values)) for values in added.values())
            columns = [[value or None for value in column] for column in zip(*padded, strict=False)]
            table = pa.concat_tables([table, pa.table(columns[: self._width], schema=table.schema)])
            numbers = np.concatenate([np.setdiff1d(rows, list(added), assume_unique=True), list(added)])
            table = table.take(np.argsort(numbers))
        return table, rows

    def _refuse_if_shifted(self, even: pa.Table) -> None:
        """Where rows may end in a blank, a separator too many could as well be inside a value, as in Smith, John."""
        if not self._ends_in_blanks and len(suspects := np.flatnonzero(is_blank(even[self._last_named]))):
            self._ends_in_blanks = not all(is_blank(column.take(suspects)).all() for column in even.columns)
        if self._ends_in_blanks and self._first_longer:
            raise self._ragged(*self._first_longer)

    def _ragged(self, number: int, width: int) -> InputError:
        return InputError(
            f"{self.path}, row {number}: {counted(width, 'value')} where the header has {self._width}. "
            f"Mend or remove the row, or set data.delimiter (now {self.layout.delimiter!r}) "
            f"or data.header_row (now {self.layout.rows_above_data})."
        )
