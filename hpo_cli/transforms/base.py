"""What every transform is."""

from collections.abc import Callable
from functools import cache
from typing import Any, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import TypeAdapter

from hpo_cli.arrays import Floats, Inputs, Truth
from hpo_cli.data.schema import Schema
from hpo_cli.data.table import Table

# What a family can take. All hold targets in 32 bits, and all but "doubles" hold features so too.
# "standard" is for estimators whose penalties and tolerances assume a target of mean 0 and deviation 1.
Tolerance = Literal["doubles", "singles", "standard"]


class Transform:
    """A step between a table and a family, which knows nothing of it. It is a frozen dataclass of plain data, so
    that it is stored with a trial and saved with a model. Each method's default changes nothing."""

    learns: ClassVar[bool] = False  # if so, it is fitted anew for each fold

    def fitted(self, training_rows: Table) -> tuple[Self, Floats | None]:
        """Gives the transform as fitted to the training rows, and those rows' new matrix or None.

        The matrix is given where it must differ from what `inputs` gives, so as not to hold the rows' targets.
        """
        return self, None

    def schema_after(self, schema: Schema) -> Schema:
        return schema

    def inputs(self, given: Inputs, schema: Schema) -> Inputs:
        """Gives the inputs after this step. It must not write to its arguments."""
        return given

    def truth(self, truth: Truth) -> Truth:
        return truth

    def undone(self, predictions: Floats) -> Floats:
        """Gives the predictions in the user's units again."""
        return predictions

    def to_sources(self, amounts: Floats, schema: Schema) -> Floats:
        """Turns amounts by feature after this step into amounts by feature before it, with the same sum.

        Features are on the last axis. Importances and the effects on a prediction are passed back this way.
        """
        return amounts

    def importances_before(self, importances: list[float], schema: Schema) -> list[float]:
        return list(map(float, self.to_sources(np.array(importances, np.float64), schema)))

    def start_effects(self, given: Inputs) -> Floats | None:
        """Gives each feature's part in boosting's start, by row, output and feature. None if it gives no start."""
        return None

    def exported(self, schema: Schema) -> dict[str, Any]:
        """What someone who trains the plain library must do in its place."""
        return {}

    @property
    def effect_on_training(self) -> object:
        """A key for this step's effect on training, or None if it has none. Trials of one key share binned folds."""
        return self

    def stored(self) -> Any:
        return _adapter(type(self)).dump_python(self, mode="json")

    @classmethod
    def from_stored(cls, stored: Any) -> Self:
        return cast(Self, _adapter(cls).validate_python(stored))


_adapter: Callable[[type], TypeAdapter[Any]] = cache(TypeAdapter)
