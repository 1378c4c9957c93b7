"""Columns that may say when a row happened. Whether that matters is measured later."""

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.columns import Column
from hpo_cli.data.splits import Split, as_time, joined_time
from hpo_cli.data.table import Table
from hpo_cli.inspection.ids import is_whole
from hpo_cli.inspection.names import is_named_as_id, mentions, vocabulary, words_in
from hpo_cli.io.dates import DAY

# Dates of these kinds describe a person or a thing, and new rows have them as early as old rows do.
_ATTRIBUTES = vocabulary(
    "birth birthday birthdate born dob bday built build blt construction constructed founded established remod "
    "remodel remodeled renovated renovation manufacture manufactured vintage since hire hired expiry "
    "expiration expires maturity graduation earliest age"
)
_DATES = vocabulary("date datetime timestamp unixtime")
_STEPS = vocabulary("time t day week month quarter period step wave tick trend")
_YEARS = vocabulary("year yr yyyy season")
_WITHIN_A_YEAR = (vocabulary("month mo mon mnth"), vocabulary("quarter qtr"), vocabulary("week wk"))
_COUNTERS = vocabulary("index idx id no num number step period")
_DAYS = vocabulary("day")
FEWEST_TIMES = 5  # four to score, which an interval needs, and one to train on first
_MOST_BLANK_SHARE = 0.2  # rows with no time are in no fold
_LIFETIME_DAYS = 30 * 365  # birth dates span more, and few tables of events do


def clock_candidates(table: Table) -> list[Split]:
    """Lists the columns that may be clocks, the likeliest first.

    Those that the rows are sorted by come first, and then those with more values.
    """
    columns = {column: values for column, values in table.by_column() if not mentions(column.name, _ATTRIBUTES)}
    clocks = [
        Split((column.name,), time)
        for column, values in columns.items()
        if (time := _clock(column, values)) is not None
    ]
    for column, values in columns.items():
        is_a_year = mentions(column.name, _YEARS) and "model" not in words_in(column.name)
        if is_a_year and (
            _are_between(values, 1800, 2200) or (_are_between(values, 50, 99) and column.kind == "number")
        ):
            clocks += _calendar(column, values, columns)
    usable = [(split, count) for split in clocks if (count := _count_times(split.values)) >= FEWEST_TIMES]
    return [split for split, _ in sorted(usable, key=lambda pair: (not _is_in_order(pair[0].values), -pair[1]))]


def counts_steps(clock: Split) -> bool:
    """Whether a clock may be the time since each entity's own start, as the days of a trial are."""
    return len(clock.names) == 1 and mentions(clock.names[0], _STEPS) and bool(np.nanmin(clock.values) <= 1)


def _count_times(time: Floats) -> int:
    is_blank = np.isnan(time)
    return 0 if is_blank.mean() > _MOST_BLANK_SHARE else len(np.unique(time[~is_blank]))


def _clock(column: Column, values: Floats) -> Floats | None:
    words = words_in(column.name)
    if column.kind == "date":
        # Under any name, birth dates span decades, unevenly, and come in no order.
        steps = np.diff(np.unique(values[~np.isnan(values)]))
        is_regular = len(steps) and steps.max() < 1.5 * steps.min()
        is_named = mentions(column.name, _DATES | _STEPS | _YEARS)
        return values if is_named or is_regular or steps.sum() < _LIFETIME_DAYS or _is_in_order(values) else None
    if column.kind == "category":
        is_named = mentions(column.name, _DATES) and all(map(str.isdecimal, column.levels))
        return as_time(column, values) if is_named else None
    if column.kind != "number":
        return None
    if _spell_dates(values) or mentions(column.name, _DATES) or _is_unix_time(column, values):
        return values
    if mentions(column.name, _STEPS | _YEARS) and _lie_between(values, 1800, 2200) and not is_whole(values):
        return values  # 1949.083 is February
    # A time may be a duration, and a day that of the month, so these need the rows' order as well.
    if words and words[0] in _STEPS and _COUNTERS.issuperset(words[1:]):
        return values if _is_in_order(values) or (_is_a_panel(values) and _count_times(values) > 53) else None
    return None


def _is_unix_time(column: Column, values: Floats) -> bool:
    """Whether a column of numbers holds Unix times.

    Measurements may be as large. Times come in order, or else span more than a day and less than a life.
    """
    unit = next((unit for unit in (1, 1e3, 1e6, 1e9) if _lie_between(values, 8e8 * unit, 2.2e9 * unit)), None)
    if unit is None or is_named_as_id(column.name):
        return False
    return 1 < float(np.nanmax(values) - np.nanmin(values)) / unit / DAY < _LIFETIME_DAYS or _is_in_order(values)


def _lie_between(values: Floats, low: float, high: float) -> bool:
    return not any(((part < low) | (part > high)).any() for part in (values[:100], values))


def _are_between(values: Floats, low: float, high: float) -> bool:
    return _lie_between(values, low, high) and is_whole(values)


def _spell_dates(values: Floats) -> bool:
    """Whether the numbers spell dates, as 20200131 or 202001 do."""
    if _are_between(values, 1900_01_01, 2100_12_31) and _are_between(values % 100, 1, 31):
        values = values // 100
    return _are_between(values, 1900_01, 2100_12) and _are_between(values % 100, 1, 12)


def _calendar(year: Column, years: Floats, columns: dict[Column, Floats]) -> list[Split]:
    """Gives the clock, if any, made of a year and the finer columns that are named like it.

    A year alone may be a car's, so it also needs the rows to be in its order, or to form a panel.
    """
    stem = set(words_in(year.name)) - _YEARS - {"of"}

    def part(units: frozenset[str], most: int) -> dict[str, Floats]:
        for column, values in columns.items():
            is_named_alike = (
                mentions(column.name, units)
                and set(words_in(column.name)) - units - {"of", "month", "year", "number"} == stem
            )
            if not is_named_alike:
                continue
            time = as_time(column, values)
            if time is not None and _are_between(time, 0, most):
                return {column.name: time}
        return {}

    month, quarter, week = (part(units, most) for units, most in zip(_WITHIN_A_YEAR, (12, 4, 53), strict=True))
    days = part(_DAYS, 31) if month else {}
    are_days_of_the_month = any(np.nanmax(day) > 7 for day in days.values())
    month_and_day = month | (days if are_days_of_the_month else {})
    finer = month_and_day or week or quarter
    if not (finer or _is_in_order(years) or _is_a_panel(years)):
        return []
    return [Split((year.name, *finer), joined_time([years, *finer.values()]))]


def _is_in_order(time: Floats) -> bool:
    """Whether the rows are sorted by this time, throughout or within runs, as when a table goes shop by shop.

    Most steps must go the same way. Among rows in no order, half do.
    """
    steps = np.diff(time[~np.isnan(time)])
    rises = np.count_nonzero(steps > 0)
    falls = np.count_nonzero(steps < 0)
    return bool(rises + falls and max(rises, falls) >= 0.75 * (rises + falls))


def _is_a_panel(time: Floats) -> bool:
    """Whether every time has about as many rows."""
    sizes = np.unique(time[~np.isnan(time)], return_counts=True)[1]
    return is_whole(time) and bool(sizes.std() <= 0.15 * sizes.mean())
