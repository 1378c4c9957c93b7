"""The row of totals that reports and spreadsheets end with, which is no observation."""

import re

import numpy as np
import pyarrow.compute as pc

from hpo_cli.arrays import Floats
from hpo_cli.io.cells import Cells, is_text
from hpo_cli.io.words import MISSING_SPELLINGS

_LABEL = re.compile(r"(?:(?:grand|sub)[ -]?)?total(?:s|e|es|t)?|sum|summe|gesamt|totaal|(?:total|sum) \(.*\)", re.I)
_PROBLEM = "{}, so this looks like a row of totals. Remove the row, or move it up if it is data."
_FEWEST_ROWS_TO_TRUST_A_SUM = 10  # a few rows may add up by chance


def refuse_labelled_totals(cells: Cells, target: str) -> None:
    """Refuses a last row that starts with a word such as Total, unless that is one of its column's usual values."""
    last = len(cells.rows) - 1
    if last < 1 or _text(cells, target, last).lower() in MISSING_SPELLINGS:
        return  # a row with no target is left out anyway
    name = next(name for name in cells.columns if _text(cells, name, last))
    column = cells.columns[name]
    if is_text(column) and _LABEL.fullmatch(label := _text(cells, name, last).rstrip(": ")):
        above = pc.utf8_lower(pc.utf8_trim(column.slice(0, last), ": \t"))
        if not pc.any(pc.equal(above, label.lower())).as_py():
            raise cells.error_at(name, last, _PROBLEM.format("starts the last row"))


def refuse_summed_target(cells: Cells, target: str, values: Floats) -> None:
    """Refuses a last row whose target is the sum of those above it, and exceeds each.

    Totals often have no label, and such a sum is no accident.
    """
    if len(values) <= _FEWEST_ROWS_TO_TRUST_A_SUM:
        return
    above = values[:-1]
    last = values[-1]
    if not (np.abs(above) >= abs(last)).any() and np.isclose(np.nansum(above), last, rtol=1e-4, atol=0):
        raise cells.error_at(target, len(above), _PROBLEM.format("is the sum of the rows above"))


def _text(cells: Cells, name: str, index: int) -> str:
    value = cells.columns[name][index].as_py()
    return "" if value is None or value != value else str(value).strip()
