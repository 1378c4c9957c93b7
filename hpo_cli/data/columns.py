"""A column's type: inferred once from training rows, then applied to any file."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.config.sections import DateOrder
from hpo_cli.data.text import Terms
from hpo_cli.io.dates import DAY, date_part
from hpo_cli.io.words import level_of

Kind = Literal["number", "boolean", "category", "date", "time", "text", "empty"]
# What the training file's dates said of their zone. Those that have one are read in UTC.
Zones = Literal["none", "utc", "offsets"]
TRUTH_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "y": 1.0, "n": 0.0, "t": 1.0, "f": 0.0}
BOOLEANS = TRUTH_WORDS | {"1": 1.0, "0": 0.0}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    ignore_case: bool = False
    parts: tuple[str, ...] = ()
    date_order: DateOrder | None = None  # as in the training file, and so in later files too
    zones: Zones | None = None  # None: each time is read by its own clock
    symbol: str | None = None  # a number's currency or percent sign, or "" for none. None: any goes
    span: tuple[float, float] | None = None  # of the training rows
    filled: float | None = None  # the share of the training rows that had a value
    terms: Terms = "words"  # of a text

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

    @cached_property
    def _loose_codes(self) -> dict[str, float]:
        """The levels' codes by their loose spellings, for the spellings that fit one level alone."""
        counts = Counter(map(self._loosely, self.levels))
        return {key: float(code) for code, key in enumerate(map(self._loosely, self.levels)) if counts[key] == 1}

    def _loosely(self, level: str) -> str:
        letters = "".join(level.casefold().split())
        return str(BOOLEANS.get(letters, letters)) if self.ignore_case and len(self.levels) > 1 else letters

    def code_of(self, word: str) -> float:
        """Gives the code of a word's level, or NaN for a level that was not seen."""
        level = level_of(word)
        code = self.codes.get(self.key_of(level))
        return self._loose_codes.get(self._loosely(level), np.nan) if code is None else code

    def spelled(self, value: float) -> str:
        if self.kind == "date":
            return str(np.datetime64(int(value // DAY), "D"))
        return f"{value:.10g}{' s' if self.kind == 'time' else ''}"

    def measured_on(self, values: Floats) -> "Column":
        finite = np.isfinite(values)
        if self.kind in ("category", "boolean") or not finite.any():
            return replace(self, filled=round(float(finite.mean()), 4))
        low = values.min(where=finite, initial=np.inf)
        high = values.max(where=finite, initial=-np.inf)
        return replace(self, span=(float(low), float(high)), filled=round(float(finite.mean()), 4))
