"""Delimited text, plain or compressed, as text cells."""

import codecs
import mmap
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from hpo_cli.arrays import Ints
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.cells import Cells, name_columns
from hpo_cli.data.layout import BATCH_BYTES, DELIMITER_NAMES, Layout, layout_of, open_bytes
from hpo_cli.data.uneven import UnevenRows
from hpo_cli.data.words import flags
from hpo_cli.errors import InputError


def read_delimited(path: Path, options: FileOptions, at_once: bool) -> Iterator[Cells]:
    """In batches. With `at_once`, a large file that needs no mending is one batch, parsed on every core."""
    layout = layout_of(path, options)
    delimiter_name = DELIMITER_NAMES.get(layout.delimiter, repr(layout.delimiter))
    form = f"{delimiter_name}-separated, {codecs.lookup(layout.encoding).name}, header in row {layout.rows_above_data}"
    whole = _whole(path, layout) if at_once else None
    for table, rows in [whole] if whole else _batches(path, layout):
        cells = name_columns(str(path), layout.header, table.columns, rows)
        yield replace(cells, form=form, delimiter=layout.delimiter).without_empty_rows()


def _whole(path: Path, layout: Layout) -> tuple[pa.Table, Ints] | None:
    # Unpacking and decoding run in Python, on one core, so such files would gain nothing.
    is_raw = path.suffix.lower() not in (".gz", ".zip") and codecs.lookup(layout.encoding).name == "utf-8"
    if not is_raw or path.stat().st_size <= BATCH_BYTES:
        return None
    try:
        with path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as content:
            has_quotes = content.find(b'"') >= 0
        with pa.memory_map(str(path)) as source:
            table = pyarrow.csv.read_csv(source, *_options(layout, threads=True, quotes=has_quotes))
    except (pa.ArrowInvalid, OSError):
        return None  # only a parser on one thread knows row numbers, which mending and messages need
    rows = np.arange(table.num_rows) + layout.rows_above_data + 1
    if has_quotes:
        _refuse_swallowed_rows(path, layout, table, rows)
    return table, rows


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
    for column in table.columns if separators else ():
        characters = (chunk.buffers()[2] for chunk in column.chunks)
        if not any(each is not None and b"\n" in each.to_pybytes() for each in characters):
            continue
        for index in np.flatnonzero(flags(pc.greater(pc.count_substring(column, "\n"), 2).fill_null(False))):
            inner = column[int(index)].as_py().split("\n")[1:-1]
            if sum(line.count(layout.delimiter) == separators for line in inner) > 0.8 * len(inner):
                raise InputError(f"{path}, row {rows[index]}: a quote is opened, and takes in the next rows. Mend it.")
