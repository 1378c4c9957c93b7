"""Whether shuffled folds would flatter, because rows of one entity or of one time are alike."""

import math
from dataclasses import dataclass, replace

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.data.findings import Alternative, Finding
from hpo_cli.data.splits import Split, Splits, codes_of
from hpo_cli.data.table import Table
from hpo_cli.evaluation.verdict import figure
from hpo_cli.inspection.clocks import counts_steps
from hpo_cli.inspection.entities import entity_candidates, may_be_a_measurement
from hpo_cli.inspection.quick import FEWEST_ROWS, FOLDS, Predicted, out_of_fold, reading_texts, sample_of
from hpo_cli.problem import Problem

_MOST_CANDIDATES = 2  # of each kind
_BLOCKS = 24  # of rows, over which a standard error is taken
_PERIODS = 12  # so that each fold scores two periods
_LEVEL_ROWS = 20_000  # enough to see the target's level wander
# Each bar is a loss so many times as high, by so many standard errors. A large gap needs less proof.
Bars = tuple[tuple[float, float], ...]
_CLEARLY_WORSE = ((1.03, 2.5), (1.25, 1.5), (2.0, 1.0), (3.0, -math.inf))
# Losses are noisy on a small table. There, errors that rows share are proof enough of a gap that is large enough.
_WORSE_WITH_SHARED_ERRORS = ((1.03, 0.0),)
_GIVES_AWAY = 10  # times the loss. One label for each patient looks just like a code that is set after the event
_SHARED_ERRORS = 4.0  # standard errors
_SHARED_SHARE = 0.03  # of the errors' variance
_ONE_TIME = 1.1  # with fewer times for each entity, its rows are all of one time
_LONG_SERIES = 20  # with this many times for each entity, its rows are a series


@dataclass(frozen=True)
class Gap:
    """A quick model's scores on the same rows, under shuffled folds and under folds that go by `splits`."""

    splits: Splits
    shuffled: float
    honest: float
    ratio: float  # of their losses
    keeps_group: bool  # whether the model under those folds had the group's column


@dataclass(frozen=True)
class Scheme:
    group: str | None = None
    time: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
    group_is_a_feature: bool = False


def choose_scheme(table: Table, problem: Problem, clocks: list[Split], features_only: set[str]) -> Scheme:
    """Chooses the group and the time that folds should go by. The columns in `features_only` cannot be the group."""
    if len(table) < FEWEST_ROWS:
        return Scheme()
    clocks = clocks[:_MOST_CANDIDATES]
    taken = features_only.union(*(clock.names for clock in clocks))
    entities = [split for split in entity_candidates(table.with_texts_as_levels()) if split.names[0] not in taken]
    entities = entities[:_MOST_CANDIDATES]
    by_time = _widest([_gap_in_time(table, problem, clock) for clock in clocks])
    clock = by_time and by_time.splits.time
    lasting = [split for split in entities if clock and _are_lasting_series(split.values, clock.values)]
    by_group = _widest(
        [
            _gap(table, problem, Splits(group=split))
            for split in entities
            if not any(split is series for series in lasting)
        ]
    )
    entity = by_group and by_group.splits.group
    if entity and clock and _times_for_each(entity.values, clock.values) < _ONE_TIME:
        # Folds by time keep the entity's rows together already.
        by_group = None
        entity = None
    elif entity and clock and _come_and_go(entity.values, clock.values):
        # Later rows are then new entities, and a gap in time may be no more than that.
        by_time = _gap(table, problem, Splits(group=entity, time=clock), against=Splits(group=entity))
    elif entity and clock and counts_steps(clock):
        by_time = None
    clock = clock if by_time else None
    findings = [_finding(gap, problem, lasting) for gap in (by_group, by_time) if gap]
    alternatives = []
    if by_time and math.isfinite(by_time.shuffled):
        text = f"Shuffled folds flatter: with them a quick model scores {problem.metric} {figure(by_time.shuffled)}."
        alternatives.append(Alternative("shuffled", by_time.shuffled, text))
    return Scheme(
        group=entity.names[0] if entity else None,
        time=clock.names if clock else (),
        findings=tuple(findings),
        alternatives=tuple(alternatives),
        group_is_a_feature=bool(by_group and by_group.keeps_group),
    )


def _widest(gaps: list[Gap | None]) -> Gap | None:
    return max(filter(None, gaps), key=lambda gap: gap.ratio, default=None)


