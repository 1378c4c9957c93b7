"""Rows that were made by interpolating between two others of their class, as SMOTE does (Chawla et al., 2002).

Such a row gives both of its parents away, and parents are chained through the whole class, so no folds can keep
them together. It also holds nothing that they do not."""

from collections.abc import Iterator

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.data.fingerprint import row_keys
from hpo_cli.data.table import Table

_FEWEST_ROWS = 30  # of a class
_FEWEST_COLUMNS = 3  # in a plane, every point lies nearly between two others
_MOST_COLUMNS = 12  # these four bound the time
_MOST_CLASSES = 12
_BLOCK_ROWS = 2000
_PROBES = 40
_CLEAN_PROBES = 200
_NEAR = 48  # one parent, or a sibling on the same line, is among a row's nearest neighbours
_FAR = 300  # and the other among these
_MOST_BEND = 0.15  # radians, of the path from one parent through the row to the other. Rounding bends it a little
_OFF_THE_LINE = 0.03  # of the way between the parents, in one column
_AGREEING_SHARE = 0.6  # of the columns. In the others, the parents may differ by little more than the rounding
_SAME_LINE = 0.9  # the cosine
# A row's straightness is the least bend of any other path through it, over that of its straightest. By chance, under 5%
# of the rows reach _STRAIGHT even where they lie in a plane.
_STRAIGHT = 20
_LEAST_STRAIGHT = 3
_LEAST_SHARE = 0.2  # of a class, that are straight
_CLEAN_SHARE = 0.05
_BESIDE = 0.05  # of the usual distance between real rows. A row so near its parent has a bend that is all rounding


def interpolated_rows(table: Table) -> Flags | None:
    """Flags the rows that were interpolated.

    Gives None unless a class has such rows and a larger one has none, which shows that they are no trait of the table.
    """
    if not table.schema.target.has_classes:
        return None
    y = table.truth.y.astype(np.int64)
    sizes = np.bincount(y)
    codes = [code for code in np.argsort(-sizes, kind="stable") if sizes[code] >= _FEWEST_ROWS]
    shares = {code: (_probed(table, code, _PROBES) > _STRAIGHT).mean() for code in codes[:_MOST_CLASSES]}
    clean = next((code for code, share in shares.items() if share <= _CLEAN_SHARE), None)
    if clean is None or max(shares.values()) < _LEAST_SHARE:
        return None
    by_nature = float(np.quantile(_probed(table, clean, _CLEAN_PROBES), 0.99))
    made = np.zeros(len(table), np.bool_)
    for code in codes:
        rows = np.flatnonzero(y == code)
        if shares.get(code, 1) >= _LEAST_SHARE and (points := _points(table, rows)) is not None:
            is_made = _made(points, float(np.clip(by_nature, _LEAST_STRAIGHT, _STRAIGHT)))
            made[rows] = is_made & ((~is_made).sum() < sizes[clean])  # only a rarer class is filled up
    return made if made.any() else None


