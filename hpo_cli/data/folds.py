"""Splitting a table into folds. scikit-learn's splitters would add over a second of imports to every run."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

import numpy as np

from hpo_cli.arrays import Flags, Floats, Ints
from hpo_cli.config.sections import Cv
from hpo_cli.data.splits import Split, codes_of
from hpo_cli.data.table import Table
from hpo_cli.errors import InputError, counted
from hpo_cli.tasks import TASKS

LARGE_ROWS = 100_000  # from here on, three folds score precisely enough, in half the time of five
MAX_OWN_FOLDS = 100
IN_TIME = "folds in the order of"
Scheme = Literal["plain", "stratified", "group", "fold", "time", "group and time"]


@dataclass(frozen=True)
class Fold:
    name: str
    repeat: int
    train: Ints
    valid: Ints

    def thinned(self, name: str, most: int) -> "Fold":
        rng = np.random.default_rng(0)
        return Fold(name, self.repeat, *(np.sort(rng.permutation(rows)[:most]) for rows in (self.train, self.valid)))


@dataclass(frozen=True)
class Folds:
    scheme: Scheme
    folds: tuple[Fold, ...]
    description: str
    holdout: Fold | None = None  # its validation rows are in no other fold, and only the verdict sees them

    @property
    def rows_trained(self) -> int:
        return sum(len(fold.train) for fold in self.folds)


def make_folds(table: Table, cv: Cv, seed: int) -> Folds:
    """Splits the table into folds. Its splits say what the folds go by, and `cv` how many they are and how long."""
    count = cv.folds or (5 if len(table) < LARGE_ROWS else 3)
    spare = int(bool(cv.holdout))
    if len(table) < count + spare:
        raise InputError(
            f"{count} folds need at least {count + spare} rows, and there are {len(table)}.", ("cv", "folds")
        )
    splits = table.splits
    rng = np.random.default_rng(seed)
    if splits.time is not None:
        folds = _by_time(splits.time, cv, count + spare)
        if splits.group is not None:
            folds = _of_new_groups(folds, splits.group, rng)
    elif splits.fold is not None:
        folds = _own(splits.fold, cv)
    else:
        return _dealt(table, cv, count, rng)
    return _without_the_last(folds) if spare else folds


def _dealt(table: Table, cv: Cv, count: int, rng: np.random.Generator) -> Folds:
    classes = TASKS[table.schema.target.task].strata(table.truth.y)
    scheme: Scheme = "stratified" if table.schema.target.has_classes else "plain"
    description = f"{count} {'stratified' if scheme == 'stratified' else 'shuffled'} folds"
    group = table.splits.group
    units = table.splits.units()
    needed = count + bool(cv.holdout)
    if group is not None:
        scheme = "group"
        description = f"{count} folds grouped by {group}"
    if group is not None and units is not None:
        groups = int(units.max()) + 1
        if groups < needed:
            raise InputError(f"{count} folds need at least {needed} groups, and there are {groups}.", ("cv", "group"))

    def deal(rows: Flags, hands: int) -> Ints:
        assigned = np.full(len(table), -1)
        if units is None:
            assigned[rows] = _deal_rows(classes[rows], hands, rng)
        else:
            deal_units = _deal_copies if group is None else _deal_groups
            assigned[rows] = deal_units(codes_of(units[rows]), classes[rows], hands, rng)
        return assigned

    searched = np.ones(len(table), np.bool_)
    if cv.holdout:
        searched = deal(searched, count + 1) != count
    folds = tuple(
        _fold(str(index), repeat, searched & (assigned != index), assigned == index)
        for repeat, assigned in enumerate(deal(searched, count) for _ in range(cv.repeats))
        for index in range(count)
    )
    description += f", repeated {cv.repeats} times" if cv.repeats > 1 else ""
    if not cv.holdout:
        return Folds(scheme, folds, description)
    holdout = _fold("holdout", 0, searched, ~searched)
    return Folds(scheme, folds, f"{description}, with {counted(len(holdout.valid), 'row')} set aside", holdout)


def _without_the_last(folds: Folds) -> Folds:
    *others, last = folds.folds
    if not others or not all(len(np.setdiff1d(fold.train, last.valid)) for fold in others):
        raise InputError("too few folds remain once one is set aside for the verdict. Give data.test.", ("cv", "fold"))
    inner = tuple(replace(fold, train=np.setdiff1d(fold.train, last.valid)) for fold in others)
    return Folds(folds.scheme, inner, f"{folds.description}, with the last set aside", last)


def _fold(name: str, repeat: int, trains: np.ndarray, validates: np.ndarray) -> Fold:
    return Fold(name, repeat, np.flatnonzero(trains).astype(np.int32), np.flatnonzero(validates).astype(np.int32))


def _deal_rows(classes: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Deals the shuffled rows out like cards, one class after another."""
    shuffled = rng.permutation(len(classes))
    assigned = np.empty(len(classes), np.int64)
    assigned[shuffled[np.argsort(classes[shuffled], kind="stable")]] = np.arange(len(classes)) % count
    return assigned


