"""A saved model, ready to predict."""

import itertools
import logging
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from pydantic import BaseModel

from hpo_cli.arrays import Floats, Inputs, Predict
from hpo_cli.candidate import Candidate
from hpo_cli.config.sections import FileOptions
from hpo_cli.data.masks import mask_of
from hpo_cli.data.schema import Encoder, Schema, read_texts
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.evaluation.combining import COMBINERS
from hpo_cli.families import family_named
from hpo_cli.io.cells import Cells
from hpo_cli.io.reading import read_frame
from hpo_cli.metrics import predicted_codes
from hpo_cli.model.familiar_rows import FamiliarRows
from hpo_cli.transforms import TRANSFORMS, Transforms, around, stored_transforms, transforms_in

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
    companion: str | None = None

    @classmethod
    def of(
        cls,
        companion: str | None,
        trial: int,
        share: float,
        candidate: Candidate,
        transforms: Transforms,
        schema: Schema,
    ) -> Self:
        """`transforms` are the candidate's, as they were fitted on a table of that schema."""
        params, stored = family_named(candidate.family).export(candidate), stored_transforms(transforms)
        columns = tuple(schema.narrowed(stored.pop("mask")).names) if "mask" in stored else None
        return cls(
            trial=trial,
            family=candidate.family,
            share=share,
            params=params,
            columns=columns,
            companion=companion,
            **stored,
        )

    def described(self) -> Self:
        """Without its file and what its transforms learned, which may be megabytes."""
        kept = {
            key: value for key, value in self if key != "file" and not (key in TRANSFORMS and TRANSFORMS[key].learns)
        }
        return type(self)(**kept)


def describe(members: Sequence[Member]) -> str:
    trials = list(dict.fromkeys(member.trial for member in members))
    columns = {name for member in members for name in member.columns or ()}
    needs = f", on {counted(len(columns), 'column')}" if columns else ""
    if len(members) == 1:
        return f"trial {trials[0]} alone{needs}"
    sources = f"{'trials' if len(trials) > 1 else 'trial'} {listing(trials, 10)}"
    return f"an average of {counted(len(members), 'model')}, from {sources}{needs}"


def _by_trial(
    members: Sequence[Member], predictors: Sequence[Predict], schema: Schema
) -> Iterator[Callable[[Inputs], list[Floats]]]:
    """A trial's members differ only by seed, and follow one another. The first holds the transforms of all."""
    for _, pairs in itertools.groupby(zip(members, predictors, strict=True), lambda pair: pair[0].trial):
        (first, *_), models = zip(*pairs, strict=True)
        mask = None if first.columns is None else mask_of(name in first.columns for name in schema.names)
        yield around(models, transforms_in(dict(first, mask=mask)), schema)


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
        self._familiar = FamiliarRows(schema)
        self._combine = COMBINERS[combiner].combine
        self._predictors = list(_by_trial(members, predictors, schema))

    @cached_property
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
        return self._predict(Inputs(matrix, exposure, read_texts(reader, self.schema)))

    def _predict(self, rows: Inputs) -> Floats:
        predictions = (one for predict in self._predictors for one in predict(rows))
        return self._combine(zip((member.share for member in self.members), predictions, strict=True))

    def _predict_frame(self, frame: "pd.DataFrame") -> Floats:
        if (matrix := self._familiar.matrix_of(frame)) is not None:
            return self._predict(Inputs(matrix))
        encoder = Encoder(self.schema, FileOptions())
        values = self.predict_cells(read_frame(frame), encoder)
        for notice in encoder.notices:
            _log.warning(notice)
        return values
