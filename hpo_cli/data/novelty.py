"""How new rows differ from the training rows, counted over all batches of a file."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.errors import listing

_LEVELS_KEPT = 100  # so that a column of new ids takes no memory
_LEVELS_NAMED = 3
# A few far values are outliers, which the training rows have too. More are a column that has moved.
_MOVED_SHARE = 0.1


class Novelty:
    def __init__(self) -> None:
        self._unseen_rows: Counter[str] = Counter()
        self._unseen: dict[str, Counter[str]] = {}
        self._known_rows: Counter[str] = Counter()
        self._far_rows: Counter[str] = Counter()
        self._far: dict[str, str] = {}

    def count_unseen(self, name: str, rows_by_level: Mapping[str, int]) -> None:
        self._unseen_rows[name] += sum(rows_by_level.values())
        levels = self._unseen.get(name, Counter()) + Counter(rows_by_level)
        self._unseen[name] = Counter(dict(levels.most_common(_LEVELS_KEPT)))

    def count_far(self, name: str, values: Floats, span: tuple[float, float]) -> None:
        """Far is half the range beyond either end or, as after a change of unit, a fraction of the least amount."""
        low, high = span
        margin = (high - low) / 2
        floor = max(low - margin, low / 4) if low > 0 else low - margin
        far = values[np.isfinite(values) & ((values < floor) | (values > high + margin))]
        self._known_rows[name] += int(np.isfinite(values).sum())
        if len(far):
            self._far_rows[name] += len(far)
            self._far.setdefault(name, f"such as {far[len(far) // 2]:.10g} against {low:.10g} to {high:.10g}")

    @property
    def notices(self) -> list[str]:
        unseen = [
            f"{rows:,} in {name!r} ({listing((repr(each[:40]) for each in self._unseen[name]), _LEVELS_NAMED)})"
            for name, rows in self._unseen_rows.items()
        ]
        moved = [
            f"{name!r} is far outside its training range in {rows:,} of {self._known_rows[name]:,} rows, "
            f"{self._far[name]}. Check its unit; the model has seen no such values."
            for name, rows in self._far_rows.items()
            if rows >= _MOVED_SHARE * self._known_rows[name]
        ]
        return [f"Levels not seen in training are read as missing: {listing(unseen)}.", *moved] if unseen else moved