def _deal_copies(copies: Ints, classes: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Gives each row's fold, dealing each set of copies as one card. Sets of one class and size follow one another."""
    sizes = np.bincount(copies)
    kinds = np.empty(len(sizes), np.int64)
    kinds[copies] = classes * (sizes.max() + 1) + sizes[copies]
    return _deal_rows(kinds, count, rng)[copies]


def _deal_groups(groups: Ints, classes: Ints, count: int, rng: np.random.Generator) -> Ints:
    """Gives each row's fold, keeping groups whole.

    Groups with rare classes go first, large before small, each to the fold that has least of its rarest class.
    """
    rarity = np.argsort(np.argsort(np.bincount(classes), kind="stable"))[classes]
    sizes = np.bincount(groups)
    rarest = np.full(len(sizes), rarity.max())
    np.minimum.at(rarest, groups, rarity)
    rare_rows = np.bincount(groups, rarity == rarest[groups])
    # Sizes are blurred, so that each seed gives other folds even when no two groups are the same size.
    order = np.lexsort((-rare_rows * rng.uniform(0.5, 1, len(sizes)), rarest))
    assigned = np.empty(len(sizes), np.int64)
    total = [0] * count
    for rank in np.unique(rarest):
        placed = (rarity == rank) & (rarest[groups] < rank)
        held = np.bincount(assigned[groups[placed]], minlength=count).tolist()
        for group in order[rarest[order] == rank].tolist():
            fold = min(range(count), key=lambda hand: (held[hand], total[hand]))
            assigned[group] = fold
            held[fold] += int(rare_rows[group])
            total[fold] += int(sizes[group])
    return assigned[groups]


def _own(split: Split, cv: Cv) -> Folds:
    names = split.levels
    values = split.values
    if not 2 <= len(names) <= MAX_OWN_FOLDS:
        message = f"the column must name 2 to {MAX_OWN_FOLDS} folds, not {len(names):,}. For groups, use cv.group."
        raise InputError(message, ("cv", "fold"))
    if cv.folds not in (None, len(names)):
        raise InputError(f"the column {cv.fold!r} names {len(names)} folds. Remove this.", ("cv", "folds"))
    # -1 marks rows that only ever train, as in scikit-learn's PredefinedSplit.
    folds = [_fold(name, 0, values != code, values == code) for code, name in enumerate(names) if name != "-1"]
    return Folds("fold", tuple(folds), f"{counted(len(folds), 'fold')} from {split}")


def _by_time(time: Split, cv: Cv, count: int) -> Folds:
    for key in ("gap", "horizon", "window"):
        if isinstance(getattr(cv, key), timedelta) and not time.in_seconds:
            raise InputError(f"a duration needs dates, and {time} holds numbers. Write a count.", ("cv", key))
    times = np.unique(time.values[~np.isnan(time.values)])
    place = np.searchsorted(times, time.values)  # a row with no time falls past the end, and so in no fold
    horizon = cv.horizon or max(1, len(times) // (count + 1))
    folds: list[Fold] = []
    end = len(times)
    for index in reversed(range(count)):
        start = _before(times, end, horizon)
        train_end = _gap_start(times, start, cv.gap or 0)
        if train_end <= 0:
            raise InputError(
                f"{counted(len(times), 'distinct timestamp')} leave no earlier rows for the first of {count} folds. "
                "Lower folds, horizon or gap.",
                ("cv", "time"),
            )
        train_start = _before(times, train_end, cv.window) if cv.window else 0
        trains = (train_start <= place) & (place < train_end)
        validates = (start <= place) & (place < end)
        folds.insert(0, _fold(str(index), 0, trains, validates))
        end = start
    return Folds("time", tuple(folds), f"{count} {IN_TIME} {time}")


def _of_new_groups(by_time: Folds, group: Split, rng: np.random.Generator) -> Folds:
    """Narrows folds in time so that each scores only groups that it did not train on.

    Each period scores the groups that are new in it, and its share of the others, whose past is withheld.
    """
    groups = codes_of(group.values)
    folds = []
    hands = (rng.permutation(int(groups.max()) + 1) % len(by_time.folds))[groups]
    for index, fold in enumerate(by_time.folds):
        valid = fold.valid[(hands[fold.valid] == index) | ~np.isin(groups[fold.valid], groups[fold.train])]
        train = fold.train[~np.isin(groups[fold.train], groups[valid])]
        if not len(valid) or not len(train):
            raise InputError(f"fold {fold.name} has too few groups to score new ones. Lower folds.", ("cv", "group"))
        folds.append(replace(fold, train=train, valid=valid))
    return Folds("group and time", tuple(folds), f"{by_time.description}, grouped by {group}")


def _before(times: Floats, end: int, span: int | timedelta) -> int:
    """Gives the place in `times` where a period of length `span` starts, if it ends just before `end`."""
    if isinstance(span, int):
        return max(0, end - span)
    return int(np.searchsorted(times, times[end - 1] - span.total_seconds(), side="right"))


def _gap_start(times: Floats, start: int, gap: int | timedelta) -> int:
    if isinstance(gap, int):
        return start - gap
    return int(np.searchsorted(times, times[start] - gap.total_seconds(), side="left"))
