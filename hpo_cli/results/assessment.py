"""How a saved model does on labelled rows that it has not seen: `hpo evaluate`."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.config.sections import Cv, FileOptions, Loss
from hpo_cli.data.profile import Drift
from hpo_cli.data.schema import Encoder
from hpo_cli.data.splits import Splits
from hpo_cli.data.table import Table, apply_schema
from hpo_cli.errors import InputError, counted
from hpo_cli.evaluation.evidence import Evidence, evidence_of_rows
from hpo_cli.evaluation.verdict import (
    Coverage,
    ExpectedCost,
    Interval,
    Verdict,
    best_constant,
    coverage_of,
    expected_cost,
    figure,
    predictions_of,
    verdict_from_test,
)
from hpo_cli.inspection.missing_codes import refuse_missing_codes
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_frame
from hpo_cli.metrics import METRIC_OF_LOSS, METRICS, TARGET_RULES, OwnMetric, Scorer, Threshold, Thresholds, weights_of
from hpo_cli.model.by_group import ModelByGroup
from hpo_cli.model.predictor import Model, all_classes
from hpo_cli.tasks import TASKS

_FEWEST_BLOCKS = 8
_MOST_GROUPS = 30
_NUMBER_BINS = 5
_SEEN_SHARE = 0.05
FEWEST_ROWS = 30  # for a conclusion. Resamples of fewer show too little of what the rows might have been
_WIDE_GAP = 0.25  # of the expected score's distance from a perfect one
Outcome = Literal["held", "worse", "better", "unclear"]
_INTERVAL_LEVEL = 0.9


@dataclass(frozen=True)
class Labelled:
    """A file's rows, with a model's predictions for them."""

    table: Table
    predictions: Floats
    notices: list[str]
    was_seen: bool = False  # whether many of the rows were trained on

    @classmethod
    def of(cls, model: Model, cells: Cells, options: FileOptions) -> Self:
        known = model.background
        notices = list[str]()
        cv = Cv().model_copy(update={"group": known.group, "time": known.time})
        schema = model.schema
        if schema.weight is not None and cells.lookup(schema.weight) is None:
            notices.append(f"{cells.source} lacks the study's weights, {schema.weight!r}, so its rows count equally.")
            schema = replace(schema, weight=None)
        table = apply_schema(cells, schema, options, cv, notices)
        if not model.classes:
            try:
                refuse_missing_codes(model.schema.target.name, table.truth.y, getattr(options, "not_missing", ()), ())
            except InputError as doubt:  # few rows may well have one odd value, and the user can judge
                notices.append(str(doubt))
        fullest = model.parts[-1]  # of a model by group, the one that tells groups apart
        profile = fullest.background.profile
        seen = profile.share_seen(table.narrowed(schema.only(fullest.schema.names))) if profile else 0
        if seen >= _SEEN_SHARE:
            notices.insert(
                0,
                f"About {seen:.0%} of these rows equal a training row, target included. Unless rows are alike by "
                "nature, that flatters every score here.",
            )
        return cls(table, model.predict_inputs(table.inputs), notices, seen >= _SEEN_SHARE)

    @property
    def evidence(self) -> Evidence:
        """The rows' truth, with the blocks in which they are resampled.

        Rows of only a few periods or groups are resampled one by one, and so speak of those periods or groups alone."""
        time, group = (
            split
            if split and len(np.unique(split.values)) >= _FEWEST_BLOCKS and not np.isnan(split.values).all()
            else None
            for split in (self.table.splits.time, self.table.splits.group)
        )
        return evidence_of_rows(replace(self.table, splits=Splits(group, time)), np.arange(len(self.table)))

    def contender(self, model: Model) -> tuple[Floats, Thresholds]:
        return self.predictions, model.thresholds_for(self.table.inputs)

    def take(self, rows: Ints) -> Self:
        return replace(self, table=self.table.take(rows), predictions=self.predictions[rows])


@dataclass(frozen=True)
class Score:
    score: float | None
    interval: Interval | None
    constant: float | None  # of the best constant prediction for these very rows


@dataclass(frozen=True)
class Total:
    actual: float
    predicted: float


@dataclass(frozen=True)
class Group:
    value: str
    rows: int
    metrics: dict[str, Score]
    totals: dict[str, Total]


@dataclass(frozen=True)
class Promise:
    """A model's verdict, and whether new rows bore it out."""

    metric: str
    expected: float
    interval: Interval
    outcome: Outcome
    sentence: str


