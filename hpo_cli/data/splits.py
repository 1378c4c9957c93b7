"""What folds go by: groups, time, the user's own folds, and copies of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.config.sections import Cv
from hpo_cli.data.column_reader import ColumnReader
from hpo_cli.data.columns import Column
from hpo_cli.errors import InputError

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


@dataclass(frozen=True)
class Split:
    """Each row's group, fold or time, which is NaN where it is not known."""

    names: tuple[str, ...]
    values: Floats
    levels: tuple[str, ...] = ()
    in_seconds: bool = False

    def __str__(self) -> str:
        return " and ".join(map(repr, self.names))

    def take(self, rows: Ints) -> Self:
        return replace(self, values=self.values[rows])


@dataclass(frozen=True)
class Splits:
    group: Split | None = None
    time: Split | None = None
    fold: Split | None = None
    copies: Ints | None = None  # a number that each row shares with its copies

    def take(self, rows: Ints) -> "Splits":
        group, time, fold = (split and split.take(rows) for split in (self.group, self.time, self.fold))
        return Splits(group, time, fold, None if self.copies is None else self.copies[rows])

    def units(self) -> Ints | None:
        """Numbers, from 0, the sets of rows that stay together: groups, joined by any copies that they share."""
        groups = None if self.group is None else self.group.values
        sets = [codes for codes in (groups, self.copies) if codes is not None]
        return joined_sets([codes_of(codes) for codes in sets]) if sets else None


def joined_sets(numberings: Sequence[Ints]) -> Ints:
    """Numbers, from 0, the sets of rows that any of the numberings joins, directly or through other rows."""
    units = numberings[0]
    while len(numberings) > 1:  # each row takes the lowest number in each of its sets in turn
        before = units
        for sets in (*numberings[1:], numberings[0]):
            units = _lowest_within(sets, units)
        if (units == before).all():
            break
    return codes_of(units)


def _lowest_within(sets: Ints, numbers: Ints) -> Ints:
    lowest = np.full(int(sets.max()) + 1, len(numbers))
    np.minimum.at(lowest, sets, numbers)
    return lowest[sets]


def codes_of(values: Floats | Ints) -> Ints:
    """Gives each value's rank among the distinct values, from 0. Each missing value gets a rank of its own."""
    return np.asarray(np.unique(values, return_inverse=True, equal_nan=False)[1])


def as_time(column: Column, values: Floats) -> Floats | None:
    """The column's values in the order of time. None for text other than digits or months."""
    if column.kind != "category":
        return values
    if all(level.isdecimal() for level in column.levels):
        places = list(map(int, column.levels))
    elif all(level[:3].lower() in _MONTHS for level in column.levels):
        places = [_MONTHS.index(level[:3].lower()) for level in column.levels]
    else:
        return None
    return np.append(places, np.nan)[np.nan_to_num(values, nan=-1).astype(np.int64)]


def joined_time(parts: Sequence[Floats]) -> Floats:
    """One order from several columns, the coarsest first, such as year and month."""
    time = parts[0]
    for part in parts[1:]:
        is_known = ~np.isnan(time) & ~np.isnan(part)
        time = np.where(is_known, codes_of(time) * len(part) + codes_of(part), np.nan)
    return time


def read_splits(reader: ColumnReader, cv: Cv, features: Sequence[Column], allows_blanks: bool = False) -> Splits:
    """Reads the group, time and fold columns that `cv` names. A time among `features` is read as that feature is."""
    cells = reader.cells
    dates = {column.name: column for column in features if column.kind == "date"}

    def checked(name: str, values: Floats) -> Floats:
        if not allows_blanks and not (known := np.isfinite(values)).all():
            raise cells.error_at(name, int(np.argmin(known)), "gives the row no place in the folds. Fill it in.")
        return values

    def by_level(given: str | None) -> Split | None:
        if given is None:
            return None
        name = cells.find(given)
        column, values = reader.infer(name, categorical=True)
        return Split((name,), checked(name, values), column.levels)

    names = tuple(map(cells.find, cv.time))
    parts = []
    in_seconds = False
    for name in names:
        column, values = reader.relearn(dates[name]) if name in dates else reader.infer(name)
        if (time := as_time(column, values)) is None:
            raise InputError(f"{name!r} holds text, and time needs dates or numbers.", ("cv", "time"))
        parts.append(checked(name, time))
        in_seconds = len(names) == 1 and column.kind in ("date", "time")
    clock = Split(names, joined_time(parts), in_seconds=in_seconds) if names else None
    return Splits(by_level(cv.group), clock, by_level(cv.fold))
