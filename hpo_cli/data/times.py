"""Times of day and durations, as seconds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Floats
from hpo_cli.data.numbers import to_floats

_DAYS = r"(?:(?P<days>-?\d+) days?,? ?\+?)?"
_CLOCK = r"(?P<sign>-?)(?P<hours>\d+){0}(?P<minutes>[0-5]\d)(?:{0}(?P<seconds>[0-5]\d(?:[.,]\d+)?)){1}"
_WITH_COLONS = rf"(?i)^{_DAYS}(?:{_CLOCK.format(':', '?')}(?: ?(?P<half>[ap])\.?m\.?)?)?$"
_WITH_POINTS = rf"^{_CLOCK.format('[.]', '')}$"
_SECONDS_IN = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def stored_durations(column: pa.ChunkedArray) -> Floats | None:
    """The column's durations, if its format already holds them as such."""
    if not pa.types.is_duration(column.type):
        return None
    return to_floats(column.cast(pa.int64())) / _SECONDS_IN[column.type.unit]


def _fields(distinct: pa.Array, pattern: str) -> dict[str, pa.Array]:
    found = pc.extract_regex(distinct, pattern)
    return {field.name: each for field, each in zip(found.type, found.flatten(), strict=True)}


def _number(text: pa.Array) -> Floats:
    return to_floats(pc.if_else(pc.equal(text, ""), None, pc.replace_substring(text, ",", ".")))


def _clock_seconds(fields: dict[str, pa.Array], hours: Floats) -> Floats:
    sign = np.where(pc.equal(fields["sign"], "-").fill_null(False), -1, 1)
    return np.asarray(
        sign * (3600 * hours + 60 * _number(fields["minutes"]) + np.nan_to_num(_number(fields["seconds"])))
    )


def seconds_of_times(distinct: pa.Array) -> Floats:
    """Each word's seconds, or NaN where it is no time: 18:30, 6:30 pm, 18.30.00 or 2 days 01:00:00."""
    fields, dotted = _fields(distinct, _WITH_COLONS), _fields(distinct, _WITH_POINTS)
    hours, days = _number(fields["hours"]), _number(fields["days"])
    half = pc.utf8_lower(fields["half"]).fill_null("").to_numpy(zero_copy_only=False)
    clock = _clock_seconds(fields, np.where(half == "", hours, hours % 12 + 12 * (half == "p")))
    seconds = np.where(np.isnan(days), clock, 86_400 * days + np.nan_to_num(clock))
    return np.where(np.isnan(seconds), _clock_seconds(dotted, _number(dotted["hours"])), seconds)


def read_best_as_times(distinct: pa.Array) -> bool:
    """Whether words that fit a time's pattern are not rather dates, versions, or a mix of hours and minutes."""
    fields = _fields(distinct, _WITH_COLONS)
    has_seconds = ~np.isnan(_number(fields["seconds"]))
    if has_seconds.any() and (_number(fields["hours"])[~has_seconds] > 24).any():  # 59:30 beside 1:02:10
        return False
    dotted = _fields(distinct, _WITH_POINTS)
    first, second = (_number(dotted[name].drop_null()) for name in ("hours", "minutes"))
    if not len(first):
        return True
    is_no_date = (second == 0) | ((second > 12) & ((first == 0) | (first > 12) | (second > 31)))
    return bool(first.max() <= 24 and is_no_date.mean() > 0.2)
