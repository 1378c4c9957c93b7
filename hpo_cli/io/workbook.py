"""One sheet of a workbook as cells."""

import zipfile
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from hpo_cli.config.sections import FileOptions
from hpo_cli.errors import InputError, listing, suggestion
from hpo_cli.io.cells import Cells, check_memory, name_columns, tidy
from hpo_cli.io.header import HEAD_ROWS, find_header
from hpo_cli.io.words import MISSING_SPELLINGS


def read_workbook(path: Path, options: FileOptions) -> Cells:
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:  # a cell takes about three times the size of its XML
            check_memory(path, 3 * max((member.file_size for member in archive.infolist()), default=0))
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            name = _sheet_name(path, workbook, options.sheet)
            grid = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            head = [[_text(cell) or "" for cell in row] for row in grid[:HEAD_ROWS]]
            header, above, place = find_header(str(path), head, options)
            may_be_merged = above > 1 and not all(header) and path.suffix.lower() != ".ods"  # calamine has none for it
            merged = _merged_names(workbook, name, head, above - 1) if may_be_merged else {}
    except CalamineError as error:
        raise InputError(f"{path} is not a readable workbook: {error}") from None
    header = [heading or merged.get(position, "") for position, heading in enumerate(header)]
    columns = [_column([row[index] for row in grid[above:]]) for index in range(len(header))]
    cells = name_columns(str(path), header, columns, np.arange(above, len(grid)) + 1)
    names = frozenset(map(tidy, merged.values()))
    return replace(cells, form=f"sheet {name!r}, {place}", merged=names).without_empty_rows()


def _merged_names(workbook: CalamineWorkbook, sheet: str, head: list[list[str]], row: int) -> dict[int, str]:
    """By column, the text of each merged cell that reaches down into this row. Only its top cell holds it."""
    ranges = workbook.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges or []
    return {
        left: head[top][left] for (top, left), (bottom, _) in ranges if top < row <= bottom and left < len(head[top])
    }


def _sheet_name(path: Path, workbook: CalamineWorkbook, wanted: str | None) -> str:
    names = workbook.sheet_names
    if wanted is not None:
        matches = [name for name in names if name.strip().casefold() == wanted.casefold()]
        if not matches:
            raise InputError(f"{path} has no sheet {wanted!r}. {suggestion(wanted, names)}")
        return matches[0]
    filled = [name for name in names if names[1:] and workbook.get_sheet_by_name(name, load_merged_cells=False).height]
    shown = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
    filled = [name for name in filled if name in shown] or filled
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets: {listing(filled)}. Choose one with data.sheet.")
    return (filled or names)[0]


def _column(cells: list[object]) -> pa.ChunkedArray:
    # True numbers stay numbers, so that no doubt arises about their decimal mark.
    numbers = [cell if type(cell) in (int, float) else None for cell in cells]
    others = {str(cell).strip().lower() for cell, number in zip(cells, numbers, strict=True) if number is None}
    if others <= set(MISSING_SPELLINGS):
        return pa.chunked_array([numbers], pa.float64())
    return pa.chunked_array([[_text(cell) for cell in cells]], pa.string())


def _text(cell: object) -> str | None:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    if isinstance(cell, float) and round(cell, 3) == cell != round(cell, 2):
        return f"{cell:.4f}"  # three decimals could pass for thousands
    if isinstance(cell, date | datetime):
        return cell.isoformat()
    return str(cell) or None
