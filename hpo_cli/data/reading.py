"""The one way in for tables: files of every format, DataFrames and scikit-learn's bundled tables."""

import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from hpo_cli.config.sections import FileOptions
from hpo_cli.data.cells import Cells, check_width, name_columns
from hpo_cli.data.delimited import read_delimited
from hpo_cli.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_PARQUET_BATCH_CELLS = 2_000_000


def read_batches(path: Path, options: FileOptions, at_once: bool = False) -> Iterator[Cells]:
    """The file in pieces of bounded size, unless all of it is wanted `at_once`. A workbook is one piece."""
    if not path.is_file():
        raise InputError(f"{path} is not a regular file." if path.exists() else f"There is no file {path}.")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty.")
    rows = 0
    try:
        for cells in _batches_by_suffix(path, options, at_once):
            rows += len(cells.rows)
            yield cells
    except (OSError, EOFError, zlib.error, zipfile.BadZipFile, pa.ArrowException) as error:
        raise InputError(f"Cannot read {path}: {str(error).splitlines()[0]}") from None
    if not rows:
        raise InputError(f"{path} has a header but no rows.")


def read_file(path: Path, options: FileOptions) -> Cells:
    batches = list(read_batches(path, options, at_once=True))

    def joined(parts: Iterator[pa.ChunkedArray]) -> pa.ChunkedArray:
        return pa.chunked_array([chunk for part in parts if len(part) for chunk in part.chunks])

    return replace(
        batches[0],
        columns={name: joined(batch.columns[name] for batch in batches) for name in batches[0].columns},
        nameless={place: joined(batch.nameless[place] for batch in batches) for place in batches[0].nameless},
        rows=np.concatenate([batch.rows for batch in batches]),
        empty_rows=sum(batch.empty_rows for batch in batches),
    )


def read_frame(frame: "pd.DataFrame", source: str = "the DataFrame") -> Cells:
    columns = []
    for _, series in frame.items():
        # A column of objects may mix types, which Arrow refuses; as text it is read like a file's.
        typed = series.astype("string") if series.dtype == object else series
        columns.append(pa.chunked_array([pa.array(typed, from_pandas=True)]))
    return _typed_cells(source, [str(name) for name in frame.columns], columns, 0)


def read_builtin(name: str) -> Cells:
    import sklearn.datasets

    bunch = getattr(sklearn.datasets, f"load_{name}")(as_frame=True)
    frame = bunch.frame
    if "target_names" in bunch:
        frame["target"] = np.asarray(bunch.target_names)[frame["target"]]
    return replace(read_frame(frame, name), form="bundled with scikit-learn")


def _batches_by_suffix(path: Path, options: FileOptions, at_once: bool) -> Iterator[Cells]:
    suffix = path.suffix.lower()
    if suffix in (".parquet", ".pq"):
        return _read_parquet(path)
    if suffix in (".xlsx", ".xlsm", ".xls", ".ods"):
        from hpo_cli.data.workbook import read_workbook

        return iter([read_workbook(path, options)])
    return read_delimited(path, options, at_once)


def _read_parquet(path: Path) -> Iterator[Cells]:
    import pyarrow.parquet

    with pyarrow.parquet.ParquetFile(path, pre_buffer=False) as file:
        names = file.schema_arrow.names
        check_width(str(path), len(names))
        rows = 0
        for batch in file.iter_batches(max(1, _PARQUET_BATCH_CELLS // max(1, len(names)))):
            columns = [pa.chunked_array([column]) for column in batch.columns]
            yield replace(_typed_cells(str(path), names, columns, rows), form="Parquet")
            rows += batch.num_rows


def _typed_cells(source: str, names: list[str], columns: list[pa.ChunkedArray], rows_before: int) -> Cells:
    # A stored category is read by its values, as it would be from a CSV of the same table.
    plain = [each.cast(each.type.value_type) if pa.types.is_dictionary(each.type) else each for each in columns]
    return name_columns(source, names, plain, np.arange(len(plain[0]) if plain else 0) + rows_before + 1)