@dataclass(frozen=True)
class Assessment:
    rows: int
    weight: str | None  # of the metrics and totals
    metrics: dict[str, Score]
    totals: dict[str, Total]  # of the target, or for each class its count against the sum of its probabilities
    threshold: Threshold
    cost: ExpectedCost | None
    coverage: Coverage | None
    interval_coverage: dict[str, float] | None
    verdict: Promise | None
    drift: list[Drift] | None  # None if it cannot be told
    by: list[Group] | None
    notices: list[str]


def scorers_of(model: Model, own: OwnMetric | None = None) -> list[Scorer]:
    """Gives the scorers to assess a model by. The one that ranked its trials is first."""
    known = model.background
    task = TASKS[model.schema.target.task]
    loss = known.loss or Loss.model_validate({"name": task.usual_loss(bool(model.schema.exposure))})
    names = [*([str(own.code.reference)] if own else []), *known.metrics, METRIC_OF_LOSS[loss.name]]
    names += task.usual_metrics
    threshold = known.huber_threshold or Scorer.huber_threshold
    return [Scorer(name, loss, own, threshold, known.decision, known.conventions) for name in dict.fromkeys(names)]


def judged(scorer: Scorer, rows: Labelled, evidence: Evidence, *contenders: tuple[Floats, Thresholds]) -> Verdict:
    """Scores the first contender against the best constant, and against any second contender.

    Where no interval can be given, the verdict still has the score."""
    blank = Verdict(scorer.name, "test", "these rows")
    table = rows.table
    rule = METRICS[scorer.name].targets if scorer.name in METRICS else None
    if not weights_of(table.truth).any() or (rule and not TARGET_RULES[rule](table.truth.y, 0).all()):
        return blank
    constant = predictions_of(best_constant(table, scorer), table)
    yardstick = (constant, scorer.threshold(table.truth, constant))
    verdict = verdict_from_test(blank, scorer, evidence, [contenders[0], yardstick, *contenders[1:]], None)
    if verdict.tuned is not None or not scorer.metric.has_a_value(table.truth.y):
        return verdict
    score = scorer.score(table.truth, *contenders[0])
    return replace(verdict, tuned=score) if math.isfinite(score) else verdict


def evaluate(model: Any, frame: object, by: str | None = None) -> Assessment:
    """What `hpo evaluate` gives, for a `Model` or a fitted estimator, and a DataFrame that has the target.

    >>> found = hpo_cli.evaluate(model, later_rows, by="region")
    >>> found.metrics["logloss"].interval, found.verdict.outcome, found.drift
    """
    return assess(getattr(model, "model_", model), read_frame(frame), FileOptions(), None, by)


