"""A study's table and model in plain words, for a reader who will not look at a metric."""

from dataclasses import replace

import numpy as np

from hpo_cli.errors import counted, listing
from hpo_cli.evaluation.verdict import figure
from hpo_cli.metrics import binary_cut, predicted_codes, weights_of
from hpo_cli.results.diagnostics import OutOfFold, precision_and_recall
from hpo_cli.study.study import Study

_DRIVERS = 3
_LEAST_SHARE = 0.05
_TOP_SHARE = 0.1


def about_the_data(study: Study) -> str:
    schema = study.schema
    truth = study.evidence.truth
    rows = study.settings.identity["table"]["rows"]
    target = schema.target
    weights = weights_of(truth)
    size = f"{counted(rows, 'row')} and {counted(len(schema.columns), 'column')} to learn from."
    among = "the rows" if len(truth.y) == rows else "the rows that were scored"
    among += ", by weight" if truth.weight is not None else ""
    if truth.query is not None:
        lists = f"A query has {len(truth.y) / len(np.unique(truth.query)):.3g} rows on average"
        return f"{size} {lists}, and “{target.name}” is above 0 in {np.mean(truth.y > 0):.1%} of {among}."
    if not target.has_classes:
        low, high = map(figure, np.quantile(truth.y, [0.05, 0.95]))
        mean = figure(float(np.average(truth.y, weights=weights)))
        return f"{size} Over {among}, “{target.name}” averages {mean}. Nine in ten lie between {low} and {high}."
    shares = np.bincount(truth.y.astype(np.int64), weights, len(target.classes)) / weights.sum()
    if target.task == "binary":
        return f"{size} “{target.name}” is “{target.classes[1]}” in {shares[1]:.1%} of {among}."
    by_size = (f"“{target.classes[code]}” {shares[code]:.0%}" for code in np.argsort(-shares, kind="stable"))
    return f"{size} “{target.name}” has {len(target.classes)} classes: {listing(by_size, 6)}."


def column_importances(study: Study) -> dict[str, float]:
    """Gives each column's share of the model's importance, the largest first."""
    if (result := study.result) is None or not any(result.importances):
        return {}
    shares = iter(result.importances)
    by_column = {column.name: sum(next(shares) for _ in column.features) for column in study.schema.columns}
    return dict(sorted(by_column.items(), key=lambda pair: -pair[1]))


def about_the_model(study: Study, oof: OutOfFold | None) -> list[str]:
    """Gives sentences on what the model achieves and relies on, or none unless it beats a constant.

    The figures are out of fold, and not corrected for luck."""
    result = study.result
    if oof is None or result is None or not result.verdict.beats_constant:
        return []
    drivers = [f"“{name}”" for name, share in column_importances(study).items() if share >= _LEAST_SHARE][:_DRIVERS]
    return [*_what_it_achieves(study, oof), *([f"It relies most on {listing(drivers)}."] if drivers else [])]


def _what_it_achieves(study: Study, oof: OutOfFold) -> list[str]:
    if study.settings.select_features:  # its folds chose its columns
        return []
    target = study.schema.target
    y = oof.truth.y
    weights = weights_of(oof.truth)
    if oof.truth.query is not None:
        scorer = replace(study.scorer, name="map", loss=study.scorer.loss.model_copy(update={"at": 1}))
        first, by_chance = (scorer.score(oof.truth, scores) for scores in (oof.predictions, np.zeros(len(y))))
        return [
            f"In cross-validation, it put a relevant row first in {first:.0%} of the queries that had one.",
            f"A random order does so in {by_chance:.0%}.",
        ]
    if not target.has_classes:
        if study.schema.exposure or study.scorer.loss.name not in ("squared_error", "absolute_error", "huber"):
            return []  # a mean miss is not what it aims at
        median = np.quantile(y, 0.5, weights=weights, method="inverted_cdf")
        errors = (np.abs(y - guess) for guess in (oof.predictions, median))
        miss, plain = (figure(float(np.average(error, weights=weights)), 3) for error in errors)
        return [f"In cross-validation, it was off by {miss} on average. Always guessing the median is off by {plain}."]
    if target.task != "binary":
        right = np.average(predicted_codes(oof.predictions, oof.threshold) == y, weights=weights)
        plain = f"{np.bincount(y.astype(np.int64), weights).max() / weights.sum():.0%}"
        return [f"In cross-validation, it got {right:.0%} of the rows right. The largest class holds {plain}."]
    name = f"“{target.classes[1]}”"
    (precision, recall, flagged) = precision_and_recall(oof)
    order = np.argsort(-oof.predictions, kind="stable")
    top = order[np.cumsum(weights[order]) <= _TOP_SHARE * weights.sum()]
    held = weights[top] @ y[top] / (weights @ y or 1)
    flags = f"{flagged:.1%} of the rows: {precision:.0%} of those are {name}, and they are {recall:.0%} of all {name}."
    nothing = "no row. Set costs or threshold in the config to choose another."
    return [
        f"In cross-validation, the tenth of the rows that it ranked highest held {held:.0%} of all {name}.",
        f"Above its threshold of {binary_cut(oof.threshold):.3g}, it flags {flags if flagged else nothing}",
    ]
