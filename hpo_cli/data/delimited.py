"""Delimited text, plain or compressed, as batches of text cells."""

import codecs
import csv
import gzip
import io
import itertools
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hpo_cli.arrays import Ints
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.cells import HEAD_ROWS, Cells, check_width, header_position, name_columns
from hpo_cli.data.words import flags
from hpo_cli.errors import InputError, listing
from hpo_cli.files import encoding_of

_ENCODING_SAMPLE_BYTES = 16 << 20
_DIALECT_SAMPLE_CHARACTERS = 8_000
_BATCH_BYTES = 4 << 20
_DELIMITER_NAMES = {",": "comma", ";": "semicolon", "\t": "tab", "|": "pipe"}


@dataclass(frozen=True)
class _Layout:
    encoding: str
    delimiter: str
    header: list[str]
    rows_above_data: int


def read_delimited(path: Path, options: FileOptions) -> Iterator[Cells]:
    layout = _layout(path, options)
    delimiter_name = _DELIMITER_NAMES.get(layout.delimiter, repr(layout.delimiter))
    form = f"{delimiter_name}-separated, {codecs.lookup(layout.encoding).name}, header in row {layout.rows_above_data}"
    next_row = layout.rows_above_data + 1
    for batch in _batches(path, layout):
        rows = np.arange(next_row, next_row + batch.num_rows)
        next_row += batch.num_rows
        cells = name_columns(str(path), layout.header, [pa.chunked_array([each]) for each in batch.columns], rows)
        _refuse_swallowed_rows(path, layout, batch, rows)
        yield replace(cells, form=form, delimiter=layout.delimiter).without_empty_rows()


def _refuse_swallowed_rows(path: Path, layout: _Layout, batch: pa.RecordBatch, rows: Ints) -> None:
    """A stray quote takes whole rows into one value, with no error from the parser."""
    separators = len(layout.header) - 1
    for column in batch.columns if separators else ():
        characters = column.buffers()[2]
        if characters is None or b"\n" not in characters.to_pybytes():
            continue
        for index in np.flatnonzero(flags(pc.greater(pc.count_substring(column, "\n"), 2).fill_null(False))):
            inner = column[int(index)].as_py().split("\n")[1:-1]
            if sum(line.count(layout.delimiter) == separators for line in inner) > 0.8 * len(inner):
                raise InputError(f"{path}, row {rows[index]}: a quote is opened, and takes in the next rows. Mend it.")


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix.lower() == ".zip":
        with zipfile.ZipFile(path) as archive:
            names = [name for name in archive.namelist() if not name.endswith("/") and Path(name).name[0] != "."]
            if len(names) != 1:
                raise InputError(f"{path} must hold one table, but holds {listing(names) or 'nothing'}.")
            if archive.getinfo(names[0]).flag_bits & 1:
                raise InputError(f"{path} is encrypted. Unpack it first.")
            with archive.open(names[0]) as member:
                yield member
    else:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            yield cast(IO[bytes], stream)


def _layout(path: Path, options: FileOptions) -> _Layout:
    with _open(path) as stream:
        raw = stream.read(_ENCODING_SAMPLE_BYTES)
        while raw[-1:] >= b"\x80" and (more := stream.read(2)):  # do not end inside a character
            raw += more
    encoding = options.encoding or encoding_of(raw)
    text = raw[:_BATCH_BYTES].decode(encoding, errors="replace").lstrip("\ufeff")
    if "\x00" in text:
        raise InputError(
            f"{path} is a binary file, not a table. Parquet, workbooks and archives are known by their suffix; "
            "UTF-16 without a byte-order mark needs data.encoding."
        )
    delimiter = options.delimiter or _delimiter(text)
    csv.field_size_limit(max(csv.field_size_limit(), _BATCH_BYTES))
    records = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=delimiter != " ")
    head = list(itertools.islice(records, HEAD_ROWS))
    if len(raw) > _BATCH_BYTES and 1 < len(head) < HEAD_ROWS:
        head.pop()  # cut short
    check_width(str(path), max(map(len, head), default=0))
    position = header_position(str(path), head, options.header_row)
    body = [row for row in head[position + 1 :] if any(cell.strip() for cell in row)]
    if not body and len(head) < HEAD_ROWS:
        raise InputError(f"{path} has a header but no rows.")
    return _Layout(encoding, delimiter, _fitted_to_rows(head[position], body), position + 1)


def _delimiter(text: str) -> str:
    import clevercsv

    lines = [line for line in text[: 40 * _DIALECT_SAMPLE_CHARACTERS].splitlines() if line.strip()]
    count = max(6, min(60, _DIALECT_SAMPLE_CHARACTERS * len(lines) // (sum(map(len, lines)) or 1)))
    sample = "\n".join(line[:_DIALECT_SAMPLE_CHARACTERS] for line in lines[:count])
    # A separator is in every row, the header too, which commas in the values are not.
    unquoted = re.sub('"[^"]*"', "", sample).splitlines()
    reach = {each: sum(each in line for line in unquoted) for each in _DELIMITER_NAMES}
    candidates = [each for each in reach if reach[each] == max(reach.values())]
    dialect = clevercsv.Detector().detect(sample, delimiters=candidates) if sample else None
    return (dialect and dialect.delimiter) or ","


def _fitted_to_rows(header: list[str], body: list[list[str]]) -> list[str]:
    """The header at the width of the rows, where the two differ in a way that writers are known for."""
    widths = {len(row) for row in body}
    if len(widths) != 1:
        return header
    width = widths.pop()
    if not any(cell.strip() for cell in header[width:]) and width <= len(header):
        return header[:width]
    if width > len(header) and not any(cell.strip() for row in body for cell in row[len(header) :]):
        return header + [""] * (width - len(header))
    row_names = [row[0] for row in body]
    if width == len(header) + 1 and all(map(str.isdigit, row_names)) and len(set(row_names)) == len(body) > 2:
        return ["", *header]  # R's write.table gives its row names no header
    return header


def _batches(path: Path, layout: _Layout) -> Iterator[pa.RecordBatch]:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_other_width(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(layout.delimiter, "").strip(" \t\x1a"):
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(position) for position in range(len(layout.header))]
    reading = pyarrow.csv.ReadOptions(
        use_threads=False,  # so that the parser knows row numbers
        block_size=_BATCH_BYTES,
        column_names=names,
        skip_rows_after_names=layout.rows_above_data,
        encoding=layout.encoding,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=layout.delimiter,
        newlines_in_values=True,
        ignore_empty_lines=False,
        invalid_row_handler=on_other_width,
    )
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    try:
        with _open(path) as stream, pyarrow.csv.open_csv(stream, reading, parsing, as_text) as reader:
            yield from reader
    except (pa.ArrowInvalid, UnicodeError) as error:
        if ragged:
            raise InputError(
                f"{path}, row {ragged[0].number}: {ragged[0].actual_columns} values where the header has "
                f"{len(names)}. Mend the row, or set data.delimiter (now {layout.delimiter!r}) "
                f"or data.header_row (now {layout.rows_above_data})."
            ) from None
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise InputError(f"{path} is not {layout.encoding} text throughout. Set data.encoding.") from None
        raise