def assess(model: Model, cells: Cells, options: FileOptions, own: OwnMetric | None, by: str | None) -> Assessment:
    rows = Labelled.of(model, cells, options)
    known = model.background
    scorers = scorers_of(model, own)
    truth = rows.table.truth
    evidence = rows.evidence
    contender = rows.contender(model)
    if known.decision.costs is not None and all(scorer.name != "cost" for scorer in scorers):
        scorers.append(replace(scorers[0], name="cost"))
    verdicts = {scorer.name: judged(scorer, rows, evidence, contender) for scorer in scorers}
    groups = None
    if by is not None:
        groups = [
            _group(value, rows.take(places), scorers[0], model)
            for value, places in _split(by, cells, options, model, rows)
        ]
    main = next((scorer for scorer in scorers if known.verdict and scorer.name == known.verdict.metric), None)
    return Assessment(
        rows=len(rows.table),
        weight=rows.table.schema.weight,
        metrics={name: _score(verdict) for name, verdict in verdicts.items()},
        totals=_totals(rows),
        threshold=model.threshold,
        cost=expected_cost(verdicts["cost"], known.decision, truth) if "cost" in verdicts else None,
        coverage=coverage_of(scorers[0], truth, rows.predictions),
        interval_coverage=_interval_coverage(model, rows),
        verdict=_tested_verdict(model, verdicts[main.name], main, rows) if main else None,
        drift=known.profile.drift_in(rows.table) if known.profile and len(rows.table) >= FEWEST_ROWS else None,
        by=groups,
        notices=[*rows.notices, *_unknown(model, main is not None)],
    )


def _unknown(model: Model, can_judge: bool) -> Iterator[str]:
    if model.background.profile is None:
        yield "This model is from an earlier release, and knows too little of its training rows to tell drift."
    if model.background.verdict is not None and not can_judge:
        yield "The verdict is in your own metric. To hold these rows against it, name the config."


def _score(verdict: Verdict) -> Score:
    return Score(verdict.tuned, verdict.tuned_interval, verdict.constant)


def _totals(rows: Labelled) -> dict[str, Total]:
    target = rows.table.schema.target
    y = rows.table.truth.y
    weights = weights_of(rows.table.truth)
    if target.task == "ranking":
        return {}
    if not target.has_classes:
        return {target.name: Total(float(weights @ y), float(weights @ rows.predictions))}
    actual = np.bincount(y.astype(np.int64), weights, len(target.classes))
    predicted = weights @ all_classes(rows.predictions)
    totals = {label: Total(float(actual[code]), float(predicted[code])) for code, label in enumerate(target.classes)}
    return dict([*totals.items()][1:]) if target.task == "binary" else totals


def _interval_coverage(model: Model, rows: Labelled) -> dict[str, float] | None:
    intervals = model.background.intervals
    y = rows.table.truth.y
    if intervals is None or intervals.levels[-1] < _INTERVAL_LEVEL:
        return None
    lower, upper = model.interval_ends(rows.predictions, rows.table.inputs, _INTERVAL_LEVEL)
    return {"level": _INTERVAL_LEVEL, "covered": float(((lower <= y) & (y <= upper)).mean())}


def _tested_verdict(model: Model, now: Verdict, scorer: Scorer, rows: Labelled) -> Promise | None:
    """Tests the model's verdict against the rows.

    A model that serves new groups and seen ones has a figure for each. The figure that is tested is that for the kind
    with more rows."""
    then = model.background.verdict
    assert then is not None
    seen = next((other for other in then.alternatives if other.name == "seen"), None)
    if not isinstance(model, ModelByGroup) or seen is None or then.method == "test":
        return _promise(then, now, scorer, rows)
    is_seen = model.is_seen(rows.table.inputs)
    are_seen = bool(is_seen.mean() > 0.5)
    tested = rows.take(np.flatnonzero(is_seen == are_seen))
    if are_seen:
        then = replace(then, tuned=seen.score, tuned_interval=seen.interval)
        tested = replace(tested, table=replace(tested.table, splits=replace(tested.table.splits, group=None)))
    promise = _promise(then, judged(scorer, tested, tested.evidence, tested.contender(model)), scorer, tested)
    which = f"{counted(len(tested.table), 'row')} of a {model.group!r} that it has {'' if are_seen else 'not '}seen"
    if promise is None:
        return None
    return replace(promise, sentence=f"{promise.sentence} That is for the {which}.")


