"""From the graph's inputs, which are the table's own columns, to the features."""

import unicodedata
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
from onnx import TensorProto

from hpo_cli.data.columns import Column
from hpo_cli.io.cells import tidy
from hpo_cli.io.dates import DAY
from hpo_cli.shipping.onnx.graph import Graph, Value

_DAY_OF_ANY_YEAR = r"(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_MULTIPLE_OF_FOUR = "(0[48]|[2468][048]|[13579][26])"
_LEAP_YEAR = rf"\d\d{_MULTIPLE_OF_FOUR}|{_MULTIPLE_OF_FOUR}00"
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?(Z|\+00:?00)?"
_ISO = rf"(\d{{4}}-({_DAY_OF_ANY_YEAR})|({_LEAP_YEAR})-02-29)([T ]{_CLOCK})?"
_DAYS_TO_1970 = 719_468  # from 1 March of the year 0


def features_of(graph: Graph, column: Column, missing: tuple[str, ...], spellings: Iterable[str]) -> list[Value]:
    """Adds a column as an input of the graph, and gives its features.

    `spellings` are words that the column has been seen to hold."""
    if column.kind == "date":
        parts = _date_parts(graph.input(column.name, TensorProto.STRING))
        return [parts[part] for part in column.parts]
    if column.kind == "category":
        forms = (form for level in column.levels for form in _usual_forms(level))
        codes = {word: code for word in (*forms, *spellings) if not np.isnan(code := column.code_of(tidy(word)))}
        keys = np.array(list(codes), object)
        values = np.array(list(codes.values()))
        return [graph.input(column.name, TensorProto.STRING).looked_up(keys, values, np.nan)]
    number = graph.input(column.name, TensorProto.DOUBLE)
    for word in missing if column.kind == "number" else ():
        with suppress(ValueError):
            number = number.unless(number.op("Equal", float(word)), np.nan)
    return [number]


def _usual_forms(level: str) -> tuple[str, ...]:
    return level, level.lower(), level.upper(), level.title(), f"{level}.0", unicodedata.normalize("NFD", level)


def _date_parts(text: Value) -> dict[str, Value]:
    def fields(joined: Value, mark: str | None, count: int) -> list[Value]:
        split = joined.op("StringSplit", outputs=2, delimiter=mark)
        return [split.op("Gather", np.array(at), axis=2) for at in range(count)]

    def whole(value: Value, divisor: float) -> Value:
        return (value / divisor).op("Floor")

    # Splitting no rows gives no fields to pick from, so a blank row is added here, and taken off at the end.
    text = text.op("Concat", np.array([[""]], object), axis=0)
    is_blank = text.op("Equal", "")
    # An impossible date, or another spelling, must stop the run. Casting a word to a number does that.
    text = text.unless(is_blank, "1970-01-01")
    text = text.op("RegexFullMatch", pattern=_ISO).op("Where", text, "not-an-ISO date")
    date, clock = fields(text.op("StringConcat", "T"), "T", 2)
    date, clock = fields(date.op("StringConcat", " ").op("StringConcat", clock).op("StringConcat", " 0:0"), None, 2)
    clock = fields(fields(clock, "+", 1)[0], "Z", 1)[0].op("StringConcat", ":0")
    year, month, day = (field.cast() for field in fields(date, "-", 3))
    hour, minute, second = (field.cast() for field in fields(clock, ":", 3))
    # Years start in March here, so that a leap day comes last (Hinnant's days_from_civil).
    is_early = month.op("Less", 3).cast()
    year = year - is_early
    months = month - 3 + is_early * 12
    days = year * 365 + whole(year, 4) - whole(year, 100) + whole(year, 400) + whole(months * 153 + 2, 5)
    days = days + day - (1 + _DAYS_TO_1970)
    seconds = days * DAY + hour * 3600 + minute * 60 + second
    weekday = days + 3 - whole(days + 3, 7) * 7
    parts = {"days": seconds / DAY, "month": month, "day": day, "weekday": weekday, "hour": hour}
    all_but_the_last_row = np.array([0]), np.array([-1])
    return {name: part.unless(is_blank, np.nan).op("Slice", *all_but_the_last_row) for name, part in parts.items()}
