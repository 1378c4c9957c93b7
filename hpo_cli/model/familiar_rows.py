"""A short way for a few rows of a DataFrame, as a service gets them. The reader's fixed cost for each column is
several times that of predicting. This takes only values about which the reader would have nothing to decide or say."""

import math
import sys
from typing import Any

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.columns import Column
from hpo_cli.data.schema import Schema

_MOST_ROWS = 8  # the reader's notices about gaps need more than this
_NUMBERS = (float, int)
_SCALARS = (np.integer, np.floating, np.bool_)


class FamiliarRows:
    def __init__(self, schema: Schema) -> None:
        is_plain = all(
            column.kind in ("category", "boolean") or (column.kind, column.symbol) == ("number", "")
            for column in schema.columns
        )
        self._columns = schema.columns if is_plain and not schema.missing and schema.exposure is None else ()

    def matrix_of(self, frame: Any) -> Floats | None:
        """Gives the frame's feature matrix, or None if the frame needs the full reader."""
        pandas = sys.modules.get("pandas")
        if (
            not self._columns
            or not pandas
            or not isinstance(frame, pandas.DataFrame)
            or not 0 < len(frame) <= _MOST_ROWS
        ):
            return None
        names = frame.columns.tolist()
        matrix = np.empty((len(frame), len(self._columns)))
        if len({str(name).strip() for name in names}) < len(names):
            return None
        for at, row in enumerate(matrix):
            cells = [cell.item() if isinstance(cell, _SCALARS) else cell for cell in frame.iloc[at].tolist()]
            given = dict(zip(names, cells, strict=True))
            values = [_value(column, given.get(column.name)) for column in self._columns]
            if None in values:
                return None
            row[:] = values
        return matrix


def _value(column: Column, cell: Any) -> float | None:
    if type(cell) is float and math.isnan(cell):
        return cell
    if column.kind == "category":
        return column.codes.get(column.key_of(cell.strip(" "))) if type(cell) is str else None
    if column.kind == "boolean":
        return float(cell) if type(cell) is bool else None
    if type(cell) not in _NUMBERS or column.span is None or not column.span[0] <= cell <= column.span[1]:
        return None
    # The reader takes a number of 32 bits as it would be written, which may be another double.
    if type(cell) is float:
        single = np.float32(cell)
        if float(single) == cell and float(str(single)) != cell:
            return None
    return float(cell)
