"""`hpo predict`: a file of any size, a batch at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import TextIO

from hpo_cli.config.sections import FileOptions
from hpo_cli.data.reading import read_batches
from hpo_cli.data.schema import Encoder
from hpo_cli.data.words import as_text
from hpo_cli.errors import InputError, counted
from hpo_cli.model.predictor import Model, describe
from hpo_cli.model.sheets import prediction_columns, write_columns


def predict_file(model: Model, path: Path, options: FileOptions, copy: Sequence[str], output: TextIO) -> list[str]:
    """Writes CSV, and gives notices."""
    encoder, target = Encoder(model.schema, options), model.schema.target
    rows = empty_rows = 0
    for batch, cells in enumerate(read_batches(path, options)):
        copied = {name: as_text(cells, cells.find(name)).to_pylist() for name in copy}
        predicted = prediction_columns(target, model.predict_cells(cells, encoder), model.threshold)
        if clashes := copied.keys() & predicted.keys():
            raise InputError(f"--copy {clashes.pop()}: the output has a column of that name already. Rename it.")
        write_columns(output, copied | predicted, header=batch == 0)
        rows, empty_rows = rows + len(cells.rows), empty_rows + cells.empty_rows
    rule = (
        f"; {target.classes[1]!r} above a probability of {model.threshold:.4g}" if model.threshold is not None else ""
    )
    skipped = [f"Skipped {counted(empty_rows, 'empty row')}."] if empty_rows else []
    return [f"Predicted {counted(rows, 'row')} with {describe(model.members)}{rule}.", *skipped, *encoder.notices]
