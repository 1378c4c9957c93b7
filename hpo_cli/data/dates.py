"""Dates in their common spellings, and the features made from them."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Flags, Floats
from hpo_cli.config.sections import DateOrder
from hpo_cli.data.words import matching

DAY = 86_400
_TIME = r"(?:(?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR_FIRST = r"[12]\d{3}[-/.]\d\d?[-/.]\d\d?"
_YEAR_AND_MONTH = r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])"
_WORDED = rf"{_WEEKDAY}(?:{_DAY}[- /]{_MONTH},?[- /]|{_MONTH}[- /]{_DAY},?[- /])(?:\d\d){{1,2}}"
_YEAR_LAST = r"\d\d?[-/.]\d\d?[-/.][12]\d{3}|\d\d?/\d\d?/\d\d|\d\d[-.]\d\d[-.]\d\d"
_FIELDS = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]"


@dataclass(frozen=True)
class DateSpellings:
    """Which of a column's distinct words look like dates."""

    distinct: pa.Array
    is_date: Flags
    year_last: Flags
    first: Floats  # the two leading fields of dates that end in the year
    second: Floats

    @classmethod
    def of(cls, distinct: pa.Array) -> "DateSpellings":
        year_last = matching(distinct, f"(?:{_YEAR_LAST}){_TIME}")
        is_date = year_last | matching(distinct, f"(?:{_YEAR_FIRST}|{_WORDED}){_TIME}|{_YEAR_AND_MONTH}")
        fields = pc.extract_regex(pc.if_else(pa.array(year_last), distinct, "0/0/"), _FIELDS)
        first, second = (fields.field(index).cast(pa.float64()).to_numpy() for index in (0, 1))
        return cls(distinct, is_date, year_last, first, second)

    @property
    def proven_order(self) -> DateOrder | None:
        day_first, day_second = (self.first > 12).sum(), (self.second > 12).sum()
        return None if day_first == day_second == 0 else "dmy" if day_first >= day_second else "mdy"

    @property
    def ambiguous(self) -> Flags:
        return np.asarray(self.first != self.second)

    def seconds(self, order: DateOrder | None) -> Floats:
        """Each word's time since 1970 in UTC, or NaN where it is no date."""
        import pandas as pd

        # pandas reads the month first, and would silently swap a month above 12 with the day.
        valid = self.is_date & ((self.second if order == "dmy" else self.first) <= 12)
        month_first = r"\2/\1/" if order == "dmy" else r"\1/\2/"
        text = pc.replace_substring_regex(pc.if_else(pa.array(valid), self.distinct, None), _FIELDS, month_first)
        times = pd.to_datetime(text.to_pandas(), format="mixed", errors="coerce", utc=True)
        seconds = stored_seconds(pa.chunked_array([pa.array(times)]))
        assert seconds is not None
        return seconds


def stored_seconds(column: pa.ChunkedArray) -> Floats | None:
    """The column's times, if its format already holds them as times."""
    if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        return None
    micro = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(micro.to_numpy() / 1e6)


def parts_for(seconds: Floats) -> tuple[str, ...]:
    has_time_of_day = np.nanmax(seconds % DAY) > 0
    return ("days", "month", "day", "weekday", *(["hour"] if has_time_of_day else []))


def date_part(seconds: Floats, part: str) -> Floats:
    days = np.floor(np.nan_to_num(seconds) / DAY)
    months = days.astype("datetime64[D]").astype("datetime64[M]")
    values = {
        "days": lambda: seconds / DAY,
        "month": lambda: months.astype(np.int64) % 12 + 1,
        "day": lambda: days - months.astype("datetime64[D]").astype(np.int64) + 1,
        "weekday": lambda: (days + 3) % 7,  # 1970 began on a Thursday; Monday is 0
        "hour": lambda: np.floor(seconds % DAY / 3600),
    }[part]()  # type: ignore[no-untyped-call]
    return np.where(np.isnan(seconds), np.nan, values)
