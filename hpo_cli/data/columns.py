"""A column's type: inferred once from training rows, then applied to any file."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from hpo_cli.arrays import Flags, Floats
from hpo_cli.config.sections import DateOrder, FileOptions
from hpo_cli.data.cells import Cells
from hpo_cli.data.dates import DateSpellings, date_part, parts_for, stored_seconds
from hpo_cli.data.numbers import Spellings, are_strays, has_codes, plain_numbers, proven_marks, stored_numbers
from hpo_cli.data.words import Words, in_natural_order, level_of, matching, words_of

Kind = Literal["number", "boolean", "category", "date", "empty"]
TRUTH_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0}
_BOOLEANS = TRUTH_WORDS | {"1": 1.0, "0": 0.0}
_MEND = "Mend it, or list it under data.missing"
_OR_CATEGORICAL = "; if the column is text, add it to data.categorical"


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    ignore_case: bool = False
    parts: tuple[str, ...] = ()
    date_order: DateOrder | None = None  # as in the training file, and so in later files too

    @property
    def features(self) -> list[str]:
        return [f"{self.name} ({part})" for part in self.parts] if self.kind == "date" else [self.name]

    def expand(self, values: Floats) -> list[Floats]:
        return [date_part(values, part) for part in self.parts] if self.kind == "date" else [values]

    def key_of(self, level: str) -> str:
        return level.casefold() if self.ignore_case else level

    @cached_property
    def codes(self) -> dict[str, float]:
        return {self.key_of(level): float(code) for code, level in enumerate(self.levels)}


class ColumnReader:
    """Gives each column of some cells as floats: numbers, 0 and 1, level codes, or seconds since 1970.

    Only the columns named in `used` have a say in the decimal mark. Where they show none, it is `usual_mark`.
    """

    def __init__(
        self, cells: Cells, options: FileOptions, used: Collection[str], usual_mark: str | None = None
    ) -> None:
        self.cells = cells
        self.options = options
        self.used = used
        self._marks = proven_marks(cells.columns[name] for name in used)
        if not cells.parsed.isdisjoint(used):
            self._marks.add(".")
        agreed = next(iter(self._marks)) if len(self._marks) == 1 else usual_mark
        self.mark: str | None = options.decimal or agreed
        self.unseen: Counter[str] = Counter()
        self.date_orders: dict[str, DateOrder] = {}

    def words(self, name: str) -> Words:
        return words_of(self.cells, name, self.options.missing)

    def infer(self, name: str, categorical: bool = False) -> tuple[Column, Floats]:
        column, values = self._as_category(name, self.words(name)) if categorical else self._infer(name)
        is_empty = np.isnan(values[:1]).all() and np.isnan(values).all()
        return (Column(name, "empty") if is_empty else column), values

    def relearn(self, column: Column) -> tuple[Column, Floats]:
        if column.kind == "category":
            return self._as_category(column.name, self.words(column.name))
        return column, self.read(column, column.name)

    def read(self, column: Column, name: str) -> Floats:
        """The cells called `name`, read as `column` says. Nothing is inferred."""
        if column.kind == "category":
            return self._codes(column, self.words(name))
        if column.kind == "boolean":
            return self._booleans(name, self.words(name))
        if column.kind == "number":
            return self.numbers(name)
        stored = stored_seconds(self.cells.columns[name])
        if stored is not None:
            return stored
        words = self.words(name)
        return self._dates(name, words, DateSpellings.of(words.distinct), column.date_order, _MEND)

    def numbers(self, name: str) -> Floats:
        quick = self._quick_numbers(name)
        if quick is not None:
            return quick
        words = self.words(name)
        return self._spelled_numbers(name, words, Spellings.of(words.distinct), _MEND)

    def _infer(self, name: str) -> tuple[Column, Floats]:
        values = stored_seconds(self.cells.columns[name])
        if values is not None:
            return self._as_date(name, values)
        values = self._quick_numbers(name)
        if values is not None and (
            np.modf(values[:100])[0].any(where=np.isfinite(values[:100])) or not has_codes(self.cells.columns[name])
        ):
            return Column(name, "number"), values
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
            return Column(name, "number"), self._spelled_numbers(name, words, spellings, _MEND + _OR_CATEGORICAL)
        dates = DateSpellings.of(words.distinct)
        if are_strays(words, dates.is_date):
            return self._as_date(name, self._dates(name, words, dates, None, _MEND + _OR_CATEGORICAL))
        return self._as_category(name, words)

    def _as_date(self, name: str, seconds: Floats) -> tuple[Column, Floats]:
        parts = () if np.isnan(seconds).all() else parts_for(seconds)
        return Column(name, "date", parts=parts, date_order=self.date_orders.get(name)), seconds

    def _as_category(self, name: str, words: Words) -> tuple[Column, Floats]:
        levels = {level_of(word) for word in words.texts if word}
        answers = {word.lower() for word, missing in zip(words.texts, words.spells_missing, strict=True) if not missing}
        ignore_case = answers <= TRUTH_WORDS.keys()
        if ignore_case:
            levels = set({level.casefold(): level for level in sorted(levels)}.values())
        ordered = sorted(levels, key=str.casefold) if ignore_case else in_natural_order(levels)
        column = Column(name, "category", tuple(ordered), ignore_case)
        return column, self._codes(column, words)

    def _codes(self, column: Column, words: Words) -> Floats:
        codes = np.array([column.codes.get(column.key_of(level_of(word)), np.nan) for word in words.texts])
        if (unseen := np.isnan(codes) & ~words.spells_missing).any():
            self.unseen[column.name] += int(words.counts[unseen].sum())
        return words.per_row(codes)

    def _booleans(self, name: str, words: Words) -> Floats:
        values = np.array([_BOOLEANS.get(level_of(word).lower(), np.nan) for word in words.texts])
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
