"""Dates in their common spellings, and the features made from them."""

import re
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Flags, Floats
from hpo_cli.config.sections import DateOrder
from hpo_cli.io.numbers import to_floats
from hpo_cli.io.words import matching

DAY = 86_400
_CLOCK = r"(?:T|,? +)\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[ap]m)?"
_ZONE = r" ?(?:Z|[A-Z]{2,3}[TC]|[-+]\d\d(?::?\d\d)?)"
_TIME = f"(?:{_CLOCK}(?:{_ZONE})?)?"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_YEAR = r"(?:[12]\d{3}|9999)"
_YEAR_FIRST = rf"{_YEAR}[-/.](?:\d\d?|{_MONTH})[-/.]\d\d?"
_WORDED = rf"{_WEEKDAY}(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH}[- /]{_DAY},?[- /])(?:\d\d){{1,2}}"
_MONTHS_ALONE = rf"(?:19|20)\d\d[-/](?:0[1-9]|1[0-2])|(?:0[1-9]/|1[0-2]/|{_MONTH}[- ])(?:19|20)\d\d"
# With points, a short year needs padded fields: 1.2.10 is a version.
_NUMERIC = rf"\d\d?(?:[-/]|\. ?)\d\d?(?:[-/]|\. ?){_YEAR}|\d\d?[-/]\d\d?[-/]\d\d|\d\d\.\d\d\.\d\d"
_FIELDS = r"^(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<third>\d+)"
_SHORT_YEAR = re.compile(rf"(?i)^(\D*\d\d?\D+)(\d\d)(?=$|{_CLOCK})")
_CENTURY_PIVOT = 50  # as in RFC 2822: 49 is 2049, and 50 is 1950
# Periods and compact forms, each as its first moment in a spelling from above. Weeks need the calendar.
_REWRITES = (
    *((rf"(?i)^({_YEAR})[- /]?Q{quarter}$", rf"\1-{3 * quarter - 2:02}-01") for quarter in range(1, 5)),
    *((rf"(?i)^Q{quarter}[- /]?({_YEAR})$", rf"\1-{3 * quarter - 2:02}-01") for quarter in range(1, 5)),
    (rf"(?i)^({_YEAR})[- ]({_MONTH})$", r"\2 \1"),
    (rf"^({_YEAR})M(\d\d)$", r"\1-\2"),
    (rf"^({_YEAR})(\d\d)(\d\d)T(\d\d)(\d\d)(\d\d)", r"\1-\2-\3T\4:\5:\6"),
)
_WEEK = re.compile(rf"({_YEAR})[- ]?W(0?[1-9]|[1-4]\d|5[0-3])")
_MAY_BE_A_PERIOD = r"Q[1-4].?\d{4}|\d{4}(?:.?[QWM]\d+|.[a-z.]+|\d{4}T.+)"
_OFFSET = re.compile(r"([-+])(\d\d):?(\d\d)?")
# In hours. The American ones are RFC 2822's. Any other abbreviation counts as no zone.
_NAMED_OFFSETS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "SGT": 8,
    "HKT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "EDT": -4, "EST": -5, "CDT": -5,
    "CST": -6, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8,
}  # fmt: skip