def _promise(then: Verdict, now: Verdict, scorer: Scorer, rows: Labelled) -> Promise | None:
    """Compares the earlier verdict with the score on these rows.

    Both figures are uncertain, so the gap between them is held against both intervals."""
    if then.tuned is None or then.tuned_interval is None or now.tuned is None:
        return None
    low, high = map(figure, then.tuned_interval)
    figures = f"it expected {then.metric} {figure(then.tuned)} (95%: {low} to {high})"
    told = partial(Promise, then.metric, then.tuned, then.tuned_interval)
    figures += f", and these rows give {figure(now.tuned)}."
    has_one_target = np.ptp(rows.table.truth.y) == 0
    if now.tuned_interval is None or len(rows.table) < FEWEST_ROWS or rows.was_seen or has_one_target:
        if rows.was_seen:
            cause = "were trained on"
        elif has_one_target:
            cause = "all have one target"
        else:
            cause = "are too few"
        return told("unclear", f"These rows {cause}, so they cannot test the verdict: {figures}")
    gap = abs(now.tuned - then.tuned)
    is_above = now.tuned > then.tuned
    if gap > math.hypot(then.tuned_interval[is_above] - then.tuned, now.tuned_interval[not is_above] - now.tuned):
        outcome: Outcome = "worse" if is_above != scorer.metric.maximize else "better"
        return told(outcome, f"The model does {outcome} than the verdict said, by more than noise: {figures}")
    ideal = scorer.metric.ideal if math.isfinite(scorer.metric.ideal) else 0
    if gap > _WIDE_GAP * abs(then.tuned - ideal):
        return told("unclear", f"There is too much noise to say whether the verdict came true: {figures}")
    return told("held", f"The verdict came true, given the noise in these rows: {figures}")


def _group(value: str, rows: Labelled, scorer: Scorer, model: Model) -> Group:
    verdict = judged(scorer, rows, rows.evidence, rows.contender(model))
    return Group(value, len(rows.table), {scorer.name: _score(verdict)}, _totals(rows))


def _split(name: str, cells: Cells, options: FileOptions, model: Model, rows: Labelled) -> list[tuple[str, Ints]]:
    """Splits the rows by each of a column's values, or by ranges if it is a number or a date with many."""
    reader = Encoder(model.schema, options).reader(cells.take(rows.table.positions))
    name_in_file = cells.find(name)
    known = [
        column for column in model.schema.columns if cells.lookup(column.name) == name_in_file and column.kind != "text"
    ]
    is_the_group = name_in_file == cells.lookup(model.background.group or "")
    column, values = (
        reader.relearn(replace(known[0], name=name_in_file)) if known else reader.infer(name_in_file, is_the_group)
    )
    if (query := rows.table.truth.query) is not None:
        first_of_query = values[np.unique(query, return_index=True)[1]][query]
        if not np.array_equal(first_of_query, values, equal_nan=True):
            raise InputError(
                f"{name_in_file!r} differs within a query, and parts of a list are easier to order. Name another."
            )
    is_known = ~np.isnan(values)
    distinct, sizes = np.unique(values[is_known], return_counts=True)
    if column.kind == "category":
        common = np.sort(distinct[np.argsort(-sizes, kind="stable")[:_MOST_GROUPS]])
        parts = [(column.levels[int(code)], values == code) for code in common]
        parts.append(("(other)", is_known & ~np.isin(values, common)))
    elif len(distinct) <= _MOST_GROUPS:
        parts = [
            (str(bool(value)) if column.kind == "boolean" else column.spelled(value), values == value)
            for value in distinct
        ]
    else:
        bins = np.searchsorted(np.quantile(values[is_known], np.arange(1, _NUMBER_BINS) / _NUMBER_BINS), values)
        ranges = (is_known & (bins == at) for at in np.unique(bins[is_known]))
        parts = [
            (f"{column.spelled(values[in_part].min())} to {column.spelled(values[in_part].max())}", in_part)
            for in_part in ranges
        ]
    return [(value, np.flatnonzero(in_part)) for value, in_part in (*parts, ("(missing)", ~is_known)) if in_part.any()]
