"""A table as it was read, before any column has a type."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Ints
from hpo_cli.errors import InputError, Key, suggestion
from hpo_cli.operating_system import total_memory

MAX_COLUMNS = 20_000
BYTES_PER_CELL = 20  # beside its text: an offset, a float in its column, and one in the matrix
# What pandas, R and Arrow call a row index when they write one, or read one back.
_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)*|\.\.\.1|__index_level_\d+__")
_NAMELESS = re.compile(r"|Unnamed: \d+")


@dataclass(frozen=True)
class Cells:
    source: str
    columns: dict[str, pa.ChunkedArray]
    rows: Ints  # each row's number, as a spreadsheet shows it
    form: str = ""
    delimiter: str | None = None
    repeats: dict[str, str] = field(default_factory=dict)  # a numbered name -> the header that it repeats
    nameless: dict[int, pa.ChunkedArray] = field(default_factory=dict)  # by position
    first_named: int = 0  # a position; the nameless columns before it may be a row index
    has_index: bool = False  # under one of the names that libraries give it
    merged: frozenset[str] = frozenset()  # names from cells that reach down into the header's row
    odd_rows: dict[int, str] = field(default_factory=dict)  # a row's number -> why that row is no data
    empty_rows: int = 0
    notices: tuple[str, ...] = ()  # what was assumed about the file
    doubt: str | None = None  # why these may not be the table's true values; it is among the notices too

    def lookup(self, name: str) -> str | None:
        """The column of that name, or else the only one that differs by case or spaces alone."""
        if name in self.columns:
            return name
        matches = [column for column in self.columns if _loosely(column) == _loosely(name)]
        return matches[0] if len(matches) == 1 else None

    def find(self, name: str, *keys: Key) -> str:
        column = self.lookup(name)
        if column is None:
            hint = f"{suggestion(name, self.columns)}{self._hint_about_header(name)}"
            raise InputError(f"{self.source} has no column {name!r}. {hint}", *keys)
        return column

    def _hint_about_header(self, name: str) -> str:
        if self.delimiter and len(self.columns) == 1:
            return " If that is several columns, set data.delimiter."
        columns = filter(is_text, (*self.columns.values(), *self.nameless.values()))
        has_a_header_row = self.form not in ("", "Parquet") and len(self.rows)
        if has_a_header_row and any(_loosely(column[0].as_py() or "") == _loosely(name) for column in columns):
            return f" That name is in row {self.rows[0]}: to take the names from there, set data.header_row."
        return ""

    def refuse_if_ambiguous(self, name: str, *keys: Key) -> None:
        if any(first == name and not self.is_copy(repeat) for repeat, first in self.repeats.items()):
            raise InputError(f"{self.source} has two different columns called {name!r}. Rename one.", *keys)

    def is_copy(self, name: str) -> bool:
        return name in self.repeats and bool(self.columns[name].equals(self.columns[self.repeats[name]]))

    def error_at(self, name: str, index: int, problem: str) -> InputError:
        if (row := int(self.rows[index])) in self.odd_rows:
            return self.error_about_odd_row(row)
        value = self.columns[name][int(index)].as_py()
        shown = "a blank" if value is None else repr(str(value).strip()[:60])
        return InputError(f"{self.source}, row {row}, column {name!r}: {shown} {problem}")

    def error_about_odd_row(self, row: int) -> InputError:
        return InputError(f"{self.source}, row {row}: {self.odd_rows[row]}")

    def take(self, indices: Ints) -> Self:
        return replace(
            self,
            columns={name: column.take(indices) for name, column in self.columns.items()},
            nameless={position: column.take(indices) for position, column in self.nameless.items()},
            rows=self.rows[indices],
        )

    def without_empty_rows(self) -> Self:
        empty = np.arange(len(self.rows))
        for column in self.columns.values():
            remaining = column if len(empty) == len(column) else column.take(empty)
            empty = empty[is_blank(remaining)]
            if not len(empty):
                return self
        return replace(self.take(np.delete(np.arange(len(self.rows)), empty)), empty_rows=len(empty))


def is_blank(column: pa.ChunkedArray) -> np.ndarray:
    blank = column.is_null(nan_is_null=True)
    if is_text(column):
        blank = pc.or_kleene(blank, pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)))
    return np.asarray(blank.to_numpy(), dtype=bool)


def is_text(column: pa.ChunkedArray) -> bool:
    return bool(pa.types.is_string(column.type) or pa.types.is_large_string(column.type))


def tidy(text: str) -> str:
    """Text without the differences that saving a file brings: spaces around it, line ends, accent forms."""
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n").replace("\u00a0", " ").strip())


def _loosely(name: str) -> str:
    return "".join(tidy(name).casefold().split())


def check_width(source: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{source} has {width:,} columns. The limit is {MAX_COLUMNS:,}.")


def check_memory(path: Path, needed: float) -> None:
    if needed > (memory := total_memory()):
        raise InputError(
            f"{path} would need about {needed / 1e9:,.1f} GB of memory, and this machine has {memory / 1e9:,.1f} GB. "
            "Use a sample of its rows, or fewer columns."
        )


def name_columns(source: str, header: Sequence[str], columns: Sequence[pa.ChunkedArray], rows: Ints) -> Cells:
    """Sets a row index and nameless columns aside, and numbers repeated names."""
    check_width(source, len(header))
    names = [tidy(name.lstrip("\ufeff")) for name in header]
    named: dict[str, pa.ChunkedArray] = {}
    repeats = {}
    nameless = {}
    has_index = False
    taken = set(names)
    seen = Counter[str]()
    for position, (name, column) in enumerate(zip(names, columns, strict=True)):
        if _INDEX_NAME.fullmatch(name):
            has_index = has_index or not is_blank(column).all()
        elif _NAMELESS.fullmatch(name):
            nameless[position] = column
        elif name not in named:
            named[name] = column
        else:
            numbered = name
            while numbered in taken:
                seen[name] += 1
                numbered = f"{name}.{seen[name]}"
            taken.add(numbered)
            named[numbered] = column
            repeats[numbered] = name
    if not named:
        raise InputError(f"{source} has no named column. Its first row must hold the column names.")
    first_named = next(position for position, name in enumerate(names) if name and not _INDEX_NAME.fullmatch(name))
    return Cells(source, named, rows, repeats=repeats, nameless=nameless, first_named=first_named, has_index=has_index)
