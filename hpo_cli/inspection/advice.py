"""Things about a table that would make a study misleading, pointed out before it starts."""

import numpy as np

from hpo_cli.arrays import Floats
from hpo_cli.data.columns import Column
from hpo_cli.data.findings import Finding
from hpo_cli.data.table import Table
from hpo_cli.errors import listing

_RARE_ROWS = 20  # which leaves a fold about four


def advise(table: Table) -> list[Finding]:
    table = table.with_texts_as_levels()
    findings = list(filter(None, (_about_column(*pair) for pair in table.by_column())))
    target = table.schema.target
    if target.has_classes:
        counts = np.bincount(table.truth.y.astype(np.int64))
        rare = [f"{label!r} ({rows})" for label, rows in zip(target.classes, counts, strict=True) if rows < _RARE_ROWS]
        if rare:
            text = f"Rare classes, with their rows: {listing(rare)}. Scores will be noisy; merge them, or get more."
            findings.append(Finding("rare", (target.name,), text))
    return findings


def _about_column(column: Column, values: Floats) -> Finding | None:
    name = column.name
    missing = np.isnan(values)
    if np.nanmin(values) == np.nanmax(values) and not missing.any():
        return Finding("constant", (name,), f"{name!r} is constant, so it tells nothing. Add it to data.drop.")
    by_key = {level.casefold().rstrip("."): level for level in column.levels}
    twin = next((level for level in column.levels if by_key[level.casefold().rstrip(".")] != level), None)
    if twin:
        other = by_key[twin.casefold().rstrip(".")]
        return Finding(
            "spelling", (name,), f"{name!r} has both {twin!r} and {other!r}. They count as different levels."
        )
    return None
