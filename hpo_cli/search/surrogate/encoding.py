"""Points of a space as rows of numbers: a range's value as its share of the range, and a choice as its position.

A parameter that is off is NaN."""

import math
from collections.abc import Sequence

import numpy as np

from hpo_cli.arrays import Flags, Floats
from hpo_cli.space.parameters import Choice, Limits, Range, Space, Values

_TOLERANCE = 1e-9  # shares that differ by less are one value
_UNIT = Range(False, 0, 1)  # under which a choice's position stays as it is


def are_equal(cells: Floats, others: Floats) -> Flags:
    return np.abs(cells - others) < _TOLERANCE


class Encoding:
    def __init__(self, space: Space) -> None:
        self._parameters = space.parameters
        domains = [parameter.domain for parameter in space.parameters]
        self.is_searched = np.array([domain.size > 1 for domain in domains], bool)
        self.is_choice = np.array([isinstance(domain, Choice) for domain in domains], bool)
        self._positions = [
            {choice: at for at, choice in enumerate(domain.choices)} if isinstance(domain, Choice) else {}
            for domain in domains
        ]
        self._levels = np.array([len(positions) or 1 for positions in self._positions])
        ranges = [domain if isinstance(domain, Range) else _UNIT for domain in domains]
        self._is_log = np.array([domain.log for domain in ranges], bool)
        self._low = np.array([domain.low for domain in ranges], float)
        self._high = np.array([domain.high for domain in ranges], float)
        self._step = np.array([domain.step or domain.integer for domain in ranges], float)
        self._start = self._scaled(self._low)
        self._width = np.where(self._high > self._low, self._scaled(self._high) - self._start, 1.0)
        columns = {parameter.name: column for column, parameter in enumerate(space.parameters)}
        self._conditions = [
            (column, columns[parent], self.rows([{parent: value} for value in allowed])[:, columns[parent]])
            for column, parameter in enumerate(space.parameters)
            for parent, allowed in parameter.when.items()
        ]
        self._limits = [
            (
                column,
                columns[limits.leader],
                self._limit_rows(parameter.name, limits)[:, :, [columns[limits.leader], column]],
            )
            for column, parameter in enumerate(space.parameters)
            if (limits := parameter.limits)
        ]

    def _limit_rows(self, name: str, limits: Limits) -> Floats:
        """A row for each of the leader's values in order, at the lower end and then at the upper."""
        ordered = sorted(limits.ends.items())
        return np.array(
            [self.rows([{limits.leader: value, name: ends[end]} for value, ends in ordered]) for end in (0, 1)]
        )

    def _scaled(self, numbers: Floats) -> Floats:
        return np.log(np.maximum(numbers, np.finfo(float).tiny), out=numbers.copy(), where=self._is_log)

    def _shares(self, numbers: Floats) -> Floats:
        return (self._scaled(numbers) - self._start) / self._width

    def _numbers(self, shares: Floats) -> Floats:
        scaled = self._start + shares * self._width
        return np.exp(scaled, out=scaled, where=self._is_log)

    def rows(self, points: Sequence[Values]) -> Floats:
        numbers = np.empty((len(points), len(self._parameters)))
        for column, (parameter, positions) in enumerate(zip(self._parameters, self._positions, strict=True)):
            cells = [point.get(parameter.name, math.nan) for point in points]
            numbers[:, column] = [positions.get(cell, math.nan) for cell in cells] if positions else cells
        return self._shares(numbers)

    def values(self, row: Floats) -> Values:
        values = Values()
        for parameter, share, number in zip(self._parameters, row.tolist(), self._numbers(row).tolist(), strict=True):
            domain = parameter.domain
            if math.isnan(share):
                continue
            if isinstance(domain, Choice):
                values[parameter.name] = domain.choices[int(share)]
            else:  # a logarithm's rounding must not move a range's end
                values[parameter.name] = domain.nearest({0: domain.low, 1: domain.high}.get(share, number))
        return values

    def valid(self, rows: Floats) -> Floats:
        """The nearest rows that lie within the ranges, and on their steps."""
        shares = rows.clip(0, 1)
        steps = ((self._numbers(shares) - self._low) / np.where(self._step > 0, self._step, 1)).round()
        stepped = self._shares(np.minimum(self._low + steps * self._step, self._high))
        return np.where(self.is_choice, rows, np.where(self._step > 0, stepped, shares * self.is_searched))

    def random(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows with every parameter on. Each end of a stepped range has a whole step's chance."""
        chances = rng.random((count, len(self._parameters)))
        first = self._shares(self._low - self._step / 2)
        last = self._shares(self._high + self._step / 2)
        return self.valid(np.where(self.is_choice, np.floor(chances * self._levels), first + chances * (last - first)))

    def switched(self, rows: Floats) -> Floats:
        """The rows without the parameters whose conditions do not hold, and with each within its limits."""
        rows = rows.copy()
        for column, leader, ends in self._limits:
            lowest, highest = (np.interp(rows[:, leader], *end.T) for end in ends)
            rows[:, column] = np.fmin(np.fmax(rows[:, column], lowest), highest)
        if self._limits:
            rows = self.valid(rows)
        for column, parent, allowed in self._conditions:
            rows[~are_equal(rows[:, parent, None], allowed).any(axis=1), column] = np.nan
        return rows

    def moved(self, rows: Floats, reach: Floats, rng: np.random.Generator) -> Floats:
        """The rows with each choice changed, and each range's value moved by about `reach`, or at least a step."""
        moves = rng.standard_normal(rows.shape) * reach
        one_step = self._shares(self._numbers(rows * ~self.is_choice) + self._step) - rows
        shares = rows + np.copysign(np.maximum(np.abs(moves), one_step), moves)
        positions = (rows + np.floor(1 + rng.random(rows.shape) * (self._levels - 1))) % self._levels
        return self.valid(np.where(self.is_choice, positions, shares))
