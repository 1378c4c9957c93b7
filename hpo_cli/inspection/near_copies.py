"""Rows that are copies in all but a detail: a ticket number in a text, a jitter, or the id of their query.

Each function gives a number for each row, which its near copies share, or None if it finds none."""

from typing import Any

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.data.fingerprint import query_keys, row_keys
from hpo_cli.data.splits import codes_of, joined_sets
from hpo_cli.data.table import Table

_BOILERPLATE_SHARE = 0.1  # of the rows. A term in more of them is a greeting or a signature, and makes no copy
_FEWEST_TERMS = 5  # three words and their pairs; people write shorter texts alike by chance
_SHARED_TERMS = 0.7  # of all the terms of two texts. One changed word in twelve leaves 0.77
_BANDS = 8  # of two hashes each, which bring 99% of such pairs together (Broder, 1997)
_TEMPLATE_SHARE = 0.05  # of the rows. A larger set is a form letter, which new rows will have too

_PROBES = 300  # rows that are looked at before all are. They show a jitter in 2% of the rows
_FEWEST_HITS = 6
_OVER_CHANCE = 3
_SLAB_ROWS = 4000  # these three bound the time
_MOST_COLUMNS = 30
_NEIGHBOURS = 60
_GAP = 8  # the next row is so many times as far as the last near copy
_MOST_JITTER = 0.1  # of a column's spread
_LINKS = 8  # each row is joined to so many near copies, and those to the rest


def alike_by_text(table: Table) -> Ints | None:
    """Finds rows with nearly the same text and the same target. With other targets, the text names an entity."""
    by_column = [_sets_of_texts(counts.tocsr()) for counts in table.texts.values()]
    copied = [sets for sets in by_column if _share_their_targets(sets, table)]
    return joined_sets(copied) if copied else None


def _sets_of_texts(counts: Any) -> Ints:
    rows = counts.shape[0]
    terms = _telling_terms(counts)
    sizes = np.diff(terms.indptr)
    is_long = sizes >= _FEWEST_TERMS
    if not is_long.any():
        return np.arange(rows)
    terms = terms[is_long]
    rng = np.random.RandomState(0)  # NumPy promises that its numbers never change
    sets = np.arange(rows)
    within = joined_sets([_sets_in_a_band(terms, rng) for _ in range(_BANDS)])
    is_a_template = np.bincount(within)[within] > max(_NEIGHBOURS, _TEMPLATE_SHARE * rows)
    sets[is_long] = np.where(is_a_template, sets[is_long], rows + within)
    return codes_of(sets)


def _telling_terms(counts: Any) -> Any:
    """A flag for each term of each row, but for boilerplate."""
    rows_with = np.bincount(counts.indices, minlength=1)
    most = max(_NEIGHBOURS, _BOILERPLATE_SHARE * counts.shape[0])
    terms = counts.copy()
    terms.data = (rows_with[terms.indices] <= most).astype(np.float64)
    terms.eliminate_zeros()
    return terms


def _sets_in_a_band(terms: Any, rng: np.random.RandomState) -> Ints:
    """Gives each row the first row whose two least hashes agree with its own, if they share most of their terms.

    Any other row is given its own number.
    """
    least = []
    for salt in rng.random_sample(2):
        hashes = row_keys([terms.indices + salt], terms.nnz) >> np.uint64(11)
        least.append(np.minimum.reduceat(hashes, terms.indptr[:-1]).astype(np.float64))
    sets = np.arange(terms.shape[0])
    _, firsts, buckets = np.unique(row_keys(least, len(sets)), return_index=True, return_inverse=True)
    first = firsts[buckets]
    later = np.flatnonzero(first != sets)
    shared = np.asarray(terms[later].multiply(terms[first[later]]).sum(axis=1)).ravel()
    sizes = np.diff(terms.indptr)
    alike = later[shared >= _SHARED_TERMS * (sizes[later] + sizes[first[later]] - shared)]
    sets[alike] = first[alike]
    return sets


def _share_their_targets(sets: Ints, table: Table) -> bool:
    """Whether there are sets of several rows, and they differ in their targets far less than other rows do."""
    y = table.truth.y
    first = np.unique(sets, return_index=True)[1][sets]
    later = np.flatnonzero(first != np.arange(len(y)))
    if not len(later):
        return False
    if table.schema.target.has_classes:
        shares = np.bincount(y.astype(np.int64)) / len(y)
        by_chance = 1 - shares[y[first[later]].astype(np.int64)].mean()
        return bool((y[later] != y[first[later]]).mean() <= by_chance / 4)
    return bool(np.median(np.abs(y[later] - y[first[later]])) <= _MOST_JITTER / 4 * y.std())


