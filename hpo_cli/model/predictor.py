"""A saved model, ready to predict."""

import itertools
import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hpo_cli.arrays import Floats, Inputs, Predict
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.schema import Encoder, Schema
from hpo_cli.errors import InputError
from hpo_cli.evaluation.combining import COMBINERS
from hpo_cli.evaluation.intervals import Intervals
from hpo_cli.families import family_named
from hpo_cli.io.reading import read_frame
from hpo_cli.metrics import Threshold, Thresholds, predicted_codes
from hpo_cli.model.background import Background
from hpo_cli.model.explaining import Explainer, Explanation
from hpo_cli.model.familiar_rows import FamiliarRows
from hpo_cli.model.member import Member, describe
from hpo_cli.model.repeats import Repeats
from hpo_cli.transforms import Transforms, around, transforms_in

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger("hpo_cli")


@dataclass(frozen=True)
class Loaded:
    member: Member
    saved: bytes
    predict: Predict

    def __reduce__(self) -> tuple[object, ...]:
        return _loaded_again, (self.member, self.saved)


def _loaded_again(member: Member, saved: bytes) -> Loaded:
    return Loaded(member, saved, family_named(member.family).load(saved))


def _by_trial(loaded: Sequence[Loaded], schema: Schema) -> Iterator[tuple[Transforms, list[Loaded]]]:
    """Groups the members by trial, and gives each trial's transforms with its members.

    A trial's members differ only by seed, and follow one another. The first holds the transforms of all."""
    for _, group in itertools.groupby(loaded, lambda seed: seed.member.trial):
        seeds = list(group)
        first = seeds[0].member
        yield transforms_in(dict(first, mask=first.mask_in(schema))), seeds


def all_classes(probabilities: Floats) -> Floats:
    return np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities


def _indexed_as(frame: object, columns: dict[str, Floats]) -> "pd.DataFrame":
    import pandas as pd

    return pd.DataFrame(columns, index=frame.index if isinstance(frame, pd.DataFrame) else None)


class Model:
    """One fitted model or a weighted average of several. It takes pandas and polars DataFrames, and matches their
    columns by name.

    >>> model = hpo_cli.load_model("studies/churn/model")
    >>> model.predict(rows), model.predict_proba(rows), model.explain(rows)
    """

    def __init__(
        self,
        schema: Schema,
        threshold: Threshold,
        loaded: Sequence[Loaded],
        combiner: str,
        background: Background,
        repeats: Repeats | None = None,
    ) -> None:
        self.repeats = repeats
        self.schema = schema
        self.threshold = threshold
        self.members = [seed.member for seed in loaded]
        self.background = background
        self.trials = list(_by_trial(loaded, schema))
        self._familiar = FamiliarRows(schema)
        self._combiner = combiner
        self._predictors = [around([seed.predict for seed in seeds], steps, schema) for steps, seeds in self.trials]

    def __reduce__(self) -> tuple[object, ...]:
        loaded = [seed for _, seeds in self.trials for seed in seeds]
        return Model, (self.schema, self.threshold, loaded, self._combiner, self.background, self.repeats)

    def __repr__(self) -> str:
        return f"<hpo model of {self.schema.target.name!r}: {describe(self.members)}>"

    @property
    def parts(self) -> list["Model"]:
        """The models that hold this model's members."""
        return [self]

    @cached_property
    def classes(self) -> Sequence[object]:
        """The labels, in the order of `predict_proba`'s columns. Of two, the second is the positive one."""
        return self.schema.target.labels

    def predict(self, frame: "pd.DataFrame") -> np.ndarray:
        """A label or a number for each row."""
        rows = self.inputs_of(frame)
        return self.labels_of(self.predict_inputs(rows), rows)

    def labels_of(self, values: Floats, rows: Inputs) -> np.ndarray:
        return np.asarray(self.classes)[predicted_codes(values, self.thresholds_for(rows))] if self.classes else values

    def thresholds_for(self, rows: Inputs) -> Thresholds:
        return self.threshold

    def predict_proba(self, frame: "pd.DataFrame") -> Floats:
        """Each row's probability of each class."""
        if not self.classes:
            raise InputError("A regression model has no probabilities. Use predict.")
        return all_classes(self.predict_inputs(self.inputs_of(frame)))

    def predict_interval(self, frame: "pd.DataFrame", level: float = 0.9) -> "pd.DataFrame":
        """Gives each row's `prediction`, `lower` and `upper`. The ends should hold a `level` share of the targets."""
        self.intervals.coverage_at(level)
        rows = self.inputs_of(frame)
        predictions = self.predict_inputs(rows)
        lower, upper = self.interval_ends(predictions, rows, level)
        return _indexed_as(frame, {"prediction": predictions, "lower": lower, "upper": upper})

    def explain(self, frame: "pd.DataFrame") -> "pd.DataFrame":
        """Gives each row's `baseline` and an `effect_<column>` for each column.

        They add up to the prediction. For classes, they add up to the probability of the positive class, or of the
        predicted one if there are more than two."""
        rows = self.inputs_of(frame)
        return _indexed_as(frame, self.explanation(rows, self.predict_inputs(rows)).columns(self.schema.names))

    def interval_ends(self, predictions: Floats, rows: Inputs, level: float) -> tuple[Floats, Floats]:
        return self.intervals.around(predictions, rows, level)

    def explanation(self, rows: Inputs, predictions: Floats) -> Explanation:
        return self._explainer.explain(rows, predictions)

    @cached_property
    def _explainer(self) -> Explainer:
        return Explainer(self)

    @property
    def intervals(self) -> Intervals:
        if self.classes:
            raise InputError("Intervals are for numbers. For classes, the probabilities say how sure the model is.")
        if self.schema.query is not None:
            raise InputError("A ranking's scores only put rows in order, so they have no intervals.")
        if self.background.intervals is None:
            raise InputError(
                "This model has no out-of-fold errors to set intervals by. The model that hpo run saves has them, "
                "given 20 rows in 4 groups or periods, which under select_features must be a holdout or data.test. "
                "For one from an earlier release, name its config."
            )
        return self.background.intervals

    def predict_inputs(self, rows: Inputs) -> Floats:
        if not len(rows.matrix):
            return np.empty((0, len(self.classes)) if len(self.classes) > 2 else 0)
        shares = (member.share for member in self.members)
        of_members = (values for predict in self._predictors for values in predict(rows))
        predictions = COMBINERS[self._combiner].combine(zip(shares, of_members, strict=True))
        return predictions if self.repeats is None else self.repeats.applied(predictions, rows, self.schema)

    def inputs_of(self, frame: "pd.DataFrame") -> Inputs:
        if (matrix := self._familiar.matrix_of(frame)) is not None:
            return Inputs(matrix)
        encoder = Encoder(self.schema, FileOptions())
        rows = encoder.inputs(read_frame(frame))
        for notice in encoder.notices:
            _log.warning(notice)
        return rows
