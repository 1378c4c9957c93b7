"""Delimited text, plain or compressed, as text cells."""

import codecs
import mmap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hpo_cli.arrays import Ints
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.cells import Cells, is_text, name_columns
from hpo_cli.data.layout import BATCH_BYTES, DELIMITER_NAMES, Layout, layout_of, open_bytes
from hpo_cli.data.numbers import are_plain_fractions
from hpo_cli.data.uneven import UnevenRows
from hpo_cli.data.words import flags
from hpo_cli.errors import InputError

_THREAD_BYTES = 1 << 20  # small enough to stay in the processor's cache


def read_delimited(path: Path, options: FileOptions, at_once: bool) -> Iterator[Cells]:
    """In batches. With `at_once`, a large file that needs no mending is one batch, parsed on every core."""
    layout = layout_of(path, options)
    # Unpacking and decoding run in Python, on one core, so such files would gain nothing.
    is_raw = path.suffix.lower() not in (".gz", ".zip") and codecs.lookup(layout.encoding).name == "utf-8"
    if at_once and is_raw and path.stat().st_size > BATCH_BYTES:
        floats = [] if options.decimal == "," else _float_positions(layout)
        for attempt in (floats, []) if floats else ([],):  # a word further down needs its column as text
            try:
                cells = _whole(path, layout, attempt)
            except (pa.ArrowInvalid, OSError):
                continue  # only a parser on one thread knows row numbers, which mending and messages need
            yield cells
            return
    for table, rows in _batches(path, layout):
        yield _cells(path, layout, table, rows)


def _cells(path: Path, layout: Layout, table: pa.Table, rows: Ints) -> Cells:
    delimiter_name = DELIMITER_NAMES.get(layout.delimiter, repr(layout.delimiter))
    form = f"{delimiter_name}-separated, {codecs.lookup(layout.encoding).name}, header in row {layout.rows_above_data}"
    cells = name_columns(str(path), layout.header, table.columns, rows)
    return replace(cells, form=form, delimiter=layout.delimiter).without_empty_rows()


def _float_positions(layout: Layout) -> list[int]:
    """Parsing these straight to floats takes no longer than keeping their text."""
    columns = zip(layout.header, *layout.first_rows[:50], strict=False)
    return [position for position, (_, *values) in enumerate(columns) if are_plain_fractions(values)]


def _whole(path: Path, layout: Layout, floats: Sequence[int] = ()) -> Cells:
    with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
        has_quotes = content.find(b'"') >= 0
    reading, parsing, converting = _options(layout, threads=True, quotes=has_quotes)
    converting.column_types |= {str(position): pa.float64() for position in floats}
    # Each block is a chunk of every column, and a wide table's chunks must not get tiny.
    reading.block_size = min(BATCH_BYTES, max(_THREAD_BYTES, 10_000 * len(layout.header)))
    with pa.memory_map(str(path)) as source:
        table = pyarrow.csv.read_csv(source, reading, parsing, converting)
    rows = np.arange(table.num_rows) + layout.rows_above_data + 1
    if has_quotes:
        _refuse_swallowed_rows(path, layout, table, rows)
    cells = _cells(path, layout, table, rows)
    parsed = frozenset(name for name, column in cells.columns.items() if not is_text(column))
    return replace(cells, parsed=parsed, reread=cache(lambda: _whole(path, layout)))


def _batches(path: Path, layout: Layout) -> Iterator[tuple[pa.Table, Ints]]:
    uneven = UnevenRows(path, layout)
    options = _options(layout, threads=False, quotes=True, on_other_width=uneven.set_aside)
    try:
        with open_bytes(path) as stream, pyarrow.csv.open_csv(stream, *options) as reader:
            for table, rows in uneven.put_back(reader):
                _refuse_swallowed_rows(path, layout, table, rows)
                yield table, rows
    except (pa.ArrowInvalid, UnicodeError) as error:
        if uneven.refusal:
            raise uneven.refusal from None
        if isinstance(error, UnicodeError) or "UTF8" in str(error):
            raise InputError(f"{path} is not {layout.encoding} text throughout. Set data.encoding.") from None
        raise


def _options(
    layout: Layout, threads: bool, quotes: bool, on_other_width: Callable[[pyarrow.csv.InvalidRow], str] | None = None
) -> tuple[pyarrow.csv.ReadOptions, pyarrow.csv.ParseOptions, pyarrow.csv.ConvertOptions]:
    names = [str(position) for position in range(len(layout.header))]
    reading = pyarrow.csv.ReadOptions(
        use_threads=threads,
        block_size=BATCH_BYTES,
        column_names=names,
        skip_rows_after_names=layout.rows_above_data,
        encoding=layout.encoding,
    )
    parsing = pyarrow.csv.ParseOptions(
        delimiter=layout.delimiter,
        quote_char='"' if quotes else False,
        newlines_in_values=quotes,  # costs a second pass over every byte
        ignore_empty_lines=False,
        invalid_row_handler=on_other_width,
    )
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    return reading, parsing, as_text


def _refuse_swallowed_rows(path: Path, layout: Layout, table: pa.Table, rows: Ints) -> None:
    """A stray quote takes whole rows into one value, with no error from the parser."""
    separators = len(layout.header) - 1
    for column in filter(is_text, table.columns) if separators else ():
        characters = (chunk.buffers()[2] for chunk in column.chunks)
        if not any(each is not None and b"\n" in each.to_pybytes() for each in characters):
            continue
        for index in np.flatnonzero(flags(pc.greater(pc.count_substring(column, "\n"), 2).fill_null(False))):
            inner = column[int(index)].as_py().split("\n")[1:-1]
            if sum(line.count(layout.delimiter) == separators for line in inner) > 0.8 * len(inner):
                raise InputError(f"{path}, row {rows[index]}: a quote is opened, and takes in the next rows. Mend it.")
