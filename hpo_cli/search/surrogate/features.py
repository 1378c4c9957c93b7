"""Encoded rows as a Gaussian process sees them."""

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.search.surrogate.encoding import Encoding

_LEVEL_HEIGHT = np.sqrt(0.5)  # two choices are then as far apart as the ends of a range
_FURTHEST = 3  # from a range's middle, for values that were drawn from another range
# A range's own effect is a sum of cosines, of which the quicker ones are smaller. A choice's has a term for each value.
_WAVES = np.arange(1, 6)
_WAVE_HEIGHTS = np.sqrt(3 / (_WAVES**-2.0).sum()) / _WAVES
_LEVEL_EFFECT = 2.5


class Features:
    """A range has one column, centred on 0, which is also where it sits while it is off.

    A choice has a column for each of its values among the `known` rows, and one for all others."""

    def __init__(self, encoding: Encoding, known: Floats) -> None:
        self._ranges = np.flatnonzero(encoding.is_searched & ~encoding.is_choice)
        self._choices = np.flatnonzero(encoding.is_searched & encoding.is_choice)
        levels = [np.unique(cells[~np.isnan(cells)]) for cells in known[:, self._choices].T]
        self._levels = np.concatenate([np.empty(0), *levels])
        self._choice_of_level = np.repeat(self._choices, [len(of_choice) for of_choice in levels] or 0)
        self._is_level_of = (self._choice_of_level[:, None] == self._choices).astype(float)
        columns = np.concatenate([self._ranges, self._choice_of_level, self._choices])
        self.owners = np.unique(columns, return_inverse=True)[1]  # each column's place among the searched parameters
        self.dimensions = max(1.0, float((~np.isnan(known[:, encoding.is_searched])).sum(axis=1).mean()))

    def positions(self, rows: Floats) -> Floats:
        """The columns in which distances are measured."""
        centred = (rows[:, self._ranges] - 0.5).clip(-_FURTHEST, _FURTHEST)
        centred[np.isnan(centred)] = 0
        is_level = rows[:, self._choice_of_level] == self._levels
        is_other = ~np.isnan(rows[:, self._choices]) - is_level @ self._is_level_of
        return np.hstack([centred, _LEVEL_HEIGHT * is_level, _LEVEL_HEIGHT * is_other])

    def effects(self, positions: Floats) -> Floats:
        """Terms whose weighted sums are the functions in which each parameter acts alone."""
        count = len(self._ranges)
        shares = (positions[:, :count, None] + 0.5).clip(0, 1)
        waves = (np.cos(np.pi * _WAVES * shares) * _WAVE_HEIGHTS).reshape(len(positions), count * len(_WAVES))
        terms: Floats = np.hstack([waves, _LEVEL_EFFECT * positions[:, count:]]) / np.sqrt(self.dimensions)
        return terms
