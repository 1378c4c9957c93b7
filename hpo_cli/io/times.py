"""Times of day and durations, as seconds."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hpo_cli.arrays import Floats
from hpo_cli.io.dates import DAY, offset_of
from hpo_cli.io.numbers import to_floats
from hpo_cli.io.words import matching

_DAYS = r"(?:(?P<days>-?\d+) days?,? ?\+?)?"
_CLOCK = r"(?P<sign>-?)(?P<hours>\d+){0}(?P<minutes>[0-5]\d)(?:{0}(?P<seconds>[0-5]\d(?:[.,]\d+)?)){1}"
_ZONE = r"(?P<zone>Z|[-+]\d\d:?\d\d)?"
_WITH_COLONS = rf"(?i)^{_DAYS}(?:{_CLOCK.format(':', '?')}(?: ?(?P<half>[ap])\.?m\.?)?{_ZONE})?$"
_WITH_POINTS = rf"^{_CLOCK.format('[.]', '')}$"
_AMOUNT = r"(?:(?P<{}>\d+(?:[.,]\d+)?) ?(?:{}) ?)?"
_UNITS = {
    "days": ("d|days?", DAY),
    "hours": ("h|hrs?|hours?", 3600),
    "minutes": ("m|mins?|minutes?", 60),
    "seconds": ("s|secs?|seconds?", 1),
}
_WITH_UNITS = "(?i)^P?" + "T?".join(_AMOUNT.format(name, unit) for name, (unit, _) in _UNITS.items()) + "$"
_SECONDS_IN = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}


def stored_durations(column: pa.ChunkedArray) -> Floats | None:
    """The column's durations, if its format already holds them as such."""
    if not pa.types.is_duration(column.type):
        return None
    return to_floats(column.cast(pa.int64())) / _SECONDS_IN[column.type.unit]


def _fields(distinct: pa.Array, pattern: str) -> dict[str, pa.Array]:
    groups = pc.extract_regex(distinct, pattern)
    return {field.name: values for field, values in zip(groups.type, groups.flatten(), strict=True)}


def _number(text: pa.Array) -> Floats:
    return to_floats(pc.if_else(pc.equal(text, ""), None, pc.replace_substring(text, ",", ".")))


def _clock_seconds(fields: dict[str, pa.Array], hours: Floats) -> Floats:
    sign = np.where(pc.equal(fields["sign"], "-").fill_null(False), -1, 1)
    return np.asarray(
        sign * (3600 * hours + 60 * _number(fields["minutes"]) + np.nan_to_num(_number(fields["seconds"])))
    )


def seconds_of_times(distinct: pa.Array) -> Floats:
    """Each word's seconds, or NaN where it is no time: 18:30, 6:30 pm, 18.30.00, 2 days 01:00:00 or 1h 5m."""
    fields = _fields(distinct, _WITH_COLONS)
    dotted = _fields(distinct, _WITH_POINTS)
    hours = _number(fields["hours"])
    days = _number(fields["days"])
    half = pc.utf8_lower(fields["half"]).fill_null("").to_numpy(zero_copy_only=False)
    clock = _clock_seconds(fields, np.where(half == "", hours, hours % 12 + 12 * (half == "p")))
    seconds = np.where(np.isnan(days), clock, DAY * days + np.nan_to_num(clock))
    zones = fields["zone"].fill_null("").dictionary_encode()
    offsets = np.take([offset_of(zone) for zone in zones.dictionary.to_pylist()], np.asarray(zones.indices))
    seconds = np.where(np.isnan(offsets), seconds, (seconds - offsets) % DAY)
    seconds = np.where(np.isnan(seconds), _clock_seconds(dotted, _number(dotted["hours"])), seconds)
    return np.where(np.isnan(seconds), _seconds_with_units(distinct), seconds)


def _seconds_with_units(distinct: pa.Array) -> Floats:
    fields = _fields(pc.replace_substring_regex(distinct, r"^(\d+h\d\d)$", r"\1m"), _WITH_UNITS)
    parts = np.array([_number(fields[name]) * seconds for name, (_, seconds) in _UNITS.items()])
    return np.where(np.isnan(parts).all(axis=0), np.nan, np.nansum(parts, axis=0))


def read_best_as_times(distinct: pa.Array) -> bool:
    """Whether words that fit a time's pattern are not rather dates, versions, codes, or a mix of hours and minutes."""
    if matching(distinct, r"[\d.,]+ ?[mds]").mean() > 0.9:  # 5m may be metres, 3D a flat, and 20s a decade
        return False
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