def _gap_in_time(table: Table, problem: Problem, clock: Split) -> Gap | None:
    """Measures the gap between shuffled folds and folds in the order of `clock`.

    A level that wandered may have come to rest in the later half. Then the earlier half shows it, so time is also tried
    in reverse.
    """
    if gap := _gap(table, problem, Splits(time=clock)):
        return gap
    rows = np.flatnonzero(~np.isnan(clock.values))[:: 1 + len(table) // _LEVEL_ROWS]
    mean_alone = Predicted(rows, table.truth.take(rows), np.zeros(len(rows)))
    if not _errors_are_shared(mean_alone, codes_of(_periods(clock.values[rows], _BLOCKS))):
        return None
    return _gap(table, problem, Splits(time=replace(clock, values=-clock.values)))


def _gap(table: Table, problem: Problem, splits: Splits, against: Splits | None = None) -> Gap | None:
    """Gives the gap if folds by `splits` are clearly worse than shuffled ones, or than those by `against`."""
    group = splits.group
    clock = splits.time
    names = (*(group.names if group else ()), *(clock.names if clock else ()))
    sample = sample_of(replace(table, splits=replace(splits, copies=table.splits.copies)), always=names)
    sample_splits = sample.splits
    horizon = None
    if sample_splits.time is not None:
        # The later half is scored, in folds that train on as many rows as the shuffled ones do, on average.
        periods = _periods(sample_splits.time.values, _PERIODS)
        horizon = max(1, len(np.unique(periods[~np.isnan(periods)])) // (2 * FOLDS))
        sample_splits = replace(sample_splits, time=replace(sample_splits.time, values=periods))
    honest, keeps_group = _on_unseen_sets(replace(sample, splits=sample_splits), problem, horizon)
    if against is None and group and group.names[0] in sample.texts:
        shuffled = out_of_fold(replace(sample, splits=Splits(copies=sample_splits.copies)), reading_texts(problem))
    elif against is None:
        with_key = _as_category(sample.with_texts_as_levels(), group)
        shuffled = out_of_fold(replace(with_key, splits=Splits(copies=sample_splits.copies)), problem)
    else:
        shuffled = _on_unseen_sets(replace(sample, splits=replace(sample_splits, time=None)), problem)[0]
    if honest is None or shuffled is None:
        return None
    shuffled = shuffled.only(honest.rows)
    sets = _sets_of(sample, honest)
    originals = np.unique(
        honest.rows if sample_splits.copies is None else sample_splits.copies[honest.rows], return_index=True
    )[1]
    shares_errors = against is None and _errors_are_shared(
        honest.only(honest.rows[originals]), sets[np.sort(originals)]
    )
    bars = (*_CLEARLY_WORSE, *(_WORSE_WITH_SHARED_ERRORS if shares_errors else ()))
    if (ratio := _how_much_worse(honest, shuffled, sets, problem, bars)) is None:
        return None
    return Gap(splits, shuffled.score(problem.scorer), honest.score(problem.scorer), ratio, keeps_group)


def _sets_of(sample: Table, predicted: Predicted) -> Ints:
    """The period or else the group of each predicted row."""
    if sample.splits.time is not None:
        return codes_of(_periods(sample.splits.time.values[predicted.rows], _BLOCKS))
    assert sample.splits.group is not None
    return codes_of(sample.splits.group.values[predicted.rows])


def _on_unseen_sets(sample: Table, problem: Problem, horizon: int | None = None) -> tuple[Predicted | None, bool]:
    """A quick model's predictions on the sample's folds, and whether it had the group's column.

    A new level says nothing. A new text does, and so may a number, which may be a measurement whatever it is called."""
    leveled = sample.with_texts_as_levels()
    if sample.splits.group is None:
        return out_of_fold(leveled, problem, horizon), False
    name = sample.splits.group.names[0]
    if name in sample.texts:
        return out_of_fold(sample, reading_texts(problem), horizon), True
    blind = out_of_fold(_without(leveled, name), problem, horizon)
    is_a_number = sample.schema.columns[sample.schema.names.index(name)].kind == "number"
    if blind is None or not is_a_number:
        return blind, False
    informed = out_of_fold(leveled, problem, horizon)
    if informed is None:
        return blind, False
    if may_be_a_measurement(name, sample.splits.group.values):
        return informed, True
    is_of_use = _how_much_worse(blind, informed, _sets_of(sample, blind), problem) is not None
    return (informed if is_of_use else blind), is_of_use


def _without(sample: Table, name: str) -> Table:
    if len(sample.schema.columns) == 1:
        return replace(sample, matrix=np.zeros_like(sample.matrix))
    return sample.narrowed(sample.schema.without({name}))


def _as_category(sample: Table, group: Split | None) -> Table:
    """Gives the sample with the group's column as a category.

    With many rounds, a model learns each of an entity's numbers by heart. A quick one needs them as levels.
    """
    if group is None:
        return sample
    matrix = sample.matrix.copy()
    name = group.names[0]
    position = sample.schema.features.index(name)
    matrix[:, position] = np.where(np.isnan(matrix[:, position]), np.nan, codes_of(matrix[:, position]))
    columns = tuple(
        replace(column, kind="category") if column.name == name else column for column in sample.schema.columns
    )
    return replace(sample, matrix=matrix, schema=replace(sample.schema, columns=columns))


def _periods(time: Floats, count: int) -> Floats:
    """Gives each row's period, out of `count` with about as many rows each. Rows of one time are never parted."""
    known = np.sort(time[~np.isnan(time)])
    return np.where(np.isnan(time), np.nan, np.searchsorted(known, time) * count // len(known))


def _how_much_worse(
    worse: Predicted, better: Predicted, sets: Ints, problem: Problem, bars: Bars = _CLEARLY_WORSE
) -> float | None:
    """Gives the ratio of `worse`'s loss to `better`'s, or None unless it clears one of the bars.

    Gaps are shares of each block's loss, so that one wild block does not hide a steady one.
    """
    higher, lower = (np.bincount(sets % _BLOCKS, fit.losses(problem.scorer)).astype(float) for fit in (worse, better))
    ratio = float(higher.sum() / max(lower.sum(), 1e-9 * higher.sum(), 1e-300))
    gaps = (higher - lower)[higher + lower > 0] / (higher + lower)[higher + lower > 0]
    error = gaps.std(ddof=1) / math.sqrt(len(gaps)) if len(gaps) > 1 else math.inf
    return ratio if any(ratio > least and gaps.mean() > errors * error for least, errors in bars) else None


def _errors_are_shared(predicted: Predicted, sets: Ints) -> bool:
    """Whether two rows of one set err alike: by some standard errors, and by a share of the variance that matters."""
    y = predicted.truth.y
    values = predicted.values
    errors = y - values if values.ndim == 1 else (y == np.median(y).round()) - values[:, int(np.median(y).round())]
    errors = errors - errors.mean()
    sizes, sums, squares, fourths = (np.bincount(sets, errors**power) for power in (0, 1, 2, 4))
    products = (sums**2 - squares).sum()
    by_chance = math.sqrt(2 * max(0.0, (squares**2 - fourths).sum()))
    return bool(products > max(_SHARED_ERRORS * by_chance, _SHARED_SHARE * errors.var() * (sizes**2 - sizes).sum()))


def _times_for_each(entity: Floats, time: Floats) -> float:
    entities = codes_of(entity)
    return len(np.unique(entities * len(time) + codes_of(time))) / (int(entities.max()) + 1)


def _come_and_go(entity: Floats, time: Floats) -> bool:
    """Whether most of the later half's rows belong to entities not seen before."""
    return _share_seen_before(entity, time) < 0.5


def _are_lasting_series(entity: Floats, time: Floats) -> bool:
    """Whether the same entities report time after time.

    Where the same shops report day after day, the table itself shows that later rows are not of new shops.
    """
    return _share_seen_before(entity, time) > 0.9 and _times_for_each(entity, time) >= _LONG_SERIES


def _share_seen_before(entity: Floats, time: Floats) -> float:
    is_later = time >= np.nanmedian(time)
    return float(np.isin(entity[is_later], entity[~is_later]).mean())


def _finding(gap: Gap, problem: Problem, lasting: list[Split]) -> Finding:
    scores = f"a quick model scores {problem.metric} {figure(gap.honest)}"
    if (clock := gap.splits.time) is not None:
        text = (
            f"Folds go in the order of {clock}, because {scores} on periods that it has not seen and "
            f"{figure(gap.shuffled)} on the same rows shuffled. "
            "If new rows fall among these in time, write cv: {shuffle: true}."
        )
        if lasting:
            text += f" The score is for the same values of {lasting[0]}; for new ones, set cv.time and cv.group."
        return Finding("time", clock.names, text)
    assert gap.splits.group is not None
    text = (
        f"Folds are grouped by {gap.splits.group}, because {scores} on new ones and {figure(gap.shuffled)} on those "
        "that it has seen. A second search tunes for those, and hpo predict serves both."
    )
    if gap.ratio > _GIVES_AWAY:
        text += " If the column is not known when you predict, add it to data.drop."
    return Finding("group", gap.splits.group.names, text)
