"""A saved model, ready to predict."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import BaseModel

from hpo_cli.arrays import Floats, Predict
from hpo_cli.candidate import Candidate
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.masks import mask_of
from hpo_cli.data.schema import Encoder, Schema
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.evaluation.combining import COMBINERS
from hpo_cli.families import family_named
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_frame
from hpo_cli.metrics import predicted_codes
from hpo_cli.transforms import Transforms, around, stored_transforms, transforms_in

if TYPE_CHECKING:
    import pandas as pd

_log = logging.getLogger("hpo_cli")


class Member(BaseModel, extra="allow", frozen=True):
    """Its other keys are its transforms, as they are stored. The mask is not among them, since `columns` gives it."""

    trial: int
    family: str
    share: float
    params: dict[str, Any]
    file: str = ""
    columns: tuple[str, ...] | None = None  # None: all of the model's

    @classmethod
    def of(cls, trial: int, share: float, candidate: Candidate, transforms: Transforms, schema: Schema) -> Self:
        """`transforms` are the candidate's, as they were fitted on a table of that schema."""
        params, stored = family_named(candidate.family).export(candidate), stored_transforms(transforms)
        columns = tuple(schema.narrowed(stored.pop("mask")).names) if "mask" in stored else None
        return cls(trial=trial, family=candidate.family, share=share, params=params, columns=columns, **stored)


def describe(members: Sequence[Member]) -> str:
    trials = list(dict.fromkeys(member.trial for member in members))
    columns = {name for member in members for name in member.columns or ()}
    needs = f", on {counted(len(columns), 'column')}" if columns else ""
    if len(members) == 1:
        return f"trial {trials[0]} alone{needs}"
    sources = f"{'trials' if len(trials) > 1 else 'trial'} {listing(trials, 10)}"
    return f"an average of {counted(len(members), 'model')}, from {sources}{needs}"


def _on_its_own_data(member: Member, predict: Predict, schema: Schema) -> Predict:
    mask = None if member.columns is None else mask_of(name in member.columns for name in schema.names)
    return around(predict, transforms_in(dict(member, mask=mask)), schema)


def all_classes(probabilities: Floats) -> Floats:
    return np.column_stack([1 - probabilities, probabilities]) if probabilities.ndim == 1 else probabilities


class Model:
    """One fitted model or a weighted average of several. Columns are matched by name."""

    def __init__(
        self,
        schema: Schema,
        threshold: float | None,
        members: Sequence[Member],
        predictors: Sequence[Predict],
        combiner: str,
    ) -> None:
        self.schema = schema
        self.threshold = threshold
        self.members = members
        self._combine = COMBINERS[combiner].combine
        self._predictors = [_on_its_own_data(*pair, schema) for pair in zip(members, predictors, strict=True)]

    @property
    def classes(self) -> Sequence[object]:
        """The labels, in the order of `predict_proba`'s columns. Of two, the second is the positive one."""
        return self.schema.target.labels

    def predict(self, frame: "pd.DataFrame") -> np.ndarray:
        """A label or a number for each row."""
        values = self._predict_frame(frame)
        return np.asarray(self.classes)[predicted_codes(values, self.threshold)] if self.classes else values

    def predict_proba(self, frame: "pd.DataFrame") -> Floats:
        """Each row's probability of each class."""
        if not self.classes:
            raise InputError("A regression model has no probabilities. Use predict.")
        return all_classes(self._predict_frame(frame))

    def predict_cells(self, cells: Cells, encoder: Encoder) -> Floats:
        reader = encoder.reader(cells)
        matrix, exposure = np.ascontiguousarray(encoder.matrix(reader)), encoder.exposure(reader)
        if not len(matrix):
            return np.empty((0, len(self.classes)) if len(self.classes) > 2 else 0)
        parts = zip(self.members, self._predictors, strict=True)
        return self._combine((member.share, predict(matrix, exposure)) for member, predict in parts)

    def _predict_frame(self, frame: "pd.DataFrame") -> Floats:
        encoder = Encoder(self.schema, FileOptions())
        values = self.predict_cells(read_frame(frame), encoder)
        for notice in encoder.notices:
            _log.warning(notice)
        return values
