"""The one way in for tables: files of every format, DataFrames and scikit-learn's bundled tables."""

import csv
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from hpo_cli.config.sections import FileOptions
from hpo_cli.errors import InputError
from hpo_cli.io.cells import BYTES_PER_CELL, Cells, check_memory, name_columns
from hpo_cli.io.delimited import read_delimited
from hpo_cli.io.odd_rows import odd_rows_of
from hpo_cli.io.other_formats import doubt_about_parts

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
_PARQUET_BATCH_CELLS = 2_000_000


def read_batches(path: Path, options: FileOptions, at_once: bool = False) -> Iterator[Cells]:
    """Reads a file in pieces of bounded size. A workbook is one piece.

    If all pieces are to be held `at_once`, they must fit in memory.
    """
    if not (path.is_file() or path.is_dir()):
        raise InputError(f"{path} is not a regular file." if path.exists() else f"There is no file {path}.")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    rows = 0
    try:
        for cells in _batches_by_suffix(path, options, at_once):
            yield replace(cells, odd_rows=odd_rows_of(cells, options.missing, is_first_batch=not rows))
            rows += len(cells.rows)
    except UnicodeError as error:
        raise InputError(f"Cannot read {path} as text: {error}. Set data.encoding, such as utf-16-le.") from None
    except (OSError, EOFError, RuntimeError, csv.Error, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None
    if not rows:
        raise InputError(f"{path} has a header but no rows.")


def read_file(path: Path, options: FileOptions) -> Cells:
    batches = []
    needed = 0
    for cells in read_batches(path, options, at_once=True):
        batches.append(cells)
        # The first estimate is too low if the end of a file is packed more tightly than its start.
        needed += sum(column.nbytes + 16 * len(column) for column in cells.columns.values())
        check_memory(path, needed)

    def joined(parts: Iterator[pa.ChunkedArray]) -> pa.ChunkedArray:
        return pa.chunked_array([chunk for part in parts if len(part) for chunk in part.chunks])

    return replace(
        batches[0],
        columns={name: joined(batch.columns[name] for batch in batches) for name in batches[0].columns},
        nameless={place: joined(batch.nameless[place] for batch in batches) for place in batches[0].nameless},
        rows=np.concatenate([batch.rows for batch in batches]),
        odd_rows={row: cause for batch in batches for row, cause in batch.odd_rows.items()},
        empty_rows=sum(batch.empty_rows for batch in batches),
    )


def read_frame(frame: object, source: str = "the DataFrame") -> Cells:
    """Reads a pandas DataFrame, or any frame with the Arrow stream interface, such as polars'."""
    import pandas as pd

    if not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(f"A pandas or polars DataFrame is needed here, not a {type(frame).__name__}.")
    if not isinstance(frame, pd.DataFrame):
        return _typed_cells(source, pa.table(frame))
    columns = []
    for _, series in frame.items():
        if isinstance(series.dtype, pd.SparseDtype):
            series = pd.Series(series.to_numpy())
        elif isinstance(series.dtype, pd.CategoricalDtype) and series.cat.categories.dtype.kind == "O":
            series = series.map(str, na_action="ignore")
        # Objects may mix types, and Arrow cannot spell intervals or periods. As text they are read like a file's.
        as_text = series.dtype == object or isinstance(series.dtype, pd.IntervalDtype | pd.PeriodDtype)
        columns.append(pa.array(series.astype("string") if as_text else series, from_pandas=True))
    return _typed_cells(source, pa.table(columns, [str(name) for name in frame.columns]))


def read_builtin(name: str) -> Cells:
    import sklearn.datasets

    bunch = getattr(sklearn.datasets, f"load_{name}")(as_frame=True)
    frame = bunch.frame
    if "target_names" in bunch:
        frame["target"] = np.asarray(bunch.target_names)[frame["target"]]
    return replace(read_frame(frame, name), form="bundled with scikit-learn")


def _batches_by_suffix(path: Path, options: FileOptions, at_once: bool) -> Iterator[Cells]:
    if path.suffix.lower() in PARQUET_SUFFIXES or path.is_dir():
        return _read_parquet(path, at_once)
    if path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods"):
        from hpo_cli.io.workbook import read_workbook

        return iter([read_workbook(path, options)])
    return read_delimited(path, options, at_once)


def _read_parquet(path: Path, at_once: bool) -> Iterator[Cells]:
    import pyarrow.parquet as pq

    parts = _parts_in(path) if path.is_dir() else {path: {}}
    doubt = doubt_about_parts(path, list(parts)) if path.is_dir() else None
    schemas = [pq.read_schema(part) for part in parts]
    if schemas[1:]:  # pandas stores the index of only those parts that it had filtered
        schemas = [
            pa.schema(field for field in part_schema if not field.name.startswith("__index_level_"))
            for part_schema in schemas
        ]
    if odd := set().union(*(set(part_schema.names) ^ set(schemas[0].names) for part_schema in schemas)):
        raise InputError(doubt or f"The files in {path} are not parts of one table: only some have {min(odd)!r}.")
    schema = pa.unify_schemas(schemas, promote_options="permissive") if schemas[1:] else schemas[0]
    if at_once:
        check_memory(path, sum(pq.read_metadata(part).num_rows for part in parts) * len(schema) * BYTES_PER_CELL)
    rows = 0
    for part, keys in parts.items():
        with pq.ParquetFile(part, pre_buffer=False) as file:
            for batch in file.iter_batches(max(1, _PARQUET_BATCH_CELLS // max(1, len(schema)))):
                table = pa.table(batch).select(schema.names).cast(schema) if schemas[1:] else pa.table(batch)
                for name in (name for name in keys if name not in schema.names):
                    value = unquote(keys[name]).replace("__HIVE_DEFAULT_PARTITION__", "")
                    table = table.append_column(name, pa.repeat(value, len(table)))
                cells = _typed_cells(str(path), table, rows)
                yield replace(cells, form="Parquet", doubt=doubt, notices=(doubt,) if doubt else ())
                rows += len(table)


def _is_parquet(path: Path) -> bool:
    with path.open("rb") as stream:  # Hive gives its parts no suffix
        return path.suffix.lower() in PARQUET_SUFFIXES or stream.read(4) == b"PAR1"


def _parts_in(folder: Path) -> dict[Path, dict[str, str]]:
    """Lists a folder's Parquet parts in the order of their numbers.

    Each comes with the columns that folders such as year=2024 stand for.
    """
    paths = [part.relative_to(folder) for part in folder.rglob("*") if part.is_file() and _is_parquet(part)]
    paths = [part for part in paths if not any(step[0] in "._" for step in part.parts)]
    paths.sort(key=lambda part: re.sub(r"\d+", lambda digits: digits[0].zfill(20), part.as_posix()))
    parts = {folder / part: dict(re.findall("([^/=]+)=([^/]*)/", part.as_posix())) for part in paths}
    if len({tuple(keys) for keys in parts.values()}) != 1:
        raise InputError(f"{folder} is a folder, but not one of the Parquet parts of a table. Name a file.")
    return parts


def _typed_cells(source: str, table: pa.Table, rows_before: int = 0) -> Cells:
    columns = []
    for column in table.columns:
        # A stored category is read by its values, as from a CSV. Few of Arrow's functions take polars' string views.
        is_coded = pa.types.is_dictionary(column.type)
        kind = column.type.value_type if is_coded else column.type
        kind = pa.large_string() if pa.types.is_string_view(kind) else kind
        columns.append((column.cast(pa.dictionary(pa.int64(), kind)) if is_coded else column).cast(kind))
    return name_columns(source, table.column_names, columns, np.arange(len(table)) + rows_before + 1)