@dataclass(frozen=True)
class DateSpellings:
    """Which of a column's distinct words look like dates."""

    distinct: pa.Array
    is_date: Flags
    needs_order: Flags  # such as 01/02/2024
    fields: Floats  # the three numbers of each word that needs an order, by field

    @classmethod
    def of(cls, distinct: pa.Array) -> "DateSpellings":
        distinct = _periods_as_dates(distinct) if matching(distinct, _MAY_BE_A_PERIOD).any() else distinct
        numeric = matching(distinct, f"(?:{_NUMERIC}){_TIME}")
        is_date = numeric | matching(distinct, f"(?:{_YEAR_FIRST}|{_WORDED}){_TIME}|{_MONTHS_ALONE}")
        parts = pc.extract_regex(distinct.filter(pa.array(numeric)), _FIELDS)
        fields = np.array([parts.field(index).cast(pa.float64()).to_numpy() for index in range(3)])
        return cls(distinct, is_date, numeric, fields)

    @property
    def _may_start_with_the_year(self) -> bool:
        """Whether the dates may put the year first, as in 24-01-05, 24-01-06.

        They may if the last field could be the day, and changes more than the first.
        """
        first, second, third = self.fields
        return bool((second <= 12).all() and (third <= 31).all() and len(set(first)) < len(set(third)))

    @property
    def proven_order(self) -> DateOrder | None:
        day_first, day_second = (self.fields[:2] > 12).sum(axis=1)
        if day_first == day_second == 0 or self._may_start_with_the_year:
            return None
        return "dmy" if day_first >= day_second else "mdy"

    @property
    def ambiguous(self) -> Flags:
        marked = self.needs_order.copy()
        marked[self.needs_order] = (self.fields[0] != self.fields[1]) | self._may_start_with_the_year
        return marked

    def offsets(self) -> Floats:
        """The seconds by which each word's clock is ahead of UTC, or NaN where it names no zone."""
        zones = pc.extract_regex(self.distinct, f"(?i){_CLOCK}(?P<zone>{_ZONE})$").flatten()[0]
        encoded = zones.fill_null("").dictionary_encode()
        return np.take(
            [offset_of(zone.strip()) for zone in encoded.dictionary.to_pylist()], np.asarray(encoded.indices)
        )

    def seconds(self, order: DateOrder | None) -> Floats:
        """Each word's time since 1970 by its own clock, whatever its zone, or NaN where it is no date."""
        import pandas as pd

        dates = pc.if_else(pa.array(self.is_date), self.distinct, None)
        texts = pc.replace_substring_regex(dates, f"(?i)({_CLOCK}){_ZONE}$", r"\1").to_pylist()
        for index, numbers in zip(np.flatnonzero(self.needs_order), self.fields.T.astype(int).tolist(), strict=True):
            field = dict(zip(order or "dmy", numbers, strict=True))
            written = f"{_full_year(field['y'])}-{field['m']:02}-{field['d']:02}"
            # pandas would silently swap a month above 12 with the day.
            texts[index] = re.sub(_FIELDS, written, texts[index]) if field["m"] <= 12 and field["d"] <= 31 else None
        for index in np.flatnonzero(self.is_date & matching(self.distinct, f".*{_MONTH}.*")):
            texts[index] = _SHORT_YEAR.sub(lambda match: f"{match[1]}{_full_year(int(match[2]))}", texts[index])
        times = pd.to_datetime(pd.Series(texts, dtype=object), format="mixed", errors="coerce")
        seconds = stored_seconds(pa.chunked_array([pa.array(times)]))
        assert seconds is not None
        return seconds


def _periods_as_dates(words: pa.Array) -> pa.Array:
    for pattern, replacement in _REWRITES:
        words = pc.replace_substring_regex(words, pattern, replacement)

    def monday(year: str, week: str) -> str:
        return str(date.fromisocalendar(int(year), 1, 1) + timedelta(weeks=int(week) - 1))

    return pa.array(
        [monday(*match.groups()) if (match := _WEEK.fullmatch(word)) else word for word in words.to_pylist()]
    )


def offset_of(zone: str) -> float:
    if match := _OFFSET.fullmatch(zone):
        return float(f"{match[1]}{3600 * int(match[2]) + 60 * int(match[3] or 0)}")
    return 3600 * _NAMED_OFFSETS.get(zone.upper(), np.nan)


def _full_year(year: int) -> int:
    return year if year >= 100 else year + (2000 if year < _CENTURY_PIVOT else 1900)


def stored_seconds(column: pa.ChunkedArray) -> Floats | None:
    """The column's times by their own clock, if its format already holds them as times."""
    if not (pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)):
        return None
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = pc.local_timestamp(column)
    return _seconds(column)


def stored_offsets(column: pa.ChunkedArray) -> Floats:
    if not (pa.types.is_timestamp(column.type) and column.type.tz):
        return np.full(len(column), np.nan)
    return np.round(_seconds(pc.local_timestamp(column)) - _seconds(column))


def _seconds(column: pa.ChunkedArray) -> Floats:
    micro = column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).cast(pa.float64(), safe=False)
    return np.asarray(micro.to_numpy() / 1e6)


def parts_for(seconds: Floats) -> tuple[str, ...]:
    has_time_of_day = np.nanmax(seconds % DAY) > 0
    return ("days", "month", "day", "weekday", *(["hour"] if has_time_of_day else []))


def date_part(seconds: Floats, part: str) -> Floats:
    if part == "days":
        return seconds / DAY
    times = pa.array(np.floor(np.nan_to_num(seconds)).astype(np.int64), pa.timestamp("s"), mask=np.isnan(seconds))
    return to_floats(pc.call_function("day_of_week" if part == "weekday" else part, [times]))  # Monday is 0
