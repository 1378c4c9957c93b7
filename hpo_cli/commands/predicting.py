"""`hpo predict`: a file of any size, a batch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import numpy as np

from hpo_cli.config.sections import FileOptions
from hpo_cli.data.schema import Encoder
from hpo_cli.errors import InputError, counted
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_batches
from hpo_cli.io.words import as_text
from hpo_cli.metrics import rule_in_words
from hpo_cli.model.answers import Answers
from hpo_cli.model.by_group import ModelByGroup
from hpo_cli.model.member import describe
from hpo_cli.model.predictor import Model
from hpo_cli.model.sheets import write_columns

_VALUES_AT_ONCE = 1_000_000  # as Python's floats and then as text, these take about 100 MB


def _in_pieces(batches: Iterator[Cells], values_per_row: int) -> Iterator[Cells]:
    """The reader bounds a batch's input, and with many classes the output is far larger."""
    most = max(1, _VALUES_AT_ONCE // values_per_row)
    for cells in batches:
        for start in range(0, (rows := len(cells.rows)) or 1, most):
            piece = cells if rows <= most else cells.take(np.arange(start, min(start + most, rows)))
            yield replace(piece, empty_rows=0) if start else piece


def predict_file(
    model: Model, answers: Answers, path: Path, options: FileOptions, copy: Sequence[str], output: TextIO
) -> list[str]:
    """Writes CSV, and gives notices."""
    encoder = Encoder(model.schema, options)
    target = model.schema.target
    rows = empty_rows = 0
    about_the_file: Sequence[str] = ()
    for batch, cells in enumerate(_in_pieces(read_batches(path, encoder.options), answers.values_per_row)):
        copied = {name: as_text(cells, cells.find(name)).to_pylist() for name in copy}
        predicted = answers.of(cells, encoder)
        if clashes := copied.keys() & predicted.keys():
            raise InputError(f"--copy {clashes.pop()}: the output has a column of that name already. Rename it.")
        write_columns(output, copied | predicted, header=batch == 0)
        rows += len(cells.rows)
        empty_rows += cells.empty_rows
        about_the_file = cells.notices
    rule = "" if model.threshold is None else f"; {rule_in_words(model.threshold, target.classes)}"
    skipped = [f"Skipped {counted(empty_rows, 'empty row')}."] if empty_rows else []
    done = f"Predicted {counted(rows, 'row')} with {describe(model.members)}{rule}."
    if answers.coverage is not None:
        done += f" Out of fold, such intervals held {answers.coverage:.1%} of the targets."
        if answers.falls_short:
            done += " That is well short, as errors changed between periods or groups, and may do so again."
    if isinstance(model, ModelByGroup):
        done += f" The model for a {model.group!r} that it has seen took {counted(answers.seen_rows, 'row')}"
        cut = model.seen.threshold
        done += "." if cut is None or cut == model.threshold else f"; {rule_in_words(cut, target.classes)}."
    return [done, *about_the_file, *skipped, *encoder.notices]