def alike_by_jitter(table: Table, columns: list[Floats]) -> Ints | None:
    """Finds rows that are far nearer to one another than to any other, in these columns, and have the same target."""
    is_smooth = np.array([_is_smooth(values) for values in columns[:_MOST_COLUMNS]], np.bool_)
    if is_smooth.sum() < 2 or len(table) <= _NEIGHBOURS:
        return None
    # Near copies are near in each column, so those of the rows in a slab of one column are in it too.
    cut = columns[int(np.argmax(is_smooth))]
    slab = np.arange(len(table))
    if len(table) > _SLAB_ROWS:
        slab = np.argpartition(np.abs(cut - np.nanmedian(cut[:_SLAB_ROWS])), _SLAB_ROWS)[:_SLAB_ROWS]
    radii = _radii(_standardised(columns, np.sort(slab)))
    if len(radii) < _FEWEST_HITS:
        return None
    if len(radii) < _OVER_CHANCE * len(_radii(_shuffled(_standardised(columns, np.sort(slab)), is_smooth))):
        return None
    sets = _within(_standardised(columns, np.arange(len(table))), float(np.median(radii)))
    return sets if _share_their_targets(sets, table) else None


def _is_smooth(values: Floats) -> bool:
    first = values[:_SLAB_ROWS]
    return bool((first[np.isfinite(first)] % 1).any() and len(np.unique(first)) > len(first) / 10)


def _standardised(columns: list[Floats], rows: Ints) -> Floats:
    """The rows as points, in which a column's spread is 1 and a gap lies apart from most values."""
    points = []
    for values in columns[:_MOST_COLUMNS]:
        sample = values[:: 1 + len(values) // _SLAB_ROWS]
        sample = sample[np.isfinite(sample)]
        # A nearly empty column keeps its place, which is how the smooth ones are known.
        scaled = (values[rows] - sample.mean()) / (sample.std() or 1) if len(sample) else np.zeros(len(rows))
        points.append(np.where(np.isfinite(scaled), scaled, -3.0))
    return np.column_stack(points)


def _shuffled(points: Floats, is_smooth: Flags) -> Floats:
    """Shuffles each smooth column by itself, in place, which leaves only the likeness that chance gives."""
    rng = np.random.RandomState(0)
    for position in np.flatnonzero(is_smooth):
        rng.shuffle(points[:, position])
    return points


def _radii(points: Floats) -> Floats:
    """For each probed point that has near copies, a distance between theirs and that of the next point."""
    points = points[np.sort(np.unique(row_keys(points.T, len(points)), return_index=True)[1])]
    if len(points) <= _NEIGHBOURS:
        return np.empty(0)
    probes = points[:: 1 + len(points) // _PROBES]
    squares = (probes**2).sum(axis=1)[:, None] - 2 * probes @ points.T + (points**2).sum(axis=1)
    nearest = np.sort(np.partition(squares, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS], axis=1)[:, 1:]
    distances = np.sqrt(nearest.clip(1e-12))
    inner = distances[:, :-1]
    outer = distances[:, 1:]
    is_a_gap = (outer > _GAP * inner) & (inner < _MOST_JITTER * np.sqrt(points.shape[1]))
    hits = np.flatnonzero(is_a_gap.any(axis=1))
    last = is_a_gap.shape[1] - 1 - is_a_gap[hits, ::-1].argmax(axis=1)
    return np.asarray(np.sqrt(inner[hits, last] * outer[hits, last]))


def _within(points: Floats, radius: float) -> Ints:
    """The sets of points that are joined by steps shorter than the radius."""
    from scipy.sparse import coo_array  # these imports would add 0.3 s to every table
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    _, firsts, distinct = np.unique(row_keys(points.T, len(points)), return_index=True, return_inverse=True)
    points = points[firsts]
    near = KDTree(points).query(points, _LINKS, distance_upper_bound=radius)[1]
    rows, links = np.nonzero(near < len(points))
    graph = coo_array((np.ones(len(rows)), (rows, near[rows, links])), shape=(len(points), len(points)))
    # Numbered by their first rows, so that the folds do not depend on SciPy's order.
    components = connected_components(graph, directed=False)[1][distinct]
    return codes_of(np.unique(components, return_index=True)[1][components])


def alike_by_query(table: Table, columns: list[Floats]) -> Ints | None:
    """Finds the matching rows of queries that have all the same rows. One row alone may well be in many queries."""
    queries = table.truth.query
    if queries is None:
        return None
    keys = row_keys(columns, len(table))
    of_query = query_keys(keys, queries)
    if len(np.unique(of_query)) == len(of_query):
        return None
    return codes_of((of_query[queries] ^ keys).view(np.int64))
