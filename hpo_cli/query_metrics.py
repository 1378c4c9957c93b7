"""Metrics of the order within each query. Rows with equal scores count as in every order alike (McSherry and Najork,
2008), so neither the rows' order nor a constant prediction can be lucky."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints

USUAL_DEPTH = 10
TRAINED_DEPTH = 30  # of LightGBM's LambdaRank, unless it is told another
DEPTH_MARGIN = 3  # LambdaRank does best when it looks so far past the scored places, says LightGBM's config.h


@dataclass(frozen=True)
class Ranked:
    """Rows query by query, each from its highest score down."""

    relevance: Floats
    query: Ints  # from 0
    place: Ints  # within its query, from 0
    tie: Ints  # shared by a query's rows of one score

    def sums(self, values: Floats) -> Floats:
        """Sums the rows' values by query."""
        return np.asarray(np.bincount(self.query, values), np.float64)

    def mean_of_ties(self, values: Floats) -> Floats:
        return np.asarray(np.bincount(self.tie, values) / np.bincount(self.tie))[self.tie]

    def differ(self, values: Floats) -> Flags:
        """Tells for each query whether the values differ among its rows."""
        firsts = values[np.arange(len(values)) - self.place]
        return self.sums(np.abs(values - firsts)) > 0


# For each query: what it achieves in its first places, the most that it could, and whether its order matters.
Statistic = Callable[[Ranked, int], tuple[Floats, Floats, Flags]]


def ndcg(rows: Ranked, at: int) -> tuple[Floats, Floats, Flags]:
    gains = 2**rows.relevance - 1
    discounts = (rows.place < at) / np.log2(rows.place + 2)
    achieved = rows.mean_of_ties(gains)
    ideal = gains[np.lexsort((-gains, rows.query))]
    return rows.sums(achieved * discounts), rows.sums(ideal * discounts), rows.differ(gains)


def average_precision(rows: Ranked, at: int) -> tuple[Floats, Floats, Flags]:
    hits = (rows.relevance > 0).astype(np.float64)
    index = np.arange(len(rows.place))
    earlier = np.cumsum(hits) - hits
    first = np.searchsorted(rows.tie, rows.tie)
    size = np.bincount(rows.tie)[rows.tie]
    share = rows.mean_of_ties(hits)
    among_ties = (index - first) * (share * size - 1) / np.maximum(size - 1, 1)
    precision = (earlier[first] - earlier[index - rows.place] + among_ties + 1) / (rows.place + 1)
    return rows.sums(share * precision * (rows.place < at)), rows.sums(hits).clip(max=at), rows.differ(hits)


def by_row(
    statistic: Statistic, relevance: Floats, query: Ints, scores: Floats, at: int, skips_level: bool
) -> tuple[Floats, Floats]:
    """Gives, for each row, its query's value of the statistic and the row's share of that query.

    A query with no relevant row has no value, and no shares. With `skips_level`, neither has a query that is perfect in
    any order."""
    order = np.lexsort((-scores, query))
    starts = np.append(True, np.diff(query[order]) != 0)
    number = np.cumsum(starts) - 1
    tie = np.cumsum(starts | np.append(True, np.diff(scores[order]) != 0)) - 1
    place = np.arange(len(order)) - np.flatnonzero(starts)[number]
    achieved, most, order_matters = statistic(Ranked(relevance[order], number, place, tie), at)
    counts = order_matters if skips_level else most > 0
    query_of_row = np.empty_like(number)
    query_of_row[order] = number
    return (achieved / np.where(most > 0, most, 1))[query_of_row], (counts / np.bincount(number))[query_of_row]