def _probed(table: Table, code: int, count: int) -> Floats:
    """The straightness of some rows of a class."""
    points = _points(table, np.flatnonzero(table.truth.y == code)[: 50 * _BLOCK_ROWS])
    if points is None:
        return np.ones(1)
    block = points[next(_blocks(points, np.arange(len(points)), np.random.RandomState(0)))]
    return _straightness(block, np.arange(0, len(block), 1 + len(block) // count))


def _points(table: Table, rows: Ints) -> Floats | None:
    """Gives the rows as points in the columns of most values, each scaled to a spread of 1.

    Gives None if those columns span no more than a plane.
    """
    sample = table.matrix[rows[:: 1 + len(rows) // 200]]
    ordered = np.sort(sample, axis=0)
    distinct = (ordered[1:] > ordered[:-1]).sum(axis=0)
    distinct[table.schema.categorical] = 0
    distinct[~np.isfinite(sample).all(axis=0)] = 0
    # A counter or a stamp was added afterwards, and lies on no line.
    is_whole = (sample == np.floor(sample)).all(axis=0)
    distinct[is_whole & (distinct >= len(sample) - 1)] = 0
    order = np.lexsort((-distinct, is_whole))
    positions = order[distinct[order] > len(sample) / 3]
    # Whole numbers were rounded, so they count only where there is too little else.
    positions = positions[: max(_FEWEST_COLUMNS, min(_MOST_COLUMNS, int((~is_whole[positions]).sum())))]
    if len(positions) < _FEWEST_COLUMNS:
        return None
    sample = sample[:, positions]
    if np.linalg.eigvalsh(np.corrcoef(sample.T))[-_FEWEST_COLUMNS] < 1e-3:
        return None
    points = (table.matrix[np.ix_(rows, positions)] - sample.mean(axis=0)) / sample.std(axis=0)
    return np.asarray(np.nan_to_num(points, posinf=0, neginf=0))


def _blocks(points: Floats, rows: Ints, rng: np.random.RandomState) -> Iterator[Ints]:
    """The rows in sets of near ones, by halving them along random directions."""
    if len(rows) <= _BLOCK_ROWS:
        yield rows
        return
    order = np.argsort(points[rows] @ rng.normal(size=points.shape[1]), kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _blocks(points, half, rng)


def _distances(points: Floats, others: Floats) -> Floats:
    squares = (points**2).sum(axis=1)[:, None] - 2 * points @ others.T + (others**2).sum(axis=1)
    return np.asarray(np.sqrt(squares.clip(0)))


def _straightness(points: Floats, rows: Ints) -> Floats:
    """For each of the rows, how much straighter the straightest path through it is than any along another line."""
    distances = _distances(points[rows], points)
    far = np.argpartition(distances, min(_FAR, len(points)) - 1, axis=1)[:, :_FAR]
    far = np.take_along_axis(far, np.argsort(np.take_along_axis(distances, far, axis=1), axis=1), axis=1)
    steps = points[far] - points[rows, None]
    ways = steps / np.linalg.norm(steps, axis=2, keepdims=True).clip(1e-12)
    near = ways[:, : _NEAR + 1]
    cosines = near @ ways.transpose(0, 2, 1)
    bends = np.arccos((-cosines.min(axis=2)).clip(-1, 1))
    every = np.arange(len(rows))
    first = bends.argmin(axis=1)
    second = cosines[every, first].argmin(axis=1)
    least = bends[every, first]
    is_a_line = (least < _MOST_BEND) & _agree_by_column(steps[every, first], steps[every, second])
    is_along = np.abs((near * near[every, first, None]).sum(axis=2)) > _SAME_LINE
    return np.where(is_a_line, np.where(is_along, np.pi / 2, bends).min(axis=1) / least.clip(1e-7), 1.0)


def _agree_by_column(back: Floats, on: Floats) -> Flags:
    """Whether a row lies as far along its path in most columns, given its steps to both ends.

    A bend does not see a column whose spread is all in its tail. And a line along one or two columns is a design's,
    as when one mixture is tested at several ages."""
    lengths = np.linalg.norm(back, axis=1, keepdims=True)
    fraction = lengths / (lengths + np.linalg.norm(on, axis=1, keepdims=True)).clip(1e-12)
    span = on - back
    agreeing = (np.abs(back + fraction * span) < _OFF_THE_LINE * np.abs(span)).sum(axis=1)
    return np.asarray(agreeing >= np.maximum(_FEWEST_COLUMNS, _AGREEING_SHARE * (span != 0).sum(axis=1)))


def _made(points: Floats, straight: float) -> Flags:
    """Flags the points of one class that were made from others.

    A line may cross from one block to another, so the rows that are left are cut anew while that finds more.
    """
    _, firsts, distinct = np.unique(row_keys(points.T, len(points)), return_index=True, return_inverse=True)
    rng = np.random.RandomState(0)  # NumPy promises that its numbers never change
    left = np.sort(firsts)
    while True:
        blocks = list(_blocks(points, left, rng))
        kept = np.concatenate([block[_all_straightness(points[block]) <= straight] for block in blocks])
        is_done = len(blocks) == 1 or len(kept) > 0.99 * len(left)
        left = np.sort(kept)
        if is_done:
            break
    if len(left) > (1 - _LEAST_SHARE) * len(firsts):
        return np.zeros(len(points), np.bool_)
    real = np.concatenate([block[~_is_beside_an_earlier(points[block])] for block in _blocks(points, left, rng)])
    return np.asarray(~np.isin(firsts[distinct], real))


def _all_straightness(points: Floats) -> Floats:
    pieces = np.array_split(np.arange(len(points)), 1 + len(points) // 256)
    return np.concatenate([_straightness(points, rows) for rows in pieces])


def _is_beside_an_earlier(points: Floats) -> Flags:
    distances = _distances(points, points)
    np.fill_diagonal(distances, np.inf)
    is_beside = distances < _BESIDE * np.quantile(distances.min(axis=1), 0.75)
    return np.asarray(np.tril(is_beside).any(axis=1))
