"""CSV output that a spreadsheet can open safely."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TextIO

from hpo_cli.arrays import Floats
from hpo_cli.data.target import Target
from hpo_cli.errors import printable
from hpo_cli.metrics import Thresholds, predicted_codes
from hpo_cli.model.predictor import all_classes

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


def inert(value: object) -> object:
    """Gives the value, with a leading apostrophe if it is text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value)
    return f"'{value}" if is_formula else value


def write_rows(stream: TextIO, rows: Iterable[Iterable[object]]) -> None:
    if stream.isatty():
        rows = ([printable(value) if isinstance(value, str) else value for value in row] for row in rows)
    csv.writer(stream, lineterminator="\n").writerows([inert(value) for value in row] for row in rows)


def write_columns(stream: TextIO, columns: Mapping[str, Sequence[object]], header: bool = True) -> None:
    write_rows(stream, [columns] if header else [])
    write_rows(stream, zip(*columns.values(), strict=True))


def prediction_columns(target: Target, values: Floats, threshold: Thresholds) -> dict[str, Sequence[object]]:
    if not target.has_classes:
        return {"prediction": values.tolist()}
    labels = [target.classes[code] for code in predicted_codes(values, threshold)]
    by_class = zip(target.classes, all_classes(values).T.tolist(), strict=True)
    return {"prediction": labels} | {f"proba_{label}": column for label, column in by_class}
