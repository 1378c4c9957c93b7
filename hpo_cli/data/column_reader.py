"""Inferring a column's type from its cells, and reading any file's cells by that type."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa

from hpo_cli.arrays import Flags, Floats
from hpo_cli.config.sections import DateOrder, FileOptions
from hpo_cli.data.columns import BOOLEANS, TRUTH_WORDS, Column, Zones
from hpo_cli.data.novelty import Novelty
from hpo_cli.data.text import lengths_of
from hpo_cli.errors import InputError, listing
from hpo_cli.io.cells import Cells
from hpo_cli.io.dates import DateSpellings, parts_for, stored_offsets, stored_seconds
from hpo_cli.io.numbers import Spellings, are_strays, has_codes, plain_numbers, proven_marks, stored_numbers
from hpo_cli.io.times import read_best_as_times, seconds_of_times, stored_durations
from hpo_cli.io.words import Words, in_natural_order, level_of, matching, words_of

_MEND = "Mend it, or list it under data.missing"
_OR_CATEGORICAL = "; if the column is text, add it to data.categorical"


class ColumnReader:
    """Gives each column of some cells as floats: numbers, 0 and 1, level codes, or seconds.

    Only the columns named in `used` have a say in the decimal mark. Where they show none, it is `usual_mark`.
    """

    def __init__(
        self, cells: Cells, options: FileOptions, used: Collection[str], usual_mark: str | None = None
    ) -> None:
        self.cells = cells
        self.options = options
        self.used = used
        self._marks = proven_marks(cells.columns[name] for name in used)
        agreed = next(iter(self._marks)) if len(self._marks) == 1 else usual_mark
        self.mark: str | None = options.decimal or agreed
        self.novelty = Novelty()
        self._symbols: dict[str, np.ndarray] = {}  # by row, for columns that have any
        self.date_orders: dict[str, DateOrder] = {}

    def words(self, name: str) -> Words:
        return words_of(self.cells, name, self.options.missing)

    def infer(self, name: str, categorical: bool = False) -> tuple[Column, Floats]:
        column, values = self._as_category(name, self.words(name)) if categorical else self._infer(name)
        is_empty = np.isnan(values[:1]).all() and np.isnan(values).all()
        return (Column(name, "empty") if is_empty else column.measured_on(values)), values

    def infer_as_before(self, column: Column) -> tuple[Column, Floats]:
        """Reads a column for a study that goes on. Numbers, dates, times and texts keep the reading that they had."""
        if column.kind in ("number", "date", "time", "text"):
            return self.relearn(column)
        with suppress(InputError):  # levels that would be refused as dates stay levels
            inferred = self.infer(column.name)
            if inferred[0].kind not in ("date", "time"):
                return inferred
        return self.relearn(column)

    def relearn(self, column: Column) -> tuple[Column, Floats]:
        if column.kind == "category":
            return self._as_category(column.name, self.words(column.name))
        values = self.read(column, column.name)
        return column.measured_on(values), values

    def read(self, column: Column, name: str) -> Floats:
        """The cells called `name`, read as `column` says. Nothing is inferred."""
        if column.kind == "category":
            values = self._codes(column, name, self.words(name))
        elif column.kind == "text":
            column = replace(column, span=None)  # a longer text is no surprise
            values = lengths_of(self.words(name))
        elif column.kind == "boolean":
            values = self._booleans(name, self.words(name))
        elif column.kind == "date":
            values = self._instants(column.zones, name, *self._clock_times(name, column.date_order))
        else:
            values = self._numbers_written_alike(column, name) if column.kind == "number" else self._times(name, _MEND)
        self.novelty.count(column, values)
        return values

    def numbers(self, name: str) -> Floats:
        quick = self._quick_numbers(name)
        if quick is not None:
            return quick
        words = self.words(name)
        return self._spelled_numbers(name, words, Spellings.of(words.distinct), _MEND)

    def _infer(self, name: str) -> tuple[Column, Floats]:
        if (values := stored_seconds(self.cells.columns[name])) is not None:
            return self._as_date(name, values, stored_offsets(self.cells.columns[name]))
        if (values := stored_durations(self.cells.columns[name])) is not None:
            return Column(name, "time"), values
        values = self._quick_numbers(name)
        if values is not None and (
            np.modf(values[:100])[0].any(where=np.isfinite(values[:100])) or not has_codes(self.cells.columns[name])
        ):
            return Column(name, "number", symbol=""), values
        words = self.words(name)
        if words.spells_missing.all():
            return Column(name, "empty"), np.full(len(words.index), np.nan)
        known = words.distinct.filter(~words.spells_missing)
        if len(known) <= 50 and {word.lower() for word in known.to_pylist()} <= {"true", "false"}:
            return Column(name, "boolean"), self._booleans(name, words)
        if not matching(known, r"(?s).*(?:\d|inf).*").any():  # no numbers or dates, whose patterns are slow to compile
            return self._as_category(name, words)
        spellings = Spellings.of(words.distinct)
        # A few values such as 1,2 in a file with decimal points are lists of options.
        lists_options = "." in self._marks and spellings.proven_mark == "," and len(known) <= 20
        if are_strays(words, spellings.is_number) and not (lists_options or has_codes(words.distinct)):
            values = self._spelled_numbers(name, words, spellings, _MEND + _OR_CATEGORICAL)
            symbols = set(spellings.symbols[spellings.is_number & (spellings.values(self.mark or ".") != 0)])
            return Column(name, "number", symbol=symbols.pop() if len(symbols) == 1 else None), values
        if are_strays(words, ~np.isnan(seconds_of_times(words.distinct))) and read_best_as_times(known):
            return Column(name, "time"), self._times(name, _MEND + _OR_CATEGORICAL)
        dates = DateSpellings.of(words.distinct)
        if are_strays(words, dates.is_date):
            seconds = self._dates(name, words, dates, None, _MEND + _OR_CATEGORICAL)
            return self._as_date(name, seconds, words.per_row(dates.offsets()))
        return self._as_category(name, words)

    def _as_date(self, name: str, clock: Floats, offsets: Floats) -> tuple[Column, Floats]:
        zones: Zones
        if np.isnan(offsets).all():
            zones = "none"
        elif np.nan_to_num(offsets).any():
            zones = "offsets"
        else:
            zones = "utc"
        seconds = self._instants(zones, name, clock, offsets)
        parts = () if np.isnan(seconds).all() else parts_for(seconds)
        return Column(name, "date", parts=parts, date_order=self.date_orders.get(name), zones=zones), seconds

    def _clock_times(self, name: str, order: DateOrder | None) -> tuple[Floats, Floats]:
        """Each row's time by its own clock, and that clock's offset."""
        if (stored := stored_seconds(self.cells.columns[name])) is not None:
            return stored, stored_offsets(self.cells.columns[name])
        words = self.words(name)
        dates = DateSpellings.of(words.distinct)
        return self._dates(name, words, dates, order, _MEND), words.per_row(dates.offsets())

    def _instants(self, zones: Zones | None, name: str, clock: Floats, offsets: Floats) -> Floats:
        if zones is None:
            return clock
        if zones == "none":
            problem = "has a zone, and the training rows had none. Write it by their clock, without the zone."
            self._refuse_rows(name, np.nan_to_num(offsets) != 0, problem)
        if zones == "offsets":
            problem = "has no zone, and other rows of this column have one. Add its offset, as in +01:00."
            self._refuse_rows(name, np.isnan(offsets) & ~np.isnan(clock), problem)
        return clock - np.nan_to_num(offsets)

    def _times(self, name: str, fix: str) -> Floats:
        if (stored := stored_durations(self.cells.columns[name])) is not None:
            return stored
        words = self.words(name)
        return self._all_read(name, words, seconds_of_times(words.distinct), f"is not a time such as 18:30. {fix}.")

    def _numbers_written_alike(self, column: Column, name: str) -> Floats:
        values = self.numbers(name)
        if column.symbol is None or column.span is None:
            return values
        fix = "Write the column as it was in training."
        is_written = np.isfinite(values) & (values != 0)
        if pa.types.is_duration(self.cells.columns[name].type):
            self._refuse_rows(name, is_written, f"is a duration, and the training rows had plain numbers. {fix}")
        symbols = self._symbols.get(name, np.array([""]))
        if column.symbol:
            is_other = is_written & (symbols != "") & (symbols != column.symbol)
            self._refuse_rows(name, is_other, f"has another sign than the training rows' {column.symbol}. {fix}")
        changed = is_written & ((symbols == "%") != (column.symbol == "%"))
        if changed.any() and not _is_the_same_share(float(np.median(np.abs(values[changed]))), column):
            had = "had a percent sign" if column.symbol == "%" else "had no percent sign"
            self._refuse_rows(name, changed, f"would be read 100 times off: the training rows {had}. {fix}")
        return values

    def _as_category(self, name: str, words: Words) -> tuple[Column, Floats]:
        levels = {level_of(word) for word in words.texts if word}
        answers = {word.lower() for word, missing in zip(words.texts, words.spells_missing, strict=True) if not missing}
        ignore_case = answers <= TRUTH_WORDS.keys()
        if ignore_case:
            levels = set({level.casefold(): level for level in sorted(levels)}.values())
        ordered = sorted(levels, key=str.casefold) if ignore_case else in_natural_order(levels)
        column = Column(name, "category", tuple(ordered), ignore_case)
        return column, self._codes(column, name, words)

    def _codes(self, column: Column, name: str, words: Words) -> Floats:
        codes = np.array([column.code_of(word) for word in words.texts])
        if (unseen := np.isnan(codes) & ~words.spells_missing).any():
            levels = {words.texts[index]: int(words.counts[index]) for index in np.flatnonzero(unseen)}
            self.novelty.count_unseen(column.name, levels)
            is_number = matching(words.distinct, r"-?[\d.,]+")
            if np.isnan(codes).all() and is_number[unseen].all() and not re.search(r"\d", "".join(column.levels)):
                had = listing(map(repr, column.levels), 3)
                self._refuse(name, words, unseen, f"is a number, and the training rows had words: {had}.")
        return words.per_row(codes)

    def _booleans(self, name: str, words: Words) -> Floats:
        values = np.array([BOOLEANS.get(level_of(word).lower(), np.nan) for word in words.texts])
        return self._all_read(name, words, values, f"is neither true nor false. {_MEND}.")

    @property
    def _point_is_decimal(self) -> bool:
        # Semicolons are used where the comma is the decimal mark, and there 1.234 may be over a thousand.
        return self.mark == "." or (self.mark is None and self.cells.delimiter != ";")

    def _quick_numbers(self, name: str) -> Floats | None:
        values = stored_numbers(self.cells.columns[name])
        if values is None and self._point_is_decimal:
            values = plain_numbers(self.cells.columns[name])
        return None if values is None else self._without_sentinels(values)

    def _without_sentinels(self, values: Floats) -> Floats:
        for word in self.options.missing:
            with suppress(ValueError):
                values[values == float(word)] = np.nan
        return values

    def _spelled_numbers(self, name: str, words: Words, spellings: Spellings, fix: str) -> Floats:
        certain = self.options.decimal or spellings.proven_mark
        mark = certain or self.mark
        if certain is None:
            # In a comma-separated file, no other column can turn 1.125 into over a thousand.
            doubts_points = not self._point_is_decimal and (mark is None or self.cells.delimiter == ",")
            doubtful = (spellings.containing(",") & (mark is None)) | (spellings.containing(".") & doubts_points)
            self._refuse(name, words, doubtful, 'could have decimals or thousands. Set data.decimal to "." or ",".')
        if (spellings.symbols != "").any():
            self._symbols[name] = spellings.symbols[words.index]
        problem = f"is not a number{' with a decimal comma' if mark == ',' else ''}. {fix}."
        return self._without_sentinels(self._all_read(name, words, spellings.values(mark or "."), problem))

    def _dates(self, name: str, words: Words, dates: DateSpellings, usual: DateOrder | None, fix: str) -> Floats:
        order = self.options.date_order or usual or dates.proven_order
        if order is None:
            problem = "could be read in two ways. Set data.date_order to dmy, mdy or ymd."
            self._refuse(name, words, dates.ambiguous, problem)
        elif dates.needs_order.any():
            self.date_orders[name] = order
        in_order = f" in {order} order (see data.date_order)" if name in self.date_orders else ""
        return self._all_read(name, words, dates.seconds(order), f"is not a date{in_order}. {fix}.")

    def _all_read(self, name: str, words: Words, values: Floats, problem: str) -> Floats:
        self._refuse(name, words, np.isnan(values) & ~words.spells_missing, problem)
        return words.per_row(values)

    def _refuse(self, name: str, words: Words, marked: Flags, problem: str) -> None:
        if marked.any():
            raise self.cells.error_at(name, words.first_row(marked), problem)

    def _refuse_rows(self, name: str, marked: Flags, problem: str) -> None:
        if marked.any():
            raise self.cells.error_at(name, int(np.argmax(marked)), problem)


def _is_the_same_share(typical: float, column: Column) -> bool:
    """Whether the training range shows that 14% is meant as 0.14, which is how it is read, and not as 14."""
    assert column.span is not None
    most = 2 * max(map(abs, column.span))
    return typical <= most if column.symbol == "%" else typical <= most < min(100 * typical, 10)
