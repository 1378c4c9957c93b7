"""What a model remembers of its training rows, so that it can tell how later rows differ."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.columns import Column
from hpo_cli.data.fingerprint import row_keys
from hpo_cli.data.table import Table
from hpo_cli.data.text import text_keys

_SAMPLE_ROWS = 10_000
_SAMPLE_CELLS = 500_000
_BINS = 10
# The population stability index's usual bound for a shift that matters, and the allowance for chance, in deviations.
_DRIFT = 0.1
_CHANCE = 4
_FEWEST_COMPARED = 3
_HASHES = 2000  # the smallest row hashes are kept: a random sample that a later file can be held against


@dataclass(frozen=True)
class Drift:
    column: str
    index: float  # of population stability
    text: str


@dataclass(frozen=True)
class Distribution:
    """A column's shares of rows by bin. The last share is that of missing values.

    The bins are a category's most common levels and the rest, or lie between a number's deciles.
    """

    bounds: list[float]
    shares: list[float]

    @classmethod
    def of(cls, column: Column, values: Floats) -> Self:
        known = values[np.isfinite(values)]
        if column.kind == "category":
            levels, sizes = np.unique(known, return_counts=True)
            bounds = levels[np.argsort(-sizes, kind="stable")[: 2 * _BINS]]
        else:
            bounds = np.unique(np.sort(known)[len(known) * np.arange(1, _BINS) // _BINS] if len(known) else known)
        return cls(bounds.tolist(), _shares(column, bounds.tolist(), values).round(5).tolist())

    def bin_name(self, column: Column, at: int) -> str:
        if at == len(self.bounds) + 1:
            return "missing or unseen" if column.kind == "category" else "missing"
        if column.kind == "category":
            return repr(column.levels[int(self.bounds[at])]) if at < len(self.bounds) else "a rare level"
        if not self.bounds:
            return "filled in"
        above = [f"above {column.spelled(self.bounds[at - 1])}"] if at else []
        return " and ".join(above + [f"at most {column.spelled(high)}" for high in self.bounds[at : at + 1]])


def _shares(column: Column, bounds: list[float], values: Floats) -> Floats:
    if column.kind == "category":
        places = np.full(len(column.levels) + 1, len(bounds))
        places[np.array(bounds, np.int64)] = np.arange(len(bounds))
        bins = places[np.nan_to_num(values).astype(np.int64)]
    else:
        bins = np.searchsorted(bounds, values)
    return np.bincount(np.where(np.isnan(values), len(bounds) + 1, bins), minlength=len(bounds) + 2) / len(values)


def _sample(table: Table) -> Table:
    most = max(1000, min(_SAMPLE_ROWS, _SAMPLE_CELLS // table.matrix.shape[1]))
    if len(table) <= most:
        return table
    return table.take(np.sort(np.random.default_rng(0).choice(len(table), most, False)))


def _watched(table: Table) -> Iterator[tuple[Column, Floats]]:
    """Gives the columns that are checked for drift, with their values.

    Dates are left out, since a later date is no drift. The exposure and the target may drift as any column may.
    """
    schema = table.schema
    target = table.schema.target
    yield from ((column, values) for column, values in table.by_column() if column.kind != "date")
    if schema.exposure is not None and table.exposure is not None:
        yield Column(schema.exposure, "number"), table.exposure / schema.exposure_scale
    yield Column(target.name, "category" if target.has_classes else "number", target.classes), table.truth.y


def _hashes(table: Table) -> np.ndarray:
    return row_keys([*table.matrix.T, *text_keys(table.texts), table.truth.y], len(table))


@dataclass(frozen=True)
class Profile:
    rows: int  # in the sample that the profile was made from
    columns: dict[str, Distribution]
    typical: list[float]  # by feature: the median, or the most common level
    hashes: str  # the smallest of the rows' hashes, as hexadecimal words

    @classmethod
    def of(cls, table: Table) -> Self:
        sample = _sample(table)
        categorical = set(table.schema.categorical)
        columns = {column.name: Distribution.of(column, values) for column, values in _watched(sample)}
        typical = [
            _typical(values[np.isfinite(values)], at in categorical) for at, values in enumerate(sample.matrix.T)
        ]
        hashes = _hashes(table)
        smallest = np.partition(hashes, _HASHES)[:_HASHES] if len(hashes) > _HASHES else hashes
        return cls(len(sample), columns, typical, " ".join(f"{key:x}" for key in np.unique(smallest)))

    def drift_in(self, table: Table) -> list[Drift]:
        """The columns whose distribution has moved by more than chance, the furthest first."""
        sample = _sample(table)
        drifts = []
        for column, values in _watched(sample):
            if (known := self.columns.get(column.name)) is None:
                continue
            then = np.array(known.shares)
            now = _shares(column, known.bounds, values)
            floor = 0.5 / min(self.rows, len(sample))  # half a row, for an empty bin
            terms = (now - then) * np.log((now + floor) / (then + floor))
            # With no shift, the index is chi-squared over the rows (Yurdakul, 2018).
            freedom = np.count_nonzero(then + now) - 1
            by_chance = (freedom + _CHANCE * np.sqrt(2 * freedom)) * (1 / self.rows + 1 / len(sample))
            if terms.sum() > max(_DRIFT, by_chance):
                at = int(np.argmax(np.abs(now - then)))
                name = known.bin_name(column, at)
                text = f"{column.name!r} is {name} in {now[at]:.0%} of these rows, against {then[at]:.0%} in training."
                drifts.append(Drift(column.name, round(float(terms.sum()), 3), text))
        return sorted(drifts, key=lambda drift: -drift.index)

    def share_seen(self, table: Table) -> float:
        """About what share of the rows equal a training row, target included."""
        known = np.array([int(word, 16) for word in self.hashes.split()], np.uint64)
        hashes = _hashes(table)
        comparable = hashes[hashes <= known.max()]
        if len(comparable) < min(_FEWEST_COMPARED, len(hashes)):
            return 0.0
        return float(np.isin(comparable, known).mean())


def _typical(known: Floats, is_category: bool) -> float:
    if not len(known):
        return 0.0
    return float(np.bincount(known.astype(np.int64)).argmax() if is_category else np.sort(known)[len(known) // 2])
