"""Things about a table that would make a study misleading, pointed out before it starts."""

import numpy as np

from hpo_cli.arrays import Floats, Ints
from hpo_cli.data.columns import Column
from hpo_cli.data.findings import Finding
from hpo_cli.data.table import Table
from hpo_cli.errors import listing

_SAMPLE_CELLS = 1_000_000  # these two bound the time
_SAMPLE_ROWS = 10_000
_LEAK_SHARE = 0.98  # a leak may be spoiled by a few rows
_RARE_ROWS = 20  # which leaves a fold about four


def advise(table: Table) -> list[Finding]:
    table = table.with_texts_as_levels()
    most = max(200, min(_SAMPLE_ROWS, _SAMPLE_CELLS // table.matrix.shape[1]))
    sample = np.random.default_rng(0).permutation(len(table))[:most]
    found = list(filter(None, (_about_column(table, *pair, sample) for pair in table.by_column())))
    target = table.schema.target
    if target.has_classes:
        counts = np.bincount(table.truth.y.astype(np.int64))
        rare = [f"{label!r} ({rows})" for label, rows in zip(target.classes, counts, strict=True) if rows < _RARE_ROWS]
        if rare:
            text = f"Rare classes, with their rows: {listing(rare)}. Scores will be noisy; merge them, or get more."
            found.append(Finding("rare", (target.name,), text))
    return found


def _about_column(table: Table, column: Column, values: Floats, sample: Ints) -> Finding | None:
    name, missing = column.name, np.isnan(values)
    if np.nanmin(values) == np.nanmax(values) and not missing.any():
        return Finding("constant", (name,), f"{name!r} is constant, so it tells nothing. Add it to data.drop.")
    if _explained_share(table, values, sample) > _LEAK_SHARE:
        text = f"{name!r} alone gives the target away. If it is not known when you predict, add it to data.drop."
        return Finding("leak", (name,), text)
    by_key = {level.casefold().rstrip("."): level for level in column.levels}
    if twin := next((level for level in column.levels if by_key[level.casefold().rstrip(".")] != level), None):
        other = by_key[twin.casefold().rstrip(".")]
        return Finding(
            "spelling", (name,), f"{name!r} has both {twin!r} and {other!r}. They count as different levels."
        )
    return None


def _explained_share(table: Table, values: Floats, sample: Ints) -> float:
    """How much of the target a lookup on this column, made from half the sample, explains in the other half."""
    if len(sample) < 40:
        return 0.0
    x, y = np.nan_to_num(values[sample], nan=np.finfo(float).min), table.truth.y[sample]
    is_class = table.schema.target.has_classes
    if not is_class:
        y = np.searchsorted(np.sort(y), y).astype(float)  # ranks, so that a long tail hides nothing
    half = len(sample) // 2
    order = np.argsort(x[:half], kind="stable")
    place = np.searchsorted(x[:half][order], x[half:]).clip(max=half - 1)
    guess, actual = y[:half][order][place], y[half:]
    if is_class:
        error, spread = np.mean(guess != actual), 1 - np.bincount(actual.astype(np.int64)).max() / len(actual)
    else:
        error, spread = np.mean((guess - actual) ** 2) * 4, np.var(actual)  # a stricter bar: size predicts price well
    return float(1 - error / spread) if spread > 0 else 0.0
