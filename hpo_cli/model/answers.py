"""The columns that `hpo predict` gives for some rows."""

from collections.abc import Sequence

import numpy as np

from hpo_cli.data.schema import Encoder
from hpo_cli.errors import InputError
from hpo_cli.io.cells import Cells
from hpo_cli.io.words import as_text
from hpo_cli.model.by_group import ModelByGroup
from hpo_cli.model.explaining import Explanation
from hpo_cli.model.predictor import Model
from hpo_cli.model.sheets import prediction_columns

_SHORTFALL = 0.05
Columns = dict[str, Sequence[object]]


class Answers:
    """Builds the output columns for batches of rows. `reasons` is how many columns to name for each row."""

    def __init__(self, model: Model, level: float | None = None, reasons: int | str | None = None) -> None:
        if reasons not in (None, "all") and not (isinstance(reasons, int) and reasons > 0):
            raise InputError(f"To explain, give a number of reasons from 1, or all, and not {reasons!r}.")
        self._model = model
        self._level = level
        self._reasons = reasons
        self.seen_rows = 0  # the rows so far whose group a model by group was trained on
        self.coverage = None if level is None else model.intervals.coverage_at(level)
        self.falls_short = (self.coverage or 0) < (level or 0) - _SHORTFALL

    @property
    def values_per_row(self) -> int:
        """About how many values are held in memory at once for each row."""
        schema = self._model.schema
        effects = schema.target.outputs * (len(schema.features) + 30) // 4 + len(schema.columns)
        return 1 + len(schema.target.classes) + (0 if self._reasons is None else effects)

    def of(self, cells: Cells, encoder: Encoder) -> Columns:
        model = self._model
        rows = encoder.inputs(cells)
        predictions = model.predict_inputs(rows)
        columns = prediction_columns(model.schema.target, predictions, model.thresholds_for(rows))
        if self._level is not None:
            ends = model.interval_ends(predictions, rows, self._level)
            columns |= {"lower": ends[0].tolist(), "upper": ends[1].tolist()}
        if self._reasons is not None:
            columns |= self._explained(model.explanation(rows, predictions), cells)
        if isinstance(model, ModelByGroup):
            self.seen_rows += int(model.is_seen(rows).sum())
        return columns

    def _explained(self, explanation: Explanation, cells: Cells) -> Columns:
        names = self._model.schema.names
        effects = explanation.effects
        if not isinstance(self._reasons, int):
            return {name: values.tolist() for name, values in explanation.columns(names).items()}
        strongest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, : self._reasons]
        names_in_file = map(cells.lookup, names)  # a file may lack the group's column
        written = np.array(
            [as_text(cells, name).to_pylist() if name else [None] * len(effects) for name in names_in_file], object
        )
        columns = Columns()
        rows = np.arange(len(effects))
        for rank, places in enumerate(strongest.T, 1):
            is_used = effects[rows, places] != 0
            for kind, values in (
                ("reason", np.array(names)[places]),
                ("value", written[places, rows]),
                ("effect", effects[rows, places]),
            ):
                columns[f"{kind}_{rank}"] = np.where(is_used, values.astype(object), np.array(None)).tolist()
        return columns
