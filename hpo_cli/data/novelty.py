"""How new rows differ from the training rows, counted over all batches of a file."""

from collections import Counter
from collections.abc import Iterator, Mapping

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.columns import Column
from hpo_cli.errors import listing
from hpo_cli.io.dates import DAY

_LEVELS_KEPT = 100  # so that a column of new ids takes no memory
_LEVELS_NAMED = 3
# A few far values are outliers, which the training rows have too. More are a column that has moved.
_MOVED_SHARE = 0.1
_FEWEST_ROWS = 10  # to tell a column that lacks something from chance


class Novelty:
    def __init__(self, ignored: str | None = None) -> None:
        self._ignored = ignored
        self._unseen_rows: Counter[str] = Counter()
        self._unseen: dict[str, Counter[str]] = {}
        self._columns: dict[str, Column] = {}
        self._rows: Counter[str] = Counter()
        self._timed_rows: Counter[str] = Counter()
        self._known_rows: Counter[str] = Counter()
        self._far_rows: Counter[str] = Counter()
        self._far: dict[str, str] = {}

    def count_unseen(self, name: str, rows_by_level: Mapping[str, int]) -> None:
        if name == self._ignored:
            return
        self._unseen_rows[name] += sum(rows_by_level.values())
        levels = self._unseen.get(name, Counter()) + Counter(rows_by_level)
        self._unseen[name] = Counter(dict(levels.most_common(_LEVELS_KEPT)))

    def count(self, column: Column, values: Floats) -> None:
        if column.name == self._ignored:
            return
        name = column.name
        known = values[np.isfinite(values)]
        self._columns[name] = column
        self._rows[name] += len(values)
        self._known_rows[name] += len(known)
        self._timed_rows[name] += int(np.count_nonzero(known % DAY)) if "hour" in column.parts else 0
        if column.span is None:
            return
        # Far is half the range beyond either end or, as after a change of unit, a fraction of the least amount.
        low, high = column.span
        floor = max(low - (high - low) / 2, low / 4 if low > 0 else -np.inf)
        far = known[(known < floor) | (known > high + (high - low) / 2)]
        if len(far):
            self._far_rows[name] += len(far)
            self._far.setdefault(
                name, "such as {} against {} to {}".format(*map(column.spelled, (far[len(far) // 2], low, high)))
            )

    def _lacking(self) -> Iterator[str]:
        for name, column in self._columns.items():
            rows = self._rows[name]
            given = self._known_rows[name] + self._unseen_rows[name]
            usual = (column.filled or 0) * rows
            if usual >= _FEWEST_ROWS and given < usual / 4:
                yield f"{name!r} has a value in {given:,} of {rows:,} rows, against {column.filled:.0%} in training."
            elif "hour" in column.parts and given >= _FEWEST_ROWS and not self._timed_rows[name]:
                yield f"{name!r} has no time of day, and the training rows had one. It is read as midnight."

    @property
    def notices(self) -> list[str]:
        unseen = [
            f"{rows:,} in {name!r} ({listing((repr(level[:40]) for level in self._unseen[name]), _LEVELS_NAMED)})"
            for name, rows in self._unseen_rows.items()
        ]
        moved = [
            f"{name!r} is far outside its training range in {rows:,} of {self._known_rows[name]:,} rows, "
            f"{self._far[name]}. The model has seen no such values."
            for name, rows in self._far_rows.items()
            if rows >= _MOVED_SHARE * self._known_rows[name]
        ]
        moved += self._lacking()
        return [f"Levels not seen in training are read as missing: {listing(unseen)}.", *moved] if unseen else moved
