"""The next point to try, from all that earlier trials have shown."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, islice

import numpy as np
from threadpoolctl import ThreadpoolController

from hpo_cli.arrays import Floats
from hpo_cli.search.surrogate.encoding import Encoding, are_equal
from hpo_cli.search.surrogate.features import Features
from hpo_cli.search.surrogate.results import Observation, best_first, remembered, results_of
from hpo_cli.space.parameters import Fixed, Space, Values

# The search for the most promising point: random points and changes to the best trials, and then rounds of changes.
_BATCH = 128
_BEST_TRIALS = 5
_FIRST_REACH = 0.2
_REACHES = np.geomspace(0.3, 0.05, 5)  # of a change in each round, as a share of the range
_REACH_SPREAD = 0.7  # of its logarithm
_PARENTS = 8


@cache
def _libraries() -> ThreadpoolController:
    return ThreadpoolController()


def propose(
    space: Space,
    observed: Sequence[Observation],
    signs: Sequence[int],
    pending: Sequence[Values],
    given: Values,
    rng: np.random.Generator,
    first_choice: Values | None = None,
) -> Values:
    """A point with the `given` values. It is new, unless none is left.

    With a `first_choice`, no model is asked: that point is taken, or else a random one."""
    encoding = Encoding(space)
    search = _Search(encoding, given, rng)
    results = results_of(encoding, observed, signs)
    under_way = encoding.rows(pending)
    if first_choice is not None or not encoding.is_searched.any():
        ranked = np.vstack([search.completed(encoding.rows([first_choice or {}])), search.random()])
    else:
        from hpo_cli.search.surrogate.acquisition import Acquisition  # SciPy is slow to import

        order = best_first(results, rng)
        known = results.take(remembered(order, rng))
        features = Features(encoding, np.vstack([known.rows, under_way]))
        with _libraries().limit(limits=1, user_api="blas"):  # sums would depend on the threads, and so on the workers
            acquisition = Acquisition(features, known, under_way, rng)
            ranked = search.ranked(acquisition, results.rows[order[:_BEST_TRIALS]], features.dimensions)
    ranked = encoding.switched(ranked)
    visits = _Visits(encoding, observed, np.vstack([results.rows, under_way]))
    candidates = chain(_distinct(ranked), _grid(space, given, encoding, len(observed) + len(pending)))
    return encoding.values(next(filter(visits.is_new, candidates), ranked[0])) | given


class _Visits:
    """The points that trials have, those that have ended first."""

    def __init__(self, encoding: Encoding, observed: Sequence[Observation], rows: Floats) -> None:
        self._columns = encoding.is_searched
        self._rows = rows[:, self._columns]
        self._is_off = np.isnan(self._rows)
        # Define-by-run code that gets a whole trial's values asks for no more, whatever else a point holds.
        self._is_whole = np.zeros((len(rows), 1), bool)
        self._is_whole[: len(observed), 0] = [one.is_whole for one in observed]

    def is_new(self, row: Floats) -> bool:
        cells = row[self._columns]
        agrees = are_equal(self._rows, cells) | (self._is_off & (self._is_whole | np.isnan(cells)))
        return not agrees.all(axis=1).any()


def _distinct(rows: Floats) -> Iterator[Floats]:
    seen = set[bytes]()
    for row in rows:
        if (key := row.tobytes()) not in seen:
            seen.add(key)
            yield row


def _grid(space: Space, given: Values, encoding: Encoding, visits: int) -> Iterator[Floats]:
    """One point more than there were visits, in order, so that the last new points of a finite space are found too."""
    parameters = space.parameters
    left = Space(
        tuple(replace(one, domain=Fixed((given[one.name],))) if one.name in given else one for one in parameters)
    )
    if left.is_finite:
        yield from encoding.rows(list(islice(left.grid(), visits + 1)))


class _Search:
    """A local search among rows that have the given values. A parameter that is off keeps a value for when it is on."""

    def __init__(self, encoding: Encoding, given: Values, rng: np.random.Generator) -> None:
        self._encoding = encoding
        self._given = encoding.rows([given])[0]
        self._is_free = np.isnan(self._given)
        self._rng = rng

    def random(self, count: int = _BATCH) -> Floats:
        return np.where(self._is_free, self._encoding.random(count, self._rng), self._given)

    def completed(self, rows: Floats) -> Floats:
        return np.where(self._is_free & ~np.isnan(rows), self._encoding.valid(rows), self.random(len(rows)))

    def ranked(self, acquisition: Callable[[Floats], Floats], best_trials: Floats, dimensions: float) -> Floats:
        """All the rows that it has looked at, the most promising first."""
        switched = self._encoding.switched
        starts = self.completed(self._rng.choice(best_trials, _BATCH))
        rows = np.vstack([self.random(), self._changed(starts, _FIRST_REACH, dimensions)])
        worth = acquisition(switched(rows))
        for reach in _REACHES:
            leaders = np.unique(-worth, return_index=True)[1][:_PARENTS]
            children = self._changed(rows[self._rng.choice(leaders, _BATCH)], reach, dimensions)
            rows = np.vstack([rows, children])
            worth = np.concatenate([worth, acquisition(switched(children))])
        return rows[np.argsort(-worth, kind="stable")]

    def _changed(self, rows: Floats, reach: float, dimensions: float) -> Floats:
        """The rows with one or a few of the parameters that are on changed."""
        encoding = self._encoding
        may_change = self._is_free & encoding.is_searched & ~np.isnan(encoding.switched(rows))
        lots = np.where(may_change, self._rng.random(rows.shape), np.inf)
        changes = may_change & ((lots < 1 / dimensions) | (lots == lots.min(axis=1, keepdims=True)))
        reaches = reach * np.exp(_REACH_SPREAD * self._rng.standard_normal((len(rows), 1)))
        return np.where(changes, encoding.moved(rows, reaches, self._rng), rows)
