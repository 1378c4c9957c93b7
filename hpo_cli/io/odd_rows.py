"""Rows that belong to a header but lie among the data: a header that comes again, and a row of units."""

import numpy as np
import pyarrow.compute as pc

from hpo_cli.io.cells import Cells, is_text, tidy
from hpo_cli.io.header import FIGURES, HEAD_ROWS
from hpo_cli.io.words import MISSING_SPELLINGS

_FEWEST_FIGURES = 5


def odd_rows_of(cells: Cells, missing: tuple[str, ...], is_first_batch: bool) -> dict[int, str]:
    """Says what is wrong with each repeated header or row of units, by the row's number."""
    odd = {}
    if is_first_batch and len(cells.rows) and (units := _units_in_first_row(cells, missing)):
        odd[int(cells.rows[0])] = (
            f"this looks like a row of units or a second header, with {units[0]!r} above a column of numbers. "
            "Remove the row. If it holds the names, set data.header_row."
        )
    for index in _repeated_headers(cells):
        odd[int(cells.rows[index])] = "this row repeats the header, as when files are joined. Remove every such row."
    return odd


def _repeated_headers(cells: Cells) -> list[int]:
    if len(cells.columns) < 2 or not all(map(is_text, cells.columns.values())):
        return []
    suspects = np.arange(len(cells.rows))
    for name, column in cells.columns.items():
        values = column if len(suspects) == len(column) else column.take(suspects)
        # A joined file may bring its own byte-order mark, behind which the parser leaves quotes.
        is_name = pc.equal(pc.utf8_trim(values, '\ufeff" \t'), cells.repeats.get(name, name))
        suspects = suspects[is_name.fill_null(False).to_numpy()]
        if not len(suspects):
            break
    return list(map(int, suspects))


def _units_in_first_row(cells: Cells, missing: tuple[str, ...]) -> list[str]:
    """Gives the first row's words that stand above columns of figures.

    Gives none if the row has a figure, or if one slip would explain them.
    """
    blanks = {*MISSING_SPELLINGS, *map(str.lower, missing)}

    def known(values: list[object]) -> list[str]:
        texts = (tidy(str(value)) for value in values if value is not None)
        return [text for text in texts if text.lower() not in blanks]

    words = {}
    for name, column in cells.columns.items():
        if not is_text(column) and column[0].is_valid:
            return []
        for word in known([column[0].as_py()]):
            if FIGURES.fullmatch(word):
                return []
            words[name] = word
    units = []
    for name, word in words.items():
        below = known(cells.columns[name].slice(1, HEAD_ROWS).to_pylist())
        figures = sum(bool(FIGURES.fullmatch(value)) for value in below)
        if figures >= max(_FEWEST_FIGURES, 0.9 * len(below)) and word not in below:
            units.append(word)
    return units if len(units) > 1 or len(units) == len(words) < len(cells.columns) else []
