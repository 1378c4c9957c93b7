"""Rows that are copies of one another, as after oversampling or a careless join."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.data.columns import Column
from hpo_cli.data.fingerprint import row_keys
from hpo_cli.data.guesses import Likeness
from hpo_cli.data.splits import codes_of, joined_sets
from hpo_cli.data.table import Table
from hpo_cli.inspection.interpolation import interpolated_rows
from hpo_cli.inspection.near_copies import alike_by_jitter, alike_by_query, alike_by_text

_SAMPLE_ROWS = 2000  # enough to see whether a column's values repeat
_FEWEST_DISTINCT = 25  # with fewer, rows are alike by nature, and folds could not part them


def copies_in(table: Table) -> Ints | None:
    """A number for each row, which its copies share. None if there are none, or if rows are alike by nature."""
    if table.schema.query is not None:  # one item is in many lists
        return None
    table = table.with_texts_as_levels()
    columns = list(table.matrix.T)
    telling = [columns[position] for position in unstamped_positions(table)]
    for compared in (telling, columns) if 0 < len(telling) < len(columns) else (columns,):
        if (copies := _copies(compared, table.truth.y)) is not None:
            return copies
    return None


def with_copies(table: Table, likenesses: Collection[Likeness]) -> tuple[Table, tuple[Likeness, ...]]:
    """Gives the table with its copies marked and its interpolated rows left out, and which `likenesses` it has."""
    present: list[Likeness] = []
    if "interpolation" in likenesses and (is_made := interpolated_rows(table)) is not None:
        table = table.take(np.flatnonzero(~is_made))
        present.append("interpolation")
    exact = copies_in(table)
    sets = [] if exact is None else [exact]
    for likeness, near in _near_copies(table, likenesses).items():
        if near is not None and (not sets or joined_sets([*sets, near]).max() < joined_sets(sets).max()):
            sets.append(near)
            present.append(likeness)
    copies = joined_sets(sets) if sets else None
    return replace(table, splits=replace(table.splits, copies=copies)), tuple(present)


def _near_copies(table: Table, likenesses: Collection[Likeness]) -> dict[Likeness, Ints | None]:
    if not likenesses:
        return {}
    leveled = table.with_texts_as_levels()
    columns = [leveled.matrix[:, position] for position in unstamped_positions(leveled)] or list(leveled.matrix.T)
    finders: dict[Likeness, Callable[[], Ints | None]] = {"query": lambda: alike_by_query(table, columns)}
    if table.truth.query is None:
        finders = {"text": lambda: alike_by_text(table), "jitter": lambda: alike_by_jitter(table, columns)}
    return {likeness: find() for likeness, find in finders.items() if likeness in likenesses}


def unstamped_positions(table: Table) -> list[int]:
    """Gives the positions of the features, without row ids, which may have any name or be the time a copy was made."""
    stamps = {column.name for column, values in table.by_column() if _tells_rows_apart(column, values)}
    return table.schema.positions(table.schema.without(stamps))


def _tells_rows_apart(column: Column, values: Floats) -> bool:
    first = values[:_SAMPLE_ROWS]
    is_a_stamp = column.kind in ("date", "time") or (first == np.floor(first)).all() or (first[1:] >= first[:-1]).all()
    return bool(is_a_stamp) and len(np.unique(first)) > 0.98 * len(first)


def _copies(columns: list[Floats], y: Floats) -> Ints | None:
    keys = row_keys(columns, len(y))
    if (np.diff(np.sort(keys)) > 0).all():
        return None
    codes = codes_of(keys.view(np.int64))
    if codes.max() + 1 < _FEWEST_DISTINCT:
        return None
    alike = len(y) - int(codes.max()) - 1
    copied = _surplus_rows(codes, y)
    # Copies share their target. Rows that are alike by nature often do not, and are about as many once each column
    # is shuffled by itself. New rows will match those too, so keeping them together would understate the model.
    if 2 * copied < alike:
        return None
    by_chance = len(y) - len(np.unique(row_keys(_shuffled(columns), len(y))))
    return codes if copied > 2 * by_chance else None


def _surplus_rows(codes: Ints, y: Floats) -> int:
    """The rows beyond the first, in those sets of like rows that have one target."""
    sizes = np.bincount(codes)
    target = np.empty(len(sizes))
    target[codes] = y
    return int((sizes - 1)[np.bincount(codes, y != target[codes]) == 0].sum())


def _shuffled(columns: list[Floats]) -> Iterator[Floats]:
    rng = np.random.default_rng(0)
    order = rng.permutation(len(columns[0]))
    return (
        np.roll(values[order], shift)
        for values, shift in zip(columns, rng.integers(len(order), size=len(columns)), strict=True)
    )
